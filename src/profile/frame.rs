//! The record of one finished frame: what the CPU and each queue did, and when.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    Cpu,
    Compute,
    Graphics,
}

impl Lane {
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Compute, Self::Graphics];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Compute => "compute queue",
            Self::Graphics => "graphics queue",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    /// The CPU's own work.
    Host,
    /// The CPU blocked, or a queue idle until a semaphore was signalled.
    Waiting,
    /// The compute queue's work, on whichever queue it ran.
    Stepping,
    Drawing,
}

/// Times are milliseconds since the engine started.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub name: &'static str,
    pub lane: Lane,
    pub activity: Activity,
    pub start: f64,
    pub end: f64,
    /// Read plus written, for a streaming pass; otherwise 0.
    pub bytes: u64,
    /// The system that a pass worked for. `None` for work that all share.
    pub system: Option<u8>,
    /// The world's step that a pass worked towards. One that takes several steps has the last.
    pub step: Option<u64>,
}

impl Span {
    pub fn duration(&self) -> f64 {
        self.end - self.start
    }

    pub fn is_pass(&self) -> bool {
        matches!(self.activity, Activity::Stepping | Activity::Drawing)
    }
}

/// One lane's wait for a value of a queue's timeline semaphore.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SemaphoreWait {
    pub signaller: Lane,
    pub value: u64,
    /// The end of the submit that signalled it, which may belong to an earlier frame.
    pub signalled: f64,
    pub waiter: Lane,
    /// When the waiter went on.
    pub resumed: f64,
    /// How long the waiter stood idle for it. 0 if the signal came first.
    pub blocked_ms: f64,
}

/// Something that a steady frame does not do, and that may have made this one late.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The engine took an edit of the scene.
    Edit,
    /// A scene was opened or restarted.
    Restart,
    /// So many pipelines were built during the frame, on any thread.
    Compile(u64),
    /// So many bytes of GPU memory were allocated during the frame, on any thread.
    Allocation(u64),
    /// The swapchain was made again, for a new size or present mode.
    Swapchain,
    /// The user asked for something slow, such as a "screenshot".
    Command(&'static str),
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Edit => "edit",
            Self::Restart => "restart",
            Self::Compile(_) => "compile",
            Self::Allocation(_) => "allocation",
            Self::Swapchain => "new swapchain",
            Self::Command(name) => name,
        }
    }
}

/// How well a frame followed the wall clock. Both are simulated seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// What the wall time since the last frame called for.
    pub due: f64,
    pub advanced: f64,
}

impl Pace {
    /// A lower speed is slow motion.
    pub const FULL_SPEED: f64 = 0.95;

    pub fn add(&mut self, other: Self) {
        self.due += other.due;
        self.advanced += other.advanced;
    }

    /// `None` if no time was due.
    pub fn speed(self) -> Option<f64> {
        (self.due > 0.0).then(|| self.advanced / self.due)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub number: u64,
    /// When the CPU began it.
    pub start: f64,
    /// From the end of the frame before to the end of this one.
    pub frame_ms: f64,
    pub steps: u64,
    pub simulated_seconds: f64,
    /// The world's step whose state it drew.
    pub drawn_step: u64,
    /// Zero offscreen, while paused, and during a warm-up.
    pub pace: Pace,
    /// From reading input to the end of this frame's drawing, if its state is the first that felt
    /// that input. For a state that felt several frames' input, it is their mean.
    pub latency_ms: Option<f64>,
    /// Whether the lanes share one clock. If not, each queue's spans start when it was submitted to.
    pub aligned: bool,
    /// Whether the driver lost some timestamps, so that passes' times are partly estimates.
    pub has_estimated_times: bool,
    /// Lane by lane, and in order of time within a lane.
    pub spans: Vec<Span>,
    /// Empty unless the lanes are aligned.
    pub waits: Vec<SemaphoreWait>,
    pub causes: Vec<Cause>,
}

/// A stretch of time, such as one in which a queue was busy without a gap.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    pub start: f64,
    pub end: f64,
}

impl Interval {
    pub fn length(&self) -> f64 {
        self.end - self.start
    }

    fn overlap(&self, other: &Self) -> f64 {
        (self.end.min(other.end) - self.start.max(other.start)).max(0.0)
    }
}

impl Frame {
    pub fn total(&self, activity: Activity) -> f64 {
        self.spans
            .iter()
            .filter(|span| span.activity == activity)
            .fold(0.0, |sum, span| sum + span.duration())
    }

    /// The part of [`Self::total`] that was for one system.
    pub fn total_for(&self, system: usize, activity: Activity) -> f64 {
        let is_wanted =
            |span: &&Span| span.activity == activity && span.system == Some(system as u8);
        self.spans
            .iter()
            .filter(is_wanted)
            .fold(0.0, |sum, span| sum + span.duration())
    }

    pub fn passes_on(&self, lane: Lane) -> impl Iterator<Item = &Span> {
        self.spans
            .iter()
            .filter(move |span| span.lane == lane && span.is_pass())
    }

    pub fn busy_intervals(&self, lane: Lane) -> Vec<Interval> {
        let mut intervals: Vec<Interval> = Vec::new();
        for pass in self.passes_on(lane) {
            match intervals.last_mut() {
                Some(last) if last.end == pass.start => last.end = pass.end,
                _ => intervals.push(Interval {
                    start: pass.start,
                    end: pass.end,
                }),
            }
        }
        intervals
    }

    /// The stretch that holds most of its work. Under vsync that is a small part of the frame.
    pub fn busiest_stretch(&self) -> Interval {
        /// An idle time of more than this part of all the work ends a stretch.
        const MAX_GAP: f64 = 0.3;
        let is_work = |span: &&Span| span.activity != Activity::Waiting;
        let mut work: Vec<&Span> = self.spans.iter().filter(is_work).collect();
        work.sort_by(|a, b| a.start.total_cmp(&b.start));
        let max_gap = MAX_GAP * work.iter().map(|span| span.duration()).sum::<f64>();

        let mut current = Interval {
            start: self.start,
            end: self.start,
        };
        let mut current_ms = 0.0;
        let mut busiest = current;
        let mut busiest_ms = 0.0;
        for span in work {
            if current_ms == 0.0 || span.start - current.end > max_gap {
                current.start = span.start;
                current_ms = 0.0;
            }
            current.end = current.end.max(span.end);
            current_ms += span.duration();
            if current_ms > busiest_ms {
                busiest = current;
                busiest_ms = current_ms;
            }
        }
        busiest
    }

    /// How long this frame's steps ran while the graphics queue was busy with any of the frames
    /// `around`.
    pub fn overlap<'a>(&self, around: impl IntoIterator<Item = &'a Frame>) -> Option<f64> {
        if !self.aligned {
            return None;
        }
        let drawing: Vec<_> = around
            .into_iter()
            .flat_map(|frame| frame.busy_intervals(Lane::Graphics))
            .collect();
        let mut total = 0.0;
        for step in self.busy_intervals(Lane::Compute) {
            for draw in &drawing {
                total += step.overlap(draw);
            }
        }
        Some(total)
    }
}

/// The frames on either side of one, whose work can overlap its own.
pub fn around(frames: &[Frame], index: usize) -> &[Frame] {
    &frames[indices_around(index, frames.len())]
}

/// As [`around`], for any list of `count` frames.
pub fn indices_around(index: usize, count: usize) -> std::ops::Range<usize> {
    index.saturating_sub(2)..count.min(index + 3)
}

/// Simulated time over the time that was due: 1 if the frames kept up with the wall clock.
/// `None` if none of them followed it.
pub fn speed<'a>(frames: impl IntoIterator<Item = &'a Frame>) -> Option<f64> {
    let mut total = Pace::default();
    for frame in frames {
        total.add(frame.pace);
    }
    total.speed()
}

/// Of those frames that showed new input.
pub fn latencies<'a>(frames: impl IntoIterator<Item = &'a Frame>) -> Vec<f64> {
    let frames = frames.into_iter();
    frames.filter_map(|frame| frame.latency_ms).collect()
}
