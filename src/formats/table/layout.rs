//! A table's separator, and what its columns mean.

use super::fields::{SEPARATORS, is_number, split};
use crate::formats::role::{Role, is_splat_color};

const X: Option<Role> = Some(Role(0));
const Y: Option<Role> = Some(Role(1));
const Z: Option<Role> = Some(Role(2));

pub struct Layout {
    pub separator: char,
    pub roles: Vec<Option<Role>>,
    /// Empty without a header.
    pub names: Vec<String>,
}

impl Layout {
    pub fn from_header(line: &str) -> Option<Self> {
        for separator in SEPARATORS {
            // Split at spaces, a unit in brackets would pass for a column.
            let names: Vec<_> = split(line, separator)
                .filter(|name| separator != ' ' || !name.starts_with(['(', '[']))
                .collect();
            let roles = Role::of_columns(&names);
            if roles.contains(&X) && roles.contains(&Y) {
                return Some(Self {
                    separator,
                    roles,
                    names: names.into_iter().map(String::from).collect(),
                });
            }
        }
        None
    }

    pub fn from_numbers(line: &str) -> Option<Self> {
        for separator in SEPARATORS {
            let fields: Vec<_> = split(line.trim_end_matches(separator), separator).collect();
            if fields.len() >= 3 && fields.iter().all(|field| is_number(field)) {
                let mut roles = vec![X, Y, Z];
                roles.resize(fields.len(), None);
                return Some(Self {
                    separator,
                    roles,
                    names: Vec::new(),
                });
            }
        }
        None
    }

    pub fn has_header(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn has_z(&self) -> bool {
        self.roles.contains(&Z)
    }

    pub fn has_splat_colors(&self) -> bool {
        let mut columns = self.roles.iter().zip(&self.names);
        columns.any(|(role, name)| *role == Some(Role(Role::COLOR)) && is_splat_color(name))
    }

    /// Under a header, a row may end after the last column that is used.
    pub fn required_columns(&self) -> usize {
        if !self.has_header() || self.could_shift_columns() {
            return self.roles.len();
        }
        let last_used = self.roles.iter().rposition(Option::is_some);
        last_used.map_or(0, |last| last + 1)
    }

    /// Between spaces, an empty label or a name of two words moves every column after it.
    pub fn could_shift_columns(&self) -> bool {
        let mut from_first_unused = self.roles.iter().skip_while(|role| role.is_some());
        self.separator == ' ' && from_first_unused.any(Option::is_some)
    }

    /// Whether a line has a number in every column that is used, and no more columns than there are.
    pub fn fits(&self, line: &str) -> bool {
        let mut fields = split(line, self.separator);
        let has_numbers = self.roles.iter().all(|role| {
            let field = fields.next();
            role.is_none() || field.is_some_and(is_number)
        });
        has_numbers && fields.all(str::is_empty)
    }

    /// Whether the columns that are used have words, and no number, missing value or spreadsheet's error.
    pub fn could_be_units(&self, line: &str) -> bool {
        const MISSING_VALUES: [&str; 6] = ["na", "n/a", "null", "none", "nil", "?"];
        let is_unit = |field: &str| {
            let unsigned = field.trim_start_matches(['-', '+', '.']);
            !is_number(field)
                && !MISSING_VALUES.contains(&field.to_lowercase().as_str())
                && !unsigned.starts_with(|letter: char| letter.is_numeric() || letter == '#')
        };
        let columns = self.roles.iter().zip(split(line, self.separator));
        let used: Vec<_> = columns
            .filter_map(|(role, field)| role.and(Some(field)))
            .collect();
        used.iter().all(|field| is_unit(field)) && used.iter().any(|field| !field.is_empty())
    }

    /// Whether a line that starts like a comment is a row whose first column is a label, such as `#1`
    /// or `#ff0000`. A space after the mark makes it a comment.
    pub fn is_row_with_marked_label(&self, line: &str, comment: &str) -> bool {
        let has_label_column = self.names.first().is_some_and(|name| !name.is_empty());
        has_label_column && self.roles[0].is_none() && !comment.starts_with(' ') && self.fits(line)
    }

    /// Whether a row's first column is a label that says that it sums up the rows above.
    pub fn is_summary_row(&self, line: &str) -> bool {
        const LABELS: [&str; 8] = [
            "total",
            "totals",
            "grand total",
            "subtotal",
            "sum",
            "summe",
            "average",
            "mean",
        ];
        let is_summary = |label: &str| {
            let label = label.trim_end_matches(':');
            LABELS.iter().any(|known| label.eq_ignore_ascii_case(known))
        };
        self.roles[0].is_none() && split(line, self.separator).next().is_some_and(is_summary)
    }

    /// The names in the header of the columns that are not used, or their numbers if they have none.
    pub fn left_out(&self) -> Vec<String> {
        // Spreadsheets end their rows with empty columns.
        let named = self.names.iter().rposition(|name| !name.is_empty());
        let columns = 0..named.map_or(0, |last| last + 1);
        let unused = columns.filter(|column| self.roles[*column].is_none());
        let name = |column: usize| match self.names[column].as_str() {
            "" => format!("column {}", column + 1),
            name => name.into(),
        };
        unused.map(name).collect()
    }
}
