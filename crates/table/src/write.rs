use std::io::{self, BufWriter, Write};

use crate::number;

/// Writes CSV in which text stays text, and numbers read back exactly.
///
/// ```
/// let mut bytes = Vec::new();
/// let mut csv = ferrelm_table::CsvWriter::new(&mut bytes);
/// csv.text("=1+1")?;
/// csv.number(0.1)?;
/// csv.end_row()?;
/// csv.flush()?;
/// drop(csv);
/// assert_eq!(bytes, b"'=1+1,0.1\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    out: BufWriter<W>,
    verbatim: bool,
    n_fields: usize,
    row_is_blank: bool,
    n_guarded: usize,
}

impl<W: Write> CsvWriter<W> {
    /// A buffered writer to `out`.
    pub fn new(out: W) -> Self {
        Self {
            out: BufWriter::with_capacity(64 << 10, out),
            verbatim: false,
            n_fields: 0,
            row_is_blank: true,
            n_guarded: 0,
        }
    }

    /// Whether to write text that a spreadsheet would run as a formula as it is. By default it gets
    /// a leading apostrophe.
    pub fn verbatim(mut self, verbatim: bool) -> Self {
        self.verbatim = verbatim;
        self
    }

    fn start_field(&mut self, is_blank: bool) -> io::Result<()> {
        self.n_fields += 1;
        self.row_is_blank &= is_blank;
        if self.n_fields > 1 {
            self.out.write_all(b",")
        } else {
            Ok(())
        }
    }

    /// Writes a field of text.
    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.start_field(text.is_empty())?;
        let guard = if !self.verbatim && is_formula(text) {
            "'"
        } else {
            ""
        };
        self.n_guarded += guard.len();
        if needs_quotes(text) {
            write!(self.out, "\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            self.out.write_all(guard.as_bytes())?;
            self.out.write_all(text.as_bytes())
        }
    }

    /// Writes a number in the shortest form that reads back as the same number.
    pub fn number(&mut self, value: f64) -> io::Result<()> {
        self.start_field(false)?;
        self.out
            .write_all(number::spell(value, &mut zmij::Buffer::new()).as_bytes())
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        // A blank line is not a row to most readers.
        let end: &[u8] = if self.n_fields == 1 && self.row_is_blank {
            b"\"\"\n"
        } else {
            b"\n"
        };
        (self.n_fields, self.row_is_blank) = (0, true);
        self.out.write_all(end)
    }

    /// Sends on whatever is buffered.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// The number of fields that were given an apostrophe.
    pub fn n_guarded(&self) -> usize {
        self.n_guarded
    }
}

/// Other delimiters are quoted too, for a spreadsheet that splits on them.
fn needs_quotes(text: &str) -> bool {
    let is_special = |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t');
    text.bytes().any(is_special) || text.trim().len() < text.len()
}

fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_number = || {
        text.ends_with(|c: char| c.is_ascii_digit() || c == '.')
            && number::is_number_somewhere(text)
    };
    text.starts_with(['=', '+', '-', '@']) && !matches!(text, "+" | "-") && !is_number()
}
