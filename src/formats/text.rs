//! Text as people save it: UTF-8 or UTF-16, with or without a byte order mark.

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy)]
pub(super) enum ByteOrder {
    BigEndian,
    LittleEndian,
}

/// `None` unless the bytes are UTF-16. Without a mark, its zero bytes give it away.
fn utf16_order(bytes: &[u8]) -> Option<ByteOrder> {
    match bytes {
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Some(ByteOrder::BigEndian),
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Some(ByteOrder::LittleEndian),
        _ => None,
    }
}

/// Whether text that starts so must go through [`decode`] before it can be split at `\n`.
pub(super) fn needs_decoding(start: &[u8]) -> bool {
    utf16_order(start).is_some() || (start.contains(&b'\r') && !start.contains(&b'\n'))
}

fn decode_utf16(bytes: &[u8], order: ByteOrder) -> String {
    let (pairs, _odd_byte) = bytes.as_chunks();
    let unit = |pair: &[u8; 2]| match order {
        ByteOrder::BigEndian => u16::from_be_bytes(*pair),
        ByteOrder::LittleEndian => u16::from_le_bytes(*pair),
    };
    let units: Vec<u16> = pairs.iter().map(unit).collect();
    String::from_utf16_lossy(&units)
}

pub fn decode(bytes: &[u8]) -> String {
    let text = if let Some(order) = utf16_order(bytes) {
        decode_utf16(bytes, order)
    } else if let Ok(text) = std::str::from_utf8(bytes) {
        text.to_owned()
    } else {
        // What is not UTF-8 is most likely a Western code page, so it is read as Latin-1.
        bytes.iter().map(|byte| char::from(*byte)).collect()
    };
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    if text.contains('\n') {
        text.into()
    } else {
        text.replace('\r', "\n")
    }
}

/// A piece of a user's file, short and printable enough for a message.
pub(super) fn quote(text: &str) -> String {
    const MAX_LETTERS: usize = 40;
    let shown: String = text
        .chars()
        .take(MAX_LETTERS)
        .map(|letter| if letter.is_control() { '?' } else { letter })
        .collect();
    if text.chars().count() > MAX_LETTERS {
        format!("`{shown}…`")
    } else {
        format!("`{shown}`")
    }
}
