//! How often the permutation test finds a mode between unrelated sides.

use csvd::{Analysis, Caution, CrossSvd, Matrix};
use linalg_core::parallel::Parallel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::{Context, Findings, Result, Table};

const TRIALS: u64 = 1000;
const SHUFFLES: usize = 99;

/// The options, the rows, each side's columns, the autocorrelation, and whether the test is meant for that.
type Case = (
    &'static str,
    fn(Analysis) -> Analysis,
    usize,
    usize,
    f64,
    bool,
);

const CASES: [Case; 9] = [
    ("none", |a| a, 100, 5, 0.0, true),
    ("none", |a| a, 30, 200, 0.0, true),
    ("--whiten 1", |a| a.whiten(1.0), 100, 5, 0.0, true),
    (
        "--detrend --period 12",
        |a| a.detrend(true).period(12),
        120,
        10,
        0.0,
        true,
    ),
    ("none", |a| a, 600, 5, 0.5, false),
    ("--block 12", |a| a.block(12), 600, 5, 0.5, true),
    ("none", |a| a, 600, 5, 0.8, false),
    ("--block 10", |a| a.block(10), 600, 5, 0.8, false),
    ("--block 50", |a| a.block(50), 600, 5, 0.8, true),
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
        "false alarms",
        "told to lengthen the blocks",
    ]);
    let mut rates = Vec::new();
    for (options, apply, rows, cols, memory, is_meant) in CASES {
        let trial = |seed: u64| -> Result<[bool; 2]> {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let [x, y] = [(); 2].map(|()| red_noise(rows, cols, memory, &mut random));
            let analysis =
                Analysis::new(CrossSvd::params().modes(1).seed(seed)).permutations(SHUFFLES);
            let found = apply(analysis).fit(&x, &y)?;
            let is_told = found
                .cautions()
                .iter()
                .any(|caution| matches!(caution, Caution::ShortBlocks { .. }));
            Ok([found.p_values().is_some_and(|p| p[0] <= 0.05), is_told])
        };
        let trials: Vec<[bool; 2]> = (0..TRIALS).par_try(trial)?;
        let [alarms, told] = [0, 1]
            .map(|i| 100.0 * trials.iter().filter(|trial| trial[i]).count() as f64 / TRIALS as f64);
        table.row([
            rows.to_string(),
            format!("{cols} x {cols}"),
            memory.to_string(),
            options.into(),
            format!("{alarms:.1}%"),
            format!("{told:.0}%"),
        ]);
        rates.extend(is_meant.then_some(alarms));
    }
    let mut findings = Findings::default();
    findings.table(
        "rates",
        format!("The share of {TRIALS} pairs of unrelated AR(1) sides whose first mode has p <= 0.05, by {SHUFFLES} shuffles. Its standard error is 0.7%."),
        table,
    );
    findings.claim(
        "The permutation test raises 5% false alarms, given blocks that outlast the autocorrelation (our claim)",
        rates.iter().map(|rate| (rate - 5.0).abs() <= 2.1),
        format!("Each rate must be within three standard errors of 5%; they are {rates:.1?}."),
    );
    Ok(findings)
}
