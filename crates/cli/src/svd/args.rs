use std::{num::NonZeroU64, path::PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ferrelm::{
    csvd::{CrossSvdParams, Method},
    svd::{Missing, Pairing, Side},
};

use super::analysis_args::AnalysisArgs;
use crate::{
    failure::{Failure, Result},
    table_args::{ReadArgs, given},
};

/// Find what two data streams share: the leading modes of their cross-covariance
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ferrelm svd genes.csv lipids.csv -k 2 --standardize --plot modes.svg
  ferrelm svd rain.csv flow.csv --key date --lag 1 --missing drop -o river.model
  ferrelm svd sst.csv height.csv --key year --detrend --permutations 200 --patterns --json
  sensors | ferrelm svd - --x 1-8 --y 9-12 --forget 0.999 --every 1000")]
pub(crate) struct Args {
    /// The table of x, or one table with both sides; - is standard input
    #[arg(value_name = "X")]
    pub(super) first: PathBuf,
    /// The table of y
    #[arg(value_name = "Y")]
    pub(super) second: Option<PathBuf>,
    /// The number of modes [default: 3, or the narrower side's columns if fewer]
    #[arg(short = 'k', long, value_name = "K")]
    pub(super) modes: Option<usize>,
    /// Save the model, for `transform`, `inspect` and --resume
    #[arg(short, long, value_name = "MODEL")]
    pub(super) output: Option<PathBuf>,
    /// Draw the singular values, the loadings or patterns, and the scores
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
    /// Print a line of JSON every N rows, and one at the end
    #[arg(long, value_name = "N")]
    pub(super) every: Option<NonZeroU64>,
    /// Carry on from a saved model, with its settings
    #[arg(long, value_name = "MODEL")]
    pub(super) resume: Option<PathBuf>,
    #[command(flatten)]
    pub(super) analysis: AnalysisArgs,
    #[command(flatten)]
    pub(super) method: MethodArgs,
    #[command(flatten)]
    pub(super) pairing: PairingArgs,
    #[command(flatten)]
    pub(super) read: ReadArgs,
}

fn methods() -> impl TypedValueParser<Value = Method> {
    let all = Method::NAMES;
    PossibleValuesParser::new(all.map(|method| method.0)).map(move |name| {
        all.iter()
            .find(|method| method.0 == name)
            .map_or(Method::Auto, |method| method.1)
    })
}

pub(crate) fn sides() -> impl TypedValueParser<Value = Side> {
    PossibleValuesParser::new(["x", "y"]).map(|name| if name == "x" { Side::X } else { Side::Y })
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Method options")]
pub(super) struct MethodArgs {
    /// auto is exact, but tracks a wide pipe; the others are learning rules [default: auto]
    #[arg(long, value_name = "NAME", value_parser = methods())]
    method: Option<Method>,
    /// Divide each column by its standard deviation
    #[arg(long, alias = "standardise")]
    standardize: bool,
    /// Do not subtract the means
    #[arg(long, alias = "no-centre")]
    no_center: bool,
    /// Fade old rows by this factor at each new one; 0.999 remembers about 1,000 [default: 1]
    #[arg(long, value_name = "F")]
    forget: Option<f64>,
    /// The modes that the tracker works with [default: 2 K + 20]
    #[arg(long, value_name = "R")]
    working_rank: Option<usize>,
    /// The seed of the shuffles, and of the tracker's random directions [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run a learning rule on each row alone, and not on the running matrix
    #[arg(long)]
    per_sample: bool,
    /// The step of a learning rule [default: 0.02; per sample at most 0.4 / columns]
    #[arg(long, value_name = "STEP")]
    learning_rate: Option<f64>,
}

impl MethodArgs {
    /// `params` with each option that was given.
    pub(super) fn apply(&self, params: CrossSvdParams) -> Result<CrossSvdParams> {
        let mut params = given!(
            params,
            self,
            method,
            forget,
            working_rank,
            seed,
            learning_rate
        );
        match self.method {
            Some(Method::Running(rule)) if self.per_sample => {
                params = params.method(Method::PerSample(rule))
            }
            Some(Method::Running(_)) => {}
            _ if self.per_sample || self.learning_rate.is_some() => {
                return Err(Failure::usage(
                    "--per-sample and --learning-rate are for a learning rule",
                )
                .help("add --method kaiser, or another rule"));
            }
            _ => {}
        }
        if self.standardize {
            params = params.standardize(true);
        }
        Ok(if self.no_center {
            params.center(false)
        } else {
            params
        })
    }
}

#[derive(Debug, clap::Args)]
#[command(
    next_help_heading = "Pairing options (COL is a name, a position from 1, or a range such as 3-7)"
)]
pub(super) struct PairingArgs {
    /// The columns of x [default: all that are not y's]
    #[arg(long, value_name = "COL,...")]
    x: Option<Vec<String>>,
    /// The columns of y [default: all that are not x's]
    #[arg(long, value_name = "COL,...")]
    y: Option<Vec<String>>,
    /// Columns to leave out
    #[arg(long, value_name = "COL,...")]
    ignore: Option<Vec<String>>,
    /// Pair rows by this column, and not by position
    #[arg(long, value_name = "COL")]
    pub(super) key: Option<String>,
    /// Pair each row of x with the row of y that comes N later; N may be negative
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub(super) lag: Option<i32>,
    /// The column that names a report's last row [default: the key, or an unused time stamp]
    #[arg(long, value_name = "COL", conflicts_with = "key")]
    label: Option<String>,
    /// What a missing cell does [default: error]
    #[arg(long, value_name = "WHAT", value_parser = PossibleValuesParser::new(["error", "drop"]).map(|name| if name == "drop" { Missing::Drop } else { Missing::Error }))]
    missing: Option<Missing>,
}

impl PairingArgs {
    pub(super) fn options(&self) -> Pairing {
        given!(Pairing::new(), self, x, y, ignore, key, lag, label, missing)
    }
}
