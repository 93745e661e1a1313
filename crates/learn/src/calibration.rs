//! Probabilities and intervals, from the outputs of rows that a fit did not see.

use elm::ClassCalibration;
use linalg_core::{Block, Matrix};
use serde::{Deserialize, Serialize};

use super::quantiles::{even_quantiles, quantile};
use super::{Task, check_size};
use crate::Result;
use crate::recent::{self, Recent};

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
    /// The same of a model that has gone on learning.
    Recent(Recent),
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

    /// Takes in the outputs of rows that are about to be learned. Probabilities follow only a model that
    /// forgets, so that they are the same whether rows came by an update or by a merge.
    pub(crate) fn follow(&mut self, scored: Block<'_>, forget: f64) {
        if (0..scored.n_rows()).all(|i| scored.weight(i) == 0.0) {
            return;
        }
        if let Self::Errors { sizes, n_rows } = self {
            *self = Self::Recent(Recent::new(sizes, *n_rows, scored));
        }
        match self {
            Self::Recent(recent) => recent.add(scored, forget),
            Self::Classes(it) if forget < 1.0 => {
                *it = it.following(scored, recent::share(scored.n_rows(), forget));
            }
            _ => {}
        }
    }

    /// The rows whose errors it has seen. `None` for classes.
    pub(crate) fn n_errors(&self) -> Option<usize> {
        match self {
            Self::Classes(_) => None,
            Self::Errors { n_rows, .. } | Self::Recent(Recent { n_rows, .. }) => Some(*n_rows),
        }
    }

    pub(crate) fn task(&self) -> Task {
        match self {
            Self::Classes(_) => Task::Classify,
            _ => Task::Regress,
        }
    }

    pub(crate) fn validate(&self, n_outputs: usize) -> Result<()> {
        match self {
            Self::Classes(_) => Ok(()),
            Self::Recent(recent) => recent.validate(n_outputs),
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
            _ => output,
        }
    }

    /// For each target the `ceil(level (k + 1))`-th of its `k` quantiles (split conformal).
    pub(crate) fn half_widths(&self, level: f64) -> Vec<f64> {
        let sizes = match self {
            Self::Classes(_) => return Vec::new(),
            Self::Recent(recent) => return recent.half_widths(level),
            Self::Errors { sizes, .. } => sizes,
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
