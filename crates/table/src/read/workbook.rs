//! Spreadsheets. A sheet is written out as CSV, so that its titles, header and cells are read as
//! those of the file that the spreadsheet would export, but with exact numbers and dates.

use std::{
    fmt::Write,
    io::Cursor,
    panic::{AssertUnwindSafe, catch_unwind},
};

use calamine::{
    Data, DataType, ExcelDateTime, Range, Reader, SheetType, SheetVisible,
    open_workbook_auto_from_rs,
};

use super::chunks::Chunker;
use crate::{
    Decimal, Note, Place, ReadOptions, Result, date,
    error::{listed, quoted},
    number,
    text::Lookup,
};

/// The chosen sheet, with each line numbered as its row is, and the decimal mark that it is written with.
pub(super) fn sheet_as_text(
    bytes: &[u8],
    mut place: Place,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Result<(Chunker, Decimal)> {
    let (name, sheet) = catch_unwind(AssertUnwindSafe(|| {
        chosen_sheet(bytes, &place, options, notes)
    }))
    .unwrap_or_else(|_| Err(place.invalid("the workbook is damaged", "save it again")))?;
    if let Some(name) = name {
        place = Place::new(
            &format!("{}, sheet {}", place.source(), quoted(&name)),
            false,
        );
    }
    let decimal = options.decimal.unwrap_or_else(|| mark_in_texts(&sheet));
    let top = sheet.start().map_or(0, |(row, _)| row as usize);
    let skipped = options.skip_lines.saturating_sub(top);
    let mut text = String::new();
    for row in sheet.rows().skip(skipped) {
        for (col, cell) in row.iter().enumerate() {
            text.push_str(if col == 0 { "" } else { "," });
            write_cell(cell, decimal == Decimal::Comma, &mut text);
        }
        text.push('\n');
    }
    let mut chunker = Chunker::new(Box::new(Cursor::new(text)), place, false);
    chunker.line = (top + skipped + 1) as u64;
    Ok((chunker, decimal))
}

/// The decimal mark that most of the numbers stored as text prove.
fn mark_in_texts(sheet: &Range<Data>) -> Decimal {
    let texts = sheet
        .used_cells()
        .filter_map(|(.., cell)| cell.get_string());
    let votes = texts.filter_map(|text| number::proven_mark(text.trim()));
    match votes
        .map(|mark| if mark == Decimal::Comma { 1 } else { -1_i64 })
        .sum()
    {
        1_i64.. => Decimal::Comma,
        _ => Decimal::Point,
    }
}

/// With its name, unless it is the only one.
fn chosen_sheet(
    bytes: &[u8],
    place: &Place,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Result<(Option<String>, Range<Data>)> {
    let mut book = open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        place.invalid(
            "this is not a table that can be read: it is a zip archive such as an .npz file, or a workbook (.xlsx or .xls) that is damaged or has a password",
            "unpack the archive, or save the workbook again with no password",
        )
    })?;
    let sheets = book.sheets_metadata().to_vec();
    let has_several = sheets.len() > 1;
    let mut read = |name: &str| {
        book.worksheet_range(name)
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
        // A cover or a page of remarks has text alone, in a few lines or in one column.
        let is_table = sheet.1.width() > 1 && sheet.1.height() > 10
            || sheet
                .1
                .rows()
                .skip(1)
                .filter(|row| has_values(row))
                .nth(1)
                .is_some();
        if is_table || chosen.is_none() && sheet.1.used_cells().next().is_some() {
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

fn has_values(row: &[Data]) -> bool {
    row.iter()
        .any(|cell| !matches!(cell, Data::Empty | Data::String(_)))
}

fn write_cell(cell: &Data, has_decimal_comma: bool, out: &mut String) {
    // A line break would put the lines out of step with the rows.
    let in_quotes = |text: &str| {
        format!(
            "\"{}\"",
            text.replace('"', "\"\"")
                .replace("\r\n", " ")
                .replace(['\r', '\n'], " ")
        )
    };
    _ = match cell {
        Data::Empty => Ok(()),
        Data::Float(value) if has_decimal_comma => {
            write!(out, "\"{}\"", value.to_string().replace('.', ","))
        }
        Data::Float(value) if (1e15..1e21).contains(&value.abs()) => write!(out, "{value}"),
        Data::Float(value) => out.write_str(number::spell(*value, &mut zmij::Buffer::new())),
        Data::DateTime(moment) => out.write_str(&spell_moment(moment)),
        Data::DurationIso(text) => match text.parse::<jiff::SignedDuration>() {
            Ok(span) => out.write_str(&spell_duration(span.as_secs_f64())),
            Err(_) => out.write_str(&in_quotes(text)),
        },
        Data::String(text) | Data::DateTimeIso(text) => out.write_str(&in_quotes(text)),
        Data::Int(_) | Data::Bool(_) | Data::Error(_) => write!(out, "{cell}"),
    };
}

fn spell_moment(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() {
        return spell_duration(days * 86_400.0);
    }
    if (0.0..1.0).contains(&days) {
        return clock((days * 86_400_000.0).round() as i64 % 86_400_000);
    }
    // Excel shows nothing for a date past the year 9999, or before its calendar.
    let parts = (0.0..2_958_466.0)
        .contains(&days)
        .then(|| moment.to_ymd_hms_milli());
    let civil = parts.and_then(|(year, month, day, hour, minute, second, milli)| {
        let [month, day, hour, minute, second] =
            [month, day, hour, minute, second].map(u8::cast_signed);
        jiff::civil::DateTime::new(
            year.cast_signed(),
            month,
            day,
            hour,
            minute,
            second,
            i32::from(milli) * 1_000_000,
        )
        .ok()
    });
    civil.map_or_else(|| days.to_string(), date::spell)
}

/// As pandas writes it.
fn spell_duration(seconds: f64) -> String {
    let milliseconds = (seconds * 1e3).round() as i64;
    format!(
        "{} days {}",
        milliseconds.div_euclid(86_400_000),
        clock(milliseconds.rem_euclid(86_400_000))
    )
}

fn clock(milliseconds: i64) -> String {
    (jiff::civil::Time::midnight() + jiff::SignedDuration::from_millis(milliseconds)).to_string()
}
