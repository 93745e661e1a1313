use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, axpy, dot, gemm};
use pulp::{Arch, Simd, WithSimd};

use super::projection::project;
use crate::Result;
use crate::float::{Float, Weights};
use linalg_core::elementary::exp;
use linalg_core::fit::{check_positive, check_size};

const SMOOTHING: f64 = super::HiddenLayer::RADIAL_SMOOTHING;

/// Laplace neurons `exp(-|u - c|)`, where `u = scale L x`, with the square expanded as
/// `|u|^2 - 2 c'u + |c|^2`.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Radial {
    /// `L`, unless it is the identity.
    pub(super) metric: Option<Weights>,
    pub(super) scale: f64,
    /// `-2 c`, one row for each neuron.
    pub(super) weights: Weights,
    /// `|c|^2`, plus the smoothing.
    pub(super) biases: Vec<f64>,
}

impl Radial {
    /// `centres` are already multiplied by `metric`.
    pub(crate) fn new(
        metric: Option<Matrix>,
        scale: f64,
        mut centres: Matrix,
        rounding: f64,
    ) -> Self {
        let biases = centres
            .iter_rows()
            .map(|c| scale * scale * dot(c, c) + SMOOTHING + rounding * rounding)
            .collect();
        centres
            .as_mut_slice()
            .iter_mut()
            .for_each(|c| *c *= -2.0 * scale);
        Self {
            metric: metric.map(Weights::from),
            scale,
            weights: centres.into(),
            biases,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.biases.len()
    }

    pub(super) fn validate(&self, n_inputs: usize) -> Result<()> {
        check_positive("a radial scale", self.scale)?;
        let (rank, cols) = self.metric.as_ref().map_or((n_inputs, n_inputs), |l| {
            (l.exact.n_rows(), l.exact.n_cols())
        });
        check_size("columns of the metric", n_inputs, cols)?;
        super::projection::validate(&self.weights, &self.biases, rank)
    }

    /// Writes a line for each entry of `u`.
    fn map<T: Float>(&self, inputs: MatrixView<'_, T>, mapped: &mut [T]) -> Result<()> {
        let mut lines =
            MatrixViewMut::from_row_major(mapped, self.weights.exact.n_cols(), inputs.n_cols())?;
        match &self.metric {
            Some(metric) => gemm(lines, Store::Replace, T::of(metric).view(), inputs)?,
            None => lines.copy_from(inputs)?,
        }
        mapped
            .iter_mut()
            .for_each(|u| *u *= T::from_f64(self.scale));
        Ok(())
    }

    pub(super) fn forward<T: Float>(&self, inputs: MatrixView<'_, T>, out: &mut [T]) -> Result<()> {
        let (rank, rows) = (self.weights.exact.n_cols(), inputs.n_cols());
        T::with_scratch((rank + 1) * rows, |scratch| {
            let (squares, mapped) = scratch.split_at_mut(rows);
            self.map(inputs, mapped)?;
            squares.fill(T::ZERO);
            for line in mapped.chunks_exact(rows) {
                squares
                    .iter_mut()
                    .zip(line)
                    .for_each(|(square, &u)| *square += u * u);
            }
            let mapped = MatrixView::from_row_major(mapped, rank, rows)?;
            project(&self.weights, &self.biases, mapped, out, |lines| {
                for line in lines.chunks_exact_mut(rows) {
                    line.iter_mut()
                        .zip(&*squares)
                        .for_each(|(z, &square)| *z += square);
                }
                Arch::new().dispatch(Laplace(lines));
            })
        })
    }

    /// Adds the gradient of `weights h(x)` at each row of `x`.
    pub(super) fn add_gradients(
        &self,
        x: MatrixView<'_>,
        weights: MatrixView<'_>,
        sum: &mut Matrix,
    ) -> Result<()> {
        let (mut hidden, mut mapped) = (
            Matrix::zeros(self.len(), x.n_rows()),
            Matrix::zeros(self.weights.exact.n_cols(), x.n_rows()),
        );
        self.forward(x.t(), hidden.as_mut_slice())?;
        self.map(x.t(), mapped.as_mut_slice())?;
        // With d = -ln h, the gradient of h is -(h / 2 d) scale L'(2 u - 2 c).
        let slopes = Matrix::from_fn(x.n_rows(), self.len(), |i, k| {
            let (h, distance) = (hidden[(k, i)], -hidden[(k, i)].ln());
            // A row at a neuron's own centre says nothing about direction.
            if distance * distance > 2.0 * SMOOTHING {
                -weights[(i, k)] * self.scale * h / (2.0 * distance)
            } else {
                0.0
            }
        });
        let totals: Vec<f64> = slopes
            .iter_rows()
            .map(|slopes| slopes.iter().sum())
            .collect();
        let mut along = Matrix::from_fn(x.n_rows(), mapped.n_rows(), |i, p| {
            2.0 * totals[i] * mapped[(p, i)]
        });
        gemm(
            along.view_mut(),
            Store::Add,
            slopes.view(),
            self.weights.exact.view(),
        )?;
        match &self.metric {
            Some(metric) => gemm(
                sum.view_mut(),
                Store::Add,
                along.view(),
                metric.exact.view(),
            )?,
            None => axpy(1.0, along.as_slice(), sum.as_mut_slice()),
        }
        Ok(())
    }
}

/// Replaces each squared distance with `exp(-distance)`.
struct Laplace<'a, T>(&'a mut [T]);

impl<T: Float> WithSimd for Laplace<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for z in self.0 {
            let square = if *z > T::ZERO { *z } else { T::ZERO };
            *z = exp::<T, S>(-square.root());
        }
    }
}
