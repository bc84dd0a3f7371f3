use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};

use super::*;
use crate::formats::artwork::picture_points;

const SIDE: u32 = 96;
const PIXEL: f64 = 2.0 / SIDE as f64;
const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [200, 40, 60];

/// An antialiased picture of a function of the points' own coordinates.
fn paint(color_at: impl Fn(DVec2) -> [u8; 3]) -> RgbImage {
    RgbImage::from_fn(SIDE, SIDE, |x, y| {
        let samples = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)].map(|within| {
            let at = (DVec2::new(x.into(), y.into()) + DVec2::from(within)) * PIXEL - 1.0;
            color_at(DVec2::new(at.x, -at.y))
        });
        Rgb(std::array::from_fn(|channel| {
            let sum: u32 = samples.iter().map(|color| u32::from(color[channel])).sum();
            (sum / 4) as u8
        }))
    })
}

fn ring(ink: impl Fn(DVec2) -> [u8; 3], ground: [u8; 3]) -> RgbImage {
    paint(|at| match at.length() {
        0.4..0.7 => ink(at),
        _ => ground,
    })
}

fn as_png(image: &RgbImage) -> Points {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    read("picture.png", bytes.get_ref()).unwrap()
}

fn as_jpeg(image: &RgbImage) -> Points {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 60);
    encoder.encode_image(image).unwrap();
    read("picture.jpg", bytes).unwrap()
}

#[track_caller]
fn assert_is_the_ring(points: &Points) {
    let radii: Vec<_> = dots(points).iter().map(|(at, _)| at.length()).collect();
    let least = radii.iter().copied().fold(f64::MAX, f64::min);
    let most = radii.iter().copied().fold(0.0, f64::max);
    assert!((least - 0.4).abs() < 1.5 * PIXEL, "{least}");
    assert!((most - 0.7).abs() < 1.5 * PIXEL, "{most}");
    assert!(note_of(points).contains("keep_ground"));
}

#[test]
fn a_mark_on_any_plain_ground_stands_alone_in_a_colour_that_shows() {
    for (ink, ground, drawn) in [
        (BLACK, WHITE, WHITE),
        (WHITE, BLACK, WHITE),
        (RED, WHITE, RED),
        (RED, [20, 90, 200], RED),
        ([30; 3], [250, 220, 40], WHITE),
        ([205; 3], [245; 3], [205; 3]),
    ] {
        let image = ring(|_| ink, ground);
        for (points, tolerance) in [(as_png(&image), 0), (as_jpeg(&image), 60)] {
            assert_is_the_ring(&points);
            let is_off = |(_, color): &&(DVec2, [u8; 3])| {
                (0..3).any(|channel| color[channel].abs_diff(drawn[channel]) > tolerance)
            };
            let off = dots(&points).iter().filter(is_off).count();
            assert!(off <= 10, "{off} points of {ink:?} on {ground:?}");
        }
    }
}

#[test]
fn a_shaded_mark_has_its_hole_and_keeps_its_highlight() {
    let level = |coordinate: f64| (128.0 + 160.0 * coordinate) as u8;
    assert_is_the_ring(&as_png(&ring(|at| [level(at.x), level(at.y), 90], WHITE)));

    let shine = |at: DVec2| (300.0 - 300.0 * at.length()) as u8;
    let ball = as_png(&paint(|at| match at.length() {
        ..0.8 => [shine(at); 3],
        _ => WHITE,
    }));
    assert!(dots(&ball).iter().all(|(at, _)| at.length() < 0.85));
    assert!(dots(&ball).iter().any(|(at, _)| at.length() < 0.05));
}

#[test]
fn a_mark_may_run_into_the_border_or_have_a_frame_round_it() {
    let is_in_cross = |at: DVec2, slack: f64| at.abs().min_element() < 0.25 + slack;
    for ground in [WHITE, [20, 90, 200]] {
        let cross = as_png(&paint(|at| if is_in_cross(at, 0.0) { RED } else { ground }));
        assert!(dots(&cross).iter().all(|(at, _)| is_in_cross(*at, PIXEL)));
    }
    let mut framed = ring(|_| BLACK, WHITE);
    for (x, y, pixel) in framed.enumerate_pixels_mut() {
        if x.min(y) == 0 || x.max(y) == SIDE - 1 {
            pixel.0 = BLACK;
        }
    }
    assert_is_the_ring(&as_png(&framed));
}

#[test]
fn photographs_and_pictures_with_no_mark_stay_whole() {
    let land = |at: DVec2| {
        let wave = |phase: f64| (90.0 + 90.0 * (7.0 * at.x + phase * at.y).sin()) as u8;
        [wave(3.0), wave(5.0), wave(11.0)]
    };
    for image in [
        paint(land),
        paint(|at| if at.y > -0.5 { WHITE } else { land(at) }),
        paint(|at| [(100.0 + 90.0 * at.x) as u8; 3]),
        paint(|at| if at.x < 0.5 { RED } else { [0, 0, 255] }),
        paint(|at| {
            [(130.0 + 7.0 * (5.0 * at.x).sin() + 60.0 * (0.5 - at.length()).max(0.0)) as u8; 3]
        }),
        paint(|_| RED),
    ] {
        for points in [as_png(&image), as_jpeg(&image)] {
            assert_eq!(note_of(&points), "");
            let upper = dots(&points).iter().filter(|(at, _)| at.y > 0.0).count();
            assert!(upper.abs_diff(1000) < 20, "{upper}");
        }
    }
}

#[test]
fn black_beside_colours_is_lightened_unless_they_enclose_it() {
    let points = as_png(&paint(|at| match at.length() {
        ..0.2 | 0.6..0.8 => BLACK,
        0.2..0.4 => RED,
        _ => WHITE,
    }));
    for (at, color) in dots(&points) {
        match at.length() {
            ..0.15 => assert_eq!(color, BLACK),
            0.25..0.35 => assert_eq!(color, RED),
            0.65.. => assert_eq!(color, [160; 3]),
            _ => {}
        }
    }
}

#[test]
fn black_lettering_beside_a_shaded_emblem_is_lightened() {
    let level = |coordinate: f64| (128.0 + 160.0 * coordinate) as u8;
    let points = as_png(&paint(|at| match at.length() {
        ..0.6 => [level(at.x), level(at.y), 90],
        0.7..0.8 => BLACK,
        _ => WHITE,
    }));
    let mut outer = dots(&points);
    outer.retain(|(at, _)| (0.73..0.77).contains(&at.length()));
    assert!(!outer.is_empty() && outer.iter().all(|(_, color)| *color == [160; 3]));
}

#[test]
fn a_picture_gives_exactly_the_count() {
    let image = RgbaImage::from_fn(70, 30, |x, y| Rgba([200, 40, 60, (x * y) as u8]));
    for count in [1, 7, 500, 900, 1000, 5001] {
        let points = picture_points(image.clone(), Sampling { count, ..SAMPLING });
        assert_eq!(points.positions.len(), count as usize);
    }
}
