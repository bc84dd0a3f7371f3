//! A closed collider's shape on the host, in its own axes: its signed distance and its inertia.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DMat3, DQuat, DVec2, DVec3};

use super::mesh::{DistanceField, Meshes};
use crate::scene::Block;
use crate::scene::params::{Collider, ColliderKind};

/// Along each side of the grid on which a cross-section is measured.
const SECTION_SAMPLES: u32 = 192;
/// A mesh may reach this much further than its surface points do.
const MESH_MARGIN: f64 = 1.05;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Sphere { radius: f64 },
    Box { size: DVec3 },
    Capsule { radius: f64, height: f64 },
    Torus { radius: f64, tube: f64 },
    Hourglass { radius: f64, neck: f64, height: f64 },
    Mesh { field: Field, width: f64 },
}

/// Equal when both come from one bake.
#[derive(Clone)]
pub struct Field(pub Arc<DistanceField>);

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Field {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Field")
    }
}

/// Of a shape with a density of 1.
#[derive(Clone, Copy, Debug)]
pub struct MassProperties {
    pub mass: f64,
    pub centre: DVec3,
    /// About that centre.
    pub inertia: DMat3,
    pub inverse_inertia: DMat3,
}

impl MassProperties {
    fn centred(mass: f64, moments: DVec3) -> Self {
        Self {
            mass,
            centre: DVec3::ZERO,
            inertia: DMat3::from_diagonal(moments),
            inverse_inertia: DMat3::from_diagonal(moments.recip()),
        }
    }

    /// A solid of revolution about y. `spread` is the integral of y² over it.
    fn of_revolution(mass: f64, about_axis: f64, spread: f64) -> Self {
        let across = 0.5 * about_axis + spread;
        Self::centred(mass, DVec3::new(across, about_axis, across))
    }
}

impl Shape {
    /// `None` for a plane. A ball stands in for a mesh that `meshes` lacks.
    pub fn of(block: &Block, meshes: &Meshes) -> Option<Self> {
        let collider = Collider::of(block);
        let Collider { radius, height, .. } = collider;
        let half_thickness = 0.5 * collider.thickness;
        Some(match collider.kind {
            ColliderKind::Plane => return None,
            ColliderKind::Mesh => match meshes.field(block) {
                Some(field) => Self::Mesh {
                    field: Field(field.clone()),
                    width: collider.width,
                },
                None => Self::Sphere {
                    radius: 0.5 * collider.width,
                },
            },
            ColliderKind::Sphere => Self::Sphere { radius },
            ColliderKind::Box => Self::Box {
                size: collider.size,
            },
            ColliderKind::Capsule => Self::Capsule { radius, height },
            ColliderKind::Torus => Self::Torus {
                radius,
                tube: half_thickness,
            },
            ColliderKind::Hourglass => Self::Hourglass {
                radius,
                neck: half_thickness,
                height,
            },
        })
    }

    /// Negative inside, and outside hardly ever more than the true distance.
    pub fn distance(&self, point: DVec3) -> f64 {
        let radial = point.x.hypot(point.z);
        match *self {
            Self::Mesh { ref field, width } => width * field.0.surface_at(point / width).0,
            Self::Sphere { radius } => point.length() - radius,
            Self::Box { size } => (point.abs() - 0.5 * size).max_element(),
            Self::Capsule { radius, height } => {
                radial.hypot((point.y.abs() - 0.5 * height).max(0.0)) - radius
            }
            Self::Torus { radius, tube } => (radial - radius).hypot(point.y) - tube,
            Self::Hourglass {
                radius,
                neck,
                height,
            } => {
                let normal = DVec2::new(0.5 * height, neck - radius).normalize();
                let to_wall = DVec2::new(radial - neck, point.y.abs()).dot(normal);
                to_wall.max(point.y.abs() - 0.5 * height)
            }
        }
    }

    /// Half the size of the box round it.
    fn half_size(&self) -> DVec3 {
        let round = |radius, half_height| DVec3::new(radius, half_height, radius);
        match *self {
            Self::Mesh { ref field, width } => {
                let points = field.0.solid.surface_points.iter();
                MESH_MARGIN * width * points.fold(DVec3::ZERO, |half, point| half.max(point.abs()))
            }
            Self::Sphere { radius } => round(radius, radius),
            Self::Box { size } => 0.5 * size,
            Self::Capsule { radius, height } => round(radius, 0.5 * height + radius),
            Self::Torus { radius, tube } => round(radius + tube, tube),
            Self::Hourglass {
                radius,
                neck,
                height,
            } => round(radius.max(neck), 0.5 * height),
        }
    }

    /// Of a ball round its origin that holds it.
    pub fn radius(&self) -> f64 {
        let half = self.half_size();
        match self {
            Self::Sphere { .. } | Self::Capsule { .. } | Self::Torus { .. } => half.max_element(),
            Self::Mesh { field, width } => {
                let points = field.0.solid.surface_points.iter();
                MESH_MARGIN * width * points.map(|point| point.length()).fold(0.0, f64::max)
            }
            Self::Hourglass { .. } => half.x.hypot(half.y),
            Self::Box { .. } => half.length(),
        }
    }

    pub fn solid(&self) -> MassProperties {
        match *self {
            Self::Mesh { ref field, width } => {
                let solid = &field.0.solid;
                MassProperties {
                    mass: solid.volume * width.powi(3),
                    centre: solid.centre_of_mass * width,
                    inertia: solid.inertia * width.powi(5),
                    // An empty field has no inverse, and is refused for its mass.
                    inverse_inertia: solid.inertia.inverse() / width.powi(5),
                }
            }
            Self::Sphere { radius } => {
                let mass = 4.0 / 3.0 * PI * radius.powi(3);
                MassProperties::centred(mass, DVec3::splat(0.4 * mass * radius * radius))
            }
            Self::Box { size } => {
                let mass = size.element_product();
                let moments = mass / 12.0 * (size.length_squared() - size * size);
                MassProperties::centred(mass, moments)
            }
            Self::Capsule { radius, height } => {
                let rod = PI * radius * radius * height;
                let ends = 4.0 / 3.0 * PI * radius.powi(3);
                let ends_spread = 0.25 * height * height + 0.375 * height * radius;
                MassProperties::of_revolution(
                    rod + ends,
                    (0.5 * rod + 0.4 * ends) * radius * radius,
                    rod * height * height / 12.0 + ends * (ends_spread + 0.2 * radius * radius),
                )
            }
            Self::Torus { radius, tube } if tube <= radius => {
                let mass = 2.0 * PI * PI * radius * tube * tube;
                let about_axis = mass * (radius * radius + 0.75 * tube * tube);
                MassProperties::of_revolution(mass, about_axis, 0.25 * mass * tube * tube)
            }
            // The tube overlaps itself.
            Self::Torus { radius, tube } => stack_of_rings(tube, |y| {
                let half_width = (tube * tube - y * y).sqrt();
                [(radius - half_width).max(0.0), radius + half_width]
            }),
            Self::Hourglass {
                radius,
                neck,
                height,
            } => stack_of_rings(0.5 * height, |y| {
                [0.0, neck + (radius - neck) * y / (0.5 * height)]
            }),
        }
    }

    /// A slice a metre deep with the cross-section that the plane y = 0 cuts from it. It turns only
    /// about the world's y axis.
    pub fn slice(&self, rotation: DQuat) -> MassProperties {
        let [along_x, axis, along_z] = DVec3::AXES.map(|axis| rotation.inverse() * axis);
        let span = |direction: DVec3| 2.0 * self.half_size().dot(direction.abs());
        let size = DVec2::new(span(along_x), span(along_z));
        let cell = size / f64::from(SECTION_SAMPLES);
        let mut mass = 0.0;
        let mut first_moment = DVec3::ZERO;
        let mut second_moment = 0.0;
        for index in 0..SECTION_SAMPLES.pow(2) {
            let place = glam::uvec2(index % SECTION_SAMPLES, index / SECTION_SAMPLES);
            let at = (place.as_dvec2() + 0.5) * cell - 0.5 * size;
            let point = at.x * along_x + at.y * along_z;
            if self.distance(point) < 0.0 {
                mass += cell.element_product();
                first_moment += cell.element_product() * point;
                second_moment += cell.element_product() * point.length_squared();
            }
        }
        let centre = first_moment / mass;
        let moment = second_moment - mass * centre.length_squared();
        let about_axis = DMat3::from_cols(axis.x * axis, axis.y * axis, axis.z * axis);
        MassProperties {
            mass,
            centre,
            inertia: about_axis * moment,
            inverse_inertia: about_axis / moment,
        }
    }
}

/// A solid of revolution that is its own mirror image in y, by the midpoint rule. `radii` gives the
/// inner and the outer radius at a height.
fn stack_of_rings(half_height: f64, radii: impl Fn(f64) -> [f64; 2]) -> MassProperties {
    const RINGS: u32 = 1024;
    let thickness = half_height / f64::from(RINGS);
    let mut sums = DVec3::ZERO;
    for ring in 0..RINGS {
        let y = (f64::from(ring) + 0.5) * thickness;
        let [inner, outer] = radii(y).map(|radius| radius * radius);
        let mass = 2.0 * PI * (outer - inner) * thickness;
        sums += mass * DVec3::new(1.0, 0.5 * (outer + inner), y * y);
    }
    MassProperties::of_revolution(sums.x, sums.y, sums.z)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mass_and_inertia_agree_with_a_sum_over_the_inside() {
        const SIDE: u32 = 80;
        let (radius, height) = (0.3, 0.8);
        let size = DVec3::new(0.2, 0.5, 0.9);
        for shape in [
            Shape::Sphere { radius },
            Shape::Box { size },
            Shape::Capsule { radius, height },
            Shape::Torus { radius, tube: 0.1 },
            Shape::Torus { radius, tube: 0.5 },
            Shape::Hourglass {
                radius,
                neck: 0.05,
                height,
            },
        ] {
            let cell = 2.0 * shape.half_size() / f64::from(SIDE);
            let mut mass = 0.0;
            let mut moments = DVec3::ZERO;
            for index in 0..SIDE.pow(3) {
                let place = glam::uvec3(index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE);
                let point = (place.as_dvec3() + 0.5) * cell - shape.half_size();
                if shape.distance(point) < 0.0 {
                    assert!(point.length() <= shape.radius());
                    mass += cell.element_product();
                    moments += cell.element_product() * (point.length_squared() - point * point);
                }
            }
            let solid = shape.solid();
            let ratios = solid.inverse_inertia * moments;
            assert!((solid.mass / mass - 1.0).abs() < 0.01, "{shape:?}");
            assert!(ratios.abs_diff_eq(DVec3::ONE, 0.01), "{shape:?}: {ratios}");
        }
    }

    #[test]
    fn a_spheres_slice_is_a_disc() {
        let slice = Shape::Sphere { radius: 2.0 }.slice(DQuat::from_rotation_x(1.0));
        let axis = DQuat::from_rotation_x(-1.0) * DVec3::Y;
        assert!((slice.mass / (4.0 * PI) - 1.0).abs() < 0.005);
        assert!((slice.inertia * axis / (8.0 * PI)).abs_diff_eq(axis, 0.01));
    }
}
