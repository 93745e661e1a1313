//! `transform` and `predict`, for an svd model.

use ferrelm::{
    ModelFile,
    svd::{Side, SvdModel},
    table::{Input, ReadOptions, Reader},
};

use crate::kept::Kept;
use crate::{
    failure::{Failure, Result},
    files::CsvArgs,
    terminal::{self, counted},
};

/// What is written for each row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wanted {
    /// A column for each mode.
    Scores(Side),
    /// The columns of y, from those of x.
    Prediction,
}

#[derive(Debug, clap::Args)]
pub(crate) struct StartArg {
    /// For an svd model that removed a trend or a cycle: the rows from the first that was fitted to the first of DATA
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = None)]
    start: Option<i64>,
}

impl StartArg {
    /// Refuses the option, for a model that has no use for it.
    pub(crate) fn refuse(&self) -> Result {
        self.start.map_or(Ok(()), |_| {
            Err(
                Failure::usage("--start is for an svd model that removed a trend or a cycle")
                    .help("leave it out"),
            )
        })
    }
}

pub(crate) fn apply(
    file: &ModelFile,
    (input, options): (&Input, &ReadOptions),
    wanted: Wanted,
    (keep, start): (&[String], &StartArg),
    out: &CsvArgs,
) -> Result {
    let model = SvdModel::try_from(file)?;
    let modes = 1..=model.triplets().values().len();
    let (side, names) = match wanted {
        Wanted::Scores(side) => (side, modes.map(|mode| format!("mode_{mode}")).collect()),
        Wanted::Prediction => (Side::X, model.names(Side::Y).to_vec()),
    };
    let mut reader = Reader::open(input, &model.read_options(side, options))?;
    let mut scorer = model.scorer(side, reader.header())?;
    if model.state().analysis().options().baseline().is_none() {
        start.refuse()?;
    } else if let Some(position) = start.start {
        scorer = scorer.starting_at(position);
    } else if scorer.key_column().is_none() {
        terminal::notes([
            "the model removed a trend or a cycle, so the rows are taken to start where its own did; for later rows pass --start N",
        ]);
    }
    let kept = Kept::find(reader.header(), keep)?;
    scorer.prepare(&mut reader, &Vec::from_iter(kept.columns()));
    out.write(|csv| {
        kept.write_header(csv, reader.header(), &names)?;
        while let Some(frame) = reader.next_frame()? {
            let values = match wanted {
                Wanted::Scores(_) => scorer.transform(&frame),
                Wanted::Prediction => scorer.predict(&frame),
            }?;
            for (row, values) in values.iter_rows().enumerate() {
                kept.write(csv, &frame, row)?;
                values.iter().try_for_each(|&value| match value.is_nan() {
                    true => csv.text(""),
                    false => csv.number(value),
                })?;
                csv.end_row()?;
            }
            csv.flush()?;
        }
        Ok(())
    })?;
    terminal::notes(reader.notes());
    terminal::notes((scorer.n_unplaced() > 0).then(|| {
        format!(
            "left {} empty: the model's trend or cycle has no place for their keys; for later rows in order, pass --start N",
            counted(scorer.n_unplaced() as usize, "row")
        )
    }));
    Ok(())
}
