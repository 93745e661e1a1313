use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use ferrelm_table::{Frame, Header, Reader};
use linalg_core::{Matrix, MatrixView};

use super::cells::{read_row, refuse_holes};
use super::{Missing, Side, SvdModel, explain};
use crate::{Error, Result};

/// Projects the rows of one table on the modes of an [`SvdModel`].
///
/// If the model removed a trend or a cycle, each row needs its position. That comes from its key, if
/// the model and the table have one. Otherwise the rows are counted, from one frame to the next.
#[derive(Debug)]
pub struct Scorer<'a> {
    model: &'a SvdModel,
    side: Side,
    cols: Vec<usize>,
    n_cols: usize,
    /// The key's column, and the position of each key.
    keys: Option<(usize, HashMap<&'a str, i64>)>,
    next: AtomicI64,
    unplaced: AtomicU64,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(model: &'a SvdModel, side: Side, header: &Header) -> Result<Self> {
        let habits = &model.habits;
        let key = habits.key.as_ref().filter(|_| !habits.keys.is_empty());
        let positions = || habits.keys.iter().map(String::as_str).zip(0..).collect();
        Ok(Self {
            model,
            side,
            cols: model.columns[side as usize].find(header)?,
            n_cols: header.n_cols(),
            keys: key.and_then(|key| Some((header.find(key).ok()?, positions()))),
            next: AtomicI64::new(0),
            unplaced: AtomicU64::new(0),
        })
    }
}

impl Scorer<'_> {
    /// Counts the rows, of which the first comes `position` rows after the first that was fitted.
    #[must_use]
    pub fn starting_at(self, position: i64) -> Self {
        Self {
            keys: None,
            next: position.into(),
            ..self
        }
    }

    /// The column that places the rows. Its [spelling must be kept](ferrelm_table::Reader::keep_spelling).
    pub fn key_column(&self) -> Option<usize> {
        self.keys.as_ref().map(|keys| keys.0)
    }

    /// Sets `reader`, whose header it was made for, to read its own columns and the `kept` ones, and no others.
    pub fn prepare(&self, reader: &mut Reader, kept: &[usize]) {
        let mut is_used = vec![false; self.n_cols];
        self.cols.iter().for_each(|&col| is_used[col] = true);
        for col in kept.iter().copied().chain(self.key_column()) {
            reader.keep_spelling(col);
            is_used[col] = true;
        }
        (0..self.n_cols)
            .filter(|&col| !is_used[col])
            .for_each(|col| reader.ignore(col));
    }

    /// The rows so far whose key the model does not know. They are NaN.
    pub fn n_unplaced(&self) -> u64 {
        self.unplaced.load(Relaxed)
    }

    /// A row of scores for each row. If the model dropped rows with missing cells, such a row's scores are NaN.
    pub fn transform(&self, frame: &Frame) -> Result<Matrix> {
        let triplets = self.model.triplets();
        self.apply(frame, |rows, at| {
            triplets.scores(self.side as usize, rows, &|i| at[i], true)
        })
    }

    /// For each row of x, the [y that goes with it](csvd::Triplets::predict).
    pub fn predict(&self, frame: &Frame) -> Result<Matrix> {
        if self.side == Side::Y {
            return Err(Error::Options(
                "y is predicted from x, and not from y".into(),
            ));
        }
        self.apply(frame, |rows, at| {
            self.model.triplets().predictions(rows, &|i| at[i], true)
        })
    }

    fn apply(
        &self,
        frame: &Frame,
        map: impl FnOnce(MatrixView<'_>, &[i64]) -> csvd::Result<Matrix>,
    ) -> Result<Matrix> {
        linalg_core::Error::check_size("columns of the table", self.n_cols, frame.n_cols())?;
        let first = self.next.fetch_add(frame.n_rows() as i64, Relaxed);
        let (mut rows, mut positions) =
            (Matrix::zeros(frame.n_rows(), self.cols.len()), Vec::new());
        for row in 0..frame.n_rows() {
            let cells = rows.row_mut(row);
            read_row(frame, row, &self.cols, cells)?;
            if self.model.habits.missing == Missing::Error {
                refuse_holes(
                    (frame, row),
                    &self.cols,
                    cells,
                    self.model.left_out(self.side),
                )?;
            }
            let position = match &self.keys {
                Some((col, keys)) => keys.get(frame.text(row, *col).trim()).copied(),
                None => Some(first.saturating_add(row as i64)),
            };
            if position.is_none() {
                cells.fill(f64::NAN);
                self.unplaced.fetch_add(1, Relaxed);
            }
            positions.push(self.model.position(position.unwrap_or(0)));
        }
        map(rows.view(), &positions).map_err(explain)
    }
}

impl SvdModel {
    /// Finds one side's columns in a table, to score its rows.
    pub fn scorer(&self, side: Side, header: &Header) -> Result<Scorer<'_>> {
        Scorer::new(self, side, header)
    }
}
