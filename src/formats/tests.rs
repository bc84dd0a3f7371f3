mod damaged;
mod detection;
mod flat;
mod gltf;
mod las;
mod meshes;
mod molecules;
mod panoramas;
mod properties;
mod sounds;
mod tables;

use glam::{DVec3, Vec3};
use proptest::prelude::*;

use super::*;
use crate::particle::vector_of;
use crate::testing::{self, property};

const SAMPLING: Sampling = Sampling {
    count: 4000,
    surface: true,
    keep_ground: false,
};

fn read(extension: &str, bytes: impl AsRef<[u8]>) -> Result<Points> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("points.{extension}"));
    std::fs::write(&path, bytes).unwrap();
    read_points(&path, SAMPLING)
}

fn positions(points: &Points) -> Vec<[f64; 3]> {
    points
        .colored_positions()
        .map(|(position, _)| position.to_array())
        .collect()
}

fn refusal(extension: &str, bytes: impl AsRef<[u8]>) -> String {
    let error = read(extension, bytes)
        .map(|points| positions(&points))
        .unwrap_err();
    assert!(error.is::<crate::error::Refusal>());
    error.to_string()
}

#[track_caller]
fn assert_refused(extension: &str, bytes: impl AsRef<[u8]>, reason: &str) {
    let message = refusal(extension, bytes);
    assert!(message.contains(reason), "{message}");
}

fn colors(points: &Points) -> Vec<[u8; 3]> {
    assert!(points.colored);
    let color = |velocity| crate::particle::Tag::of(velocity).color();
    points.velocities.iter().map(color).collect()
}

fn note(points: &Points) -> &str {
    points.note.as_deref().unwrap_or_default()
}

#[track_caller]
fn assert_centroid(points: &Points, expected: [f64; 3]) {
    let sum: DVec3 = points.colored_positions().map(|(at, _)| at).sum();
    let centroid = sum / points.positions.len() as f64;
    assert!(centroid.abs_diff_eq(expected.into(), 0.01), "{centroid}");
}

impl ParticleSource for Points {
    fn origin(&self) -> DVec3 {
        self.origin
    }

    fn has_several_systems(&self) -> bool {
        false
    }

    fn for_each_alive(&self, visit: &mut dyn FnMut(Particle) -> Result<()>) -> Result<()> {
        for (id, (position, velocity)) in self.positions.iter().zip(&self.velocities).enumerate() {
            let unpacked = crate::particle::unpack(position, velocity);
            visit(Particle {
                id: id as u32,
                system: 0,
                position: unpacked.position,
                velocity: unpacked.velocity,
                mass: self.masses.get(id).copied().unwrap_or(1.0),
                color: unpacked.tag.color(),
            })?;
        }
        Ok(())
    }
}

const TWO: [[f64; 3]; 2] = [[1.5, -2.0, 3.0], [4.0, 5.25, 1234.5]];

#[test]
fn tables_as_people_save_them_give_the_same_points() {
    let tables = [
        "x,y,z\n1.5,-2,3\n4,5.25,1234.5\n",
        "1.5,-2,3\n4,5.25,1234.5",
        "2\n  1.5 -2\t3 0 0 1\n4   5.25 1.2345e3 0 1 0\n",
        "\u{feff}\"Z\",\"name\",\"X\",\"Y\"\r\n3,\"a, b\",1.5,-2\r\n\r\n,,,\r\n1234.5,c,4,5.25\r\n",
        "\"Points:0\",\"Points:1\",\"Points:2\"\n1.5,-2,3\n4,5.25,1234.5\n",
        "sep=;\nx;y;z\n1,5;−2;3\n4;5,25;1.234,5\n",
        "Scan of the north wall, 2 rows\n\n# made today\nX (m)\tY (m)\tZ (m)\n1.5\t-2\t3\n# a remark\n4\t5.25\t\"1,234.5\"\n",
        "//X,Y,Z\r1.5,-2,3,\r4,5.25,1234.5,\r",
        "# z y x\n3 -2 1,5\n1234,5 5,25 4\n",
    ];
    for table in tables {
        assert_eq!(positions(&read("csv", table).unwrap()), TWO, "{table}");
        assert_eq!(
            positions(
                &read(
                    "txt",
                    format!("\u{feff}{}", table.trim_start_matches('\u{feff}'))
                        .encode_utf16()
                        .flat_map(u16::to_be_bytes)
                        .collect::<Vec<_>>()
                )
                .unwrap()
            ),
            TWO,
            "{table}"
        );
    }
}

#[test]
fn a_table_that_is_damaged_or_ambiguous_is_refused_with_its_line() {
    let cases = [
        ("x,y,z\n1,2,3\n4,5", "line 3: it has 2 of the 3 columns"),
        ("x,y,z\n1,2,3\n4,,6", "line 3: `y` is empty"),
        ("x,y,z\n1,2,3\n#N/A,5,6", "line 3: `x` is `#N/A`"),
        ("x,y,z\n#DIV/0!,2,3\n4,5,6", "line 2: `x` is `#DIV/0!`"),
        ("#WERT!;2;3\n4;5;6", "line 1: `#WERT!;2;3` looks like a row"),
        ("x,y,z\n1,nan,3", "line 2: `y` is NaN"),
        ("x,y,z\n1,2,1e60", "line 2: `z` is 1e60"),
        ("x,y,z,mass\n1,2,3,-1", "line 2: `mass` is -1"),
        (
            "x,y,z\n1,5,2,5,3,5",
            "line 2: it has more than the 3 columns",
        ),
        ("1,2,oops\n4,5,6", "line 1: `1,2,oops` looks like a row"),
        (
            "a,b,c\n4,5,6",
            "line 1: the header `a,b,c` names no x and y",
        ),
        (
            "x,y,z,X\n1,2,3,4",
            "line 1: two columns both mean `x`: `x` and `X`",
        ),
        (
            "x\ty\tz\n1,234\t2\t3",
            "line 2: the comma in `1,234` may mark decimals or thousands",
        ),
        ("x;y;z\n1.5;2;3\n1,234;2;3", "the decimal mark is unclear"),
        ("0,1,2,3\n1,4,5,6\n2,7,8,9", "may be an id or x"),
        ("x,y,z\n", "holds no points"),
    ];
    cases.into_iter().for_each(|(table, message)| {
        assert!(
            refusal("csv", table).contains(message),
            "{}",
            refusal("csv", table)
        )
    });
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let points = read(
        "csv",
        "X,Y,Z\n289814.153,4320978.612,170.76\n289818.001,4320980.599,170.58",
    )
    .unwrap();
    let mut csv = Vec::new();
    ExportFormat::Csv.write(&mut csv, &points).unwrap();
    assert!(
        String::from_utf8(csv)
            .unwrap()
            .contains("\n0,289814.153,4320978.612,170.76,0,0,0,1,")
    );
}

fn ply_samples() -> Vec<Vec<u8>> {
    let text = "ply  \r\nformat ascii 1.0\r\ncomment faces first\r\nelement edge 1\r\nproperty list uint8 int32 ends\r\nelement vertex 2\r\n\
                property float32 x\r\nproperty float32 y\r\nproperty double z\r\nend_header\r\n2 0 1\r\n1.5 -2 3\r\n4 5.25 1234.5\r\n";
    let header = |order| {
        format!(
            "ply\nformat binary_{order}_endian 1.0\nelement vertex 2\nproperty double z\nproperty uchar flag\nproperty float x\nproperty float y\nend_header\n"
        )
    };
    let big = TWO.iter().flat_map(|[x, y, z]| {
        [
            &z.to_be_bytes()[..],
            &[7],
            &(*x as f32).to_be_bytes(),
            &(*y as f32).to_be_bytes(),
        ]
        .concat()
    });
    let little = TWO.iter().flat_map(|[x, y, z]| {
        [
            &z.to_le_bytes()[..],
            &[7],
            &(*x as f32).to_le_bytes(),
            &(*y as f32).to_le_bytes(),
        ]
        .concat()
    });
    vec![
        text.into(),
        header("big").bytes().chain(big).collect(),
        header("little").bytes().chain(little).collect(),
    ]
}

const VTK_SAMPLE: &str = "# vtk DataFile Version 5.1\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 2 double\n1.5 -2 3 4\n5.25 1234.5\nMETADATA\nINFORMATION 0\n\n\
    CELLS 3 2\nOFFSETS vtktypeint64\n0 1 2\nCONNECTIVITY vtktypeint64\n0 1\nCELL_TYPES 2\n1\n1\nPOINT_DATA 2\nSCALARS Mass float\nLOOKUP_TABLE default\n2 3\n\
    FIELD FieldData 1\nvelocity 3 2 float\n0 0 0 7 8 9\n";
const OBJ_SAMPLE: &str = "# a 3 by 1 strip of unequal faces\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 3 0 0\nv 3 1 0\nf 1/1 2/2 3/3 4/4\nf 2//1 -2 -1 3\n";

#[test]
fn ply_and_vtk_are_read_in_each_of_their_forms() {
    ply_samples()
        .iter()
        .for_each(|sample| assert_eq!(positions(&read("ply", sample).unwrap()), TWO));
    let points = read("vtk", VTK_SAMPLE).unwrap();
    assert_eq!(
        (
            positions(&points),
            &points.masses[..],
            vector_of(&points.velocities[1])
        ),
        (TWO.into(), &[2.0, 3.0][..], Vec3::new(7.0, 8.0, 9.0))
    );
}

#[test]
fn a_header_that_claims_too_much_or_too_little_is_refused() {
    let ply = |count: &str, body| {
        format!(
            "ply\nformat ascii 1.0\nelement vertex {count}\nproperty float x\nproperty float y\nproperty float z\nend_header\n{body}"
        )
    };
    assert!(refusal("ply", ply("99999999999999", "1 2 3\n")).contains("claims 99999999999999"));
    assert!(refusal("ply", ply("1", "1 2 3\n4 5 6\n")).contains("line 9: there are more rows"));
    assert!(
        refusal("ply", ply("2", "1.000 2.000 3.000\n4 5")).contains("line 9: the file is cut off")
    );
    assert!(refusal("ply", ply("0", "")).contains("holds no points"));
    assert!(
        refusal(
            "vtk",
            VTK_SAMPLE.replace("POINTS 2", "POINTS 18446744073709551615")
        )
        .contains("claims")
    );
}

#[test]
fn a_surface_is_sampled_evenly_and_a_picture_keeps_its_colours() {
    let strip = positions(&read("obj", OBJ_SAMPLE).unwrap());
    for third in [0.0, 1.0, 2.0] {
        assert!(
            strip
                .iter()
                .filter(|[x, ..]| (third..third + 1.0).contains(x))
                .count()
                .abs_diff(4000 / 3)
                < 15
        );
    }
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_raw(
        2,
        2,
        [[255, 0, 0, 255], [0; 4], [0; 4], [0, 0, 255, 255]].concat(),
    )
    .unwrap()
    .write_to(&mut png, image::ImageFormat::Png)
    .unwrap();
    let picture = read("png", png.get_ref()).unwrap();
    assert_eq!(picture.positions.len(), 4000);
    assert!(
        picture
            .colored_positions()
            .all(|(at, color)| if color == 0xff {
                at.x <= 0.0 && at.y >= 0.0
            } else {
                color == 0xff_0000 && at.x >= 0.0 && at.y <= 0.0
            })
    );
}

fn random_points(seed: u64, count: usize, offset: f64) -> Points {
    let mut builder = points::Builder::for_roles(
        &(0..10)
            .map(|role| Some(role::Role(role)))
            .collect::<Vec<_>>(),
        &[],
        0,
    )
    .unwrap();
    builder.colors_are_bytes = true;
    for [a, b, c] in testing::points(seed)
        .take(3 * count)
        .collect::<Vec<_>>()
        .as_chunks()
        .0
    {
        let (at, velocity, color) = (
            *a * 3.0 + offset,
            *b * 10f64.powf(30.0 * c.x),
            (c.abs() * 255.0).round(),
        );
        builder
            .push(&[
                at.x,
                at.y,
                at.z,
                velocity.x,
                velocity.y,
                velocity.z,
                c.y.abs(),
                color.x,
                color.y,
                color.z,
            ])
            .unwrap();
    }
    builder.finish()
}

#[test]
fn every_export_reads_back_exactly() {
    property(
        40,
        (any::<u64>(), 2..50usize, prop_oneof![Just(0.0), Just(4e6)]),
        |(seed, count, offset)| {
            let points = random_points(seed, count, offset);
            for (format, extension) in [
                (ExportFormat::Csv, "csv"),
                (ExportFormat::Ply, "ply"),
                (ExportFormat::Vtk, "vtk"),
            ] {
                let mut bytes = Vec::new();
                format.write(&mut bytes, &points).unwrap();
                let back = read(extension, bytes).unwrap();
                assert!(
                    (back.origin, &back.velocities, &back.masses)
                        == (points.origin, &points.velocities, &points.masses),
                    "{extension}"
                );
                // Beside 4,000,000 even an f64 has only nanometres.
                let apart = back
                    .colored_positions()
                    .zip(points.colored_positions())
                    .map(|(a, b)| a.0.distance(b.0))
                    .fold(0.0, f64::max);
                assert!(apart <= offset * 1e-15, "{extension}: {apart}");
            }
        },
    );
}

fn snapshot_sample() -> Vec<u8> {
    let points = random_points(1, 3, 0.0);
    let system = |imported| SystemToSave {
        grid: None,
        clock: 0.into(),
        count: 3,
        attributes: vec![AttributeHeader {
            name: "heat".into(),
            words: 1,
        }],
        shapes: vec![0, 1],
        imported,
    };
    let systems = [system(Some(&points)), system(None)];
    let mut bytes = Vec::new();
    let mut writer = SnapshotWriter::new(
        &mut bytes,
        "seed = 2".into(),
        0.into(),
        glam::DVec3::ZERO,
        &systems,
        &[],
        None,
    )
    .unwrap();
    for system in &systems {
        writer
            .write(bytemuck::cast_slice(&points.positions))
            .unwrap();
        writer
            .write(bytemuck::cast_slice(&points.velocities))
            .unwrap();
        writer.write(bytemuck::cast_slice(&[7u32, 8, 9])).unwrap();
        writer
            .write(bytemuck::cast_slice(&[1u32, 2, 3, 4]))
            .unwrap();
        writer.end_system(system).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

#[test]
fn a_snapshot_with_any_byte_changed_or_missing_is_refused() {
    let read = |bytes: &[u8]| Snapshot::read(Input::new(bytes, bytes.len() as u64));
    let good = snapshot_sample();
    let systems = read(&good).unwrap().systems;
    assert_eq!(
        systems[0].imported.as_ref().unwrap().masses,
        random_points(1, 3, 0.0).masses
    );
    assert_eq!(systems[1].attribute("heat", 1), Some(&[7, 8, 9][..]));
    assert_eq!(*systems[1].shapes[1], [[1, 2, 3, 4]]);
    for at in 0..good.len() {
        let mut changed = good.clone();
        changed[at] ^= 2;
        assert!(
            read(&changed).is_err() && read(&good[..at]).is_err(),
            "byte {at}"
        );
    }
}
