//! How often the permutation test finds a mode between unrelated sides, and between related ones.

use csvd::{Analysis, CrossSvd, Matrix};
use linalg_core::parallel::Parallel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::stats::median;
use crate::{Context, Findings, Result, Table};

const TRIALS: u64 = 1000;
const SHUFFLES: usize = 99;

/// The options, the rows, each side's columns, and the autocorrelation.
type Case = (&'static str, fn(Analysis) -> Analysis, usize, usize, f64);

const CASES: [Case; 13] = [
    ("", |a| a, 100, 5, 0.0),
    ("--block 1", |a| a.block(1), 100, 5, 0.0),
    ("", |a| a, 30, 200, 0.0),
    ("", |a| a, 50, 5, 0.5),
    ("", |a| a, 50, 200, 0.8),
    ("--whiten 1", |a| a.whiten(1.0), 200, 5, 0.5),
    (
        "--detrend --period 12",
        |a| a.detrend(true).period(12),
        240,
        10,
        0.5,
    ),
    ("", |a| a, 600, 5, -0.5),
    ("", |a| a, 600, 5, 0.5),
    ("", |a| a, 600, 5, 0.8),
    ("--block 1", |a| a.block(1), 600, 5, 0.8),
    ("", |a| a, 600, 5, 0.95),
    ("", |a| a, 600, 5, 0.99),
];

/// Independent AR(1) columns, stationary from the first row.
fn red_noise(rows: usize, cols: usize, memory: f64, random: &mut ChaCha8Rng) -> Matrix {
    let mut noise = Matrix::from_fn(rows, cols, |_, _| random.sample(StandardNormal));
    for (i, j) in (1..rows).flat_map(|i| (0..cols).map(move |j| (i, j))) {
        noise[(i, j)] = memory * noise[(i - 1, j)] + (1.0 - memory * memory).sqrt() * noise[(i, j)];
    }
    noise
}

pub(super) fn run(_: &Context) -> Result<Findings> {
    let mut table = Table::new([
        "rows",
        "columns",
        "autocorrelation",
        "options",
        "median block",
        "false alarms",
        "real modes found",
    ]);
    let mut rates = Vec::new();
    for (options, apply, rows, cols, memory) in CASES {
        // The share of trials with p <= 0.05, and their median block.
        let trials = |share: f64| -> Result<(f64, f64)> {
            let trial = |seed: u64| {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                let [x, y, shared] =
                    [cols, cols, 1].map(|n| red_noise(rows, n, memory, &mut random));
                let [x, y] = [x, y].map(|own| {
                    Matrix::from_fn(rows, cols, |i, j| own[(i, j)] + share * shared[(i, 0)])
                });
                let params = CrossSvd::params().modes(1).seed(seed);
                apply(Analysis::new(params).permutations(SHUFFLES)).fit(&x, &y)
            };
            let found = (0..TRIALS).par_try(trial)?;
            let first = found.iter().filter_map(|found| Some(found.p_values()?[0]));
            Ok((
                100.0 * first.filter(|&p| p <= 0.05).count() as f64 / TRIALS as f64,
                median(found.iter().filter_map(|found| Some(found.block()? as f64))),
            ))
        };
        let ((alarms, block), (power, _)) = (trials(0.0)?, trials(0.5)?);
        table.row([
            rows.to_string(),
            format!("{cols} x {cols}"),
            memory.to_string(),
            options.into(),
            block.to_string(),
            format!("{alarms:.1}%"),
            format!("{power:.0}%"),
        ]);
        rates.extend((!options.contains("--block")).then_some(alarms));
    }
    let mut findings = Findings::default();
    findings.table(
        "rates",
        format!(
            "The share of {TRIALS} pairs of AR(1) sides whose first mode has p <= 0.05, by {SHUFFLES} shuffles. At 5% its standard error is 0.7%. \
             For a real mode, half of one more such series is added to every column."
        ),
        table,
    );
    findings.claim(
        "With the blocks that it chooses, the permutation test raises at most 5% false alarms (our claim)",
        rates.iter().map(|rate| *rate <= 7.1),
        format!("No rate may be over three standard errors above 5%; they are {rates:.1?}."),
    );
    Ok(findings)
}
