use linalg_core::Matrix;

use crate::ending::{Ask, Ending};
use crate::objective::Objective;
use crate::sample::Sample;
use crate::{Result, Task};

/// The level of the intervals of held-out rows.
const LEVEL: f64 = 0.9;

/// Training rows, with predictions from fits that did not see them.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct HeldOut {
    pub predictions: Matrix,
    /// As in records: classes are one column, of their positions. A number that is not known is NaN.
    pub targets: Matrix,
    pub weights: Vec<f64>,
    /// Empty if there are none.
    pub exposures: Vec<f64>,
    /// The ends of the 90% intervals of numbers.
    pub bounds: Option<(Matrix, Matrix)>,
    /// Their places in the sample.
    pub(crate) rows: Vec<usize>,
}

impl HeldOut {
    /// Of these `rows` of the sample.
    pub(crate) fn new(sample: &Sample, rows: &[usize], predictions: Matrix) -> Self {
        let records = sample.records.select(rows);
        let class = |i, _| crate::source::class_of(&records, i, sample.n_outputs()) as f64;
        Self {
            rows: rows.to_vec(),
            predictions,
            weights: (0..rows.len()).map(|i| records.weight(i)).collect(),
            targets: match sample.task {
                Task::Classify => Matrix::from_fn(rows.len(), 1, class),
                _ => records.targets,
            },
            exposures: records.exposures,
            bounds: None,
        }
    }

    /// From their `scores`, with a calibration of its own.
    pub(crate) fn of_scores(
        sample: &Sample,
        objective: &Objective,
        rows: &[usize],
        scores: &[f32],
    ) -> Result<Self> {
        let held = sample.records.select(rows);
        let ending = Ending::calibrated(objective, &held, scores)?;
        Ok(Self::new(
            sample,
            rows,
            ending.finished(&objective.score_matrix(scores)?, &held),
        ))
    }

    /// `scales` are those of its rows under the spreads of `ending`.
    pub(crate) fn with_intervals(self, ending: &Ending, scales: &[Vec<f64>]) -> Self {
        let end = |ask| ending.answer(ask, &self.predictions, scales);
        let bounds = (ending.check_tail(1.0 - LEVEL).ok())
            .map(|()| (end(Ask::Low(LEVEL)), end(Ask::High(LEVEL))));
        Self { bounds, ..self }
    }

    /// The log loss of the classes, or the RMSE of each number.
    pub(crate) fn losses(&self, task: Task) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        let rows = || self.weights.iter().map(|weight| weight / total).enumerate();
        if task == Task::Classify {
            let chance = |i| self.predictions[(i, self.targets[(i, 0)] as usize)];
            return vec![
                rows()
                    .map(|(i, share)| -share * chance(i).max(1e-7).ln())
                    .sum(),
            ];
        }
        let rmse = |j| {
            let error = |(i, share): (usize, f64)| {
                (self.predictions[(i, j)] - self.targets[(i, j)]) * share.sqrt()
            };
            linalg_core::norm(&Vec::from_iter(rows().map(error)))
        };
        (0..self.targets.n_cols()).map(rmse).collect()
    }

    /// The root of the mean square of those.
    pub(crate) fn loss(&self, task: Task) -> f64 {
        let losses = self.losses(task);
        linalg_core::norm(&losses) / (losses.len() as f64).sqrt()
    }
}
