//! Generates `scene::params`: a block's values as a struct, and a typed key for each.

use crate::declaration::{Type, type_name};
use crate::model::{Declared, Enum, Field, Struct};

pub fn generate(declared: &Declared) -> String {
    let enums = declared.enums.iter().map(enum_source);
    let structs = declared.structs.iter().map(struct_source);
    enums.chain(structs).collect()
}

fn field_type(owner: &Struct, field: &Field) -> String {
    let name = match field.ty {
        Type::Number | Type::Phase => "f64",
        Type::Integer => "u32",
        Type::Vector | Type::Point | Type::Direction | Type::Rotation | Type::Color => "DVec3",
        Type::Flag => "bool",
        Type::Text | Type::File | Type::System => "String",
        Type::Matrix | Type::Gradient | Type::Curve | Type::ColorCurve => "Vec<Vec<f64>>",
        Type::Choice(_) => return type_name(&owner.enum_name(field)),
    };
    name.into()
}

/// The macros in `src/scene/params.rs` spell out the rest.
fn enum_source(declared: &Enum) -> String {
    let name = type_name(&declared.name);
    let variant = |word: &String| format!("{} = {word:?}, ", type_name(word));
    let variants: String = declared.variants.iter().map(variant).collect();
    match &declared.kinds_of {
        Some(section) => format!(
            "kinds! {{ {name} of {}: {variants} }}\n",
            type_name(section)
        ),
        None => format!("choices! {{ {name}: {variants} }}\n"),
    }
}

fn struct_source(declared: &Struct) -> String {
    let name = declared.type_name();
    let mut fields = String::new();
    let mut keys = String::new();
    let mut reads = String::new();
    if let Some(section) = &declared.kind_of {
        let kind = format!("{}Kind", type_name(section));
        fields += &format!("    pub kind: {kind},\n");
        reads += &format!("            kind: {kind}::of(block),\n");
    }
    for field in &declared.fields {
        let Field { name, help, .. } = field;
        let ty = field_type(declared, field);
        let key = name.to_uppercase();
        fields += &format!("    /// {help}\n    pub {name}: {ty},\n");
        keys += &format!("    pub const {key}: Key<{ty}> = Key::new({name:?});\n");
        reads += &format!("            {name}: block.get_at(Self::{key}, time),\n");
    }
    format!(
        "
#[derive(Clone, Debug, PartialEq)]
pub struct {name} {{
{fields}}}

impl {name} {{
{keys}
    /// The block's values as they are written, without their animations.
    pub fn of(block: &Block) -> Self {{
        Self::read(block, None)
    }}

    /// The block's values at a simulated time.
    pub fn at(block: &Block, time: f64) -> Self {{
        Self::read(block, Some(time))
    }}

    fn read(block: &Block, time: Option<f64>) -> Self {{
        Self {{
{reads}        }}
    }}
}}
"
    )
}
