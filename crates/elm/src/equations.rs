use std::ops::Range;

use linalg_core::{Cholesky, Matrix, MatrixView, dot};

use crate::{Elm, Error, HiddenLayer, Result};
use linalg_core::fit::check_positive;

/// How many times the ridge must exceed the rounding error of mixed precision.
const ROUNDING_MARGIN: f64 = 16.0;

/// `H'WH` and `Y'WH`, with `H` and `Y` measured from their centres.
#[derive(Clone, Debug)]
pub struct NormalEquations {
    layer: HiddenLayer,
    /// Neurons, the constant, then outputs.
    sums: Matrix,
    centre: Vec<f64>,
    /// An estimate of the spectral norm of the error that `f32` left in `H'WH`.
    rounding: f64,
    intercept: bool,
}

impl NormalEquations {
    pub(crate) fn new(
        layer: HiddenLayer,
        sums: Matrix,
        centre: Vec<f64>,
        rounding: f64,
        intercept: bool,
    ) -> Result<Self> {
        sums.view().check_finite("the sums of the hidden outputs")?;
        Ok(Self {
            layer,
            sums,
            centre,
            rounding,
            intercept,
        })
    }

    fn outputs(&self) -> Range<usize> {
        self.layer.n_neurons() + 1..self.centre.len()
    }

    pub(crate) fn layer(&self) -> &HiddenLayer {
        &self.layer
    }

    /// What the intercept adds to the leverage of a row of weight 1.
    pub fn intercept_leverage(&self) -> f64 {
        let constant = self.layer.n_neurons();
        if self.intercept {
            1.0 / self.sums[(constant, constant)]
        } else {
            0.0
        }
    }

    /// `H'WH`.
    pub fn gram(&self) -> MatrixView<'_> {
        let neurons = 0..self.layer.n_neurons();
        self.sums.view().rows(neurons.clone()).cols(neurons)
    }

    /// `Y'WH`: a row for each output.
    pub fn cross(&self) -> MatrixView<'_> {
        self.sums
            .view()
            .rows(self.outputs())
            .cols(0..self.layer.n_neurons())
    }

    /// The weighted mean of each neuron, or zeros without an intercept.
    pub fn hidden_center(&self) -> &[f64] {
        &self.centre[..self.layer.n_neurons()]
    }

    /// The weighted mean of each output, or zeros without an intercept.
    pub fn output_center(&self) -> &[f64] {
        &self.centre[self.outputs()]
    }

    /// Whether the ridge `1 / c` is well above the rounding error of mixed precision. It always is
    /// for sums made in `f64`.
    pub fn is_precise_for(&self, c: f64) -> bool {
        ROUNDING_MARGIN * self.rounding * c <= 1.0
    }

    /// Factors `I/c + H'WH` for a range of the neurons. Panics if that is out of range.
    ///
    /// A ridge below the rounding error of the sums is raised to it, so a huge `c` gives the
    /// least-squares solution of least norm and not an error.
    pub fn factor(&self, neurons: Range<usize>, c: f64) -> Result<Cholesky> {
        factor_with_ridge(self.gram().rows(neurons.clone()).cols(neurons), c)
    }

    /// The ridge solution `(I/c + H'WH)^-1 H'WY`.
    pub fn solve(&self, c: f64) -> Result<Elm> {
        let mut weights = self.cross().to_matrix();
        self.factor(0..self.layer.n_neurons(), c)?
            .solve_rows(weights.view_mut())?;
        centred_model(
            self.layer.clone(),
            weights,
            self.hidden_center(),
            self.output_center(),
        )
    }
}

/// The model `y = y0 + B (h - h0)`.
pub(crate) fn centred_model(
    layer: HiddenLayer,
    weights: Matrix,
    h0: &[f64],
    y0: &[f64],
) -> Result<Elm> {
    let intercepts = weights
        .iter_rows()
        .zip(y0)
        .map(|(row, y0)| y0 - dot(row, h0))
        .collect();
    Elm::from_parts(layer, weights, intercepts)
}

pub(crate) fn factor_with_ridge(gram: MatrixView<'_>, c: f64) -> Result<Cholesky> {
    check_positive("C", c)?;
    let trace: f64 = (0..gram.n_rows()).map(|i| gram[(i, i)]).sum();
    let least = (1.0 / c).max(f64::EPSILON * trace);
    let factor =
        (0..16).find_map(|power| Cholesky::with_ridge(gram, least * 10f64.powi(power)).ok());
    factor.ok_or(Error::Data(linalg_core::Error::NotPositiveDefinite))
}
