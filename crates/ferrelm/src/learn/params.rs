use super::{Activation, Effort, Family, Penalty, Precision, Preset, Solver};
use crate::{Error, Result};

pub(super) const DEFAULT_MEMORY: usize = 2_000_000_000;

/// How to fit a [`Predictor`](super::Predictor). Whatever is not set is chosen from the rows.
///
/// Automatic choices may improve from one release to the next. What is set keeps its meaning.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Params {
    pub(super) model: Option<Family>,
    pub(super) preset: Option<Preset>,
    pub(super) effort: Option<Effort>,
    pub(super) learners: Option<usize>,
    pub(super) neurons: Option<usize>,
    pub(super) activation: Option<Activation>,
    pub(super) c: Option<f64>,
    pub(super) penalty: Option<Penalty>,
    pub(super) solver: Option<Solver>,
    pub(super) max_iter: Option<usize>,
    pub(super) tol: Option<f64>,
    pub(crate) precision: Option<Precision>,
    pub(super) memory: Option<usize>,
    pub(super) reduce: Option<usize>,
    pub(super) seed: u64,
    pub(super) balanced: bool,
    pub(super) resumable: bool,
    pub(super) diagnose: bool,
}

macro_rules! optional {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)+) => {$(
        $(#[$doc])*
        pub fn $name(self, $name: $type) -> Self {
            Self { $name: Some($name), ..self }
        }
    )+};
}

impl Params {
    /// Everything automatic.
    pub fn new() -> Self {
        Self::default()
    }

    optional! {
        /// The kind of model. Default NCELM.
        model: Family,
        /// Takes what is not set from a preset, and not from the rows.
        preset: Preset,
        /// Trades time for accuracy. Default normal.
        effort: Effort,
        /// The number of learners.
        learners: usize,
        /// The neurons of each learner.
        neurons: usize,
        /// Makes every neuron a projection with this activation.
        activation: Activation,
        /// The weight of the errors against that of the output weights: the ridge is `1 / c`.
        c: f64,
        /// The strength of the correlation penalty.
        penalty: Penalty,
        /// How the fixed point is sought. Default accelerated.
        solver: Solver,
        /// The most applications of the map. Default 1000.
        max_iter: usize,
        /// The relative residual at which to stop; 0 runs exactly `max_iter` steps.
        tol: f64,
        /// The arithmetic of training.
        precision: Precision,
        /// The bytes that training may plan for. It changes the way, not the model. Default 2 GB.
        memory: usize,
        /// Projects the inputs on this many modes of their cross-covariance with the targets.
        reduce: usize,
    }

    /// Sets the penalty as a [`Penalty::Lambda`].
    pub fn lambda(self, lambda: f64) -> Self {
        self.penalty(Penalty::Lambda(lambda))
    }

    /// Sets the penalty as a [`Penalty::Coupling`].
    pub fn coupling(self, coupling: f64) -> Self {
        self.penalty(Penalty::Coupling(coupling))
    }

    /// The seed of all that is random. Default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether to weigh the rows so that every class has the same total. Default no.
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Whether to keep the sums that updating and merging need. Default no.
    pub fn resumable(self, resumable: bool) -> Self {
        Self { resumable, ..self }
    }

    /// Whether to compute the convergence theory for this fit. Default no.
    pub fn diagnose(self, diagnose: bool) -> Self {
        Self { diagnose, ..self }
    }

    pub(super) fn memory_budget(&self) -> usize {
        self.memory.unwrap_or(DEFAULT_MEMORY)
    }

    /// Refuses values that no data could satisfy. Fitting does this first.
    pub fn validate(&self) -> Result<()> {
        if self.model == Some(Family::Elm)
            && (self.learners.is_some_and(|n| n != 1) || self.penalty.is_some())
        {
            return Err(Error::Options(
                "an ELM is one learner: learners, lambda and coupling belong to an NCELM".into(),
            ));
        }
        if self.reduce == Some(0) {
            return Err(Error::Options("reduce must be at least 1".into()));
        }
        let ensemble = ncelm::Ncelm::params()
            .learners(self.learners.unwrap_or(1))
            .neurons(self.neurons.unwrap_or(1));
        let ensemble = ensemble
            .c(self.c.unwrap_or(1.0))
            .penalty(self.penalty.unwrap_or(Penalty::Coupling(0.0)));
        Ok(ensemble
            .max_iter(self.max_iter.unwrap_or(1))
            .tol(self.tol.unwrap_or(0.0))
            .validate()?)
    }
}
