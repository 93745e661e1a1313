//! The paper's convergence theory, measured on a [`Problem`]. None of it changes the problem.

mod bounds;
mod contraction;
mod radius;

pub use bounds::Bounds;
pub use contraction::Contraction;

use crate::map::Point;
use crate::{Fit, Observer, Penalty, Problem, Result};

/// What decides whether the paper's iteration converges at one penalty.
///
/// ```
/// use ncelm::{Block, Matrix, Ncelm, Penalty, Problem, Silent};
///
/// let x = Matrix::from_fn(200, 2, |i, j| ((i * (j + 2)) as f64).sin());
/// let y = Matrix::from_fn(200, 1, |i, _| x[(i, 0)] * x[(i, 1)]);
/// let mut rows = Block::new(&x, &y)?;
/// let mut problem = Problem::new(&Ncelm::params().learners(4).c(100.0), &mut rows, &Silent)?;
///
/// let diagnosis = problem.diagnose(Penalty::Coupling(3.0), 5, &Silent)?;
/// assert!(diagnosis.spectral_radius().is_some_and(|radius| radius > 1.0));
/// assert!(diagnosis.lambda() > diagnosis.picard_limit());
/// # Ok::<(), ncelm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Diagnosis {
    lambda: f64,
    picard_limit: f64,
    spectral_radius: Option<f64>,
    steps: Vec<Contraction>,
}

impl Diagnosis {
    /// The penalty in the paper's units.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// See [`Problem::picard_limit`].
    pub fn picard_limit(&self) -> f64 {
        self.picard_limit
    }

    /// See [`Problem::spectral_radius`].
    pub fn spectral_radius(&self) -> Option<f64> {
        self.spectral_radius
    }

    /// See [`Problem::contractions`].
    pub fn steps(&self) -> &[Contraction] {
        &self.steps
    }
}

impl Problem<'_> {
    /// The spectral radius at `penalty`, and the first `steps` steps of Picard iteration.
    pub fn diagnose(
        &mut self,
        penalty: Penalty,
        steps: usize,
        observer: &dyn Observer,
    ) -> Result<Diagnosis> {
        Ok(Diagnosis {
            lambda: match penalty {
                Penalty::Lambda(lambda) => lambda,
                Penalty::Coupling(_) => self.mu_of(penalty)? * self.params.c_or_1(),
            },
            picard_limit: self.picard_limit(),
            spectral_radius: self.spectral_radius(penalty, observer)?,
            steps: self.contractions(penalty, steps, observer)?,
        })
    }

    /// A rule of thumb, `4 C / max_j |F0_j|^2`, for the `lambda` above which Picard iteration cycles.
    ///
    /// It is exact for learners that reproduce the plain average `F0`.
    pub fn picard_limit(&self) -> f64 {
        4.0 * self.params.c_or_1() / self.plain_squares.iter().copied().fold(0.0, f64::max)
    }

    /// Solves at each penalty in turn, starting from the result before: the remedy of Section 4.1.
    pub fn path(
        &mut self,
        penalties: impl IntoIterator<Item = Penalty>,
        observer: &dyn Observer,
    ) -> Result<Vec<Fit>> {
        penalties
            .into_iter()
            .map(|penalty| self.solve(penalty, observer))
            .collect()
    }

    fn mu_of(&self, penalty: Penalty) -> Result<f64> {
        penalty.validate()?;
        let mean_square = self.plain_squares.iter().sum::<f64>() / self.plain_squares.len() as f64;
        Ok(penalty.mu(self.params.c_or_1(), mean_square))
    }

    /// The plain ELMs, `T(0)` (Eq. 16).
    fn plain_point(&mut self) -> Result<Point> {
        let plain = self.map.learners.iter().map(|learner| &learner.plain);
        let weights = self.map.side_by_side(plain, self.plain_squares.len())?;
        Ok(Point {
            correlations: self.map.correlations(weights.view())?,
            weights,
        })
    }
}
