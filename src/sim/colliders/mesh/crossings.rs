//! Where the lattice's lines cross the mesh. That tells which nodes are inside, and which walls
//! are too thin for the lattice to hold.

use glam::{I64Vec2, I64Vec3, UVec3, Vec3};

use super::lattice::{Lattice, STEPS_PER_VOXEL};
use super::repair::RepairedMesh;

/// In voxels. Interpolation can halve a wall's depth, so a thinner one could have gaps.
pub const MIN_HALF_THICKNESS: f32 = 1.0;
/// Two faces are the sides of one wall if the cosine of the angle between them is more than this.
const PARALLEL_COSINE: f32 = 0.7;
/// The lines are tested in finer steps than vertices have, and are set off by these. So no line
/// meets a vertex, and no node lies on a face that follows an axis or a diagonal.
const FINE_STEPS: i64 = 8;
const LINE_OFFSET: I64Vec3 = I64Vec3::new(1, 2, 4);
const FINE_STEPS_PER_VOXEL: i64 = FINE_STEPS * STEPS_PER_VOXEL;

#[derive(Clone, Copy)]
struct Crossing {
    /// The coordinate along the line.
    along: f32,
    /// The face's, turned to point along the line.
    normal: Vec3,
    /// 1 on entering a solid, -1 on leaving it, and 0 for a sheet.
    winding: i32,
}

/// A line of nodes that meets the mesh.
struct Line {
    axis: usize,
    first_node: UVec3,
    /// In order.
    crossings: Vec<Crossing>,
}

impl Line {
    /// The last node before a crossing.
    fn node_before(&self, crossing: &Crossing) -> UVec3 {
        self.first_node + UVec3::AXES[self.axis] * crossing.along as u32
    }
}

/// Whether a point with this edge function is on the edge's left. A point on an edge counts for
/// just one of the triangles beside it, as in a rasteriser's top-left rule.
fn is_left_of(edge: I64Vec2, edge_function: i64) -> bool {
    edge_function > 0 || (edge_function == 0 && (edge.y, edge.x) > (0, 0))
}

fn lines_along(axis: usize, mesh: &RepairedMesh, lattice: Lattice) -> Vec<Line> {
    let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    let row = i64::from(lattice.size[u]);
    let mut lines = vec![Vec::new(); (lattice.size[u] * lattice.size[v]) as usize];
    for triangle in &mesh.triangles {
        let fine = |vertex: u32| mesh.vertices[vertex as usize] * FINE_STEPS - LINE_OFFSET;
        let corners = triangle.corners.map(fine);
        let [a, b, c] = corners.map(|corner| I64Vec2::new(corner[u], corner[v]));
        let low = a.min(b).min(c) / FINE_STEPS_PER_VOXEL + 1;
        let high = a.max(b).max(c) / FINE_STEPS_PER_VOXEL;
        let double_area = (b - a).perp_dot(c - a);
        if double_area == 0 || low.cmpgt(high).any() {
            continue;
        }
        let facing = double_area.signum();
        let [first, second, third] = corners.map(|corner| corner.as_dvec3());
        let normal = (second - first).cross(third - first).normalize() * facing as f64;
        let depths = glam::DVec3::new(first[axis], second[axis], third[axis]);
        let sides = [(b, c), (c, a), (a, b)].map(|(from, to)| (from, facing * (to - from)));
        for row_number in low.y..=high.y {
            'lines: for column in low.x..=high.x {
                let point = I64Vec2::new(column, row_number) * FINE_STEPS_PER_VOXEL;
                let mut depth = 0.0;
                for (corner, &(from, edge)) in sides.iter().enumerate() {
                    let weight = edge.perp_dot(point - from);
                    if !is_left_of(edge, weight) {
                        continue 'lines;
                    }
                    depth += weight as f64 * depths[corner];
                }
                let along = depth / (double_area.abs() * FINE_STEPS_PER_VOXEL) as f64;
                lines[(row_number * row + column) as usize].push(Crossing {
                    along: along as f32,
                    normal: normal.as_vec3(),
                    winding: if triangle.is_sheet { 0 } else { -facing as i32 },
                });
            }
        }
    }
    let crossed = (0..).zip(lines).filter(|(_, line)| !line.is_empty());
    let line = |(number, mut crossings): (u32, Vec<Crossing>)| {
        crossings.sort_by(|a, b| a.along.total_cmp(&b.along));
        let mut first_node = UVec3::ZERO;
        first_node[u] = number % lattice.size[u];
        first_node[v] = number / lattice.size[u];
        Line {
            axis,
            first_node,
            crossings,
        }
    };
    crossed.map(line).collect()
}

pub struct Crossings {
    lattice: Lattice,
    lines: Vec<Line>,
}

impl Crossings {
    pub fn new(mesh: &RepairedMesh, lattice: Lattice) -> Self {
        let lines = (0..3).flat_map(|axis| lines_along(axis, mesh, lattice));
        Self {
            lattice,
            lines: lines.collect(),
        }
    }

    /// The nodes whose winding number is not 0. The solids are closed, so it is the signed count
    /// of the crossings before the node.
    pub fn wound_nodes(&self) -> Vec<bool> {
        let mut is_inside = vec![false; self.lattice.node_count()];
        for line in self.lines.iter().filter(|line| line.axis == 0) {
            let mut winding = 0;
            for pair in line.crossings.windows(2) {
                winding += pair[0].winding;
                let [from, to] = [0, 1].map(|end| self.lattice.index(line.node_before(&pair[end])));
                is_inside[from + 1..to + 1].fill(winding != 0);
            }
        }
        is_inside
    }

    /// The nodes that cannot be reached from outside. This also finds the inside of a solid whose
    /// patches touch without sharing their edges.
    pub fn sealed_nodes(&self) -> Vec<bool> {
        let lattice = self.lattice;
        // A bit for each axis along which the way to the next node is barred.
        let mut barred = vec![0u8; lattice.node_count()];
        for line in &self.lines {
            for crossing in &line.crossings {
                barred[lattice.index(line.node_before(crossing))] |= 1 << line.axis;
            }
        }
        let strides = lattice.strides();
        let mut is_sealed = vec![true; lattice.node_count()];
        is_sealed[0] = false;
        let mut waiting = vec![0];
        // A step off a row's end lands on another of the outermost nodes, which are all outside.
        while let Some(index) = waiting.pop() {
            for (axis, stride) in strides.iter().enumerate() {
                let [before, after] = [usize::wrapping_sub(index, *stride), index + stride];
                for (next, gate) in [(before, before), (after, index)] {
                    if next < is_sealed.len() && is_sealed[next] && barred[gate] & 1 << axis == 0 {
                        is_sealed[next] = false;
                        waiting.push(next);
                    }
                }
            }
        }
        is_sealed
    }

    /// For each node, how far the surface beside it must move out to make its wall thick enough.
    pub fn thickening(&self, is_inside: &[bool]) -> Vec<f32> {
        let lattice = self.lattice;
        let mut thickening = vec![0.0f32; lattice.node_count()];
        for line in &self.lines {
            let step = UVec3::AXES[line.axis];
            let stride = lattice.strides()[line.axis];
            let index_before = |crossing: &Crossing| lattice.index(line.node_before(crossing));
            // A wall's crossings have no outside node between them.
            let is_one_wall = |a: &Crossing, b: &Crossing| {
                let mut between = (index_before(a)..index_before(b)).step_by(stride);
                between.all(|index| is_inside[index + stride])
            };
            for wall in line.crossings.chunk_by(is_one_wall) {
                let [entry, exit] = [wall[0], wall[wall.len() - 1]];
                let slant = entry.normal[line.axis].max(exit.normal[line.axis]);
                let lacking = MIN_HALF_THICKNESS - 0.5 * (exit.along - entry.along) * slant;
                let stands_free =
                    !is_inside[index_before(&entry)] && !is_inside[index_before(&exit) + stride];
                if lacking > 0.0 && stands_free && entry.normal.dot(exit.normal) > PARALLEL_COSINE {
                    // The corners of every cell that touches this stretch of the line.
                    let low = line.node_before(&entry) + step - 1;
                    for index in lattice.indices_between(low, line.node_before(&exit) + 1) {
                        thickening[index] = thickening[index].max(lacking);
                    }
                }
            }
        }
        thickening
    }
}
