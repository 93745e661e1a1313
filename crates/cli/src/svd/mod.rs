//! The `svd` command, and what the other commands do with its models.

mod args;
mod figure;
mod report;
mod run;

use std::path::Path;

pub(crate) use args::{Args, sides};
use ferrelm::{
    ModelFile, OutputFile,
    csvd::CrossSvd,
    datasets,
    svd::{Pairing, Pairs, Side, SvdModel},
    table::{Input, ReadOptions, Reader},
};

use crate::{failure::Result, files::CsvArgs, terminal};

pub(crate) fn inspect(file: &ModelFile, json: bool) -> Result {
    let model = SvdModel::try_from(file)?;
    terminal::print(if json {
        report::json(&model).to_string()
    } else {
        report::summary(&model)
    })
}

/// Writes the scores of each row, a column for each mode.
pub(crate) fn transform(
    file: &ModelFile,
    input: &Input,
    options: &ReadOptions,
    side: Option<Side>,
    out: &CsvArgs,
) -> Result {
    let (model, side) = (SvdModel::try_from(file)?, side.unwrap_or(Side::X));
    let mut reader = Reader::open(input, &model.read_options(side, options))?;
    let scorer = model.scorer(side, reader.header())?;
    out.write(|csv| {
        (1..=model.triplets().values().len())
            .try_for_each(|mode| csv.text(&format!("mode_{mode}")))?;
        csv.end_row()?;
        while let Some(frame) = reader.next_frame()? {
            for row in scorer.transform(&frame)?.iter_rows() {
                row.iter().try_for_each(|&score| {
                    if score.is_nan() {
                        csv.text("")
                    } else {
                        csv.number(score)
                    }
                })?;
                csv.end_row()?;
            }
            csv.flush()?;
        }
        Ok(())
    })?;
    terminal::notes(reader.notes());
    Ok(())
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
    terminal::print(
        "\nWhat `ferrelm svd` finds in the left half (x) and the right half (y) of each digit:\n",
    )?;
    terminal::print(report::summary(&model))?;
    terminal::print(format_args!("\nThe plot is in {}", plot.display()))
}
