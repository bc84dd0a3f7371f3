//! The declarations, as the structs and enums to generate.

use std::path::Path;

use toml_edit::{DocumentMut, Item};

use crate::declaration::{Type, is_local_force, pairs, shader_header, text, type_name};

pub struct Field {
    pub name: String,
    pub ty: Type,
    pub help: String,
    /// Whether shaders have no use for it.
    pub is_host_only: bool,
}

/// How a struct reaches shaders.
#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    HostOnly,
    /// As an element of a uniform array.
    Buffer,
    /// Value by value, through the push constants. Only WGSL needs the struct.
    PushConstants,
}

pub struct Struct {
    /// In snake case.
    pub name: String,
    /// The section whose kinds share the struct, which then has a `kind` field.
    pub kind_of: Option<String>,
    pub fields: Vec<Field>,
    /// Values for shaders that the host works out, and that are not scene keys.
    pub derived: Vec<Field>,
    pub transport: Transport,
}

pub struct Enum {
    /// In snake case.
    pub name: String,
    pub variants: Vec<String>,
    /// The section whose kinds it lists. `None` for a parameter's choices.
    pub kinds_of: Option<String>,
}

#[derive(Default)]
pub struct Declared {
    pub structs: Vec<Struct>,
    pub enums: Vec<Enum>,
}

fn fields(table: Option<&Item>) -> Vec<Field> {
    let field = |(name, item): (&str, &Item)| Field {
        name: name.into(),
        ty: Type::declared_by(item),
        help: text(item, "help").into(),
        is_host_only: item.get("host").is_some(),
    };
    pairs(table).map(field).collect()
}

/// The headers of a folder's shaders, in the order of their file names.
fn headers(folder: &str) -> std::io::Result<Vec<Item>> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(Path::new("shaders").join(folder))? {
        paths.push(entry?.path());
    }
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "wgsl")
    });
    paths.sort_by_key(|path| path.file_stem().map(ToOwned::to_owned));
    let mut headers = Vec::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        headers.push(shader_header(&name, &std::fs::read_to_string(&path)?));
    }
    Ok(headers)
}

impl Struct {
    pub fn type_name(&self) -> String {
        type_name(&self.name)
    }

    /// The enum of a choice parameter.
    pub fn enum_name(&self, field: &Field) -> String {
        format!("{}_{}", self.name, field.name)
    }
}

impl Declared {
    pub fn read() -> std::io::Result<Self> {
        let tables = std::fs::read_to_string("src/scene/tables.toml")?;
        let tables: DocumentMut = tables.parse().expect("tables.toml is valid");
        let mut declared = Self::default();
        for (section, table) in tables.iter() {
            declared.add_section(section, table)?;
        }
        Ok(declared)
    }

    fn add_section(&mut self, section: &str, table: &Item) -> std::io::Result<()> {
        let transport = match text(table, "transport") {
            "buffer" => Transport::Buffer,
            "push constants" => Transport::PushConstants,
            _ => Transport::HostOnly,
        };
        let mut kinds = Vec::new();
        let folder = text(table, "shaders");
        if folder.is_empty() {
            self.add_struct(Struct {
                name: section.into(),
                kind_of: table.get("kinds").map(|_| section.into()),
                fields: fields(table.get("params")),
                derived: fields(table.get("derived")),
                transport,
            });
        } else {
            for header in headers(folder)? {
                let mut own = fields(header.get("params"));
                if is_local_force(&header) {
                    own.extend(fields(table.get("params")));
                }
                kinds.push(text(&header, "kind").to_owned());
                self.add_struct(Struct {
                    name: text(&header, "kind").into(),
                    kind_of: None,
                    fields: own,
                    derived: fields(header.get("derived")),
                    transport,
                });
            }
        }
        kinds.extend(pairs(table.get("kinds")).map(|(name, _)| name.to_owned()));
        if !kinds.is_empty() {
            self.enums.push(Enum {
                name: format!("{section}_kind"),
                variants: kinds,
                kinds_of: Some(section.into()),
            });
        }
        Ok(())
    }

    fn add_struct(&mut self, declared: Struct) {
        for field in &declared.fields {
            if let Type::Choice(choices) = &field.ty {
                self.enums.push(Enum {
                    name: declared.enum_name(field),
                    variants: choices.clone(),
                    kinds_of: None,
                });
            }
        }
        if !declared.fields.is_empty() {
            self.structs.push(declared);
        }
    }
}
