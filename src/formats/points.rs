//! Points from any file, ready for the GPU, and what the readers share to build them.

use glam::{DVec3, Vec3};

use super::Problem;
use crate::particle::{Tag, Uint4, pack, vector_of};

/// Nearer to zero than this, no axis gets a local origin.
const FAR: f64 = 1e4;
const PLAIN_COLOR: [u8; 3] = [255, 200, 150];

#[derive(Clone, Debug, Default)]
pub struct Points {
    /// Positions are relative to this. It is zero unless they lie so far out that f32 would lose their detail.
    pub origin: DVec3,
    pub positions: Vec<Uint4>,
    pub velocities: Vec<Uint4>,
    /// Empty when every mass is 1.
    pub masses: Vec<f32>,
    /// Whether the file gave colours.
    pub colored: bool,
    /// Something in the file that was passed over, for the user to know.
    pub note: Option<String>,
}

impl Points {
    /// The lower and upper corner, in the file's coordinates.
    pub fn extent(&self) -> (DVec3, DVec3) {
        let (low, high) = corners(&self.positions);
        (low + self.origin, high + self.origin)
    }

    /// Each point's position in the file's coordinates, and its sRGB colour in the low 24 bits.
    pub fn colored_positions(&self) -> impl Iterator<Item = (DVec3, u32)> {
        self.positions
            .iter()
            .zip(&self.velocities)
            .map(|(position, velocity)| {
                (
                    vector_of(position).as_dvec3() + self.origin,
                    Tag::emitted(0, Tag::of(velocity).color()).bits(),
                )
            })
    }
}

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

    /// Knows the spellings of ParaView, CloudCompare, spreadsheets and our own files. A unit in brackets is ignored.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.split(['(', '[']).next()?.to_lowercase();
        let name: String = name
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            .collect();
        let axis = |rest: &str| {
            ["x", "y", "z", "0", "1", "2"]
                .iter()
                .position(|axis| *axis == rest)
                .map(|at| at % 3)
        };
        let vector = |stems: &[&str]| {
            stems
                .iter()
                .find_map(|stem| axis(name.strip_prefix(stem).or(name.strip_suffix(stem))?))
        };
        let index = match name.as_str() {
            "x" | "easting" => 0,
            "y" | "northing" => 1,
            "z" | "elevation" => 2,
            "m" | "mass" | "masses" => Self::MASS,
            "r" | "red" | "diffusered" | "rgb0" | "color0" | "colors0" => Self::COLOR,
            "g" | "green" | "diffusegreen" | "rgb1" | "color1" | "colors1" => Self::COLOR + 1,
            "b" | "blue" | "diffuseblue" | "rgb2" | "color2" | "colors2" => Self::COLOR + 2,
            "p0" | "p1" | "p2" | "v0" | "v1" | "v2" => return None,
            _ => vector(&[
                "points",
                "point",
                "position",
                "pos",
                "p",
                "coord",
                "coordinate",
                "coordinates",
            ])
            .or(vector(&["velocities", "velocity", "vel", "v"]).map(|axis| Self::VELOCITY + axis))?,
        };
        Some(Self(index))
    }
}

/// One point's values, by [`Role`].
pub(super) type Row = [f64; 10];
pub(super) const PLAIN_ROW: Row = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

/// Gathers points in nearly their final form, since touching fresh memory is most of the time that loading takes.
#[derive(Default)]
pub(super) struct Builder {
    positions: Vec<Uint4>,
    /// What rounding to f32 took from each far position, which counts if there turns out to be an origin.
    /// Like the lists below, it may end early: the points past its end have the default.
    remainders: Vec<DVec3>,
    /// With the colours whose scale is known.
    velocities: Vec<Uint4>,
    pub masses: Vec<f32>,
    /// Colours whose scale is not: full brightness is 1, 255 or 65,535, whichever is the least that fits.
    loose_colors: Vec<Vec3>,
    /// Whether colours are known to run to 255.
    pub colors_are_bytes: bool,
    pub colored: bool,
}

const AT_REST: Uint4 = [0, 0, 0, Tag::imported(PLAIN_COLOR).bits()];

/// An entry of a list that grows as far as it is written.
fn entry<T: Clone>(list: &mut Vec<T>, index: usize, default: T) -> &mut T {
    if list.len() <= index {
        list.resize(index + 1, default);
    }
    &mut list[index]
}

fn tag_of(bytes: Vec3) -> u32 {
    Tag::imported((bytes + 0.5).to_array().map(|byte| byte as u8)).bits()
}

impl Builder {
    /// For rows that have these roles. Refuses a role that stands twice.
    pub fn for_roles(roles: &[Option<Role>], capacity: usize) -> Result<Self, Problem> {
        let times = |index: usize| {
            roles
                .iter()
                .filter(|role| **role == Some(Role(index)))
                .count()
        };
        let colored = (Role::COLOR..Role::COLOR + 3).all(|index| times(index) == 1);
        if let Some(twice) = (0..Role::COLOR).find(|index| times(*index) > 1) {
            return Err(format!(
                "two columns both mean `{}`; rename or remove one",
                Role::NAMES[twice]
            ));
        }
        if let Some(missing) = (0..2).find(|index| times(*index) == 0) {
            return Err(format!(
                "there is no `{}` among the columns",
                Role::NAMES[missing]
            ));
        }
        Ok(Self {
            positions: Vec::with_capacity(capacity),
            velocities: Vec::with_capacity(capacity),
            colored,
            ..Default::default()
        })
    }

    pub fn check(value: f64, role: usize) -> Result<(), Problem> {
        match value {
            _ if !(value as f32).is_finite() => Err(format!(
                "`{}` is {value:e}, and must be a finite number below 3e38",
                Role::NAMES[role]
            )),
            ..0.0 if role == Role::MASS => {
                Err(format!("`mass` is {value}, and cannot be negative"))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn push(&mut self, row: &Row) -> Result<(), Problem> {
        // One sum finds nearly every sound row at once.
        if !(row.iter().map(|value| value.abs()).sum::<f64>() < 1e38 && row[Role::MASS] >= 0.0) {
            row.iter()
                .enumerate()
                .try_for_each(|(role, value)| Self::check(*value, role))?;
        }
        let (index, vector) = (self.len(), |first: usize| DVec3::from_slice(&row[first..]));
        self.push_position(vector(0));
        self.set_velocity(index, vector(Role::VELOCITY).as_vec3());
        if row[Role::MASS] != 1.0 {
            *entry(&mut self.masses, index, 1.0) = row[Role::MASS] as f32;
        }
        if self.colored {
            self.set_color(index, vector(Role::COLOR).as_vec3());
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn push_position(&mut self, position: DVec3) {
        let (index, rounded) = (self.len(), position.as_vec3());
        if rounded.as_dvec3() != position && position.abs().max_element() > 0.5 * FAR {
            *entry(&mut self.remainders, index, DVec3::ZERO) = position - rounded.as_dvec3();
        }
        self.positions.push(pack(rounded, 0));
    }

    pub fn position(&self, index: usize) -> DVec3 {
        vector_of(&self.positions[index]).as_dvec3()
            + self.remainders.get(index).copied().unwrap_or_default()
    }

    pub fn set_velocity(&mut self, index: usize, velocity: Vec3) {
        let word = entry(&mut self.velocities, index, AT_REST);
        *word = pack(velocity, word[3]);
    }

    pub fn set_color(&mut self, index: usize, color: Vec3) {
        self.colored = true;
        if self.colors_are_bytes {
            entry(&mut self.velocities, index, AT_REST)[3] = tag_of(color);
        } else {
            *entry(&mut self.loose_colors, index, Vec3::ZERO) = color;
        }
    }

    /// On the file's own scale.
    pub fn color(&self, index: usize) -> Vec3 {
        let tag = Tag::of(self.velocities.get(index).unwrap_or(&AT_REST));
        if self.colors_are_bytes {
            Vec3::from(tag.color().map(f32::from))
        } else {
            self.loose_colors.get(index).copied().unwrap_or_default()
        }
    }

    pub fn finish(mut self) -> Points {
        let (count, (low, high)) = (self.len(), corners(&self.positions));
        let centre = (0.5 * low + 0.5 * high).round();
        let is_far = centre
            .abs()
            .cmpgt((4.0 * (high - low)).max(DVec3::splat(FAR)))
            & centre.abs().cmplt(DVec3::splat(1e14));
        let origin = DVec3::select(is_far, centre, DVec3::ZERO);
        for index in (0..count).take_while(|_| is_far.any()) {
            self.positions[index] = pack((self.position(index) - origin).as_vec3(), 0);
        }
        self.velocities.resize(count, AT_REST);
        let brightest = self
            .loose_colors
            .iter()
            .map(|color| color.max_element())
            .fold(0.0, f32::max);
        let white = [1.0, 255.0]
            .into_iter()
            .find(|white| brightest <= *white)
            .unwrap_or(65_535.0);
        self.velocities
            .iter_mut()
            .zip(&self.loose_colors)
            .for_each(|(word, color)| word[3] = tag_of(*color * (255.0 / white)));
        self.masses.resize(
            if self.masses.iter().all(|mass| *mass == 1.0) {
                0
            } else {
                count
            },
            1.0,
        );
        Points {
            origin,
            positions: self.positions,
            velocities: self.velocities,
            masses: self.masses,
            colored: self.colored,
            note: None,
        }
    }
}

fn corners(positions: &[Uint4]) -> (DVec3, DVec3) {
    let widen = |(low, high): (Vec3, Vec3), position: Vec3| (low.min(position), high.max(position));
    let (low, high) = positions
        .iter()
        .map(vector_of)
        .fold((Vec3::MAX, Vec3::MIN), widen);
    (low.as_dvec3(), high.as_dvec3())
}
