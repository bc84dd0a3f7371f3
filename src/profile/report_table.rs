//! A report as text for a terminal.

use super::report::{Report, StartUp, SystemReport};

impl Report {
    pub fn table(&self) -> String {
        let mut sections = vec![self.heading(), self.summary(), self.passes_table()];
        if self.setup.systems.len() > 1 {
            sections.push(systems_table(&self.setup.systems));
        }
        sections.push(format!("{}\n", self.verdict));
        sections.join("\n")
    }

    fn heading(&self) -> String {
        let setup = &self.setup;
        let [width, height] = setup.size;
        format!(
            "{}: {} particles, {width}x{height}, {} queue mode\n{} ({}), Motefield {}\n",
            setup.scene,
            setup.particles,
            setup.queues,
            setup.device.name,
            setup.device.driver,
            setup.version,
        )
    }

    fn summary(&self) -> String {
        let frame = &self.frame_ms;
        let mut text = format!(
            "frames     {} at {:.1} fps; 1% low {:.1}, 0.1% low {:.1}, {} hitches\n",
            self.frames, self.fps, frame.low_1_percent_fps, frame.low_01_percent_fps, frame.hitches,
        );
        text += &format!(
            "frame      mean {:.4}, median {:.4}, p99 {:.4}, max {:.4} ms; variation {:.1}%\n",
            frame.mean,
            frame.median,
            frame.p99,
            frame.max,
            100.0 * frame.variation,
        );
        text += &format!(
            "step       {} for dt = {:.6} s; {} a simulated second\n",
            milliseconds(self.step_ms.median),
            self.setup.dt,
            milliseconds(self.ms_per_simulated_second),
        );
        text += &format!("CPU        {} a frame\n", milliseconds(self.cpu_ms.median));
        text += &format!("overlap    {} a frame\n", milliseconds(self.overlap_ms));
        text += &match self.setup.start_up_ms {
            Some(StartUp { driver, own, .. }) => format!(
                "start-up   {own:.0} ms to the first frame, besides the driver's {driver:.0}\n"
            ),
            None => "start-up   unknown\n".into(),
        };
        text += &format!("state      {}\n", self.setup.state_hash);
        text
    }

    fn passes_table(&self) -> String {
        let mut text = format!(
            "{:<22}{:<10}{:>10}{:>8}{:>9}\n",
            "pass", "queue", "median ms", "share", "GB/s"
        );
        for pass in &self.passes {
            let share = 100.0 * pass.mean_ms / self.frame_ms.mean;
            let rate = match pass.gigabytes_per_second {
                Some(rate) => format!("{rate:.0}"),
                None => String::new(),
            };
            text += &format!(
                "{:<22}{:<10}{:>10.4}{share:>7.0}%{rate:>9}\n",
                pass.name, pass.queue, pass.median_ms
            );
        }
        text
    }
}

fn milliseconds(time: Option<f64>) -> String {
    time.map_or("unknown".into(), |time| format!("{time:.4} ms"))
}

fn systems_table(systems: &[SystemReport]) -> String {
    let cell = |time: Option<f64>| time.map_or("unknown".into(), |time| format!("{time:.4}"));
    let mut text = format!(
        "{:<22}{:>10}{:>10}{:>10}\n",
        "system", "particles", "step ms", "draw ms"
    );
    for system in systems {
        text += &format!(
            "{:<22}{:>10}{:>10}{:>10}\n",
            system.name,
            system.particles,
            cell(system.step_ms),
            cell(system.draw_ms)
        );
    }
    text
}
