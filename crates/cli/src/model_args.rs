//! The options of the learner.

use std::path::Path;

use clap::builder::PossibleValuesParser;
use ferrelm::learn::{Activation, Effort, Family, Loss, Params, Parts, Precision, Preset, Solver};
use ferrelm::{Model, ModelParams};

use crate::{
    failure::Result,
    files,
    table_args::{given, one_of},
};

#[derive(Debug, clap::Args)]
#[command(
    next_help_heading = "Model options (what is not given is chosen from the data, and reported)"
)]
pub(crate) struct ModelArgs {
    /// An ensemble, one hidden layer, a kernel ELM, or a table of scores for each column [default: ncelm]
    #[arg(long, value_name = "KIND", value_parser = one_of::<Family>(&["ncelm", "elm", "kernel", "additive"]))]
    model: Option<Family>,
    /// Give the additive model up to N tables of two columns [default: 0]
    #[arg(long, value_name = "N")]
    pairs: Option<usize>,
    /// What training minimises; poisson is for counts, and tweedie for amounts with zeros [default: auto]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(["auto", "squared", "logistic", "poisson", "tweedie"]))]
    loss: Option<String>,
    /// The neurons of the automatic model [default: both]
    #[arg(long, value_name = "KIND", value_parser = one_of::<Parts>(&["both", "rules", "smooth"]))]
    parts: Option<Parts>,
    /// Trades time for accuracy [default: normal]
    #[arg(long, value_parser = one_of::<Effort>(&["fast", "normal", "thorough"]))]
    effort: Option<Effort>,
    /// End the fit near then, with the best model so far
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    time_limit: Option<f64>,
    /// The setting of the NCELM paper; other options override it
    #[arg(long, value_name = "NAME", value_parser = one_of::<Preset>(&["paper"]))]
    preset: Option<Preset>,
    /// The number of learners
    #[arg(long, value_name = "S")]
    learners: Option<usize>,
    /// The neurons of each learner
    #[arg(long, value_name = "D")]
    neurons: Option<usize>,
    /// Make every neuron a projection with this activation
    #[arg(long, value_name = "NAME", value_parser = one_of::<Activation>(&["sigmoid", "tanh", "relu", "sine", "gaussian", "identity"]))]
    activation: Option<Activation>,
    /// The weight of the errors: the ridge is 1/C
    #[arg(long, allow_hyphen_values = true)]
    c: Option<f64>,
    /// The correlation penalty, in the paper's units
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    lambda: Option<f64>,
    /// The correlation penalty, free of scale: 0 averages the learners, and more fits them jointly
    #[arg(
        long,
        value_name = "KAPPA",
        allow_hyphen_values = true,
        conflicts_with = "lambda"
    )]
    coupling: Option<f64>,
    /// How to seek the fixed point; picard is the paper's iteration [default: accelerated]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Solver>(&["accelerated", "picard"]))]
    solver: Option<Solver>,
    /// The most applications of the map
    #[arg(long, value_name = "N")]
    max_iter: Option<usize>,
    /// The relative residual at which to stop; 0 runs exactly --max-iter steps
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tol: Option<f64>,
    /// The arithmetic of training; mixed is f32 products with f64 sums and solves
    #[arg(long, value_name = "NAME", value_parser = one_of::<Precision>(&["f64", "mixed"]))]
    precision: Option<Precision>,
    /// Project the inputs on K modes of their cross-covariance with the targets
    #[arg(long, value_name = "K")]
    reduce: Option<usize>,
    /// Give every class the same total weight in the decision
    #[arg(long)]
    balanced: bool,
    /// The seed of all that is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
}

impl ModelArgs {
    pub(crate) fn learner(&self) -> Params {
        let params = Params::new().seed(self.seed).balanced(self.balanced);
        // `auto` names no loss.
        let loss = self.loss.iter().flat_map(|name| name.parse::<Loss>());
        given!(
            loss.fold(params, Params::loss),
            self,
            model,
            pairs,
            parts,
            effort,
            time_limit,
            preset,
            learners,
            neurons,
            activation,
            c,
            lambda,
            coupling,
            solver,
            max_iter,
            tol,
            precision,
            reduce
        )
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct DecisionArgs {
    /// The class that --threshold, AUC, precision, constraints and offsets are about [default: the rarer of two]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true, help_heading = None)]
    positive: Option<String>,
    /// Predict the positive class from this probability up
    #[arg(long, value_name = "P", allow_hyphen_values = true, help_heading = None)]
    threshold: Option<f64>,
}

impl DecisionArgs {
    pub(crate) fn for_fits(&self, params: ModelParams) -> ModelParams {
        given!(params, self, positive, threshold)
    }

    pub(crate) fn is_given(&self) -> bool {
        self.positive.is_some() || self.threshold.is_some()
    }

    /// The model at `path`, which decides as these options say.
    pub(crate) fn model(&self, path: &Path) -> Result<Model> {
        self.apply(files::model(path)?)
    }

    pub(crate) fn apply(&self, model: Model) -> Result<Model> {
        Ok(model.with_decision(self.positive.clone(), self.threshold)?)
    }
}
