//! Snapshots and pictures that are opened elsewhere, or without the files that they came from.

use crate::Sandbox;

pub const SHAPE: &str = "x,y,z\n0,0,0\n0,1,0\n3,1,2\n";
pub const FILE_EMITTER: &str = "particles.count = 50\nlook.bloom = 0\n[[emitter]]\nkind = 'file'\npath = 'shape.csv'\nlifetime = 0.1\n";

#[test]
fn a_snapshot_resumes_bit_for_bit_whatever_became_of_its_files() {
    let sandbox = Sandbox::new();
    let second_emitter = "[[emitter]]\n[[emitter]]\nkind = 'text'\ntext = 'i'\nlifetime = 0.1";
    sandbox.write("a/s.toml", format!("{FILE_EMITTER}{second_emitter}"));
    sandbox.write("a/shape.csv", SHAPE);
    let simulate = |rest: &str| sandbox.run(&format!("simulate {rest} --validate"));
    simulate("a/s.toml --steps 30 --out straight.csv").succeeds();
    simulate("a/s.toml --steps 10 --out b/first.mote").succeeds();

    sandbox.write("a/shape.csv", "x,y,z\n5,5,5\n9,0,0\n");
    simulate("b/first.mote --steps 10 --out c/d/second.mote").succeeds();
    std::fs::remove_dir_all(sandbox.path("a")).unwrap();
    sandbox.run("check c/d/second.mote").succeeds();
    simulate("c/d/second.mote --steps 10 --out resumed.csv").succeeds();
    assert_eq!(sandbox.read("resumed.csv"), sandbox.read("straight.csv"));

    let edited = "c/d/second.mote --steps 10 --out edited.csv --set";
    simulate(&format!("{edited} emitter.0.width=9")).succeeds();
    assert_ne!(sandbox.read("edited.csv"), sandbox.read("straight.csv"));
    simulate(&format!("{edited} emitter.0.path=other.csv")).fails(2, "other.csv");
}

#[test]
fn a_picture_finds_its_scenes_files_after_their_folder_has_moved() {
    let sandbox = Sandbox::new();
    sandbox.write("old/scenes/s.toml", FILE_EMITTER);
    sandbox.write("old/scenes/shape.csv", SHAPE);
    let render = |rest: &str| sandbox.run(&format!("render --frames 2 --size 32x32 {rest}"));
    render("old/scenes/s.toml --out old/frames/%02d.png").succeeds();
    std::fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    let again = render("new/frames/01.png --out again.png");
    assert!(!again.stderr.contains("does not hold"));
    again.succeeds();
    assert!(sandbox.picture("again.png") == sandbox.picture("new/frames/01.png"));
}

#[test]
fn a_picture_of_loaded_points_says_that_it_does_not_hold_them() {
    let sandbox = Sandbox::new();
    sandbox.write("shape.csv", SHAPE);
    let render = |rest: &str| sandbox.run(&format!("render --frames 1 --size 32x32 {rest}"));
    render("bench-free --from shape.csv --out a.png").succeeds();
    render("a.png --out b.png").fails(0, "does not hold the points");
    sandbox
        .run("check a.png")
        .fails(0, "does not hold the points");
    let with_points = render("a.png --from shape.csv --out c.png");
    assert!(!with_points.stderr.contains("does not hold"));
    assert!(sandbox.picture("c.png") == sandbox.picture("a.png"));
}
