//! Decides what a jump back does about the user's edits. docs/time.md has the same rules as a table.

use crate::scene::Scene;

/// A key or a span that is less than this before the present, in simulated seconds, is meant for now.
const PRESENT_SECONDS: f64 = 0.5;

/// What the caller of a jump wants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edits {
    /// They happen again when they first did, if they have been played and leave the past alone.
    Replay,
    /// Those since the last jump come along, as into the next lap of a loop.
    Keep,
    /// The scene runs again as it is now.
    Rerun,
}

/// How a jump comes to its time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// As the journal says.
    Replay,
    /// The same, but the user's scene holds from there on.
    Branch,
    /// With the user's scene, from the start.
    Rerun,
}

/// An edit of keys or spans that lay in the past.
struct Retiming {
    /// The simulated time from which the run has had the new ones.
    holds_from: f64,
    before: Scene,
}

/// The user's earlier scenes that decide the route. So an edit that is undone counts for nothing.
#[derive(Default)]
pub struct RecentEdits {
    /// The one that the last step had, if it has been edited since.
    last_played: Option<Scene>,
    /// The one of the last jump, if it has been edited since.
    at_last_jump: Option<Scene>,
    retiming: Option<Retiming>,
}

impl RecentEdits {
    pub fn note_edit(&mut self, before: &Scene, after: &Scene, time: f64) {
        self.last_played.get_or_insert_with(|| before.clone());
        self.at_last_jump.get_or_insert_with(|| before.clone());
        if !after.has_same_timing_until(before, time - PRESENT_SECONDS) {
            let retiming = self.retiming.get_or_insert_with(|| Retiming {
                holds_from: time,
                before: before.clone(),
            });
            retiming.holds_from = time;
        }
    }

    pub fn note_step(&mut self) {
        self.last_played = None;
    }

    /// Whether an edit that no step has felt would have changed the past, in more than a slider's way.
    pub fn has_outdated_the_state(&self, scene: &Scene) -> bool {
        self.last_played.as_ref().is_some_and(|played| {
            played.count() != scene.count() || !played.differs_only_in_numbers(scene)
        })
    }

    /// For a jump back to `time`, while the user has `scene`.
    pub fn route(&mut self, wanted: Edits, scene: &Scene, time: f64) -> Route {
        let at_last_jump = self.at_last_jump.take();
        if let Some(Retiming { holds_from, before }) = &mut self.retiming
            && time < *holds_from
            && !scene.has_same_timing_until(before, *holds_from)
        {
            *holds_from = time;
            return Route::Rerun;
        }
        let earlier = match wanted {
            Edits::Replay => self.last_played.as_ref(),
            Edits::Keep => at_last_jump.as_ref(),
            Edits::Rerun => return Route::Rerun,
        };
        match earlier {
            None => Route::Replay,
            Some(earlier) if scene.equals_but_for_the_camera(earlier) => Route::Replay,
            Some(earlier) if scene.differs_only_in_numbers(earlier) => Route::Branch,
            Some(_) => Route::Rerun,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The routes of two jumps back to 2 s, after edits at 10 s.
    fn routes(edits: &[&str], is_played: bool, wanted: Edits) -> [Route; 2] {
        let text =
            "[[force]]\nkind = 'drag'\nanimate.coefficient.keys = [[0, 1], [20, 2], [30, 1]]";
        let mut scene = Scene::parse(text, "").unwrap();
        let mut recent = RecentEdits::default();
        for edit in edits {
            let edited = scene.with_settings(&[edit.to_string()]).unwrap();
            recent.note_edit(&scene, &edited, 10.0);
            scene = edited;
        }
        if is_played {
            recent.note_step();
        }
        [(); 2].map(|()| {
            let route = recent.route(wanted, &scene, 2.0);
            recent.note_step();
            route
        })
    }

    #[test]
    fn only_an_edit_that_is_meant_for_the_past_changes_it_and_only_once() {
        const FUTURE_KEY: &str = "force.0.animate.coefficient.keys=[[0, 1], [20, 2], [40, 1]]";
        const NEXT_KEY: &str = "force.0.animate.coefficient.keys=[[0, 1], [20, 3], [30, 1]]";
        const MUTE: &str = "force.0.muted=true";
        for (edits, is_played, wanted, route) in [
            (&["look.exposure=1"][..], true, Edits::Replay, Route::Replay),
            (&["look.exposure=1"], false, Edits::Replay, Route::Branch),
            (&["look.exposure=1"], true, Edits::Keep, Route::Branch),
            (&[MUTE], true, Edits::Replay, Route::Replay),
            (&[MUTE], false, Edits::Replay, Route::Rerun),
            (
                &[MUTE, "force.0.muted=false"],
                false,
                Edits::Replay,
                Route::Replay,
            ),
            (&[FUTURE_KEY], true, Edits::Replay, Route::Replay),
            (&[NEXT_KEY], true, Edits::Replay, Route::Rerun),
            (&["force.0.stop=12"], true, Edits::Replay, Route::Replay),
            (&["force.0.stop=5"], true, Edits::Replay, Route::Rerun),
        ] {
            assert_eq!(
                routes(edits, is_played, wanted),
                [route, Route::Replay],
                "{edits:?}"
            );
        }
    }
}
