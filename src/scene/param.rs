//! A parameter. One declaration yields the key, the check, the widget and the reference line.

use toml_edit::Item;

use super::count::parse_count;
use super::curve;
use super::declaration::{self, Type};
use super::names::{label, normalise, suggest};
use super::toml_values::{
    self, describe, read_color, read_number, read_numbers, read_rows, read_vector, show_number,
};
use super::value::Value;

/// How a value follows the particle count when a scene is rescaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    None,
    Count,
    Spacing,
    /// The inverse of the spacing.
    Resolution,
}

impl Scaling {
    /// What a value is multiplied by, for `ratio` times as many particles.
    pub fn factor(self, ratio: f64, is_flat: bool) -> f64 {
        let dimensions = if is_flat { 2.0 } else { 3.0 };
        match self {
            Self::None => 1.0,
            Self::Count => ratio,
            Self::Spacing => ratio.powf(-1.0 / dimensions),
            Self::Resolution => ratio.powf(1.0 / dimensions),
        }
    }
}

/// The control that edits a text in the panel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextEditor {
    OneLine,
    Lines,
    Font,
}

/// Far inside f32's range, so that a product of two values is still finite.
pub const MAX_MAGNITUDE: f64 = 1e15;
/// The lower limit of a parameter that must be above zero.
pub const MIN_POSITIVE: f64 = 1e-9;
pub const MAX_ROWS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    /// Its name in the panel.
    pub label: String,
    pub ty: Type,
    pub default: Value,
    /// The span of its slider. A typed value may go as far as `limit`.
    pub range: [f64; 2],
    pub limit: [f64; 2],
    pub logarithmic: bool,
    pub unit: String,
    pub help: String,
    /// The kinds that have it; all of the section's when empty.
    pub kinds: Vec<String>,
    /// It matters only while each named parameter has one of the listed values.
    pub when: Vec<(String, Vec<String>)>,
    /// It shapes the run or its start, so it cannot be animated.
    pub fixed: bool,
    /// Although it is fixed, a cue or OSC may set it.
    pub live: bool,
    /// At 0 its work is left out of the kernels.
    pub is_off_at_zero: bool,
    /// It belongs to the whole picture, so a system's look cannot have its own.
    pub shared: bool,
    pub scaling: Scaling,
    /// The heading that it stands under in the panel.
    pub group: String,
    /// The panel folds it away under Advanced.
    pub advanced: bool,
    pub editor: TextEditor,
}

/// The hard limit of a parameter that declares none: it keeps the sign of its slider.
fn implied_limit(ty: &Type, [low, _]: [f64; 2]) -> [f64; 2] {
    if matches!(ty, Type::Color | Type::Gradient | Type::ColorCurve) {
        [0.0, 1.0]
    } else if low > 0.0 {
        [MIN_POSITIVE, MAX_MAGNITUDE]
    } else if low == 0.0 {
        [0.0, MAX_MAGNITUDE]
    } else {
        [-MAX_MAGNITUDE, MAX_MAGNITUDE]
    }
}

/// Reads `name=a|b`.
fn parse_condition(word: &str) -> Option<(String, Vec<String>)> {
    let (name, values) = word.split_once('=')?;
    Some((name.into(), values.split('|').map(String::from).collect()))
}

impl Param {
    /// A number or vector with no unit, help or hard limit.
    pub fn plain(name: &str, default: Value) -> Self {
        let ty = match default {
            Value::Number(_) => Type::Number,
            Value::Vector(_) => Type::Vector,
            Value::Flag(_) => Type::Flag,
            Value::Text(_) => Type::Text,
            Value::Rows(_) => Type::Matrix,
        };
        Self {
            name: name.into(),
            label: name.into(),
            ty,
            default,
            range: [0.0, 1.0],
            limit: [-MAX_MAGNITUDE, MAX_MAGNITUDE],
            logarithmic: false,
            unit: String::new(),
            help: String::new(),
            kinds: Vec::new(),
            when: Vec::new(),
            fixed: false,
            live: false,
            is_off_at_zero: false,
            shared: false,
            scaling: Scaling::None,
            group: String::new(),
            advanced: false,
            editor: TextEditor::OneLine,
        }
    }

    /// Reads a line of one of our own tables, where a mistake is a bug.
    pub(super) fn declare(name: &str, item: &Item) -> Self {
        let text = |key| declaration::text(item, key);
        let words = |key| declaration::words(item, key);
        let flag = |key: &str| item.get(key).and_then(Item::as_bool) == Some(true);
        let pair = |key: &str| {
            let numbers = read_numbers(item.get(key)?.as_value()?).ok()?;
            numbers.try_into().ok()
        };
        let default = item["value"].as_value().expect("a parameter has a default");
        let ty = Type::declared_by(item);
        let range: [f64; 2] = pair("range").unwrap_or([0.0, 1.0]);
        let implied_limit = if flag("strict") {
            range
        } else {
            implied_limit(&ty, range)
        };
        let label_source = match text("label") {
            "" => name,
            own => own,
        };
        let mut param = Self {
            label: label(label_source).replace("Color", "Colour"),
            ty,
            range,
            limit: pair("limit").unwrap_or(implied_limit),
            logarithmic: flag("log"),
            unit: text("unit").into(),
            help: text("help").into(),
            kinds: words("kinds"),
            when: words("when")
                .iter()
                .filter_map(|word| parse_condition(word))
                .collect(),
            fixed: flag("fixed"),
            live: flag("live"),
            is_off_at_zero: flag("off_at_zero"),
            shared: flag("shared"),
            scaling: match text("scales") {
                "count" => Scaling::Count,
                "spacing" => Scaling::Spacing,
                "resolution" => Scaling::Resolution,
                _ => Scaling::None,
            },
            group: text("group").into(),
            advanced: flag("advanced"),
            editor: match text("editor") {
                "lines" => TextEditor::Lines,
                "font" => TextEditor::Font,
                _ => TextEditor::OneLine,
            },
            ..Self::plain(name, Value::Flag(false))
        };
        param.default = param
            .read(default)
            .unwrap_or_else(|problem| panic!("the default of `{name}` {problem}"));
        param
    }

    pub fn can_animate(&self) -> bool {
        !self.fixed
            && matches!(self.default, Value::Number(_) | Value::Vector(_))
            && !matches!(self.ty, Type::Integer | Type::Phase)
    }

    /// Whether a cue or OSC may set it.
    pub fn is_live(&self) -> bool {
        self.live || self.can_animate()
    }

    /// An integer, a flag or a choice as the whole number that shaders get.
    pub fn ordinal(&self, value: &Value) -> u32 {
        match (&self.ty, value) {
            (Type::Choice(choices), _) => choices
                .iter()
                .take_while(|choice| *choice != value.text())
                .count() as u32,
            (_, Value::Flag(flag)) => (*flag).into(),
            _ => value.vector().x as u32,
        }
    }

    /// The nearest allowed value.
    pub fn clamp(&self, value: Value) -> Value {
        let clamp = |number: f64| {
            let number = if number.is_nan() { 0.0 } else { number };
            number.clamp(self.limit[0], self.limit[1])
        };
        match value {
            Value::Number(number) if self.ty == Type::Integer => {
                Value::Number(clamp(number.round()))
            }
            Value::Number(number) => Value::Number(clamp(number)),
            Value::Vector(vector) => Value::Vector(vector.map(clamp)),
            other => other,
        }
    }

    /// The error finishes a sentence that starts with the key.
    pub fn read(&self, toml: &toml_edit::Value) -> Result<Value, String> {
        let text = || {
            toml.as_str()
                .ok_or_else(|| format!("must be text in quotes, not {}", describe(toml)))
        };
        let value = match &self.ty {
            Type::Number | Type::Phase => Value::Number(read_number(toml)?),
            Type::Integer => match toml.as_str().and_then(|text| parse_count(text).ok()) {
                Some(count) => Value::Number(count.into()),
                None => Value::Number(read_number(toml)?),
            },
            Type::Vector | Type::Point | Type::Direction | Type::Rotation => {
                Value::Vector(read_vector(toml)?)
            }
            Type::Color => Value::Vector(read_color(toml)?),
            Type::Flag => Value::Flag(
                toml.as_bool()
                    .ok_or_else(|| format!("must be true or false, not {}", describe(toml)))?,
            ),
            Type::Text | Type::File | Type::System => Value::Text(text()?.into()),
            Type::Choice(choices) => {
                let written = text()?;
                let choice = normalise(written);
                if !choices.contains(&choice) {
                    let hint = suggest(&choice, choices.iter().map(String::as_str));
                    return Err(format!("cannot be \"{written}\"; {hint}"));
                }
                Value::Text(choice)
            }
            Type::Matrix => Value::Rows(read_rows(toml, read_numbers)?),
            Type::Curve => Value::Rows(read_rows(toml, toml_values::read_curve_key)?),
            Type::ColorCurve => Value::Rows(read_rows(toml, toml_values::read_color_key)?),
            Type::Gradient => Value::Rows(read_rows(toml, toml_values::read_gradient_stop)?),
        };
        self.check_shape(&value)?;
        self.check_limit(&value)?;
        Ok(value)
    }

    fn check_shape(&self, value: &Value) -> Result<(), String> {
        match (&self.ty, value) {
            (Type::Integer, Value::Number(number)) if number.fract() != 0.0 => {
                Err(format!("must be a whole number, not {number}"))
            }
            (Type::Gradient, Value::Rows(rows)) if !(2..=MAX_ROWS).contains(&rows.len()) => {
                Err(format!("must have 2 to {MAX_ROWS} colours"))
            }
            (Type::Matrix, Value::Rows(rows)) => {
                let is_square = rows.iter().all(|row| row.len() == rows.len());
                if !is_square || rows.len() > MAX_ROWS {
                    return Err(format!("must be square, with at most {MAX_ROWS} rows"));
                }
                Ok(())
            }
            (Type::Curve | Type::ColorCurve, Value::Rows(keys)) => {
                if keys.len() > MAX_ROWS {
                    return Err(format!("may have at most {MAX_ROWS} keys"));
                }
                curve::check_ages(keys)
            }
            _ => Ok(()),
        }
    }

    fn check_limit(&self, value: &Value) -> Result<(), String> {
        let numbers = match value {
            Value::Number(_) | Value::Vector(_) => value.vector().to_array().into(),
            Value::Rows(rows) => rows.concat(),
            Value::Flag(_) | Value::Text(_) => Vec::new(),
        };
        let [low, high] = self.limit;
        for number in numbers {
            if !(low..=high).contains(&number) {
                return Err(format!(
                    "must be from {} to {}, not {}",
                    show_number(low),
                    show_number(high),
                    show_number(number)
                ));
            }
        }
        Ok(())
    }

    pub fn to_toml(&self, value: &Value) -> toml_edit::Value {
        match value {
            Value::Number(number) => toml_values::number_to_toml(*number),
            Value::Vector(color) if self.ty == Type::Color => toml_values::color_to_toml(*color),
            Value::Vector(vector) => toml_values::numbers_to_toml(&vector.to_array()),
            Value::Flag(flag) => (*flag).into(),
            Value::Text(text) => text.into(),
            Value::Rows(rows) => {
                let row_to_toml = match self.ty {
                    Type::Gradient => toml_values::gradient_stop_to_toml,
                    Type::Curve => toml_values::numbers_to_toml,
                    Type::ColorCurve => toml_values::color_key_to_toml,
                    _ => return toml_values::matrix_to_toml(rows),
                };
                rows.iter().map(|row| row_to_toml(row)).collect()
            }
        }
    }
}
