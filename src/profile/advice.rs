//! The one setting that would help most, judged from the measured passes.

use super::costs::{Costs, PassKey};
use super::statistics::fps;
use super::{Activity, Pace, Verdict, cpu_span};

/// One system with this share of the particles' cost is named. Otherwise Detail lowers them all.
const DOMINANT_SHARE: f64 = 0.6;
/// Queues that overlap share the GPU, so they hide only about this part of the shorter one's work.
const HIDDEN_BY_ASYNC: f64 = 0.5;

/// The drawing passes that a setting removes or shortens, under the renderer's names for them.
pub struct DrawingPasses {
    /// Those whose cost follows the picture's size.
    pub per_pixel: &'static [&'static str],
    pub liquid: &'static [&'static str],
    pub trails: &'static str,
    pub bloom: &'static str,
    /// It meters the bloom's pyramid, which is then built even without bloom.
    pub auto_exposure: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// The count of every system.
    Detail,
    /// The count of the system with this name.
    Count(String),
    WindowSize,
    Bloom,
    Trails,
    LiquidLook,
    AsyncQueues,
    TimeScale,
    HidePanels,
}

impl Setting {
    /// The change whose saving is estimated, as the subject of a sentence.
    fn change(&self) -> String {
        let change = match self {
            Self::Count(system) => return format!("Halving the Count of {system}"),
            Self::Detail => "Lowering Detail to half the particles",
            Self::WindowSize => "A window with half the pixels",
            Self::Bloom => "Setting Bloom to 0",
            Self::Trails => "Setting Trail to 0",
            Self::LiquidLook => "A Style other than liquid",
            Self::AsyncQueues => "Switching Queues to async",
            Self::TimeScale => "Halving the Time scale",
            Self::HidePanels => "Hiding the panels (H)",
        };
        change.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Saving {
    pub setting: Setting,
    pub ms: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Advice {
    Change(Saving),
    /// The frames are on time, but only because steps are left out.
    SlowMotion(Saving),
    /// The work fits the display's budget.
    Headroom {
        work_ms: f64,
        budget_ms: f64,
        can_leave_vsync: bool,
    },
    /// No setting of the scene would help.
    OtherPresentMode {
        work_ms: f64,
    },
}

impl std::fmt::Display for Advice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Change(Saving { setting, ms }) => {
                let change = setting.change();
                let decimals = decimals_for(*ms);
                write!(
                    f,
                    "{change} would help most, and could save about {ms:.decimals$} ms a frame."
                )
            }
            Self::SlowMotion(Saving { setting, ms }) => {
                let change = setting.change();
                let decimals = decimals_for(*ms);
                write!(
                    f,
                    "The steps fall behind real time. {change} could free about {ms:.decimals$} ms a frame."
                )
            }
            Self::Headroom {
                work_ms,
                budget_ms,
                can_leave_vsync,
            } => {
                write!(
                    f,
                    "The busiest lane needs {work_ms:.1} of {budget_ms:.1} ms."
                )?;
                if *can_leave_vsync {
                    let rate = fps(*work_ms);
                    write!(f, " Another Present mode could give about {rate:.0} fps.")?;
                }
                Ok(())
            }
            Self::OtherPresentMode { work_ms } => {
                write!(
                    f,
                    "The busiest lane needs {work_ms:.1} ms. Try another Present mode, or fullscreen."
                )
            }
        }
    }
}

/// An estimate has about two digits.
fn decimals_for(ms: f64) -> usize {
    match ms {
        ..1.0 => 2,
        ..10.0 => 1,
        _ => 0,
    }
}

/// What runs, and what it was measured to cost.
pub struct Situation<'a> {
    pub verdict: Verdict,
    pub costs: &'a Costs,
    pub budget_ms: f64,
    pub system_names: &'a [&'a str],
    pub passes: &'a DrawingPasses,
    /// False once Detail runs as few particles as it ever does.
    pub can_thin: bool,
    /// The device has a second queue, and it is not in use.
    pub can_go_async: bool,
    pub can_leave_vsync: bool,
}

impl Situation<'_> {
    /// `None` if nothing was measured that a setting changes.
    pub fn advice(&self) -> Option<Advice> {
        let busy = &self.costs.busy;
        let work_ms = busy.busiest_lane_ms();
        let is_slow = self
            .costs
            .speed
            .is_some_and(|speed| speed < Pace::FULL_SPEED);
        match self.verdict {
            Verdict::Unknown => None,
            Verdict::Cpu | Verdict::Compute | Verdict::Graphics => self.for_busiest_lane(),
            // A frame that just misses one refresh waits for the next, and so leaves every lane idle.
            Verdict::Vsync if work_ms > self.budget_ms => self.for_busiest_lane(),
            Verdict::Vsync if is_slow && self.can_thin && busy.stepping_ms > busy.drawing_ms => {
                let saving = self.for_particles(|key| key.activity == Activity::Stepping);
                Some(Advice::SlowMotion(saving))
            }
            Verdict::Vsync => Some(Advice::Headroom {
                work_ms,
                budget_ms: self.budget_ms,
                can_leave_vsync: self.can_leave_vsync,
            }),
            Verdict::WindowSystem => Some(Advice::OtherPresentMode { work_ms }),
        }
    }

    fn for_busiest_lane(&self) -> Option<Advice> {
        let busy = &self.costs.busy;
        let savings = if busy.cpu_ms > busy.busiest_queue_ms() {
            self.cpu_savings()
        } else {
            self.gpu_savings()
        };
        let useful = savings.into_iter().filter(|saving| saving.ms > 0.0);
        let best = useful.max_by(|a, b| a.ms.total_cmp(&b.ms))?;
        Some(Advice::Change(best))
    }

    fn cpu_savings(&self) -> Vec<Saving> {
        let cpu_ms = |names: &[&str]| {
            let is_named =
                |key: &PassKey| key.activity == Activity::Host && names.contains(&key.name);
            self.costs.ms_where(is_named)
        };
        vec![
            saving(Setting::TimeScale, 0.5 * cpu_ms(&cpu_span::STEP_WORK)),
            saving(Setting::HidePanels, cpu_ms(&cpu_span::PANEL_WORK)),
        ]
    }

    fn gpu_savings(&self) -> Vec<Saving> {
        let busy = &self.costs.busy;
        // With two queues, only the busier one's passes make the frame longer.
        let limits = |key: &PassKey| match key.activity {
            Activity::Host | Activity::Waiting => false,
            _ if busy.compute_queue_ms == 0.0 => true,
            Activity::Stepping => busy.stepping_ms > busy.drawing_ms,
            Activity::Drawing => busy.stepping_ms <= busy.drawing_ms,
        };
        let ms_of = |names: &[&str]| {
            self.costs
                .ms_where(|key| limits(key) && names.contains(&key.name))
        };
        let mut savings = vec![
            saving(Setting::WindowSize, 0.5 * ms_of(self.passes.per_pixel)),
            saving(Setting::Trails, ms_of(&[self.passes.trails])),
            saving(Setting::LiquidLook, ms_of(self.passes.liquid)),
        ];
        if self.can_thin {
            savings.push(self.for_particles(limits));
        } else {
            let is_stepping = |key: &PassKey| limits(key) && key.activity == Activity::Stepping;
            let stepping_ms = self.costs.ms_where(is_stepping);
            savings.push(saving(Setting::TimeScale, 0.5 * stepping_ms));
        }
        if ms_of(&[self.passes.auto_exposure]) == 0.0 {
            savings.push(saving(Setting::Bloom, ms_of(&[self.passes.bloom])));
        }
        if self.can_go_async {
            let shorter_ms = busy.stepping_ms.min(busy.drawing_ms);
            savings.push(saving(Setting::AsyncQueues, HIDDEN_BY_ASYNC * shorter_ms));
        }
        savings
    }

    /// What half the particles would save of the passes that count.
    fn for_particles(&self, counts: impl Fn(&PassKey) -> bool) -> Saving {
        let follows_count = |key: &PassKey| {
            counts(key) && key.system.is_some() && !self.passes.per_pixel.contains(&key.name)
        };
        let total_ms = self.costs.ms_where(follows_count);
        for (index, name) in self.system_names.iter().enumerate() {
            let is_own = |key: &PassKey| follows_count(key) && key.system == Some(index as u8);
            let own_ms = self.costs.ms_where(is_own);
            if self.system_names.len() > 1 && own_ms > DOMINANT_SHARE * total_ms {
                return saving(Setting::Count(name.to_string()), 0.5 * own_ms);
            }
        }
        saving(Setting::Detail, 0.5 * total_ms)
    }
}

fn saving(setting: Setting, ms: f64) -> Saving {
    Saving { setting, ms }
}

#[cfg(test)]
mod tests;
