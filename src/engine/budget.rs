//! How much GPU time a window's frame gives to steps.

/// Steps get this much of each frame, or as long as drawing takes if that is more.
const USUAL_MS: f64 = 13.0;
/// Frames may stretch to this, which is 20 a second, if that keeps the scene in real time.
const LONGEST_REAL_TIME_FRAME_MS: f64 = 50.0;

/// For a warm-up, and for a scene that is in slow motion anyway.
pub fn usual_ms(drawing_ms: f64) -> f64 {
    USUAL_MS.max(drawing_ms)
}

/// `load` is the part of the wall time that real time's steps take.
pub fn live_ms(drawing_ms: f64, load: f64) -> f64 {
    // A longer frame has more steps due, so frames settle at this length.
    let real_time_frame_ms = drawing_ms / (1.0 - load);
    if load < 1.0 && real_time_frame_ms <= LONGEST_REAL_TIME_FRAME_MS {
        usual_ms(drawing_ms).max(LONGEST_REAL_TIME_FRAME_MS - drawing_ms)
    } else {
        usual_ms(drawing_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The speed and the frame time at which a window settles, on a 60 Hz display.
    fn settle(drawing_ms: f64, load: f64) -> (f64, f64) {
        let mut frame_ms: f64 = 1000.0 / 60.0;
        let mut speed = 0.0;
        for _ in 0..200 {
            let due_ms = load * frame_ms;
            let stepping_ms = due_ms.min(live_ms(drawing_ms, load));
            speed = stepping_ms / due_ms;
            frame_ms = (drawing_ms + stepping_ms).max(1000.0 / 60.0);
        }
        (speed, frame_ms)
    }

    #[test]
    fn frames_stretch_for_real_time_but_not_for_slow_motion() {
        assert_eq!(settle(1.0, 0.3), (1.0, 1000.0 / 60.0));
        let (speed, frame_ms) = settle(12.0, 0.7);
        assert!(speed == 1.0 && (frame_ms - 40.0).abs() < 1e-6);
        for hopeless in [0.99, 1.0, 30.0] {
            let (speed, frame_ms) = settle(2.0, hopeless);
            assert!(speed < 0.8 && frame_ms == 1000.0 / 60.0, "{hopeless}");
        }
    }
}
