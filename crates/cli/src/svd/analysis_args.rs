use std::{ops::RangeInclusive, path::PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ferrelm::{
    csvd::{Analysis, Rotation},
    svd::{Pairs, Side},
};

use crate::{failure::Result, files, table_args::given};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Analysis options (those with * hold all the rows in memory)")]
pub(super) struct AnalysisArgs {
    /// Also give each column's correlation with its own side's scores, and with the other side's
    #[arg(long)]
    pub(super) patterns: bool,
    /// * Test each mode against this many shuffles of the rows of y
    #[arg(long, value_name = "N")]
    pub(super) permutations: Option<usize>,
    /// Shuffle whole blocks of this many rows; 1 for independent rows [default: from their autocorrelation]
    #[arg(long, value_name = "L")]
    block: Option<usize>,
    /// * Remove each column's straight line in the row's position
    #[arg(long)]
    detrend: bool,
    /// * Remove each column's mean cycle of this many rows: 12 for the seasons of monthly rows
    #[arg(long, value_name = "N")]
    period: Option<usize>,
    /// * Also give the singular values at each lag from A to B
    #[arg(long, value_name = "A..B", allow_hyphen_values = true, value_parser = lags)]
    pub(super) lags: Option<RangeInclusive<i32>>,
    /// A table of column,weight; each column of x is multiplied by its weight, after any standardising
    #[arg(long, value_name = "FILE")]
    pub(super) x_weights: Option<PathBuf>,
    /// The same for y
    #[arg(long, value_name = "FILE")]
    pub(super) y_weights: Option<PathBuf>,
    /// From 0, which maximises the covariance, to 1, which is canonical correlation analysis [default: 0]
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    whiten: Option<f64>,
    /// Keep only this many principal components of each side, as whitening needs on wide sides
    #[arg(long, value_name = "N")]
    pca: Option<usize>,
    /// Rotate the modes, so that each loads on few columns
    #[arg(long, value_name = "HOW", value_parser = PossibleValuesParser::new(["varimax"]).map(|_| Rotation::Varimax))]
    rotate: Option<Rotation>,
    /// Take a number such as -999 as data, even if it lies far outside the rest of its column
    #[arg(long)]
    pub(super) keep_fill_values: bool,
}

fn lags(text: &str) -> Result<RangeInclusive<i32>, &'static str> {
    let ends = text.split_once("..");
    let range = ends.and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    (range.filter(|range| !range.is_empty()))
        .ok_or("give the first lag and the last, such as -6..6")
}

impl AnalysisArgs {
    /// `analysis` with each option that was given, but for `--patterns`.
    pub(super) fn apply(&self, analysis: Analysis, pairs: &mut Pairs) -> Result<Analysis> {
        let mut analysis = given!(
            analysis,
            self,
            permutations,
            block,
            period,
            lags,
            whiten,
            pca,
            rotate
        );
        if self.detrend {
            analysis = analysis.detrend(true);
        }
        if self.keep_fill_values {
            analysis = analysis.keep_fill_values(true);
        }
        if let Some(path) = &self.x_weights {
            analysis = analysis.x_weights(pairs.weights(Side::X, &files::input(path))?);
        }
        if let Some(path) = &self.y_weights {
            analysis = analysis.y_weights(pairs.weights(Side::Y, &files::input(path))?);
        }
        Ok(analysis)
    }
}
