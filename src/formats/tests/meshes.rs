//! OBJ, STL and the faces of PLY.

use super::*;

/// An L of area 7.
const L_CORNERS: [[i32; 2]; 6] = [[4, 0], [4, 1], [1, 1], [1, 4], [0, 4], [0, 0]];
const L_CENTROID: f64 = 9.5 / 7.0;

pub const TEXT_STL_SAMPLE: &str = "solid\nfacet normal nan nan nan\nouter loop\nvertex 0 0 0\nvertex 3 0 0\nvertex 0 3 0\nendloop\nendfacet\nendsolid\n\
    SOLID second part\n FACET NORMAL 0 0 1\n  OUTER LOOP\n   VERTEX 0 0 2\n   VERTEX 3E0 0 2\n   VERTEX 0 3 2\n  ENDLOOP\n ENDFACET\nENDSOLID second part\n";

/// The same two triangles.
pub fn binary_stl(header: &[u8], count: u32, attribute: u16) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(count.to_le_bytes());
    for z in [0f32, 2.0] {
        let vectors = [[0.0, 0.0, 1.0], [0.0, 0.0, z], [3.0, 0.0, z], [0.0, 3.0, z]];
        bytes.extend(
            vectors
                .as_flattened()
                .iter()
                .flat_map(|number| number.to_le_bytes()),
        );
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

/// Red above blue.
pub fn two_texel_png() -> Vec<u8> {
    let mut png = std::io::Cursor::new(Vec::new());
    let image = image::RgbImage::from_raw(1, 2, vec![255, 0, 0, 0, 0, 255]).unwrap();
    image.write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
}

#[test]
fn a_concave_face_is_sampled_only_inside_from_whichever_corner_it_starts() {
    let vertices = |prefix: &str| {
        L_CORNERS
            .map(|[x, y]| format!("{prefix}{x} {y} 0\n"))
            .concat()
    };
    for (first, step) in (0..6usize).flat_map(|first| [(first, 1), (first, 5)]) {
        let corners = |base: usize| {
            let corner = |place: usize| format!(" {}", (first + place * step) % 6 + base);
            (0..6).map(corner).collect::<String>()
        };
        let obj = format!("{}f{}\n", vertices("v "), corners(1));
        let ply = format!(
            "ply\nformat ascii 1.0\nelement face 1\nproperty list uchar int vertex_indices\nelement vertex 6\n\
             property float x\nproperty float y\nproperty float z\nend_header\n6{}\n{}",
            corners(0),
            vertices("")
        );
        for points in [read("obj", obj).unwrap(), read("ply", ply).unwrap()] {
            assert_centroid(&points, [L_CENTROID, L_CENTROID, 0.0]);
            assert!(positions(&points).iter().all(|[x, y, _]| x.min(*y) <= 1.0));
        }
    }
}

#[test]
fn only_a_concave_face_has_a_limit_on_its_corners() {
    let star = |inner_radius: f64| {
        const CORNERS: u32 = 5000;
        let mut obj = String::new();
        let mut face = String::from("f");
        for corner in 0..CORNERS {
            let radius = if corner % 2 == 0 { 1.0 } else { inner_radius };
            let (y, x) = (std::f64::consts::TAU * f64::from(corner) / f64::from(CORNERS)).sin_cos();
            obj += &format!("v {:.6} {:.6} 0\n", radius * x, radius * y);
            face += &format!(" {}", corner + 1);
        }
        obj + &face
    };
    assert_centroid(&read("obj", star(1.0)).unwrap(), [0.0; 3]);
    assert_refused("obj", star(0.5), "5000 corners, and the limit is 4096");
}

#[test]
fn a_backslash_continues_an_obj_line_but_not_a_comment() {
    let obj = "# from C:\\models\\\nv 0 0 0\nv 2 0 \\\r\n 0\nv 2 2 0\nv 0 2 0\nf 1 2\\\n3 \\\n 4";
    assert_centroid(&read("obj", obj).unwrap(), [1.0, 1.0, 0.0]);
}

#[test]
fn an_obj_takes_colours_and_textures_from_local_materials() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let path = folder.path().join("a.obj");
    let read_with = |library: &str| {
        let obj = format!(
            "mtllib {library}\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 0 1\n\
             usemtl picture\nf 1/1 2/1 3/2 4/2\nusemtl plain\nf 1 2 5\n"
        );
        write("a.obj", obj.as_bytes());
        read_points(&path, SAMPLING).unwrap()
    };
    write(
        "my look.mtl",
        b"newmtl plain\nKd 0 0.4 0\nnewmtl picture\nKd 0 0 0\nmap_Kd -bm 1 .\\t.png\n",
    );
    write("t.png", &two_texel_png());
    let points = read_with("my look.mtl");
    for ([_, y, z], color) in positions(&points).into_iter().zip(colors(&points)) {
        let on_picture = if y > 0.5 { [255, 0, 0] } else { [0, 0, 255] };
        assert_eq!(color, if z > 0.0 { [0, 102, 0] } else { on_picture });
    }
    assert_eq!(
        linked_files(&path).unwrap(),
        ["./t.png", "my look.mtl"].map(PathBuf::from)
    );
    let text = Input::open(&path).unwrap().into_text().unwrap();
    let bare = obj::read(text, path.parent().unwrap(), Wanted::Geometry).unwrap();
    assert!(bare.paint.textures.is_empty() && bare.mesh.triangles.len() == 3);

    write(
        "grey.mtl",
        b"newmtl plain\nKd 0.8 0.8 0.8\nnewmtl picture\nKd 0.8\n",
    );
    assert!(!read_with("grey.mtl").colored);
    assert!(note(&read_with("lost.mtl")).contains("`lost.mtl` is missing"));
    let far_down = format!("{}lost.mtl", "folder/".repeat(9));
    assert!(note(&read_with(&far_down)).contains("folder/lost.mtl` is missing"));
    assert!(note(&read_with("https://example.invalid/a.mtl")).contains("not a local file"));
    assert!(note(&read_with(".")).contains("not a regular file"));
}

#[test]
fn a_ply_surface_takes_the_colours_of_its_vertices_or_its_faces() {
    let ply = |vertex_color: &str, face_color: &str| {
        let properties = |values: &str| match values {
            "" => "",
            _ => "property uchar red\nproperty uchar green\nproperty uchar blue\n",
        };
        format!(
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n{}\
             element face 1\nproperty list uchar int vertex_indices\n{}end_header\n\
             0 0 {vertex_color}\n1 0 {vertex_color}\n0 1 {vertex_color}\n3 0 1 2 {face_color}\n",
            properties(vertex_color),
            properties(face_color)
        )
    };
    for file in [ply("9 8 7", ""), ply("", "9 8 7"), ply("9 8 7", "1 1 1")] {
        assert_eq!(colors(&read("ply", file).unwrap()), [[9, 8, 7]; 4000]);
    }
}

#[test]
fn stl_is_read_as_text_or_binary_whatever_its_header_says() {
    for bytes in [
        TEXT_STL_SAMPLE.into(),
        binary_stl(b"", 2, 0),
        binary_stl(b"solid part\n", 2, 0),
    ] {
        let points = read("stl", bytes).unwrap();
        assert_centroid(&points, [1.0; 3]);
        assert!(points.is_sampled && !points.colored);
    }
    let color =
        |header, attribute| colors(&read("stl", binary_stl(header, 2, attribute)).unwrap())[0];
    assert_eq!(color(b"", 0x801f), [0, 0, 255]);
    assert_eq!(color(b"COLOR=abcd", 0x001f), [255, 0, 0]);
    assert_eq!(color(b"COLOR=abcd", 0x8000), *b"abc");
}

#[test]
fn an_stl_that_is_cut_off_or_miscounted_is_refused() {
    assert_refused(
        "stl",
        binary_stl(b"", u32::MAX, 0),
        "claims 4294967295 triangles",
    );
    assert_refused("stl", binary_stl(b"", 1, 0), "long enough for 2");
    let cut_off = TEXT_STL_SAMPLE.split("ENDSOLID").next().unwrap();
    assert_refused("stl", cut_off, "line 17: the file is cut off");
}

#[test]
fn an_objs_texture_survives_grey_vertices_and_follows_its_options() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("my picture.png", &two_texel_png());
    let read_with = |material: &str, options: &str| {
        let library = format!("newmtl picture\nmap_Kd {options} my picture.png\n");
        write("a.mtl", library.as_bytes());
        let obj = format!(
            "mtllib a.mtl\nv 0 0 0 .75 .75 .75\nv 1 0 0 .75 .75 .75\nv 1 1 0 .75 .75 .75\n\
             vt 0 0\nvt 0 1\nusemtl {material}\nf 1/1 2/1 3/2\n"
        );
        write("a.obj", obj.as_bytes());
        read_points(&folder.path().join("a.obj"), SAMPLING).unwrap()
    };
    for (options, scale, offset) in [
        ("", 1.0, 0.0),
        ("-clamp off -s 1 2 1 -o 0 -0.25", 2.0, -0.25),
    ] {
        let points = read_with("picture", options);
        assert_eq!(points.note, None);
        for ([_, y, _], color) in positions(&points).into_iter().zip(colors(&points)) {
            let is_red = (scale * y + offset).rem_euclid(1.0) > 0.5;
            assert_eq!(color, if is_red { [255, 0, 0] } else { [0, 0, 255] });
        }
    }
    assert!(note(&read_with("nosuch", "")).contains("material `nosuch` is left out"));
}
