use linalg_core::parallel::Parallel;

use elm::{ClassifierParams, RegressorParams, Trainer, Tuning};

use crate::{
    Activation, Block, Elm, Error, HiddenLayer, Penalty, Precision, Result, Silent, Solver, Way,
};

/// The most neurons of all learners together.
const MOST_NEURONS: usize = 1 << 22;

/// How to fit an [`Ncelm`](crate::Ncelm). Setters cannot fail: fitting checks the values.
///
/// The defaults that are named below are those of [`fit`](Self::fit). A [`classifier`](Self::classifier) or a
/// [`regressor`](Self::regressor) chooses the learners, their neurons and `C` from the data, unless they are set.
/// It has no report, so a solve that does not converge is an error.
#[derive(Clone, Debug)]
#[must_use]
pub struct NcelmParams {
    learners: Option<usize>,
    neurons: Option<usize>,
    activation: Option<Activation>,
    seed: u64,
    layers: Option<Vec<HiddenLayer>>,
    c: Option<f64>,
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
            learners: None,
            neurons: None,
            activation: None,
            seed: 0,
            layers: None,
            c: None,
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
        Self {
            learners: Some(learners),
            ..self
        }
    }

    /// The number of random neurons of each. Default 50.
    pub fn neurons(self, neurons: usize) -> Self {
        Self {
            neurons: Some(neurons),
            ..self
        }
    }

    /// Their activation. Default sigmoid.
    pub fn activation(self, activation: Activation) -> Self {
        Self {
            activation: Some(activation),
            ..self
        }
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
        Self { c: Some(c), ..self }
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

    /// A model of labels, for inputs in any units.
    pub fn classifier(self) -> ClassifierParams<Self> {
        ClassifierParams(self)
    }

    /// A model of numbers, for inputs and targets in any units.
    pub fn regressor(self) -> RegressorParams<Self> {
        RegressorParams(self)
    }

    pub(crate) fn c_or_1(&self) -> f64 {
        self.c.unwrap_or(1.0)
    }

    /// The learners, and the neurons of each.
    fn shape(&self) -> (usize, usize) {
        (self.learners.unwrap_or(25), self.neurons.unwrap_or(50))
    }

    /// Refuses values that no data could satisfy. Fitting does this first.
    pub fn validate(&self) -> Result<()> {
        self.penalty.validate()?;
        linalg_core::fit::check_positive("C", self.c_or_1())?;
        Error::check_parameter(
            "tol",
            "finite and not negative",
            self.tol,
            self.tol >= 0.0 && self.tol.is_finite(),
        )?;
        Error::check_parameter("max_iter", "at least 1", 0.0, self.max_iter > 0)?;
        let (learners, neurons) = self.shape();
        let learners = self.layers.as_ref().map_or(learners, Vec::len);
        Error::check_parameter("learners", "at least 1", 0.0, learners > 0)?;
        Error::check_parameter("neurons", "at least 1", 0.0, neurons > 0)?;
        let neurons = learners.saturating_mul(neurons);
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
        let ((learners, neurons), activation) =
            (self.shape(), self.activation.unwrap_or(Activation::Sigmoid));
        let layer = |s| HiddenLayer::random(n_inputs, neurons, activation, self.seed, s as u64);
        (0..learners).par_map(layer).collect()
    }
}

impl Trainer for NcelmParams {
    fn train(&self, mut rows: Block<'_>) -> Result<Elm> {
        self.validate()?;
        let (layers, c) = match &self.layers {
            Some(layers) => (layers.clone(), Tuning::pilot(rows, &layers[0])?.0),
            None => {
                let tuning = Tuning::new(rows, self.activation, self.seed)?;
                let neurons = self.neurons.unwrap_or((2 * rows.n_rows()).min(200));
                let learners = 0..self.learners.unwrap_or(8) as u64;
                (
                    learners.par_try(|s| tuning.layer(neurons, s))?,
                    tuning.c(neurons)?,
                )
            }
        };
        // A coupling kappa divides the ridge that the ensemble feels by 1 + kappa.
        let c = self.c.unwrap_or(match self.penalty {
            Penalty::Coupling(kappa) => c / (1.0 + kappa),
            Penalty::Lambda(_) => c,
        });
        let (model, report) = self
            .clone()
            .layers(layers)
            .c(c)
            .fit_source(&mut rows, &Silent)?
            .into_parts();
        if !report.converged() && self.tol > 0.0 {
            return Err(Error::NotConverged {
                steps: report.iterations(),
                residual: report.residual(),
            });
        }
        model.rescaled()
    }
}
