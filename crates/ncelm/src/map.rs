//! The map `T` of Eq. 10. Weights have a row for each output, and the learners' neurons side by side.

use std::ops::Range;

use elm::NormalEquations;
use linalg_core::parallel::Parallel;
use linalg_core::{Cholesky, axpy, dot, rank_one_solve};

use crate::way::Scatter;
use crate::{HiddenLayer, Matrix, MatrixView, Precision, Result};

pub(crate) struct Learner {
    /// Its columns among those of all learners.
    pub neurons: Range<usize>,
    /// Of `A = I/C + H'H`.
    pub factor: Cholesky,
    /// `Y'H`.
    pub cross: Matrix,
    /// The plain ELM `B0 = A^-1 H'Y`.
    pub plain: Matrix,
    pub intercept_leverage: f64,
    /// A bound on the condition number of `A`.
    pub condition: f64,
}

impl Learner {
    /// The learner whose neurons are `within` in `equations`, and start at `first` in the ensemble.
    pub(crate) fn new(
        equations: &NormalEquations,
        within: Range<usize>,
        first: usize,
        c: f64,
    ) -> Result<Self> {
        let factor = equations.factor(within.clone(), c)?;
        let cross = equations.cross().cols(within.clone()).to_matrix();
        let mut plain = cross.clone();
        factor.solve_rows(plain.view_mut())?;
        Ok(Self {
            neurons: first..first + within.len(),
            factor,
            cross,
            plain,
            intercept_leverage: equations.intercept_leverage(),
            condition: 1.0 + c * within.map(|k| equations.gram()[(k, k)]).sum::<f64>(),
        })
    }

    /// `(A + mu g g')^-1 H'Y_j` for each of `outputs`, where `g = H'F_j`.
    fn update(&self, mu: f64, outputs: &[usize], correlations: &Matrix) -> Result<Matrix> {
        let g = correlations.view().cols(self.neurons.clone()).to_matrix();
        let (mut z, mut updated) = (g.clone(), g.clone());
        self.factor.solve_rows(z.view_mut())?;
        for (row, &j) in outputs.iter().enumerate() {
            rank_one_solve(
                self.plain.row(j),
                z.row(row),
                g.row(row),
                mu,
                updated.row_mut(row),
            )?;
        }
        Ok(updated)
    }
}

pub(crate) struct Map<'a> {
    pub learners: Vec<Learner>,
    /// All learners' layers, joined.
    pub layer: HiddenLayer,
    pub hidden_center: Vec<f64>,
    pub output_center: Vec<f64>,
    pub scatter: Scatter<'a>,
    /// That of `scatter`.
    pub precision: Precision,
}

/// Weights, with their `F'H`.
pub(crate) struct Point {
    pub weights: Matrix,
    pub correlations: Matrix,
}

impl Point {
    /// `|F_j|^2 = F_j'H B_j / S` for each output.
    pub(crate) fn squares(&self, learners: usize) -> Vec<f64> {
        let rows = self.weights.iter_rows().zip(self.correlations.iter_rows());
        rows.map(|(weights, correlations)| dot(weights, correlations).max(0.0) / learners as f64)
            .collect()
    }

    pub(crate) fn scale(&mut self, output: usize, factor: f64) {
        self.weights
            .row_mut(output)
            .iter_mut()
            .chain(self.correlations.row_mut(output))
            .for_each(|v| *v *= factor);
    }
}

impl Map<'_> {
    /// One matrix for each learner, side by side.
    pub(crate) fn side_by_side<'m>(
        &self,
        parts: impl IntoIterator<Item = &'m Matrix>,
        rows: usize,
    ) -> Result<Matrix> {
        let mut whole = Matrix::zeros(rows, self.hidden_center.len());
        for (learner, part) in self.learners.iter().zip(parts) {
            whole
                .view_mut()
                .cols(learner.neurons.clone())
                .copy_from(part.view())?;
        }
        Ok(whole)
    }

    /// `F'H` for each row of `weights`, with `F = (1/S) H B` (Eq. 9).
    pub(crate) fn correlations(&mut self, weights: MatrixView<'_>) -> Result<Matrix> {
        let mut sums = self
            .scatter
            .apply(&self.layer, &self.hidden_center, weights)?;
        let share = 1.0 / self.learners.len() as f64;
        sums.as_mut_slice().iter_mut().for_each(|sum| *sum *= share);
        Ok(sums)
    }

    /// Moves `outputs` of `point` to the rows of `weights`.
    pub(crate) fn shift(
        &mut self,
        point: &mut Point,
        outputs: &[usize],
        weights: &Matrix,
    ) -> Result<()> {
        // F'H is linear in B. Rounding to f32 only the change keeps the error below the step.
        let by_change = self.precision != Precision::F64;
        let mut operand = weights.clone();
        for (row, &j) in outputs.iter().enumerate() {
            if by_change {
                axpy(-1.0, point.weights.row(j), operand.row_mut(row));
            } else {
                point.correlations.row_mut(j).fill(0.0);
            }
        }
        let correlations = self.correlations(operand.view())?;
        for (row, &j) in outputs.iter().enumerate() {
            point.weights.row_mut(j).copy_from_slice(weights.row(row));
            axpy(1.0, correlations.row(row), point.correlations.row_mut(j));
        }
        Ok(())
    }

    /// `T(B)` for each of `outputs`. Every learner reads the same `F`, so scheduling cannot change it.
    pub(crate) fn apply(&self, mu: f64, point: &Point, outputs: &[usize]) -> Result<Matrix> {
        let correlations = point.correlations.view().select_rows(outputs);
        let updated = self
            .learners
            .iter()
            .par_map(|learner| learner.update(mu, outputs, &correlations));
        self.side_by_side(&updated.collect::<Result<Vec<_>>>()?, outputs.len())
    }
}
