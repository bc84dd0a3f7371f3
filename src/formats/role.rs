//! What the columns of a point file mean, going by their names.

const POSITION_STEMS: [&str; 8] = [
    "points",
    "point",
    "position",
    "pos",
    "p",
    "coord",
    "coordinate",
    "coordinates",
];
const VELOCITY_STEMS: [&str; 4] = ["velocities", "velocity", "vel", "v"];

/// What a column or a property holds. The numbers index a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Role(pub usize);

impl Role {
    pub const NAMES: [&str; 10] = [
        "x", "y", "z", "vx", "vy", "vz", "mass", "red", "green", "blue",
    ];
    pub const VELOCITY: usize = 3;
    pub const MASS: usize = 6;
    pub const COLOR: usize = 7;

    /// Knows the spellings of ParaView, CloudCompare, spreadsheets and our own files.
    /// A unit in brackets is ignored.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.split(['(', '[']).next()?.to_lowercase();
        let name: String = name
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            .collect();
        let index = match name.as_str() {
            "x" | "easting" => 0,
            "y" | "northing" => 1,
            "z" | "elevation" => 2,
            "m" | "mass" | "masses" => Self::MASS,
            "r" | "red" | "diffusered" | "rgb0" | "color0" | "colors0" => Self::COLOR,
            "g" | "green" | "diffusegreen" | "rgb1" | "color1" | "colors1" => Self::COLOR + 1,
            "b" | "blue" | "diffuseblue" | "rgb2" | "color2" | "colors2" => Self::COLOR + 2,
            "p0" | "p1" | "p2" | "v0" | "v1" | "v2" => return None,
            _ => match axis_of(&name, &POSITION_STEMS) {
                Some(axis) => axis,
                None => Self::VELOCITY + axis_of(&name, &VELOCITY_STEMS)?,
            },
        };
        Some(Self(index))
    }
}

/// One point's values, by [`Role`].
pub(super) type Row = [f64; 10];
pub(super) const DEFAULT_ROW: Row = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

/// The axis of a name that is one of the stems with an axis before or after it, such as `velx`.
fn axis_of(name: &str, stems: &[&str]) -> Option<usize> {
    for stem in stems {
        match name.strip_prefix(stem).or(name.strip_suffix(stem)) {
            Some("x" | "0") => return Some(0),
            Some("y" | "1") => return Some(1),
            Some("z" | "2") => return Some(2),
            _ => {}
        }
    }
    None
}
