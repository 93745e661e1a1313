//! The link between two rows of scores as a linear map: `p(x) - p(z) = m (s(x) - s(z))`, exactly.

use linalg_core::Matrix;

use crate::Task;
use crate::ending::Ending;

/// Over a shorter step than this, relative to the score, rounding would spoil the secant.
const LEAST_STEP: f64 = 1e-7;

fn secant(f: impl Fn(f64) -> f64, to: f64, from: f64) -> f64 {
    let least = LEAST_STEP * from.abs().max(1.0);
    let to = if (to - from).abs() < least {
        from + least
    } else {
        to
    };
    (f(to) - f(from)) / (to - from)
}

fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The log odds of `class`, and the logarithm of each class's share of the rest.
fn against_rest(logits: &[f64], class: usize) -> (f64, Vec<f64>) {
    let rest = || (0..logits.len()).filter(|&k| k != class).map(|k| logits[k]);
    let largest = rest().fold(f64::MIN, f64::max);
    let all = largest
        + rest()
            .map(|logit| (logit - largest).exp())
            .sum::<f64>()
            .ln();
    (
        logits[class] - all,
        logits.iter().map(|logit| logit - all).collect(),
    )
}

impl Ending {
    /// The mean of output `chosen` for the `background` scores, and a row `m` for each of them.
    pub(super) fn secants(
        &self,
        scores: &[f64],
        background: &Matrix,
        chosen: usize,
    ) -> (f64, Matrix) {
        let (mut sum, mut secants) = (0.0, Matrix::zeros(background.n_rows(), scores.len()));
        for (z, before) in background.iter_rows().enumerate() {
            sum += match self.task {
                Task::Regress => {
                    let value = |score| self.number(chosen, score, 1.0);
                    secants.row_mut(z)[chosen] = secant(value, scores[chosen], before[chosen]);
                    value(before[chosen])
                }
                Task::Classify if self.units.len() == 1 => 1.0,
                Task::Classify => self.class_secants([scores, before], chosen, secants.row_mut(z)),
            };
        }
        (sum / background.n_rows() as f64, secants)
    }

    /// Writes `m`, and returns the probability for the second scores.
    fn class_secants(&self, ends: [&[f64]; 2], class: usize, out: &mut [f64]) -> f64 {
        let padding = self.units.len() - out.len();
        let [(now, ours), (before, theirs)] = ends.map(|scores| {
            let mut logits = vec![0.0; self.units.len()];
            self.logits(scores, &mut logits);
            against_rest(&logits, class)
        });
        // The change in the rest's log-sum-exp is a mean of the changes in their logits, each weighted
        // by the logarithmic mean of its two shares.
        let weight = |k: usize| {
            if k == class {
                0.0
            } else {
                secant(f64::exp, ours[k], theirs[k])
            }
        };
        let weights: Vec<f64> = (0..ours.len()).map(weight).collect();
        let (total, outer) = (weights.iter().sum::<f64>(), secant(sigmoid, now, before));
        for (j, out) in out.iter_mut().enumerate() {
            let inner = if j + padding == class {
                1.0
            } else {
                -weights[j + padding] / total
            };
            *out = outer * inner * secant(|score| self.logit(score), ends[0][j], ends[1][j]);
        }
        sigmoid(before)
    }
}
