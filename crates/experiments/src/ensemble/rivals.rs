//! NCELM beside one ELM, a plain average, bagging and AdaBoost, all of the same total width.

use ferrelm_plot::{Figure, Panel, Series};
use linalg_core::parallel::Parallel;

use super::rivals_methods::{COUPLINGS, CS, METHODS, errors};
use super::{Data, LEARNERS, NEURONS};
use crate::{Context, Findings, Result, Table};

const SEEDS: u64 = 5;
const MOST_ROWS: usize = 5000;
/// Student's t for 95% on both sides, with `SEEDS - 1` degrees of freedom.
const T_95: f64 = 2.776;
const TABLES_IN_A_PANEL: usize = 5;

/// The mean and the standard deviation.
fn spread(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (
        mean,
        (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt(),
    )
}

fn figure(tables: &[Data], runs: &[Vec<[f64; 5]>]) -> Figure {
    let mut figure = Figure::new(format!(
        "Test error with {} neurons in all",
        LEARNERS * NEURONS
    ))
    .columns(1)
    .panel_size(900, 260);
    for (tables, runs) in tables
        .chunks(TABLES_IN_A_PANEL)
        .zip(runs.chunks(TABLES_IN_A_PANEL))
    {
        let mut panel = Panel::new("")
            .axes("", "error / that of the plain average")
            .x_categories(tables.iter().map(|data| &data.name))
            .h_line(1.0, "");
        for (method, name) in METHODS.into_iter().enumerate() {
            let relative = runs.iter().map(|runs| {
                let plain = spread(runs.iter().map(|run| run[1])).0;
                spread(runs.iter().map(|run| run[method] / plain))
            });
            let points = relative
                .clone()
                .enumerate()
                .map(|(table, (mean, _))| (table as f64 + 0.13 * (method as f64 - 2.0), mean));
            panel = panel.series(
                Series::points(name, points)
                    .band(relative.map(|(mean, deviation)| (mean - deviation, mean + deviation))),
            );
        }
        figure = figure.panel(panel);
    }
    figure
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (tables, mut findings) = (Data::all(context)?, Findings::default());
    findings.note(format!(
        "Every method has the same {LEARNERS} x {NEURONS} sigmoid neurons and an intercept; the one ELM joins them in one layer. Each of \
         {SEEDS} seeds draws the neurons and a split of at most {MOST_ROWS} rows: 60% to fit, 20% to choose C from {CS:?} and NCELM's \
         coupling from {COUPLINGS:?}, and 20% to score. AdaBoost is SAMME for classes and AdaBoost.R2 for numbers, by weighted least \
         squares. The paper makes no such comparison, and these are not the neurons that `ferrelm fit` draws by default."
    ));
    let seeds = |data: &Data| {
        (0..SEEDS)
            .par_map(|seed| errors(&data.split(MOST_ROWS, seed)?, seed))
            .collect()
    };
    let runs: Vec<Vec<[f64; 5]>> = tables.iter().par_try(seeds)?;

    findings.figure(
        "errors",
        "Means and standard deviations over the seeds. Lower is better.",
        figure(&tables, &runs),
    );
    let mut table = Table::new(["table", "measure"].into_iter().chain(METHODS));
    for (data, runs) in tables.iter().zip(&runs) {
        let cells = (0..METHODS.len())
            .map(|m| spread(runs.iter().map(|run| run[m])))
            .map(|(mean, deviation)| format!("{mean:.3} ± {deviation:.3}"));
        table.row(
            [
                data.name.clone(),
                if data.has_classes() {
                    "error rate"
                } else {
                    "RMSE / sd"
                }
                .into(),
            ]
            .into_iter()
            .chain(cells),
        );
    }
    findings.table(
        "table",
        "Test error: mean ± standard deviation over the seeds.",
        table,
    );

    for (method, name) in METHODS.into_iter().enumerate().skip(1) {
        let gains: Vec<_> = runs
            .iter()
            .map(|runs| spread(runs.iter().map(|run| run[method] - run[0])))
            .collect();
        let clear = |sign: f64| {
            gains.iter().map(move |(mean, deviation)| {
                sign * mean > T_95 * deviation / (SEEDS as f64).sqrt()
            })
        };
        let [better, worse] = [1.0, -1.0].map(|sign| clear(sign).filter(|&yes| yes).count());
        let ahead = gains.iter().filter(|gain| gain.0 > 0.0).count();
        findings.claim(
            format!("Not in the paper: NCELM is nowhere worse than its rival, {name}"),
            clear(-1.0).map(|worse| !worse),
            format!(
                "Its mean error is lower on {ahead} of {} tables. By a paired t-test at 95% it is better on {better} and worse on {worse}.",
                tables.len()
            ),
        );
    }
    Ok(findings)
}
