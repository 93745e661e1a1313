//! Rows of delimited text.

use super::fields::count_lines;
use super::{
    chunks::{Chunk, Chunker},
    fields::{Dialect, Fields},
    sniff,
    top::Top,
};
use crate::{
    Cell, Decimal, Format, Header, Layout, Note, ReadOptions, Result, advice,
    advice::{Advice, Setting},
    error::counted,
    number::Syntax,
};
use crate::{Error, Frame};

pub(super) struct Delimited {
    pub(super) dialect: Dialect,
    syntax: Syntax,
}

impl Delimited {
    /// Finds the layout, with the decimal mark if it `seeks_decimal`, and leaves `chunker` at the first row of data.
    pub(super) fn open(
        chunker: &mut Chunker,
        options: &ReadOptions,
        seeks_decimal: bool,
        notes: &mut Vec<Note>,
    ) -> Result<(Self, Header, Layout)> {
        let place = chunker.place.clone();
        let (announced, len) = sniff::announced_delimiter(chunker.sample()?);
        chunker.skip(len);
        let first_line = chunker.line;
        let sample = chunker.sample()?;
        let delimiter = match options.delimiter {
            Some(given) => sniff::checked_delimiter(given)?,
            None => announced.unwrap_or_else(|| sniff::delimiter(sample, options)),
        };
        let dialect = Dialect::new(delimiter);
        let records = sniff::records(sample, dialect, first_line);
        if let Some(record) = records.iter().max_by_key(|record| record.cells.len()) {
            Header::check_width(&place.at_line(record.line), record.cells.len())?;
        }
        let decimal = options.decimal.or_else(|| {
            seeks_decimal.then(|| sniff::decimal(&records, delimiter, options, notes))?
        });
        let syntax = Syntax {
            decimal,
            missing_markers: options.missing_markers.clone(),
        };
        let top = Top::find(&records, delimiter, &syntax, options, notes)
            .ok_or_else(|| super::no_rows(&place))?;
        let rest_of_line = if is_doubled_return(sample, top.data_offset) {
            2
        } else {
            0
        };
        chunker.skip(top.data_offset + rest_of_line);

        let layout = Layout {
            delimiter: Some(delimiter.into()),
            decimal,
            has_units: Some(top.has_units),
            ..Layout::new(Format::Csv, top.has_header, options)
        };
        Ok((
            Self { dialect, syntax },
            Header::new(place, top.names)?,
            layout,
        ))
    }

    pub(super) fn parse(
        &self,
        chunk: &Chunk,
        parsed: &mut Parsed,
        verbatim: &[bool],
    ) -> Result<()> {
        let Parsed {
            frame,
            last_empty,
            n_short_empty,
            ..
        } = parsed;
        let header = frame.shared_header().clone();
        let text = chunk.text(&header.place)?;
        let n_cols = header.n_cols();

        frame
            .slots
            .reserve_exact((chunk.n_lines * n_cols).min(text.len() + 1));
        frame.lines.reserve_exact(chunk.n_lines);
        let plain = self.syntax.is_plain();
        let mut fields = Fields::new(text, self.dialect, chunk.first_line);
        while fields.next_record() {
            let (line, start, offset, record) =
                (fields.line, frame.slots.len(), fields.offset, fields.rest());
            let mut filled = false;
            let outcome = (|| {
                for &verbatim in verbatim {
                    let slot = if plain
                        && !verbatim
                        && let Some(number) = fields.plain_number()
                    {
                        filled = true;
                        crate::frame::Slot::number(number)
                    } else {
                        let field = fields.field()?;
                        filled |= !field.is_empty();
                        frame.store(self.syntax.cell(&field), &field, verbatim)
                    };
                    frame.slots.push(slot);
                    if !fields.in_record {
                        break;
                    }
                }
                // Empty fields past the last column are what a spreadsheet leaves behind.
                let (mut found, mut seen) = (frame.slots.len() - start, n_cols);
                while fields.in_record {
                    seen += 1;
                    if !fields.field()?.is_empty() {
                        (found, filled) = (seen, true);
                    }
                }
                Ok::<_, super::fields::BadQuote>(found)
            })();
            match outcome {
                Ok(found) if filled && found == n_cols => {
                    if fields.line > line + 1
                        && self.looks_like_rows(&text[offset..fields.offset], n_cols)
                    {
                        let to = line
                            + count_lines(text[offset..fields.offset].trim_end().as_bytes()) as u64;
                        frame.slots.truncate(start);
                        return Err(header.place.at_line(line).invalid(
 format!("a quote that opens here is closed on line {to}, which makes one cell of lines that look like rows"),
 "remove the two quotes, or quote each of their cells and write the quote in it twice",
 ));
                    }
                    if !last_empty.is_empty() {
                        let cells = frame.slots.split_off(start);
                        last_empty
                            .drain(..)
                            .for_each(|line| frame.push_empty_row(line));
                        frame.slots.extend(cells);
                    }
                    frame.lines.push(line);
                    continue;
                }
                Ok(_) if !filled && is_doubled_return(text, offset) => {}
                Ok(found) if !filled && found == n_cols => last_empty.push(line),
                Ok(found) if !filled => {
                    *n_short_empty += usize::from(found > 1 || record.starts_with('"'))
                }
                _ if is_remark(record) => {
                    if outcome.is_err() {
                        fields.skip_line();
                    }
                }
                Ok(found) => {
                    frame.slots.truncate(start);
                    let cause = format!(
                        "the row has {}, and the table has {}",
                        counted(found, "field"),
                        counted(n_cols, "column")
                    );
                    return Err(header
                        .place
                        .at_line(line)
                        .invalid(cause, self.ragged_help(found > n_cols)));
                }
                Err(bad) => {
                    frame.slots.truncate(start);
                    return Err(bad.at(&header.place.at_line(fields.line)));
                }
            }
            frame.slots.truncate(start);
        }
        Ok(())
    }

    /// Whether each line of a record would be a row, were its quotes not there. A text of a few lines may
    /// have as many delimiters by chance, but not numbers in the same places.
    fn looks_like_rows(&self, record: &str, n_cols: usize) -> bool {
        let lines = record
            .split(['\r', '\n'])
            .filter(|line| !line.trim().is_empty());
        let rows = Vec::from_iter(lines.map(|line| match self.dialect.delimiter {
            b' ' => Vec::from_iter(line.split_whitespace()),
            delimiter => Vec::from_iter(line.split(char::from(delimiter)).map(str::trim)),
        }));
        if rows.len() < 2
            || rows.iter().any(|row| row.len() != n_cols)
            || n_cols == 1 && record.contains(' ')
        {
            return false;
        }
        let cell = |row: &[&'_ str], col: usize| match self.syntax.cell(row[col].trim_matches('"'))
        {
            Cell::Missing => None,
            cell => Some(matches!(cell, Cell::Number(_))),
        };
        let numeric = Vec::from_iter((0..n_cols).filter(|&col| cell(&rows[0], col) == Some(true)));
        let stays = |&&col: &&usize| {
            cell(&rows[rows.len() - 1], col).is_some()
                && rows.iter().all(|row| cell(row, col) != Some(false))
        };
        match numeric.iter().filter(stays).count() {
            0 => numeric.is_empty() && rows.len() >= 4,
            n_numeric => n_numeric + rows.len() >= 4,
        }
    }

    fn ragged_help(&self, too_many: bool) -> Advice {
        match (too_many, self.dialect.delimiter, self.syntax.decimal) {
            (true, b',', None | Some(Decimal::Comma)) => {
                advice!["quote any text or number that holds a comma"; "pass {}", Setting::Delimiter]
            }
            (true, ..) => {
                advice!["quote any text that holds the delimiter"; "pass {}", Setting::Delimiter]
            }
            (false, ..) => {
                "complete the row or remove it; a missing value still needs its place".into()
            }
        }
    }
}

/// Python on Windows can end its lines with two returns, and no blank line lies between them.
fn is_doubled_return(text: &str, offset: usize) -> bool {
    text[..offset].ends_with('\r') && text[offset..].starts_with("\r\n")
}

/// A comment, a footnote, a code fence or DOS's end-of-file mark, where it cannot be a row.
fn is_remark(record: &str) -> bool {
    ["# ", "##", "```", "\x1a"]
        .iter()
        .any(|start| record.starts_with(start))
        || crate::asides::is_footnote(record.trim_start_matches('"'))
}

/// The rows of one chunk, up to its first fault.
pub(super) struct Parsed {
    pub(super) frame: Frame,
    /// The lines of the empty rows after the last of `frame`.
    pub(super) last_empty: Vec<u64>,
    /// Lines of bare delimiters, too few for a row.
    pub(super) n_short_empty: usize,
    pub(super) fault: Option<Error>,
}
