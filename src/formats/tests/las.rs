//! LAS and LAZ.

use std::io::Cursor;

use ::las::point::Format;
use ::las::raw::{Header, Vlr};
use ::las::{Builder, Color, Point, Transform, Writer};
use laz::{LasZipCompressor, LazVlr, LazVlrBuilder};

use super::*;

const POSITIONS: [[f64; 3]; 3] = [
    [637_000.25, 851_000.5, 400.0],
    [637_010.5, 851_020.75, 410.25],
    [637_005.0, 851_001.0, 390.5],
];
const COLORS: [[u8; 3]; 3] = [[200, 20, 40], [0, 255, 1], [9, 8, 7]];
const POINTS_PER_CHUNK: u32 = 2;

/// Colours are multiplied by `color_scale`.
pub fn las_sample(point_format: u8, color_scale: u16) -> Vec<u8> {
    let format = Format::new(point_format).unwrap();
    let mut header = Builder::from((1, 4));
    header.point_format = format;
    let transform = |offset| Transform {
        scale: 0.25,
        offset,
    };
    header.transforms.x = transform(600_000.0);
    header.transforms.y = transform(800_000.0);
    header.transforms.z = transform(0.0);
    let mut writer = Writer::new(Cursor::new(Vec::new()), header.into_header().unwrap()).unwrap();
    for ([x, y, z], color) in POSITIONS.into_iter().zip(COLORS) {
        let [red, green, blue] = color.map(|level| u16::from(level) * color_scale);
        let point = Point {
            x,
            y,
            z,
            color: format.has_color.then_some(Color { red, green, blue }),
            gps_time: format.has_gps_time.then_some(1.0),
            nir: format.has_nir.then_some(1),
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

pub fn compressed(las: &[u8]) -> Vec<u8> {
    const COMPRESSED_BIT: u8 = 0x80;
    const RECORD_HEADER_BYTES: u32 = 54;
    let mut header = Header::read_from(las).unwrap();
    let records = &las[header.offset_to_point_data as usize..];
    let layout = LazVlrBuilder::default().with_point_format(header.point_data_record_format, 0);
    let layout = layout
        .unwrap()
        .with_fixed_chunk_size(POINTS_PER_CHUNK)
        .build();
    let mut record = Vlr {
        record_id: LazVlr::RECORD_ID,
        ..Default::default()
    };
    record.user_id[..LazVlr::USER_ID.len()].copy_from_slice(LazVlr::USER_ID.as_bytes());
    layout.write_to(&mut record.data).unwrap();
    record.record_length_after_header =
        ::las::raw::vlr::RecordLength::Vlr(record.data.len() as u16);
    header.point_data_record_format |= COMPRESSED_BIT;
    header.number_of_variable_length_records = 1;
    header.offset_to_point_data += RECORD_HEADER_BYTES + record.data.len() as u32;
    let mut out = Cursor::new(Vec::new());
    header.write_to(&mut out).unwrap();
    record.write_to(&mut out).unwrap();
    let mut compressor = LasZipCompressor::new(out, layout).unwrap();
    compressor.compress_many(records).unwrap();
    compressor.done().unwrap();
    compressor.into_inner().into_inner()
}

fn with_count(mut file: Vec<u8>, count: u32) -> Vec<u8> {
    let mut header = Header::read_from(&file[..]).unwrap();
    header.number_of_point_records = count;
    header.write_to(&mut file[..]).unwrap();
    file
}

#[test]
fn scans_keep_their_coordinates_and_their_8_or_16_bit_colours() {
    for (point_format, color_scale) in [(2, 1), (3, 257), (7, 256), (8, 1)] {
        let las = las_sample(point_format, color_scale);
        for points in [
            read("laz", compressed(&las)).unwrap(),
            read("las", las).unwrap(),
        ] {
            assert_eq!(positions(&points), POSITIONS);
            assert_eq!(colors(&points), COLORS);
            assert!(note(&points).starts_with("fields left out: `intensity`"));
        }
    }
    assert!(!read("las", las_sample(0, 1)).unwrap().colored);
    assert!(!read("las", las_sample(2, 0)).unwrap().colored);
}

#[test]
fn a_scan_whose_header_lies_is_refused() {
    let las = las_sample(3, 1);
    assert_refused(
        "las",
        with_count(las.clone(), u32::MAX),
        "the limit is 250000000",
    );
    assert_refused(
        "las",
        with_count(las.clone(), 100_000_000),
        "only 102 bytes follow",
    );
    assert_refused("las", with_count(las.clone(), 2), "long enough for 3");
    for laz in [compressed(&las), compressed(&las_sample(7, 1))] {
        for count in [2, 4, 100_000_000] {
            assert_refused("laz", with_count(laz.clone(), count), "damaged");
        }
        assert_refused("laz", &laz[..laz.len() - 30], "cut off");
    }
}
