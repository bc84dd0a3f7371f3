//! Starting from other programs' files.

use crate::Sandbox;

const SIMULATE: &str = "simulate empty.toml --steps 0 --out out.csv";

fn sandbox_with(name: &str, contents: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("empty.toml", "");
    sandbox.write(name, contents);
    sandbox
}

#[test]
fn a_mesh_gives_as_many_samples_as_were_asked_for() {
    let sandbox = sandbox_with("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    sandbox
        .run(&format!("{SIMULATE} --from a.obj --particles 500"))
        .succeeds();
    assert_eq!(sandbox.read("out.csv").lines().skip(1).count(), 500);
}

#[test]
fn a_table_of_x_and_y_lies_in_the_plane_of_a_flat_scene() {
    let sandbox = sandbox_with("a.csv", "x,y,vx,vy,charge\n1,2,3,4,5\n");
    let outcome = sandbox.run(&format!(
        "{SIMULATE} --from a.csv --set particles.flat=true"
    ));
    assert!(
        outcome.stderr.contains("columns left out: `charge`"),
        "{}",
        outcome.stderr
    );
    outcome.succeeds();
    assert!(sandbox.read("out.csv").contains("\n0,1,0,-2,3,0,-4,"));
}
