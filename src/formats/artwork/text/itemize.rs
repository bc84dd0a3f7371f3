//! Splits a line of text into runs that can be shaped alone: one direction, script and font each.
//!
//! resvg would do this itself, but it takes every line to be left-to-right, and it gives up on a
//! line that needs several fonts.

use std::collections::BTreeSet;

use unicode_bidi::ParagraphBidiInfo;
use unicode_script::{ScriptExtension, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::fonts::{Face, Fonts, is_invisible};

pub struct Run {
    pub text: String,
    pub face: Face,
    pub is_right_to_left: bool,
    scripts: ScriptExtension,
}

pub struct Itemizer<'a> {
    pub fonts: &'a Fonts,
    pub first_choice: Face,
    /// The characters that no font has. They are left out of the runs.
    pub missing: BTreeSet<char>,
}

impl Itemizer<'_> {
    /// From left to right, by the Unicode bidirectional algorithm.
    pub fn runs_of(&mut self, line: &str) -> Vec<Run> {
        if line.is_empty() {
            return Vec::new();
        }
        let (levels, ranges) = ParagraphBidiInfo::new(line, None).visual_runs(0..line.len());
        let mut in_order = Vec::new();
        for range in ranges {
            let is_right_to_left = levels[range.start].is_rtl();
            let mut runs = Vec::new();
            for word in words(&line[range]) {
                self.append(word, is_right_to_left, &mut runs);
            }
            if is_right_to_left {
                runs.reverse();
            }
            in_order.append(&mut runs);
        }
        in_order
    }

    /// A word takes one font if any has all of it. Otherwise each grapheme takes its own, and
    /// failing that each character.
    fn append(&mut self, text: &str, is_right_to_left: bool, runs: &mut Vec<Run>) {
        if text.chars().all(is_invisible) {
            return;
        }
        if let Some(face) = self.fonts.covering(text, self.first_choice).next() {
            let run = Run {
                text: text.into(),
                face,
                is_right_to_left,
                scripts: scripts_of(text),
            };
            match runs.last_mut() {
                Some(last) if last.can_take(&run) => {
                    last.text += text;
                    last.scripts.intersect_with(run.scripts);
                }
                _ => runs.push(run),
            }
            return;
        }
        let mut parts: Vec<_> = text.graphemes(true).collect();
        if parts.len() == 1 {
            parts = text.split_inclusive(|_| true).collect();
        }
        if parts.len() == 1 {
            self.missing.extend(text.chars());
            return;
        }
        for part in parts {
            self.append(part, is_right_to_left, runs);
        }
    }
}

impl Run {
    fn can_take(&self, next: &Self) -> bool {
        self.face == next.face && !self.scripts.intersection(next.scripts).is_empty()
    }
}

/// The scripts that use the text's first character.
fn scripts_of(text: &str) -> ScriptExtension {
    let first = text.chars().next();
    first
        .map(|first| first.script_extension())
        .unwrap_or_default()
}

/// Stretches of graphemes of one script. A grapheme of no script, such as a space, a digit or an
/// emoji, stands alone.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = 0;
    let mut previous = "";
    for (offset, grapheme) in text.grapheme_indices(true) {
        let before = scripts_of(previous);
        let after = scripts_of(grapheme);
        let continues =
            !before.is_common() && !after.is_common() && !before.intersection(after).is_empty();
        if offset > 0 && !continues {
            words.push(&text[start..offset]);
            start = offset;
        }
        previous = grapheme;
    }
    words.push(&text[start..]);
    words
}
