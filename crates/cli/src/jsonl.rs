//! Predictions as JSON Lines.

use std::io::Write;
use std::path::PathBuf;

use ferrelm::table::{Cell, Frame};
use serde_json::Value;

use crate::failure::Result;
use crate::files::Output;
use crate::terminal::printable_lines;

pub(crate) struct JsonlWriter {
    output: Output,
    /// The lines that are not yet sent.
    lines: String,
}

impl JsonlWriter {
    pub(crate) fn open(path: &Option<PathBuf>) -> Result<Self> {
        Ok(Self {
            output: Output::optional(path, "jsonl")?.unwrap_or(Output::Standard),
            lines: String::new(),
        })
    }

    /// Adds an object of keys, and values that are JSON already.
    pub(crate) fn object(&mut self, keys: &[String], values: impl Iterator<Item = String>) {
        let entry = |(key, json): (&String, _)| format!("{}:{json}", Value::from(&**key));
        let entries = keys.iter().zip(values).map(entry);
        let object = Vec::from_iter(entries).join(",").replace('\t', " ");
        self.lines += &format!("{{{}}}\n", printable_lines(&object));
    }

    pub(crate) fn flush(&mut self) -> Result {
        (self.output).write_all(std::mem::take(&mut self.lines).as_bytes())?;
        Ok(self.output.flush()?)
    }

    pub(crate) fn commit(self) -> Result {
        self.output.commit()
    }
}

/// A cell as JSON. A number that JSON would spell otherwise, such as 007, stays a text.
pub(crate) fn cell(frame: &Frame, row: usize, col: usize) -> String {
    let text = frame.text(row, col);
    match frame.cell(row, col) {
        Cell::Missing if text.is_empty() => Value::Null.to_string(),
        Cell::Number(_) if text.parse::<serde_json::Number>().is_ok() => text.into(),
        _ => Value::from(text).to_string(),
    }
}
