//! `explain` against LightGBM's `pred_contrib`. `xtask/bench/explain.py` does the work.

use std::path::PathBuf;

use experiments::Result;
use launcher::{command, finish};

use super::page::Section;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Tables with the target last, each named NAME-train.csv and with a NAME-test.csv beside it
    #[arg(required = true)]
    tables: Vec<PathBuf>,
    /// A Python that has pandas and lightgbm
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// The command to time [default: a new release build]
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    if options.binary.is_none() {
        finish(command(env!("CARGO")).args(["build", "--release", "--package", "ferrelm-cli"]))?;
    }
    let binary = options
        .binary
        .unwrap_or_else(|| crate::root().join("target/release/ferrelm"));
    let mut section = Section::default();
    section.header(&[
        "table",
        "columns",
        "rules",
        "default",
        "`--fast`",
        "LightGBM's leaves",
        "`pred_contrib`",
    ]);
    for table in options.tables {
        let mut script = command(&options.python);
        script.arg("xtask/bench/explain.py");
        script.args([std::path::absolute(&binary)?, std::path::absolute(table)?]);
        let output = script.stderr(std::process::Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err("xtask/bench/explain.py failed".into());
        }
        section.row(&Vec::from_iter(
            String::from_utf8(output.stdout)?
                .trim()
                .split('\t')
                .map(String::from),
        ));
    }
    section.publish("docs/explain.md", "explain")
}
