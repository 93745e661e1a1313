use std::path::PathBuf;

use same_file::Handle;

use super::results::ResultArgs;
use crate::{
    failure::{Failure, Result},
    files,
};

/// Join models that were fitted on different rows
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The result is that of one fit on all the rows, with the scaling, settings and hidden layers that the shards share.

Examples:
  ferrelm fit north.csv --resumable -o north.model
  ferrelm fit south.csv --like north.model --resumable -o south.model
  ferrelm merge north.model south.model -o all.model")]
pub(crate) struct Args {
    /// The shards
    #[arg(required = true, num_args = 2.., value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    results: ResultArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let mut seen = std::collections::HashSet::new();
        let mut is_repeated = |path: &&PathBuf| {
            files::regular_file(path, Handle::stdin).is_some_and(|file| !seen.insert(file))
        };
        if let Some(path) = self.models.iter().find(&mut is_repeated) {
            return Err(Failure::usage(format!(
                "{} is given twice, so its rows would count twice",
                path.display()
            )));
        }
        let shards: Vec<_> = self.models.iter().map(PathBuf::as_path).collect();
        files::check_paths(&shards, &[self.results.plot()])?;
        let results = self.results.open(&[], &Some(self.output.clone()))?;
        let mut merged = files::model(&self.models[0])?;
        for path in &self.models[1..] {
            let pair = format!(
                "cannot merge {} with {}",
                path.display(),
                self.models[0].display()
            );
            merged = merged
                .merge(&files::model(path)?)
                .map_err(|error| Failure::from(error).within(&pair))?;
        }
        results.of_model(&merged, None)
    }
}
