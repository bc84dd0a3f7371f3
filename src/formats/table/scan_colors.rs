//! Finds the colours of a scan with no header. They follow x, y and z, with or without an intensity between.

use std::ops::Range;

use glam::Vec3;

use super::Dialect;
use super::fields::parse_number;
use crate::formats::points::Builder;

const FIRST_COLUMN: usize = 3;
const CANDIDATES: usize = 4;

/// The columns that may be colours, kept until every row has shown which of them hold only bytes.
pub struct ScanColors {
    dialect: Dialect,
    rows: Vec<[u8; CANDIDATES]>,
    holds_bytes: [bool; CANDIDATES],
}

fn byte_in(field: &str) -> Option<u8> {
    let value = parse_number(field)?.value;
    (f64::from(value as u8) == value).then_some(value as u8)
}

impl ScanColors {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            rows: Vec::new(),
            holds_bytes: [true; CANDIDATES],
        }
    }

    pub fn add_row<'a>(&mut self, fields: impl Iterator<Item = &'a str>) {
        let mut fields = fields.skip(FIRST_COLUMN);
        let row = std::array::from_fn(|candidate| {
            let byte = fields.next().and_then(byte_in);
            self.holds_bytes[candidate] &= byte.is_some();
            byte.unwrap_or(0)
        });
        self.rows.push(row);
    }

    /// Colours the points, unless that would be a guess. Returns the columns that it used.
    pub fn apply(self, points: &mut Builder) -> Option<Range<usize>> {
        let is_pts = self.dialect == Dialect::Pts;
        let first = match self.holds_bytes {
            [true, true, true, false] => 0,
            [false, true, true, true] => 1,
            // Only PTS says on which side of the colours the intensity stands.
            [true, true, true, true] if is_pts => 1,
            _ => return None,
        };
        let colors = self
            .rows
            .iter()
            .map(|row| [0, 1, 2].map(|channel| row[first + channel]));
        // Zeros and ones are more likely normals.
        if colors.clone().flatten().all(|level| level <= 1) {
            return None;
        }
        points.colors_are_bytes = true;
        for (index, color) in colors.enumerate() {
            points.set_color(index, Vec3::from(color.map(f32::from)));
        }
        Some(FIRST_COLUMN + first..FIRST_COLUMN + first + 3)
    }
}
