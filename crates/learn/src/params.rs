use super::budget::{Budget, DEFAULT_MEMORY};
use super::{Activation, Effort, Family, Loss, Parts, Penalty, Precision, Preset, Solver};
use crate::{Error, Result};

/// How to fit a [`Predictor`](super::Predictor). Whatever is not set is chosen from the rows.
///
/// Automatic choices may improve from one release to the next. What is set keeps its meaning.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Params {
    pub(crate) model: Option<Family>,
    pub(crate) preset: Option<Preset>,
    pub(crate) effort: Option<Effort>,
    pub(crate) loss: Option<Loss>,
    pub(crate) parts: Option<Parts>,
    pub(crate) learners: Option<usize>,
    pub(crate) neurons: Option<usize>,
    pub(crate) activation: Option<Activation>,
    pub(crate) c: Option<f64>,
    pub(crate) penalty: Option<Penalty>,
    pub(crate) solver: Option<Solver>,
    pub(crate) max_iter: Option<usize>,
    pub(crate) tol: Option<f64>,
    pub(crate) precision: Option<Precision>,
    pub(crate) memory: Option<usize>,
    pub(crate) reduce: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) balanced: bool,
    pub(crate) resumable: bool,
    pub(crate) diagnose: bool,
    pub(crate) is_fold: bool,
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
        /// The loss. By default it is chosen on held-out rows.
        loss: Loss,
        /// The kinds of neuron. Default both, or smooth ones alone if their settings are given.
        parts: Parts,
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
        /// The bytes that training may plan for. It changes the way, and the model only of a large table. Default 2 GB.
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

    /// Whether every class counts the same in [`decide`](super::Predictor::decide). The probabilities
    /// stay those of the table. Default no.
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

    /// Marks a fit that is one fold of a cross-validation, and so is judged on rows outside it. If
    /// its own rows share one group or time, it makes its choices on shuffled rows.
    pub fn as_fold(self) -> Self {
        Self {
            is_fold: true,
            ..self
        }
    }

    /// The arithmetic, if it was set.
    pub fn given_precision(&self) -> Option<Precision> {
        self.precision
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget {
            effort: self.effort.unwrap_or(Effort::Normal),
            memory: self.memory.unwrap_or(DEFAULT_MEMORY),
        }
    }

    /// Whether the NCELM itself is described, which asks for that model and no rules. How it is solved is no such thing.
    pub(crate) fn sets_the_ncelm(&self) -> bool {
        self.model == Some(Family::Elm)
            || self.learners.or(self.neurons).is_some()
            || self.c.is_some()
            || self.activation.is_some()
            || self.penalty.is_some()
    }

    /// The option, if any, that only one least-squares solve on the plain inputs can honour.
    pub(crate) fn needs_least_squares(&self) -> Option<&'static str> {
        let needs = [
            (self.preset.is_some(), "a preset"),
            (self.resumable, "a resumable fit"),
            (self.reduce.is_some(), "a fit on reduced inputs"),
            (self.model == Some(Family::Kernel), "a kernel ELM"),
        ];
        needs.into_iter().find(|need| need.0).map(|need| need.1)
    }

    /// Whether a loss or parts are given that only the joined model has.
    fn needs_joining(&self) -> bool {
        self.loss.is_some_and(|loss| loss != Loss::Squared)
            || self.parts.is_some_and(|parts| parts != Parts::Smooth)
    }

    /// Whether it makes a joined model, which takes many levels, text and sparse input as they are.
    pub fn takes_compact(&self) -> bool {
        self.needs_least_squares().is_none() && (self.needs_joining() || !self.sets_the_ncelm())
    }

    /// Whether the loss is one for counts or amounts.
    pub fn has_log_link(&self) -> bool {
        self.loss
            .is_some_and(|loss| loss.variance_power().is_some())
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
        if let Some(what) = self.needs_least_squares().filter(|_| self.needs_joining()) {
            return Err(Error::Options(format!(
                "{what} has the squared loss and no grown rules"
            )));
        }
        let has_ensemble = self.learners.is_some_and(|n| n != 1)
            || self.penalty.is_some()
            || self.activation.is_some();
        if self.model == Some(Family::Kernel)
            && (has_ensemble || self.preset.is_some() || self.resumable || self.diagnose)
        {
            return Err(Error::Options(
                "a kernel ELM is one solve: it takes c, and neurons as the number of its centres, but no learners, penalty, activation, preset or diagnosis, and is not resumable".into(),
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
