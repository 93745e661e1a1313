//! The targets in the units that a loss wants.

use elm::{Loss, Targets};
use linalg_core::{Matrix, MatrixView};
use records::Records;

use super::Task;
use super::sample::Sample;
use super::source;
use crate::Result;
use elm::scaling::Column;

/// The logarithm of a rate over the mean rate is held within this, so that it stays positive and finite.
pub(crate) const LOG_LIMIT: f64 = 30.0;

#[derive(Clone, Debug)]
pub(crate) struct Objective {
    pub task: Task,
    pub loss: Loss,
    /// For each output. With a log link it only divides, by the mean rate.
    pub units: Vec<Column>,
    /// For each number, its floor and its ceiling.
    pub bounds: Vec<[f64; 2]>,
    /// Makes the weights average 1.
    pub mean_weight: f64,
    /// Multiplies the offsets.
    pub offset_sign: f64,
}

/// What is known of a row's target, which is `shift + factor x` what is learned.
fn known(loss: Loss, records: &Records, row: usize) -> (f64, f64) {
    match loss {
        Loss::Squared => (records.offset(row), 1.0),
        Loss::Logistic => (0.0, 1.0),
        _ => (
            0.0,
            records.exposure(row) * records.offset(row).clamp(-LOG_LIMIT, LOG_LIMIT).exp(),
        ),
    }
}

/// The targets `y` of `records`, without what is known of them.
fn unknown(loss: Loss, records: &Records, mut y: Matrix) -> Matrix {
    for i in 0..y.n_rows() {
        let (shift, factor) = known(loss, records, i);
        y.row_mut(i)
            .iter_mut()
            .for_each(|y| *y = (*y - shift) / factor);
    }
    y
}

/// An amount over an exposure is a rate with the exposure as its weight. So every amount counts as
/// itself in a total, however small its exposure. For the Poisson loss that is an offset of `ln exposure`.
pub(crate) fn weight(loss: Loss, records: &Records, row: usize) -> f64 {
    records.weight(row) * known(loss, records, row).1
}

impl Objective {
    pub(crate) fn new(sample: &Sample, loss: Loss) -> Self {
        let (records, n_rows) = (&sample.records, sample.len());
        let weights: Vec<f64> = (0..n_rows).map(|i| weight(loss, records, i)).collect();
        let mean_weight: f64 = weights.iter().map(|weight| weight / n_rows as f64).sum();
        let y = unknown(loss, records, records.targets.clone());
        let mean_rate = |j: usize| {
            let part = |i: usize| weights[i] / mean_weight / n_rows as f64 * y[(i, j)];
            Column::dividing((0..n_rows).map(part).sum())
        };
        let units = match (sample.task, loss) {
            (Task::Classify, _) => vec![Column::UNCHANGED; sample.n_outputs()],
            (_, Loss::Squared) => Column::each(&y, &weights, Column::standardising),
            _ => (0..sample.n_outputs()).map(mean_rate).collect(),
        };
        Self {
            task: sample.task,
            loss,
            units,
            bounds: sample.bounds(),
            mean_weight,
            offset_sign: 1.0,
        }
    }

    /// The number of scores of a row.
    pub(crate) fn n_scores(&self) -> usize {
        match (self.loss, self.units.len()) {
            (Loss::Logistic, 2) => 1,
            (_, outputs) => outputs,
        }
    }

    /// Scores that lie row after row.
    pub(crate) fn score_matrix(&self, scores: &[f32]) -> Result<Matrix> {
        let width = self.n_scores();
        Ok(MatrixView::from_row_major(scores, scores.len() / width, width)?.convert())
    }

    /// A column for each class or target.
    pub(crate) fn outputs(&self, records: &Records) -> Matrix {
        let y = source::outputs(records, self.task, self.units.len());
        let mut y = unknown(self.loss, records, y);
        for i in 0..y.n_rows() {
            for (y, unit) in y.row_mut(i).iter_mut().zip(&self.units) {
                // A row beyond the sample may be far wilder than any in it.
                *y = unit.apply(*y).clamp(-1e9, 1e9);
            }
        }
        y
    }

    pub(crate) fn weights(&self, records: &Records) -> Vec<f64> {
        (0..records.n_rows())
            .map(|i| (weight(self.loss, records, i) / self.mean_weight).min(1e9))
            .collect()
    }

    pub(crate) fn targets(&self, records: &Records) -> Result<Targets> {
        let targets = self.targets_of(&self.outputs(records), &self.weights(records))?;
        if !self.offsets_the_scores(records) {
            return Ok(targets);
        }
        Ok(targets.offset(&Vec::from_iter(
            records.offsets.iter().map(|it| self.offset_sign * it),
        ))?)
    }

    /// Whether there are offsets that cannot be taken out of the targets, as those of log odds cannot.
    pub(crate) fn offsets_the_scores(&self, records: &Records) -> bool {
        self.loss == Loss::Logistic && !records.offsets.is_empty()
    }

    /// From its own outputs and weights.
    pub(crate) fn targets_of(&self, y: &Matrix, weights: &[f64]) -> Result<Targets> {
        let scored = y.view().cols(y.n_cols() - self.n_scores()..y.n_cols());
        Ok(Targets::about_zero(self.loss, scored)?.weighted(weights)?)
    }
}
