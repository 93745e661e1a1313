use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use ferrelm::{Model, ModelFile, ModelKind};

use super::{inspect_model, inspect_table};
use crate::{
    failure::Result,
    files,
    table_args::{ColumnArgs, ReadArgs},
};

/// Show what a model holds, or how a table is read
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ferrelm inspect sales.csv --target price
  ferrelm inspect sales.model --json")]
pub(crate) struct Args {
    /// A model file, or a table; - is a table on standard input
    #[arg(value_name = "MODEL|DATA")]
    path: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        if !is_model(&self.path) {
            return inspect_table::run(
                &files::input(&self.path),
                &self.read,
                &self.columns,
                self.json,
            );
        }
        let file = files::model_file(&self.path)?;
        if file.kind() == ModelKind::Svd {
            return crate::svd::inspect(&file, self.json);
        }
        inspect_model::run(&Model::try_from(&file)?, self.json)
    }
}

/// Only a regular file can be looked into and then read again.
fn is_model(path: &Path) -> bool {
    let mut start = [0; 8];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && ModelFile::has_magic(&start)
}
