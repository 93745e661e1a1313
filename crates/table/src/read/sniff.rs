//! Tells the delimiter and the decimal mark from the first lines.

use std::borrow::Cow;

use super::fields::{Dialect, Fields};
use crate::{Decimal, Error, Note, ReadOptions, Result, date, limits, number};

/// A record of the sample that is not blank.
pub(super) struct Record<'a> {
    pub(super) cells: Vec<Cow<'a, str>>,
    pub(super) line: u64,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) starts_quoted: bool,
}

pub(super) fn records(sample: &str, dialect: Dialect, first_line: u64) -> Vec<Record<'_>> {
    first_records(sample, dialect, first_line, 5_000)
}

fn first_records(sample: &str, dialect: Dialect, first_line: u64, most: usize) -> Vec<Record<'_>> {
    let mut fields = Fields::new(sample, dialect, first_line);
    let (mut records, mut n_cells) = (Vec::new(), 0);
    while records.len() < most && (records.len() < 4 || n_cells < 40 * most) && fields.next_record()
    {
        let (line, start, starts_quoted) =
            (fields.line, fields.offset, fields.rest().starts_with('"'));
        // A line with bad quotes counts as one field here; it is reported if it turns out to be data.
        let cells = fields
            .record(limits::COLUMNS + 1)
            .unwrap_or_else(|_| vec![Cow::Borrowed("\"")]);
        if fields.in_record {
            fields.skip_line();
        }
        if cells.iter().any(|cell| !cell.is_empty()) {
            n_cells += cells.len();
            records.push(Record {
                cells,
                line,
                start,
                end: fields.offset,
                starts_quoted,
            });
        }
    }
    records
}

/// The most common number of fields; of equally common ones, the larger.
pub(super) fn usual_width(records: &[Record<'_>]) -> usize {
    let mut widths: Vec<usize> = records.iter().map(|record| record.cells.len()).collect();
    widths.sort_unstable();
    widths
        .chunk_by(|a, b| a == b)
        .max_by_key(|run| run.len())
        .map_or(0, |run| run[0])
}

pub(super) fn checked_delimiter(given: char) -> Result<u8> {
    u8::try_from(given)
        .ok()
        .filter(|byte| {
            byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(byte)
        })
        .ok_or_else(|| Error::Options(format!("{given:?} cannot be a delimiter")))
}

/// The delimiter in a first line such as Excel's `sep=;`, and the length of that line.
pub(super) fn announced_delimiter(sample: &str) -> (Option<u8>, usize) {
    let line = sample.split(['\n', '\r']).next().unwrap_or("");
    match line
        .trim_matches('"')
        .strip_prefix("sep=")
        .map(str::as_bytes)
    {
        Some(&[byte]) if checked_delimiter(byte.into()).is_ok() => (Some(byte), line.len()),
        _ => (None, 0),
    }
}

/// The delimiter that gives most rows the same number of fields, and leaves the fewest in pieces.
pub(super) fn delimiter(sample: &str, options: &ReadOptions) -> u8 {
    let sample = below_comments(sample);
    let usual = options
        .usual
        .as_ref()
        .and_then(|layout| checked_delimiter(layout.delimiter?).ok());
    let mut best = (0.0, usual.filter(|&byte| byte != b' ').unwrap_or(b','));
    // On a tie the earlier wins: commas and spaces also occur inside values, and the others seldom do.
    for candidate in [b'\t', b';', b'|', b',', b' '].into_iter().chain(usual) {
        if candidate == b',' && options.decimal == Some(Decimal::Comma) && !sample.contains('"') {
            continue;
        }
        let records = first_records(sample, Dialect::new(candidate), 1, 200);
        let width = usual_width(&records);
        if width < 2 {
            continue;
        }
        let regular: Vec<_> = records
            .iter()
            .filter(|record| record.cells.len() == width)
            .collect();
        let cells = || regular.iter().flat_map(|record| &record.cells);
        let share = |count: usize| count as f64 / (regular.len() * width) as f64;
        let values = share(
            cells()
                .filter(|cell| number::is_number_somewhere(cell) || date::parse(cell).is_some())
                .count(),
        );
        let unsplit = share(cells().filter(|cell| is_several_numbers(cell)).count());
        // Words with spaces between them are one column of text, unless numbers line up as well.
        let doubt = match candidate {
            b' ' if values == 0.0 && best.0 > 0.0 => 1.0,
            b' ' if cells().any(|cell| cell.ends_with([',', ';', '|'])) => 0.7,
            b' ' if cells().any(|cell| cell.contains(','))
                && !cells()
                    .all(|cell| !cell.contains(',') || number::is_number_somewhere(cell)) =>
            {
                0.5
            }
            b',' => 0.02,
            b' ' => 0.03,
            _ => 0.0,
        };
        let score = regular.len() as f64 / records.len() as f64 - unsplit - doubt;
        let is_one_column_of_decimals = candidate == b','
            && width == 2
            && records.len() > 2
            && records[0].cells.len() == 1
            && regular.len() + 1 == records.len()
            && regular.iter().all(|record| {
                number::parse(
                    sample[record.start..record.end].trim(),
                    Some(Decimal::Comma),
                )
                .is_some()
            });
        if is_one_column_of_decimals && best.0 == 0.0 {
            best.1 = b';';
        } else if score > best.0 {
            best = (score, candidate);
        }
    }
    best.1
}

/// Comments say nothing of the layout. If nothing else is there, the `#` is part of a cell.
fn below_comments(sample: &str) -> &str {
    let lines = sample.split_inclusive(['\n', '\r']);
    let comments = lines.take_while(|line| line.starts_with('#') || line.trim().is_empty());
    let rest = &sample[comments.map(str::len).sum()..];
    if rest.is_empty() { sample } else { rest }
}

/// Whether `cell` is numbers that another delimiter would have parted.
fn is_several_numbers(cell: &str) -> bool {
    let numbers = cell
        .split([' ', '\t', ';', '|'])
        .filter(|part| number::is_number_somewhere(part));
    !number::is_number_somewhere(cell) && date::parse(cell).is_none() && numbers.count() >= 2
}

/// The decimal mark that most numbers prove. `1,234` and `1.234` prove nothing.
pub(super) fn decimal(
    records: &[Record<'_>],
    delimiter: u8,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Option<Decimal> {
    let cells = || {
        records
            .iter()
            .flat_map(|record| &record.cells)
            .filter(|cell| cell.contains(['.', ',']))
    };
    let (mut points, mut commas) = (0, 0);
    for mark in cells().filter_map(|cell| number::proven_mark(cell)) {
        *(if mark == Decimal::Point {
            &mut points
        } else {
            &mut commas
        }) += 1;
    }
    if points + commas > 0 {
        return Some(if commas > points {
            Decimal::Comma
        } else {
            Decimal::Point
        });
    }
    let usual = options
        .usual
        .as_ref()
        .filter(|layout| layout.delimiter == Some(delimiter.into()));
    let decimal = usual.and_then(|layout| layout.decimal);
    if decimal.is_none()
        && delimiter == b';'
        && let Some(cell) = cells().find(|cell| number::parse(cell, None).is_some())
    {
        notes.push(Note::PointIsDecimal {
            cell: cell.to_string(),
        });
    }
    decimal
}
