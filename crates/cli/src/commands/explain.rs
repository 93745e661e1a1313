use std::{collections::HashSet, io::Write, path::PathBuf};

use ferrelm::table::advice::quoted;
use ferrelm::{
    ExplainOptions, Explainer, Model,
    learn::Effort,
    table::{CsvWriter, Task},
};

use crate::kept::Kept;
use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    table_args::ReadArgs,
    terminal,
};

/// With more columns than this, a reason's value is the number as it was read, and not as it was typed.
const MOST_SPELLED: usize = 1000;

/// Split each row's prediction into a base and a contribution of each column, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "\
total is the predicted number, or the probability of the positive class (of more than two, the
predicted class). base is its mean on the background: 100 rows that are spread as those of training.

Examples:
  ferrelm explain sales.model new.csv --keep id -o why.csv
  ferrelm explain loans.model new.csv --top 4 --adverse
  ferrelm explain loans.model new.csv --background approved.csv")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// Write only the K largest reasons of each row, with the cells' values
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// With --top, only the reasons that raise the prediction, or the positive class's probability
    #[arg(long, requires = "top")]
    adverse: bool,
    /// Columns of DATA to copy before the explanations
    #[arg(long, value_name = "COL,...")]
    keep: Vec<String>,
    /// The class whose probability is explained [default: the rarer of two, or the predicted one]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Of several targets, the one to explain [default: the first]
    #[arg(long, value_name = "COL", conflicts_with = "positive")]
    target: Option<String>,
    /// Compare with up to 100 random rows of this table
    #[arg(long, value_name = "FILE")]
    background: Option<PathBuf>,
    /// Bring the contributions within about 1.5% of their Shapley values, and not 5%; it takes about 10 times as long
    #[arg(long)]
    thorough: bool,
    /// Work them out from the neurons alone: many times faster, and up to 50% off where columns interact
    #[arg(long, conflicts_with = "thorough")]
    fast: bool,
    #[command(flatten)]
    csv: CsvArgs,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let inputs = [&self.model, &self.data]
            .into_iter()
            .chain(&self.background);
        files::check_paths(
            &Vec::from_iter(inputs.map(|path| &**path)),
            &[&self.csv.output],
        )?;
        let model = files::model(&self.model)?.with_decision(self.positive.clone(), None)?;
        let mut batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        let kept = Kept::find(batches.header(), &self.keep)?;
        let sources = Vec::from_iter(model.encoder().bind(batches.header())?.sources());
        let shown = sources
            .iter()
            .copied()
            .filter(|_| self.top.is_some() && sources.len() <= MOST_SPELLED);
        kept.columns()
            .chain(shown)
            .for_each(|col| batches.keep_spelling(col));

        self.csv.write(|csv| {
            let explainer = self.explainer(&model)?;
            let (names, top) = (
                explainer.columns(),
                self.top.map(|count| {
                    (count as usize).min(if self.adverse {
                        MOST_SPELLED.max(sources.len())
                    } else {
                        sources.len()
                    })
                }),
            );
            let has_class = explainer.output().is_none();
            if self.adverse && has_class {
                return Err(Failure::usage(
                    "of more than two classes, --adverse needs to know the one that is adverse",
                )
                .help("pass --positive LABEL"));
            }
            let header =
                top.map_or_else(|| full_header(&names), |count| top_header(count, has_class));
            kept.write_header(csv, batches.header(), &header)?;
            let notes = explainer.try_for_each(batches, |frame, rows, why| {
                for (i, row) in rows.enumerate() {
                    kept.write(csv, frame, row)?;
                    if top.is_some() && has_class {
                        csv.text(&model.labels()[why.outputs()[i]])?;
                    }
                    csv.number(why.bases()[i])?;
                    match top {
                        None => (why.contributions().row(i).iter())
                            .try_for_each(|&it| csv.number(it))?,
                        Some(count) => {
                            let reasons = if self.adverse {
                                why.adverse(i, count)
                            } else {
                                why.top(i, count)
                            };
                            write_reasons(
                                csv,
                                why.contributions().row(i),
                                &reasons,
                                count,
                                |at| (names[at], frame.text(row, sources[at]).into_owned()),
                            )?;
                        }
                    }
                    csv.number(why.totals()[i])?;
                    csv.end_row()?;
                }
                Ok::<_, Failure>(csv.flush()?)
            })?;
            terminal::notes(notes);
            Ok(())
        })
    }

    fn explainer<'a>(&self, model: &'a Model) -> Result<Explainer<'a>> {
        let mut options = ExplainOptions::new().thorough(self.thorough);
        if self.fast {
            options = options.effort(Effort::Fast);
        }
        if let Some(path) = &self.background {
            options = options.background(files::data(path, &self.read, &self.memory));
        }
        let targets: Vec<&str> = model
            .encoder()
            .targets()
            .map(|target| target.name())
            .collect();
        match &self.target {
            Some(_) if model.task() == Task::Classify => {
                let failure = Failure::usage(
                    "--target chooses among numbers, and this model predicts classes",
                );
                return Err(failure.help("pass --positive LABEL"));
            }
            Some(name) => options = options.output(name),
            None => terminal::notes((targets.len() > 1).then(|| {
                format!(
                    "{} is explained; --target chooses another of the {} targets",
                    quoted(targets[0]),
                    targets.len()
                )
            })),
        }
        let explainer = model.explainer(options)?;
        terminal::notes(
            explainer
                .caution()
                .map(|it| format!("{it}; for real ones, pass --background FILE")),
        );
        if let Some(label) = explainer
            .output()
            .and_then(|class| model.labels().get(class))
        {
            terminal::notes([format!(
                "total is the probability of {label}",
                label = quoted(label)
            )]);
        }
        Ok(explainer)
    }
}

/// A column that is itself called `base` or `total` gets a suffix.
fn full_header(names: &[&str]) -> Vec<String> {
    let taken = HashSet::<&str>::from_iter(names.iter().copied());
    let heading = |&name: &&str| {
        let mut heading = name.to_owned();
        while ["base", "total"].contains(&&*heading) || heading != name && taken.contains(&*heading)
        {
            heading += "_contribution";
        }
        terminal::notes((heading != name).then(|| {
            format!(
                "column {name} is written as {heading}",
                name = quoted(name),
                heading = quoted(&heading)
            )
        }));
        heading
    };
    let headings = std::iter::once("base".into()).chain(names.iter().map(heading));
    headings.chain(["total".into()]).collect()
}

fn top_header(count: usize, has_class: bool) -> Vec<String> {
    let reasons =
        (1..=count).flat_map(|k| ["reason", "value", "contribution"].map(|it| format!("{it}_{k}")));
    let first = has_class
        .then_some("class")
        .into_iter()
        .chain(["base"])
        .map(String::from);
    first
        .chain(reasons)
        .chain(["others".into(), "total".into()])
        .collect()
}

/// Fills `count` places with the `reasons`. `cell` gives the name and the value of an input column.
fn write_reasons<'n>(
    csv: &mut CsvWriter<impl Write>,
    contributions: &[f64],
    reasons: &[usize],
    count: usize,
    cell: impl Fn(usize) -> (&'n str, String),
) -> std::io::Result<()> {
    let mut others = contributions.to_vec();
    for &at in reasons {
        let (name, value) = cell(at);
        csv.text(name)?;
        csv.text(&value)?;
        csv.number(std::mem::take(&mut others[at]))?;
    }
    (3 * reasons.len()..3 * count).try_for_each(|_| csv.text(""))?;
    csv.number(others.iter().sum())
}
