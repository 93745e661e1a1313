//! Picard iteration from the plain ELMs, measured as the paper's proof measures it.

use linalg_core::dot;
use linalg_core::parallel::Parallel;

use super::bounds::{Bounds, Spectrum};
use crate::map::Point;
use crate::{Error, Matrix, Observer, Penalty, Precision, Problem, Result};

/// One step of Picard iteration, from `U` to `V = T(U)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Contraction {
    /// `d(U, V)` of Eq. 17, the squared Euclidean distance, summed over the outputs.
    pub distance: f64,
    /// `d(T(U), T(V)) / d(U, V)`: the `q` of Eq. 11 that this pair needs.
    pub ratio: f64,
    /// The bounds on `lambda` for this pair.
    pub bounds: Bounds,
}

fn distance(u: &Point, v: &Point) -> f64 {
    u.weights
        .as_slice()
        .iter()
        .zip(v.weights.as_slice())
        .map(|(u, v)| (u - v).powi(2))
        .sum()
}

/// The spectral norm of `a a' - b b'` for output `j` of two points, which is
/// `(|p'd| + |p| |d|) / 2` with `p = a + b` and `d = a - b`.
fn delta(a: &Point, b: &Point, j: usize, learners: usize) -> f64 {
    let mix = |a: &Matrix, b: &Matrix, sign: f64| -> Vec<f64> {
        a.row(j)
            .iter()
            .zip(b.row(j))
            .map(|(a, b)| a + sign * b)
            .collect()
    };
    // F'G = B'H'G / S for the output F of the weights B.
    let inner = |left, right| {
        dot(
            &mix(&a.weights, &b.weights, left),
            &mix(&a.correlations, &b.correlations, right),
        ) / learners as f64
    };
    (inner(1.0, -1.0).abs() + (inner(1.0, 1.0) * inner(-1.0, -1.0)).max(0.0).sqrt()) / 2.0
}

impl Problem<'_> {
    /// The first `steps` steps of Picard iteration from the plain ELMs, or fewer if they shrink to
    /// rounding noise. No matrix has a row for each row of the data.
    pub fn contractions(
        &mut self,
        penalty: Penalty,
        steps: usize,
        observer: &dyn Observer,
    ) -> Result<Vec<Contraction>> {
        let (mu, c) = (self.mu_of(penalty)?, self.params.c_or_1());
        let outputs: Vec<usize> = (0..self.plain_squares.len()).collect();
        let spectra = self.map.learners.iter().par_try(Spectrum::new)?;
        let mut u = self.plain_point()?;
        let zero = || Matrix::zeros(outputs.len(), u.weights.n_cols());
        let mut before = Point {
            weights: zero(),
            correlations: zero(),
        };
        let noise: f64 = if self.map.precision == Precision::F64 {
            1e-12
        } else {
            1e-10
        };
        let floor = noise.powi(2) * distance(&before, &u);

        let mut found = Vec::new();
        let mut v = self.mapped(mu, &u, &outputs)?;
        while found.len() < steps && distance(&u, &v) > floor {
            Error::check_progress(observer, "diagnosing", found.len(), steps)?;
            let after = self.mapped(mu, &v, &outputs)?;
            let learners = &self.map.learners;
            let deltas: Vec<_> = outputs
                .iter()
                .map(|&j| {
                    [
                        delta(&u, &before, j, learners.len()),
                        delta(&v, &u, j, learners.len()),
                    ]
                })
                .collect();
            let bounds = learners
                .iter()
                .zip(&spectra)
                .par_map(|(learner, spectrum)| {
                    let each = deltas.iter().enumerate().map(|(j, &deltas)| {
                        let made_by = [&before, &u]
                            .map(|point| &point.correlations.row(j)[learner.neurons.clone()]);
                        spectrum.bounds(c, mu * c, made_by, deltas)
                    });
                    each.fold(Bounds::NONE, Bounds::least)
                });
            found.push(Contraction {
                distance: distance(&u, &v),
                ratio: distance(&v, &after) / distance(&u, &v),
                bounds: bounds.fold(Bounds::NONE, Bounds::least),
            });
            (before, u, v) = (u, v, after);
        }
        Ok(found)
    }

    fn mapped(&mut self, mu: f64, point: &Point, outputs: &[usize]) -> Result<Point> {
        let weights = self.map.apply(mu, point, outputs)?;
        let mut next = Point {
            weights: point.weights.clone(),
            correlations: point.correlations.clone(),
        };
        self.map.shift(&mut next, outputs, &weights)?;
        Ok(next)
    }
}
