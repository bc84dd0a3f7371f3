//! Turns a file's bytes into text, and pieces of that text into parts of a message.
//!
//! Text is UTF-8, unless a byte order mark says that it is UTF-16.

use std::borrow::Cow;
use std::io::Read;

/// A whole text, without its byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same for a stream, which passes through unchanged if it has no mark.
pub(super) fn decode_stream(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytes::new(bytes)
}

/// Whether lines end in a carriage return alone, as in a spreadsheet's "CSV (Macintosh)".
pub fn has_classic_mac_line_ends(text: &str) -> bool {
    text.find(['\r', '\n'])
        .is_some_and(|end| !text[end..].trim_start_matches('\r').starts_with('\n'))
}

const MAX_QUOTED_LETTERS: usize = 40;

/// A piece of a user's file, short and printable enough for a message.
pub(super) fn quote(text: &str) -> String {
    let printable = |letter: char| match letter {
        '\t' => ' ',
        _ if letter.is_control() || letter == char::REPLACEMENT_CHARACTER => '?',
        _ => letter,
    };
    let shown: String = text
        .chars()
        .take(MAX_QUOTED_LETTERS)
        .map(printable)
        .collect();
    if text.chars().nth(MAX_QUOTED_LETTERS).is_some() {
        format!("`{shown}…`")
    } else {
        format!("`{shown}`")
    }
}

/// The same for a path, whose end is what tells it from others.
pub(super) fn quote_end(text: &str) -> String {
    let letters = text.chars().count();
    if letters <= MAX_QUOTED_LETTERS {
        return quote(text);
    }
    let end: String = text
        .chars()
        .skip(letters + 1 - MAX_QUOTED_LETTERS)
        .collect();
    quote(&format!("…{end}"))
}

/// A note that names what a reader passed over. `kind` is a plural, such as "columns".
pub(super) fn left_out_note(kind: &str, names: &[impl AsRef<str>]) -> Option<String> {
    const MAX_ENTRIES: usize = 40;
    // A numbered run, such as a Gaussian splat's 45 `f_rest_*`, is named by its ends.
    const MIN_RUN: usize = 5;
    let mut entries = Vec::new();
    for run in names.chunk_by(|first, second| is_next_in_run(first.as_ref(), second.as_ref())) {
        match run {
            [first, .., last] if run.len() >= MIN_RUN => {
                let (first, last) = (quote(first.as_ref()), quote(last.as_ref()));
                entries.push(format!("{first} to {last}"));
            }
            _ => entries.extend(run.iter().map(|name| quote(name.as_ref()))),
        }
    }
    if entries.len() > MAX_ENTRIES {
        let more = entries.len() - MAX_ENTRIES;
        entries.truncate(MAX_ENTRIES);
        entries.push(format!("and {more} more"));
    }
    (!entries.is_empty()).then(|| format!("{kind} left out: {}", entries.join(", ")))
}

fn is_next_in_run(first: &str, second: &str) -> bool {
    fn stem_and_number(name: &str) -> Option<(&str, u64)> {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number: u32 = name[stem.len()..].parse().ok()?;
        Some((stem, number.into()))
    }
    stem_and_number(first)
        .is_some_and(|(stem, number)| stem_and_number(second) == Some((stem, number + 1)))
}
