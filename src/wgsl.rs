//! The embedded shader sources, and the text that joins them.

use include_dir::{Dir, include_dir};

use crate::task::or_resume_panic;

static SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");

/// The file `shaders/<name>.wgsl`.
pub fn file(name: &str) -> &'static str {
    let file = SHADERS.get_file(format!("{name}.wgsl"));
    file.and_then(|file| file.contents_utf8())
        .unwrap_or_else(|| panic!("shaders/{name}.wgsl is not embedded"))
}

/// The names and texts of the files in one folder, in name order.
pub fn folder(name: &str) -> Vec<(&'static str, &'static str)> {
    let folder = SHADERS
        .get_dir(name)
        .unwrap_or_else(|| panic!("shaders/{name} is not embedded"));
    let mut files: Vec<_> = folder
        .files()
        .filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
        .collect();
    files.sort();
    files
}

/// Replaces each `#include name` line with that file, once.
pub fn expand(source: &str) -> String {
    fn append<'a>(source: &'a str, seen: &mut Vec<&'a str>, out: &mut String) {
        for line in source.lines() {
            match line.strip_prefix("#include ") {
                Some(name) if seen.contains(&name) => {}
                Some(name) => {
                    seen.push(name);
                    append(file(name), seen, out);
                }
                None => out.extend([line, "\n"]),
            }
        }
    }
    let mut out = String::new();
    append(source, &mut Vec::new(), &mut out);
    out
}

/// Runs `work` on a stack that naga's recursion over the longest allowed snippet cannot overflow.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> anyhow::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(256 << 20)
            .spawn_scoped(scope, work)?;
        Ok(or_resume_panic(thread.join()))
    })
}
