//! The sizes of a stream's latest errors, as a histogram whose old rows fade.

use linalg_core::{Block, Matrix};
use serde::{Deserialize, Serialize};

use crate::{Result, check_size};

/// Bins for each doubling of the error, and in all. The middle is an error of 1.
const OCTAVE: f64 = 4.0;
const BINS: usize = 512;
/// The least and the most rows that count, in effect.
const ROWS: [f64; 2] = [200.0, 500.0];

/// The share of all weight that a batch of so many rows takes from those before it.
pub(crate) fn share(n_rows: usize, forget: f64) -> f64 {
    -(-(n_rows as f64) / span(forget)).exp_m1()
}

fn span(forget: f64) -> f64 {
    (1.0 - forget).recip().clamp(ROWS[0], ROWS[1])
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recent {
    /// A row for each target.
    weights: Matrix,
    /// All that it has seen.
    pub n_rows: usize,
}

fn bin(error: f64) -> usize {
    ((error.abs().log2() * OCTAVE + (BINS / 2) as f64) as usize).min(BINS - 1)
}

impl Recent {
    /// From even quantiles of the errors of so many rows, which weigh as those `like` them do.
    pub(crate) fn new(sizes: &Matrix, n_rows: usize, like: Block<'_>) -> Self {
        let weight = linalg_core::mean(&Vec::from_iter(
            (0..like.n_rows())
                .map(|i| like.weight(i))
                .filter(|&it| it > 0.0),
        ));
        let each = weight * (n_rows as f64).min(ROWS[0]) / sizes.n_cols() as f64;
        let mut weights = Matrix::zeros(sizes.n_rows(), BINS);
        for (j, sizes) in sizes.iter_rows().enumerate() {
            sizes
                .iter()
                .for_each(|&size| weights[(j, bin(size))] += each);
        }
        Self { weights, n_rows }
    }

    /// The `x` of `scored` are the outputs. Rows of one batch count alike, since they may be in any order.
    pub(crate) fn add(&mut self, scored: Block<'_>, forget: f64) {
        let n_rows = (0..scored.n_rows())
            .filter(|&i| scored.weight(i) > 0.0)
            .count();
        let share = share(n_rows, forget);
        (self.weights.as_mut_slice().iter_mut()).for_each(|it| *it *= 1.0 - share.min(1.0 - 1e-9));
        let each = share * span(forget) / n_rows.max(1) as f64;
        for i in 0..scored.n_rows() {
            for (j, (output, y)) in scored.x().row(i).zip(scored.y().row(i)).enumerate() {
                self.weights[(j, bin(y - output))] += each * scored.weight(i);
            }
        }
        self.n_rows = self.n_rows.saturating_add(n_rows);
    }

    /// For each target, the size that a share `level` of the next errors should be within.
    pub(crate) fn half_widths(&self, level: f64) -> Vec<f64> {
        // Of n errors, the r-th is above a new one with the chance r / (n + 1).
        let level = (level * (1.0 + 1.0 / (self.n_rows as f64).min(2.0 * ROWS[1])))
            .min(level.midpoint(1.0));
        let of_target = |weights: &[f64]| {
            let (mut left, mut at) = (level * weights.iter().sum::<f64>(), 0.0);
            for &weight in weights {
                if left < weight {
                    at += left / weight;
                    break;
                }
                (left, at) = (left - weight, at + 1.0);
            }
            ((at - (BINS / 2) as f64) / OCTAVE).exp2()
        };
        self.weights.iter_rows().map(of_target).collect()
    }

    pub(crate) fn validate(&self, n_outputs: usize) -> Result<()> {
        check_size(
            "targets with stored errors",
            n_outputs,
            self.weights.n_rows(),
        )?;
        check_size("bins of errors", BINS, self.weights.n_cols())
    }
}
