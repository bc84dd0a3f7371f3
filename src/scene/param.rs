//! Parameters and their values. One declaration yields the key, the check, the widget and the reference line.

use glam::DVec3;
use toml_edit::Item;

use super::count::parse_count;
use super::curve;
use super::declaration::{self, Type};
use super::value::Value;

/// How a value follows the particle count when a scene is rescaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    None,
    Count,
    Spacing,
}

/// Far inside f32's range, so that a product of two values is still finite.
pub const MAX_MAGNITUDE: f64 = 1e15;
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
    /// It belongs to the whole picture, so a system's look cannot have its own.
    pub shared: bool,
    pub scaling: Scaling,
    /// The heading that it stands under in the panel.
    pub group: String,
}

/// `fade_in` as `Fade in`.
pub fn label(name: &str) -> String {
    let mut letters = name
        .chars()
        .map(|letter| if letter == '_' { ' ' } else { letter });
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// A key or a name as the tables spell it.
pub fn normalise(name: &str) -> String {
    name.trim()
        .to_lowercase()
        .replace(['-', ' '], "_")
        .replace("colour", "color")
}

/// Points to the valid name nearest to a wrong one, or lists them all.
pub fn suggest<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<_> = valid.into_iter().collect();
    let wrong: String = normalise(wrong).chars().take(64).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &normalise(name));
    match valid
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(nearest) if likeness(nearest) > 0.75 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", valid.join(", ")),
        None => "nothing can stand here".into(),
    }
}

pub fn read_number(value: &toml_edit::Value) -> Result<f64, String> {
    match value
        .as_float()
        .or(value.as_integer().map(|integer| integer as f64))
    {
        Some(number) if number.is_finite() => Ok(number),
        Some(number) => Err(format!("must be a finite number, not {number}")),
        None => Err(format!("must be a number, not {}", describe(value))),
    }
}

pub fn read_numbers(value: &toml_edit::Value) -> Result<Vec<f64>, String> {
    value
        .as_array()
        .ok_or_else(|| format!("must be a list of numbers, not {}", describe(value)))?
        .iter()
        .map(read_number)
        .collect()
}

pub fn read_vector(value: &toml_edit::Value) -> Result<DVec3, String> {
    match value.as_array().map(|array| array.len()) {
        Some(3) => Ok(DVec3::from_slice(&read_numbers(value)?)),
        Some(length) => Err(format!(
            "must be three numbers, such as [0, 1, 0], not {length}"
        )),
        None => Err(format!(
            "must be three numbers, such as [0, 1, 0], not {}",
            describe(value)
        )),
    }
}

fn read_color(value: &toml_edit::Value) -> Result<DVec3, String> {
    let Some(text) = value.as_str() else {
        return read_vector(value);
    };
    let digits = text.trim().trim_start_matches('#');
    let valid = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let channel = |at: usize, width: usize| {
        u8::from_str_radix(&digits[at * width..][..width], 16).map_or(0.0, f64::from)
    };
    match digits.len() {
        6 if valid => Ok(DVec3::from([0, 1, 2].map(|at| channel(at, 2))) / 255.0),
        3 if valid => Ok(DVec3::from([0, 1, 2].map(|at| channel(at, 1) * 17.0)) / 255.0),
        _ => Err("must be a colour such as \"#ff8040\" or [1, 0.5, 0.25]".into()),
    }
}

fn read_curve_key(key: &toml_edit::Value) -> Result<Vec<f64>, String> {
    let numbers = read_numbers(key).ok().filter(|numbers| numbers.len() == 2);
    numbers.ok_or("must be pairs of an age and a number, such as [[0, 1], [1, 3]]".into())
}

fn read_color_key(key: &toml_edit::Value) -> Result<Vec<f64>, String> {
    let parts: Vec<_> = key.as_array().into_iter().flatten().collect();
    let (age, color, amount) = match parts[..] {
        [age, color] => (age, color, 1.0),
        [age, color, amount] => (age, color, read_number(amount)?),
        _ => {
            let example = r##"[[0, "#ffffff"], [1, "#ff4000"]]"##;
            return Err(format!(
                "must be pairs of an age and a colour, such as {example}"
            ));
        }
    };
    let color = read_color(color)?;
    Ok(vec![read_number(age)?, color.x, color.y, color.z, amount])
}

pub fn describe(value: &toml_edit::Value) -> &'static str {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(_) => "text",
        Toml::Integer(_) | Toml::Float(_) => "a number",
        Toml::Boolean(_) => "true or false",
        Toml::Datetime(_) => "a date",
        Toml::Array(_) => "a list",
        Toml::InlineTable(_) => "a table",
    }
}

/// A number as a person would write it.
pub fn show_number(number: f64) -> String {
    if number != 0.0 && !(1e-5..1e11).contains(&number.abs()) {
        format!("{number:e}")
    } else {
        number.to_string()
    }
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
            shared: false,
            scaling: Scaling::None,
            group: String::new(),
        }
    }

    /// Reads a line of one of our own tables, where a mistake is a bug.
    pub(super) fn declare(name: &str, item: &Item) -> Self {
        let text = |key| declaration::text(item, key);
        let words = |key| declaration::words(item, key);
        let flag = |key: &str| item.get(key).and_then(Item::as_bool) == Some(true);
        let pair = |key: &str| {
            read_numbers(item.get(key)?.as_value()?)
                .ok()?
                .try_into()
                .ok()
        };
        let default = item["value"].as_value().expect("a parameter has a default");
        let ty = Type::declared_by(item);
        let range: [f64; 2] = pair("range").unwrap_or([0.0, 1.0]);
        let implied = match ty {
            _ if flag("strict") => range,
            Type::Color | Type::Gradient | Type::ColorCurve => [0.0, 1.0],
            _ if range[0] > 0.0 => [1e-9, MAX_MAGNITUDE],
            _ if range[0] == 0.0 => [0.0, MAX_MAGNITUDE],
            _ => [-MAX_MAGNITUDE, MAX_MAGNITUDE],
        };
        let condition = |word: &String| {
            word.split_once('=')
                .map(|(name, values)| (name.into(), values.split('|').map(String::from).collect()))
        };
        let mut param = Self {
            label: label(if text("label").is_empty() {
                name
            } else {
                text("label")
            })
            .replace("Color", "Colour"),
            ty,
            range,
            limit: pair("limit").unwrap_or(implied),
            logarithmic: flag("log"),
            unit: text("unit").into(),
            help: text("help").into(),
            kinds: words("kinds"),
            when: words("when").iter().filter_map(condition).collect(),
            fixed: flag("fixed"),
            shared: flag("shared"),
            scaling: match text("scales") {
                "count" => Scaling::Count,
                "spacing" => Scaling::Spacing,
                _ => Scaling::None,
            },
            group: text("group").into(),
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
            if number.is_nan() { 0.0 } else { number }.clamp(self.limit[0], self.limit[1])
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
        let rows = |row: &dyn Fn(&toml_edit::Value) -> Result<Vec<f64>, String>| {
            let list = toml
                .as_array()
                .ok_or_else(|| format!("must be a list, not {}", describe(toml)))?;
            list.iter().map(row).collect::<Result<Vec<_>, _>>()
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
            Type::Text | Type::System => Value::Text(text()?.into()),
            Type::Choice(choices) => match normalise(text()?) {
                choice if choices.contains(&choice) => Value::Text(choice),
                wrong => {
                    return Err(format!(
                        "cannot be \"{}\"; {}",
                        text()?,
                        suggest(&wrong, choices.iter().map(String::as_str))
                    ));
                }
            },
            Type::Matrix => Value::Rows(rows(&read_numbers)?),
            Type::Curve => Value::Rows(rows(&read_curve_key)?),
            Type::ColorCurve => Value::Rows(rows(&read_color_key)?),
            Type::Gradient => Value::Rows(rows(&|color| Ok(read_color(color)?.to_array().into()))?),
        };
        self.check(&value).map(|()| value)
    }

    fn check(&self, value: &Value) -> Result<(), String> {
        let numbers = match value {
            Value::Number(number) if self.ty == Type::Integer && number.fract() != 0.0 => {
                return Err(format!("must be a whole number, not {number}"));
            }
            Value::Rows(rows)
                if self.ty == Type::Gradient && !(2..=MAX_ROWS).contains(&rows.len()) =>
            {
                return Err(format!("must have 2 to {MAX_ROWS} colours"));
            }
            Value::Rows(rows)
                if self.ty == Type::Matrix
                    && (rows.len() > MAX_ROWS
                        || rows.iter().any(|row| row.len() != rows.len())) =>
            {
                return Err(format!("must be square, with at most {MAX_ROWS} rows"));
            }
            Value::Rows(keys) if matches!(self.ty, Type::Curve | Type::ColorCurve) => {
                if keys.len() > MAX_ROWS {
                    return Err(format!("may have at most {MAX_ROWS} keys"));
                }
                curve::check_ages(keys)?;
                keys.concat()
            }
            Value::Number(_) | Value::Vector(_) => value.vector().to_array().into(),
            Value::Rows(rows) => rows.concat(),
            Value::Flag(_) | Value::Text(_) => Vec::new(),
        };
        let [low, high] = self.limit;
        match numbers
            .into_iter()
            .find(|number| !(low..=high).contains(number))
        {
            Some(wrong) => Err(format!(
                "must be from {} to {}, not {}",
                show_number(low),
                show_number(high),
                show_number(wrong)
            )),
            None => Ok(()),
        }
    }

    pub fn to_toml(&self, value: &Value) -> toml_edit::Value {
        let color = |color: DVec3| {
            let bytes = (color * 255.0).round();
            let [red, green, blue] = bytes.to_array().map(|byte| byte as u8);
            if bytes / 255.0 == color {
                format!("#{red:02x}{green:02x}{blue:02x}").into()
            } else {
                numbers_to_toml(&color.to_array())
            }
        };
        match value {
            Value::Number(number) => number_to_toml(*number),
            Value::Vector(vector) if self.ty == Type::Color => color(*vector),
            Value::Vector(vector) => numbers_to_toml(&vector.to_array()),
            Value::Flag(flag) => (*flag).into(),
            Value::Text(text) => text.into(),
            Value::Rows(rows) if self.ty == Type::Gradient => rows
                .iter()
                .map(|row| color(DVec3::from_slice(row)))
                .collect(),
            Value::Rows(keys) if self.ty == Type::Curve => {
                keys.iter().map(|key| numbers_to_toml(key)).collect()
            }
            Value::Rows(keys) if self.ty == Type::ColorCurve => {
                let key_to_toml = |key: &Vec<f64>| {
                    let mut parts =
                        vec![number_to_toml(key[0]), color(DVec3::from_slice(&key[1..]))];
                    if key[curve::COLOR_AMOUNT] != 1.0 {
                        parts.push(number_to_toml(key[curve::COLOR_AMOUNT]));
                    }
                    toml_edit::Value::from_iter(parts)
                };
                keys.iter().map(key_to_toml).collect()
            }
            Value::Rows(rows) => {
                let mut matrix = toml_edit::Array::new();
                rows.iter().for_each(|row| {
                    matrix.push_formatted(numbers_to_toml(row).decorated("\n  ", ""))
                });
                matrix.set_trailing(if rows.is_empty() { "" } else { "\n" });
                matrix.into()
            }
        }
    }
}

pub fn number_to_toml(number: f64) -> toml_edit::Value {
    show_number(number)
        .parse()
        .expect("a finite number prints as valid TOML")
}

pub fn numbers_to_toml(numbers: &[f64]) -> toml_edit::Value {
    numbers.iter().copied().map(number_to_toml).collect()
}
