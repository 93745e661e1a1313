use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, gemm};

use crate::float::{Float, Weights};
use crate::{Activation, Result};
use linalg_core::fit::check_size;

const SHORT_ROW: usize = 64;

/// Neurons `g(w'x + b)`.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Projection {
    /// One row for each neuron.
    pub(super) weights: Weights,
    pub(super) biases: Vec<f64>,
    pub(super) activation: Activation,
}

impl Projection {
    pub(super) fn new(weights: Matrix, biases: Vec<f64>, activation: Activation) -> Self {
        Self {
            weights: weights.into(),
            biases,
            activation,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.weights.exact.n_rows()
    }

    pub(super) fn validate(&self, n_inputs: usize) -> Result<()> {
        validate(&self.weights, &self.biases, n_inputs)
    }

    /// Adds the gradient of `weights h(x)` at each row of `x`.
    pub(super) fn add_gradients(
        &self,
        x: MatrixView<'_>,
        weights: MatrixView<'_>,
        sum: &mut Matrix,
    ) -> Result<()> {
        let mut slopes = Matrix::from_fn(x.n_rows(), self.len(), |_, k| self.biases[k]);
        gemm(slopes.view_mut(), Store::Add, x, self.weights.exact.t())?;
        self.activation.differentiate(slopes.as_mut_slice());
        for i in 0..x.n_rows() {
            slopes
                .row_mut(i)
                .iter_mut()
                .zip(weights.row(i))
                .for_each(|(slope, weight)| *slope *= weight);
        }
        Ok(gemm(
            sum.view_mut(),
            Store::Add,
            slopes.view(),
            self.weights.exact.view(),
        )?)
    }

    pub(super) fn forward<T: Float>(&self, inputs: MatrixView<'_, T>, out: &mut [T]) -> Result<()> {
        project(&self.weights, &self.biases, inputs, out, |lines| {
            self.activation.apply(lines)
        })
    }
}

pub(super) fn validate(weights: &Weights, biases: &[f64], n_inputs: usize) -> Result<()> {
    check_size(
        "columns of the hidden weights",
        n_inputs,
        weights.exact.n_cols(),
    )?;
    check_size("number of biases", weights.exact.n_rows(), biases.len())?;
    weights.exact.view().check_finite("the hidden weights")?;
    Ok(MatrixView::from_col(biases).check_finite("the biases")?)
}

/// Writes `W inputs + biases`, and calls `finish` on each band of lines while it is in cache.
pub(super) fn project<T: Float>(
    weights: &Weights,
    biases: &[f64],
    inputs: MatrixView<'_, T>,
    out: &mut [T],
    finish: impl Fn(&mut [T]),
) -> Result<()> {
    let rows = inputs.n_cols();
    // One short row is fastest with the vectors running along the neurons.
    if rows == 1 && inputs.n_rows() <= SHORT_ROW {
        out.iter_mut()
            .zip(biases)
            .for_each(|(z, &bias)| *z = T::from_f64(bias));
        let dst = MatrixViewMut::from_row_major(out, 1, biases.len())?;
        gemm(dst, Store::Add, inputs.t(), T::transposed(weights).view())?;
        finish(out);
        return Ok(());
    }
    // Each band packs the inputs anew, so many inputs call for tall bands.
    let band = (8192 / rows).max(4 * inputs.n_rows()).next_multiple_of(12);
    for (index, lines) in out.chunks_mut(band * rows).enumerate() {
        let neurons = index * band..index * band + lines.len() / rows;
        for (line, &bias) in lines.chunks_exact_mut(rows).zip(&biases[neurons.clone()]) {
            line.fill(T::from_f64(bias));
        }
        let dst = MatrixViewMut::from_row_major(lines, neurons.len(), rows)?;
        gemm(dst, Store::Add, T::of(weights).view().rows(neurons), inputs)?;
        finish(lines);
    }
    Ok(())
}
