//! The file that a reader works through.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;

use super::{Problem, text};
use crate::error::cannot_read;
use crate::files::refuse_unless_regular;

const BUFFER_BYTES: usize = 1 << 18;

/// A reader that knows how much is left, so that a header's claims can be checked before anything
/// is allocated.
pub(super) struct Input<R> {
    pub reader: R,
    pub length: u64,
    pub offset: u64,
    /// The number of the line that was read last.
    pub line: u64,
    line_end: u8,
}

impl Input<BufReader<std::fs::File>> {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_file(path).map_err(|error| cannot_read(path, &error))
    }

    /// For a file that a scene names.
    pub fn open_regular(path: &Path) -> Result<Self> {
        refuse_unless_regular(path)?;
        Self::open(path)
    }

    fn open_file(path: &Path) -> std::io::Result<Self> {
        let file = std::fs::File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(std::io::ErrorKind::IsADirectory.into());
        }
        let reader = BufReader::with_capacity(BUFFER_BYTES, file);
        Ok(Self::new(reader, metadata.len()))
    }
}

impl<R: BufRead> Input<R> {
    /// Longer than any real line, and short enough that a binary file is refused quickly.
    const MAX_LINE_BYTES: u64 = 64 << 20;

    pub fn new(reader: R, length: u64) -> Self {
        Self {
            reader,
            length,
            offset: 0,
            line: 0,
            line_end: b'\n',
        }
    }

    pub fn left(&self) -> u64 {
        self.length.saturating_sub(self.offset)
    }

    /// Enough of the file's first bytes to tell its format. They are still there to be read.
    pub fn start(&mut self) -> Result<&[u8], Problem> {
        const MAX_BYTES: usize = 16 << 10;
        let buffered = self.reader.fill_buf().map_err(|error| error.to_string())?;
        Ok(&buffered[..buffered.len().min(MAX_BYTES)])
    }

    /// For a format that is text, or starts with text. Binary data passes through unchanged.
    pub fn into_text(mut self) -> Result<Input<impl BufRead>, Problem> {
        let is_classic_mac = text::has_classic_mac_line_ends(&text::decode(self.start()?));
        let reader = BufReader::with_capacity(BUFFER_BYTES, text::decode_stream(self.reader));
        Ok(Input {
            line_end: if is_classic_mac { b'\r' } else { b'\n' },
            ..Input::new(reader, self.length)
        })
    }

    /// Reads a line, with its line end, over `line`. False at the end of the file.
    pub fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool, Problem> {
        line.clear();
        let read = Read::take(&mut self.reader, Self::MAX_LINE_BYTES)
            .read_until(self.line_end, line)
            .map_err(|error| error.to_string())? as u64;
        self.offset += read;
        self.line += u64::from(read > 0);
        if read == Self::MAX_LINE_BYTES {
            Err(self.at_line("it is too long to be text"))
        } else {
            Ok(read > 0)
        }
    }

    pub fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Problem> {
        self.reader.read_exact(bytes).map_err(|_| {
            format!(
                "the file is cut off: it ends at byte {}, within its data",
                self.length
            )
        })?;
        self.offset += bytes.len() as u64;
        Ok(())
    }

    pub fn at_line(&self, problem: impl std::fmt::Display) -> Problem {
        format!("line {}: {problem}", self.line)
    }

    /// Refuses a count of items that the rest of the file is too short to hold.
    pub fn check_claim(&self, count: u64, min_bytes: u64, what: &str) -> Result<(), Problem> {
        if count.saturating_mul(min_bytes.max(1)) > self.left() + 1 {
            let left = self.left();
            return Err(format!(
                "the header claims {count} {what}, but only {left} bytes follow byte {}; the file is cut off or damaged",
                self.offset
            ));
        }
        Ok(())
    }
}
