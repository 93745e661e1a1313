//! The number of maps that each solver needs, against the coupling.

use ferrelm_plot::{Figure, Panel, Series};
use linalg_core::parallel::Parallel;
use linalg_core::{axpy, norm};
use ncelm::{Fit, Penalty, Problem, Silent, Solver};

use super::{Data, l1_steps};
use crate::stats::{median, median_line};
use crate::{Context, Findings, Result};

const SEEDS: u64 = 5;
const COUPLINGS: [f64; 12] = [
    0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1.5, 3.0, 10.0, 30.0, 100.0, 300.0,
];
const NAMES: [&str; 3] = ["Picard", "accelerated", "accelerated, warm-started"];

/// A fit at each coupling, for each of [`NAMES`].
fn sweeps(context: &Context, data: &Data, seed: u64) -> Result<[Vec<Fit>; 3]> {
    let params = |solver| context.paper_params(seed).solver(solver).max_iter(500);
    let cold = |solver| {
        COUPLINGS
            .iter()
            .map(|&kappa| params(solver).coupling(kappa).fit(&data.x, &data.y))
            .collect::<ncelm::Result<_>>()
    };
    let warm = Problem::new(&params(Solver::Accelerated), &mut data.block()?, &Silent)?
        .path(COUPLINGS.map(Penalty::Coupling), &Silent)?;
    Ok([cold(Solver::Picard)?, cold(Solver::Accelerated)?, warm])
}

fn maps(fit: &Fit) -> f64 {
    if fit.report().converged() {
        fit.report().iterations() as f64
    } else {
        f64::NAN
    }
}

fn relative_distance(a: &Fit, b: &Fit) -> f64 {
    let [a, b] = [a, b].map(|fit| fit.model().ensemble().weights().as_slice());
    let mut difference = a.to_vec();
    axpy(-1.0, b, &mut difference);
    norm(&difference) / norm(b)
}

fn curves(context: &Context, data: &Data) -> Result<Figure> {
    let mut figure = Figure::new(format!(
        "NCELM on {}: the paper's Picard iteration and the default solver",
        data.name
    ))
    .panel_size(300, 280);
    for kappa in [0.5, 3.0, 30.0] {
        let mut panel = Panel::new(format!("coupling {kappa}"))
            .axes("applications of the map", "L1 norm of T(B) − B")
            .log_y()
            .y_range(1e-9, 1e3);
        for (solver, name) in [Solver::Picard, Solver::Accelerated].into_iter().zip(NAMES) {
            let fit = context
                .paper_params(0)
                .solver(solver)
                .coupling(kappa)
                .tol(0.0)
                .max_iter(70)
                .fit(&data.x, &data.y)?;
            let mut steps = l1_steps(fit.report());
            steps.truncate(
                steps
                    .iter()
                    .position(|step| step.1 < 1e-9)
                    .map_or(usize::MAX, |last| last + 1),
            );
            panel = panel.series(Series::line(name, steps)).x_range(0.0, 70.0);
        }
        figure = figure.panel(panel);
    }
    Ok(figure)
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (data, mut findings) = (Data::of_paper(context)?, Findings::default());
    data.introduce(&mut findings);
    findings.note(
        "The coupling kappa is lambda without its units: lambda = C kappa (1 + kappa)² / mean |F0|², where F0 is the plain average. \
         Both solvers seek the fixed point of the same map, to a relative residual of 1e-9, with at most 500 applications.",
    );
    findings.figure("curves", "Seed 0.", curves(context, &data)?);

    let runs: Vec<[Vec<Fit>; 3]> = (0..SEEDS).par_try(|seed| sweeps(context, &data, seed))?;
    let counts = |solver: usize, at: usize| {
        runs.iter()
            .map(|run| maps(&run[solver][at]))
            .collect::<Vec<_>>()
    };
    let mut panel = Panel::new("")
        .axes("coupling", "applications of the map")
        .log_x()
        .log_y();
    for (solver, name) in NAMES.into_iter().enumerate() {
        let samples: Vec<_> = COUPLINGS
            .iter()
            .enumerate()
            .map(|(at, &kappa)| (kappa, counts(solver, at)))
            .collect();
        panel = panel.series(median_line(name, &samples).markers());
    }
    let caption = format!(
        "Medians and quartiles of {SEEDS} seeds. A point is missing where the solver does not converge."
    );
    findings.figure(
        "maps",
        caption,
        Figure::new(format!("Work to converge on {}", data.name)).panel(panel),
    );

    let converged = |solver: usize| {
        runs.iter()
            .flat_map(move |run| &run[solver])
            .map(|fit| fit.report().converged())
    };
    let told = |at: usize| format!("{:.0} at {}", median(counts(1, at)), COUPLINGS[at]);
    findings.claim(
        "Not in the paper: the accelerated solver converges at every coupling",
        converged(1).chain(converged(2)),
        format!(
            "It converges in {} of {} runs, and Picard in {}. Median applications: {}.",
            converged(1).filter(|&yes| yes).count(),
            converged(1).count(),
            converged(0).filter(|&yes| yes).count(),
            [3, 7, 9, 11].map(told).join(", ")
        ),
    );
    let pairs = runs
        .iter()
        .flat_map(|[picard, cold, warm]| picard.iter().zip(cold).chain(warm.iter().zip(cold)));
    let distances: Vec<f64> = pairs
        .filter(|(a, b)| a.report().converged() && b.report().converged())
        .map(|(a, b)| relative_distance(a, b))
        .collect();
    findings.claim(
        "There is one fixed point, whatever the start (Theorem 3.1)",
        distances.iter().map(|&distance| distance < 1e-6),
        format!(
            "In {} pairs of converged runs with different starts and solvers the weights differ by at most {:.0e}, relatively. That is \
             evidence, not proof.",
            distances.len(),
            distances.iter().copied().fold(0.0, f64::max)
        ),
    );
    Ok(findings)
}
