//! Turns the parameter declarations into typed Rust structs and their WGSL twins.
//!
//! | Output | Included by | Holds |
//! |---|---|---|
//! | `params.rs` | `scene::params` | Each table's struct and typed keys; each choice's enum |
//! | `shader_params.rs` | `shader_params` | The structs that go to the GPU as they are |
//! | `params.wgsl` | `#include lib/params` | Those structs, the forces' and the enums in WGSL |

#[path = "../src/scene/declaration.rs"]
mod declaration;
mod model;
mod rust;
mod shader;

use std::path::PathBuf;

#[allow(clippy::print_stdout, reason = "Cargo reads it")]
fn main() -> std::io::Result<()> {
    // `include_dir!` cannot tell Cargo which folders it embeds.
    for input in ["shaders", "assets", "src/scene/tables.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let declared = model::Declared::read()?;
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    std::fs::write(out.join("params.rs"), rust::generate(&declared))?;
    std::fs::write(out.join("shader_params.rs"), shader::rust(&declared))?;
    std::fs::write(out.join("params.wgsl"), shader::wgsl(&declared))
}
