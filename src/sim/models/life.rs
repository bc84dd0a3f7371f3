//! Particle life's attraction matrix.

use xxhash_rust::xxh3::xxh3_64;

use crate::scene::Block;

pub const MOST_SPECIES: usize = 16;

/// How much each species is drawn to each other: the scene's own entries, and the seed's where it has none.
pub fn matrix(model: &Block) -> Vec<Vec<f64>> {
    let (species, seed) = (
        model.number("species") as usize,
        model.number("matrix_seed") as u32,
    );
    // Two decimals keep a saved matrix readable. Shared seeds rely on this hash.
    let random = |row: usize, column: usize| {
        let bits = xxh3_64(
            &[seed, row as u32, column as u32]
                .map(u32::to_le_bytes)
                .concat(),
        );
        ((bits % 201) as f64 - 100.0) / 100.0
    };
    let generated = |row: usize, column: usize| match model.choice("pattern") {
        "symmetric" => random(row.min(column), row.max(column)),
        "chain" if row == column => 0.8,
        "chain" if (row + 1) % species == column => {
            (45.0 + 20.0 * random(row, column)).round() / 100.0
        }
        "chain" if (column + 1) % species == row => 0.0,
        "chain" => (10.0 * random(row, column) - 20.0).round() / 100.0,
        _ => random(row, column),
    };
    let given = model.value("matrix").rows();
    let entry = |row: usize, column: usize| {
        given
            .get(row)
            .and_then(|entries| entries.get(column))
            .copied()
            .unwrap_or_else(|| generated(row, column))
    };
    (0..species)
        .map(|row| (0..species).map(|column| entry(row, column)).collect())
        .collect()
}
