//! Files of every format, damaged at random.

use std::io::Cursor;

use prop::sample::Index;

use super::*;

/// Each with its extension.
fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let mut samples = vec![
        ("vtk", VTK_SAMPLE.into()),
        (
            "vtk",
            properties::vtk_with(true, b"FIELD f 2\na 1 2 string\n\xc1a\xc0\nb 1 2 bit\n\x80"),
        ),
        ("obj", OBJ_SAMPLE.into()),
        (
            "obj",
            "v 4 0 0 1 0 0\nv 4 1 0\nv 1 1 0\nv 1 4 0\nv 0 4 0\nvt 0 1\nf 1/1 2 3 \\\n4 5\n".into(),
        ),
        ("csv", "title\n\"x\";y;z;mass\n1,5;2;3;4\n5;6;7;8\n".into()),
        ("pts", tables::PTS_SAMPLE.into()),
        ("xyz", molecules::EXTENDED_SAMPLE.into()),
        ("xyz", "2\n\n8 1 2 3\nH 4 5 6\n".into()),
        ("stl", meshes::TEXT_STL_SAMPLE.into()),
        ("stl", meshes::binary_stl(b"COLOR=abcd", 2, 1)),
        ("gltf", gltf::Sample::elaborate().text().into()),
        ("glb", gltf::Sample::elaborate().glb()),
        ("glb", gltf::Sample::square().glb()),
        ("las", las::las_sample(3, 257)),
        ("laz", las::compressed(&las::las_sample(3, 1))),
        ("laz", las::compressed(&las::las_sample(7, 1))),
        ("mote", snapshot_sample()),
    ];
    samples.extend(ply_samples().into_iter().map(|sample| ("ply", sample)));
    for (extension, format) in [
        ("csv", ExportFormat::Csv),
        ("ply", ExportFormat::Ply),
        ("vtk", ExportFormat::Vtk),
    ] {
        let mut bytes = Vec::new();
        format.write(&mut bytes, &random_points(2, 3, 0.0)).unwrap();
        samples.push((extension, bytes));
    }
    samples
}

#[derive(Clone, Debug)]
enum Damage {
    Splice {
        at: Index,
        cut: usize,
        insert: Vec<u8>,
    },
    /// Keeps the file's length, and so the offsets of a binary format.
    Overwrite { at: Index, byte: u8 },
    /// Keeps the syntax of JSON.
    ChangeDigit { which: Index, digit: u8 },
}

impl Damage {
    fn strategy() -> impl Strategy<Value = Self> {
        let words = [
            "",
            " ",
            "\n",
            "0",
            "-1",
            "4294967296",
            "18446744073709551615",
            "1e999",
            "nan",
            "list uchar ",
            "\"",
            ",",
            "\u{0}",
            "é",
            "element face 1\n",
        ];
        let insert = prop_oneof![
            prop::sample::select(words.map(|word| word.as_bytes().to_vec()).to_vec()),
            prop::collection::vec(any::<u8>(), 0..4)
        ];
        prop_oneof![
            (any::<Index>(), 0..9usize, insert).prop_map(|(at, cut, insert)| Self::Splice {
                at,
                cut,
                insert
            }),
            any::<(Index, u8)>().prop_map(|(at, byte)| Self::Overwrite { at, byte }),
            (any::<Index>(), b'0'..=b'9')
                .prop_map(|(which, digit)| Self::ChangeDigit { which, digit }),
        ]
    }

    fn apply(self, bytes: &mut Vec<u8>) {
        match self {
            _ if bytes.is_empty() => {}
            Self::Splice { at, cut, insert } => {
                let at = at.index(bytes.len());
                bytes.splice(at..bytes.len().min(at + cut), insert);
            }
            Self::Overwrite { at, byte } => *at.get_mut(bytes) = byte,
            Self::ChangeDigit { which, digit } => {
                let mut digits: Vec<_> = bytes
                    .iter_mut()
                    .filter(|byte| byte.is_ascii_digit())
                    .collect();
                if !digits.is_empty() {
                    **which.get_mut(&mut digits) = digit;
                }
            }
        }
    }
}

/// `FUZZ_CASES=1000000` is the long form.
#[test]
fn damaged_files_give_finite_points_or_a_refusal() {
    let cases = std::env::var("FUZZ_CASES").map_or(4000, |cases| cases.parse().unwrap());
    let empty_folder = tempfile::tempdir().unwrap();
    let damage = prop::collection::vec(Damage::strategy(), 1..4);
    let sampling = Sampling {
        count: 20,
        ..SAMPLING
    };
    property(
        cases,
        (prop::sample::select(samples()), damage),
        |((extension, mut bytes), damage)| {
            for damage in damage {
                damage.apply(&mut bytes);
            }
            let input = || Input::new(Cursor::new(&bytes), bytes.len() as u64);
            let _ = Snapshot::read(input());
            let path = empty_folder
                .path()
                .join("damaged")
                .with_extension(extension);
            match read_any_format(input(), &path, sampling) {
                Ok(points) => {
                    assert_eq!(points.positions.len(), points.velocities.len());
                    let mut words = points.positions.iter().chain(&points.velocities);
                    assert!(words.all(|word| vector_of(word).is_finite()));
                }
                Err(problem) => assert!(!problem.contains(char::is_control), "{problem:?}"),
            }
        },
    );
}
