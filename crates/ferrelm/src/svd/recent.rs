//! The latest pairs of rows, kept so that their scores can be drawn.

use std::collections::VecDeque;

use linalg_core::{Matrix, MatrixView};

use super::{SvdModel, explain};
use crate::Result;

/// More points than this do not show in a plot. The cells take 32 MB.
const ROWS: usize = 2000;
const CELLS: usize = 4_000_000;

#[derive(Debug, Default)]
pub(super) struct Recent {
    rows: VecDeque<[Vec<f64>; 2]>,
    /// The pairs that have come, kept or not.
    seen: usize,
}

impl Recent {
    pub(super) fn extend(&mut self, x: MatrixView<'_>, y: MatrixView<'_>) {
        let room = (CELLS / (x.n_cols() + y.n_cols())).clamp(1, ROWS);
        let latest = x.n_rows().saturating_sub(room)..x.n_rows();
        self.rows
            .extend(latest.map(|i| [x, y].map(|side| side.row(i).collect())));
        self.rows.drain(..self.rows.len().saturating_sub(room));
        self.seen += x.n_rows();
    }

    /// The number of the first pair that is kept, from 0, and each side's scores.
    pub(super) fn scores(&self, model: &SvdModel) -> Result<(usize, [Matrix; 2])> {
        let (first, (leader, lag)) = (self.seen - self.rows.len(), model.habits.leader());
        let scores = |side: usize| {
            let width = model.columns[side].names.len();
            let rows = Matrix::from_fn(self.rows.len(), width, |i, j| self.rows[i][side][j]);
            let start = first + if side == leader { 0 } else { lag };
            (model.triplets().scores(
                side,
                rows.view(),
                &|i| model.position((start + i) as i64),
                true,
            ))
            .map_err(explain)
        };
        Ok((first, [scores(0)?, scores(1)?]))
    }
}
