//! Each case runs in a process of its own, whose peak resident memory is read as the rows go by.

use std::process::Stdio;

use csvd::{CrossSvd, Matrix, Method};
use experiments::Result;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::measure::{resident, this_program};
use super::page::Section;

const MODES: usize = 5;
const BATCH_ROWS: usize = 100;

/// The method, the columns of x and of y, and the row counts at which to look.
const CASES: [(Method, usize, usize, &[usize]); 4] = [
    (Method::Exact, 256, 128, &[10_000, 100_000, 1_000_000]),
    (Method::Track, 512, 256, &[10_000, 100_000, 1_000_000]),
    (Method::Track, 20_000, 20_000, &[1_000, 10_000]),
    (Method::Auto, 20_000, 20_000, &[500, 10_000]),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only this case, from 0, in this process
    #[arg(long)]
    case: Option<usize>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    if let Some(case) = options.case {
        let &(method, m, n, stops) = CASES.get(case).ok_or("there is no such case")?;
        return measure(method, m, n, stops);
    }
    let mut section = Section::default();
    section.header(&["method", "route", "columns", "rows", "peak MB"]);
    for case in 0..CASES.len() {
        let mut command = this_program(2)?;
        let output = command
            .args(["svd-memory", "--case", &case.to_string()])
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(format!("case {case} failed").into());
        }
        section.line(String::from_utf8(output.stdout)?.trim_end());
    }
    section.publish("docs/svd.md", "svd-memory")
}

fn measure(method: Method, m: usize, n: usize, stops: &[usize]) -> Result<()> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut state = CrossSvd::params().modes(MODES).method(method).start(m, n)?;
    let (mut x, mut y) = (Matrix::zeros(BATCH_ROWS, m), Matrix::zeros(BATCH_ROWS, n));
    for &stop in stops {
        while state.n_rows() < stop as u64 {
            for i in 0..BATCH_ROWS {
                let shared: [f64; MODES] = random.random();
                for row in [x.row_mut(i), y.row_mut(i)] {
                    row.iter_mut()
                        .zip(shared.iter().cycle())
                        .for_each(|(cell, shared)| {
                            *cell = shared + f64::from(random.random::<f32>())
                        });
                }
            }
            state.update(&x, &y)?;
        }
        let route = state.triplets()?.route();
        println!(
            "| {method:?} | {route:?} | {m} x {n} | {stop} | {:.0} |",
            resident("VmHWM")? / 1e6
        );
    }
    Ok(())
}
