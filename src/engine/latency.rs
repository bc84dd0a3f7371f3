//! Follows input on its way to the screen: it is read, a batch of steps feels it, and a later frame
//! draws that batch's state.

/// The times at which input was read, of which only the mean is needed.
#[derive(Default)]
struct Readings {
    count: u32,
    sum_ms: f64,
}

impl Readings {
    fn take_from(&mut self, other: &mut Self) {
        let other = std::mem::take(other);
        self.count += other.count;
        self.sum_ms += other.sum_ms;
    }
}

#[derive(Default)]
pub struct InputTracker {
    unfelt: Readings,
    in_batch: Readings,
    in_front_slot: Readings,
    in_shown_slot: Readings,
}

impl InputTracker {
    pub fn input_read(&mut self, time_ms: f64) {
        self.unfelt.count += 1;
        self.unfelt.sum_ms += time_ms;
    }

    pub fn batch_begun(&mut self) {
        self.in_batch.take_from(&mut self.unfelt);
    }

    pub fn slots_swapped(&mut self) {
        self.in_front_slot.take_from(&mut self.in_batch);
    }

    pub fn front_shown(&mut self) {
        self.in_shown_slot.take_from(&mut self.in_front_slot);
    }

    /// The mean time of the input that this drawing is the first to show.
    pub fn drawn(&mut self) -> Option<f64> {
        let Readings { count, sum_ms } = std::mem::take(&mut self.in_shown_slot);
        (count > 0).then(|| sum_ms / f64::from(count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Frames are 10 ms apart. Each says whether it begins a batch, and whether it ends one.
    fn inputs_drawn(frames: &[(bool, bool)]) -> Vec<Option<f64>> {
        let mut tracker = InputTracker::default();
        let mut drawn = Vec::new();
        for (index, (begins, ends)) in frames.iter().enumerate() {
            tracker.front_shown();
            tracker.input_read(10.0 * index as f64);
            if *begins {
                tracker.batch_begun();
            }
            if *ends {
                tracker.slots_swapped();
            }
            drawn.push(tracker.drawn());
        }
        drawn
    }

    #[test]
    fn input_shows_in_the_frame_after_the_end_of_the_first_batch_that_follows_it() {
        const STEP: (bool, bool) = (true, true);
        const NO_STEP: (bool, bool) = (false, false);
        assert_eq!(inputs_drawn(&[STEP; 3]), [None, Some(0.0), Some(10.0)]);
        assert_eq!(
            inputs_drawn(&[NO_STEP, STEP, NO_STEP, STEP, NO_STEP]),
            [None, None, Some(5.0), None, Some(25.0)]
        );
        // A long step has been recorded before the input of its later slices.
        assert_eq!(
            inputs_drawn(&[(true, false), (false, true), STEP, NO_STEP]),
            [None, None, Some(0.0), Some(15.0)]
        );
    }
}
