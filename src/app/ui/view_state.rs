//! The user's choices that are about this run, and not about the scene.

use super::action::FileOperation;
use crate::engine::QueueMode;
use crate::gpu::PresentMode;
use crate::scene::{Address, Detail, Scene, Section};

#[derive(Default)]
pub struct Controls {
    pub paused: bool,
    pub queues: QueueMode,
    pub present_mode: PresentMode,
    pub target_fps: Option<f64>,
    pub detail: DetailSetting,
}

/// The Detail control.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DetailSetting {
    pub detail: Detail,
    /// Whether the scene is one that may be fitted to the device.
    pub can_fit: bool,
    /// Whether the fit sets `detail`, and not the user.
    pub is_automatic: bool,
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
    Light,
}

impl Tab {
    /// Whether it edits the selected system.
    pub fn is_per_system(self) -> bool {
        matches!(
            self,
            Self::List(Section::Emitter) | Self::World | Self::Look
        )
    }
}

#[derive(Default)]
pub struct Selection {
    pub tab: Tab,
    /// A force, a collider, or an emitter of the selected system.
    pub block: Option<Address>,
    /// Whether the Look tab edits the scene's look, and not the selected system's.
    pub edits_scene_look: bool,
    /// What a card or a tab has asked the file dialog for.
    pub wanted_file: Option<FileOperation>,
    system: usize,
    /// Finds the system again when an undo or a reload has moved it.
    system_name: String,
}

impl Selection {
    /// Whether the panel shows the scene's parts, and not the Play tab.
    pub fn is_editing(&self) -> bool {
        self.tab != Tab::Play
    }

    pub fn system(&self) -> usize {
        self.system
    }

    /// The system whose blocks of a section are shown. `None` for a section that all share.
    pub fn owner_of(&self, section: Section) -> Option<usize> {
        section.belongs_to_system().then_some(self.system)
    }

    pub fn select_system(&mut self, scene: &Scene, index: usize) {
        self.system = index;
        self.system_name.clone_from(&scene.systems[index].name);
        self.block
            .take_if(|block| block.system.is_some_and(|owner| owner != index));
    }

    /// Also selects the block's system, and opens its tab.
    pub fn select_block(&mut self, scene: &Scene, address: Address) {
        if let Some(system) = address.system {
            self.select_system(scene, system);
        }
        self.block = Some(address);
        self.tab = Tab::List(address.section);
    }

    /// Makes the selection valid in a scene that may have changed in any way.
    pub fn follow(&mut self, scene: &Scene) {
        let nearest = self.system.min(scene.systems.len() - 1);
        let index = scene.system_named(&self.system_name).unwrap_or(nearest);
        self.select_system(scene, index);
        self.block
            .take_if(|block| block.index >= scene.section(block.system, block.section).len());
    }
}
