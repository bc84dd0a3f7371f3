//! The side panel: the scene's name and transport on top, its controls in tabs, and the frame times below.

use egui::{Align, Button, Layout, RichText, Ui};

use super::commands::{self, FILE, VIEW};
use super::{Action, Purpose, Workspace, blocks, charts, life, theme, widgets};
use crate::engine::QueueMode;
use crate::gpu::{PresentMode, SecondQueue};
use crate::profile::statistics::fps;
use crate::scene::{Entry, Section};

const WIDTH: f32 = 364.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    Play,
    List(Section),
    World,
    Look,
}

const TABS: [(Tab, &str); 6] = [
    (Tab::Play, "Play"),
    (Tab::List(Section::Force), "Forces"),
    (Tab::List(Section::Emitter), "Emitters"),
    (Tab::List(Section::Collider), "Colliders"),
    (Tab::World, "World"),
    (Tab::Look, "Look"),
];

pub fn show(root: &mut Ui, workspace: &mut Workspace) {
    egui::Panel::left("panel")
        .exact_size(WIDTH)
        .resizable(false)
        .frame(theme::panel())
        .show(root, |ui| {
            header(ui, workspace);
            egui::Panel::bottom("frame times")
                .frame(egui::Frame::new().inner_margin(egui::Margin {
                    top: 7,
                    ..Default::default()
                }))
                .show(ui, |ui| footer(ui, workspace));
            egui::ScrollArea::vertical()
                .id_salt(format!("{:?}", workspace.tab))
                .auto_shrink(false)
                .show(ui, |ui| match workspace.tab {
                    Tab::Play => play(ui, workspace),
                    Tab::List(section) => blocks::show(ui, workspace, section),
                    Tab::World => world(ui, workspace),
                    Tab::Look => look(ui, workspace),
                });
        });
}

fn header(ui: &mut Ui, workspace: &mut Workspace) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            commands::HELP.button(ui, Button::new("?"), workspace);
            ui.menu_button("View", |ui| view_menu(ui, workspace));
            ui.menu_button("File", |ui| file_menu(ui, workspace));
            let document = &workspace.document;
            let title = RichText::new(format!(
                "{}{}",
                document.title(),
                if document.is_unsaved() { " •" } else { "" }
            ))
            .heading()
            .color(egui::Color32::WHITE);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(egui::Label::new(title).truncate())
            });
        });
    });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let icon = |face| Button::new(face).min_size(egui::vec2(30.0, 24.0));
        commands::PAUSE.button(
            ui,
            icon(if workspace.controls.paused {
                "▶"
            } else {
                "⏸"
            })
            .selected(workspace.controls.paused),
            workspace,
        );
        commands::STEP.button(ui, icon("⏭"), workspace);
        commands::RESTART.button(ui, icon("⟲"), workspace);
        commands::RECORD.button(
            ui,
            icon("⏺").selected(workspace.machine.recorded_frames.is_some()),
            workspace,
        );
        ui.add_space(4.0);
        ui.label(RichText::new(format!("{:.2} s", workspace.machine.time)).monospace())
            .on_hover_text("Simulated time");
        if workspace.machine.is_slow && !workspace.controls.paused {
            ui.label(theme::small("slow motion"))
                .on_hover_text("The device cannot take all the steps that real time needs.");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add_enabled_ui(workspace.document.can_redo(), |ui| {
                commands::REDO.button(ui, icon("⮫"), workspace)
            });
            ui.add_enabled_ui(workspace.document.can_undo(), |ui| {
                commands::UNDO.button(ui, icon("⮪"), workspace)
            });
        });
    });
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        (
            ui.spacing_mut().item_spacing.x,
            ui.spacing_mut().button_padding.x,
        ) = (1.0, 8.0);
        TABS.into_iter()
            .for_each(|(tab, name)| drop(ui.selectable_value(&mut workspace.tab, tab, name)));
    });
    ui.separator();
}

fn file_menu(ui: &mut Ui, workspace: &mut Workspace) {
    FILE[0].menu_item(ui, workspace);
    ui.add_enabled_ui(!workspace.settings.recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in &workspace.settings.recent {
                if ui
                    .button(path.file_name().unwrap_or_default().to_string_lossy())
                    .on_hover_text(path.display().to_string())
                    .clicked()
                {
                    workspace
                        .actions
                        .push(Action::File(Purpose::Open, path.clone()));
                }
            }
        })
    });
    FILE[1..]
        .iter()
        .for_each(|command| command.menu_item(ui, workspace));
}

fn view_menu(ui: &mut Ui, workspace: &mut Workspace) {
    VIEW.iter()
        .for_each(|command| command.menu_item(ui, workspace));
    ui.separator();
    ui.checkbox(&mut workspace.settings.handles, "Handles in the viewport");
    ui.menu_button("Fullscreen on", |ui| {
        for (index, name) in workspace.machine.monitors.iter().enumerate() {
            workspace.actions.extend(
                ui.button(format!("{index}: {name}"))
                    .clicked()
                    .then_some(Action::Fullscreen(Some(index))),
            );
        }
    });
    ui.menu_button("UI scale", |ui| {
        for scale in [0.75, 1.0, 1.25, 1.5, 2.0] {
            if ui
                .radio(
                    ui.ctx().zoom_factor() == scale,
                    format!("{}%", scale * 100.0),
                )
                .clicked()
            {
                ui.ctx().set_zoom_factor(scale);
            }
        }
    });
    ui.menu_button("Frame-rate target", |ui| {
        for target in [None, Some(15.0), Some(30.0), Some(60.0), Some(120.0)] {
            ui.radio_value(
                &mut workspace.controls.target_fps,
                target,
                target.map_or("Off".into(), |fps| format!("{fps} fps")),
            );
        }
    });
}

/// The count applies when the drag ends, since each new count is an allocation.
fn count_row(ui: &mut Ui, workspace: &mut Workspace) {
    let (id, scene) = (ui.id().with("count"), &workspace.document.scene);
    let shown = scene[Section::Particles]
        .entry("count")
        .expect("the table has it");
    let mut entry = Entry {
        value: ui
            .data(|data| data.get_temp::<f64>(id))
            .map_or(shown.value.clone(), Into::into),
        ..shown.clone()
    };
    ui.add_enabled_ui(!workspace.document.has_loaded_particles(), |ui| {
        super::rows::row(ui, &mut entry, 0.0)
    });
    let count = entry.value.vector().x;
    if count != f64::from(scene.count()) && ui.input(|input| input.pointer.any_down()) {
        ui.data_mut(|data| data.insert_temp(id, count));
        return;
    }
    ui.data_mut(|data| data.remove::<f64>(id));
    if count != f64::from(scene.count()) {
        workspace.document.scene.rescale(count as u32);
    }
}

fn named_rows(ui: &mut Ui, workspace: &mut Workspace, section: Section, names: &[&str]) {
    ui.push_id(section, |ui| {
        super::rows::rows(
            ui,
            &mut workspace.document.scene[section],
            workspace.machine.time,
            |entry| names.contains(&entry.param.name.as_str()),
        )
    });
}

fn play(ui: &mut Ui, workspace: &mut Workspace) {
    if !workspace.document.scene.description().is_empty() {
        ui.label(RichText::new(workspace.document.scene.description()).color(theme::DIM));
    }
    ui.columns_const(|[left, right]| {
        commands::GALLERY.button(left, Button::new("Gallery"), workspace);
        commands::SURPRISE.button(right, Button::new("Surprise me"), workspace);
    });
    let scene = &workspace.document.scene;
    let pinned = |entry: &Entry| {
        entry.featured
            && entry.param.name != "count"
            && !["min", "max"].contains(&entry.param.name.as_str())
    };
    // A scene that pins nothing shows all its forces.
    let pins_any = scene
        .blocks()
        .any(|(_, block)| block.entries.iter().any(pinned));
    let shown: Vec<_> = scene
        .blocks()
        .filter(|(address, block)| {
            if pins_any {
                block.entries.iter().any(pinned)
            } else {
                address.section == Section::Force
            }
        })
        .map(|(address, _)| address)
        .collect();
    for address in shown {
        let Some(block) = workspace.document.scene.block_mut(address) else {
            continue;
        };
        theme::heading(
            ui,
            &if block.kind.name.is_empty() {
                address.section.key().into()
            } else {
                block.title()
            },
        );
        ui.push_id(address, |ui| {
            super::rows::rows(ui, block, workspace.machine.time, |entry| {
                !pins_any || pinned(entry)
            })
        });
    }
    model_extras(ui, workspace);
    theme::heading(ui, "Particles and time");
    count_row(ui, workspace);
    named_rows(ui, workspace, Section::Time, &["scale"]);
    theme::heading(ui, "Picture");
    named_rows(
        ui,
        workspace,
        Section::Look,
        &["color", "palette", "exposure", "bloom"],
    );
}

fn model_extras(ui: &mut Ui, workspace: &mut Workspace) {
    workspace
        .machine
        .warning
        .iter()
        .for_each(|warning| drop(ui.label(RichText::new(warning).color(theme::ERROR))));
    match workspace.document.scene.model() {
        "life" => life::editor(ui, &mut workspace.document.scene),
        "nbody" => charts::conservation(ui, &workspace.history.conservation),
        _ => {}
    }
}

fn world(ui: &mut Ui, workspace: &mut Workspace) {
    let time = workspace.machine.time;
    let section = |ui: &mut Ui, workspace: &mut Workspace, section: Section, heading| {
        theme::heading(ui, heading);
        let block = &mut workspace.document.scene[section];
        let before = block.clone();
        ui.push_id(section, |ui| {
            if section.has_kinds() {
                blocks::kind_row(ui, block, "Kind");
            }
            super::rows::rows(ui, block, time, |entry| entry.param.name != "count");
        });
        if section == Section::Bounds && block.vector("min").cmpge(block.vector("max")).any() {
            *block = before;
        }
    };
    section(ui, workspace, Section::Model, "Model");
    model_extras(ui, workspace);
    section(ui, workspace, Section::Particles, "Particles");
    count_row(ui, workspace);
    section(ui, workspace, Section::Bounds, "Bounds");
    section(ui, workspace, Section::Time, "Time");
    ui.label(theme::small(format!(
        "The step in use is {} s.",
        widgets::format_number(workspace.machine.dt)
    )));
    section(ui, workspace, Section::Top, "About");
}

fn look(ui: &mut Ui, workspace: &mut Workspace) {
    let (scene, time) = (&mut workspace.document.scene, workspace.machine.time);
    // `auto` has every style's rows; show only those of the style that it stands for.
    let style = format!("{:?}", crate::render::Style::of(scene)).to_lowercase();
    let suits = |entry: &Entry| {
        entry
            .param
            .when
            .iter()
            .all(|(name, values)| name != "style" || values.contains(&style))
    };
    super::rows::grouped_rows(ui, &mut scene[Section::Look], time, suits);
    theme::heading(ui, "Camera");
    ui.push_id("camera", |ui| {
        super::rows::rows(ui, &mut scene[Section::Camera], time, |_| true)
    });
}

fn footer(ui: &mut Ui, workspace: &mut Workspace) {
    let digest = &workspace.history.digest;
    ui.horizontal(|ui| {
        ui.label(
            RichText::new(format!("{:.0} fps", fps(digest.recent_ms)))
                .size(15.0)
                .color(egui::Color32::WHITE),
        );
        for (name, time, color) in [
            ("compute", digest.busy_ms[1], theme::COMPUTE),
            ("graphics", digest.busy_ms[2], theme::GRAPHICS),
        ] {
            ui.label(
                RichText::new(format!("{name} {time:.2} ms"))
                    .small()
                    .color(color),
            )
            .on_hover_text("GPU time a frame");
        }
    });
    if charts::frame_graph(ui, &workspace.history, 34.0, None)
        .0
        .on_hover_text("Frame times. Click for the profiler (P).")
        .clicked()
    {
        workspace.shows_profiler ^= true;
    }
    let (controls, machine) = (&mut workspace.controls, &workspace.machine);
    let second = machine.adapter.queues.compute;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.label(theme::small("Queues"));
        ui.add_enabled_ui(second != SecondQueue::None, |ui| {
            ui.selectable_value(&mut controls.queues, QueueMode::Async, "async")
                .on_hover_text("Step on a second queue while the first draws")
        });
        ui.selectable_value(&mut controls.queues, QueueMode::Single, "single")
            .on_hover_text("Step and draw on one queue");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let choice = widgets::choice(
                ui,
                92.0,
                &mut controls.present_mode,
                &machine.present_modes,
                |mode: PresentMode| mode.name().into(),
            );
            choice.on_hover_text("fifo waits for the display; mailbox and immediate run freely");
            ui.label(theme::small("Present"));
        });
    });
    ui.add(
        egui::Label::new(theme::small(format!(
            "{}: {}",
            machine.adapter.name.split(" (").next().unwrap_or_default(),
            second.describe()
        )))
        .truncate(),
    );
    if let Some(fps) = controls.target_fps {
        let (particles, scale) = machine.adapted;
        ui.label(theme::small(format!(
            "For {fps} fps: {} particles, at {:.0}% resolution",
            widgets::format_number(particles.into()),
            100.0 * scale
        )));
    } else if machine.adapter.is_software() {
        ui.horizontal(|ui| {
            ui.label(
                RichText::new("This is a software device, so it is slow.")
                    .small()
                    .color(theme::ACCENT),
            );
            if ui
                .small_button("Lighten")
                .on_hover_text("Sets a frame-rate target, which draws less")
                .clicked()
            {
                controls.target_fps = Some(30.0);
            }
        });
    }
}
