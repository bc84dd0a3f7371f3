//! Scans, labels that look like comments, and the columns of other tools.

use super::*;

const COLORS: [[u8; 3]; 2] = [[200, 20, 40], [220, 40, 20]];
pub const PTS_SAMPLE: &str = "1\n1.5 -2 3 -900 200 20 40\n1\n4 5.25 1234.5 12 220 40 20\n";

#[test]
fn scans_keep_their_colours_whatever_counts_stand_among_the_rows() {
    let scans = [
        ("pts", PTS_SAMPLE),
        (
            "pts",
            "2\n1.5 -2 3 7 200 20 40\n4 5.25 1234.5 9 220 40 20\n",
        ),
        ("xyz", "1.5 -2 3 200 20 40\n4 5.25 1234.5 220 40 20\n"),
        (
            "asc",
            "1.5 -2 3 200 20 40 0.5\n4 5.25 1234.5 220 40 20 0.25\n",
        ),
        (
            "asc",
            "//X Y Z R G B\n2\n1.5 -2 3 200 20 40\n4 5.25 1234.5 220 40 20\n",
        ),
        (
            "txt",
            "//X,Y,Z,Rf,Gf,Bf\n1.5,-2,3,0.7843,0.0784,0.1569\n4,5.25,1234.5,0.8627,0.1569,0.0784\n",
        ),
        (
            "csv",
            "x,y,z,r,red,green,blue\n1.5,-2,3,9,200,20,40\n4,5.25,1234.5,9,220,40,20\n",
        ),
    ];
    for (extension, scan) in scans {
        let points = read(extension, scan).unwrap();
        assert_eq!(positions(&points), TWO, "{scan}");
        assert_eq!(colors(&points), COLORS, "{scan}");
    }
    let normals = read("xyz", "1.5 -2 3 0 0 1\n4 5.25 1234.5 0 1 0\n").unwrap();
    assert!(!normals.colored);
    assert!(note(&normals).ends_with("columns left out: `4`, `5`, `6`"));
}

#[test]
fn a_scan_whose_count_is_wrong_is_refused() {
    assert_refused(
        "pts",
        "3\n1.5 2 3\n4.5 5 6\n",
        "line 1 claims 3 points, but 2 follow",
    );
    assert_refused(
        "pts",
        "1\n1 2 3\n4 5 6\n",
        "line 1 claims 1 points, but 2 follow",
    );
    assert_refused(
        "pts",
        "2\n1 2 3\n1\n4 5 6\n",
        "line 1 claims 2 points, but 1 follow",
    );
    assert_refused(
        "asc",
        "99999999999\n1.5 2 3\n",
        "the file has only 20 bytes",
    );
    assert_refused(
        "csv",
        "x,y,z\n1,2,3\n4\n",
        "line 3: it has 1 of the 3 columns",
    );
    let titled = read("csv", "2024\n1,2,3\n").unwrap();
    assert!(note(&titled).contains("line 1 is taken for a title"));
}

#[test]
fn velocities_and_masses_are_found_under_other_tools_names() {
    for names in [
        "U:0,U:1,U:2,mass_kg",
        "u,v,w,Mass [Msun]",
        "vx_m_s,vy_m_s,vz_m_s,mass/kg",
    ] {
        let points = read("csv", format!("x,y,z,{names}\n1,2,3,4,5,6,7\n")).unwrap();
        assert_eq!(vector_of(&points.velocities[0]), Vec3::new(4.0, 5.0, 6.0));
        assert_eq!(points.masses, [7.0]);
        assert_eq!(points.note, None);
    }
}

#[test]
fn columns_that_are_left_out_are_named() {
    let points = read(
        "csv",
        ",x,y,z,x_mm,mass_error,u,v,r,,\n0,1,2,3,4,5,6,7,8,,\n",
    )
    .unwrap();
    assert_eq!(positions(&points), [[1.0, 2.0, 3.0]]);
    assert_eq!(
        note(&points),
        "columns left out: `column 1`, `x_mm`, `mass_error`, `u`, `v`, `r`"
    );
}

#[test]
fn a_label_that_starts_like_a_comment_does_not_hide_its_row() {
    for table in [
        "name,x,y,z\n#1,1.5,-2,3\n#2,4,5.25,1234.5\n",
        "color,x,y,z\n#ff0000,1.5,-2,3\n# a remark, with, three, commas\nred,4,5.25,1234.5\n",
        "gas x y z\nair 1.5 -2 3\n# 7 8 9\n%CO2 4 5.25 1234.5\n",
    ] {
        let points = read("csv", table).unwrap();
        assert_eq!(positions(&points), TWO, "{table}");
        assert!(note(&points).contains("read as rows"), "{table}");
    }
    let points = read("csv", "x,y,z\n#7,8,9\n1.5,-2,3\n# 7,8,9\n4,5.25,1234.5\n").unwrap();
    assert_eq!(positions(&points), TWO);
    assert_eq!(note(&points), "rows that are commented out: 2");
}

#[test]
fn line_breaks_in_cells_a_row_of_units_and_a_fence_change_nothing() {
    for table in [
        "\"x\n(m)\",y,z,name\n1.5,-2,3,\"a \"\"b\"\"\r\n7,8,9,c\"\n4,5.25,1234.5,2\" pipe\n",
        "x,y,z,name\nm,-,[m],\n1.5,-2,3,a\n4,5.25,1234.5,b\n",
        "```csv\nx,y,z,name\n1.5,-2,3,a\0b\n4,5.25,1234.5,c\n```\n",
    ] {
        assert_eq!(positions(&read("csv", table).unwrap()), TWO, "{table}");
    }
    let stray_quote = "x,y,z,name\n1,2,3,\"a\n4,5,6,b\n7,8,9,\"c\"\n";
    assert_refused("csv", stray_quote, "line 2: a cell starts with a quote");
    assert_refused("csv", "x,y,z\n1m,2m,3m\n4,5,6\n", "line 2: `x` is `1m`");
}

#[test]
fn a_quote_or_an_empty_cell_does_not_shift_the_columns() {
    for table in [
        "w,h,x,y,z,t\n2\",3\",1.5,-2,3,9\n2\" pipe, \"a,b\",4,5.25,1234.5,9\n",
        "name x y z t\n\"\" 1.5 -2 3 9\n\"a b\"  4 5.25 1234.5 9\n",
        "X Y Z Scalar field\n1.5 -2 3 9\n4 5.25 1234.5 9\n",
    ] {
        assert_eq!(positions(&read("csv", table).unwrap()), TWO, "{table}");
    }
    let two_word_name = "Point ID X Y Z Scalar field\n1 10 20 30 7\n";
    assert_refused(
        "txt",
        two_word_name,
        "5 of the 7 columns; if a name has spaces",
    );
}

#[test]
fn a_first_row_of_missing_values_is_not_taken_for_units() {
    assert_refused("csv", "id,x,y,z\n1,,,\n2,1,2,3\n", "line 2: `x` is empty");
    assert_refused("csv", "x,y,z\nNA,NA,NA\n1,2,3\n", "line 2: `x` is `NA`");
}

#[test]
fn a_commented_header_is_used_or_else_named_in_a_note() {
    let captioned = read("txt", "# Columns: z y x\n1 2 3\n").unwrap();
    assert_eq!(positions(&captioned), [[3.0, 2.0, 1.0]]);
    let wordy = read("txt", "# the columns are z y x\n1 2 3\n").unwrap();
    assert!(note(&wordy).contains("comment in line 1"));
    let numbered = read("csv", "1,0.5,0.7\n2,0.1,0.9\n").unwrap();
    assert!(note(&numbered).contains("counts the rows"));
}

#[test]
fn colours_just_past_one_and_those_of_gaussian_splats_keep_their_brightness() {
    let color = |names, values| {
        colors(&read("csv", format!("x,y,z,{names}\n0,0,0,{values}\n")).unwrap())[0]
    };
    assert_eq!(color("red,green,blue", "1.01,0.6,0.2"), [255, 153, 51]);
    assert_eq!(color("red,green,blue", "3,2,1"), [3, 2, 1]);
    assert_eq!(color("f_dc_0,f_dc_1,f_dc_2", "1.5,0,-1"), [235, 128, 56]);
}

#[test]
fn a_row_of_totals_is_no_point() {
    let table = "name,x,y,z\na,1.5,-2,3\nSumatra,4,5.25,1234.5\nTotal,5.5,3.25,1237.5\n";
    let points = read("csv", table).unwrap();
    assert_eq!(positions(&points), TWO);
    assert!(note(&points).contains("totals or averages that are left out: 1"));
}
