//! Files in a flat system.

use super::*;

#[test]
fn points_are_turned_into_the_plane_with_their_velocities() {
    let flattened = |table: &str| read("csv", table).unwrap().flattened();
    let upright = flattened("x,y,vx,vy\n1,2,5,6\n3,4,0,0\n").unwrap();
    assert_eq!(positions(&upright), [[1.0, 0.0, -2.0], [3.0, 0.0, -4.0]]);
    assert_eq!(vector_of(&upright.velocities[0]), Vec3::new(5.0, 0.0, -6.0));
    assert!(note(&upright).ends_with("its y becomes -z"));
    assert!(upright.flattened().is_none());

    let terrain = flattened("x,y,z\n500000.25,4000000.5,7\n500100.25,4000100.5,9\n").unwrap();
    assert_eq!(positions(&terrain)[0], [500_000.25, 0.0, -4_000_000.5]);
    assert!(note(&terrain).ends_with("its own z and vz are left out"));

    let side_on = flattened("x,y,z\n0,1,2\n0,3,4\n").unwrap();
    assert_eq!(positions(&side_on), [[2.0, 0.0, -1.0], [4.0, 0.0, -3.0]]);

    let solid = flattened("x,y,z,vy\n1,2,3,9\n4,5,6,9\n").unwrap();
    assert_eq!(positions(&solid), [[1.0, 0.0, 3.0], [4.0, 0.0, 6.0]]);
    assert_eq!(vector_of(&solid.velocities[0]), Vec3::ZERO);
    assert!(note(&solid).ends_with("its own y and vy are left out"));
}
