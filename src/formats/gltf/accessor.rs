//! A glTF accessor: a typed array within a buffer, of any number type, strided or sparse.

use glam::{DMat4, DVec3, DVec4};
use gltf::json::accessor::{ComponentType, sparse};
use gltf::json::buffer::View;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};

use super::Asset;
use crate::formats::Problem;
use crate::formats::scalar::{Encoding, Scalar};

/// Elements at a fixed stride, all known to lie within `bytes`.
#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    count: usize,
    scalar: Scalar,
}

/// What an array should hold.
#[derive(Clone, Copy)]
struct Layout {
    count: u64,
    components: usize,
    scalar: Scalar,
}

impl<'a> Elements<'a> {
    fn new(
        asset: &'a Asset,
        view: Index<View>,
        offset: u64,
        layout: Layout,
    ) -> Result<Self, Problem> {
        let view = asset.get(view, "buffer view")?;
        let bytes = asset
            .buffers
            .view(view)?
            .get(offset as usize..)
            .unwrap_or_default();
        let size = layout.components * layout.scalar.size();
        let stride = view.byte_stride.map_or(size, |stride| stride.0.max(size));
        let room = bytes
            .len()
            .checked_sub(size)
            .map_or(0, |after_first| after_first / stride + 1);
        if layout.count > room as u64 {
            return Err(format!(
                "an accessor claims {} elements, but its buffer view holds {room}; the file is damaged",
                layout.count
            ));
        }
        Ok(Self {
            bytes,
            stride,
            count: layout.count as usize,
            scalar: layout.scalar,
        })
    }

    fn get(&self, index: usize, component: usize) -> f64 {
        let offset = index * self.stride + component * self.scalar.size();
        self.scalar
            .decode(&self.bytes[offset..], Encoding::LittleEndian)
    }
}

/// Elements that replace some of an accessor's own.
struct Sparse<'a> {
    /// In rising order.
    indices: Elements<'a>,
    values: Elements<'a>,
}

impl<'a> Sparse<'a> {
    fn new(asset: &'a Asset, sparse: &sparse::Sparse, layout: Layout) -> Result<Self, Problem> {
        let sparse::Sparse {
            count,
            indices,
            values,
            ..
        } = sparse;
        let Checked::Valid(index_type) = &indices.component_type else {
            return Err("a sparse accessor's indices have an unknown type".into());
        };
        let index_layout = Layout {
            count: count.0,
            components: 1,
            scalar: scalar_of(index_type.0),
        };
        let value_layout = Layout {
            count: count.0,
            ..layout
        };
        Ok(Self {
            indices: Elements::new(
                asset,
                indices.buffer_view,
                indices.byte_offset.0,
                index_layout,
            )?,
            values: Elements::new(
                asset,
                values.buffer_view,
                values.byte_offset.0,
                value_layout,
            )?,
        })
    }

    /// Where in `values` an element is, by binary search.
    fn find(&self, index: usize) -> Option<usize> {
        let mut candidates = 0..self.indices.count;
        while !candidates.is_empty() {
            let middle = candidates.start.midpoint(candidates.end);
            match (self.indices.get(middle, 0) as usize).cmp(&index) {
                std::cmp::Ordering::Less => candidates.start = middle + 1,
                std::cmp::Ordering::Greater => candidates.end = middle,
                std::cmp::Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}

fn scalar_of(component_type: ComponentType) -> Scalar {
    match component_type {
        ComponentType::I8 => Scalar::I8,
        ComponentType::U8 => Scalar::U8,
        ComponentType::I16 => Scalar::I16,
        ComponentType::U16 => Scalar::U16,
        ComponentType::U32 => Scalar::U32,
        ComponentType::F32 => Scalar::F32,
    }
}

pub struct Accessor<'a> {
    pub count: usize,
    /// Without these, every element that is not in `sparse` is zero.
    dense: Option<Elements<'a>>,
    sparse: Option<Sparse<'a>>,
    /// The integer that stands for 1, if integers stand for fractions.
    unit: Option<f64>,
    scalar: Scalar,
}

impl<'a> Accessor<'a> {
    /// Refuses an accessor whose elements have fewer components than will be read.
    pub fn new(
        asset: &'a Asset,
        index: Index<json::Accessor>,
        needed_components: usize,
    ) -> Result<Self, Problem> {
        let accessor = asset.get(index, "accessor")?;
        let layout = match (&accessor.type_, &accessor.component_type) {
            (Checked::Valid(shape), Checked::Valid(component))
                if shape.multiplicity() >= needed_components =>
            {
                Layout {
                    count: accessor.count.0,
                    components: shape.multiplicity(),
                    scalar: scalar_of(component.0),
                }
            }
            _ => return Err(format!("accessor {index} has the wrong type for its use")),
        };
        if accessor.buffer_view.is_none() && accessor.sparse.is_none() {
            return Err(format!("accessor {index} has no data"));
        }
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let dense = accessor
            .buffer_view
            .map(|view| Elements::new(asset, view, offset, layout));
        let sparse = accessor
            .sparse
            .as_ref()
            .map(|sparse| Sparse::new(asset, sparse, layout));
        let unnormalized = Self {
            count: layout.count as usize,
            dense: dense.transpose()?,
            sparse: sparse.transpose()?,
            unit: None,
            scalar: layout.scalar,
        };
        Ok(if accessor.normalized {
            unnormalized.normalized()
        } else {
            unnormalized
        })
    }

    /// Reads integers as fractions of their largest value.
    pub fn normalized(self) -> Self {
        let unit = match self.scalar {
            Scalar::I8 => Some(i8::MAX.into()),
            Scalar::U8 => Some(u8::MAX.into()),
            Scalar::I16 => Some(i16::MAX.into()),
            Scalar::U16 => Some(u16::MAX.into()),
            _ => None,
        };
        Self { unit, ..self }
    }

    /// An element's first components. `index` must be below `count`.
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let replaced = self
            .sparse
            .as_ref()
            .and_then(|sparse| Some((sparse.values, sparse.find(index)?)));
        let Some((elements, index)) = replaced.or(self.dense.map(|dense| (dense, index))) else {
            return [0.0; N];
        };
        std::array::from_fn(|component| {
            let value = elements.get(index, component);
            self.unit.map_or(value, |unit| (value / unit).max(-1.0))
        })
    }

    pub fn vec3(&self, index: usize) -> DVec3 {
        DVec3::from_array(self.get(index))
    }

    pub fn vec4(&self, index: usize) -> DVec4 {
        DVec4::from_array(self.get(index))
    }

    pub fn matrix(&self, index: usize) -> DMat4 {
        DMat4::from_cols_array(&self.get(index))
    }
}
