//! Refuses an SVG that would take too long even to parse: one whose references multiply, or one with
//! a very long line of text.

use std::collections::HashMap;

use resvg::usvg::DEFAULT_MAX_DEPTH;
use resvg::usvg::roxmltree::{Document, Node, NodeId};

use crate::formats::Problem;
use crate::formats::artwork::lettering::MAX_CHARACTERS;

/// Counting an element again for each reference to it.
const MAX_EXPANDED_ELEMENTS: u64 = 20_000_000;

pub fn check(document: &Document) -> Result<(), Problem> {
    let is_lettering = |node: &Node| {
        let parent = node.parent_element().map(|parent| parent.tag_name().name());
        node.is_text() && matches!(parent, Some("text" | "tspan" | "textPath"))
    };
    let mut lines = document.descendants().filter(is_lettering);
    if lines.any(|line| line.text().unwrap_or_default().trim().chars().count() > MAX_CHARACTERS) {
        return Err(format!(
            "a line of its text is past the limit of {MAX_CHARACTERS} characters"
        ));
    }
    let nodes = document.descendants();
    let mut expansion = Expansion {
        by_id: nodes
            .filter_map(|node| Some((node.attribute("id")?, node)))
            .collect(),
        sizes: HashMap::new(),
    };
    expansion.size_of(document.root_element(), 0).map(drop)
}

struct Expansion<'a, 'source> {
    by_id: HashMap<&'a str, Node<'a, 'source>>,
    /// For the elements that have an id.
    sizes: HashMap<NodeId, u64>,
}

impl<'a, 'source> Expansion<'a, 'source> {
    /// The elements in this one and in all that it refers to.
    fn size_of(&mut self, element: Node<'a, 'source>, depth: u32) -> Result<u64, Problem> {
        if let Some(size) = self.sizes.get(&element.id()) {
            return Ok(*size);
        }
        if depth > DEFAULT_MAX_DEPTH {
            return Err(format!(
                "its elements are nested more than {DEFAULT_MAX_DEPTH} deep"
            ));
        }
        let has_id = element.has_attribute("id");
        // resvg ignores a circular reference.
        if has_id {
            self.sizes.insert(element.id(), 0);
        }
        let targets = references(element).filter_map(|id| self.by_id.get(id).copied());
        let targets: Vec<_> = targets.collect();
        let mut size = 1;
        for part in element.children().filter(Node::is_element).chain(targets) {
            size += self.size_of(part, depth + 1)?;
            if size > MAX_EXPANDED_ELEMENTS {
                return Err(format!(
                    "its references repeat its elements more than {} million times",
                    MAX_EXPANDED_ELEMENTS / 1_000_000
                ));
            }
        }
        if has_id {
            self.sizes.insert(element.id(), size);
        }
        Ok(size)
    }
}

/// The ids that an element draws, through `href="#id"` or `url(#id)`. A link draws nothing.
fn references<'a>(element: Node<'a, '_>) -> impl Iterator<Item = &'a str> {
    let is_link = element.tag_name().name() == "a";
    element.attributes().flat_map(move |attribute| {
        let value = attribute.value();
        let href = (attribute.name() == "href" && !is_link).then_some(value);
        let urls = value.split("url(").skip(1);
        let urls = urls.filter_map(|rest| Some(rest.split_once(')')?.0));
        href.into_iter()
            .chain(urls)
            .filter_map(|target| target.trim_matches([' ', '"', '\'']).strip_prefix('#'))
    })
}
