//! The embedded shader sources, and the text that joins them.

use std::thread::{Scope, ScopedJoinHandle};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::task::or_resume_panic;

static SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");
/// The build script's own `lib/params`. The one in `shaders/` is a copy for readers.
const PARAMS: &str = include_str!(concat!(env!("OUT_DIR"), "/params.wgsl"));

/// The file `shaders/<name>.wgsl`.
pub fn file(name: &str) -> &'static str {
    if name == "lib/params" {
        return PARAMS;
    }
    let file = SHADERS.get_file(format!("{name}.wgsl"));
    let text = file.and_then(|file| file.contents_utf8());
    text.unwrap_or_else(|| panic!("shaders/{name}.wgsl is not embedded"))
}

/// The names and texts of the files in one folder, in name order.
pub fn folder(name: &str) -> Vec<(&'static str, &'static str)> {
    let folder = SHADERS
        .get_dir(name)
        .unwrap_or_else(|| panic!("shaders/{name} is not embedded"));
    let named = |file: &'static include_dir::File| {
        Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?))
    };
    let mut files: Vec<_> = folder.files().filter_map(named).collect();
    files.sort();
    files
}

/// A file with other values for some of its `const NAME = VALUE;` lines.
pub fn with_constants(name: &str, constants: &[(&str, String)]) -> String {
    let mut text = file(name).to_owned();
    for (constant, value) in constants {
        let declaration = format!("\nconst {constant} = ");
        let Some(start) = text.find(&declaration).map(|at| at + declaration.len()) else {
            panic!("shaders/{name}.wgsl declares no {constant}");
        };
        let length = text[start..].find(';').expect("a declaration ends in `;`");
        text.replace_range(start..start + length, value);
    }
    text
}

/// Replaces each `#include name` line with that file, once.
pub fn expand(source: &str) -> String {
    expand_replacing(source, &[])
}

/// The same, with other text in place of some files.
pub fn expand_replacing<'a>(source: &'a str, replaced: &[(&str, &'a str)]) -> String {
    fn append<'a>(
        source: &'a str,
        replaced: &[(&str, &'a str)],
        seen: &mut Vec<&'a str>,
        out: &mut String,
    ) {
        for line in source.lines() {
            match line.strip_prefix("#include ") {
                Some(name) if seen.contains(&name) => {}
                Some(name) => {
                    seen.push(name);
                    let replacement = replaced.iter().find(|(other, _)| *other == name);
                    let text = replacement.map_or_else(|| file(name), |(_, text)| text);
                    append(text, replaced, seen, out);
                }
                None => out.extend([line, "\n"]),
            }
        }
    }
    let mut out = String::new();
    append(source, replaced, &mut Vec::new(), &mut out);
    out
}

/// Starts `work` on a stack that naga's recursion over the longest allowed snippet cannot overflow.
pub fn spawn_compiler<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    const STACK_BYTES: usize = 256 << 20;
    let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
    let thread = builder.spawn_scoped(scope, work);
    thread.context("cannot start a thread to compile shaders; free some memory")
}

/// Runs `work` on such a stack, and waits for it.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| Ok(or_resume_panic(spawn_compiler(scope, work)?.join())))
}

/// Runs two compilations at once. A driver takes up to a second for one large kernel.
pub fn compile_both<A, B: Send>(
    here: impl FnOnce() -> Result<A>,
    beside: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    std::thread::scope(|scope| {
        let thread = spawn_compiler(scope, beside)?;
        let first = here();
        let second = or_resume_panic(thread.join());
        Ok((first?, second?))
    })
}
