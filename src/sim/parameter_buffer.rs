//! One buffer and one upload for a system's uniforms: its `params`, its `model`,
//! and its solver's own.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;

use crate::gpu::{
    BUFFER_SLICE_ALIGNMENT, Bindings, Buffer, BufferSlice, Gpu, MAX_UNIFORM_BUFFERS,
    MAX_UNIFORM_BYTES, Op, Purpose, Resource,
};

pub const UPLOAD_PASS: &str = "upload parameters";

#[derive(Clone)]
pub struct ParameterBuffer(Buffer<u8>);

impl ParameterBuffer {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let bytes = MAX_UNIFORM_BUFFERS * MAX_UNIFORM_BYTES;
        Ok(Self(Buffer::new(gpu, "parameters", Purpose::Other, bytes)?))
    }

    pub fn begin_upload(&self) -> ParameterUpload {
        ParameterUpload {
            buffer: self.0.clone(),
            bytes: Vec::new(),
            uniforms: Vec::new(),
        }
    }
}

/// The buffer's contents for one run of steps.
pub struct ParameterUpload {
    buffer: Buffer<u8>,
    bytes: Vec<u8>,
    uniforms: Vec<(&'static str, BufferSlice)>,
}

impl ParameterUpload {
    /// Adds a uniform under the name of its variable in the shader.
    pub fn add<T: Pod>(&mut self, name: &'static str, table: &[T]) {
        assert!(
            size_of_val(table) <= MAX_UNIFORM_BYTES,
            "`{name}` is too long"
        );
        let offset = self.bytes.len().next_multiple_of(BUFFER_SLICE_ALIGNMENT);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytemuck::cast_slice(table));
        // The shader's array may be longer than this run needs, so the whole range is bound.
        self.uniforms
            .push((name, self.buffer.slice(offset, MAX_UNIFORM_BYTES)));
    }

    pub fn op(&self) -> Op {
        Op::write(UPLOAD_PASS, &self.buffer, &self.bytes)
    }
}

impl Bindings for ParameterUpload {
    fn find(&self, name: &str) -> Option<Resource> {
        self.uniforms.find(name)
    }
}
