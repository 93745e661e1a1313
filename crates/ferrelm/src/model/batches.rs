//! A table on its way through a model.

use std::ops::Range;

use ferrelm_table::{self as table, Binding, Frame, Header, Table, records::Records};
use linalg_core::Matrix;

use super::{Data, Model, Note, Watch, data::Passes, grouping::Grouping, note::of_table};
use crate::Result;

/// 32 MB, even for hidden outputs.
const MOST_CELLS: usize = 4 << 20;

/// A table that is being read once, and encoded for a model, in bounded memory.
#[derive(Debug)]
pub struct Batches<'a> {
    model: &'a Model,
    table: Table,
    binding: Binding<'a>,
    cells: usize,
    pub(super) grouping: Option<Grouping>,
    /// Empty unless they were given beside the table.
    pub(super) weights: Vec<f64>,
}

/// Some consecutive rows of a table.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// The frame that they are in.
    pub frame: &'a Frame,
    /// Their indices in it.
    pub rows: Range<usize>,
    /// Their inputs, for the model's [predictor](Model::predictor), which takes the exposure as 1.
    pub x: Matrix,
}

impl Model {
    /// Opens a table to be encoded piece by piece, for predictions that need not all be held, or for
    /// anything else that the predictor gives.
    pub fn batches(&self, data: impl Into<Data>) -> Result<Batches<'_>> {
        let data = data.into();
        let cells = data.memory.map_or(usize::MAX, |bytes| bytes / 64);
        Ok(Batches {
            cells: cells.min(MOST_CELLS),
            ..self.batches_of(data.open(Some(self), Passes::One)?)?
        })
    }

    /// The same for a table that is open.
    pub fn batches_of(&self, mut table: Table) -> Result<Batches<'_>> {
        table.read_like(self.layout());
        Ok(Batches {
            model: self,
            binding: self.encoder.bind(table.header())?,
            table,
            cells: MOST_CELLS,
            grouping: None,
            weights: Vec::new(),
        })
    }

    /// The cells that a row takes on its way to the predictor.
    pub(super) fn row_width(&self) -> usize {
        match self.predictor.takes_compact() {
            false => self.encoder.n_inputs(),
            true => self.encoder.schema().n_values(),
        }
    }

    /// Starts to compare new rows with those of training, if the model remembers them.
    pub fn watch(&self) -> Option<Watch<'_>> {
        self.summary().map(|summary| summary.watch(&self.encoder))
    }
}

impl Batches<'_> {
    /// The columns of the table.
    pub fn header(&self) -> &Header {
        self.table.header()
    }

    /// Keeps the cells of a column as they were typed, for [`Frame::text`].
    pub fn keep_spelling(&mut self, col: usize) {
        self.table.keep_spelling(col);
    }

    /// Has the rows scored for each value of this column too, which need not be an input.
    pub fn by(mut self, column: &str) -> Result<Self> {
        let grouping = Some(Grouping::of_column(&mut self.table, column)?);
        Ok(Self { grouping, ..self })
    }

    /// The same, by one of `values` for each row, which are called `name`.
    #[must_use]
    pub fn by_values(self, name: String, values: Vec<String>) -> Self {
        Self {
            grouping: Some(Grouping::of_values(name, values)),
            ..self
        }
    }

    #[cfg(feature = "report")]
    pub(crate) fn is_grouped(&self) -> bool {
        self.grouping.is_some()
    }

    /// Has each row scored with its one of `weights`.
    #[must_use]
    pub fn weighted(self, weights: Vec<f64>) -> Self {
        Self { weights, ..self }
    }

    /// Gives every row to `visit`, and returns what the user should know about them. A file with no rows is an error.
    pub fn try_for_each<E: From<ferrelm_table::Error>>(
        self,
        mut visit: impl FnMut(Batch<'_>) -> Result<(), E>,
    ) -> Result<Vec<Note>, E> {
        let schema = self.model.encoder.schema();
        self.pass(schema.n_inputs(), |frame, rows, records| {
            let x = schema.expand(records);
            visit(Batch { frame, rows, x })
        })
    }

    /// The same in the compact form: a frame, some of its rows, and their records.
    pub fn try_for_each_records<E: From<table::Error>>(
        self,
        visit: impl FnMut(&Frame, Range<usize>, &Records) -> Result<(), E>,
    ) -> Result<Vec<Note>, E> {
        let width = self.model.row_width();
        self.pass(width, visit)
    }

    fn pass<E: From<table::Error>>(
        self,
        width: usize,
        mut visit: impl FnMut(&Frame, Range<usize>, &Records) -> Result<(), E>,
    ) -> Result<Vec<Note>, E> {
        let mut watch = self.model.watch();
        let mut notes = self.read(width, watch.as_mut(), |frame, rows, records| {
            visit(frame, rows, records).map(|()| None)
        })?;
        notes.extend(watch.iter().flat_map(Watch::notes));
        Ok(notes)
    }

    /// Shows the records to `watch`, with any predictions that `visit` gives. The notes are not about drift.
    pub(crate) fn watched_by(
        self,
        watch: Option<&mut Watch<'_>>,
        visit: impl FnMut(&Frame, Range<usize>, &Records) -> Result<Option<Matrix>>,
    ) -> Result<Vec<Note>> {
        let width = self.model.row_width();
        self.read(width, watch, visit)
    }

    fn read<E: From<table::Error>>(
        mut self,
        width: usize,
        mut watch: Option<&mut Watch<'_>>,
        mut visit: impl FnMut(&Frame, Range<usize>, &Records) -> Result<Option<Matrix>, E>,
    ) -> Result<Vec<Note>, E> {
        let predictor = &self.model.predictor;
        let neurons = predictor.n_neurons();
        let max_rows = (self.cells / (width + neurons + predictor.n_outputs())).clamp(16, 8192);
        self.table.try_for_each(|frame| {
            for start in (0..frame.n_rows()).step_by(max_rows) {
                let rows = start..frame.n_rows().min(start + max_rows);
                let records = self.binding.records(frame, rows.clone())?;
                let predictions = visit(frame, rows, &records)?;
                if let Some(watch) = &mut watch {
                    show(watch, &records, &self.binding, frame, start);
                    predictions.iter().for_each(|it| watch.add_predictions(it));
                }
            }
            Ok::<_, E>(())
        })?;
        Ok(notes_of(self.table.notes(), &self.binding, watch.is_some()))
    }
}

/// Shows `watch` the records of the rows of `frame` from `start` on.
pub(super) fn show(
    watch: &mut Watch<'_>,
    records: &Records,
    binding: &Binding<'_>,
    frame: &Frame,
    start: usize,
) {
    watch.add(records, |row, col| {
        (binding.position(col)).map_or(String::new(), |col| cell(frame, start + row, col))
    });
}

/// The notes `of_reading`, and those of encoding.
pub(super) fn notes_of(
    of_reading: &[table::Note],
    binding: &Binding<'_>,
    is_watched: bool,
) -> Vec<Note> {
    use table::Note::{NewGaps, UnseenLevels};
    let mut surprises = binding.notes();
    // A watch knows how many of these to expect.
    surprises.retain(|note| !(is_watched && matches!(note, UnseenLevels { .. } | NewGaps { .. })));
    of_table(of_reading.iter().chain(&surprises))
}

/// A cell and its line, for a note that has named its column.
fn cell(frame: &Frame, row: usize, col: usize) -> String {
    let shown: String = frame.text(row, col).chars().take(60).collect();
    let (place, source) = (frame.place(row, col).to_string(), frame.header().source());
    let line = place[source.len()..]
        .split(", column ")
        .next()
        .unwrap_or("");
    match frame.cell(row, col) {
        table::Cell::Number(_) => format!("{shown} at {source}{line}"),
        _ => format!("{} at {source}{line}", table::advice::quoted(&shown)),
    }
}
