//! When a value is read.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleTime {
    /// At no time, so without its animation.
    Steady,
    /// At a simulated time.
    At(f64),
    /// With every signal at this level, from 0 to 1, and other animations at time 0. A signal may
    /// have any level at any time, so the step is chosen for both its extremes.
    SignalLevel(f64),
}

impl SampleTime {
    /// The time at which oscillators and keyframes are sampled.
    pub fn seconds(self) -> Option<f64> {
        match self {
            Self::Steady => None,
            Self::At(time) => Some(time),
            Self::SignalLevel(_) => Some(0.0),
        }
    }
}

impl From<f64> for SampleTime {
    fn from(time: f64) -> Self {
        Self::At(time)
    }
}

impl From<Option<f64>> for SampleTime {
    fn from(time: Option<f64>) -> Self {
        time.map_or(Self::Steady, Self::At)
    }
}
