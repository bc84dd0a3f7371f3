//! Reads parameter declarations from `tables.toml` and from shader headers.
//!
//! The build script includes this file too, so the typed structs and the schema cannot disagree.

use toml_edit::{DocumentMut, Item};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Number,
    Integer,
    /// A rate. Shaders get rate × time, wrapped in f64, so that it stays exact on an old clock.
    Phase,
    Vector,
    /// A position. Shaders get it relative to the local origin.
    Point,
    /// Shaders get it as a unit vector.
    Direction,
    /// Degrees about x, then y, then z. Shaders get a quaternion.
    Rotation,
    Color,
    Flag,
    Choice(Vec<String>),
    Text,
    /// The path of a file, relative to the scene's folder. Saving keeps it pointing at that file.
    File,
    /// The name of one of the scene's systems.
    System,
    Matrix,
    Gradient,
    /// Rows of an age and a number.
    Curve,
    /// Rows of an age, red, green, blue, and how much of that colour to take.
    ColorCurve,
}

impl Type {
    pub fn declared_by(item: &Item) -> Self {
        let choices = words(item, "choices");
        let default = &item["value"];
        match text(item, "type") {
            "integer" => Self::Integer,
            "phase" => Self::Phase,
            "point" => Self::Point,
            "direction" => Self::Direction,
            "rotation" => Self::Rotation,
            "color" => Self::Color,
            "file" => Self::File,
            "system" => Self::System,
            "matrix" => Self::Matrix,
            "gradient" => Self::Gradient,
            "curve" => Self::Curve,
            "color_curve" => Self::ColorCurve,
            "" if !choices.is_empty() => Self::Choice(choices),
            "" if default.is_str() => Self::Text,
            "" if default.is_bool() => Self::Flag,
            "" if default.is_array() => Self::Vector,
            "" => Self::Number,
            unknown => panic!("there is no parameter type `{unknown}`"),
        }
    }
}

/// A key's text, which is empty when the key is absent.
pub fn text<'a>(item: &'a Item, key: &str) -> &'a str {
    item.get(key).and_then(Item::as_str).unwrap_or_default()
}

pub fn words(item: &Item, key: &str) -> Vec<String> {
    let words = text(item, key).split_whitespace();
    words.map(String::from).collect()
}

/// The keys and values of a table that may be absent.
pub fn pairs(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    let table = table.and_then(Item::as_table_like);
    table.into_iter().flat_map(|table| table.iter())
}

/// The TOML in a shader's `//!` lines. Its `kind` defaults to the file's name.
pub fn shader_header(file_name: &str, shader: &str) -> Item {
    let lines: Vec<_> = shader
        .lines()
        .filter_map(|line| line.strip_prefix("//!"))
        .collect();
    let mut header: DocumentMut = match lines.join("\n").parse() {
        Ok(header) => header,
        Err(error) => panic!("the header of {file_name}.wgsl is not TOML: {error}"),
    };
    header.entry("kind").or_insert(file_name.into());
    Item::Table(header.into_table())
}

/// Whether a force's header gives it a place. Such a force also takes the shared range and falloff.
pub fn is_local_force(header: &Item) -> bool {
    pairs(header.get("params")).any(|(name, _)| name == "position")
}

/// `fade_in` as `FadeIn`: the name of a kind's struct, in Rust and in WGSL.
pub fn type_name(name: &str) -> String {
    let mut result = String::new();
    for word in name.split('_') {
        let (initial, rest) = word.split_at(1);
        result += &initial.to_uppercase();
        result += rest;
    }
    result
}
