//! Gathers what an SVG has that is not drawn. resvg reports some of that through `log`, and passes
//! over the rest in silence.

use std::cell::RefCell;
use std::collections::BTreeSet;

use resvg::usvg::roxmltree::{Document, Node};

use crate::formats::artwork::excerpt;

/// Markers within markers multiply without limit while the file is parsed.
pub const NO_NESTED_MARKERS: &str = "marker, marker * { marker-start: none !important; \
    marker-mid: none !important; marker-end: none !important }";

thread_local! {
    /// Each drawing has a thread of its own.
    static OMISSIONS: RefCell<BTreeSet<String>> = RefCell::default();
}

pub fn note(omission: String) {
    OMISSIONS.with_borrow_mut(|omissions| omissions.insert(omission));
}

/// What this thread has noted.
pub fn take() -> BTreeSet<String> {
    OMISSIONS.take()
}

struct Listener;

impl log::Log for Listener {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        let target = metadata.target();
        // Missing glyphs have a note of their own.
        (target.starts_with("usvg") || target.starts_with("resvg"))
            && target != "usvg::text::layout"
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let message = record.args().to_string().replace(" ''", "");
            let message = message.trim_end_matches(" Skipped.").trim_end_matches('.');
            note(format!("a faulty part ({})", excerpt(message)));
        }
    }

    fn flush(&self) {}
}

pub fn start_listening() {
    // It fails when an earlier drawing has set it.
    if log::set_logger(&Listener).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// Notes the elements that resvg ignores.
pub fn note_unsupported(document: &Document) {
    for element in document.descendants().filter(Node::is_element) {
        let name = element.tag_name().name();
        let parent_name = element
            .parent_element()
            .map(|parent| parent.tag_name().name());
        match name {
            // A switch falls back to its next child.
            "foreignObject" if parent_name == Some("switch") => {}
            "foreignObject" | "flowRoot" | "meshgradient" | "hatch" | "video" | "canvas"
            | "iframe" | "script" | "font" => note(format!("<{name}> elements")),
            "animate" | "animateColor" | "animateMotion" | "animateTransform" | "set" => {
                note("its animation".into());
            }
            "style" if element.text().is_some_and(|css| css.contains("@import")) => {
                note("the style sheets that it imports".into());
            }
            "use" => {
                let href = element.attributes().find(|key| key.name() == "href");
                if let Some(href) = href.filter(|href| !href.value().trim().starts_with('#')) {
                    note(format!("\"{}\" in another file", excerpt(href.value())));
                }
            }
            "marker" if element.children().any(has_marker) => {
                note("markers within markers".into());
            }
            _ => {}
        }
    }
}

fn has_marker(element: Node) -> bool {
    element.attributes().any(|attribute| {
        let is_about_markers = attribute.name().starts_with("marker")
            || (attribute.name() == "style" && attribute.value().contains("marker"));
        is_about_markers && attribute.value().contains("url(")
    })
}
