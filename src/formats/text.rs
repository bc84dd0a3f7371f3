//! Text as people save it: UTF-8 or UTF-16, with or without a byte order mark.

/// Whether the bytes are UTF-16, and if so whether big-endian. Without a mark, its zero bytes give it away.
fn utf16_order(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Some(true),
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Some(false),
        _ => None,
    }
}

/// Whether text that starts so must go through [`decode`] before it can be split at `\n`.
pub(super) fn needs_decoding(start: &[u8]) -> bool {
    utf16_order(start).is_some() || (start.contains(&b'\r') && !start.contains(&b'\n'))
}

pub fn decode(bytes: &[u8]) -> String {
    let text = match utf16_order(bytes) {
        Some(big) => {
            let unit = |pair: &[u8; 2]| {
                if big {
                    u16::from_be_bytes(*pair)
                } else {
                    u16::from_le_bytes(*pair)
                }
            };
            String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(unit).collect::<Vec<_>>())
        }
        // What is not UTF-8 is most likely a Western code page.
        None => std::str::from_utf8(bytes).map_or_else(
            |_| bytes.iter().map(|byte| char::from(*byte)).collect(),
            String::from,
        ),
    };
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\n') {
        text.into()
    } else {
        text.replace('\r', "\n")
    }
}

/// A piece of a user's file, short and printable enough for a message.
pub(super) fn quote(text: &str) -> String {
    let shown: String = text
        .chars()
        .take(40)
        .map(|letter| if letter.is_control() { '?' } else { letter })
        .collect();
    format!(
        "`{shown}{}`",
        if text.chars().count() > 40 { "…" } else { "" }
    )
}
