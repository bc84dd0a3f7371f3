//! What PLY and VTK files hold beside their points.

use super::*;

#[test]
fn a_gaussian_splat_has_the_colour_of_its_first_harmonic() {
    let rest = (0..9).map(|index| format!("f_rest_{index}"));
    let names = ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"].map(String::from);
    let mut ply = String::from("ply\nformat ascii 1.0\nelement vertex 1\n");
    for name in names.into_iter().chain(rest) {
        ply += &format!("property float {name}\n");
    }
    ply += "end_header\n1 2 3 1 -9 9 0 0 0 0 0 0 0 0 0 0\n";
    let points = read("ply", ply).unwrap();
    assert_eq!(colors(&points), [[199, 0, 255]]);
    assert_eq!(
        note(&points),
        "properties left out: `opacity`, `f_rest_0` to `f_rest_8`"
    );
}

/// Two points, and then `arrays`, and then masses that are right only if the arrays were passed over exactly.
pub fn vtk_with(is_binary: bool, arrays: &[u8]) -> Vec<u8> {
    let numbers = |values: &[f64]| -> Vec<u8> {
        let encode = |value: &f64| {
            if is_binary {
                value.to_be_bytes().to_vec()
            } else {
                format!("{value} ").into_bytes()
            }
        };
        values.iter().flat_map(encode).collect()
    };
    let encoding = if is_binary { "BINARY" } else { "ASCII" };
    let header =
        format!("# vtk DataFile Version 5.1\nt\n{encoding}\nDATASET POLYDATA\nPOINTS 2 double\n");
    [
        header.as_bytes(),
        &numbers(TWO.as_flattened()),
        b"\nPOINT_DATA 2\n",
        arrays,
        b"\nFIELD FieldData 1\nmass 1 2 double\n",
        &numbers(&[2.0, 3.0]),
    ]
    .concat()
}

#[test]
fn vtk_arrays_that_are_not_needed_are_passed_over_and_named() {
    let long_string = [
        b"FIELD f 1\nExtra 1 2 string\n\xc2a\n\x80\x64",
        &[b'\n'; 100][..],
    ]
    .concat();
    let cases: [(bool, &[u8]); 8] = [
        (false, b"FIELD f 1\nExtra 1 2 string\n\na%20b\n"),
        (true, &long_string),
        (false, b"SCALARS Extra bit\nLOOKUP_TABLE default\n0 1"),
        (true, b"FIELD f 2\nNULL_ARRAY\nExtra 5 2 bit\n\xa8\x40"),
        (true, b"FIELD f 1\nExtra 1 2 variant\n6 1\n13 a\n"),
        (false, b"TENSORS6 Extra float\n1 2 3 4 5 6 1 2 3 4 5 6"),
        (false, b"PEDIGREE_IDS Extra string\na\nb\n"),
        (false, b"NORMALS Extra float\n0 0 1 0 0 1\nMETADATA\nCOMPONENT_NAMES\nX\n\nZ\nINFORMATION 1\nNAME A LOCATION B\nDATA 2 1 1\n"),
    ];
    for (is_binary, arrays) in cases {
        let points = read("vtk", vtk_with(is_binary, arrays)).unwrap();
        assert_eq!(positions(&points), TWO);
        assert_eq!(points.masses, [2.0, 3.0]);
        assert_eq!(note(&points), "arrays left out: `Extra`");
    }
}
