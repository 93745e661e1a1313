//! The cells of one sheet, which cost memory by their number and not by the rectangle around them.

use std::{io::Cursor, sync::Arc};

use calamine::{Data, DataRef, Dimensions, Reader, Sheets, Xlsx};

use super::open_document::Outcome;
use super::value::{Shown, Value};

/// A row and a column, from 0.
pub(super) type Position = (u32, u32);

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

/// The cells that merged regions may fill.
const MOST_MERGED: usize = 20_000_000;

pub(super) struct Sheet {
    /// Those that are not blank, row after row.
    pub(super) cells: Vec<(Position, Value)>,
}

impl Sheet {
    pub(super) fn read(book: &mut Book<'_>, bytes: &[u8], name: &str) -> Outcome<Self> {
        let merged = match book {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Ods(_) => super::open_document::merged_regions(bytes, name)?,
        };
        let mut sheet = Self {
            cells: match book {
                Sheets::Xlsx(book) => xlsx_cells(book, name)?,
                book => other_cells(book, name)?,
            },
        };
        sheet.sort();
        sheet.fill_down(&merged)?;
        Ok(sheet)
    }

    fn sort(&mut self) {
        self.cells.sort_by_key(|cell| cell.0);
        self.cells.dedup_by_key(|cell| cell.0);
    }

    /// A cell that is merged down several rows is the value of each. One that is merged across is a title.
    fn fill_down(&mut self, merged: &[Dimensions]) -> Outcome<()> {
        let (bottom, mut below) = (self.cells.last().map_or(0, |cell| cell.0.0), Vec::new());
        for &Dimensions { start, end } in merged {
            if let Ok(at) = self.cells.binary_search_by_key(&start, |cell| cell.0) {
                let rows = (start.0..end.0.min(bottom)).take(MOST_MERGED);
                below.extend(rows.map(|above| ((above + 1, start.1), self.cells[at].1.clone())));
            }
            if below.len() >= MOST_MERGED {
                return Err("its merged regions cover too many cells".into());
            }
        }
        self.cells.extend(below);
        self.sort();
        Ok(())
    }

    /// The top left and the bottom right.
    pub(super) fn corners(&self) -> Option<[Position; 2]> {
        let cols = || self.cells.iter().map(|cell| cell.0.1);
        Some([
            (self.cells.first()?.0.0, cols().min()?),
            (self.cells.last()?.0.0, cols().max()?),
        ])
    }

    /// A cover or a page of remarks has text alone, in a few lines or in one column.
    pub(super) fn is_table(&self) -> bool {
        let rows = self.cells.chunk_by(|a, b| a.0.0 == b.0.0).skip(1);
        let mut with_values =
            rows.filter(|row| row.iter().any(|cell| !matches!(cell.1, Value::Text(_))));
        let is_large =
            |[(top, left), (bottom, right)]: [Position; 2]| right > left && bottom - top >= 10;
        self.corners().is_some_and(is_large) || with_values.nth(1).is_some()
    }
}

fn xlsx_cells(book: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Outcome<Vec<(Position, Value)>> {
    let (mut cells, mut has_blanks) = (Vec::new(), false);
    let mut texts = foldhash::HashSet::<Arc<str>>::default();
    let mut reader = book.worksheet_cells_reader(name)?;
    let codes = reader.styles().iter().map(|style| {
        style
            .number_format
            .as_ref()
            .map(|format| &format.format_code)
    });
    let formats =
        Vec::from_iter(codes.map(|code| code.map_or(Shown::Plain, |code| Shown::of(code))));
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        has_blanks |= *cell.get_value() == DataRef::Empty;
        let mut value = Value::of(
            &cell.get_value().clone().into(),
            formats.get(style).copied().unwrap_or(Shown::Plain),
        );
        if let Some(Value::Text(text)) = &mut value {
            match texts.get(text) {
                Some(known) => *text = known.clone(),
                None => _ = texts.insert(text.clone()),
            }
        }
        cells.extend(value.map(|value| (cell.get_position(), value)));
    }
    drop(reader);
    let mut reader = book.worksheet_cells_reader(name)?;
    while has_blanks && let Some(cell) = reader.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            cells.push((cell.pos, Value::Uncalculated));
        }
    }
    Ok(cells)
}

/// calamine gives no formats for these. Times of day are told from durations by their column.
fn other_cells(book: &mut Book<'_>, name: &str) -> Outcome<Vec<(Position, Value)>> {
    let range = book.worksheet_range(name)?;
    let (top, left) = range.start().unwrap_or_default();
    let mut formats = vec![Shown::Clock; range.width()];
    for (_, col, cell) in range.used_cells() {
        if matches!(cell, Data::DateTime(_) | Data::DurationIso(_)) && !Value::could_be_clock(cell)
        {
            formats[col] = Shown::Plain;
        }
    }
    let cells = range.used_cells().filter_map(|(row, col, cell)| {
        Some((
            (top + row as u32, left + col as u32),
            Value::of(cell, formats[col])?,
        ))
    });
    Ok(cells.collect())
}
