//! What the recorder notes of each pass, so that its timestamps can be named when they come back.

/// Timestamps that one command buffer may write. Passes beyond that are timed as one.
pub(super) const QUERIES: u32 = 1024;

/// A pass whose end was timestamped. The first query holds the start of the first pass.
pub(super) struct TimedPass {
    pub name: &'static str,
    pub scope: Option<u8>,
    pub iteration: Option<u64>,
    pub bytes: u64,
}
