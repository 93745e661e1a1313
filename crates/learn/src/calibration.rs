//! Probabilities and intervals, from the outputs of rows that a fit did not see.

use elm::ClassCalibration;
use linalg_core::{Block, Matrix};
use serde::{Deserialize, Serialize};

use super::quantiles::{even_quantiles, quantile};
use super::{Task, check_size};
use crate::Result;

/// The most errors that are kept for each target.
pub(crate) const MOST_ERRORS: usize = 1999;

/// Out-of-sample outputs, with their targets and weights.
#[derive(Clone, Debug)]
pub(crate) struct OutOfFold {
    pub outputs: Matrix,
    pub y: Matrix,
    pub weights: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Calibration {
    Classes(ClassCalibration),
    /// A row for each target: the quantiles of the absolute errors of so many rows.
    Errors {
        sizes: Matrix,
        n_rows: usize,
    },
}

impl OutOfFold {
    /// The absolute errors of target `j` at evenly spaced quantiles of the weight.
    fn errors(&self, j: usize) -> Vec<f64> {
        let error =
            |(i, &weight): (usize, &f64)| ((self.y[(i, j)] - self.outputs[(i, j)]).abs(), weight);
        even_quantiles(
            self.weights.iter().enumerate().map(error).collect(),
            MOST_ERRORS,
        )
    }
}

impl Calibration {
    pub(crate) fn fit(task: Task, held_out: &OutOfFold) -> Result<Self> {
        if task == Task::Classify {
            let rows = Block::new(&held_out.outputs, &held_out.y)?.weighted(&held_out.weights)?;
            return Ok(Self::Classes(ClassCalibration::fit(rows)?));
        }
        let errors: Vec<Vec<f64>> = (0..held_out.y.n_cols())
            .map(|j| held_out.errors(j))
            .collect();
        Ok(Self::Errors {
            sizes: Matrix::from_vec(errors.concat(), errors.len(), errors[0].len())?,
            n_rows: held_out.weights.len(),
        })
    }

    pub(crate) fn task(&self) -> Task {
        match self {
            Self::Classes(_) => Task::Classify,
            Self::Errors { .. } => Task::Regress,
        }
    }

    pub(crate) fn validate(&self, n_outputs: usize) -> Result<()> {
        match self {
            Self::Classes(_) => Ok(()),
            Self::Errors { sizes: errors, .. } => check_size(
                "targets with stored errors",
                n_outputs,
                if errors.n_cols() > 0 {
                    errors.n_rows()
                } else {
                    0
                },
            ),
        }
    }

    /// A class's output as a number whose softmax is its probability.
    pub(crate) fn logit(&self, output: f64) -> f64 {
        match *self {
            Self::Classes(calibration) => calibration.logit(output),
            Self::Errors { .. } => output,
        }
    }

    /// For each target the `ceil(level (k + 1))`-th of its `k` quantiles (split conformal).
    pub(crate) fn half_widths(&self, level: f64) -> Vec<f64> {
        let Self::Errors { sizes, .. } = self else {
            return Vec::new();
        };
        let rank = ((level * (sizes.n_cols() + 1) as f64).ceil() as usize).max(1);
        let of_target = |sizes: &[f64]| {
            sizes
                .get(rank - 1)
                .copied()
                .unwrap_or_else(|| quantile(sizes, level))
        };
        sizes.iter_rows().map(of_target).collect()
    }
}
