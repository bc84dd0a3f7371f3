//! What the rest of the program may know of a solver, without knowing which one it is.

use glam::{IVec3, UVec3};

use super::carrier::Carrier;
use crate::scene::params::LookStyle;

/// How much slower than a modest GPU a software device is taken to be, until it has been measured.
const SOFTWARE_SLOWDOWN: f64 = 100.0;

/// A column of per-particle data beyond position and velocity.
///
/// The solver's shader declares it as `var<storage, read_write> NAME: array<TYPE>`, and indexes it
/// by slot. It is zero at birth. Other code sorts, resizes, freezes and saves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attribute {
    pub name: &'static str,
    /// A WGSL type of one, two or four 32-bit words, such as `f32` or `vec4f`.
    pub wgsl_type: &'static str,
    pub words: u32,
}

/// The column that `color = "heat"` shows.
pub const HEAT: Attribute = Attribute {
    name: "heat",
    wgsl_type: "f32",
    words: 1,
};

/// State that lies on a grid and not with the particles.
///
/// Its columns are declared as the particles' are, and the solver indexes them by cell as it likes.
/// They are zero when the system starts. Other code copies, hashes and saves them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridLayout {
    /// The cells along each axis. The scene restarts when it changes.
    pub size: UVec3,
    pub attributes: &'static [Attribute],
}

impl GridLayout {
    pub fn cell_count(&self) -> u64 {
        self.size.as_u64vec3().element_product()
    }

    /// Of its columns, in one slot.
    pub fn bytes(&self) -> u64 {
        let words: u32 = self.attributes.iter().map(|column| column.words).sum();
        self.cell_count() * u64::from(words) * size_of::<u32>() as u64
    }
}

/// The step that a solver takes when the scene names none, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StableStep {
    /// A longer step is less accurate, and nothing worse.
    Preferred(f64),
    /// A longer step changes the material, so the solver takes substeps within it.
    Limit(f64),
}

impl StableStep {
    pub fn seconds(self) -> f64 {
        let (Self::Preferred(seconds) | Self::Limit(seconds)) = self;
        seconds
    }

    /// A step of the same kind, with another length.
    pub fn map(self, change: impl FnOnce(f64) -> f64) -> Self {
        match self {
            Self::Preferred(seconds) => Self::Preferred(change(seconds)),
            Self::Limit(seconds) => Self::Limit(change(seconds)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkgroupSize {
    /// What `motefield tune` has kept under this name.
    Tuned(&'static str),
    Fixed(u32),
}

/// How a system is drawn where its look leaves that to the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DefaultLook {
    pub style: LookStyle,
    /// The radius of a particle that is drawn as a solid.
    pub solid_radius: Option<f64>,
    /// The distance between particles at rest, which gives a liquid's surface its volume.
    pub spacing: Option<f64>,
    /// How many colours `color = "species"` has.
    pub species: u32,
}

impl Default for DefaultLook {
    fn default() -> Self {
        Self {
            style: LookStyle::Glow,
            solid_radius: None,
            spacing: None,
            species: 6,
        }
    }
}

/// How a model keeps its particles off walls and apart in a `block`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packing {
    /// The distance between neighbours in a `block`.
    pub spacing: f64,
    /// How much further apart a block's layers start than its columns.
    pub lattice_stretch: f64,
    /// The part of the spacing to which a block's columns may be squeezed, so that they fit it.
    pub min_squeeze: f64,
    /// The distance from a wall at which a particle counts as having hit it. 0 if walls are hard.
    pub contact_distance: f64,
    /// Whether the particles only mark where a liquid on a grid is. They then need room on average
    /// and not one by one, and neither bounce off a wall nor stick to it.
    pub is_loose: bool,
}

/// How a solver trades momentum with rigid bodies. `shaders/sim/colliders/impulses.wgsl` has the
/// functions for that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyCoupling {
    /// In kilograms, unless the emitters or a file give the masses.
    pub particle_mass: f64,
    /// Whether it pushes through soft walls. Its runs may then have many rows, each of which it
    /// begins with `begin_row`, and a step's first drift must not depend on the bodies. Among
    /// bodies, the runs of any other solver have one row.
    pub is_penalty: bool,
}

/// The defaults are those of particles that do not feel each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    /// Whether particles feel each other. They then lie in one buffer, carry their ids, and restart
    /// when their count changes.
    pub interacts: bool,
    pub attributes: &'static [Attribute],
    /// Whether a batch begins by moving the particles into an order that may differ between runs.
    /// The solver then takes their attributes from the front slot itself.
    pub shuffles: bool,
    pub grid: Option<GridLayout>,
    /// The setting, in words, for which the scene must have box bounds.
    pub needs_box_bounds: Option<&'static str>,
    /// `None` for particles that have no size.
    pub packing: Option<Packing>,
    /// For emitters that start in equilibrium under their own gravity.
    pub gravitational_constant: f64,
    pub default_look: DefaultLook,
    /// Tells apart sets of kernels and buffers. The solver is built again when it changes.
    pub variant: u32,
    /// For a solver on a sparse grid, the tiles along each axis. It is built again when they change.
    pub tiles: Option<IVec3>,
    pub workgroup_size: WorkgroupSize,
    /// The solver's own GPU memory for one particle.
    pub scratch_bytes: u64,
    /// The same for one cell of its `grid`.
    pub cell_scratch_bytes: u64,
    /// A cautious first guess at one step of one particle, on a modest GPU.
    pub estimated_ms: f64,
    /// Whether it can report a `Conservation`.
    pub measures_conservation: bool,
    /// Its fluid, if that can carry other systems' particles.
    pub carrier: Option<Carrier>,
    /// Whether a liquid in its scene carries it without being asked to.
    pub feels_liquid: bool,
    /// Of its particles in kg/m³, where the model has one.
    pub density: Option<f64>,
    /// `None` for particles that bounce off rigid bodies without moving them.
    pub body_coupling: Option<BodyCoupling>,
}

impl Properties {
    pub fn is_loose(&self) -> bool {
        self.packing.is_some_and(|packing| packing.is_loose)
    }

    pub fn has_penalty_coupling(&self) -> bool {
        self.body_coupling
            .is_some_and(|coupling| coupling.is_penalty)
    }

    pub fn has_heat(&self) -> bool {
        self.attributes.contains(&HEAT)
    }

    /// Whether rescaling it to another count restarts it.
    pub fn restarts_when_rescaled(&self) -> bool {
        self.interacts || self.grid.is_some()
    }

    pub fn estimated_ms_on(&self, is_software: bool) -> f64 {
        if is_software {
            SOFTWARE_SLOWDOWN * self.estimated_ms
        } else {
            self.estimated_ms
        }
    }
}

impl Default for Properties {
    fn default() -> Self {
        Self {
            interacts: false,
            attributes: &[],
            grid: None,
            needs_box_bounds: None,
            packing: None,
            gravitational_constant: 1.0,
            default_look: DefaultLook::default(),
            variant: 0,
            tiles: None,
            shuffles: false,
            workgroup_size: WorkgroupSize::Tuned("integrate"),
            scratch_bytes: 0,
            cell_scratch_bytes: 0,
            estimated_ms: 1e-6,
            measures_conservation: false,
            carrier: None,
            feels_liquid: false,
            density: None,
            body_coupling: None,
        }
    }
}
