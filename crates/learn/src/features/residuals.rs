//! What a model left of the targets, as a weighted least-squares problem: one Newton step of the loss.

use elm::Targets;
use linalg_core::{Matrix, SymmetricEigen, gram, product};

use crate::Result;

#[derive(Clone, Debug)]
pub(crate) struct Residuals {
    /// For each row, its weight times its residuals.
    pub pulls: Matrix,
    /// They average 1.
    pub weights: Vec<f64>,
}

impl Residuals {
    /// With more scores than `most`, along their leading principal directions.
    pub(crate) fn new(targets: &Targets, scores: &[f32], most: usize) -> Result<Self> {
        /// Past this many scores, the directions are sought among those of the largest residuals.
        const MOST_DECOMPOSED: usize = 128;
        let (slopes, curvatures) = targets.derivatives(scores);
        let (n_rows, width) = (targets.n_rows(), targets.n_scores());
        let mut weights: Vec<f64> = curvatures
            .chunks(width)
            .map(|row| f64::from(row.iter().sum::<f32>()))
            .collect();
        let mean = (weights.iter().sum::<f64>() / n_rows as f64).max(1e-12);
        weights.iter_mut().for_each(|weight| *weight /= mean);
        let mut kept: Vec<usize> = (0..width).collect();
        if width > MOST_DECOMPOSED {
            let mut sizes = vec![0.0; width];
            slopes
                .iter()
                .zip((0..width).cycle())
                .for_each(|(slope, j)| sizes[j] += slope * slope);
            kept.sort_by(|&a, &b| f32::total_cmp(&sizes[b], &sizes[a]));
            kept.truncate(MOST_DECOMPOSED);
        }
        let mut pulls = Matrix::from_fn(n_rows, kept.len(), |i, j| {
            -f64::from(slopes[i * width + kept[j]]) / mean
        });
        if kept.len() > most {
            let eigen = SymmetricEigen::new(gram(pulls.view()).view())?;
            pulls = product(pulls.view(), eigen.vectors().view().cols(0..most))?;
        }
        Ok(Self { pulls, weights })
    }

    pub(crate) fn width(&self) -> usize {
        self.pulls.n_cols()
    }

    /// The variance of a row's residuals, summed over the scores.
    pub(crate) fn variance(&self) -> f64 {
        linalg_core::dot(self.pulls.as_slice(), self.pulls.as_slice())
            / linalg_core::dot(&self.weights, &self.weights).max(1e-300)
    }

    /// At most `most` of the `found` whose `score` is over `least`, each for what those before it left to `explain`.
    /// A score mostly falls on the way, so the best is found by scoring only the leaders `again`.
    pub(crate) fn take_best<T>(
        mut self,
        found: Vec<T>,
        score: fn(&T) -> f64,
        (least, most): (f64, usize),
        again: impl Fn(T, &Self) -> T,
        explain: impl Fn(&T, &mut Self),
    ) -> Vec<T> {
        // Each with the number that had been taken when it was scored.
        let mut found = Vec::from_iter(found.into_iter().map(|it| (it, 0)));
        let mut taken = Vec::new();
        while taken.len() < most {
            found.sort_by(|a, b| score(&a.0).total_cmp(&score(&b.0)));
            match found.pop().filter(|best| score(&best.0) > least) {
                Some((best, as_of)) if as_of < taken.len() => {
                    found.push((again(best, &self), taken.len()))
                }
                Some((best, _)) => {
                    explain(&best, &mut self);
                    taken.push(best);
                }
                None => break,
            }
        }
        taken
    }

    /// Takes a `share` of `fitted`, which has their shape, off the residuals.
    pub(crate) fn subtract(&mut self, share: f64, fitted: &Matrix) {
        for (i, weight) in self.weights.iter().enumerate() {
            linalg_core::axpy(-share * weight, fitted.row(i), self.pulls.row_mut(i));
        }
    }
}
