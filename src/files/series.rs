//! The names of numbered files, such as `frames/%05d.png`.
//!
//! A `%` is also an ordinary character, as in `50%done.csv` and `my%20data.csv`. So how clearly a
//! mark must stand for a number depends on whether the command asks for a series.

use std::path::{Path, PathBuf};

/// The digits of the largest number.
const MAX_WIDTH: usize = 20;

/// How clearly a mark stands for a number, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    /// `%d` inside a word, as in `step%dof9`.
    Possible,
    /// A width with no zero before it, at the end of a word, as in `frame%4d`.
    Likely,
    /// `%05d` anywhere, and `%d` at the end of a word.
    Certain,
}

#[derive(Clone)]
pub struct Series {
    before: String,
    width: usize,
    after: String,
}

impl Series {
    /// Takes the clearest mark in the path, and the last of equals. `None` if none is clear enough.
    pub fn named_by(path: &Path, least: Clarity) -> Option<Self> {
        let path = path.to_str()?;
        let marks = path
            .match_indices('%')
            .filter_map(|(at, _)| Self::with_mark_between(&path[..at], &path[at + 1..]));
        let (clarity, series) = marks.max_by_key(|(clarity, _)| *clarity)?;
        (clarity >= least).then_some(series)
    }

    /// `before` and `rest` are the text on either side of a `%`.
    fn with_mark_between(before: &str, rest: &str) -> Option<(Clarity, Self)> {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (digits, after) = rest.split_once('d')?;
        let width = match digits {
            "" => 0,
            _ if digits.chars().all(is_digit) => digits.parse().ok()?,
            _ => return None,
        };
        let ends_word = !after.starts_with(|letter: char| letter.is_ascii_alphanumeric());
        let is_percentage = before.ends_with(is_digit);
        let clarity = match digits {
            _ if width > MAX_WIDTH => return None,
            _ if digits.starts_with('0') => Clarity::Certain,
            "" if ends_word => Clarity::Certain,
            // `%20` is a space in a name that came from a URL.
            "20" if ends_word => Clarity::Possible,
            "20" => return None,
            _ if ends_word => Clarity::Likely,
            _ if !is_percentage => Clarity::Possible,
            _ => return None,
        };
        let series = Self {
            before: before.into(),
            width,
            after: after.into(),
        };
        Some((clarity, series))
    }

    pub fn path(&self, number: u64) -> PathBuf {
        let width = self.width;
        format!("{}{number:0width$}{}", self.before, self.after).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seventh(name: &str, least: Clarity) -> Option<PathBuf> {
        Series::named_by(Path::new(name), least).map(|series| series.path(7))
    }

    #[test]
    fn a_clear_mark_is_numbered_whatever_else_is_in_the_name() {
        for (name, expected) in [
            ("%d.png", "7.png"),
            ("out/%05d.csv", "out/00007.csv"),
            ("run2%d_left.png", "run27_left.png"),
            ("%03dms.png", "007ms.png"),
            ("%02d/50%done.csv", "07/50%done.csv"),
            ("5%drag/my%20data-%d.csv", "5%drag/my%20data-7.csv"),
            ("%d/%03d.png", "%d/007.png"),
        ] {
            assert_eq!(seventh(name, Clarity::Certain), Some(expected.into()));
        }
    }

    #[test]
    fn a_percentage_or_an_escaped_space_is_never_a_mark() {
        for name in [
            "50%done.csv",
            "my%20data.csv",
            "5%drag/o.csv",
            "100%.csv",
            "%+5d.csv",
            "%099d.csv",
        ] {
            assert_eq!(seventh(name, Clarity::Possible), None, "{name}");
        }
    }

    #[test]
    fn an_unclear_mark_counts_only_where_a_series_is_expected() {
        assert_eq!(seventh("f%4d.png", Clarity::Certain), None);
        assert_eq!(
            seventh("f%4d.png", Clarity::Likely),
            Some("f0007.png".into())
        );
        for name in ["%draft.png", "%d0%b0.png", "plan%20d.png"] {
            assert_eq!(seventh(name, Clarity::Likely), None, "{name}");
        }
        assert_eq!(
            seventh("%dof9.csv", Clarity::Possible),
            Some("7of9.csv".into())
        );
    }
}
