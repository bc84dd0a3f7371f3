use half::f16;

use super::*;
use crate::formats::panorama::Panorama;

fn refusal_of(name: &str, bytes: &[u8]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let error = Panorama::read(&path).err()?;
    assert!(error.is::<crate::error::Refusal>(), "{error}");
    assert!(error.to_string().contains(name), "{error}");
    Some(error.to_string())
}

fn sample(extension: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sky").with_extension(extension);
    testing::write_panorama(&path, 16, |place| [place.x, place.y, 2.0]);
    std::fs::read(path).unwrap()
}

#[test]
fn a_large_panorama_is_reduced_and_keeps_its_light() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("SKY.HDR");
    // One pixel in four is lit.
    let light_at = |place: glam::Vec2| {
        let pixel = (place * glam::Vec2::new(2052.0, 1026.0)).as_uvec2();
        [if pixel % 2 == glam::UVec2::ZERO {
            4096.0
        } else {
            0.0
        }; 3]
    };
    testing::write_panorama(&path, 1026, light_at);
    let panorama = Panorama::read(&path).unwrap();
    assert_eq!(panorama.size.to_array(), [1026, 513]);
    let expected = f16::from_f32(1024.0).to_bits();
    assert!(
        panorama
            .texels
            .iter()
            .all(|texel| texel[..3] == [expected; 3])
    );
}

#[test]
fn pixels_that_are_no_light_become_black_or_the_brightest() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sky.exr");
    testing::write_panorama(&path, 2, |_| [f32::NAN, -3.0, f32::INFINITY]);
    let texel = Panorama::read(&path).unwrap().texels[0];
    assert_eq!(
        texel.map(f16::from_bits),
        [f16::ZERO, f16::ZERO, f16::MAX, f16::ONE]
    );
}

#[test]
fn a_damaged_oversized_or_misshapen_panorama_is_refused_by_name() {
    let header =
        |size: &str| format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n{size}\n").into_bytes();
    let [hdr, exr] = ["hdr", "exr"].map(sample);
    let cases = [
        (
            "half.hdr",
            hdr[..hdr.len() / 2].to_vec(),
            "damaged or cut off",
        ),
        (
            "xyz.hdr",
            b"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 2\n12345678".to_vec(),
            "not plain RGB",
        ),
        ("half.exr", exr[..exr.len() / 2].to_vec(), "damaged"),
        (
            "huge.hdr",
            header("-Y 8192 +X 16384"),
            "16384x8192 pixels, and an environment may have 8192x4096",
        ),
        ("square.hdr", header("-Y 64 +X 64"), "twice as wide"),
        ("empty.hdr", Vec::new(), "must be a Radiance"),
        (
            "page.exr",
            b"<html>Not found</html>".to_vec(),
            "must be a Radiance",
        ),
    ];
    for (name, bytes, cause) in cases {
        let refusal = refusal_of(name, &bytes).unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(refusal_of("misnamed.hdr", &exr), None);
    let other_signature = [b"#?RGBE", &hdr["#?RADIANCE".len()..]].concat();
    assert_eq!(refusal_of("rgbe.hdr", &other_signature), None);
}

#[test]
fn a_panorama_with_any_byte_changed_is_read_or_refused() {
    let samples = ["hdr", "exr"].map(sample);
    let cases = std::env::var("FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap());
    // The headers are in the first 400 bytes.
    property(
        cases,
        (0..2usize, 0..400usize, any::<u8>()),
        |(which, at, byte)| {
            let mut bytes = samples[which].clone();
            bytes[at] = byte;
            refusal_of("sky.hdr", &bytes);
        },
    );
}
