use linalg_core::{Block, Matrix, MatrixView, Store, Woodbury, gemm, product};

use crate::equations::factor_with_ridge;
use crate::{Elm, Error, HiddenLayer, Result, Statistics};
use linalg_core::fit::check_positive;

/// Rows in one Woodbury update, which factors a matrix of this size.
const STEP_ROWS: usize = 64;

/// An ELM that is current after every row: it equals one fit of all the rows so far, weighted by their age.
///
/// A row costs `O(neurons^2)`. So does the model, by Woodbury updates, unless rows are forgotten: their
/// weight then shrinks and the ridge does not, which is a change of full rank. Start one with
/// [`ElmParams::fit_online`](crate::ElmParams::fit_online).
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "State", try_from = "State")
)]
pub struct OnlineElm {
    state: State,
    /// Kept current unless rows are forgotten.
    solution: Option<Solution>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct State {
    statistics: Statistics,
    c: f64,
    intercept: bool,
    forget: f64,
}

/// The regression of `y - y0` on `[h - h0, 1]`, or of `y` on `h` without an intercept.
#[derive(Clone, Debug)]
struct Solution {
    inverse: Woodbury,
    weights: Matrix,
}

impl State {
    /// Adds rows to the statistics, and returns the features and the targets that they added.
    fn add(&mut self, block: Block<'_>) -> Result<(Matrix, Matrix)> {
        let rows = block.n_rows();
        let weights: Vec<f64> = (0..rows)
            .map(|i| block.weight(i) * self.forget.powi((rows - 1 - i) as i32))
            .collect();
        self.statistics.forget(self.forget.powi(rows as i32))?;
        let (neurons, lines) = (
            self.statistics.layer().n_neurons(),
            self.statistics.shift().len(),
        );
        let mut tile = Matrix::zeros(lines, rows);
        self.statistics
            .add(block.weighted(&weights)?, Some(tile.as_mut_slice()))?;
        if !self.intercept {
            let shift = self.statistics.shift();
            tile = Matrix::from_fn(lines, rows, |line, i| {
                tile[(line, i)] + shift[line] * tile[(neurons, i)]
            });
        }
        let features = tile.view().rows(0..neurons + usize::from(self.intercept));
        Ok((
            features.to_matrix(),
            tile.view().rows(neurons + 1..lines).to_matrix(),
        ))
    }

    fn solve(&self) -> Result<Solution> {
        let equations = self.statistics.equations(self.intercept)?;
        let (mut gram, mut weights) = (equations.gram().to_matrix(), equations.cross().to_matrix());
        let neurons = gram.n_rows();
        if self.intercept {
            let sums = self.statistics.sums().to_matrix();
            let features = sums.view().cols(0..neurons + 1);
            (gram, weights) = (
                features.rows(0..neurons + 1).to_matrix(),
                features.rows(neurons + 1..sums.n_rows()).to_matrix(),
            );
            // Cancels the ridge on the constant, which is not penalised.
            gram[(neurons, neurons)] -= 1.0 / self.c;
        }
        let factor = factor_with_ridge(gram.view(), self.c)?;
        factor.solve_rows(weights.view_mut())?;
        Ok(Solution {
            inverse: Woodbury::new(&factor),
            weights,
        })
    }
}

impl Solution {
    /// `B += (Y - B Z) Z' P`, with `P` the inverse that includes `Z`.
    fn update(&mut self, features: MatrixView<'_>, mut errors: Matrix) -> Result<()> {
        self.inverse.update(features.t())?;
        gemm(
            errors.view_mut(),
            Store::Subtract,
            self.weights.view(),
            features,
        )?;
        let gradient = product(errors.view(), features.t())?;
        Ok(gemm(
            self.weights.view_mut(),
            Store::Add,
            gradient.view(),
            self.inverse.inverse().view(),
        )?)
    }
}

impl OnlineElm {
    pub(crate) fn new(
        layer: HiddenLayer,
        first: Block<'_>,
        c: f64,
        intercept: bool,
        forget: f64,
    ) -> Result<Self> {
        let mut statistics = layer.statistics(first.y().n_cols())?;
        statistics.forget(forget)?;
        statistics.check(first)?;
        let mut state = State {
            statistics,
            c,
            intercept,
            forget,
        };
        for rows in first.chunks(STEP_ROWS) {
            state.add(rows)?;
        }
        state.try_into()
    }

    /// Adds rows. Rows that are refused change nothing.
    pub fn update(&mut self, block: Block<'_>) -> Result<()> {
        self.state.statistics.check(block)?;
        for rows in block.chunks(STEP_ROWS) {
            let (features, targets) = self.state.add(rows)?;
            // The statistics are exact, so they repair an inverse that rounding has spoilt.
            if let Some(solution) = &mut self.solution
                && solution.update(features.view(), targets).is_err()
            {
                *solution = self.state.solve()?;
            }
        }
        Ok(())
    }

    /// The model of the rows so far.
    pub fn model(&self) -> Result<Elm> {
        let Some(Solution { weights, .. }) = &self.solution else {
            let equations = self.state.statistics.equations(self.state.intercept)?;
            return equations.solve(self.state.c);
        };
        let (layer, shift) = (self.state.statistics.layer(), self.state.statistics.shift());
        let neurons = layer.n_neurons();
        let intercept = |(row, y0): (&[f64], &f64)| {
            if self.state.intercept {
                y0 + row[neurons] - linalg_core::dot(&row[..neurons], shift)
            } else {
                0.0
            }
        };
        let intercepts = weights
            .iter_rows()
            .zip(&shift[neurons + 1..])
            .map(intercept)
            .collect();
        Elm::from_parts(
            layer.clone(),
            weights.view().cols(0..neurons).to_matrix(),
            intercepts,
        )
    }
}

impl TryFrom<State> for OnlineElm {
    type Error = Error;
    fn try_from(mut state: State) -> Result<Self> {
        let forget = state.forget;
        Error::check_parameter(
            "the forgetting factor",
            "above 0 and at most 1",
            forget,
            forget > 0.0 && forget <= 1.0,
        )?;
        check_positive("C", state.c)?;
        state.statistics = state.statistics.precision(crate::Precision::F64);
        Ok(Self {
            solution: (forget == 1.0).then(|| state.solve()).transpose()?,
            state,
        })
    }
}

#[cfg(feature = "serde")]
impl From<OnlineElm> for State {
    fn from(online: OnlineElm) -> Self {
        online.state
    }
}
