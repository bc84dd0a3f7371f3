//! What the window tells the panel. It comes up from the engine, and is never written into the document.

use glam::DVec3;

use super::history::History;
use crate::engine::HistoryStatus;
use crate::gpu::{Adapter, PresentMode, SecondQueue};
use crate::inputs::Drive;
use crate::sim::Remark;
use crate::sim::colliders::shown_bodies::LiveBody;

#[derive(Default)]
pub struct DeviceInfo {
    pub adapter: Adapter,
    /// What is wrong with the scene, and the limits that it has met while running.
    pub warnings: Vec<String>,
    /// On the files and the text that the emitters have loaded.
    pub shape_remarks: Vec<Remark>,
}

impl DeviceInfo {
    pub fn has_second_queue(&self) -> bool {
        self.adapter.queues.compute != SecondQueue::None
    }
}

#[derive(Default)]
pub struct DisplayInfo {
    pub present_modes: Vec<PresentMode>,
    pub monitors: Vec<String>,
    /// The index of the one that the main window is on.
    pub own_monitor: usize,
    /// Of the monitor that sets the pace, if the window system knows it.
    pub refresh_hz: Option<f64>,
    /// winit reports no dropped files on Wayland.
    pub takes_dropped_files: bool,
}

impl DisplayInfo {
    const USUAL_REFRESH_HZ: f64 = 60.0;

    /// The time that the display allows a frame.
    pub fn budget_ms(&self) -> f64 {
        1000.0 / self.refresh_hz.unwrap_or(Self::USUAL_REFRESH_HZ)
    }
}

/// The state of the run, as of this frame.
#[derive(Default)]
pub struct Playback {
    /// The playhead's. During a jump it is ahead of the picture's.
    pub time: f64,
    pub picture_time: f64,
    pub history: HistoryStatus,
    /// What is laid over the running scene.
    pub drive: Drive,
    /// Whether a jump has already taken several frames.
    pub is_jump_slow: bool,
    pub dt: f64,
    /// How far the camera has been moved from its target, to follow the particles.
    pub follow: DVec3,
    /// By their places among the colliders. It is empty in a scene without rigid bodies.
    pub bodies: Vec<Option<LiveBody>>,
    pub is_slow: bool,
    pub is_preparing: bool,
    pub is_touring: bool,
    /// Only while the tour leads.
    pub caption_opacity: Option<f32>,
    /// Only while recording.
    pub recorded_frames: Option<u64>,
    /// The count that runs, which the detail makes differ from the scene's.
    pub particle_count: u32,
    /// The size that is rendered, over the window's.
    pub render_scale: f64,
}

impl Playback {
    pub fn body(&self, collider: usize) -> Option<&LiveBody> {
        self.bodies.get(collider)?.as_ref()
    }

    pub fn is_recording(&self) -> bool {
        self.recorded_frames.is_some()
    }

    pub fn is_tour_leading(&self) -> bool {
        self.caption_opacity.is_some()
    }
}

#[derive(Default)]
pub struct Measurements {
    pub history: History,
    pub memory: MemoryUsage,
    pub scene_title: String,
    pub systems: Vec<RunningSystem>,
    /// In GB/s.
    pub copy_rate: Option<f64>,
    /// The values at the low and the high end of the palette.
    pub color_range: [f32; 2],
    /// Only while the queue modes are being compared.
    pub comparison_progress: Option<f32>,
    pub comparison_result: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct RunningSystem {
    pub name: String,
    /// The detail makes it differ from the scene's.
    pub count: u32,
}

#[derive(Default)]
pub struct MemoryUsage {
    pub bytes_by_purpose: Vec<(&'static str, u64)>,
    pub budget: u64,
}
