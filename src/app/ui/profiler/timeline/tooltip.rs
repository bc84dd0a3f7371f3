//! Says what is under the pointer in the timeline.

use egui::{TextWrapMode, Ui};

use super::bars::{Bar, Content};
use super::picture::{Subject, Target, system_name};
use crate::app::ui::status::RunningSystem;
use crate::app::ui::theme;
use crate::profile::SemaphoreWait;

pub fn show(ui: &mut Ui, target: &Target, systems: &[RunningSystem]) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
    match &target.subject {
        Subject::Frame { number, frame_ms } => {
            ui.label(format!("Frame {number}: {}", duration(*frame_ms)));
        }
        Subject::Overlap => {
            ui.label(format!(
                "Both queues work: {}",
                duration(target.time.length())
            ));
        }
        Subject::Bar(bar) => describe_bar(ui, bar, systems),
        Subject::Wait(wait) => describe_wait(ui, wait),
    }
    ui.label(theme::small(
        "Double-click to fit, scroll to zoom, drag to pan.",
    ));
}

fn duration(ms: f64) -> String {
    if ms < 0.1 {
        format!("{:.1} µs", 1000.0 * ms)
    } else {
        format!("{ms:.3} ms")
    }
}

fn describe_bar(ui: &mut Ui, bar: &Bar, systems: &[RunningSystem]) {
    let ms = bar.time.length();
    let mut facts = vec![format!("frame {}", bar.frame)];
    let name_of = |system| system_name(systems, system).to_owned();
    let title = match bar.content {
        Content::System(system) => name_of(system),
        Content::Step { step, system } => {
            facts.extend(system.map(name_of));
            format!("Stepping to state {step}")
        }
        Content::Draw(step) => format!("Drawing state {step}"),
        Content::Merged(count) => format!("{count} bars, too narrow to tell apart"),
        Content::Span {
            name,
            system,
            step,
            bytes,
        } => {
            facts.extend(system.map(name_of));
            facts.extend(step.map(|step| format!("step {step}")));
            if bytes > 0 && ms > 0.0 {
                facts.push(format!("{:.0} GB/s", bytes as f64 / ms * 1e-6));
            }
            name.into()
        }
    };
    ui.label(format!("{title}: {}", duration(ms)));
    ui.label(theme::small(facts.join(", ")).color(theme::TEXT));
}

fn describe_wait(ui: &mut Ui, wait: &SemaphoreWait) {
    let waiter = wait.waiter.name();
    let signaller = wait.signaller.name();
    ui.label(format!(
        "The {waiter} waits for value {} of the {signaller}",
        wait.value
    ));
    let outcome = if wait.blocked_ms > 0.0 {
        theme::small(format!("It was blocked for {}.", duration(wait.blocked_ms)))
            .color(theme::ERROR)
    } else {
        let lead = duration(wait.resumed - wait.signalled);
        theme::small(format!(
            "It was not blocked: the signal came {lead} earlier."
        ))
        .color(theme::TEXT)
    };
    ui.label(outcome);
}
