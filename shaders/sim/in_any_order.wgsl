// For models that sort their particles, and carry each one's id with it.

fn front_id(slot: u32) -> u32 {
    return front_ids[slot];
}

fn store_id(slot: u32, id: u32) {
    back_ids[slot] = id;
}
