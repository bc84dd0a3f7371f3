//! The pictures in an SVG: those that it holds, and the local, regular files that it names.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use resvg::usvg::{ImageHrefResolver, ImageKind, Options, Resolvers, roxmltree};

use super::{MAX_BYTES, omissions, unpacked};
use crate::formats::artwork::excerpt;
use crate::formats::{Problem, linked};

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
                let file = self.open(href);
                let image = file.and_then(|file| self.load(file, options, resolvers));
                or_note(image, &format!("the picture \"{}\"", excerpt(href)))
            }),
        }
    }

    fn open(&self, href: &str) -> Result<std::fs::File, Problem> {
        let name = local_path(href).ok_or("it is a URL, and only local files are read")?;
        let path = self.folder.join(name);
        match std::fs::metadata(&path) {
            Err(_) => Err("there is no such file".into()),
            Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".into()),
            Ok(_) => std::fs::File::open(path).map_err(|error| error.kind().to_string()),
        }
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
        let decode = ImageHrefResolver::default_data_resolver();
        decode(ANY_MEDIA_TYPE, Arc::new(bytes?), options, resolvers)
            .ok_or_else(|| "it is not a PNG, JPEG, GIF, WebP or SVG".into())
    }
}

fn or_note(image: Result<ImageKind, Problem>, name: &str) -> Option<ImageKind> {
    image
        .map_err(|problem| omissions::note(format!("{name} ({problem})")))
        .ok()
}

fn local_path(href: &str) -> Option<PathBuf> {
    linked::local_path_of_uri(href.trim()).ok()
}

pub fn linked_files(document: &roxmltree::Document) -> Vec<PathBuf> {
    let is_image = |node: &roxmltree::Node| matches!(node.tag_name().name(), "image" | "feImage");
    let images = document.descendants().filter(is_image);
    images
        .flat_map(|image| image.attributes())
        .filter(|attribute| attribute.name() == "href")
        .filter_map(|href| local_path(href.value()))
        .collect()
}
