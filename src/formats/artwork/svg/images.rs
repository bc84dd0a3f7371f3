//! The pictures in an SVG: those that it holds, and the local, regular files that it names.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use resvg::usvg::{ImageHrefResolver, ImageKind, Options, Resolvers, roxmltree};

use super::{MAX_BYTES, expansion, font_choice, omissions, parse_xml, unpacked};
use crate::formats::Problem;
use crate::formats::artwork::{excerpt, fonts};
use crate::formats::linked::{self, LinkedFile};

/// For all the pictures together, each as often as it is used.
const MAX_TOTAL_BYTES: u64 = 512 << 20;
/// The media type for which resvg goes by the data.
const ANY_MEDIA_TYPE: &str = "text/plain";

pub struct Images {
    folder: PathBuf,
    total_bytes: AtomicU64,
}

impl Images {
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            total_bytes: AtomicU64::new(0),
        }
    }

    pub fn resolver(&self) -> ImageHrefResolver<'_> {
        ImageHrefResolver {
            resolve_data: Box::new(|_, data, options, resolvers| {
                let image = self.load(&data[..], options, resolvers);
                or_note(image, "an embedded picture")
            }),
            resolve_string: Box::new(|href, options, resolvers| {
                let file = or_note(self.open(href), "a picture")?;
                let image = self.load(file.into_reader(), options, resolvers);
                or_note(image, &format!("the picture \"{}\"", excerpt(href)))
            }),
        }
    }

    fn open(&self, href: &str) -> Result<LinkedFile, Problem> {
        LinkedFile::open(&self.folder, &local_path(href)?)
    }

    fn load(
        &self,
        source: impl std::io::Read,
        options: &Options,
        resolvers: &Resolvers,
    ) -> Result<ImageKind, Problem> {
        if self.total_bytes.load(Ordering::Relaxed) > MAX_TOTAL_BYTES {
            let limit = MAX_TOTAL_BYTES >> 20;
            return Err(format!("the pictures before it hold {limit} MiB already"));
        }
        let bytes = unpacked(source);
        let read = bytes.as_ref().map_or(MAX_BYTES, |bytes| bytes.len() as u64);
        self.total_bytes.fetch_add(read, Ordering::Relaxed);
        let bytes = bytes?;
        if let Ok(source) = std::str::from_utf8(&bytes)
            && let Ok(document) = parse_xml(source)
        {
            check_inner_drawing(&document)?;
        }
        let decode = ImageHrefResolver::default_data_resolver();
        let image = decode(ANY_MEDIA_TYPE, Arc::new(bytes), options, resolvers)
            .ok_or("it is not a PNG, JPEG, GIF, WebP or SVG")?;
        if let ImageKind::SVG(tree) = &image
            && let boxes = font_choice::boxes_in(tree)
            && !boxes.is_empty()
        {
            let characters = fonts::name_characters(&boxes);
            omissions::note(format!(
                "{characters} in a drawing within it, which show as boxes"
            ));
        }
        Ok(image)
    }
}

/// Holds an SVG within an SVG to the same limits, and notes what it will lack.
fn check_inner_drawing(document: &roxmltree::Document) -> Result<(), Problem> {
    expansion::check(document)?;
    omissions::note_unsupported(document);
    // As in a browser, such a drawing reads no files.
    for file in linked_files(document) {
        let name = excerpt(&file.to_string_lossy());
        omissions::note(format!(
            "the picture \"{name}\", which a drawing within it names"
        ));
    }
    Ok(())
}

fn or_note<T>(result: Result<T, Problem>, name: &str) -> Option<T> {
    result
        .map_err(|problem| omissions::note(format!("{name} ({problem})")))
        .ok()
}

fn local_path(href: &str) -> Result<PathBuf, Problem> {
    linked::local_path_of_uri(href.trim())
}

pub fn linked_files(document: &roxmltree::Document) -> Vec<PathBuf> {
    let is_image = |node: &roxmltree::Node| matches!(node.tag_name().name(), "image" | "feImage");
    let images = document.descendants().filter(is_image);
    images
        .flat_map(|image| image.attributes())
        .filter(|attribute| attribute.name() == "href")
        .filter_map(|href| local_path(href.value()).ok())
        .collect()
}
