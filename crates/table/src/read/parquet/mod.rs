//! Apache Parquet with flat columns: one file, or a folder of them.

mod folder;
mod guard;
mod meaning;
mod order;
mod part;
mod values;

use std::{fs::File, path::Path, sync::Arc};

use self::{folder::Listed, guard::guarded, meaning::Meaning, part::Part};
use crate::options::Typing;
use crate::{
    Cell, Frame, Header, Place, ReadOptions, Result, frame::Slot, header::Declared, number::Syntax,
};

/// What a frame should hold, in cells and in bytes of text.
const FRAME_CELLS: usize = 1 << 17;
const FRAME_BYTES: usize = 4 << 20;

pub(super) struct Parquet {
    part: Part,
    /// What the names of the part's folders give for the last columns.
    keys: Vec<Option<String>>,
    rest: std::vec::IntoIter<Listed>,
    syntax: Syntax,
    typing: Typing,
    rows_read: u64,
    /// The rows of the next frame. A file does not say how long its cells are, so this starts small.
    frame_rows: usize,
    n_rows: Option<u64>,
}

impl Parquet {
    pub(super) fn open(file: File, place: Place, options: &ReadOptions) -> Result<(Self, Header)> {
        let part = Part::open(file, place.clone(), options.typing())?;
        let header = header(&part, &[], place)?;
        let n_rows = part.n_rows();
        Ok((
            Self {
                n_rows,
                ..Self::new(part, options)
            },
            header,
        ))
    }

    pub(super) fn open_folder(
        folder: &Path,
        place: Place,
        options: &ReadOptions,
    ) -> Result<(Self, Header)> {
        let (mut key_names, mut files) = folder::list(folder, &place)?;
        let mut part = files[0].open(options.typing())?;
        // A column of nothing but nulls has no type of its own.
        for file in &files[1..] {
            if part
                .columns
                .iter()
                .all(|column| column.meaning != Meaning::Null)
            {
                break;
            }
            for typed in file.open(options.typing())?.columns {
                let is_open = |column: &&mut meaning::Column| {
                    column.meaning == Meaning::Null && column.name == typed.name
                };
                if let Some(column) = part.columns.iter_mut().find(is_open) {
                    (column.meaning, column.declared) = (typed.meaning, typed.declared);
                }
            }
        }
        for column in &mut part.columns {
            column.is_index |= key_names.contains(&column.name);
        }
        // polars also writes the keys into the files.
        while let Some(at) = key_names
            .iter()
            .position(|key| part.columns.iter().any(|column| column.name == *key))
        {
            key_names.remove(at);
            files.iter_mut().for_each(|file| _ = file.keys.remove(at));
        }
        let header = header(&part, &key_names, place)?;
        let keys = files.remove(0).keys;
        Ok((
            Self {
                keys,
                rest: files.into_iter(),
                ..Self::new(part, options)
            },
            header,
        ))
    }

    fn new(part: Part, options: &ReadOptions) -> Self {
        Self {
            part,
            keys: Vec::new(),
            rest: Vec::new().into_iter(),
            syntax: Syntax::given(options),
            typing: options.typing(),
            rows_read: 0,
            frame_rows: 64,
            n_rows: None,
        }
    }

    pub(super) fn progress(&self) -> (u64, Option<u64>) {
        (self.rows_read, self.n_rows)
    }

    pub(super) fn next(
        &mut self,
        header: &Arc<Header>,
        verbatim: &[bool],
    ) -> Result<Option<Frame>> {
        while self.part.rows_at_hand()? == 0 {
            let Some(file) = self.rest.next() else {
                return Ok(None);
            };
            let mut part = file.open(self.typing)?;
            if part.n_rows() != Some(0) {
                part.arrange_like(&self.part)?;
                (self.part, self.keys) = (part, file.keys);
            }
        }
        let n_cols = header.n_cols();
        let rows = self.part.rows_at_hand()?.min(self.frame_rows);
        let mut frame = Frame::empty(header.clone());
        frame
            .lines
            .extend((1..=rows as u64).map(|row| self.rows_read + row));
        frame.slots.resize(rows * n_cols, Slot::MISSING);
        self.part.fill(&mut frame, &self.syntax, verbatim);
        for (col, key) in (n_cols - self.keys.len()..).zip(&self.keys) {
            let text = key.as_deref().unwrap_or("");
            let cell = if text.is_empty() {
                Cell::Missing
            } else {
                self.syntax.string(text)
            };
            let slot = frame.store(cell, text, verbatim[col]);
            frame.slots[col..]
                .iter_mut()
                .step_by(n_cols)
                .for_each(|out| *out = slot);
        }
        self.rows_read += rows as u64;
        let fitting = (FRAME_BYTES * rows / frame.bytes()).min(FRAME_CELLS / n_cols);
        self.frame_rows = fitting.min(4 * self.frame_rows).max(16);
        Ok(Some(frame))
    }
}

fn header(part: &Part, key_names: &[String], place: Place) -> Result<Header> {
    let names = part
        .columns
        .iter()
        .map(|column| &column.name)
        .chain(key_names);
    let mut header = Header::new(place, names.cloned().collect())?;
    header.declared.fill(Declared::Strings);
    for (declared, column) in header.declared.iter_mut().zip(&part.columns) {
        *declared = column.declared;
    }
    let orders = part.columns.iter().enumerate();
    header.orders = (orders.filter_map(|(col, it)| Some((col, it.order.clone()?)))).collect();
    // pandas writes its index after the last column, and polars its keys.
    header.default_target = part
        .columns
        .iter()
        .rposition(|column| !column.is_index)
        .unwrap_or(0);
    Ok(header)
}
