#![doc = include_str!("../README.md")]

pub mod ensemble;
mod findings;
mod report;
mod stats;
pub mod svd;

use std::path::PathBuf;

pub use findings::{Claim, Findings, Table, Verdict};
pub use report::Report;

/// Any failure. An experiment's errors are only ever shown.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What an experiment is given.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// A folder of data sets, if there is one.
    pub data: Option<PathBuf>,
    /// The activation of the paper's NCELM. The paper's is assumed to be the default, the sigmoid.
    pub activation: elm::Activation,
    /// Learning rules to run beside the others, in each experiment that compares them.
    pub rules: Vec<csvd::rules::Rule>,
}

/// One experiment.
#[derive(Clone, Copy, Debug)]
pub struct Experiment {
    /// Its name on the command line, and the start of its files' names.
    pub name: &'static str,
    /// Its heading in the report.
    pub title: &'static str,
    /// Runs it.
    pub run: fn(&Context) -> Result<Findings>,
}

/// Every experiment, in the order of the report.
pub fn all() -> Vec<Experiment> {
    [&ensemble::EXPERIMENTS[..], &svd::EXPERIMENTS[..]].concat()
}
