use std::cell::Cell;

use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, gemm};

use crate::parts::{Smooth, Trees};
use crate::{Error, HiddenLayer, Result, largest};
use linalg_core::AsMatrix;
use linalg_core::fit::check_size;

/// Rows predicted at once: few, so that their hidden outputs stay in cache.
const PREDICTION_ROWS: usize = 64;

/// A fitted Extreme Learning Machine: `y = B h(x) + intercept`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct Elm {
    layer: HiddenLayer,
    weights: Matrix,
    intercepts: Vec<f64>,
}

impl Elm {
    /// A model from a row of `weights` and an intercept for each output.
    pub fn from_parts(layer: HiddenLayer, weights: Matrix, intercepts: Vec<f64>) -> Result<Self> {
        Error::check_parameter(
            "the number of outputs",
            "at least 1",
            0.0,
            !intercepts.is_empty(),
        )?;
        check_size(
            "columns of the output weights",
            layer.n_neurons(),
            weights.n_cols(),
        )?;
        check_size("number of intercepts", weights.n_rows(), intercepts.len())?;
        weights.view().check_finite("the output weights")?;
        MatrixView::from_col(&intercepts).check_finite("the intercepts")?;
        Ok(Self {
            layer,
            weights,
            intercepts,
        })
    }

    /// The hidden layer.
    pub fn layer(&self) -> &HiddenLayer {
        &self.layer
    }

    /// The output weights: a row for each output, and a column for each neuron.
    pub fn weights(&self) -> &Matrix {
        &self.weights
    }

    /// The constant added to each output.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.layer.n_inputs()
    }

    /// The number of outputs.
    pub fn n_outputs(&self) -> usize {
        self.intercepts.len()
    }

    /// The outputs for each row of `x`, in parallel.
    pub fn predict(&self, x: impl AsMatrix) -> Result<Matrix> {
        let outputs = self.layer.map_tiles(
            x.as_matrix()?.view(),
            self.n_outputs(),
            PREDICTION_ROWS,
            &|hidden, mut out| {
                let mut lines =
                    Matrix::from_fn(self.n_outputs(), hidden.n_cols(), |j, _| self.intercepts[j]);
                gemm(lines.view_mut(), Store::Add, self.weights.view(), hidden)?;
                Ok(out.copy_from(lines.t())?)
            },
        )?;
        outputs.view().check_finite("the outputs")?;
        Ok(outputs)
    }

    /// The outputs for rows that [`HiddenLayer::transform`] has been applied to.
    pub fn predict_hidden(&self, hidden: &Matrix) -> Result<Matrix> {
        let mut outputs = linalg_core::product(hidden.view(), self.weights.t())?;
        (0..outputs.n_rows())
            .for_each(|i| linalg_core::axpy(1.0, &self.intercepts, outputs.row_mut(i)));
        Ok(outputs)
    }

    /// Writes the outputs for one row. After a thread's first call it allocates nothing.
    pub fn predict_row(&self, x: &[f64], outputs: &mut [f64]) -> Result<()> {
        thread_local!(static HIDDEN: Cell<Vec<f64>> = const { Cell::new(Vec::new()) });
        self.layer.check_inputs(MatrixView::from_row(x))?;
        check_size("length of the outputs", self.n_outputs(), outputs.len())?;
        let mut hidden = HIDDEN.take();
        hidden.resize(self.weights.n_cols(), 0.0);
        self.layer.forward(MatrixView::from_col(x), &mut hidden)?;
        outputs.copy_from_slice(&self.intercepts);
        let dst = MatrixViewMut::from_row_major(outputs, self.n_outputs(), 1)?;
        gemm(
            dst,
            Store::Add,
            self.weights.view(),
            MatrixView::from_col(&hidden),
        )?;
        HIDDEN.set(hidden);
        Ok(MatrixView::from_row(outputs).check_finite("the outputs")?)
    }

    /// The position of the largest output, for each row of `x`.
    pub fn classify(&self, x: impl AsMatrix) -> Result<Vec<usize>> {
        Ok(self.predict(x)?.iter_rows().map(largest).collect())
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    layer: HiddenLayer,
    weights: Matrix,
    intercepts: Vec<f64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for Elm {
    type Error = Error;
    fn try_from(stored: Stored) -> Result<Self> {
        Self::from_parts(stored.layer, stored.weights, stored.intercepts)
    }
}

impl Elm {
    /// Its outputs are the sum of those of the groups, those of the trees, and its intercepts.
    pub fn parts(&self) -> (Vec<Smooth>, Trees) {
        self.layer().parts(self.weights())
    }
}
