//! Spreadsheets. A sheet is written out as CSV, so that its titles, header and cells are read as
//! those of the file that the spreadsheet would export, but with exact numbers and dates.

mod open_document;
mod sheet;
mod value;

use std::{
    io::{self, Cursor, Read},
    panic::{AssertUnwindSafe, catch_unwind},
};

use calamine::{Reader, SheetType, SheetVisible, open_workbook_auto_from_rs};

use self::{
    sheet::{Position, Sheet},
    value::Value,
};
use super::chunks::Chunker;
use crate::{
    Decimal, Error, Header, Note, Place, ReadOptions, Result,
    error::{listed, quoted},
    number::{self, Syntax},
    text::Lookup,
};

/// A sheet as CSV.
pub(super) struct Export {
    /// Each line is numbered as its row is.
    pub(super) text: Chunker,
    pub(super) decimal: Option<Decimal>,
    /// The line and the field of each formula that has no saved value.
    pub(super) uncalculated: Vec<(u64, usize)>,
}

pub(super) fn export(
    bytes: &[u8],
    mut place: Place,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Result<Export> {
    let (name, mut sheet) = catch_unwind(AssertUnwindSafe(|| {
        chosen_sheet(bytes, &place, options, notes)
    }))
    .unwrap_or_else(|_| Err(place.invalid("the workbook is damaged", "save it again")))?;
    if let Some(name) = name {
        place = Place::new(
            &format!("{}, sheet {}", place.source(), quoted(&name)),
            false,
        );
    }
    sheet
        .cells
        .retain(|((row, _), _)| *row as usize >= options.skip_lines);
    let [(top, left), (bottom, right)] = sheet.corners().ok_or_else(|| super::no_rows(&place))?;
    let area = (u64::from(bottom - top) + 1) * (u64::from(right - left) + 1);
    if area > 10_000_000 + 100 * sheet.cells.len() as u64 {
        return Err(place.limit(
            format!(
                "its cells reach to row {} and column {}, and nearly all between are empty",
                bottom + 1,
                u64::from(right) + 1
            ),
            "clear the stray cells outside the table",
        ));
    }
    let decimal = options
        .decimal
        .or_else(|| mark_in_texts(&sheet))
        .or(Syntax::given(options).decimal);
    let unsaved = sheet
        .cells
        .iter()
        .filter(|cell| matches!(cell.1, Value::Uncalculated));
    let uncalculated = unsaved
        .map(|&((row, col), _)| (u64::from(row) + 1, (col - left) as usize))
        .collect();
    let lines = Lines {
        cells: sheet.cells.into_iter().peekable(),
        next: (top, left),
        right,
        decimal,
        line: Cursor::default(),
    };
    let mut text = Chunker::new(Box::new(lines), place, false);
    text.line = u64::from(top) + 1;
    Ok(Export {
        text,
        decimal,
        uncalculated,
    })
}

/// The first formula of each column, from `first_line` on, that has no saved value.
pub(super) fn formula_faults(
    cells: &[(u64, usize)],
    first_line: u64,
    header: &Header,
) -> Vec<(usize, Error)> {
    let mut is_found = vec![false; header.n_cols()];
    let firsts = cells.iter().filter(|&&(line, col)| {
        line >= first_line
            && is_found
                .get_mut(col)
                .is_some_and(|found| !std::mem::replace(found, true))
    });
    let fault = |&(line, col): &(u64, usize)| {
        let place = header.place.at_line(line).in_column(&header.names()[col]);
        (
            col,
            place.invalid(
                "the formula has no saved value",
                "open the workbook in a spreadsheet program, and save it",
            ),
        )
    };
    firsts.map(fault).collect()
}

/// Writes a row at a time, so that a text which many cells share is held once.
struct Lines {
    cells: std::iter::Peekable<std::vec::IntoIter<(Position, Value)>>,
    /// The start of the next row.
    next: Position,
    right: u32,
    decimal: Option<Decimal>,
    line: Cursor<String>,
}

impl Read for Lines {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 && self.cells.peek().is_some() {
            let ((row, left), mut line) = (self.next, String::new());
            for col in left..=self.right {
                if let Some((_, value)) = self.cells.next_if(|cell| cell.0 == (row, col)) {
                    value.write(self.decimal, &mut line);
                }
                line.push(if col < self.right { ',' } else { '\n' });
            }
            (self.line, self.next.0) = (Cursor::new(line), row.saturating_add(1));
        }
        self.line.read(out)
    }
}

/// The decimal mark that most of the numbers stored as text prove.
fn mark_in_texts(sheet: &Sheet) -> Option<Decimal> {
    let votes = sheet.cells.iter().filter_map(|(_, value)| match value {
        Value::Text(text) if text.len() < 64 => number::proven_mark(text.trim()),
        _ => None,
    });
    match votes
        .map(|mark| if mark == Decimal::Comma { 1 } else { -1_i64 })
        .sum()
    {
        0_i64 => None,
        1.. => Some(Decimal::Comma),
        _ => Some(Decimal::Point),
    }
}

/// With its name, unless it is the only one.
fn chosen_sheet(
    bytes: &[u8],
    place: &Place,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Result<(Option<String>, Sheet)> {
    let mut book = open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        place.invalid(
            "this is not a table that can be read: it is a zip archive such as an .npz file, or a workbook (.xlsx or .xls) that is damaged or has a password",
            "unpack the archive, or save the workbook again with no password",
        )
    })?;
    let sheets = book.sheets_metadata().to_vec();
    let has_several = sheets.len() > 1;
    let mut read = |name: &str| {
        Sheet::read(&mut book, bytes, name)
            .map(|cells| (has_several.then(|| name.to_owned()), cells))
            .map_err(|error| {
                place.invalid(
                    format!("the sheet {} cannot be read: {error}", quoted(name)),
                    "save the workbook again, or the sheet as CSV",
                )
            })
    };
    if let Some(asked) = &options.sheet {
        let names: Vec<&str> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
        let by_position = || asked.parse::<usize>().ok()?.checked_sub(1);
        let found = Lookup::new(&names)
            .find(asked)
            .or_else(by_position)
            .and_then(|at| names.get(at));
        let missing = || {
            place.invalid(
                format!("there is no sheet {}", quoted(asked)),
                format!("the sheets are {}", listed(&names)),
            )
        };
        return read(found.ok_or_else(missing)?);
    }
    let shown = sheets.into_iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut others: Vec<String> = shown.map(|sheet| sheet.name).collect();
    let mut chosen = None;
    for (at, name) in others.iter().enumerate() {
        let sheet = read(name)?;
        let is_table = sheet.1.is_table();
        if is_table || chosen.is_none() && !sheet.1.cells.is_empty() {
            chosen = Some((at, sheet));
        }
        if is_table {
            break;
        }
    }
    let (at, sheet) = chosen.ok_or_else(|| super::no_rows(place))?;
    let read = others.remove(at);
    notes.extend((!others.is_empty()).then_some(Note::FirstSheet { read, others }));
    Ok(sheet)
}
