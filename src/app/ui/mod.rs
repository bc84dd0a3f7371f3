//! The panel and the viewport. They edit the [`Workspace`] and ask for [`Action`]s, and touch nothing else.
//! Start at `root.rs`, which hands each panel the state that it shows.

mod action;
mod animation;
mod blocks;
mod canvas;
mod charts;
mod commands;
mod curves;
mod custom;
mod detail;
mod events;
pub mod export;
mod file_dialog;
mod footer;
mod gallery;
mod grab;
mod handles;
mod help;
mod history;
mod keyboard;
mod life;
mod light;
mod loading;
mod look;
mod meshes;
mod notices;
mod overlays;
mod panel;
mod profiler;
mod root;
mod rows;
mod scope;
mod settings;
mod status;
mod system_bar;
mod tabs;
#[cfg(test)]
mod tests;
mod text_editors;
mod theme;
pub mod timeline;
mod view_state;
mod viewport;
mod widgets;
mod work_plot;
mod workspace;

pub use action::{Action, FileOperation, ScreenshotOptions};
pub use loading::loading_screen;
pub use notices::Notices;
pub use overlays::legend_system;
pub use root::show;
pub use settings::Settings;
pub use status::{MemoryUsage, Playback, RunningSystem};
pub use view_state::DetailSetting;
pub use workspace::Workspace;
