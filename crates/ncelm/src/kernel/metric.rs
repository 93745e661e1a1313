//! The kernel `a exp(e - sqrt(|u - v|^2 + e^2)) + l u'v`, where `u` is a row times a scale for each coordinate.

use elm::{HiddenLayer, Loss};
use linalg_core::Matrix;
use linalg_core::elementary::exp;
use pulp::{Arch, Simd, WithSimd};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

/// The prior deviations of the logarithms of a coordinate's own factor, and of a group's.
const OWN_DEVIATION: f64 = 0.7;
const GROUP_DEVIATION: f64 = 0.9;
/// A learner's logarithms differ from the metric's by this share of those.
const SPREAD: f64 = 0.25;
/// With this `e` the kernel is as good as Gaussian, and with more, single precision would lose its digits.
const MOST_ROUNDING: f64 = 8.0;
/// The settings of the whole kernel: `a`, `l`, `e` and the noise.
pub(super) const WHOLE: usize = 4;

/// An input that the kernel reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coordinate {
    /// Its position in a row.
    pub input: usize,
    /// The coordinates of a group, such as the levels of a category, have a factor of their scales in common.
    pub groups: [usize; 2],
    /// The scale that it is believed to have. Rows that are alike are about 1 apart, or less.
    pub scale: f64,
}

/// The logarithms of the kernel's settings: one for each coordinate, one for each group, and those of the whole.
pub(super) struct Metric<'a> {
    pub coordinates: &'a [Coordinate],
    /// For each coordinate, the positions of its groups among the logarithms.
    pub groups: Vec<[usize; 2]>,
    pub logs: Vec<f64>,
    /// The mean and the deviation of each.
    pub priors: Vec<(f64, f64)>,
}

pub(super) struct Kernel {
    pub scales: Vec<f64>,
    /// `a`, `l` and `e`.
    pub radial: f64,
    pub linear: f64,
    pub rounding: f64,
    /// The variance of a target whose loss has a curvature of 1.
    pub noise: f64,
}

impl<'a> Metric<'a> {
    pub(super) fn new(coordinates: &'a [Coordinate], loss: Loss) -> Self {
        let mut names = Vec::from_iter(coordinates.iter().flat_map(|it| it.groups));
        names.sort_unstable();
        names.dedup();
        let position = |name| coordinates.len() + names.partition_point(|&other| other < name);
        let mut priors = vec![(0.0, OWN_DEVIATION); coordinates.len()];
        priors.resize(coordinates.len() + names.len(), (0.0, GROUP_DEVIATION));
        let noise = match loss {
            // A probability fixes its own variance.
            Loss::Logistic => (0.0, 1e-3),
            Loss::Squared => (-2.0, 3.0),
            _ => (0.0, 3.0),
        };
        priors.extend([(0.0, 2.0), (-1.0, 2.0), (-2.5, 1.5), noise]);
        Self {
            coordinates,
            logs: priors.iter().map(|it| it.0).collect(),
            groups: coordinates
                .iter()
                .map(|it| it.groups.map(position))
                .collect(),
            priors,
        }
    }

    fn at(&self, logs: &[f64]) -> Kernel {
        let scale = |k: usize| {
            let [a, b] = self.groups[k];
            self.coordinates[k].scale * (logs[k] + logs[a] + logs[b]).exp()
        };
        let [radial, linear, rounding, noise] =
            [4, 3, 2, 1].map(|back| logs[logs.len() - back].exp());
        Kernel {
            scales: (0..self.coordinates.len()).map(scale).collect(),
            radial,
            linear,
            rounding: rounding.min(MOST_ROUNDING),
            noise,
        }
    }

    pub(super) fn kernel(&self) -> Kernel {
        self.at(&self.logs)
    }

    /// A kernel near this one, so that learners err in different ways.
    pub(super) fn drawn(&self, rng: &mut ChaCha8Rng) -> Kernel {
        let mut logs = self.logs.clone();
        for (log, prior) in logs.iter_mut().zip(&self.priors).rev().skip(WHOLE) {
            let draw: f64 = StandardNormal.sample(rng);
            *log += SPREAD * prior.1 * draw;
        }
        self.at(&logs)
    }
}

impl Kernel {
    /// `u`, for these `rows` of the coordinates.
    pub(super) fn mapped(&self, x: &Matrix, rows: &[usize]) -> Matrix {
        Matrix::from_fn(rows.len(), x.n_cols(), |i, k| {
            x[(rows[i], k)] * self.scales[k]
        })
    }

    /// `sqrt(|u - v|^2 + e^2)` for each pair of rows, from their `products`.
    pub(super) fn distances(&self, products: &Matrix) -> Matrix {
        let n_rows = products.n_rows();
        let squares = Vec::from_iter((0..n_rows).map(|i| products[(i, i)]));
        let (mut distances, least) = (
            products.clone(),
            self.rounding.powi(2) + HiddenLayer::RADIAL_SMOOTHING,
        );
        for (row, own) in distances.as_mut_slice().chunks_mut(n_rows).zip(&squares) {
            for (entry, other) in row.iter_mut().zip(&squares) {
                *entry = ((own + other - 2.0 * *entry).abs() + least).sqrt();
            }
        }
        distances
    }

    /// `exp(e - distance)`.
    pub(super) fn decayed(&self, mut distances: Matrix) -> Matrix {
        Arch::new().dispatch(Decay(distances.as_mut_slice(), self.rounding));
        distances
    }
}

struct Decay<'a>(&'a mut [f64], f64);

impl WithSimd for Decay<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for distance in self.0 {
            *distance = exp::<f64, S>(self.1 - *distance);
        }
    }
}
