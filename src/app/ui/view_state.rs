//! The user's choices that are about this run, and not about the scene.

use super::action::FileOperation;
use crate::app::document::parts;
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
    Edit,
    Live,
}

/// What every scene has one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Page {
    World,
    Time,
    Camera,
    Light,
    Picture,
}

/// One entry of the scene's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    System(usize),
    /// An emitter, a force or a collider.
    Block(Address),
    Page(Page),
}

#[derive(Default)]
pub struct Selection {
    pub tab: Tab,
    /// A force, a collider, or an emitter of the selected system.
    pub block: Option<Address>,
    /// Whether a system's inspector shows its look, and not its model.
    pub shows_look: bool,
    pub shows_advanced: bool,
    /// What a row has asked the file dialog for.
    pub wanted_file: Option<FileOperation>,
    /// With neither this nor a block, the system itself is selected.
    page: Option<Page>,
    system: usize,
    /// Finds the system again when an undo or a reload has moved it.
    system_name: String,
}

impl Selection {
    /// Whether the panel shows the scene's parts, and not the Play tab.
    pub fn is_editing(&self) -> bool {
        self.tab == Tab::Edit
    }

    pub fn system(&self) -> usize {
        self.system
    }

    /// What the inspector shows.
    pub fn item(&self) -> Item {
        match (self.block, self.page) {
            (Some(address), _) => Item::Block(address),
            (None, None) => Item::System(self.system),
            (None, Some(page)) => Item::Page(page),
        }
    }

    /// The system whose blocks of a section are meant. `None` for a section that all share.
    pub fn owner_of(&self, section: Section) -> Option<usize> {
        section.belongs_to_system().then_some(self.system)
    }

    fn set_system(&mut self, scene: &Scene, index: usize) {
        self.system = index;
        self.system_name.clone_from(&scene.systems[index].name);
        self.block
            .take_if(|block| block.system.is_some_and(|owner| owner != index));
    }

    /// Also opens the Edit tab.
    pub fn select(&mut self, scene: &Scene, item: Item) {
        self.tab = Tab::Edit;
        self.block = None;
        self.page = None;
        match item {
            Item::System(index) => self.set_system(scene, index),
            Item::Page(page) => self.page = Some(page),
            Item::Block(address) => {
                if let Some(system) = address.system {
                    self.set_system(scene, system);
                }
                self.block = Some(address);
            }
        }
    }

    /// Also selects the block's system, and opens the Edit tab.
    pub fn select_block(&mut self, scene: &Scene, address: Address) {
        self.select(scene, Item::Block(address));
    }

    /// Makes the selection valid in a scene that may have changed in any way.
    pub fn follow(&mut self, scene: &Scene) {
        let nearest = self.system.min(scene.systems.len() - 1);
        let index = scene.system_named(&self.system_name).unwrap_or(nearest);
        self.set_system(scene, index);
        let is_empty = parts::has_no_particles(scene);
        self.block.take_if(|block| {
            block.index >= scene.section(block.system, block.section).len()
                || (is_empty && block.system.is_some())
        });
    }
}
