//! Points from any file, ready for the GPU, and what the readers share to build them.

use glam::{DVec3, Vec3};

use super::{IMPORTED, Problem, Word, vector_of, word_of};

const PLAIN_COLOR: [u8; 3] = [255, 200, 150];

#[derive(Clone, Debug, Default)]
pub struct Points {
    /// Positions are relative to this. It is zero unless they lie so far out that f32 would lose their detail.
    pub origin: DVec3,
    pub positions: Vec<Word>,
    pub velocities: Vec<Word>,
    /// Empty when every mass is 1.
    pub masses: Vec<f32>,
    /// Whether the file gave colours.
    pub colored: bool,
    /// Something in the file that was passed over, for the user to know.
    pub note: Option<String>,
}

impl Points {
    pub fn heaviest(&self) -> Option<f32> {
        self.masses.iter().copied().reduce(f32::max)
    }

    /// The lower and upper corner, in the file's coordinates.
    pub fn extent(&self) -> (DVec3, DVec3) {
        let widen = |(low, high): (Vec3, Vec3), position: Vec3| (low.min(position), high.max(position));
        let (low, high) = self.positions.iter().map(vector_of).fold((Vec3::MAX, Vec3::MIN), widen);
        (low.as_dvec3() + self.origin, high.as_dvec3() + self.origin)
    }

    /// Each point's position in the file's coordinates, and its sRGB colour in the low 24 bits.
    pub fn colored_positions(&self) -> impl Iterator<Item = (DVec3, u32)> {
        self.positions
            .iter()
            .zip(&self.velocities)
            .map(|(position, velocity)| (vector_of(position).as_dvec3() + self.origin, velocity[3] & 0xff_ffff))
    }
}

/// What a column or a property holds. The numbers index a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Role(pub usize);

impl Role {
    pub const NAMES: [&str; 10] = ["x", "y", "z", "vx", "vy", "vz", "mass", "red", "green", "blue"];
    pub const VELOCITY: usize = 3;
    pub const MASS: usize = 6;
    pub const COLOR: usize = 7;

    /// Knows the spellings of ParaView, CloudCompare, spreadsheets and our own files. A unit in brackets is ignored.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.split(['(', '[']).next()?.to_lowercase();
        let name: String = name.chars().filter(|letter| letter.is_alphanumeric()).collect();
        let axis = |rest: &str| ["x", "y", "z", "0", "1", "2"].iter().position(|axis| *axis == rest).map(|at| at % 3);
        let vector =
            |stems: &[&str]| stems.iter().find_map(|stem| axis(name.strip_prefix(stem).or(name.strip_suffix(stem))?));
        let index = match name.as_str() {
            "x" | "easting" => 0,
            "y" | "northing" => 1,
            "z" | "elevation" => 2,
            "m" | "mass" | "masses" => Self::MASS,
            "r" | "red" | "diffusered" | "rgb0" | "color0" | "colors0" => Self::COLOR,
            "g" | "green" | "diffusegreen" | "rgb1" | "color1" | "colors1" => Self::COLOR + 1,
            "b" | "blue" | "diffuseblue" | "rgb2" | "color2" | "colors2" => Self::COLOR + 2,
            "p0" | "p1" | "p2" | "v0" | "v1" | "v2" => return None,
            _ => vector(&["points", "point", "position", "pos", "p", "coord", "coordinate", "coordinates"])
                .or(vector(&["velocities", "velocity", "vel", "v"]).map(|axis| Self::VELOCITY + axis))?,
        };
        Some(Self(index))
    }
}

/// One point's values, by [`Role`].
pub(super) type Row = [f64; 10];
pub(super) const PLAIN_ROW: Row = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

/// Gathers points in f64, since the origin is known only after the last.
#[derive(Default)]
pub(super) struct Builder {
    pub positions: Vec<DVec3>,
    /// Each of these is empty, or has an entry a point.
    pub velocities: Vec<Vec3>,
    pub masses: Vec<f32>,
    pub colors: Vec<Vec3>,
    /// The value of full brightness. Otherwise it is 1, 255 or 65,535, whichever is the least that fits.
    pub white: Option<f32>,
    has: [bool; 3],
}

impl Builder {
    /// For rows that have these roles. Refuses a role that stands twice.
    pub fn for_roles(roles: &[Option<Role>], capacity: usize) -> Result<Self, Problem> {
        let times = |index: usize| roles.iter().filter(|role| **role == Some(Role(index))).count();
        let colored = (Role::COLOR..Role::COLOR + 3).all(|index| times(index) == 1);
        if let Some(twice) = (0..Role::COLOR).find(|index| times(*index) > 1) {
            return Err(format!("two columns both mean `{}`; rename or remove one", Role::NAMES[twice]));
        }
        if let Some(missing) = (0..2).find(|index| times(*index) == 0) {
            return Err(format!("there is no `{}` among the columns", Role::NAMES[missing]));
        }
        let has = [(Role::VELOCITY..Role::MASS).any(|index| times(index) > 0), times(Role::MASS) > 0, colored];
        let room = |wanted: bool| if wanted { capacity } else { 0 };
        let (velocities, colors) = (Vec::with_capacity(room(has[0])), Vec::with_capacity(room(has[2])));
        Ok(Self {
            positions: Vec::with_capacity(capacity),
            velocities,
            masses: Vec::with_capacity(room(has[1])),
            colors,
            white: None,
            has,
        })
    }

    pub fn check(value: f64, role: usize) -> Result<(), Problem> {
        match value {
            _ if !(value as f32).is_finite() => {
                Err(format!("`{}` is {value:e}, and must be a finite number below 3e38", Role::NAMES[role]))
            }
            ..0.0 if role == Role::MASS => Err(format!("`mass` is {value}, and cannot be negative")),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn push(&mut self, row: &Row) -> Result<(), Problem> {
        // One sum finds nearly every sound row at once.
        if !(row.iter().map(|value| value.abs()).sum::<f64>() < 1e38 && row[Role::MASS] >= 0.0) {
            row.iter().enumerate().try_for_each(|(role, value)| Self::check(*value, role))?;
        }
        let vector = |first: usize| DVec3::from_slice(&row[first..]);
        self.positions.push(vector(0));
        self.velocities.extend(self.has[0].then(|| vector(Role::VELOCITY).as_vec3()));
        self.masses.extend(self.has[1].then(|| row[Role::MASS] as f32));
        self.colors.extend(self.has[2].then(|| vector(Role::COLOR).as_vec3()));
        Ok(())
    }

    pub fn finish(mut self) -> Points {
        let (low, high) = self
            .positions
            .iter()
            .fold((DVec3::MAX, DVec3::MIN), |(low, high), position| (low.min(*position), high.max(*position)));
        let centre = (0.5 * low + 0.5 * high).round();
        let is_far =
            centre.abs().cmpgt((4.0 * (high - low)).max(DVec3::splat(1e4))) & centre.abs().cmplt(DVec3::splat(1e14));
        let origin = DVec3::select(is_far, centre, DVec3::ZERO);
        let positions: Vec<Word> =
            self.positions.iter().map(|position| word_of((*position - origin).as_vec3(), 0)).collect();
        self.positions = Vec::new();

        let brightest = self.colors.iter().map(|color| color.max_element()).fold(0.0, f32::max);
        let white =
            self.white.unwrap_or([1.0, 255.0].into_iter().find(|white| brightest <= *white).unwrap_or(65_535.0));
        let velocity = |index: usize| {
            let [red, green, blue] = self
                .colors
                .get(index)
                .map_or(PLAIN_COLOR, |color| (*color * (255.0 / white) + 0.5).to_array().map(|byte| byte as u8));
            word_of(
                self.velocities.get(index).copied().unwrap_or_default(),
                u32::from_le_bytes([red, green, blue, 0]) | IMPORTED,
            )
        };
        let velocities = (0..positions.len()).map(velocity).collect();
        if self.masses.iter().all(|mass| *mass == 1.0) {
            self.masses = Vec::new();
        }
        Points { origin, positions, velocities, masses: self.masses, colored: !self.colors.is_empty(), note: None }
    }
}
