//! ferrelm and its peers in turn, on the same arrays and threads.

pub(super) mod ours;

use std::process::Command;

use experiments::Result;
use ferrelm::elm::Precision::{self, F64, Mixed};

use super::inputs::{Inputs, THREADS, python};
use super::measure::{Reading, this_program};
use super::page::Section;

struct Case {
    work: &'static str,
    data: &'static str,
    title: &'static str,
    peer: &'static str,
    /// Ours, with the peer's type and the speed-up that we aim at.
    variants: &'static [(Precision, &'static str, f64)],
    /// The arithmetic of the matrix products, with a Gram matrix counted as one triangle.
    flops: Option<f64>,
}

const fn elm_flops(rows: f64, inputs: f64, neurons: f64, outputs: f64) -> f64 {
    rows * neurons * (2.0 * inputs + neurons + 2.0 * outputs)
}

const fn ncelm_flops(rows: f64, inputs: f64, neurons: f64, outputs: f64) -> f64 {
    25.0 * (elm_flops(rows, inputs, neurons, outputs) + 10.0 * 4.0 * rows * neurons * outputs)
}

/// The side of the square matrices whose product, by numpy, is the machine's peak.
const PEAK_SIDE: f64 = 3072.0;

#[rustfmt::skip]
const CASES: [Case; 9] = [
    Case { work: "ncelm-qsar", data: "qsar-biodegradation", title: "NCELM, qsar, 25 x 50, 10 Picard steps", peer: "numpy",
        variants: &[(F64, "float64", 8.0)], flops: Some(ncelm_flops(1055.0, 41.0, 50.0, 2.0)) },
    Case { work: "ncelm-letter", data: "letter", title: "NCELM, letter, 25 x 200, 10 Picard steps", peer: "numpy",
        variants: &[(F64, "float64", 2.5), (Mixed, "float64", 4.0)], flops: Some(ncelm_flops(2e4, 16.0, 200.0, 26.0)) },
    Case { work: "elm-letter", data: "letter", title: "ELM, letter, 1,000 sigmoid", peer: "scikit-elm",
        variants: &[(F64, "float64", 1.5), (Mixed, "float32", 1.5)], flops: Some(elm_flops(2e4, 16.0, 1000.0, 26.0)) },
    Case { work: "elm-fashion", data: "fashion", title: "ELM, Fashion-MNIST, 2,000 sigmoid", peer: "scikit-elm",
        variants: &[(F64, "float64", 1.25), (Mixed, "float32", 1.25)], flops: Some(elm_flops(6e4, 784.0, 2000.0, 10.0)) },
    Case { work: "predict-all", data: "letter", title: "Predict letter, 1,000 neurons, all rows", peer: "hpelm",
        variants: &[(F64, "float64", 3.0)], flops: Some(2.0 * 2e4 * 1000.0 * (16.0 + 26.0)) },
    Case { work: "predict-one", data: "letter", title: "Predict one row of those", peer: "hpelm",
        variants: &[(F64, "float64", 3.0)], flops: None },
    Case { work: "svd-exact", data: "narrow", title: "Exact SVD, 100,000 rows, 256 x 128", peer: "PLSSVD",
        variants: &[(F64, "float64", 4.0)], flops: Some(2.0 * 1e5 * 256.0 * 128.0) },
    Case { work: "svd-track", data: "wide", title: "Tracked SVD, 20,000 rows, 2,048 x 1,024, k = 5", peer: "PLSSVD",
        variants: &[(F64, "float64", 5.0)], flops: None },
    Case { work: "csv", data: "numbers", title: "Read a CSV of 1,000,000 x 20 numbers", peer: "pandas",
        variants: &[(F64, "float64", 2.0)], flops: None },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the works whose names start with this, and leave the docs as they are
    only: Option<String>,
    /// How often each side runs
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[command(flatten)]
    inputs: Inputs,
}

fn peer(work: &str, dtype: &str) -> Result<Command> {
    let mut command = python("peers.py")?;
    command.args([work, dtype]);
    Ok(command)
}

pub(crate) fn run(options: Options) -> Result<()> {
    let mut section = Section::default();
    let mut products = [peer("peak", "float64")?, peer("peak", "float32")?];
    products.iter_mut().for_each(|command| _ = command.arg("."));
    let peaks: Vec<f64> = Reading::in_turn(&mut products, options.rounds)?
        .iter()
        .map(|reading| 2.0 * PEAK_SIDE.powi(3) / reading.seconds)
        .collect();
    section.line(format!(
        "The peak was {:.0} GFLOP/s in f64 and {:.0} in f32.\n",
        peaks[0] / 1e9,
        peaks[1] / 1e9
    ));
    section.header(&[
        "work",
        "ferrelm",
        "peer",
        "speed-up",
        "aim",
        "of peak",
        "MB, ours / peer",
        "score, ours / peer",
    ]);
    for case in CASES
        .iter()
        .filter(|case| case.work.starts_with(options.only.as_deref().unwrap_or("")))
    {
        let folder = options.inputs.arrays(case.data)?;
        for &(precision, dtype, aim) in case.variants {
            let mut commands = [this_program(THREADS)?, peer(case.work, dtype)?];
            commands[0].args(["work", case.work, &precision.to_string()]);
            commands
                .iter_mut()
                .for_each(|command| _ = command.arg(&folder));
            let readings = Reading::in_turn(&mut commands, options.rounds)?;
            let (ours, theirs, peak) = (
                readings[0],
                readings[1],
                peaks[usize::from(precision == Mixed)],
            );
            let ratio = theirs.seconds / ours.seconds;
            let limit = case.flops.map(|flops| theirs.seconds * peak / flops);
            section.row(&[
                format!(
                    "{}{}",
                    case.title,
                    if precision == Mixed { ", mixed" } else { "" }
                ),
                ours.time(),
                format!(
                    "{}{}, {}",
                    case.peer,
                    if dtype == "float32" { " f32" } else { "" },
                    theirs.time()
                ),
                format!("{ratio:.2}"),
                match limit {
                    _ if ratio >= aim => aim.to_string(),
                    Some(limit) if limit < aim => format!("limit {limit:.1}"),
                    _ => format!("{aim}, **missed**"),
                },
                case.flops.map_or_else(String::new, |flops| {
                    format!("{:.0}%", 100.0 * flops / ours.seconds / peak)
                }),
                format!("{} / {}", ours.megabytes(), theirs.megabytes()),
                format!("{:.3} / {:.3}", ours.score, theirs.score),
            ]);
        }
    }
    if options.only.is_none() {
        section.publish("docs/speed.md", "speed")
    } else {
        Ok(())
    }
}
