use std::ops::ControlFlow;

use ferrelm_table::{
    Cell, ColumnOptions, Encoder, Error, Frame, Input, Profile, ReadOptions, Table,
    records::{RecordSource, Records},
};

pub(crate) fn open(content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, Error> {
    Table::open(&Input::bytes("t", content), options)
}

pub(crate) fn frame(content: impl AsRef<[u8]>) -> Frame {
    open(content, &ReadOptions::new())
        .unwrap()
        .to_frame()
        .unwrap()
}

/// The names and the cells on one line: numbers bare, text in brackets, and `_` for missing.
pub(crate) fn shown(frame: &Frame) -> String {
    let cell = |row, col| match frame.cell(row, col) {
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) => format!("[{text}]"),
        _ => "_".into(),
    };
    let rows = (0..frame.n_rows()).map(|row| {
        (0..frame.n_cols())
            .map(|col| cell(row, col))
            .collect::<Vec<_>>()
            .join(" ")
    });
    std::iter::once(frame.header().names().join("|"))
        .chain(rows)
        .collect::<Vec<_>>()
        .join(" / ")
}

pub(crate) fn read(content: impl AsRef<[u8]>) -> String {
    shown(&frame(content))
}

pub(crate) fn profile(
    content: impl AsRef<[u8]>,
    options: &ColumnOptions,
) -> Result<Profile, Error> {
    Profile::new(&mut open(content, &ReadOptions::new())?, options)
}

pub(crate) fn message(error: &Error) -> String {
    format!("{error} ({})", error.help().unwrap_or(""))
}

/// Asserts that training on `content` is refused with a message that has each of `parts`.
#[track_caller]
pub(crate) fn refused(content: impl AsRef<[u8]>, parts: &[&str]) {
    let error = profile(content, &ColumnOptions::new())
        .and_then(|profile| profile.encoder())
        .unwrap_err();
    let message = message(&error);
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// A header, and `n` rows made by `row`.
pub(crate) fn csv(header: &str, n: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.into())
        .chain((0..n).map(row))
        .map(|line| line + "\n")
        .collect()
}

/// The encoder of `table`, and all its records in one.
pub(crate) fn records(table: &mut Table, options: &ColumnOptions) -> (Encoder, Records) {
    let profile = Profile::new(table, options).unwrap();
    let encoder = profile.encoder().unwrap();
    let mut all: Option<Records> = None;
    let mut source = encoder.records(table, profile.n_rows()).unwrap();
    let mut add = |records: &Records| {
        match &mut all {
            Some(all) => all.append(records).unwrap(),
            None => all = Some(records.clone()),
        }
        ControlFlow::Continue(())
    };
    source.read(&mut add).unwrap();
    (encoder, all.unwrap())
}

pub(crate) fn table(content: impl AsRef<[u8]>) -> Table {
    open(content, &ReadOptions::new()).unwrap()
}

/// A fixture that `tests/files/make.py` wrote.
#[cfg(any(feature = "excel", feature = "parquet"))]
pub(crate) fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The values and the notes of `new`, read for a model that was trained on `training`.
pub(crate) fn predicted(
    training: impl AsRef<[u8]>,
    options: &ColumnOptions,
    new: impl AsRef<[u8]>,
) -> Result<(Vec<f64>, String), Error> {
    let mut training = table(training);
    let encoder = Profile::new(&mut training, options)?.encoder()?;
    let mut new = open(new, &ReadOptions::new().like(training.layout(), &encoder))?;
    let frame = new.to_frame()?;
    let mut binding = encoder.bind(frame.header())?;
    let values = binding.records(&frame, 0..frame.n_rows())?.values;
    Ok((
        values.into_vec(),
        text_of(&[new.notes(), &binding.notes()].concat()),
    ))
}

/// A table with each of its rows three times, so that its levels are common enough to keep.
pub(crate) fn thrice(content: &str) -> String {
    let (header, rows) = content.split_once('\n').unwrap();
    format!("{header}\n{}", rows.repeat(3))
}

pub(crate) fn text_of(notes: &[ferrelm_table::Note]) -> String {
    Vec::from_iter(notes.iter().map(ToString::to_string)).join("\n")
}
