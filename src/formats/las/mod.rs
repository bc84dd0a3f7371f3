//! Reads LAS scans, and LAZ, which is LAS compressed.

mod compressed;

use std::io::{BufRead, Seek, SeekFrom};

use glam::{DVec3, U16Vec3};
use las::point::Format;
use las::raw::Header;
use las::{PointData, PointDataBuilder};

use super::panic_guard::guarded;
use super::points::Builder;
use super::text::left_out_note;
use super::{Input, Points, Problem};

/// A small LAZ can hold any number of points, so the file's size is no limit.
const MAX_POINTS: u64 = 250_000_000;
const MAX_POINT_FORMAT: u8 = 10;
/// The bits of the point format's number. Those above mark compression.
const POINT_FORMAT_BITS: u8 = 0x3f;
const BATCH_BYTES: usize = 1 << 20;

pub(super) fn read(mut input: Input<impl BufRead + Seek + Send + Sync>) -> Result<Points, Problem> {
    if !input.start()?.starts_with(b"LASF") {
        return Err("it does not start with `LASF`, so it is not a LAS or LAZ scan".into());
    }
    let header = guarded(|| Header::read_from(&mut input.reader))?
        .map_err(|_| "the file is cut off within its header")?;
    let format = point_format(&header)?;
    let count = match (header.number_of_point_records, header.large_file) {
        (0, Some(large_file)) => large_file.number_of_point_records,
        (count, _) => count.into(),
    };
    if count > MAX_POINTS {
        return Err(format!(
            "the header claims {count} points, and the limit is {MAX_POINTS}; thin the scan or cut it into tiles"
        ));
    }
    let mut scan = Scan::new(&header, format);
    if format.is_compressed {
        let mut records = compressed::Records::open(input, &header, count)?;
        scan.read_records(count, |bytes| records.read(bytes))?;
        records.finish()?;
    } else {
        seek(&mut input, header.offset_to_point_data.into())?;
        check_uncompressed_count(&input, &header, count)?;
        scan.read_records(count, |bytes| input.read_bytes(bytes))?;
    }
    let mut points = scan.finish();
    points.add_notes(left_out_note("fields", &left_out_fields(format)));
    Ok(points)
}

fn seek(input: &mut Input<impl BufRead + Seek>, offset: u64) -> Result<(), Problem> {
    if offset > input.length {
        return Err(format!(
            "it refers to byte {offset}, but ends at byte {}; the file is cut off or damaged",
            input.length
        ));
    }
    let sought = input.reader.seek(SeekFrom::Start(offset));
    input.offset = sought.map_err(|error| error.to_string())?;
    Ok(())
}

fn point_format(header: &Header) -> Result<Format, Problem> {
    let number = header.point_data_record_format & POINT_FORMAT_BITS;
    let format = Format::new(header.point_data_record_format).ok();
    let Some(mut format) = format.filter(|_| number <= MAX_POINT_FORMAT) else {
        return Err(format!(
            "its point format is {number}, and only 0 to {MAX_POINT_FORMAT} are read"
        ));
    };
    let length = header.point_data_record_length;
    format.extra_bytes = length.checked_sub(format.len()).ok_or(format!(
        "its records of {length} bytes are too short for point format {number}; the file is damaged"
    ))?;
    Ok(format)
}

fn check_uncompressed_count(
    input: &Input<impl BufRead>,
    header: &Header,
    count: u64,
) -> Result<(), Problem> {
    let record_bytes = u64::from(header.point_data_record_length);
    input.check_claim(count, record_bytes, "points")?;
    let has_data_after_points =
        header.evlr.is_some() || header.start_of_waveform_data_packet_record.is_some();
    let room = input.left() / record_bytes;
    if room > count && !has_data_after_points {
        return Err(format!(
            "the header claims {count} points, but the file is long enough for {room}; it is damaged"
        ));
    }
    Ok(())
}

fn left_out_fields(format: Format) -> Vec<&'static str> {
    let mut fields = vec![
        "intensity",
        "returns",
        "classification",
        "scan angle",
        "source",
    ];
    fields.extend(format.has_gps_time.then_some("GPS time"));
    fields.extend(format.has_nir.then_some("near infrared"));
    fields.extend(format.has_waveform.then_some("waveform"));
    fields.extend((format.extra_bytes > 0).then_some("extra bytes"));
    fields
}

/// The points that have been read so far.
struct Scan {
    scale: DVec3,
    offset: DVec3,
    batch: PointData,
    points: Builder,
    colors: Vec<U16Vec3>,
}

impl Scan {
    fn new(header: &Header, format: Format) -> Self {
        Self {
            scale: DVec3::new(
                header.x_scale_factor,
                header.y_scale_factor,
                header.z_scale_factor,
            ),
            offset: DVec3::new(header.x_offset, header.y_offset, header.z_offset),
            batch: PointDataBuilder::new().with_format(format).build(),
            points: Builder::default(),
            colors: Vec::new(),
        }
    }

    /// `fill` fills its argument with the next whole records.
    fn read_records(
        &mut self,
        count: u64,
        mut fill: impl FnMut(&mut [u8]) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let batch = &mut self.batch;
        let batch_points = BATCH_BYTES / batch.record_len();
        while self.points.len() < count as usize {
            let remaining = count as usize - self.points.len();
            fill(batch.resize_for(remaining.min(batch_points)))?;
            for ((x, y), z) in batch.x_raw().zip(batch.y_raw()).zip(batch.z_raw()) {
                let position = DVec3::new(x.into(), y.into(), z.into()) * self.scale + self.offset;
                if !position.as_vec3().is_finite() {
                    return Err("its scale and offset give coordinates that are not finite numbers below 3e38".into());
                }
                self.points.push_position(position);
            }
            if let Some(colors) = batch.rgb() {
                self.colors.extend(colors.map(U16Vec3::from));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Points {
        let levels = self.colors.iter().map(|color| color.max_element());
        let brightest = levels.max().unwrap_or(0);
        // The standard asks for 16 bits, but many files hold 8. Scanners with no camera leave zeros.
        let shift: u16 = if brightest > u8::MAX.into() { 8 } else { 0 };
        if brightest > 0 {
            self.points.colors_are_bytes = true;
            for (index, color) in self.colors.into_iter().enumerate() {
                self.points.set_color(index, (color >> shift).as_vec3());
            }
        }
        self.points.finish()
    }
}
