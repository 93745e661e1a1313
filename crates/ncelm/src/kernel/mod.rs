//! An NCELM of kernel machines, under a metric that is learned from the rows.

mod evidence;
mod learner;
mod metric;

use elm::{Elm, Error, Result, Targets, neighbourhood_means};
use linalg_core::fit::{check_positive, check_size};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, Observer};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use learner::Learner;
pub use metric::Coordinate;
use metric::Metric;

/// A centre's neighbours are sought among this many rows for each centre.
const POOL: usize = 4;
/// A short table's steps are cheap, so it gets up to this many times more.
const MOST_SLOWNESS: f64 = 5.0;

/// How to fit an ensemble of kernel machines.
///
/// A scale for each input climbs the marginal likelihood of a Gaussian process. Each learner then draws scales near
/// those, and has radial neurons at means of neighbouring rows, so the model holds no row. Coupled learners minimise the
/// loss of their mean, which for squares is their mean loss less their spread: negative correlation at its full strength.
///
/// ```
/// use elm::{Loss, Targets};
/// use ncelm::{Coordinate, KernelNcelm, Matrix, Silent};
///
/// let x = Matrix::from_fn(200, 2, |i, j| ((i * (7 + 30 * j)) % 101) as f64 / 50.0 - 1.0);
/// let y = Matrix::from_fn(200, 1, |i, _| (3.0 * x[(i, 0)]).sin());
/// let mut inputs = [0, 1].map(|input| Coordinate { input, groups: [input, 2], scale: 0.5 });
/// let targets = Targets::new(Loss::Squared, &y)?;
///
/// let model = KernelNcelm::DEFAULT.fit(x.view(), &mut inputs, &targets, &Silent)?;
/// assert!((model.predict(&[[0.25, 0.0]])?[(0, 0)] - 0.75f64.sin()).abs() < 0.01);
/// assert!(inputs[0].scale > 10.0 * inputs[1].scale);
/// # Ok::<(), ncelm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelNcelm {
    /// The number of learners.
    pub learners: usize,
    /// The most radial neurons of each.
    pub centres: usize,
    /// Whether the learners are solved together, and not each alone.
    pub is_coupled: bool,
    /// The steps of the metric.
    pub metric_steps: usize,
    /// The rows that each of those draws. A table of fewer rows gets more steps of both kinds.
    pub batch: usize,
    /// The steps of L-BFGS that fit the output weights.
    pub steps: usize,
    /// The seed of every draw.
    pub seed: u64,
}

impl KernelNcelm {
    /// Under a second of work, for some thousands of rows.
    pub const DEFAULT: Self = Self {
        learners: 3,
        centres: 750,
        is_coupled: true,
        metric_steps: 28,
        batch: 416,
        steps: 16,
        seed: 0,
    };

    /// The model of `targets`, whose outputs are scores of order 1. It reads the columns of `x` that
    /// `coordinates` name, and leaves in those the scales that it learned.
    pub fn fit(
        &self,
        x: MatrixView<'_>,
        coordinates: &mut [Coordinate],
        targets: &Targets,
        observer: &dyn Observer,
    ) -> Result<Elm> {
        self.check(x, coordinates, targets)?;
        let (n_rows, mut rng) = (x.n_rows(), ChaCha8Rng::seed_from_u64(self.seed));
        let read = Matrix::from_fn(n_rows, coordinates.len(), |i, k| {
            x[(i, coordinates[k].input)]
        });
        let mut metric = Metric::new(coordinates, targets.loss());
        evidence::climb(&mut metric, &read, targets, self, &mut rng, observer)?;

        let mut order = Vec::from_iter(0..n_rows);
        order.shuffle(&mut rng);
        let kernels = Vec::from_iter((0..self.learners).map(|_| metric.drawn(&mut rng)));
        let learners = kernels.iter().enumerate().par_try(|(at, kernel)| {
            let pool = order.iter().cycle().skip(at * n_rows / self.learners);
            let pool = pool.take(n_rows.min(self.centres.saturating_mul(POOL)));
            let pool = kernel.mapped(&read, &Vec::from_iter(pool.copied()));
            let centres = neighbourhood_means(pool.view(), self.centres)?;
            Learner::new(kernel, coordinates, x.n_cols(), centres, targets.loss())
        })?;
        let steps = self.lengthened(self.steps, n_rows);
        let teams = learners.chunks(if self.is_coupled { self.learners } else { 1 });
        let solved = teams.par_try(|team| learner::solve(team, x, targets, steps, observer))?;

        let scales = metric.kernel().scales;
        (coordinates.iter_mut().zip(scales)).for_each(|(it, scale)| it.scale = scale);
        learner::mean(&learners, &solved)
    }

    fn lengthened(&self, steps: usize, n_rows: usize) -> usize {
        let slowness = (self.batch as f64 / n_rows as f64).powi(2);
        (steps as f64 * slowness.clamp(1.0, MOST_SLOWNESS)) as usize
    }

    fn check(
        &self,
        x: MatrixView<'_>,
        coordinates: &[Coordinate],
        targets: &Targets,
    ) -> Result<()> {
        check_size("rows of the targets", x.n_rows(), targets.n_rows())?;
        x.check_finite("x")?;
        let counts = [
            ("learners", self.learners),
            ("centres", self.centres),
            ("the rows of a batch", self.batch.min(x.n_rows())),
            ("the number of coordinates", coordinates.len()),
        ];
        for (name, count) in counts {
            Error::check_parameter(name, "at least 1", count as f64, count > 0)?;
        }
        coordinates.iter().try_for_each(|it| {
            let (input, is_known) = (it.input as f64, it.input < x.n_cols());
            Error::check_parameter("a coordinate's input", "a column of x", input, is_known)?;
            check_positive("a coordinate's scale", it.scale)
        })
    }
}
