// Zeroes a newborn's attributes: the columns that a solver keeps beyond position and velocity.
// `sim::program` writes one statement here for each column, such as `heat[slot] = f32();`.
fn clear_attributes(slot: u32) {}
