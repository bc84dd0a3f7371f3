//! Numbers for messages, with two digits, as a scene file can take them.

pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().unwrap_or(value);
    if (1e-4..1e6).contains(&rounded) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// For a limit that the number must not pass.
pub fn short_below(value: f64) -> String {
    let last_digit = 10f64.powf(value.log10().floor() - 1.0);
    short((value / last_digit).floor() * last_digit)
}
