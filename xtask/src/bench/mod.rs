mod accuracy;
mod boosters;
mod explain;
mod growth;
mod inputs;
mod measure;
mod page;
mod python;
mod scale;
mod svd_memory;
mod svd_xeofs;

use experiments::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// The defaults against scikit-learn's baselines; rewrites the table in docs/accuracy.md
    Accuracy(accuracy::Options),
    /// The default against CatBoost, LightGBM and XGBoost on real tables; rewrites the tables in docs/accuracy.md and docs/speed.md
    Arena(boosters::Options),
    /// Deviance, quantiles and intervals against LightGBM; rewrites the table in docs/counts.md
    Counts(boosters::Options),
    /// Each effort on Fashion-MNIST; rewrites the table in docs/accuracy.md
    Efforts(accuracy::Options),
    /// `explain` against LightGBM's pred_contrib; rewrites the table in docs/explain.md
    Explain(explain::Options),
    /// The constrained model against LightGBM's, and the additive one against EBM; rewrites the table in docs/signoff.md
    Signoff(boosters::Options),
    /// Time and memory at ten times the size, and on one thread; rewrites the table in docs/speed.md (Linux only)
    Growth(growth::Options),
    /// Two threads against one, and up to 10 million rows beside LightGBM and CatBoost; rewrites the tables in docs/speed.md (Linux only)
    Large(boosters::Options),
    /// The accuracy that mixed precision loses; rewrites the table in docs/speed.md
    Precision(accuracy::Options),
    /// What needs the Python package: its overhead, streams, updates and Dask
    Python(python::Options),
    /// Time and peak memory of the command on CSV files of up to 10 million rows; rewrites the table in docs/speed.md (Linux only)
    Scale(scale::Options),
    /// Time and memory against the Python peers; rewrites the table in docs/speed.md (Linux only)
    Speed(boosters::Options),
    /// Peak memory of the cross-covariance SVD on long and on wide streams (Linux only)
    SvdMemory(svd_memory::Options),
    /// A whole maximum covariance analysis against xeofs; rewrites the table in docs/svd.md (Linux only)
    SvdXeofs(svd_xeofs::Options),
    /// The default among TabArena's published results; rewrites the table and the chart in docs/accuracy.md
    Tabarena(boosters::Options),
}

impl Benchmark {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Accuracy(options) => accuracy::run(options),
            Self::Arena(options) => boosters::run("arena.py", options),
            Self::Counts(options) => boosters::run("counts.py", options),
            Self::Efforts(options) => accuracy::efforts(options),
            Self::Explain(options) => explain::run(options),
            Self::Signoff(options) => boosters::run("signoff.py", options),
            Self::Growth(options) => growth::run(options),
            Self::Large(options) => boosters::run("large.py", options),
            Self::Precision(options) => accuracy::precision(options),
            Self::Python(options) => python::run(options),
            Self::Scale(options) => scale::run(options),
            Self::Speed(options) => python::speed(options),
            Self::SvdMemory(options) => svd_memory::run(options),
            Self::SvdXeofs(options) => svd_xeofs::run(options),
            Self::Tabarena(options) => boosters::run("tabarena.py", options),
        }
    }
}
