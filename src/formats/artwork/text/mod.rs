//! Text as points: the fonts, the runs that share one, and the lettering.

pub mod fonts;
pub(super) mod itemize;
pub mod lettering;
