//! Makes closed, consistently wound solids and open sheets out of a file's triangles.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DVec3, I64Vec3, Vec3};

use super::lattice::{STEPS_PER_VOXEL, in_voxels};
use super::weld::{Link, edges, link, weld};

/// A hole is a mouth, such as a cup's, if its radius is more than this part of its shell's. On a
/// sphere that is a hole of 47 degrees across. Any smaller one is damage, and is closed.
const MOUTH_RADIUS: f64 = 0.4;
/// In square voxels. A smaller hole is a crack, which is not worth a note.
const CRACK_AREA: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [u32; 3],
    /// Whether it is part of an open surface, which has no inside.
    pub is_sheet: bool,
}

#[derive(Default)]
pub struct RepairedMesh {
    /// In steps of the lattice.
    pub vertices: Vec<I64Vec3>,
    pub triangles: Vec<Triangle>,
    pub closed_holes: usize,
    pub has_sheets: bool,
}

impl RepairedMesh {
    /// With `closes_mouths`, every hole is closed, however wide.
    pub fn new(
        vertices: impl Iterator<Item = I64Vec3>,
        triangles: &[[u32; 3]],
        closes_mouths: bool,
    ) -> Self {
        let (vertices, triangles) = weld(vertices, triangles);
        let mut mesh = Self {
            vertices,
            ..Default::default()
        };
        let links = link(mesh.vertices.len(), &triangles);
        let mut is_reversed = vec![None; triangles.len()];
        let mut shells = Vec::new();
        for seed in 0..triangles.len() {
            if is_reversed[seed].is_none() {
                let mut shell = Shell::grow(seed, &triangles, &links, &mut is_reversed);
                shell.measure(&mut mesh.vertices);
                shells.push(shell);
            }
        }
        let is_sheet = |shell: &Shell| shell.has_mouth() && !closes_mouths;
        let solids = shells.iter().filter(|shell| !is_sheet(shell));
        let largest = solids.max_by(|a, b| a.volume.abs().total_cmp(&b.volume.abs()));
        for shell in &shells {
            let is_cavity = largest.is_some_and(|outer| shell.is_cavity_of(outer));
            mesh.add(shell, is_sheet(shell), (shell.volume < 0.0) != is_cavity);
        }
        mesh
    }

    fn add(&mut self, shell: &Shell, is_sheet: bool, reverses: bool) {
        let holes = if is_sheet { &[][..] } else { &shell.holes };
        let caps = holes.iter().flat_map(|hole| &hole.cap);
        for &[a, b, c] in shell.triangles.iter().chain(caps) {
            let corners = if reverses { [a, c, b] } else { [a, b, c] };
            self.triangles.push(Triangle { corners, is_sheet });
        }
        self.closed_holes += holes.iter().filter(|hole| hole.area > CRACK_AREA).count();
        self.has_sheets |= is_sheet;
    }

    /// In voxels.
    pub fn corners(&self, triangle: &Triangle) -> [Vec3; 3] {
        (triangle.corners).map(|vertex| in_voxels(self.vertices[vertex as usize]))
    }
}

struct Hole {
    /// A fan from the middle of its rim.
    cap: Vec<[u32; 3]>,
    area: f64,
}

/// Linked triangles, all wound alike. Its measures are in voxels.
#[derive(Default)]
struct Shell {
    triangles: Vec<[u32; 3]>,
    /// Whether the file had them wound alike already.
    was_consistent: bool,
    /// Each edge that is run more often one way than the other, as from its lower vertex.
    rim: BTreeMap<[u32; 2], i32>,
    holes: Vec<Hole>,
    /// With the holes closed. It is negative if the faces point inwards.
    volume: f64,
    area: f64,
    low: DVec3,
    high: DVec3,
}

impl Shell {
    /// Takes all the triangles that `seed` is linked to, and winds them as it is wound.
    fn grow(
        seed: usize,
        triangles: &[[u32; 3]],
        links: &[[Option<Link>; 3]],
        is_reversed: &mut [Option<bool>],
    ) -> Self {
        let mut shell = Self {
            was_consistent: true,
            ..Default::default()
        };
        is_reversed[seed] = Some(false);
        let mut waiting = vec![(seed, false)];
        while let Some((triangle, reverses)) = waiting.pop() {
            let [a, b, c] = triangles[triangle];
            let wound = if reverses { [a, c, b] } else { [a, b, c] };
            shell.triangles.push(wound);
            shell.was_consistent &= !reverses;
            for ([from, to], link) in edges([a, b, c]).into_iter().zip(links[triangle]) {
                if let Some(link) = link {
                    let other = link.triangle as usize;
                    let wanted = reverses == link.agrees;
                    if is_reversed[other].is_none() {
                        is_reversed[other] = Some(wanted);
                        waiting.push((other, wanted));
                    }
                    // They differ along the seam of a one-sided surface.
                    if is_reversed[other] == Some(wanted) {
                        continue;
                    }
                }
                let runs = shell.rim.entry([from.min(to), from.max(to)]).or_default();
                *runs += if (from < to) != reverses { 1 } else { -1 };
            }
        }
        shell.rim.retain(|_, runs| *runs != 0);
        shell
    }

    /// The rim's edges, in groups that touch each other.
    fn rim_loops(&self) -> Vec<Vec<[u32; 2]>> {
        let mut onward = BTreeMap::<u32, Vec<u32>>::new();
        for (&[low, high], &runs) in &self.rim {
            let (from, to) = if runs > 0 { (low, high) } else { (high, low) };
            let copies = std::iter::repeat_n(to, runs.unsigned_abs() as usize);
            onward.entry(from).or_default().extend(copies);
        }
        let mut loops = Vec::new();
        while let Some(&start) = onward.keys().next() {
            let mut rim = Vec::new();
            let mut waiting = vec![start];
            while let Some(from) = waiting.pop() {
                for to in onward.remove(&from).unwrap_or_default() {
                    rim.push([from, to]);
                    waiting.push(to);
                }
            }
            loops.push(rim);
        }
        loops
    }

    /// Finds the holes, whose caps add to `vertices`, and the measures.
    fn measure(&mut self, vertices: &mut Vec<I64Vec3>) {
        let corners = |vertices: &[I64Vec3], triangle: &[u32; 3]| {
            triangle.map(|vertex| vertices[vertex as usize].as_dvec3() / STEPS_PER_VOXEL as f64)
        };
        let area_vector = |[a, b, c]: [DVec3; 3]| 0.5 * (b - a).cross(c - a);
        for rim in self.rim_loops() {
            let sum: I64Vec3 = rim.iter().map(|[from, _]| vertices[*from as usize]).sum();
            let middle = vertices.len() as u32;
            vertices.push(sum / rim.len() as i64);
            let cap: Vec<_> = rim.iter().map(|&[from, to]| [to, from, middle]).collect();
            let areas = cap.iter().map(|fan| area_vector(corners(vertices, fan)));
            let area = areas.sum::<DVec3>().length();
            self.holes.push(Hole { cap, area });
        }
        self.low = DVec3::MAX;
        self.high = DVec3::MIN;
        let caps = self.holes.iter().flat_map(|hole| &hole.cap);
        for triangle in self.triangles.iter().chain(caps) {
            let [a, b, c] = corners(vertices, triangle);
            let area = area_vector([a, b, c]);
            self.volume += area.dot(a) / 3.0;
            self.area += area.length();
            self.low = self.low.min(a).min(b).min(c);
            self.high = self.high.max(a).max(b).max(c);
        }
    }

    fn has_mouth(&self) -> bool {
        // A sphere's radius, and about that of a tube however long it is.
        let radius = 3.0 * self.volume.abs() / self.area.max(f64::MIN_POSITIVE);
        let is_mouth = |hole: &Hole| hole.area >= PI * (MOUTH_RADIUS * radius).powi(2);
        self.holes.iter().any(is_mouth)
    }

    /// A file marks a cavity by winding it against the solid that it lies in.
    fn is_cavity_of(&self, outer: &Self) -> bool {
        self.was_consistent
            && outer.was_consistent
            && self.volume * outer.volume < 0.0
            && self.low.cmpgt(outer.low).all()
            && self.high.cmplt(outer.high).all()
    }
}
