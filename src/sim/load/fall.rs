//! How far particles can fall, and how deep they can lie, whichever way is down.

use glam::DVec3;

use super::region::Region;
use super::source::Source;
use crate::scene::SystemView;
use crate::scene::params::{Collider, ColliderKind, ColliderMode};

/// The cosine of a plane's tilt, down to which it is level enough to end a fall.
const LEVEL: f64 = 0.999;
/// The same, down to which falling particles land on it at all.
const STEEP: f64 = 0.2;

/// A collider, or the bounds.
struct Obstacle {
    shape: Shape,
    /// Where it is at the moments that were sampled.
    regions: Vec<Region>,
    /// Whether it acts at all times.
    is_lasting: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Plane,
    Solid,
    BoxContainer,
    RoundContainer,
}

/// How far below a source's top something stands in the way, and whether nothing can get past it.
struct Landing {
    drop: f64,
    is_final: bool,
}

pub struct Obstacles {
    list: Vec<Obstacle>,
    is_flat: bool,
}

impl Obstacles {
    pub fn of(system: SystemView) -> Self {
        let mut obstacles = Vec::new();
        if let Some((low, high)) = system.scene.extent() {
            obstacles.push(Obstacle {
                shape: Shape::BoxContainer,
                regions: vec![Region::between(low, high)],
                is_lasting: true,
            });
        }
        for collider in system.colliders() {
            let is_container = collider.get(Collider::MODE) == ColliderMode::Container;
            let shape = match ColliderKind::of(collider) {
                ColliderKind::Plane => Shape::Plane,
                _ if !is_container => Shape::Solid,
                ColliderKind::Box => Shape::BoxContainer,
                _ => Shape::RoundContainer,
            };
            let region_at = |time| {
                let mut region = Region::of_collider(collider, time);
                if shape == Shape::Plane && is_container {
                    region.axes *= -1.0;
                }
                region
            };
            obstacles.push(Obstacle {
                shape,
                regions: collider.sample_times().into_iter().map(region_at).collect(),
                is_lasting: collider.span.is_always(),
            });
        }
        Self {
            list: obstacles,
            is_flat: system.is_flat(),
        }
    }

    /// The longest fall from a region that ends in an impact. A fall past everything has none.
    pub fn fall(&self, from: &Region, down: DVec3) -> f64 {
        let mut longest: f64 = 0.0;
        let mut floor = f64::INFINITY;
        for obstacle in &self.list {
            let mut drop: f64 = 0.0;
            let mut is_final = obstacle.is_lasting;
            for region in &obstacle.regions {
                let landing = landing_on(obstacle.shape, region, from, down);
                drop = drop.max(landing.drop);
                is_final &= landing.is_final;
            }
            longest = longest.max(drop);
            if is_final {
                floor = floor.min(drop);
            }
        }
        if floor.is_finite() { floor } else { longest }
    }

    /// Whether all of a region lies under a plane or outside a container, at all times.
    pub fn shuts_out(&self, region: &Region) -> bool {
        let is_outside = |shape: Shape, obstacle: &Region| {
            let tolerance = 1e-3 * obstacle.radius().max(1.0);
            let is_beyond = |outward: DVec3| {
                -region.farthest_along(-outward) > obstacle.farthest_along(outward) + tolerance
            };
            let axes = obstacle.axes;
            match shape {
                Shape::Solid => false,
                Shape::Plane => is_beyond(-axes.y_axis),
                Shape::BoxContainer | Shape::RoundContainer => {
                    [axes.x_axis, axes.y_axis, axes.z_axis]
                        .into_iter()
                        .filter(|axis| !self.is_flat || axis.y.abs() < LEVEL)
                        .any(|axis| is_beyond(axis) || is_beyond(-axis))
                }
            }
        };
        let mut walls = self.list.iter().filter(|obstacle| obstacle.is_lasting);
        walls.any(|wall| wall.regions.iter().all(|at| is_outside(wall.shape, at)))
    }

    /// The depth of so many particles once they have pooled.
    pub fn pool_depth(&self, count: u32, spacing: f64, down: DVec3) -> f64 {
        let heap = spacing * f64::from(count).powf(1.0 / self.dimensions());
        let mut deepest = None::<f64>;
        for obstacle in &self.list {
            for region in &obstacle.regions {
                let level = self.level_in(region, count, spacing, down);
                let depth = match obstacle.shape {
                    Shape::Plane | Shape::Solid => continue,
                    // In a tilted box it gathers in the lowest corner.
                    Shape::BoxContainer => level + slope_of(region, down).min(2.0 * heap),
                    Shape::RoundContainer => level.max(heap),
                };
                let depth = depth.min(region.length_along(down));
                deepest = Some(deepest.map_or(depth, |other| other.max(depth)));
            }
        }
        deepest.unwrap_or(heap)
    }

    /// The depth of a source's particles as they start.
    pub fn start_depth(&self, source: &Source, spacing: f64, down: DVec3) -> f64 {
        let height = source.region.length_along(down);
        if source.is_packed {
            return height;
        }
        height.min(self.level_in(&source.region, source.count, spacing, down))
    }

    fn dimensions(&self) -> f64 {
        if self.is_flat { 2.0 } else { 3.0 }
    }

    /// How high particles stand on the side of a region that lies lowest.
    fn level_in(&self, region: &Region, count: u32, spacing: f64, down: DVec3) -> f64 {
        let mut sides = region.size.max(DVec3::splat(spacing));
        if self.is_flat {
            sides[region.alignment(DVec3::Y).max_position()] = spacing;
        }
        sides[region.alignment(down).max_position()] = 1.0;
        f64::from(count) * spacing.powi(3) / sides.element_product()
    }
}

/// How much higher one corner of a region's lowest side lies than the opposite one.
fn slope_of(region: &Region, down: DVec3) -> f64 {
    let mut alignment = region.alignment(down);
    let upright_axis = alignment.max_position();
    alignment[upright_axis] = 0.0;
    region.size.dot(alignment)
}

fn landing_on(shape: Shape, obstacle: &Region, from: &Region, down: DVec3) -> Landing {
    let top = -from.farthest_along(-down);
    match shape {
        Shape::Plane => {
            let normal = obstacle.axes.y_axis;
            let facing = -normal.dot(down);
            let height = from.farthest_along(normal) - obstacle.centre.dot(normal);
            Landing {
                drop: if facing > STEEP { height / facing } else { 0.0 },
                is_final: facing > LEVEL,
            }
        }
        Shape::Solid => {
            let to_top = (-obstacle.farthest_along(-down) - top).max(0.0);
            let to_bottom = obstacle.farthest_along(down) - top;
            // Particles can land on its flanks, but hardly far down those of a huge one.
            let within_reach = 2.0 * (to_top + from.length_along(down));
            Landing {
                drop: to_bottom.min(within_reach),
                is_final: false,
            }
        }
        Shape::BoxContainer | Shape::RoundContainer => Landing {
            drop: (obstacle.farthest_along(down) - top).min(obstacle.length_along(down)),
            is_final: true,
        },
    }
}
