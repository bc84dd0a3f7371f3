//! Lines that state how many rows follow, as each scan in a PTS file starts with.

use crate::formats::Problem;

/// The number on a line that holds nothing else.
pub fn count_in(line: &str) -> Option<u64> {
    line.trim().parse().ok()
}

/// A count, and the rows that have followed it.
pub struct CountedBlock {
    pub claimed: u64,
    pub line: u64,
    pub rows: u64,
    /// Whether the number is surely a count. Above a plain table it may be a title, such as a year.
    pub is_certain: bool,
}

impl CountedBlock {
    pub fn is_complete(&self) -> bool {
        self.rows == self.claimed
    }

    /// Refuses a count that a file of this length cannot hold. A pipe's length is 0.
    pub fn check_fits(&self, file_bytes: u64) -> Result<(), Problem> {
        // Two digits, a separator and a line end.
        const MIN_ROW_BYTES: u64 = 4;
        if self.is_certain && file_bytes > 0 && self.claimed > file_bytes / MIN_ROW_BYTES {
            return Err(format!(
                "line {} claims {} points, but the file has only {file_bytes} bytes; it is cut off or damaged",
                self.line, self.claimed
            ));
        }
        Ok(())
    }

    /// A wrong count is refused if it is certain, and is otherwise worth a note.
    pub fn finish(&self) -> Result<Option<String>, Problem> {
        let Self {
            claimed,
            line,
            rows,
            ..
        } = self;
        if self.is_complete() {
            Ok(None)
        } else if self.is_certain {
            Err(format!(
                "line {line} claims {claimed} points, but {rows} follow; the file is cut off or damaged"
            ))
        } else {
            Ok(Some(format!(
                "line {line} is taken for a title, since {rows} rows follow it and not {claimed}"
            )))
        }
    }
}
