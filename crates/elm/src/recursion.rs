//! Recursive least squares, whose ridge does not fade with the rows.

use linalg_core::{Block, Matrix, MatrixView, Store, Woodbury, axpy, gemm, norm, product};

use crate::equations::factor_with_ridge;
use crate::{Elm, Result, Statistics};

/// The most rows between two factorisations, which also clear the rounding errors.
const MOST_ROWS: f64 = 64.0;
/// The ridge of the inverse stays within this factor of the true one.
const MOST_FADING: f64 = 1.25;

/// The ridge solution of some [`Statistics`], kept current at `O(neurons^2)` a row.
///
/// A row changes the inverse `P = (S + r I)^-1` by rank one. Forgetting also fades its ridge `r`, so the
/// weights `F` under `r` are corrected to those under `1 / c`, by iterating `B = F - (1 / c - r) B P`.
#[derive(Clone, Debug)]
pub struct Recursion {
    c: f64,
    intercept: bool,
    forget: f64,
    /// Of the regression of `y - y0` on `[h - h0, 1]`, or of `y` on `h` without an intercept.
    inverse: Woodbury,
    ridge: f64,
    faded: Matrix,
    rows_left: usize,
}

impl Recursion {
    /// Factors the sums. Each later row multiplies the weight of all before it by `forget`.
    pub fn new(statistics: &Statistics, c: f64, intercept: bool, forget: f64) -> Result<Self> {
        let rows = (2.0 * MOST_FADING.ln() / forget.ln().abs()).min(MOST_ROWS) as usize;
        // It passes the true ridge halfway.
        let ridge = 1.0 / (c * forget.powf(rows as f64 / 2.0));
        let equations = statistics.equations(intercept)?;
        let (mut gram, mut faded) = (equations.gram().to_matrix(), equations.cross().to_matrix());
        let neurons = gram.n_rows();
        if intercept {
            let sums = statistics.sums().to_matrix();
            let features = sums.view().cols(0..neurons + 1);
            gram = features.rows(0..neurons + 1).to_matrix();
            faded = features.rows(neurons + 1..sums.n_rows()).to_matrix();
            // Cancels the ridge on the constant, which is not penalised.
            gram[(neurons, neurons)] -= ridge;
        }
        let factor = factor_with_ridge(gram.view(), 1.0 / ridge)?;
        factor.solve_rows(faded.view_mut())?;
        Ok(Self {
            c,
            intercept,
            forget,
            inverse: Woodbury::new(&factor),
            ridge,
            faded,
            rows_left: rows,
        })
    }

    /// Whether so many rows are added sooner one by one than by a new factorisation.
    pub fn pays_for(rows: usize, statistics: &Statistics) -> bool {
        rows <= 1 + statistics.layer().n_neurons() / 16
    }

    /// Adds rows to `statistics`, which it was made from, and to itself. Rows that are refused change nothing.
    pub fn update(&mut self, statistics: &mut Statistics, block: Block<'_>) -> Result<()> {
        statistics.check(block)?;
        let mut is_current = Self::pays_for(block.n_rows(), statistics);
        if !is_current {
            statistics.update_fading(block, self.forget)?;
        }
        for row in block
            .chunks(1)
            .take(block.n_rows() * usize::from(is_current))
        {
            let mut line = vec![0.0; statistics.shift().len()];
            statistics.forget(self.forget)?;
            statistics.add(row, Some(&mut line))?;
            // The sums are exact, so they repair an inverse that rounding has spoilt.
            is_current = is_current && self.rows_left > 0 && self.add(statistics, line).is_ok();
        }
        if !is_current {
            *self = Self::new(statistics, self.c, self.intercept, self.forget)?;
        }
        Ok(())
    }

    /// `F += (y - F z) z' P`, with `P` the inverse that includes `z`. `line` is the row as the sums took it.
    fn add(&mut self, statistics: &Statistics, mut line: Vec<f64>) -> Result<()> {
        let neurons = statistics.layer().n_neurons();
        if !self.intercept {
            axpy(line[neurons], statistics.shift(), &mut line);
        }
        let features = &line[..self.faded.n_cols()];
        let gain = self.inverse.update_row(features, self.forget)?;
        for (j, y) in line[neurons + 1..].iter().enumerate() {
            let error = y - linalg_core::dot(self.faded.row(j), features);
            axpy(error, &gain, self.faded.row_mut(j));
        }
        (self.ridge, self.rows_left) = (self.ridge * self.forget, self.rows_left - 1);
        Ok(())
    }

    /// The model of the rows in `statistics`, whose weights are right to a relative `tolerance`.
    pub fn model(&self, statistics: &Statistics, tolerance: f64) -> Result<Elm> {
        let (layer, shift) = (statistics.layer(), statistics.shift());
        let (neurons, lacking) = (layer.n_neurons(), 1.0 / self.c - self.ridge);
        // The terms of the series fall by `lacking / ridge` or faster.
        let (mut weights, mut term) = (self.faded.clone(), self.faded.clone());
        let least = tolerance * norm(weights.as_slice()) * self.ridge;
        for _ in 0..32 {
            if lacking.abs() * norm(term.as_slice()) <= least {
                break;
            }
            let penalised = self.inverse.inverse().view().rows(0..neurons);
            term = product(term.view().cols(0..neurons), penalised)?;
            (term.as_mut_slice().iter_mut()).for_each(|it| *it *= -lacking);
            axpy(1.0, term.as_slice(), weights.as_mut_slice());
        }
        let slopes = weights.view().cols(0..neurons);
        let mut intercepts = Matrix::zeros(weights.n_rows(), 1);
        if self.intercept {
            intercepts = Matrix::from_fn(weights.n_rows(), 1, |j, _| {
                shift[neurons + 1 + j] + weights[(j, neurons)]
            });
            let centre = MatrixView::from_col(&shift[..neurons]);
            gemm(intercepts.view_mut(), Store::Subtract, slopes, centre)?;
        }
        Elm::from_parts(layer.clone(), slopes.to_matrix(), intercepts.into_vec())
    }
}
