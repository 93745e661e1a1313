use linalg_core::parallel::Parallel;

use crate::{Activation, Error, HiddenLayer, Penalty, Precision, Result, Solver, Way};

/// The most neurons of all learners together.
const MOST_NEURONS: usize = 1 << 22;

/// How to fit an [`Ncelm`](crate::Ncelm). Setters cannot fail: fitting checks the values.
#[derive(Clone, Debug)]
#[must_use]
pub struct NcelmParams {
    learners: usize,
    neurons: usize,
    activation: Activation,
    seed: u64,
    layers: Option<Vec<HiddenLayer>>,
    pub(crate) c: f64,
    pub(crate) intercept: bool,
    pub(crate) penalty: Penalty,
    pub(crate) solver: Solver,
    pub(crate) max_iter: usize,
    pub(crate) tol: f64,
    pub(crate) precision: Precision,
    pub(crate) memory: usize,
    pub(crate) way: Option<Way>,
}

impl Default for NcelmParams {
    fn default() -> Self {
        Self {
            learners: 25,
            neurons: 50,
            activation: Activation::Sigmoid,
            seed: 0,
            layers: None,
            c: 1.0,
            intercept: true,
            penalty: Penalty::Coupling(3.0),
            solver: Solver::Accelerated,
            max_iter: 1000,
            tol: 1e-9,
            precision: Precision::F64,
            memory: 2_000_000_000,
            way: None,
        }
    }
}

impl NcelmParams {
    /// The number of learners. Default 25.
    pub fn learners(self, learners: usize) -> Self {
        Self { learners, ..self }
    }

    /// The number of random neurons of each. Default 50.
    pub fn neurons(self, neurons: usize) -> Self {
        Self { neurons, ..self }
    }

    /// Their activation. Default sigmoid.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// The seed that draws them: learner `s` takes stream `s` of it. Default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes one learner of each of these layers, in place of random ones. They may differ in width.
    pub fn layers(self, layers: Vec<HiddenLayer>) -> Self {
        Self {
            layers: Some(layers),
            ..self
        }
    }

    /// The weight of the errors against that of the output weights: the ridge is `1 / c`. Default 1.
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Whether to centre hidden outputs and targets, which fits an unpenalised constant. Default
    /// yes; the paper has none.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Sets the penalty as a [`Penalty::Lambda`].
    pub fn lambda(self, lambda: f64) -> Self {
        self.penalty(Penalty::Lambda(lambda))
    }

    /// Sets the penalty as a [`Penalty::Coupling`].
    pub fn coupling(self, coupling: f64) -> Self {
        self.penalty(Penalty::Coupling(coupling))
    }

    /// The strength of the correlation penalty. Default: a coupling of 3.
    pub fn penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    /// How the fixed point is sought. Default accelerated.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// The most applications of the map. Default 1000.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// The relative residual at which to stop. Default 1e-9; 0 runs exactly `max_iter` steps.
    pub fn tol(self, tol: f64) -> Self {
        Self { tol, ..self }
    }

    /// The arithmetic of training. Default `f64`. Where the ridge is too small for mixed precision
    /// the fit goes to `f64`, and the report says so.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The bytes that the choice of [`Way`] may plan for. Default 2 GB.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Forces a way. By default it is the cheapest that fits in memory.
    pub fn way(self, way: Way) -> Self {
        Self {
            way: Some(way),
            ..self
        }
    }

    /// Refuses values that no data could satisfy. Fitting does this first.
    pub fn validate(&self) -> Result<()> {
        self.penalty.validate()?;
        Error::check_parameter(
            "C",
            "positive and finite",
            self.c,
            self.c.is_normal() && self.c > 0.0,
        )?;
        Error::check_parameter(
            "tol",
            "finite and not negative",
            self.tol,
            self.tol >= 0.0 && self.tol.is_finite(),
        )?;
        Error::check_parameter("max_iter", "at least 1", 0.0, self.max_iter > 0)?;
        let learners = self.layers.as_ref().map_or(self.learners, Vec::len);
        Error::check_parameter("learners", "at least 1", 0.0, learners > 0)?;
        Error::check_parameter("neurons", "at least 1", 0.0, self.neurons > 0)?;
        let neurons = learners.saturating_mul(self.neurons);
        Error::check_parameter(
            "learners times neurons",
            "at most 2^22",
            neurons as f64,
            neurons <= MOST_NEURONS,
        )
    }

    /// Checks the parameters, and gives each learner's layer.
    pub(crate) fn draw(&self, n_inputs: usize) -> Result<Vec<HiddenLayer>> {
        self.validate()?;
        if let Some(layers) = &self.layers {
            return Ok(layers.clone());
        }
        let layer =
            |s| HiddenLayer::random(n_inputs, self.neurons, self.activation, self.seed, s as u64);
        (0..self.learners).par_map(layer).collect()
    }
}
