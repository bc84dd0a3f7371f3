//! Where a lit frame's maps and volumes lie, and how many cells each has.
//!
//! Every size is a share of the picture's pixels, so memory and time fall with the resolution. What
//! follows the camera changes in steps, so that zooming seldom allocates.

use glam::{DMat3, DMat4, DVec2, DVec3, UVec2, UVec3};

use super::Contents;
use crate::render::camera::Camera;
use crate::render::layer::{Layer, Style};
use crate::render::shot::Shot;
use crate::scene::params::Light;

/// Cells for each pixel. Smoke has fewer where it shares the memory with a liquid.
const WATER_CELLS: f64 = 2.0;
const SUN_CELLS: f64 = 2.5;
const SUN_CELLS_WITH_WATER: f64 = 0.6;
/// The pictures beyond which the cells grow neither fewer nor more.
const PIXEL_RANGE: [f64; 2] = [3e4, 6e6];
/// It keeps a flat dispatch over a volume within every device's limit.
const MAX_SIDE: f64 = 512.0;
/// A cell of smoke is at least so many deviations of a particle wide, so that it holds dozens.
const DEVIATIONS_A_CELL: f64 = 1.5;
/// Without smoke, the sun's volume only holds the colliders' shadows on a liquid.
const SUN_CELLS_WITHOUT_SMOKE: f64 = 128.0;
const MIN_FROXEL_WIDTH: f64 = 12.0;
const FROXEL_SLICES: u32 = 64;
/// Half the side of the cube round the camera's target that holds shadows, in the camera's
/// distances. Bounds that are smaller take its place.
const REACH: f64 = 0.65;
const REACH_IN_BOUNDS: f64 = 1.5;
/// However near the camera comes, a liquid keeps its surface this far from the target.
const REACH_IN_SPACINGS: f64 = 300.0;
const UNBOUNDED_REACH_IN_SPACINGS: f64 = 60.0;

#[derive(Clone, Copy)]
pub struct Region {
    pub min: DVec3,
    pub max: DVec3,
}

impl Region {
    pub fn centre(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }
}

/// What decides the allocations. An unused volume has one cell.
#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    pub picture: UVec2,
    pub contents: Contents,
    pub sun_cells: UVec3,
    pub froxels: UVec3,
    pub water_cells: UVec3,
    /// The side of the maps across sun space.
    pub map_side: u32,
}

pub struct Layout {
    pub sizes: Sizes,
    /// The part of the world in which particles cast shadows.
    pub bounds: Region,
    pub scene_radius: f64,
    pub world_from_sun: DMat4,
    pub sun_extent: DVec3,
    pub froxel_width: f64,
    pub froxel_depths: DVec2,
    pub water: Region,
    pub water_cell: f64,
}

/// Rounds up to one of four values an octave.
fn in_steps(value: f64) -> f64 {
    ((4.0 * value.log2()).ceil() / 4.0).exp2()
}

/// The bounds as far as the camera is near them, or without any a cube. Says whether it is a box
/// that particles fill to its corners.
fn shadow_bounds(shot: &Shot, camera: &Camera, layers: &[Layer]) -> (Region, bool) {
    let cube = |reach: f64| {
        let reach = in_steps(reach);
        let centre = (camera.target / reach * 8.0).round() * reach / 8.0;
        Region {
            min: centre - reach,
            max: centre + reach,
        }
    };
    let liquids = layers.iter().filter(|layer| layer.style == Style::Liquid);
    let spacing = liquids.map(Layer::liquid_spacing).fold(0.0, f64::max);
    if let Some((min, max)) = shot.scene.extent() {
        let near = cube((REACH_IN_BOUNDS * camera.distance).max(REACH_IN_SPACINGS * spacing));
        let within = Region {
            min: near.min.max(min - shot.origin),
            max: near.max.min(max - shot.origin),
        };
        if within.size().min_element() > 0.0 {
            return (within, true);
        }
    }
    let smoke = layers.iter().filter(|layer| layer.style == Style::Smoke);
    let cloud_radius = smoke.map(|layer| layer.look.scale).fold(0.0, f64::max);
    let reach = (REACH * camera.distance).max(cloud_radius);
    (
        cube(reach.max(UNBOUNDED_REACH_IN_SPACINGS * spacing)),
        false,
    )
}

/// Cells that are no finer than the particles, with an even number along each axis.
fn water_grid(mut region: Region, spacing: f64, is_flat: bool, budget: f64) -> (Region, UVec3) {
    const FLAT_HEIGHT_IN_SPACINGS: f64 = 16.0;
    if is_flat {
        // The plane of the particles is y = 0.
        region.max.y = 0.5 * FLAT_HEIGHT_IN_SPACINGS * spacing;
        region.min.y = -region.max.y;
    }
    let size = region.size();
    let cell = spacing
        .max((size.element_product() / budget).cbrt())
        .max(size.max_element() / MAX_SIDE);
    let pairs = (0.5 * size / cell).round().max(DVec3::ONE);
    (region, 2 * pairs.as_uvec3())
}

fn cell_width(region: Region, cells: UVec3) -> f64 {
    (region.size() / cells.as_dvec3()).element_product().cbrt()
}

impl Layout {
    /// That of the scene as it is written.
    pub fn undriven(shot: &Shot, contents: Contents) -> Self {
        let mut scene = shot.scene.clone();
        scene.clear_drive();
        let shot = &Shot {
            scene: &scene,
            ..*shot
        };
        let to_sun = Light::at(&scene.light, shot.time()).unit_direction();
        Self::new(shot, &shot.camera(), &Layer::all_of(shot), contents, to_sun)
    }

    /// Its volumes stay where they are, but have the other's cells. So what a performance does to the camera,
    /// the sun or a look never allocates.
    pub fn take_cells_of(&mut self, other: &Self) {
        self.sizes = other.sizes;
        self.froxel_width = other.froxel_width;
        self.water_cell = cell_width(self.water, other.sizes.water_cells);
    }

    pub fn new(
        shot: &Shot,
        camera: &Camera,
        layers: &[Layer],
        contents: Contents,
        to_sun: DVec3,
    ) -> Self {
        let picture = shot.framing.rendered_size();
        let pixels = picture
            .as_dvec2()
            .element_product()
            .clamp(PIXEL_RANGE[0], PIXEL_RANGE[1]);
        let (bounds, is_box) = shadow_bounds(shot, camera, layers);
        // A cube round the camera's target counts as the ball within it.
        let width_along = |axis: DVec3| match is_box {
            true => axis.abs().dot(bounds.size()),
            false => bounds.size().x,
        };

        let right = to_sun.cross(DVec3::Y).normalize_or(DVec3::X);
        let up = right.cross(to_sun);
        // The margin is for light that the liquid bends outwards.
        let side = 1.1 * width_along(right).max(width_along(up));
        let sun_extent = DVec3::new(side, side, 1.05 * width_along(to_sun));
        let axes = DMat3::from_cols(right, up, -to_sun) * DMat3::from_diagonal(sun_extent);
        let corner = bounds.centre() - axes * DVec3::splat(0.5);

        let of_style = |style| layers.iter().filter(move |layer| layer.style == style);
        let finest_smoke = of_style(Style::Smoke)
            .map(Layer::smoothing_length)
            .reduce(f64::min);
        let smoke_cell = finest_smoke.map(|deviation| DEVIATIONS_A_CELL * deviation);
        let budget = pixels
            * if contents.has_water {
                SUN_CELLS_WITH_WATER
            } else {
                SUN_CELLS
            };
        // The volume has half as many slices as columns each way.
        let most_columns = (2.0 * budget).cbrt();
        let columns = smoke_cell.map_or(SUN_CELLS_WITHOUT_SMOKE, |cell| in_steps(side / cell));
        let columns = columns.clamp(16.0, most_columns) as u32;
        let cell_pixels = smoke_cell.map_or(f64::from(picture.max_element()), |cell| {
            cell * camera.focal / camera.distance
        });
        let froxel_width = in_steps(cell_pixels).max(MIN_FROXEL_WIDTH);
        let froxels = (picture.as_dvec2() / froxel_width)
            .ceil()
            .as_uvec2()
            .max(UVec2::ONE);
        let middle = camera.depth_of(bounds.centre());
        let half_depth = 0.5 * width_along(camera.forward());
        let nearest = (middle - half_depth).max(0.05 * camera.distance);

        let liquids = of_style(Style::Liquid);
        let is_flat = liquids.clone().all(|layer| layer.system.is_flat());
        let spacing = liquids.map(Layer::liquid_spacing).reduce(f64::max);
        let (water, water_cells) = spacing.map_or((bounds, UVec3::ONE), |spacing| {
            water_grid(bounds, spacing, is_flat, WATER_CELLS * pixels)
        });

        let if_smoke = |cells| {
            if contents.has_smoke {
                cells
            } else {
                UVec3::ONE
            }
        };
        Self {
            sizes: Sizes {
                picture,
                contents,
                sun_cells: if_smoke(UVec3::new(columns, columns, columns / 2)),
                froxels: if_smoke(froxels.extend(FROXEL_SLICES)),
                water_cells,
                map_side: (0.4 * pixels.sqrt()) as u32,
            },
            bounds,
            scene_radius: 0.5
                * if is_box {
                    bounds.size().length()
                } else {
                    bounds.size().x
                },
            world_from_sun: DMat4::from_mat3_translation(axes, corner),
            sun_extent,
            froxel_width,
            froxel_depths: DVec2::new(nearest, (middle + half_depth).max(1.5 * nearest)),
            water,
            water_cell: cell_width(water, water_cells),
        }
    }
}
