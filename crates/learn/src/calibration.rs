//! Probabilities and intervals, from the outputs of rows that a fit did not see.

use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, softmax};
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
    /// Probabilities are `softmax(sharpness * link(output))`.
    Classes { sharpness: f64, floor: f64 },
    /// A row for each target: the quantiles of the absolute errors of so many rows.
    Errors { sizes: Matrix, n_rows: usize },
}

/// Least squares on 0/1 targets estimates probabilities, whose logarithm a softmax wants, but it
/// also goes below zero. This is `ln(output)` well above `floor`, and falls slowly below it.
fn link(output: f64, floor: f64) -> f64 {
    (output / floor).asinh()
}

impl OutOfFold {
    /// The sharpness with the least log loss at `floor`, and that loss.
    fn sharpness(&self, floor: f64) -> (f64, f64) {
        let links = Matrix::from_fn(self.y.n_rows(), self.y.n_cols(), |i, j| {
            link(self.outputs[(i, j)], floor)
        });
        // Platt's smoothing: were every row right, the sharpness would have no bound.
        let doubt = 1.0 / (self.weights.len() as f64 + 2.0);
        let (mut sharpness, mut loss, mut p) = (1.0, 0.0, vec![0.0; self.y.n_cols()]);
        for _ in 0..30 {
            let (mut slope, mut curvature) = (0.0, f64::MIN_POSITIVE);
            loss = 0.0;
            for ((links, y), weight) in links.iter_rows().zip(self.y.iter_rows()).zip(&self.weights)
            {
                p.iter_mut()
                    .zip(links)
                    .for_each(|(p, link)| *p = sharpness * link);
                softmax(&mut p);
                let mean = linalg_core::dot(&p, links);
                for ((p, link), y) in p.iter().zip(links).zip(y) {
                    let target = (1.0 - doubt) * y + doubt / links.len() as f64;
                    loss -= weight * target * if *y > 0.0 { p.max(1e-300).ln() } else { 0.0 };
                    slope += weight * (p - target) * link;
                    curvature += weight * p * (link - mean).powi(2);
                }
            }
            // Newton's method on a convex loss, with bounded steps.
            let next = (sharpness - slope / curvature)
                .clamp(sharpness / 2.0, sharpness * 3.0)
                .clamp(1e-3, 1e4);
            if (std::mem::replace(&mut sharpness, next) / next - 1.0).abs() < 1e-3 {
                break;
            }
        }
        (sharpness, loss)
    }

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
            let tried: Vec<_> = [1.0, 0.2, 0.04]
                .into_iter()
                .par_map(|floor| (floor, held_out.sharpness(floor)))
                .collect();
            let (floor, (sharpness, _)) =
                tried.iter().fold(
                    tried[0],
                    |best, &next| if next.1.1 < best.1.1 { next } else { best },
                );
            return Ok(Self::Classes { sharpness, floor });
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
            Self::Classes { .. } => Task::Classify,
            Self::Errors { .. } => Task::Regress,
        }
    }

    pub(crate) fn validate(&self, n_outputs: usize) -> Result<()> {
        match self {
            &Self::Classes { sharpness, floor } => {
                let valid = MatrixView::from_row(&[sharpness, floor])
                    .position(|v| !(1e-6..=1e6).contains(&v))
                    .is_none();
                Ok(elm::Error::check_parameter(
                    "the calibration",
                    "between 1e-6 and 1e6",
                    sharpness,
                    valid,
                )?)
            }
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
            Self::Classes { sharpness, floor } => sharpness * link(output, floor),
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
