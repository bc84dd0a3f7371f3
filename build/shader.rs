//! Generates the structs that shaders read, in WGSL and in Rust, with one layout.

use crate::declaration::Type;
use crate::model::{Declared, Field, Struct, Transport};

const WGSL_PREAMBLE: &str = "\
// The scene's parameters as shaders see them. The build script generates this file from the
// declarations in `src/scene/tables.toml` and in the headers of the forces and the solvers.
";

/// The enums that shaders have a use for.
const SHADER_ENUMS: [&str; 8] = [
    "bounds_kind",
    "emitter_kind",
    "emitter_mode",
    "collider_kind",
    "collider_mode",
    "collider_pattern",
    "look_color",
    "light_sky",
];

/// A field that shaders can take.
struct Member {
    name: String,
    help: String,
    wgsl_type: &'static str,
    rust_type: &'static str,
    /// Its size in 32-bit words.
    words: usize,
    /// Rust that converts it from `params`.
    value: String,
}

impl Member {
    fn of(field: &Field) -> Option<Self> {
        if field.is_host_only {
            return None;
        }
        let source = format!("params.{}", field.name);
        let (wgsl_type, rust_type, words) = match field.ty {
            Type::Number | Type::Phase => ("f32", "f32", 1),
            Type::Integer | Type::Flag | Type::Choice(_) => ("u32", "u32", 1),
            Type::Vector | Type::Point | Type::Direction | Type::Color => ("vec3f", "Vec3", 3),
            Type::Rotation => ("vec4f", "Vec4", 4),
            _ => return None,
        };
        let value = match field.ty {
            Type::Integer => source,
            Type::Point => format!("relative_to(origin, {source})"),
            Type::Direction => format!("unit_direction({source})"),
            Type::Rotation => format!("packed_rotation({source})"),
            Type::Vector | Type::Color => format!("{source}.as_vec3()"),
            _ => format!("{source} as {rust_type}"),
        };
        Some(Self {
            name: field.name.clone(),
            help: field.help.clone(),
            wgsl_type,
            rust_type,
            words,
            value,
        })
    }

    fn integer(name: &str, help: &str, value: &str) -> Self {
        Self {
            name: name.into(),
            help: help.into(),
            wgsl_type: "u32",
            rust_type: "u32",
            words: 1,
            value: value.into(),
        }
    }
}

/// The members of a struct in a uniform array. Each three-vector is followed by a scalar, and the
/// whole is padded to 16 bytes, so Rust and WGSL put every member at the same offset.
fn packed_members(declared: &Struct) -> Vec<Member> {
    let mut members: Vec<_> = declared.fields.iter().filter_map(Member::of).collect();
    if declared.kind_of.is_some() {
        let help = "One of the constants above.";
        members.insert(0, Member::integer("kind", help, "params.kind as u32"));
    }
    for member in declared.derived.iter().filter_map(Member::of) {
        let value = "Default::default()".into();
        members.push(Member { value, ..member });
    }
    let (mut packed, narrower): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|member| member.words == 4);
    let (vectors, scalars): (Vec<_>, Vec<_>) =
        narrower.into_iter().partition(|member| member.words == 3);
    let mut scalars = scalars.into_iter();
    let padding =
        |packed: &[Member]| Member::integer(&format!("padding_{}", packed.len()), "", "0");
    for vector in vectors {
        packed.push(vector);
        packed.push(scalars.next().unwrap_or_else(|| padding(&packed)));
    }
    packed.extend(scalars);
    while packed.iter().map(|member| member.words).sum::<usize>() % 4 != 0 {
        packed.push(padding(&packed));
    }
    packed
}

/// A comment inside a struct, wrapped to the width of the other shaders.
fn comment(text: &str) -> String {
    const MAX_COLUMNS: usize = 100;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= MAX_COLUMNS => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!("    // {word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

pub fn wgsl(declared: &Declared) -> String {
    let mut source = String::from(WGSL_PREAMBLE);
    for declared in &declared.enums {
        if !SHADER_ENUMS.contains(&declared.name.as_str()) {
            continue;
        }
        source += "\n";
        let prefix = declared.kinds_of.as_ref().unwrap_or(&declared.name);
        for (index, variant) in declared.variants.iter().enumerate() {
            let name = format!("{prefix}_{variant}").to_uppercase();
            source += &format!("const {name} = {index}u;\n");
        }
    }
    for declared in &declared.structs {
        let members = match declared.transport {
            Transport::HostOnly => continue,
            Transport::Buffer => packed_members(declared),
            Transport::PushConstants => declared.fields.iter().filter_map(Member::of).collect(),
        };
        source += &format!("\nstruct {} {{\n", declared.type_name());
        for member in members {
            source += &comment(&member.help);
            source += &format!("    {}: {},\n", member.name, member.wgsl_type);
        }
        source += "}\n";
    }
    source
}

pub fn rust(declared: &Declared) -> String {
    let mut source = String::new();
    for declared in &declared.structs {
        if declared.transport != Transport::Buffer {
            continue;
        }
        let name = declared.type_name();
        let mut fields = String::new();
        let mut values = String::new();
        for member in packed_members(declared) {
            fields += &format!("        {}: {},\n", member.name, member.rust_type);
            values += &format!("            {}: {},\n", member.name, member.value);
        }
        let origin = if values.contains("(origin,") {
            ", origin: DVec3"
        } else {
            ""
        };
        source += &format!(
            "
shader_struct! {{
    pub struct {name} {{
{fields}    }}
}}

impl {name} {{
    /// Derived fields are left at zero.
    pub fn new(params: &params::{name}{origin}) -> Self {{
        Self {{
{values}        }}
    }}
}}
"
        );
    }
    source
}
