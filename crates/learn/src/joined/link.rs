//! From scores to predictions.

use elm::Loss;
use linalg_core::{Matrix, MatrixView};
use serde::{Deserialize, Serialize};

use crate::Result;

use crate::calibration::{Calibration, OutOfFold};
use crate::column::Column;
use crate::objective::Objective;
use crate::sample::Sample;

/// The logarithm of a rate over the mean rate is held within this, so that it stays positive and finite.
pub(crate) const LOG_LIMIT: f64 = 30.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Link {
    pub loss: Loss,
    /// For each number, its floor and its ceiling.
    pub bounds: Vec<[f64; 2]>,
    /// The probabilities of classes under the squared loss, or the sizes of the errors of numbers.
    pub calibration: Option<Calibration>,
}

impl Link {
    /// From the scores of held-out rows, with their outputs and weights.
    pub(crate) fn fit(
        sample: &Sample,
        objective: &Objective,
        scores: &[f32],
        y: Matrix,
        weights: Vec<f64>,
    ) -> Result<Self> {
        let mut link = Self {
            loss: objective.loss,
            bounds: sample.bounds(),
            calibration: None,
        };
        if link.loss != Loss::Logistic {
            let outputs = link.all_means(scores, objective.n_scores(), y.n_cols())?;
            link.calibration = Some(Calibration::fit(
                sample.task,
                &OutOfFold {
                    outputs,
                    y,
                    weights,
                },
            )?);
        }
        Ok(link)
    }

    /// Writes one row's means, in the units of the objective.
    fn means(&self, scores: &[f64], out: &mut [f64]) {
        if scores.len() < out.len() {
            (out[0], out[1]) = (0.0, scores[0]);
        } else {
            out.copy_from_slice(scores);
        }
        if self.loss.variance_power().is_some() {
            out.iter_mut()
                .for_each(|score| *score = score.clamp(-LOG_LIMIT, LOG_LIMIT));
        }
        // The softmax of one class is 1, where one score alone would be taken for log odds.
        match out {
            [only] if self.loss == Loss::Logistic => *only = 1.0,
            _ => self.loss.invert_link(out),
        }
    }

    /// The means of rows of `width` scores, in the units of the objective.
    pub(crate) fn all_means(
        &self,
        scores: &[f32],
        width: usize,
        n_outputs: usize,
    ) -> Result<Matrix> {
        let scores: Matrix =
            MatrixView::from_row_major(scores, scores.len() / width, width)?.convert();
        let mut means = Matrix::zeros(scores.n_rows(), n_outputs);
        (0..scores.n_rows()).for_each(|i| self.means(scores.row(i), means.row_mut(i)));
        Ok(means)
    }

    /// Writes one row's prediction.
    pub(crate) fn finish(&self, scores: &[f64], units: &[Column], exposure: f64, out: &mut [f64]) {
        self.means(scores, out);
        self.calibration
            .as_ref()
            .and_then(|calibration| calibration.probabilities(out));
        for ((out, unit), [floor, ceiling]) in out.iter_mut().zip(units).zip(&self.bounds) {
            *out = (exposure * unit.undo(*out)).max(*floor).min(*ceiling);
        }
    }

    /// The predictions for rows of `scores`. `exposures` may be empty.
    pub(crate) fn finished(&self, scores: &Matrix, units: &[Column], exposures: &[f64]) -> Matrix {
        let mut out = Matrix::zeros(scores.n_rows(), units.len());
        for i in 0..scores.n_rows() {
            self.finish(
                scores.row(i),
                units,
                exposures.get(i).copied().unwrap_or(1.0),
                out.row_mut(i),
            );
        }
        out
    }
}
