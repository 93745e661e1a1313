use std::time::{Duration, Instant};

use records::Constraint;

use super::budget::{Budget, DEFAULT_MEMORY};
use super::{Activation, Effort, Family, Loss, Parts, Penalty, Precision, Preset, Solver};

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
    pub(crate) time_limit: Option<f64>,
    pub(crate) forget: Option<f64>,
    pub(crate) pairs: Option<usize>,
    pub(crate) positive: Option<usize>,
    /// Empty if all are free.
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) started: Option<Instant>,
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
        /// Ends the fit near this many seconds, with the best model so far. The result then depends on the machine.
        time_limit: f64,
        /// Each row multiplies the weight of all before it by this factor, from 0.5 to 1. The fit is then
        /// resumable, and of one learner unless an ensemble is described.
        forget: f64,
        /// The most tables of two columns in an [additive](Family::Additive) model. Default 0.
        pairs: usize,
        /// Of two classes, the position of the one that directions and offsets are about. Default 1.
        positive: usize,
    }

    /// What is known of each input column. The predictions obey it exactly.
    pub fn constraints(self, mut constraints: Vec<Constraint>) -> Self {
        if constraints.iter().all(Constraint::is_free) {
            constraints.clear();
        }
        Self {
            constraints,
            ..self
        }
    }

    /// Whether a fit keeps the sums of its rows.
    pub fn is_resumable(&self) -> bool {
        self.resumable || self.forget.is_some()
    }

    /// The rows that a model holds in full, in effect, of so many.
    pub(crate) fn remembered(&self, n_rows: usize) -> usize {
        n_rows.min((1.0 / (1.0 - self.forget.unwrap_or(1.0))) as usize)
    }

    pub(crate) fn is_additive(&self) -> bool {
        self.model == Some(Family::Additive)
    }

    pub(crate) fn is_monotone(&self) -> bool {
        self.constraints.iter().any(|it| it.direction != 0)
    }

    /// -1 if the one score is against the positive class, and otherwise 1.
    pub(crate) fn sign(&self) -> i8 {
        if self.positive == Some(0) { -1 } else { 1 }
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

    /// Counts the [time limit](Self::time_limit) from then, and not from the start of the fit.
    pub fn since(self, started: Instant) -> Self {
        Self {
            started: Some(started),
            ..self
        }
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        let limit = Duration::try_from_secs_f64(self.time_limit?).ok()?;
        self.started.unwrap_or_else(Instant::now).checked_add(limit)
    }

    /// The arithmetic, if it was set.
    pub fn given_precision(&self) -> Option<Precision> {
        self.precision
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget {
            effort: self.effort.unwrap_or(Effort::Normal),
            memory: self.memory.unwrap_or(DEFAULT_MEMORY),
            seconds: self.time_limit,
        }
    }

    /// Whether the loss is one for counts or amounts.
    pub fn has_log_link(&self) -> bool {
        self.loss
            .is_some_and(|loss| loss.variance_power().is_some())
    }
}
