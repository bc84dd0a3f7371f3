//! Checks a finished video. ffmpeg's exit status is not enough: 5.1 exits with 0 when only its
//! last write fails, as on a full disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::Container;
use super::ffmpeg::{Ffmpeg, file_argument};

/// Fails unless the file ends where its container says, and ffmpeg finds every frame in it.
pub fn verify(path: &Path, container: Container, frames: u64) -> Result<()> {
    let is_whole = match is_whole(&mut File::open(path)?, container) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => false,
        answer => answer?,
    };
    ensure!(is_whole, "the video was cut short, as on a full disk");
    let found = count_frames(path)?;
    ensure!(
        found == frames,
        "the video has {found} of its {frames} frames"
    );
    Ok(())
}

/// Lists the packets without decoding them. Each is one frame.
fn count_frames(path: &Path) -> Result<u64> {
    let mut command = Ffmpeg::command();
    command
        .arg("-i")
        .arg(file_argument(path))
        .args(["-map", "0:v", "-c", "copy", "-f", "framecrc", "pipe:1"])
        .stdout(Stdio::piped());
    let mut ffmpeg = Ffmpeg::start(&mut command)?;
    let listing = BufReader::new(ffmpeg.stdout.take().expect("it is piped"));
    let mut frames = 0;
    for line in listing.lines() {
        if !line?.starts_with('#') {
            frames += 1;
        }
    }
    ffmpeg.wait()?;
    Ok(frames)
}

fn is_whole(file: &mut File, container: Container) -> io::Result<bool> {
    let length = file.metadata()?.len();
    let read_element_size = match container {
        Container::Mp4 => read_mp4_box_size,
        Container::WebM => read_ebml_element_size,
        Container::Gif => return ends_in_gif_trailer(file, length),
    };
    // Both are a row of elements, whose sizes are filled in last.
    let mut end = 0u64;
    while end < length {
        file.seek(SeekFrom::Start(end))?;
        match read_element_size(file)? {
            0 => return Ok(false),
            size => end = end.saturating_add(size),
        }
    }
    Ok(length > 0 && end == length)
}

fn read_big_endian(file: &mut File, bytes: u32) -> io::Result<u64> {
    let mut word = [0; 8];
    file.read_exact(&mut word[8 - bytes as usize..])?;
    Ok(u64::from_be_bytes(word))
}

/// With its header (ISO 14496-12, 4.2). It is 0 until the box is finished.
fn read_mp4_box_size(file: &mut File) -> io::Result<u64> {
    const HAS_64_BIT_SIZE: u64 = 1;
    let size = read_big_endian(file, 4)?;
    let _box_type = read_big_endian(file, 4)?;
    match size {
        HAS_64_BIT_SIZE => read_big_endian(file, 8),
        size => Ok(size),
    }
}

/// With its header (RFC 8794). It lies past any file's end until the element is finished.
fn read_ebml_element_size(file: &mut File) -> io::Result<u64> {
    const TOP_LEVEL_ID_BYTES: u32 = 4;
    let _id = read_big_endian(file, TOP_LEVEL_ID_BYTES)?;
    // The first byte has a 0 for each byte that follows, then a 1, then the size's highest bits.
    let first = read_big_endian(file, 1)? as u8;
    if first == 0 {
        return Ok(0);
    }
    let more_bytes = first.leading_zeros();
    let high_bits = u64::from(first & (0x7f >> more_bytes));
    let data_size = (high_bits << (8 * more_bytes)) | read_big_endian(file, more_bytes)?;
    Ok(u64::from(TOP_LEVEL_ID_BYTES + 1 + more_bytes) + data_size)
}

fn ends_in_gif_trailer(file: &mut File, length: u64) -> io::Result<bool> {
    /// The empty block that ends the last frame, and the trailer.
    const ENDING: u64 = 0x00_3b;
    file.seek(SeekFrom::Start(length.saturating_sub(2)))?;
    Ok(read_big_endian(file, 2)? == ENDING)
}
