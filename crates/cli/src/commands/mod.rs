//! One module for each command.

mod completions;
mod cv;
mod demo;
mod drift;
mod eval;
mod explain;
mod export;
mod fit;
mod inspect;
mod inspect_model;
mod inspect_table;
mod merge;
mod predict;
mod report;
mod results;
mod transform;
mod update;

use crate::failure::Result;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Demo(demo::Args),
    #[command(alias = "train")]
    Fit(fit::Args),
    Predict(predict::Args),
    Eval(eval::Args),
    Cv(cv::Args),
    Explain(explain::Args),
    Report(report::Args),
    Drift(drift::Args),
    Export(export::Args),
    Transform(transform::Args),
    Inspect(inspect::Args),
    Update(update::Args),
    Merge(merge::Args),
    Svd(crate::svd::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(&self) -> Result {
        match self {
            Self::Demo(args) => args.run(),
            Self::Fit(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Eval(args) => args.run(),
            Self::Cv(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Drift(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Transform(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Update(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Svd(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
