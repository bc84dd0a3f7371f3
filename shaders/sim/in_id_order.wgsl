// For models that leave each particle in the slot whose number is its id.

fn front_id(slot: u32) -> u32 {
    return constants.base + slot;
}

fn store_id(slot: u32, id: u32) {}
