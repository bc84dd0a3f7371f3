//! The user's choices that are about this run, and not about the scene.

use crate::engine::QueueMode;
use crate::gpu::PresentMode;
use crate::scene::{Address, Section};

#[derive(Default)]
pub struct Controls {
    pub paused: bool,
    pub queues: QueueMode,
    pub present_mode: PresentMode,
    pub target_fps: Option<f64>,
}

#[derive(Default)]
pub struct Visibility {
    pub all_hidden: bool,
    pub profiler: bool,
    pub help: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Play,
    List(Section),
    World,
    Look,
}

#[derive(Default)]
pub struct Selection {
    pub tab: Tab,
    /// A force, an emitter or a collider.
    pub block: Option<Address>,
}

impl Selection {
    /// The system whose blocks of a section are shown. `None` for a section that all share.
    pub fn owner_of(&self, section: Section) -> Option<usize> {
        section.belongs_to_system().then_some(0)
    }
}
