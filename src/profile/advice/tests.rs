use super::*;
use crate::profile::costs::CostLog;
use crate::profile::{Frame, Lane, Pace, Span};

/// One frame, to be judged as if every frame were like it.
struct Run {
    frame: Frame,
    vsync: bool,
    is_single: bool,
    can_thin: bool,
}

impl Run {
    fn new(frame_ms: f64) -> Self {
        let frame = Frame {
            frame_ms,
            ..Default::default()
        };
        let run = Self {
            frame,
            vsync: true,
            is_single: false,
            can_thin: true,
        };
        run.draw("upload light", None, 0.1)
    }

    fn with(mut self, activity: Activity, name: &'static str, system: Option<u8>, ms: f64) -> Self {
        let lane = match activity {
            Activity::Host | Activity::Waiting => Lane::Cpu,
            Activity::Stepping if !self.is_single => Lane::Compute,
            _ => Lane::Graphics,
        };
        self.frame.spans.push(Span {
            name,
            lane,
            activity,
            start: 0.0,
            end: ms,
            bytes: 0,
            system,
            step: None,
        });
        self
    }

    fn step(self, system: u8, ms: f64) -> Self {
        self.with(Activity::Stepping, "solve", Some(system), ms)
    }

    fn draw(self, name: &'static str, system: Option<u8>, ms: f64) -> Self {
        self.with(Activity::Drawing, name, system, ms)
    }

    fn advice(&self) -> Option<Advice> {
        let mut log = CostLog::default();
        log.add(&self.frame, None);
        let costs = log.costs();
        let situation = Situation {
            verdict: Verdict::of_busy_time(&costs.busy, self.vsync),
            costs: &costs,
            budget_ms: 16.0,
            system_names: &["Rockets", "Sparks"],
            passes: &crate::render::DRAWING_PASSES,
            can_thin: self.can_thin,
            can_go_async: self.is_single,
            can_leave_vsync: true,
        };
        situation.advice()
    }
}

fn change(setting: Setting, ms: f64) -> Option<Advice> {
    Some(Advice::Change(saving(setting, ms)))
}

#[test]
fn a_dominant_system_is_named_and_equal_ones_are_left_to_detail() {
    let uneven = Run::new(20.0).step(0, 2.0).step(1, 18.0);
    assert_eq!(
        uneven.advice(),
        change(Setting::Count("Sparks".into()), 9.0)
    );
    let even = Run::new(20.0).step(0, 10.0).step(1, 10.0);
    assert_eq!(even.advice(), change(Setting::Detail, 10.0));
}

#[test]
fn the_dearest_part_of_the_drawing_is_named() {
    let advice = |pass| {
        let run = Run::new(20.0).draw("splat", Some(0), 4.0);
        run.draw(pass, None, 16.0).advice()
    };
    assert_eq!(advice("bloom"), change(Setting::Bloom, 16.0));
    assert_eq!(advice("trails"), change(Setting::Trails, 16.0));
    assert_eq!(advice("shade liquid"), change(Setting::LiquidLook, 16.0));
    assert_eq!(advice("resolve"), change(Setting::WindowSize, 8.0));
}

#[test]
fn bloom_is_not_offered_while_auto_exposure_needs_its_pass() {
    let run = Run::new(20.0).draw("bloom", None, 18.0);
    let run = run.draw("auto exposure", None, 0.1);
    assert_eq!(run.advice(), change(Setting::WindowSize, 9.0));
}

#[test]
fn the_queue_with_time_to_spare_is_left_alone() {
    let run = Run::new(20.0).step(0, 10.0).step(1, 10.0);
    assert_eq!(
        run.draw("bloom", None, 15.0).advice(),
        change(Setting::Detail, 10.0)
    );
}

#[test]
fn async_is_offered_when_one_queue_does_two_like_jobs() {
    let mut run = Run::new(20.0);
    run.is_single = true;
    let run = run.step(0, 7.0).step(1, 3.0).draw("resolve", None, 9.0);
    let advice = run.advice().unwrap().to_string();
    assert!(advice.starts_with("Switching Queues to async"), "{advice}");
}

#[test]
fn a_busy_cpu_is_relieved_of_steps_or_of_the_panels() {
    let advice = |work| {
        Run::new(20.0)
            .with(Activity::Host, work, None, 18.0)
            .advice()
    };
    assert_eq!(advice("record steps"), change(Setting::TimeScale, 9.0));
    assert_eq!(advice("ui"), change(Setting::HidePanels, 18.0));
    assert_eq!(advice("record video"), None);
}

#[test]
fn under_vsync_the_present_mode_is_named_only_if_the_work_fits_and_keeps_up() {
    let fits = Run::new(16.0).step(0, 4.0).advice().unwrap();
    assert_eq!(
        fits.to_string(),
        "The busiest lane needs 4.0 of 16.0 ms. Another Present mode could give about 250 fps."
    );
    let misses = Run::new(32.0).draw("trails", Some(0), 18.0);
    assert_eq!(misses.advice(), change(Setting::Trails, 18.0));
    let mut slow = Run::new(16.0).step(0, 6.0).step(1, 6.0);
    slow.frame.pace = Pace {
        due: 2.0,
        advanced: 1.0,
    };
    assert_eq!(
        slow.advice(),
        Some(Advice::SlowMotion(saving(Setting::Detail, 6.0)))
    );
}

#[test]
fn no_setting_of_the_scene_is_blamed_when_the_window_system_holds_the_frames() {
    let mut run = Run::new(16.0).step(0, 4.0);
    run.vsync = false;
    let run = run.with(Activity::Waiting, cpu_span::WAIT_FOR_IMAGE, None, 15.0);
    assert_eq!(
        run.advice(),
        Some(Advice::OtherPresentMode { work_ms: 4.0 })
    );
}

#[test]
fn fewer_particles_are_not_offered_at_the_least_detail() {
    let mut run = Run::new(20.0).step(0, 18.0);
    run.can_thin = false;
    assert_eq!(run.advice(), change(Setting::TimeScale, 9.0));
}
