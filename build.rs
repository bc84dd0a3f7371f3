//! `include_dir!` cannot tell Cargo which folders it embeds.

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    println!("cargo::rerun-if-changed=assets");
}
