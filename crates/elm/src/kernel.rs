//! The kernel ELM of Huang, Zhou, Ding and Zhang, "Extreme learning machine for regression and multiclass classification".

use linalg_core::{Block, Matrix, MatrixView, Moments, Observer, RowSource, axpy};
use rand::seq::index;

use crate::equations::{centred_model, factor_with_ridge};
use crate::layer::{Neurons, Radial, check_drawable, generator};
use crate::{Elm, Error, HiddenLayer, Result};
use linalg_core::fit::check_positive;

/// How to fit a kernel ELM: a radial neuron on each row, and the weights `(I/C + K)^-1 Y`.
///
/// The kernel is `exp(-sqrt(d^2 + 1e-4))`, where `d` is the distance between two rows over `width`
/// times the root-mean-square distance of the centres. Targets are measured from their mean.
///
/// ```
/// use elm::{Block, KernelParams, Matrix, Silent};
///
/// let x = Matrix::from_fn(100, 1, |i, _| i as f64 / 20.0);
/// let y = Matrix::from_fn(100, 1, |i, _| x[(i, 0)].sin());
/// let model = KernelParams::default().c(1e3).fit(Block::new(&x, &y)?, &Silent)?;
/// assert!((model.predict(&x)?[(30, 0)] - 1.5f64.sin()).abs() < 0.01);
/// # Ok::<(), elm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct KernelParams {
    c: f64,
    width: f64,
    centres: usize,
    seed: u64,
}

impl Default for KernelParams {
    fn default() -> Self {
        Self {
            c: 1.0,
            width: 1.0,
            centres: 4000,
            seed: 0,
        }
    }
}

impl KernelParams {
    /// The ridge is `1 / c`. Default 1.
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// The width of the kernel. Default 1.
    pub fn width(self, width: f64) -> Self {
        Self { width, ..self }
    }

    /// With more rows than this, so many are drawn as Nystrom centres. Default 4000.
    pub fn centres(self, centres: usize) -> Self {
        Self { centres, ..self }
    }

    /// The seed of that draw. Default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits rows in memory: exactly, unless there are more than the centres.
    pub fn fit(&self, mut rows: Block<'_>, observer: &dyn Observer) -> Result<Elm> {
        check_positive("C", self.c)?;
        let kept: Vec<usize> = (0..rows.n_rows())
            .filter(|&i| rows.weight(i) > 0.0)
            .collect();
        if kept.len() > self.centres {
            return self.fit_source(rows.x(), &mut rows, observer);
        }
        let x = rows.x().select_rows(&kept);
        let layer = self.layer(x.view())?;
        Error::check_progress(observer, "training", 0, kept.len())?;
        // With R the roots of the weights, the weights are R (I/C + R K R)^-1 R Y.
        let roots: Vec<f64> = kept.iter().map(|&i| rows.weight(i).sqrt()).collect();
        let mut kernel = layer.transform(&x)?;
        for (i, root) in roots.iter().enumerate() {
            kernel
                .row_mut(i)
                .iter_mut()
                .zip(&roots)
                .for_each(|(k, other)| *k *= root * other);
        }
        let total: f64 = roots.iter().map(|root| root * root).sum();
        let mean = |j| {
            kept.iter()
                .map(|&i| rows.weight(i) * rows.y()[(i, j)])
                .sum::<f64>()
                / total
        };
        let means: Vec<f64> = (0..rows.y().n_cols()).map(mean).collect();
        let mut weights = Matrix::from_fn(means.len(), kept.len(), |j, i| {
            roots[i] * (rows.y()[(kept[i], j)] - means[j])
        });
        factor_with_ridge(kernel.view(), self.c)?.solve_rows(weights.view_mut())?;
        weights
            .as_mut_slice()
            .iter_mut()
            .zip(roots.iter().cycle())
            .for_each(|(weight, root)| *weight *= root);
        Elm::from_parts(layer, weights, means)
    }

    /// Fits all the rows of `source`, with centres drawn from `candidates`: `(K/C + H'WH)^-1 H'WY`,
    /// where `K` is the kernel among the centres, and `H` is measured from its mean.
    pub fn fit_source(
        &self,
        candidates: MatrixView<'_>,
        source: &mut dyn RowSource,
        observer: &dyn Observer,
    ) -> Result<Elm> {
        check_positive("C", self.c)?;
        let count = self.centres.min(candidates.n_rows());
        let centres = candidates.select_rows(
            &index::sample(&mut generator(self.seed, 0), candidates.n_rows(), count).into_vec(),
        );
        let layer = self.layer(centres.view())?;
        let mut statistics = layer.statistics(source.n_outputs())?;
        statistics.update_from(source, observer)?;
        let equations = statistics.equations(true)?;
        drop(statistics);
        let mut system = equations.gram().to_matrix();
        axpy(
            1.0 / self.c,
            layer.transform(&centres)?.as_slice(),
            system.as_mut_slice(),
        );
        let mut weights = equations.cross().to_matrix();
        factor_with_ridge(system.view(), f64::MAX)?.solve_rows(weights.view_mut())?;
        centred_model(
            layer,
            weights,
            equations.hidden_center(),
            equations.output_center(),
        )
    }

    fn layer(&self, centres: MatrixView<'_>) -> Result<HiddenLayer> {
        check_positive("the width", self.width)?;
        Error::check_parameter("centres", "at least 1", 0.0, self.centres > 0)?;
        if centres.n_rows() == 0 {
            return Err(Error::NoRows);
        }
        check_drawable(centres.n_cols(), centres.n_rows())?;
        let mut moments = Moments::new(centres.n_cols());
        moments.update(centres)?;
        let square = 2.0 * moments.squares().iter().sum::<f64>() / centres.n_rows() as f64;
        let scale = 1.0 / (self.width * if square > 1e-20 { square.sqrt() } else { 1.0 });
        HiddenLayer::of(
            centres.n_cols(),
            Neurons::Radial(Radial::new(None, scale, centres.to_matrix(), 0.0)),
        )
    }
}
