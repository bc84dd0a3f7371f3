//! The profiler's right column, which shows one of several pages.

use egui::Ui;

use super::analysis::Analysis;
use super::table::Table;
use super::{cost_rows, pages, scrolling};
use crate::app::ui::canvas::TextCache;
use crate::app::ui::status::Measurements;

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Passes,
    Systems,
    Frames,
    Particles,
    Memory,
}

const PAGES: [(Page, &str); 5] = [
    (Page::Passes, "Passes"),
    (Page::Systems, "Systems"),
    (Page::Frames, "Frames"),
    (Page::Particles, "Particles"),
    (Page::Memory, "Memory"),
];

#[derive(Default)]
pub struct Details {
    page: Page,
    passes: Table,
    systems: Table,
}

impl Details {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        texts: &mut TextCache,
        analysis: &Analysis,
        measurements: &Measurements,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            for (page, name) in PAGES {
                ui.selectable_value(&mut self.page, page, name);
            }
        });
        let revision = analysis.revision;
        ui.push_id(self.page as usize, |ui| match self.page {
            Page::Passes => {
                let contents = || cost_rows::passes(analysis, measurements.copy_rate);
                self.passes.show(ui, texts, revision, contents);
            }
            Page::Systems => {
                let contents = || cost_rows::systems(&analysis.costs, &analysis.systems);
                self.systems.show(ui, texts, revision, contents);
            }
            Page::Frames => scrolling(ui, |ui| pages::frames(ui, &analysis.frame_times.histogram)),
            Page::Particles => scrolling(ui, |ui| {
                pages::particles(ui, &measurements.history.statistics)
            }),
            Page::Memory => scrolling(ui, |ui| pages::memory(ui, &measurements.memory)),
        });
    }
}
