//! What the penalty buys: held-out error and diversity along a path of couplings.

use ferrelm_plot::{Figure, Panel};
use linalg_core::parallel::Parallel;
use linalg_core::{axpy, dot, product};
use ncelm::{Ncelm, Penalty, Problem, Silent, Solver};

use super::{Data, LEARNERS, NEURONS};
use crate::stats::{median, median_line};
use crate::{Context, Findings, Result};

const SEEDS: u64 = 7;
const MOST_ROWS: usize = 5000;
const COUPLINGS: [f64; 10] = [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0];
const SHOWN: [&str; 3] = ["qsar-biodegradation", "letter", "concrete"];
const MEASURES: [&str; 2] = ["held-out error", "diversity"];

/// The learners' mean squared distance from the ensemble output, over its own square.
fn diversity(model: &Ncelm, data: &Data) -> Result<f64> {
    let ensemble = model.ensemble();
    let (hidden, output) = (
        ensemble.layer().transform(&data.x)?,
        ensemble.predict(&data.x)?,
    );
    let mut spread = 0.0;
    for neurons in (0..LEARNERS).map(|s| s * NEURONS..(s + 1) * NEURONS) {
        let share = product(
            hidden.view().cols(neurons.clone()),
            ensemble.weights().view().cols(neurons).t(),
        )?;
        let mut distance = output.as_slice().to_vec();
        axpy(-(LEARNERS as f64), share.as_slice(), &mut distance);
        spread += dot(&distance, &distance) / LEARNERS as f64;
    }
    Ok(spread / dot(output.as_slice(), output.as_slice()))
}

/// The [`MEASURES`] at each coupling.
fn path(context: &Context, data: &Data, seed: u64) -> Result<Vec<[f64; 2]>> {
    let split = data.split(MOST_ROWS, seed)?;
    let params = context
        .paper_params(seed)
        .solver(Solver::Accelerated)
        .tol(1e-4);
    let fits = Problem::new(&params, &mut split.train.block()?, &Silent)?
        .path(COUPLINGS.map(Penalty::Coupling), &Silent)?;
    fits.iter()
        .map(|fit| {
            Ok([
                split.test.error(&fit.model().predict(&split.test.x)?),
                diversity(fit.model(), &split.test)?,
            ])
        })
        .collect()
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (mut tables, mut findings) = (Data::all(context)?, Findings::default());
    tables.sort_by_key(|data| {
        SHOWN
            .iter()
            .position(|name| *name == data.name)
            .unwrap_or(SHOWN.len())
    });
    tables.truncate(SHOWN.len());
    findings.note(format!(
        "The settings of Figure 1, on {SEEDS} random splits of at most {MOST_ROWS} rows: 60% to fit and 20% to score. The error is the \
         share of wrong classes, or the RMSE in standard deviations of the target, after the outputs are rescaled. Diversity is the \
         learners' mean squared distance from the ensemble output F, over |F|². Picard iteration reaches only couplings below about 1."
    ));
    let seeds = |data: &Data| {
        (0..SEEDS)
            .par_map(|seed| path(context, data, seed))
            .collect()
    };
    let runs: Vec<Vec<Vec<[f64; 2]>>> = tables.iter().map(seeds).collect::<Result<_>>()?;
    let values = |table: usize, at: usize, measure: usize| {
        runs[table]
            .iter()
            .map(|run| run[at][measure])
            .collect::<Vec<_>>()
    };

    let mut figure = Figure::new("Accuracy and diversity against coupling")
        .columns(tables.len())
        .panel_size(340, 270);
    for (measure, label) in MEASURES.into_iter().enumerate() {
        for (table, data) in tables.iter().enumerate() {
            let samples: Vec<_> = COUPLINGS
                .iter()
                .enumerate()
                .map(|(at, &kappa)| (kappa, values(table, at, measure)))
                .collect();
            let panel = Panel::new(&data.name)
                .axes("coupling", label)
                .log_x()
                .v_line(1.0, "limit of Picard iteration");
            let panel = panel.series(median_line(label, &samples).markers());
            figure = figure.panel(if measure == 1 { panel.log_y() } else { panel });
        }
    }
    findings.figure("path", "Medians and quartiles.", figure);

    let medians = |table, measure| {
        (0..COUPLINGS.len())
            .map(|at| median(values(table, at, measure)))
            .collect::<Vec<_>>()
    };
    let told = |tell: &dyn Fn(usize) -> String| {
        (0..tables.len())
            .map(|t| format!("{}: {}", tables[t].name, tell(t)))
            .collect::<Vec<_>>()
            .join("; ")
    };
    findings.claim(
        "The penalty makes the learners more diverse (Section 2.2)",
        (0..tables.len()).map(|table| medians(table, 1).is_sorted()),
        format!(
            "The median diversity must rise at every step of the path. {}.",
            told(&|table| format!(
                "from {:.2} to {:.0}",
                medians(table, 1)[0],
                medians(table, 1)[COUPLINGS.len() - 1]
            ))
        ),
    );
    let best = |table| {
        medians(table, 0)
            .into_iter()
            .zip(COUPLINGS)
            .fold((f64::INFINITY, 0.0), |best, next| {
                if next.0 < best.0 { next } else { best }
            })
    };
    findings.claim(
        "Not in the paper: the best coupling lies beyond the reach of Picard iteration",
        (0..tables.len()).map(|table| best(table).1 > 1.0),
        format!(
            "Median error at the least coupling, and at the best. {}.",
            told(&|table| format!(
                "{:.3}, and {:.3} at {}",
                medians(table, 0)[0],
                best(table).0,
                best(table).1
            ))
        ),
    );
    Ok(findings)
}
