//! Copies a slot whose solver has reordered it back into id order.

use std::sync::Arc;

use anyhow::Result;

use super::state::Chunk;
use crate::gpu::{Bind, Buffer, Gpu, Kernel, Module, Op, bindings, shader_struct};

const WORDS_PER_VECTOR: u32 = 4;

shader_struct! {
    struct UnsortConstants {
        count: u32,
        words: u32,
    }
}

bindings! {
    struct UnsortBuffers<'a> {
        ids: &'a Buffer<u32>,
        sorted: &'a dyn Bind,
        by_id: &'a dyn Bind,
    }
}

/// Builds its kernel when it is first needed, and keeps it.
#[derive(Default)]
pub struct Unsort(Option<Kernel<UnsortConstants>>);

impl Unsort {
    pub fn ops(
        &mut self,
        gpu: &Arc<Gpu>,
        ids: &Buffer<u32>,
        from: &Chunk,
        to: &Chunk,
    ) -> Result<Vec<Op>> {
        let kernel = match &self.0 {
            Some(kernel) => kernel,
            None => self
                .0
                .insert(Module::new(gpu, 128, "#include sim/unsort")?.kernel("unsort")?),
        };
        let count = from.len();
        let unsort = |sorted: &dyn Bind, by_id: &dyn Bind, words| {
            let kernel = kernel.bind(&[&UnsortBuffers { ids, sorted, by_id }]);
            kernel.over(count, &UnsortConstants { count, words })
        };
        let mut ops = vec![
            unsort(&from.positions, &to.positions, WORDS_PER_VECTOR),
            unsort(&from.velocities, &to.velocities, WORDS_PER_VECTOR),
        ];
        for (from, to) in from.attributes.iter().zip(&to.attributes) {
            ops.push(unsort(&from.buffer, &to.buffer, from.attribute.words));
        }
        Ok(ops)
    }
}
