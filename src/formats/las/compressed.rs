//! Decompresses LAZ. The decoder allocates whatever a file's sizes ask for, so they are checked first.

use std::io::{BufRead, Read, Seek};

use las::raw::{Header, Vlr};
use laz::laszip::ChunkTable;
use laz::{LasZipDecompressor, LazItemType, LazVlr};

use super::seek;
use crate::formats::panic_guard::guarded;
use crate::formats::{Input, Problem};

const DAMAGED: &str = "its compressed points are cut off or damaged";
/// The decoder builds tables for each byte of a record, for every chunk.
const MAX_RECORD_BYTES: u16 = 1024;
/// The first field of the LASzip record.
const UNCHUNKED_COMPRESSOR: [u8; 2] = [1, 0];

pub struct Records<'a, R: Read + Seek> {
    decompressor: LasZipDecompressor<'a, R>,
    /// The offset at which the points end.
    end: u64,
}

impl<'a, R: BufRead + Seek + Send + Sync + 'a> Records<'a, R> {
    pub fn open(mut input: Input<R>, header: &Header, count: u64) -> Result<Self, Problem> {
        let record_bytes = header.point_data_record_length;
        if record_bytes > MAX_RECORD_BYTES {
            return Err(format!(
                "its records have {record_bytes} bytes, and the limit for LAZ is {MAX_RECORD_BYTES}"
            ));
        }
        let description = laszip_record(&mut input, header)?;
        let layout = guarded(|| LazVlr::from_buffer(&description))?.map_err(|_| DAMAGED)?;
        let item_bytes = layout.items().iter().map(|item| u64::from(item.size()));
        if item_bytes.sum::<u64>() != u64::from(record_bytes) {
            return Err(DAMAGED.into());
        }
        let start = header.offset_to_point_data.into();
        let end = if description.starts_with(&UNCHUNKED_COMPRESSOR) {
            input.length
        } else {
            check_chunks(&mut input, start, &layout, count)?
        };
        seek(&mut input, start)?;
        let decompressor = guarded(|| LasZipDecompressor::new(input.reader, layout))?
            .map_err(|error| format!("its points cannot be decompressed: {error}"))?;
        Ok(Self { decompressor, end })
    }

    pub fn read(&mut self, records: &mut [u8]) -> Result<(), Problem> {
        guarded(|| self.decompressor.decompress_many(records))?.map_err(|_| DAMAGED.into())
    }

    /// If the count was too high, the decoder has made points of whatever followed the last one.
    pub fn finish(mut self) -> Result<(), Problem> {
        match self.decompressor.get_mut().stream_position() {
            Ok(position) if position <= self.end => Ok(()),
            _ => Err("the header claims more points than the file holds; it is damaged".into()),
        }
    }
}

/// The variable-length record that describes the compression.
fn laszip_record(
    input: &mut Input<impl BufRead + Seek>,
    header: &Header,
) -> Result<Vec<u8>, Problem> {
    seek(input, header.header_size.into())?;
    for _ in 0..header.number_of_variable_length_records {
        let record = Vlr::read_from(&mut input.reader, false)
            .map_err(|_| "the file is cut off within its header")?;
        if record.record_id == LazVlr::RECORD_ID
            && record.user_id.starts_with(LazVlr::USER_ID.as_bytes())
        {
            return Ok(record.data);
        }
    }
    Err("its points are compressed, but no record says how; the file is damaged".into())
}

fn read_array<const N: usize>(input: &mut Input<impl BufRead>) -> Result<[u8; N], Problem> {
    let mut bytes = [0; N];
    input.read_bytes(&mut bytes)?;
    Ok(bytes)
}

/// Checks the chunks that follow `start` against the file's size and the header's count.
/// Returns the offset of their table, which follows the last of them.
fn check_chunks(
    input: &mut Input<impl BufRead + Seek>,
    start: u64,
    layout: &LazVlr,
    count: u64,
) -> Result<u64, Problem> {
    const OFFSET_BYTES: u64 = ChunkTable::OFFSET_SIZE as u64;
    seek(input, start)?;
    let mut table_offset = i64::from_le_bytes(read_array(input)?);
    // A writer that cannot seek puts the offset at the end of the file.
    if table_offset <= start as i64 {
        seek(input, input.length - OFFSET_BYTES)?;
        table_offset = i64::from_le_bytes(read_array(input)?);
    }
    let table_offset = u64::try_from(table_offset).map_err(|_| DAMAGED)?;
    seek(input, table_offset)?;
    let _version: [u8; 4] = read_array(input)?;
    let chunks = u64::from(u32::from_le_bytes(read_array(input)?));
    // Each chunk starts with one whole record, but the last may be empty.
    if chunks > table_offset.saturating_sub(start) / layout.items_size() + 1 {
        return Err(DAMAGED.into());
    }
    seek(input, start)?;
    let table = guarded(|| ChunkTable::read_from(&mut input.reader, layout))?;
    let table = table.map_err(|_| DAMAGED)?;

    let layers = layer_count(layout);
    let mut chunk_start = start + OFFSET_BYTES;
    let mut remaining = count;
    for chunk in table
        .as_ref()
        .iter()
        .filter(|chunk| chunk.byte_count > layout.items_size())
    {
        let points = chunk.point_count.min(remaining);
        if points == 0 && chunk.point_count > 0 {
            return Err(format!(
                "the header claims {count} points, but the file holds more; it is damaged"
            ));
        }
        if layers > 0 && points > 0 {
            seek(input, chunk_start)?;
            check_layered_chunk(input, layout, layers, points, chunk.byte_count)?;
        }
        remaining -= points;
        chunk_start = chunk_start.saturating_add(chunk.byte_count);
    }
    if remaining > 0 {
        return Err(format!(
            "the header claims {count} points, but the file has room for {}; it is cut off or damaged",
            count - remaining
        ));
    }
    if chunk_start > table_offset {
        return Err(DAMAGED.into());
    }
    Ok(table_offset)
}

/// From point format 6 on, a chunk holds each field in a layer of its own.
fn layer_count(layout: &LazVlr) -> u64 {
    let layers = layout.items().iter().map(|item| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::Byte14(bytes) => u64::from(bytes),
        _ => 0,
    });
    layers.sum()
}

/// Such a chunk is its first record, its count of points, the size of each layer, and the layers.
fn check_layered_chunk(
    input: &mut Input<impl BufRead>,
    layout: &LazVlr,
    layers: u64,
    expected_points: u64,
    expected_bytes: u64,
) -> Result<(), Problem> {
    let start = input.offset;
    input.read_bytes(&mut vec![0; layout.items_size() as usize])?;
    let points = u64::from(u32::from_le_bytes(read_array(input)?));
    if points != expected_points {
        return Err("the header's count of points is not the file's; it is damaged".into());
    }
    let mut layer_bytes = 0;
    for _ in 0..layers {
        layer_bytes += u64::from(u32::from_le_bytes(read_array(input)?));
    }
    if input.offset - start + layer_bytes != expected_bytes {
        return Err(DAMAGED.into());
    }
    Ok(())
}
