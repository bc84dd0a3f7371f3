//! Words and numbers in a file such as PLY or VTK, as text or as binary in either byte order.

use std::io::BufRead;

use super::text::quote;
use super::{Input, Problem};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Knows both formats' names.
    pub fn named(name: &str) -> Result<Self, Problem> {
        Ok(match name.to_lowercase().trim_start_matches("vtktype") {
            "char" | "int8" | "signed_char" => Self::I8,
            "uchar" | "uint8" | "unsigned_char" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" | "unsigned_short" => Self::U16,
            "int" | "int32" | "vtkidtype" => Self::I32,
            "uint" | "uint32" | "unsigned_int" => Self::U32,
            "long" | "int64" => Self::I64,
            "ulong" | "uint64" | "unsigned_long" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return Err(format!("{} is not a number type", quote(name))),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    // The compiler would leave it a call, which is made for every number of a binary file.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8], encoding: Encoding) -> f64 {
        macro_rules! decode {
            ($ty:ty) => {{
                let bytes = *bytes.first_chunk().expect("the caller read enough");
                if encoding == Encoding::BigEndian {
                    <$ty>::from_be_bytes(bytes) as f64
                } else {
                    <$ty>::from_le_bytes(bytes) as f64
                }
            }};
        }
        match self {
            Self::I8 => decode!(i8),
            Self::U8 => decode!(u8),
            Self::I16 => decode!(i16),
            Self::U16 => decode!(u16),
            Self::I32 => decode!(i32),
            Self::U32 => decode!(u32),
            Self::I64 => decode!(i64),
            Self::U64 => decode!(u64),
            Self::F32 => decode!(f32),
            Self::F64 => decode!(f64),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub(super) struct Numbers<R> {
    pub input: Input<R>,
    pub encoding: Encoding,
    /// The line in hand, and how much of it has been used.
    line: Vec<u8>,
    used: usize,
}

impl<R: BufRead> Numbers<R> {
    pub fn new(input: Input<R>) -> Self {
        Self {
            input,
            encoding: Encoding::Text,
            line: Vec::new(),
            used: 0,
        }
    }

    /// The next line as words. Refuses to pass over numbers that are left in the last one.
    pub fn words(&mut self) -> Result<Option<Vec<String>>, Problem> {
        self.end_line()?;
        let more = self.input.read_line(&mut self.line)?;
        self.used = self.line.len();
        if !more {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&self.line);
        Ok(Some(line.split_whitespace().map(String::from).collect()))
    }

    pub fn end_line(&self) -> Result<(), Problem> {
        if self.line[self.used..].trim_ascii().is_empty() {
            Ok(())
        } else {
            Err(self.here("it has more numbers than the header declares"))
        }
    }

    /// A problem with the line or the offset that reading has reached.
    pub fn here(&self, problem: impl std::fmt::Display) -> Problem {
        if self.encoding == Encoding::Text {
            self.input.at_line(problem)
        } else {
            format!("byte {}: {problem}", self.input.offset)
        }
    }

    /// The fewest bytes that one value can take.
    pub fn min_bytes(&self, ty: Scalar) -> u64 {
        if self.encoding == Encoding::Text {
            // A digit and a space.
            2
        } else {
            ty.size() as u64
        }
    }

    pub fn next(&mut self, ty: Scalar) -> Result<f64, Problem> {
        if self.encoding != Encoding::Text {
            let mut bytes = [0; 8];
            self.input.read_bytes(&mut bytes[..ty.size()])?;
            return Ok(ty.decode(&bytes, self.encoding));
        }
        loop {
            let rest = self.line[self.used..].trim_ascii_start();
            if !rest.is_empty() {
                let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or(rest);
                self.used = self.line.len() - rest.len() + word.len();
                let word = String::from_utf8_lossy(word);
                return word
                    .parse()
                    .map_err(|_| self.here(format!("{} is not a number", quote(&word))));
            }
            self.used = 0;
            if !self.input.read_line(&mut self.line)? {
                return Err(self.here("the file is cut off within its data"));
            }
        }
    }
}

/// A count in a header.
pub(super) fn count(word: &str) -> Result<u64, Problem> {
    word.parse()
        .map_err(|_| format!("{} is not a count", quote(word)))
}
