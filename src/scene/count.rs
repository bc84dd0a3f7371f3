//! Particle counts: reading them, and sharing one among systems.

/// Ids are 32 bits wide.
pub const MAX_COUNT: u32 = 4_000_000_000;

/// Reads `200000`, `200_000`, `200k`, `1.5M` or `1G`.
pub fn parse_count(text: &str) -> Result<u32, String> {
    let digits = text.trim().replace('_', "").to_lowercase();
    let (digits, factor) = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('b', 1e9)]
        .into_iter()
        .find_map(|(suffix, factor)| Some((digits.strip_suffix(suffix)?, factor)))
        .unwrap_or((&digits, 1.0));
    match digits.parse::<f64>().map(|number| number * factor) {
        Ok(count) if (1.0..=4e9).contains(&count) && (count - count.round()).abs() < 1e-6 => {
            Ok(count.round() as u32)
        }
        Ok(count) if count > 4e9 => Err(
            "the largest count on any device is 4000M; `motefield devices` gives this one's".into(),
        ),
        _ => Err("write a whole count of at least 1, such as 200000, 200k or 16M".into()),
    }
}

/// Shares `total` in proportion to `weights`, with at least 1 for each. The shares add up to
/// `total`, unless it is less than their number.
pub(super) fn share_out(total: u32, weights: &[u32]) -> Vec<u32> {
    let mut left = u64::from(total);
    let mut weight_left: u64 = weights.iter().copied().map(u64::from).sum();
    let mut shares = Vec::new();
    for (index, weight) in weights.iter().copied().map(u64::from).enumerate() {
        let rounded =
            (u128::from(left * weight) + u128::from(weight_left / 2)) / u128::from(weight_left);
        let later = (weights.len() - index - 1) as u64;
        let share = (rounded as u64).min(left.saturating_sub(later)).max(1);
        left = left.saturating_sub(share);
        weight_left -= weight;
        shares.push(share as u32);
    }
    shares
}
