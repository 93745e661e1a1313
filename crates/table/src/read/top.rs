//! Tells titles, the header and units from the data below them.

use super::sniff::{Record, usual_width};
use crate::{
    Cell, Note, ReadOptions, date,
    number::{self, Syntax},
    text::Lookup,
};

/// How far down the header may be.
const MAX_TITLE_ROWS: usize = 100;

/// Rows below the header that describe the columns: units, methods, or the questions of a survey.
const MAX_UNIT_ROWS: usize = 4;

pub(super) struct Top {
    /// Empty where a column has no name.
    pub(super) names: Vec<String>,
    pub(super) has_header: bool,
    pub(super) has_units: bool,
    pub(super) data_offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Blank,
    Value,
    Word,
}

/// The sample, and which of its columns hold numbers or dates.
struct Sample<'a> {
    records: &'a [Record<'a>],
    syntax: &'a Syntax,
    width: usize,
    holds_values: Vec<bool>,
}

impl Top {
    /// `None` if there is nothing but blank lines.
    pub(super) fn find(
        records: &[Record<'_>],
        delimiter: u8,
        syntax: &Syntax,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Option<Self> {
        let sample = Sample::new(records, syntax)?;
        let known = Lookup::new(
            options
                .usual
                .iter()
                .filter(|layout| layout.header)
                .flat_map(|_| options.usual_names.iter()),
        );
        let first = sample.first_row(&known, options.header == Some(false), delimiter);
        let record = &records[first];
        if first > 0 {
            let title = records[0].cells.iter().find(|cell| !cell.is_empty())?;
            notes.push(Note::TitleRows {
                count: first,
                first: title.to_string(),
            });
        }
        let has_header = options
            .header
            .unwrap_or_else(|| sample.is_header(first, &known, options, notes));
        let body = &records[first + usize::from(has_header)..];
        let mut names: Vec<String> = if has_header {
            header_cells(record, delimiter).map(String::from).collect()
        } else {
            vec![String::new(); record.cells.len()]
        };
        if has_header && sample.has_row_names(first, delimiter) {
            names.insert(0, String::new());
        }
        // A delimiter at the end of every line is not a column.
        let least = if has_header || !(1..=names.len()).contains(&options.usual_names.len()) {
            1
        } else {
            options.usual_names.len()
        };
        let is_unused = |col: usize| {
            body.iter()
                .all(|row| row.cells.get(col).is_none_or(|cell| cell.is_empty()))
        };
        while names.len() > least && names[names.len() - 1].is_empty() && is_unused(names.len() - 1)
        {
            names.pop();
        }
        let mut data_offset = if has_header { record.end } else { record.start };
        // If training had no units, words there may as well be a row that is to be predicted.
        let had_none =
            (options.usual.as_ref()).is_some_and(|layout| layout.has_units == Some(false));
        let below = body
            .iter()
            .take(MAX_UNIT_ROWS.min(body.len().saturating_sub(1)));
        let units = below.take_while(|row| {
            has_header && sample.is_units(row) && (!had_none || sample.are_symbols(row))
        });
        let mut has_units = false;
        for row in units {
            notes.push(Note::UnitsRow { line: row.line });
            (has_units, data_offset) = (true, row.end);
        }
        Some(Self {
            names,
            has_header,
            has_units,
            data_offset,
        })
    }
}

/// The cells of a header, without the `# ` that NumPy writes before it.
fn header_cells<'a>(record: &'a Record<'_>, delimiter: u8) -> impl Iterator<Item = &'a str> {
    let lone_mark = delimiter == b' ' && record.cells.len() > 1 && record.cells[0] == "#";
    let cells = record.cells.iter().enumerate().skip(usize::from(lone_mark));
    cells.map(|(col, cell)| {
        cell.strip_prefix("# ")
            .filter(|name| col == 0 && !name.contains(' '))
            .unwrap_or(cell)
    })
}

fn n_filled(record: &Record<'_>) -> usize {
    record.cells.iter().filter(|cell| !cell.is_empty()).count()
}

impl<'a> Sample<'a> {
    fn new(records: &'a [Record<'a>], syntax: &'a Syntax) -> Option<Self> {
        let is_comment = |record: &&Record<'_>| record.cells[0].starts_with('#');
        let n_comments = records.iter().take_while(is_comment).count() % records.len().max(1);
        let lower = records
            .get(n_comments + (records.len() - n_comments).min(2 * MAX_TITLE_ROWS) / 2..)
            .filter(|rows| !rows.is_empty())?;
        let width = usual_width(lower);
        let mut sample = Self {
            records,
            syntax,
            width,
            holds_values: Vec::new(),
        };
        let mut balance = vec![0_i32; width];
        for record in lower
            .iter()
            .filter(|record| record.cells.len() == width)
            .take(200)
        {
            for (balance, cell) in balance.iter_mut().zip(&record.cells) {
                match sample.look(cell) {
                    Look::Value => *balance += 1,
                    Look::Word => *balance -= 1,
                    Look::Blank => {}
                }
            }
        }
        sample.holds_values = balance.iter().map(|&balance| balance > 0).collect();
        Some(sample)
    }

    fn look(&self, cell: &str) -> Look {
        match self.syntax.cell(cell) {
            Cell::Missing => Look::Blank,
            Cell::Text(text) if number::is_placeholder(text) => Look::Blank,
            // `<5` may be a name or a value.
            Cell::Text(text) if number::bound(text, self.syntax.decimal).is_some() => Look::Blank,
            Cell::Text(text)
                if !number::is_number_somewhere(text) && date::parse(text).is_none() =>
            {
                Look::Word
            }
            _ => Look::Value,
        }
    }

    /// The numbers of words and of values that `record` has in columns of values.
    fn over_values(&self, record: &Record<'_>) -> (usize, usize) {
        let looks = record
            .cells
            .iter()
            .zip(&self.holds_values)
            .filter(|(_, holds)| **holds)
            .map(|(cell, _)| self.look(cell));
        looks.fold((0, 0), |(words, values), look| {
            (
                words + usize::from(look == Look::Word),
                values + usize::from(look == Look::Value),
            )
        })
    }

    /// The header, or else the first row of data. A row above is passed over only if it cannot be
    /// data, so that a damaged first row is reported and not lost.
    fn first_row(&self, known: &Lookup, headless: bool, delimiter: u8) -> usize {
        let top = &self.records[..self.records.len().min(MAX_TITLE_ROWS)];
        let is_full = |record: &Record<'_>| {
            header_cells(record, delimiter).count() == self.width || n_filled(record) == self.width
        };
        let is_data = |record: &Record<'_>| {
            let (words, values) = self.over_values(record);
            is_full(record)
                && values > words
                && (2 * n_filled(record) > self.width
                    || words == 0 && self.look(&record.cells[0]) != Look::Word)
        };
        let above_data = top.iter().position(is_data).unwrap_or(top.len().min(10));
        let rank = |row: &usize| {
            let cells = || header_cells(&top[*row], delimiter).filter(|cell| !cell.is_empty());
            let n_known = cells().filter(|cell| known.find(cell).is_some()).count();
            // A Campbell logger's first line describes the station, in eight cells.
            let is_comment = top[*row].cells[0].starts_with('#') || top[*row].cells[0] == "TOA5";
            (
                n_known,
                Lookup::new(cells()).len() + usize::from(top[*row].cells[0].is_empty()),
                !is_comment,
                std::cmp::Reverse(*row),
            )
        };
        let could_name = |row: &usize| {
            let record = &top[*row];
            let fits = is_full(record)
                || self.has_row_names(*row, delimiter)
                || (record.cells.len() + 1 == self.width && self.ends_with_delimiter());
            fits && (2 * n_filled(record) > self.width
                || self.width < 3 && record.cells[0].is_empty()
                || *row + 1 == above_data && n_filled(record) > 1)
        };
        let header = if self.holds_values.contains(&true) {
            (0..above_data).filter(could_name).max_by_key(rank)
        } else {
            (0..above_data).find(could_name)
        };
        let is_title = |record: &&Record<'_>| {
            let is_lone_text = n_filled(record) == 1
                && self.width > 1
                && self.look(&record.cells[0]) == Look::Word;
            is_lone_text || (record.cells[0].starts_with('#') && !is_data(record))
        };
        header
            .filter(|_| !headless)
            .unwrap_or_else(|| top[..top.len() - 1].iter().take_while(is_title).count())
    }

    fn ends_with_delimiter(&self) -> bool {
        self.records
            .iter()
            .filter(|record| record.cells.len() == self.width)
            .all(|record| record.cells[self.width - 1].is_empty())
    }

    /// R's `write.table` leaves the column of row names out of the header.
    fn has_row_names(&self, row: usize, delimiter: u8) -> bool {
        let (header, body) = (&self.records[row], &self.records[row + 1..]);
        header.cells.len() + 1 == self.width
            && (header.starts_quoted && body.iter().all(|record| record.starts_quoted)
                || delimiter == b'\t' && self.width > 2)
            && !self.ends_with_delimiter()
            && body
                .first()
                .is_some_and(|record| self.over_values(record).0 == 0)
            && Lookup::new(body.iter().map(|record| &record.cells[0])).len() == body.len()
    }

    fn is_header(
        &self,
        row: usize,
        known: &Lookup,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> bool {
        let (record, body) = (&self.records[row], &self.records[row + 1..]);
        let n_known = record
            .cells
            .iter()
            .filter(|cell| known.exact(cell).is_some())
            .count();
        if 2 * n_known > record.cells.len().min(known.len()) {
            return true;
        }
        let (words, values) = self.over_values(record);
        if words > values {
            return true;
        }
        if options.usual.as_ref().is_some_and(|layout| !layout.header) {
            return false;
        }
        // A name does not come again in a column of categories, where values do.
        let (mut recurring, mut apart) = (0, 0);
        for (col, cell) in record
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| self.look(cell) == Look::Word)
        {
            let below = || body.iter().filter_map(|record| record.cells.get(col));
            if below().any(|other| other == cell) {
                recurring += 1;
            } else if 2 * Lookup::new(below()).len() <= body.len() {
                apart += 1;
            }
        }
        if words > 0 && words == values {
            return recurring == 0;
        }
        if values == 0 {
            return recurring <= apart
                && record
                    .cells
                    .iter()
                    .any(|cell| self.look(cell) == Look::Word);
        }
        // Numbers as names are positions, years or wavelengths: they rise, and the data does not.
        let numbers = |record: &Record<'_>| -> Vec<f64> {
            record
                .cells
                .iter()
                .filter_map(|cell| number::parse(cell, self.syntax.decimal))
                .collect()
        };
        let is_ordered = |numbers: &[f64]| {
            numbers.is_sorted_by(|a, b| a < b)
                || numbers.len() > 4 && numbers.is_sorted_by(|a, b| a > b)
        };
        let heads = numbers(record);
        let has_names = words + apart > recurring;
        let are_positions = heads.iter().zip(0..).all(|(&head, i)| head == f64::from(i))
            && !record.cells.iter().any(|cell| cell.contains('.'));
        let stands_out = 2 * body
            .iter()
            .filter(|record| is_ordered(&numbers(record)))
            .count()
            < body.len();
        let has_fractions = || {
            body.iter()
                .any(|record| numbers(record).iter().any(|number| number.fract() != 0.0))
        };
        let is_header = is_ordered(&heads)
            && heads.len() >= 2
            && (stands_out && has_names && heads.len() >= 3
                || are_positions
                    && (has_names
                        || has_fractions() && heads.len() >= 3
                        || stands_out && heads.len() >= 5));
        if is_header {
            notes.push(Note::HeaderOfNumbers { line: record.line });
        }
        is_header
    }

    /// Whether the words of `record` can be nothing but units: in brackets, or such as `kg` and `m/s`.
    fn are_symbols(&self, record: &Record<'_>) -> bool {
        let over_values = record
            .cells
            .iter()
            .zip(&self.holds_values)
            .filter(|(_, holds)| **holds);
        let mut words = over_values
            .map(|(cell, _)| cell)
            .filter(|cell| self.look(cell) == Look::Word);
        words.all(|word| {
            word.starts_with(['(', '['])
                || word.chars().count() <= 2
                || word.contains(['/', '°', '²', '³']) && !word.starts_with('#')
        })
    }

    /// Words, or dashes for no unit, over several columns of values, and no value among them.
    fn is_units(&self, record: &Record<'_>) -> bool {
        let (words, values) = self.over_values(record);
        let dashes = record
            .cells
            .iter()
            .filter(|cell| number::is_placeholder(cell))
            .count();
        record.cells.len() == self.width && words >= 1 && words + dashes >= 2 && values == 0
    }
}
