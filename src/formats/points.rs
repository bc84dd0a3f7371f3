//! Points from any file, ready for the GPU, and what the readers share to build them.

use std::sync::OnceLock;

use glam::{DVec3, Vec3};

use super::Problem;
use super::role::{Role, Row};
use super::summary::Summary;
use super::text::quote;
use crate::particle::{Tag, Uint4, pack, vector_of};

/// Nearer to zero than this, no axis gets a local origin.
const MIN_ORIGIN: f64 = 1e4;
const DEFAULT_COLOR: [u8; 3] = [255, 200, 150];

#[derive(Clone, Debug, Default)]
pub struct Points {
    /// Positions are relative to this.
    /// It is zero unless they lie so far out that f32 would lose their detail.
    pub origin: DVec3,
    pub positions: Vec<Uint4>,
    pub velocities: Vec<Uint4>,
    /// Empty when every mass is 1.
    pub masses: Vec<f32>,
    /// Whether the file gave colours.
    pub colored: bool,
    /// Whether they were spread over a picture or a surface, so that any count could be had.
    pub is_sampled: bool,
    /// What in the file was passed over, for the user to know.
    pub note: Option<String>,
    pub(super) summary: OnceLock<Summary>,
}

impl Points {
    /// Worked out on the first call, so the points must not change after it.
    pub fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| {
            Summary::of(self.origin, &self.positions, &self.velocities, &self.masses)
        })
    }

    pub(super) fn add_note(&mut self, note: String) {
        self.note = Some(match self.note.take() {
            Some(earlier) => format!("{earlier}; {note}"),
            None => note,
        });
    }

    pub(super) fn add_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        for note in notes {
            self.add_note(note);
        }
    }

    /// The lower and upper corner, in the file's coordinates.
    pub fn extent(&self) -> (DVec3, DVec3) {
        let (low, high) = corners(&self.positions);
        (low + self.origin, high + self.origin)
    }

    /// Each point's position in the file's coordinates, and its sRGB colour in the low 24 bits.
    pub fn colored_positions(&self) -> impl Iterator<Item = (DVec3, u32)> {
        let points = self.positions.iter().zip(&self.velocities);
        points.map(|(position, velocity)| {
            let position = vector_of(position).as_dvec3() + self.origin;
            let color = Tag::of(velocity).color();
            (position, Tag::emitted(0, color).bits())
        })
    }
}

/// Gathers points in nearly their final form, since touching fresh memory is most of the time that
/// loading takes.
#[derive(Default)]
pub(super) struct Builder {
    positions: Vec<Uint4>,
    /// What rounding to f32 took from each far position,
    /// which counts if there turns out to be an origin.
    /// Like the lists below, it may end early: the points past its end have the default.
    remainders: Vec<DVec3>,
    /// With the colours whose scale is known.
    velocities: Vec<Uint4>,
    pub masses: Vec<f32>,
    /// Colours whose scale is not, and follows from [`white_level`].
    unscaled_colors: Vec<Vec3>,
    /// Whether colours are known to run to 255.
    pub colors_are_bytes: bool,
    pub colored: bool,
}

const AT_REST: Uint4 = [0, 0, 0, Tag::imported(DEFAULT_COLOR).bits()];

/// An entry of a list that grows as far as it is written.
fn entry<T: Clone>(list: &mut Vec<T>, index: usize, default: T) -> &mut T {
    if list.len() <= index {
        list.resize(index + 1, default);
    }
    &mut list[index]
}

/// Full brightness in a file that does not state it: 1, 255 or 65,535, whichever is the least that fits.
pub(super) fn white_level<'a>(colors: impl Iterator<Item = &'a Vec3>) -> f32 {
    /// Rounding, filters and highlights take colours from 0 to 1 past 1. Bytes have no fractions.
    const MAX_OVERSHOOT: f32 = 8.0;
    let mut brightest = 0f32;
    let mut has_fractions = false;
    for color in colors {
        brightest = brightest.max(color.max_element());
        has_fractions = has_fractions || color.fract() != Vec3::ZERO;
    }
    if brightest <= 1.0 || (has_fractions && brightest <= MAX_OVERSHOOT) {
        1.0
    } else if brightest <= 255.0 {
        255.0
    } else {
        65_535.0
    }
}

fn tag_of(bytes: Vec3) -> u32 {
    Tag::imported((bytes + 0.5).to_array().map(|byte| byte as u8)).bits()
}

impl Builder {
    /// Refuses roles that lack x or y, or among which one stands twice. `names` are the columns',
    /// for the message, and may be empty.
    pub fn check_roles(roles: &[Option<Role>], names: &[String]) -> Result<(), Problem> {
        let columns_of = |index: usize| {
            (0..roles.len()).filter(move |column| roles[*column] == Some(Role(index)))
        };
        let times = |index: usize| columns_of(index).count();
        if let Some(twice) = (0..Role::COLOR).find(|index| times(*index) > 1) {
            let named = columns_of(twice).filter_map(|column| names.get(column));
            let which = match named.take(2).collect::<Vec<_>>()[..] {
                [first, second] => format!(": {} and {}", quote(first), quote(second)),
                _ => String::new(),
            };
            return Err(format!(
                "two columns both mean `{}`{which}; rename or remove one",
                Role::NAMES[twice]
            ));
        }
        if let Some(missing) = (0..2).find(|index| times(*index) == 0) {
            return Err(format!(
                "there is no `{}` among the columns",
                Role::NAMES[missing]
            ));
        }
        Ok(())
    }

    /// For rows that have these roles.
    pub fn for_roles(
        roles: &[Option<Role>],
        names: &[String],
        capacity: usize,
    ) -> Result<Self, Problem> {
        Self::check_roles(roles, names)?;
        Ok(Self {
            positions: Vec::with_capacity(capacity),
            velocities: Vec::with_capacity(capacity),
            colored: roles.contains(&Some(Role(Role::COLOR))),
            ..Default::default()
        })
    }

    pub fn check(value: f64, role: usize) -> Result<(), Problem> {
        if !(value as f32).is_finite() {
            let name = Role::NAMES[role];
            return Err(format!(
                "`{name}` is {value:e}, and must be a finite number below 3e38"
            ));
        }
        if role == Role::MASS && value < 0.0 {
            return Err(format!("`mass` is {value}, and cannot be negative"));
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, row: &Row) -> Result<(), Problem> {
        // One sum finds nearly every sound row at once.
        let magnitude: f64 = row.iter().map(|value| value.abs()).sum();
        let is_surely_valid = magnitude < 1e38 && row[Role::MASS] >= 0.0;
        if !is_surely_valid {
            for (role, value) in row.iter().enumerate() {
                Self::check(*value, role)?;
            }
        }
        let index = self.len();
        let vector = |first: usize| DVec3::from_slice(&row[first..]);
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
        let index = self.len();
        let rounded = position.as_vec3();
        if rounded.as_dvec3() != position && position.abs().max_element() > 0.5 * MIN_ORIGIN {
            *entry(&mut self.remainders, index, DVec3::ZERO) = position - rounded.as_dvec3();
        }
        self.positions.push(pack(rounded, 0));
    }

    pub fn position(&self, index: usize) -> DVec3 {
        vector_of(&self.positions[index]).as_dvec3()
            + self.remainders.get(index).copied().unwrap_or_default()
    }

    pub fn set_velocity(&mut self, index: usize, velocity: Vec3) {
        let packed = entry(&mut self.velocities, index, AT_REST);
        *packed = pack(velocity, packed[3]);
    }

    pub fn set_color(&mut self, index: usize, color: Vec3) {
        self.colored = true;
        if self.colors_are_bytes {
            entry(&mut self.velocities, index, AT_REST)[3] = tag_of(color);
        } else {
            *entry(&mut self.unscaled_colors, index, Vec3::ZERO) = color;
        }
    }

    /// Makes positions relative to their centre on each axis where f32 would lose their detail.
    fn recentre(&mut self) -> DVec3 {
        const MAX_ORIGIN: f64 = 1e14;
        let (low, high) = corners(&self.positions);
        let centre = (0.5 * low + 0.5 * high).round();
        let threshold = (4.0 * (high - low)).max(DVec3::splat(MIN_ORIGIN));
        let is_far = centre.abs().cmpgt(threshold) & centre.abs().cmplt(DVec3::splat(MAX_ORIGIN));
        let origin = DVec3::select(is_far, centre, DVec3::ZERO);
        if is_far.any() {
            for index in 0..self.len() {
                self.positions[index] = pack((self.position(index) - origin).as_vec3(), 0);
            }
        }
        origin
    }

    fn scale_colors(&mut self) {
        let white = white_level(self.unscaled_colors.iter());
        for (velocity, color) in self.velocities.iter_mut().zip(&self.unscaled_colors) {
            velocity[3] = tag_of(*color * (255.0 / white));
        }
    }

    pub fn finish(mut self) -> Points {
        let count = self.len();
        let origin = self.recentre();
        self.velocities.resize(count, AT_REST);
        self.scale_colors();
        if self.masses.iter().all(|mass| *mass == 1.0) {
            self.masses.clear();
        } else {
            self.masses.resize(count, 1.0);
        }
        Points {
            origin,
            positions: self.positions,
            velocities: self.velocities,
            masses: self.masses,
            colored: self.colored,
            ..Default::default()
        }
    }
}

fn corners(positions: &[Uint4]) -> (DVec3, DVec3) {
    let mut low = Vec3::MAX;
    let mut high = Vec3::MIN;
    for position in positions.iter().map(vector_of) {
        low = low.min(position);
        high = high.max(position);
    }
    (low.as_dvec3(), high.as_dvec3())
}
