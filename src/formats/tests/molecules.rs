//! The XYZ of chemistry.

use super::*;

pub const EXTENDED_SAMPLE: &str = "2\nLattice=\"9 0 0 0 9 0 0 0 9\" Properties=id:I:1:species:S:1:pos:R:3:forces:R:3:velo:R:3:masses:R:1\n\
    1 O 1.5 -2 3 9 9 9 0 0 0 16\n2 H 4 5.25 1234.5 9 9 9 7 8 9 1\n";

#[test]
fn atoms_are_read_by_symbol_or_number_and_coloured_by_element() {
    for molecule in [
        "2\nwater, in the x y plane\nO 1.5 -2 3\nH 4 5.25 1234.5\n",
        "  2\r\n\r\n  8\t1.5\t-2\t3\r\n  1\t4\t5.25\t1234.5\r\n\r\n",
        "2\n-76.4\n8 1.5 -2 3\n1 4 5.25 1.2345D+03",
        "2\natom x y z\nO1 1.5 -2 3\nh2 4 5.25 1234.5\n",
    ] {
        let points = read("xyz", molecule).unwrap();
        assert_eq!(positions(&points), TWO, "{molecule}");
        assert_eq!(colors(&points), [[255, 13, 13], [255; 3]], "{molecule}");
        assert_eq!(points.note, None);
    }
}

#[test]
fn a_table_under_a_count_is_no_molecule() {
    for table in ["2\n1 2 3 9\n4 5 6 9\n", "2\nx y z i\n1 2 3 9\n4 5 6 9\n"] {
        let points = read("xyz", table).unwrap();
        assert_eq!(positions(&points), [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    }
}

#[test]
fn extended_xyz_gives_its_first_frame_with_velocities_and_masses() {
    let points = read("xyz", EXTENDED_SAMPLE.repeat(2)).unwrap();
    assert_eq!(positions(&points), TWO);
    assert_eq!(vector_of(&points.velocities[1]), Vec3::new(7.0, 8.0, 9.0));
    assert_eq!(points.masses, [16.0, 1.0]);
    assert_eq!(
        note(&points),
        "it has several frames, and only the first is read; columns left out: `id`, `forces`"
    );
}

#[test]
fn a_wrong_count_of_atoms_is_refused() {
    let molecule = |count| format!("{count}\n\nO 1.5 -2.0 3.0\nH 4.0 5.25 6.0\n");
    assert_refused(
        "xyz",
        molecule(1u64),
        "line 4: there are more than the 1 atoms",
    );
    assert_refused("xyz", molecule(3), "cut off after 2 of its 3 atoms");
    assert_refused("xyz", molecule(1 << 40), "claims 1099511627776 atoms");
    assert_refused("xyz", molecule(3).repeat(2), "line 5: it has 1 columns");
}
