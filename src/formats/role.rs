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
/// What may follow a name and an underscore, as in `mass_kg` and `vx_m_s`, without its punctuation.
const UNITS: [&str; 24] = [
    "m", "km", "cm", "mm", "um", "nm", "ft", "px", "au", "pc", "kpc", "mpc", "ms", "mps", "kms",
    "cms", "mms", "kg", "g", "amu", "msun", "msol", "mearth", "solar",
];

/// Three names that mean a vector or a colour only together, and only if no other columns do.
/// Alone, `r` may be a radius and `u` an energy.
struct Triple {
    names: [&'static str; 3],
    first_role: usize,
}

const TRIPLES: [Triple; 6] = [
    // OpenFOAM's velocity is `U`.
    Triple {
        names: ["u0", "u1", "u2"],
        first_role: Role::VELOCITY,
    },
    Triple {
        names: ["ux", "uy", "uz"],
        first_role: Role::VELOCITY,
    },
    Triple {
        names: ["u", "v", "w"],
        first_role: Role::VELOCITY,
    },
    Triple {
        names: ["r", "g", "b"],
        first_role: Role::COLOR,
    },
    // CloudCompare's colours from 0 to 1.
    Triple {
        names: ["rf", "gf", "bf"],
        first_role: Role::COLOR,
    },
    // A Gaussian splat's spherical harmonics of degree 0.
    Triple {
        names: ["fdc0", "fdc1", "fdc2"],
        first_role: Role::COLOR,
    },
];

/// What a column or a property holds. The numbers index a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Role(pub usize);

impl Role {
    pub const NAMES: [&str; 10] = [
        "x", "y", "z", "vx", "vy", "vz", "mass", "red", "green", "blue",
    ];
    pub const POSITION: usize = 0;
    pub const VELOCITY: usize = 3;
    pub const MASS: usize = 6;
    pub const COLOR: usize = 7;

    /// Each column's role, or `None` for a column that is left out.
    /// Knows the spellings of ParaView, CloudCompare, spreadsheets and our own files.
    pub fn of_columns(names: &[&str]) -> Vec<Option<Self>> {
        let keys: Vec<String> = names.iter().map(|name| key_of(name)).collect();
        let mut roles: Vec<_> = keys.iter().map(|key| Self::of_key(key)).collect();
        let times = |roles: &[Option<Self>], index: usize| {
            let with_role = roles.iter().filter(|role| **role == Some(Self(index)));
            with_role.count()
        };
        // A colour needs each channel once.
        if (Self::COLOR..Self::COLOR + 3).any(|channel| times(&roles, channel) != 1) {
            for role in &mut roles {
                role.take_if(|role| role.0 >= Self::COLOR);
            }
        }
        let with_units: Vec<_> = names.iter().map(|name| Self::before_unit(name)).collect();
        for index in 0..Self::COLOR {
            if times(&roles, index) == 0
                && let Some(column) = with_units
                    .iter()
                    .position(|role| *role == Some(Self(index)))
            {
                roles[column] = Some(Self(index));
            }
        }
        for Triple { names, first_role } in TRIPLES {
            let columns = names.map(|name| keys.iter().position(|key| key == name));
            if let [Some(first), Some(second), Some(third)] = columns
                && (first_role..first_role + 3).all(|index| times(&roles, index) == 0)
            {
                for (axis, column) in [first, second, third].into_iter().enumerate() {
                    roles[column] = Some(Self(first_role + axis));
                }
            }
        }
        roles
    }

    fn before_unit(name: &str) -> Option<Self> {
        // No name of ours has more words, and so a long title costs little.
        const MAX_WORDS: usize = 3;
        let mut breaks = name.match_indices(['_', ' ', '/']).take(MAX_WORDS);
        breaks.find_map(|(at, _)| {
            let (name, unit) = name.split_at(at);
            Self::of_key(&key_of(name)).filter(|_| UNITS.contains(&key_of(unit).as_str()))
        })
    }

    fn of_key(key: &str) -> Option<Self> {
        let index = match key {
            "x" | "easting" => 0,
            "y" | "northing" => 1,
            "z" | "elevation" => 2,
            "m" | "mass" | "masses" => Self::MASS,
            "red" | "diffusered" | "rgb0" | "color0" | "colors0" => Self::COLOR,
            "green" | "diffusegreen" | "rgb1" | "color1" | "colors1" => Self::COLOR + 1,
            "blue" | "diffuseblue" | "rgb2" | "color2" | "colors2" => Self::COLOR + 2,
            "p0" | "p1" | "p2" | "v0" | "v1" | "v2" => return None,
            _ => match axis_of(key, &POSITION_STEMS) {
                Some(axis) => axis,
                None => Self::VELOCITY + axis_of(key, &VELOCITY_STEMS)?,
            },
        };
        Some(Self(index))
    }
}

/// One point's values, by [`Role`].
pub(super) type Row = [f64; 10];
pub(super) const DEFAULT_ROW: Row = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

/// Whether the column for red is a Gaussian splat's, whose rows need [`convert_splat_color`].
pub(super) fn is_splat_color(red_name: &str) -> bool {
    key_of(red_name) == "fdc0"
}

/// Turns a Gaussian splat's `f_dc` into a colour from 0 to 255 (Kerbl et al. 2023).
pub(super) fn convert_splat_color(row: &mut Row) {
    /// The spherical harmonic of degree 0.
    const SH_DEGREE_0: f64 = 0.282_094_791_773_878_14;
    for channel in &mut row[Role::COLOR..] {
        *channel = 255.0 * (0.5 + SH_DEGREE_0 * *channel).clamp(0.0, 1.0);
    }
}

/// A name's letters and digits in lower case, without a unit in brackets.
fn key_of(name: &str) -> String {
    let letters = name
        .chars()
        .take_while(|letter| !matches!(letter, '(' | '['));
    letters
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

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
