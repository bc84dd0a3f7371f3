//! Curves over a particle's life. Each key is a row that starts with an age from 0 to 1.

use glam::DVec3;

/// A colour key's row is the age, red, green, blue and this.
pub const COLOR_AMOUNT: usize = 4;

/// The keys on either side of an age, and how far it lies from the first to the second.
fn neighbours(keys: &[Vec<f64>], age: f64) -> Option<(&[f64], &[f64], f64)> {
    let next = keys.partition_point(|key| key[0] <= age);
    let before = keys.get(next.saturating_sub(1))?;
    let after = keys.get(next).unwrap_or(before);
    let span = after[0] - before[0];
    let part = if span > 0.0 {
        (age - before[0]) / span
    } else {
        0.0
    };
    Some((before, after, part))
}

/// The factor at an age. A curve with no keys is 1 throughout.
pub fn factor_at(keys: &[Vec<f64>], age: f64) -> f64 {
    match neighbours(keys, age) {
        Some((before, after, part)) => before[1] + part * (after[1] - before[1]),
        None => 1.0,
    }
}

/// The sRGB colour at an age, and how much of it replaces the particle's own.
pub fn color_at(keys: &[Vec<f64>], age: f64) -> (DVec3, f64) {
    let Some((before, after, part)) = neighbours(keys, age) else {
        return (DVec3::ZERO, 0.0);
    };
    // Weighting by amount keeps the colour of a key that takes none of it from showing.
    let weight_before = (1.0 - part) * before[COLOR_AMOUNT];
    let weight_after = part * after[COLOR_AMOUNT];
    let amount = weight_before + weight_after;
    let sum = weight_before * DVec3::from_slice(&before[1..])
        + weight_after * DVec3::from_slice(&after[1..]);
    (sum / amount.max(f64::MIN_POSITIVE), amount)
}

/// The error finishes a sentence that starts with the parameter's key.
pub(super) fn check_ages(keys: &[Vec<f64>]) -> Result<(), String> {
    let in_range = keys.iter().all(|key| (0.0..=1.0).contains(&key[0]));
    if in_range && keys.is_sorted_by_key(|key| key[0]) {
        Ok(())
    } else {
        Err("needs ages from 0 to 1, in rising order".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_holds_its_ends_and_is_straight_between_keys() {
        let keys = [vec![0.25, 2.0], vec![0.75, 4.0]];
        let factors = [0.0, 0.25, 0.5, 0.75, 1.0].map(|age| factor_at(&keys, age));
        assert_eq!(factors, [2.0, 2.0, 3.0, 4.0, 4.0]);
        assert_eq!(factor_at(&[], 0.5), 1.0);
    }

    #[test]
    fn a_key_with_no_amount_fades_the_colour_without_tinting_it() {
        let keys = [vec![0.0, 1.0, 0.0, 0.0, 1.0], vec![1.0, 0.0, 0.0, 1.0, 0.0]];
        assert_eq!(color_at(&keys, 0.75), (DVec3::X, 0.25));
    }
}
