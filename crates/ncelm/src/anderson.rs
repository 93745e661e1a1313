use std::collections::VecDeque;

use linalg_core::{Cholesky, Matrix, MatrixView, axpy, dot, norm};

const DEPTH: usize = 10;
/// A residual this many times the best so far discards the history.
const SETBACK: f64 = 10.0;

/// Damped steps `x + damping (T(x) - x)` for one output, with Anderson acceleration.
pub(crate) struct Anderson {
    damping: f64,
    /// The last residual, and the damped step from there.
    last: Option<(Vec<f64>, Vec<f64>)>,
    /// Successive changes in both, scaled so that the first has length 1.
    changes: VecDeque<(Vec<f64>, Vec<f64>)>,
    /// Inner products of the changes in the residual: row `i` has those with changes `0..=i`.
    products: VecDeque<VecDeque<f64>>,
    /// The least residual length, and the damped step from there.
    best: Option<(f64, Vec<f64>)>,
}

impl Anderson {
    pub(crate) fn new(damping: f64) -> Self {
        Self {
            damping,
            last: None,
            changes: VecDeque::new(),
            products: VecDeque::new(),
            best: None,
        }
    }

    /// The next point, from `x` and `residual = T(x) - x`.
    pub(crate) fn step(&mut self, x: &[f64], residual: &[f64]) -> Vec<f64> {
        let length = norm(residual);
        if let Some((_, damped)) = self.best.take_if(|(least, _)| length > SETBACK * *least) {
            *self = Self::new(self.damping);
            return damped;
        }
        let mut next = x.to_vec();
        axpy(self.damping, residual, &mut next);
        if self.best.as_ref().is_none_or(|(least, _)| length < *least) {
            self.best = Some((length, next.clone()));
        }
        if let Some((last_residual, last_next)) =
            self.last.replace((residual.to_vec(), next.clone()))
        {
            self.remember(
                difference(residual, last_residual),
                difference(&next, last_next),
            );
        }
        for (share, (_, change)) in self
            .mixture(residual)
            .unwrap_or_default()
            .iter()
            .zip(&self.changes)
        {
            axpy(-share, change, &mut next);
        }
        next
    }

    fn remember(&mut self, mut in_residual: Vec<f64>, mut in_step: Vec<f64>) {
        let length = norm(&in_residual);
        if !length.is_normal() {
            return;
        }
        in_residual
            .iter_mut()
            .chain(&mut in_step)
            .for_each(|v| *v /= length);
        if self.changes.len() == DEPTH {
            self.changes.pop_front();
            self.products.pop_front();
            self.products.iter_mut().for_each(|row| _ = row.pop_front());
        }
        self.products.push_back(
            self.changes
                .iter()
                .map(|(old, _)| dot(old, &in_residual))
                .chain([1.0])
                .collect(),
        );
        self.changes.push_back((in_residual, in_step));
    }

    /// The combination of the changes that is nearest to `residual`.
    fn mixture(&self, residual: &[f64]) -> Option<Vec<f64>> {
        let n = self.changes.len();
        let gram = Matrix::from_fn(n, n, |i, j| self.products[i.max(j)][i.min(j)]);
        let projections: Vec<f64> = self
            .changes
            .iter()
            .map(|(change, _)| dot(change, residual))
            .collect();
        let factor = Cholesky::with_ridge(gram.view(), 1e-12).ok()?;
        Some(
            factor
                .solve(MatrixView::from_col(&projections))
                .ok()?
                .into_vec(),
        )
    }
}

fn difference(new: &[f64], mut old: Vec<f64>) -> Vec<f64> {
    old.iter_mut()
        .zip(new)
        .for_each(|(old, new)| *old = new - *old);
    old
}
