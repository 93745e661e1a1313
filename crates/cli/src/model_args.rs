//! The options of the learner.

use bytesize::ByteSize;
use ferrelm::{
    Model, ModelParams,
    learn::{Activation, Effort, Family, Params, Precision, Preset, Solver},
};

use crate::table_args::{ColumnArgs, given};

#[derive(Debug, clap::Args)]
#[command(
    next_help_heading = "Model options (what is not given is chosen from the data, and reported)"
)]
pub(crate) struct ModelArgs {
    /// ncelm (an ensemble) or elm (one hidden layer) [default: ncelm]
    #[arg(long, value_name = "KIND")]
    model: Option<Family>,
    /// fast, normal or thorough: trades time for accuracy [default: normal]
    #[arg(long)]
    effort: Option<Effort>,
    /// paper: the setting of the NCELM paper; other options override it
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
    /// The number of learners
    #[arg(long, value_name = "S")]
    learners: Option<usize>,
    /// The neurons of each learner
    #[arg(long, value_name = "D")]
    neurons: Option<usize>,
    /// sigmoid, tanh, relu, sine or gaussian
    #[arg(long, value_name = "NAME")]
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
    /// accelerated, or picard (the paper's iteration) [default: accelerated]
    #[arg(long, value_name = "NAME")]
    solver: Option<Solver>,
    /// The most applications of the map
    #[arg(long, value_name = "N")]
    max_iter: Option<usize>,
    /// The relative residual at which to stop; 0 runs exactly --max-iter steps
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tol: Option<f64>,
    /// f64, or mixed (f32 products with f64 sums and solves)
    #[arg(long, value_name = "NAME")]
    precision: Option<Precision>,
    /// Project the inputs on K modes of their cross-covariance with the targets
    #[arg(long, value_name = "K")]
    reduce: Option<usize>,
    /// Give every class the same total weight
    #[arg(long)]
    balanced: bool,
    /// The seed of all that is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
}

impl ModelArgs {
    pub(crate) fn learner(&self) -> Params {
        let params = Params::new().seed(self.seed).balanced(self.balanced);
        given!(
            params, self, model, effort, preset, learners, neurons, activation, c, lambda,
            coupling, solver, max_iter, tol, precision, reduce
        )
    }
}

pub(crate) fn params(learner: Params, columns: &ColumnArgs, memory: &MemoryArg) -> ModelParams {
    given!(
        Model::params().learner(learner).columns(columns.options()),
        memory,
        memory
    )
}

#[derive(Debug, clap::Args)]
pub(crate) struct MemoryArg {
    /// The memory to stay within, such as 512MB; larger tables are streamed
    #[arg(long, value_name = "SIZE", value_parser = bytes, help_heading = None)]
    pub(crate) memory: Option<usize>,
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    let size = text
        .parse::<ByteSize>()
        .ok()
        .filter(|size| size.0 >= 1_000)
        .ok_or("give a size with its unit, such as 512MB or 4GB")?;
    Ok(size.0.try_into().unwrap_or(usize::MAX))
}
