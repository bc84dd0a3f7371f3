//! Turns a crate's panic on a damaged file into a refusal.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::Problem;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a decoder that trusts its input. Keep our own code outside, where a panic still means a bug.
pub(super) fn guarded<T>(decode: impl FnOnce() -> T) -> Result<T, Problem> {
    static SILENCE_GUARDED_PANICS: Once = Once::new();
    SILENCE_GUARDED_PANICS.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                report(info);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);
    result.map_err(|_| "its data cannot be decoded; the file is damaged".into())
}
