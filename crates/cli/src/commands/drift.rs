use std::path::{Path, PathBuf};

use ferrelm::Drift;
use serde_json::json;

use crate::{
    failure::{Failure, Result},
    files::{self, MemoryArg},
    table_args::ReadArgs,
    terminal::{self, columns, counted},
};

/// Compare a table that needs no target with the rows of training
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Each column, and the prediction, gets its population stability index (PSI). A column has drifted
if it differs by enough to matter, and by more than chance or a season of training would explain.

Examples:
  ferrelm drift loans.model this-month.csv
  ferrelm drift loans.model this-month.csv --reference last-month.csv --json --fail")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// Compare with the rows of this table, and not with those of training
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    /// Exit with status 4 if a column has drifted
    #[arg(long)]
    fail: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let inputs = [&*self.model, &self.data]
            .into_iter()
            .chain(self.reference.as_deref());
        files::check_paths(&Vec::from_iter(inputs), &[])?;
        let model = files::model(&self.model)?;
        let open = |path: &Path| model.batches(files::data(path, &self.read, &self.memory));
        let drift = model.drift_on(
            open(&self.data)?,
            self.reference.as_deref().map(open).transpose()?,
        )?;
        terminal::notes(&drift.notes);
        let printed = if self.json {
            files::print(json!(drift))
        } else {
            files::print(text(&drift))
        };
        match drift.columns.iter().filter(|column| column.drifted).count() {
            count @ 1.. if self.fail => Err(Failure::drift(format!(
                "drift in {}",
                counted(count, "column")
            ))),
            _ => printed,
        }
    }
}

fn text(drift: &Drift) -> String {
    let mut ranked = Vec::from_iter(&drift.columns);
    ranked.sort_by(|a, b| b.drifted.cmp(&a.drifted).then(b.psi.total_cmp(&a.psi)));
    let head = [&counted(drift.rows, "row"), "PSI", "drifted", ""].map(String::from);
    let score = drift
        .score_psi
        .map(|psi| ["(prediction)", &format!("{psi:.3}"), "", ""].map(String::from));
    let rows = ranked.iter().map(|it| {
        let (verdict, finding) = (if it.drifted { "yes" } else { "no" }, it.finding.as_deref());
        [
            &it.name,
            &format!("{:.3}", it.psi),
            verdict,
            finding.unwrap_or(""),
        ]
        .map(String::from)
    });
    columns("<><<", std::iter::once(head).chain(score).chain(rows))
}
