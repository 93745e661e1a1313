use linalg_core::{Block, Matrix, SymmetricEigen, dot, product};

use crate::equations::centred_model;
use crate::{Elm, Error, NormalEquations, Result};
use linalg_core::fit::{check_positive, check_size};

/// The ridge solutions at every `C`, from one eigendecomposition of `H'WH`, with their exact
/// leave-one-out outputs.
///
/// ```
/// use elm::{Activation, Block, HiddenLayer, Matrix, RidgePath};
///
/// let x = Matrix::from_fn(60, 1, |i, _| i as f64 / 10.0 - 3.0);
/// let y = Matrix::from_fn(60, 1, |i, _| x[(i, 0)].sin());
/// let rows = Block::new(&x, &y)?;
/// let mut statistics = HiddenLayer::random(1, 20, Activation::Tanh, 0, 0)?.statistics(1)?;
/// statistics.update(rows)?;
///
/// let path = RidgePath::new(statistics.equations(true)?)?;
/// let held_out = path.leave_one_out(rows, &[0.01, 1e4])?;
/// let error = |outputs: &Matrix| (outputs[(45, 0)] - y[(45, 0)]).abs();
/// assert!(error(&held_out[1]) < error(&held_out[0]));
/// let model = path.model(1e4)?;
/// # Ok::<(), elm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RidgePath {
    equations: NormalEquations,
    eigen: SymmetricEigen,
    /// `Y'WH V`.
    rotated_cross: Matrix,
}

impl RidgePath {
    /// With fewer rows than this, held-out errors say nothing.
    pub const LEAST_ROWS: usize = 20;

    /// Decomposes the equations.
    pub fn new(equations: NormalEquations) -> Result<Self> {
        let eigen = SymmetricEigen::new(equations.gram())?;
        let rotated_cross = product(equations.cross(), eigen.vectors().view())?;
        Ok(Self {
            equations,
            eigen,
            rotated_cross,
        })
    }

    /// The eigenvalues of `H'WH`, largest first. Ridges that matter lie among them.
    pub fn eigenvalues(&self) -> &[f64] {
        self.eigen.values()
    }

    /// `1 / (eigenvalue + 1 / c)`, and the weights in the basis of the eigenvectors.
    fn solve(&self, c: f64) -> Result<(Vec<f64>, Matrix)> {
        check_positive("C", c)?;
        let ridge = (1.0 / c).max(f64::EPSILON * self.eigenvalues().iter().sum::<f64>());
        let gains: Vec<f64> = self
            .eigenvalues()
            .iter()
            .map(|value| 1.0 / (value.max(0.0) + ridge))
            .collect();
        let weights = Matrix::from_fn(self.rotated_cross.n_rows(), gains.len(), |j, k| {
            self.rotated_cross[(j, k)] * gains[k]
        });
        Ok((gains, weights))
    }

    /// The model at `c`.
    pub fn model(&self, c: f64) -> Result<Elm> {
        let weights = product(self.solve(c)?.1.view(), self.eigen.vectors().t())?;
        centred_model(
            self.equations.layer().clone(),
            weights,
            self.equations.hidden_center(),
            self.equations.output_center(),
        )
    }

    /// Values of `C` worth trying on inputs of order 1, half a decade apart.
    pub fn grid(mean_weight: f64) -> Vec<f64> {
        (-7..=8)
            .map(|power| 10f64.powf(f64::from(power) / 2.0) / mean_weight)
            .collect()
    }

    /// The position of a light ridge in the `grid`, if `rows` are too few for their held-out errors to choose one.
    pub fn light_ridge(rows: usize, grid: &[f64]) -> Option<usize> {
        (rows < Self::LEAST_ROWS).then_some(grid.len() * 3 / 4)
    }

    /// The first of `cs` with the least squared [leave-one-out](Self::leave_one_out) error on `block`.
    pub fn best_c(&self, block: Block<'_>, cs: &[f64]) -> Result<f64> {
        let error = |outputs: Matrix| {
            let square = |i: usize| {
                outputs
                    .row(i)
                    .iter()
                    .zip(block.y().row(i))
                    .map(|(output, y)| (output - y).powi(2))
                    .sum::<f64>()
            };
            (0..block.n_rows())
                .map(|i| block.weight(i) * square(i))
                .sum::<f64>()
        };
        let errors = self.leave_one_out(block, cs)?.into_iter().map(error);
        let best = errors.zip(cs).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(*best.ok_or(Error::NoRows)?.1)
    }

    /// For each of `cs`, the outputs that each row of `block` would get from a fit without that
    /// row. The rows must be among those of the equations, with the same weights.
    pub fn leave_one_out(&self, block: Block<'_>, cs: &[f64]) -> Result<Vec<Matrix>> {
        let y0 = self.equations.output_center();
        check_size("columns of y", y0.len(), block.y().n_cols())?;
        let mut hidden = self.equations.layer().transform(block.x())?;
        (0..hidden.n_rows()).for_each(|i| {
            linalg_core::axpy(-1.0, self.equations.hidden_center(), hidden.row_mut(i))
        });
        let rotated = product(hidden.view(), self.eigen.vectors().view())?;
        let mut squares = hidden;
        squares
            .as_mut_slice()
            .iter_mut()
            .zip(rotated.as_slice())
            .for_each(|(square, u)| *square = u * u);
        let at = |&c: &f64| {
            let (gains, weights) = self.solve(c)?;
            let mut outputs = product(rotated.view(), weights.t())?;
            for i in 0..outputs.n_rows() {
                // The error without the row is the error with it, over 1 - its leverage.
                let leverage = block.weight(i)
                    * (self.equations.intercept_leverage() + dot(squares.row(i), &gains));
                for ((output, y), y0) in outputs.row_mut(i).iter_mut().zip(block.y().row(i)).zip(y0)
                {
                    *output = y - (y - y0 - *output) / (1.0 - leverage).max(f64::EPSILON);
                }
            }
            Ok(outputs)
        };
        cs.iter().map(at).collect()
    }
}
