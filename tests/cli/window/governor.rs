//! The frame-rate governor thins what runs, and never what the user wrote.

use crate::desktop::{Desktop, Window};
use crate::eventually;

const COUNT: u64 = 54_321;
const QUICK_SAVE: &str = "home/motefield/quick-save.mote";
const BYTES_PER_PARTICLE: u64 = 32;

fn wait_until_thinned(window: &Window) {
    let quick_save = window.desktop.sandbox.path(QUICK_SAVE);
    eventually("the governor to thin the scene", || {
        let _ = std::fs::remove_file(&quick_save);
        window.key("F5");
        let size = eventually("the quick save", || quick_save.metadata().ok()).len();
        (size < COUNT * BYTES_PER_PARTICLE / 2).then_some(())
    });
}

#[test]
fn a_refused_edit_keeps_the_count_in_the_document_and_the_recovery_file() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    let scene = format!("particles.count = {COUNT}\nlook.bloom = 0\n");
    sandbox.write("many.toml", &scene);
    let window = desktop.open("many.toml --size 64x64 --target-fps 100000", "");
    wait_until_thinned(&window);

    let emitter = "emitter = [{ kind = 'file', path = 'missing.xyz' }]\n";
    sandbox.write("many.toml", scene + emitter);
    // The document goes back, and so differs from its file.
    window.wait_for_title("many (unsaved)");
    window.quit().fails(0, "missing.xyz");

    let names = sandbox.list("home/motefield/unsaved");
    let name = names.iter().find(|name| name.ends_with(".json")).unwrap();
    let recovered = sandbox.read(&format!("home/motefield/unsaved/{name}"));
    let digits = recovered.replace('_', "");
    assert!(digits.contains(&format!("count = {COUNT}")), "{recovered}");
    assert!(!recovered.contains("missing.xyz"), "{recovered}");
}
