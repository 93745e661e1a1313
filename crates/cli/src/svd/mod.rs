//! The `svd` command, and what the other commands do with its models.

mod analysis_args;
mod apply;
mod args;
mod figure;
mod grid;
mod live;
mod report;
mod run;

use std::path::Path;

pub(crate) use apply::{StartArg, Wanted, apply};
pub(crate) use args::{Args, sides};
use ferrelm::{
    ModelFile, OutputFile,
    csvd::CrossSvd,
    datasets,
    svd::{Pairing, Pairs, SvdModel},
    table::ReadOptions,
};

use crate::failure::Result;
use crate::files;

pub(crate) fn inspect(file: &ModelFile, json: bool) -> Result {
    let model = SvdModel::try_from(file)?;
    files::print(if json {
        report::json(&model, report::has_patterns(&model)).to_string()
    } else {
        report::summary(&model, report::has_patterns(&model))
    })
}

/// Shows what the left and right halves of the embedded digits share.
pub(crate) fn demo(plot: &Path) -> Result {
    let half = |from: usize| {
        (0..8).flat_map(move |row| (from..from + 4).map(move |col| format!("pixel_{row}_{col}")))
    };
    let mut pairs = Pairs::open(
        &datasets::digits(),
        None,
        &ReadOptions::new(),
        &Pairing::new().x(half(0)).y(half(4)),
    )?;
    let model = pairs.fit(CrossSvd::params())?;
    OutputFile::write(plot, figure::digit_halves(model.triplets()).to_svg())?;
    files::print(
        "\nWhat `ferrelm svd` finds in the left half (x) and the right half (y) of each digit:\n",
    )?;
    files::print(report::summary(&model, false))?;
    files::print(format_args!("\nThe plot is in {}", plot.display()))
}
