//! Numbers, vectors, colours and rows, to and from TOML. Each error finishes a sentence that starts
//! with the key.

use glam::DVec3;

use super::curve;

pub fn read_number(value: &toml_edit::Value) -> Result<f64, String> {
    let integer = value.as_integer().map(|integer| integer as f64);
    match value.as_float().or(integer) {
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

pub fn read_color(value: &toml_edit::Value) -> Result<DVec3, String> {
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

pub fn read_rows(
    value: &toml_edit::Value,
    read_row: fn(&toml_edit::Value) -> Result<Vec<f64>, String>,
) -> Result<Vec<Vec<f64>>, String> {
    let Some(list) = value.as_array() else {
        return Err(format!("must be a list, not {}", describe(value)));
    };
    list.iter().map(read_row).collect()
}

pub fn read_gradient_stop(stop: &toml_edit::Value) -> Result<Vec<f64>, String> {
    Ok(read_color(stop)?.to_array().into())
}

pub fn read_curve_key(key: &toml_edit::Value) -> Result<Vec<f64>, String> {
    let numbers = read_numbers(key).ok().filter(|numbers| numbers.len() == 2);
    numbers.ok_or("must be pairs of an age and a number, such as [[0, 1], [1, 3]]".into())
}

pub fn read_color_key(key: &toml_edit::Value) -> Result<Vec<f64>, String> {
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

pub fn number_to_toml(number: f64) -> toml_edit::Value {
    show_number(number)
        .parse()
        .expect("a finite number prints as valid TOML")
}

pub fn numbers_to_toml(numbers: &[f64]) -> toml_edit::Value {
    numbers.iter().copied().map(number_to_toml).collect()
}

/// As `"#rrggbb"` where that is exact, and otherwise as three numbers.
pub fn color_to_toml(color: DVec3) -> toml_edit::Value {
    let bytes = (color * 255.0).round();
    if bytes / 255.0 != color {
        return numbers_to_toml(&color.to_array());
    }
    let [red, green, blue] = bytes.to_array().map(|byte| byte as u8);
    format!("#{red:02x}{green:02x}{blue:02x}").into()
}

pub fn gradient_stop_to_toml(stop: &[f64]) -> toml_edit::Value {
    color_to_toml(DVec3::from_slice(stop))
}

pub fn color_key_to_toml(key: &[f64]) -> toml_edit::Value {
    let mut parts = vec![
        number_to_toml(key[0]),
        color_to_toml(DVec3::from_slice(&key[1..])),
    ];
    if key[curve::COLOR_AMOUNT] != 1.0 {
        parts.push(number_to_toml(key[curve::COLOR_AMOUNT]));
    }
    toml_edit::Value::from_iter(parts)
}

/// One row a line.
pub fn matrix_to_toml(rows: &[Vec<f64>]) -> toml_edit::Value {
    let mut matrix = toml_edit::Array::new();
    for row in rows {
        matrix.push_formatted(numbers_to_toml(row).decorated("\n  ", ""));
    }
    matrix.set_trailing(if rows.is_empty() { "" } else { "\n" });
    matrix.into()
}
