use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, dot, gemm};
use pulp::{Arch, Simd, WithSimd};

use super::projection::project;
use crate::Result;
use crate::activation::exp;
use crate::error::check_size;
use crate::float::{Float, Weights};

/// Added to each squared distance. It rounds off the cusp at the centre, where the square root
/// would magnify the rounding error of the expanded square.
const SMOOTHING: f64 = 1e-4;

/// Laplace neurons `exp(-|L x - c|)`, with the square expanded as `|L x|^2 - 2 c'L x + |c|^2`.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Radial {
    /// `L`.
    metric: Weights,
    /// `-2 c`, one row for each neuron.
    weights: Weights,
    /// `|c|^2`, plus the smoothing.
    biases: Vec<f64>,
}

impl Radial {
    /// `centres` are already multiplied by `metric`.
    pub(crate) fn new(metric: Matrix, mut centres: Matrix) -> Self {
        let biases = centres.iter_rows().map(|c| dot(c, c) + SMOOTHING).collect();
        centres.as_mut_slice().iter_mut().for_each(|c| *c *= -2.0);
        Self {
            metric: metric.into(),
            weights: centres.into(),
            biases,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.biases.len()
    }

    pub(super) fn validate(&self, n_inputs: usize) -> Result<()> {
        check_size(
            "columns of the metric",
            n_inputs,
            self.metric.exact.n_cols(),
        )?;
        super::projection::validate(&self.weights, &self.biases, self.metric.exact.n_rows())
    }

    pub(super) fn forward<T: Float>(&self, inputs: MatrixView<'_, T>, out: &mut [T]) -> Result<()> {
        let (rank, rows) = (self.metric.exact.n_rows(), inputs.n_cols());
        T::with_scratch((rank + 1) * rows, |scratch| {
            let (squares, mapped) = scratch.split_at_mut(rows);
            gemm(
                MatrixViewMut::from_row_major(mapped, rank, rows)?,
                Store::Replace,
                T::of(&self.metric).view(),
                inputs,
            )?;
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

    /// Adds the gradient of `weights h(x)` at each row of `x`, where `hidden` is `h(x)`.
    pub(super) fn add_gradients(
        &self,
        x: MatrixView<'_>,
        hidden: MatrixView<'_>,
        weights: MatrixView<'_>,
        sum: &mut Matrix,
    ) -> Result<()> {
        // With d = -ln h, the gradient of h is -(h / d) L'(L x - c).
        let slopes = Matrix::from_fn(x.n_rows(), self.len(), |i, k| {
            let (h, distance) = (hidden[(i, k)], -hidden[(i, k)].ln());
            // A row at a neuron's own centre says nothing about direction.
            if distance * distance > 2.0 * SMOOTHING {
                -weights[(i, k)] * h / distance
            } else {
                0.0
            }
        });
        let mut mapped = linalg_core::product(x, self.metric.exact.t())?;
        for (i, slopes) in slopes.iter_rows().enumerate() {
            let twice: f64 = 2.0 * slopes.iter().sum::<f64>();
            mapped.row_mut(i).iter_mut().for_each(|u| *u *= twice);
        }
        gemm(
            mapped.view_mut(),
            Store::Add,
            slopes.view(),
            self.weights.exact.view(),
        )?;
        mapped.as_mut_slice().iter_mut().for_each(|u| *u /= 2.0);
        Ok(gemm(
            sum.view_mut(),
            Store::Add,
            mapped.view(),
            self.metric.exact.view(),
        )?)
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
