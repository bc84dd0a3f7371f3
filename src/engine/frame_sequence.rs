//! Makes the frames of a video or of numbered pictures, for `render` and for the window's export.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::{Engine, FrameWriter};
use crate::render::Framing;

pub struct FrameSequence {
    pub framing: Framing,
    /// Frames in a simulated second. Frame n shows the moment n / `rate` after the start.
    pub rate: f64,
    /// Those that are written. Earlier ones are made too, since trails and exposure remember them.
    pub frames: RangeInclusive<u64>,
}

impl FrameSequence {
    /// `after_frame` is called for every frame from the first, and its error ends the sequence.
    pub fn render(
        &self,
        engine: &mut Engine,
        writer: &mut FrameWriter,
        mut after_frame: impl FnMut(&mut Engine) -> Result<()>,
    ) -> Result<()> {
        for frame in 1..=*self.frames.end() {
            engine.begin_frame()?;
            engine.advance_to(frame as f64 / self.rate)?;
            engine.show_newest();
            if self.frames.contains(&frame) {
                engine.draw(self.framing)?;
                writer.capture(engine, 1.0 / self.rate)?;
            } else {
                engine.skip_drawing(self.framing)?;
            }
            engine.end_frame();
            engine.log.finished.clear();
            after_frame(engine)?;
        }
        Ok(())
    }
}
