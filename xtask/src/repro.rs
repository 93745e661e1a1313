use std::path::PathBuf;
use std::time::Instant;

use experiments::{Context, Experiment, Report, Result};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// One experiment, or the start of several names, such as `svd` [default: all]
    name: Option<String>,
    /// A folder of data sets; without it, the embedded data are used
    #[arg(long, value_name = "DIR", env = "FERRELM_DATA")]
    data: Option<PathBuf>,
    /// Where to write [default: target/repro]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// List the experiments and stop
    #[arg(long)]
    list: bool,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let all = experiments::all();
    let wanted = options.name.unwrap_or_default();
    let chosen: Vec<&Experiment> = all
        .iter()
        .filter(|experiment| experiment.name.starts_with(&wanted))
        .collect();
    if chosen.is_empty() {
        let names: Vec<&str> = all.iter().map(|experiment| experiment.name).collect();
        return Err(format!(
            "no experiment is called {wanted:?}; there are {}",
            names.join(", ")
        )
        .into());
    }
    if options.list {
        chosen
            .iter()
            .for_each(|experiment| println!("{:<20} {}", experiment.name, experiment.title));
        return Ok(());
    }
    let context = Context {
        data: options.data.filter(|data| !data.as_os_str().is_empty()),
        ..Context::default()
    };
    if let Some(data) = context.data.as_ref().filter(|data| !data.exists()) {
        return Err(format!("{}: no such folder of data", data.display()).into());
    }
    let mut report = Report::create(
        options
            .out
            .unwrap_or_else(|| crate::root().join("target/repro")),
    )?;
    for experiment in chosen {
        let start = Instant::now();
        let findings =
            (experiment.run)(&context).map_err(|error| format!("{}: {error}", experiment.name))?;
        println!(
            "{} ({:.1} s)",
            experiment.name,
            start.elapsed().as_secs_f64()
        );
        for claim in findings.claims() {
            println!("  {:<8} {}", claim.verdict.word(), claim.statement);
        }
        report.add(experiment, &findings)?;
    }
    println!("report: {}", report.finish()?.display());
    Ok(())
}
