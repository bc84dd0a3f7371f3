//! The grid of a distance field. Lengths here are in voxels, and node `i` lies at coordinate `i`.

use glam::{I64Vec3, UVec3, Vec3};

/// The voxels between the mesh's bounding box and the outermost nodes.
pub const PADDING: u32 = 4;
/// Vertices are snapped to this many steps a voxel, which welds them and makes the tests of a
/// line against a triangle exact.
pub const STEPS_PER_VOXEL: i64 = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// The nodes along each axis.
    pub size: UVec3,
}

impl Lattice {
    pub fn node_count(self) -> usize {
        self.size.as_usizevec3().element_product()
    }

    /// How far apart neighbours along each axis lie in an array. x runs fastest.
    pub fn strides(self) -> [usize; 3] {
        let row = self.size.x as usize;
        [1, row, row * self.size.y as usize]
    }

    pub fn index(self, node: UVec3) -> usize {
        (node.x + self.size.x * (node.y + self.size.y * node.z)) as usize
    }

    pub fn node(self, index: usize) -> UVec3 {
        let index = index as u32;
        let row = index / self.size.x;
        UVec3::new(index % self.size.x, row % self.size.y, row / self.size.y)
    }

    pub fn centre(self) -> Vec3 {
        0.5 * (self.size - 1).as_vec3()
    }

    /// The indices of the corners of the cell round a point, with their trilinear weights.
    pub fn cell(self, point: Vec3) -> [(usize, f32); 8] {
        let low = point.as_uvec3().min(self.size - 2);
        let Vec3 { x, y, z } = point - low.as_vec3();
        let first = self.index(low);
        let [_, row, layer] = self.strides();
        let [near, far] = [first, first + layer];
        [
            (near, (1.0 - x) * (1.0 - y) * (1.0 - z)),
            (near + 1, x * (1.0 - y) * (1.0 - z)),
            (near + row, (1.0 - x) * y * (1.0 - z)),
            (near + row + 1, x * y * (1.0 - z)),
            (far, (1.0 - x) * (1.0 - y) * z),
            (far + 1, x * (1.0 - y) * z),
            (far + row, (1.0 - x) * y * z),
            (far + row + 1, x * y * z),
        ]
    }

    /// The indices of a box of nodes, both corners included.
    pub fn indices_between(self, low: UVec3, high: UVec3) -> impl Iterator<Item = usize> {
        let rows = (low.z..=high.z).flat_map(move |z| (low.y..=high.y).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| {
            self.index(UVec3::new(low.x, y, z))..=self.index(UVec3::new(high.x, y, z))
        })
    }
}

/// A snapped point, in voxels.
pub fn in_voxels(steps: I64Vec3) -> Vec3 {
    steps.as_vec3() / STEPS_PER_VOXEL as f32
}

/// Calls `work` with the first z and the nodes of each slab of layers, one slab on each core.
pub fn for_each_slab<T: Send>(
    lattice: Lattice,
    nodes: &mut [T],
    work: impl Fn(u32, &mut [T]) + Sync,
) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let layers = (lattice.size.z as usize).div_ceil(cores);
    let work = &work;
    std::thread::scope(|scope| {
        for (number, slab) in nodes.chunks_mut(layers * lattice.strides()[2]).enumerate() {
            scope.spawn(move || work((number * layers) as u32, slab));
        }
    });
}
