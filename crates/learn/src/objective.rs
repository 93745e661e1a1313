//! The targets in the units that a loss wants.

use elm::{Loss, Targets};
use linalg_core::{Matrix, MatrixView};
use records::Records;

use super::Task;
use super::sample::Sample;
use super::source;
use crate::Result;
use elm::scaling::Column;

#[derive(Clone, Debug)]
pub(crate) struct Objective {
    pub task: Task,
    pub loss: Loss,
    /// For each output. With a log link it only divides, by the mean rate.
    pub units: Vec<Column>,
    /// For each number, its floor and its ceiling.
    pub bounds: Vec<[f64; 2]>,
    /// Makes the weights average 1.
    mean_weight: f64,
}

/// An amount over an exposure is a rate with the exposure as its weight. So every amount counts as
/// itself in a total, however small its exposure. For the Poisson loss that is an offset of `ln exposure`.
fn weight(records: &Records, row: usize) -> f64 {
    records.weight(row) * records.exposure(row)
}

impl Objective {
    pub(crate) fn new(sample: &Sample, loss: Loss) -> Self {
        let (records, n_rows) = (&sample.records, sample.len());
        let weights: Vec<f64> = (0..n_rows).map(|i| weight(records, i)).collect();
        let mean_weight: f64 = weights.iter().map(|weight| weight / n_rows as f64).sum();
        let mean_rate = |j: usize| {
            let part = |i: usize| {
                weights[i] / mean_weight / n_rows as f64 * records.targets[(i, j)]
                    / records.exposure(i)
            };
            Column::dividing((0..n_rows).map(part).sum())
        };
        let units = match (sample.task, loss) {
            (Task::Classify, _) => vec![Column::UNCHANGED; sample.n_outputs()],
            (_, Loss::Squared) => Column::each(&records.targets, &weights, Column::standardising),
            _ => (0..sample.n_outputs()).map(mean_rate).collect(),
        };
        Self {
            task: sample.task,
            loss,
            units,
            bounds: sample.bounds(),
            mean_weight,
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
        let mut y = source::outputs(records, self.task, self.units.len());
        for i in 0..y.n_rows() {
            for (y, unit) in y.row_mut(i).iter_mut().zip(&self.units) {
                // A row beyond the sample may be far wilder than any in it.
                *y = unit.apply(*y / records.exposure(i)).clamp(-1e9, 1e9);
            }
        }
        y
    }

    pub(crate) fn weights(&self, records: &Records) -> Vec<f64> {
        (0..records.n_rows())
            .map(|i| (weight(records, i) / self.mean_weight).min(1e9))
            .collect()
    }

    pub(crate) fn targets(&self, records: &Records) -> Result<Targets> {
        self.targets_of(&self.outputs(records), &self.weights(records))
    }

    /// From its own outputs and weights.
    pub(crate) fn targets_of(&self, y: &Matrix, weights: &[f64]) -> Result<Targets> {
        let scored = y.view().cols(y.n_cols() - self.n_scores()..y.n_cols());
        Ok(Targets::about_zero(self.loss, scored)?.weighted(weights)?)
    }
}
