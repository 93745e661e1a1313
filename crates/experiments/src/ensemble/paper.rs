//! Section 4.2 of the paper.

use ferrelm_plot::{Figure, Panel};
use linalg_core::parallel::Parallel;

use super::{Data, LEARNERS, NEURONS, l1_steps};
use crate::stats::{median, median_line};
use crate::{Context, Findings, Result, Table};

pub(super) const LAMBDAS: [f64; 3] = [1e-6, 1e-5, 1e-4];
const ITERATIONS: usize = 10;
const SEEDS: u64 = 10;
/// Steps below this are rounding noise.
const NOISE: f64 = 1e-11;

fn table_1(data: &Data, findings: &mut Findings) {
    let mut counts: Vec<usize> = (0..data.y.n_cols())
        .map(|j| data.y.view().col(j).sum::<f64>() as usize)
        .collect();
    counts.sort_by(|a, b| b.cmp(a));
    let (rows, inputs) = (data.x.n_rows(), data.x.n_cols());
    let mut table = Table::new(["table", "rows", "attributes", "classes", "class sizes"]);
    table.row([
        data.name.clone(),
        rows.to_string(),
        inputs.to_string(),
        counts.len().to_string(),
        format!("{counts:?}"),
    ]);
    findings.table("table-1", "Table 1, counted from the file.", table);
    if data.is_qsar() {
        findings.claim(
            "qsar-biodegradation has 1,055 rows, 41 attributes, and classes of 699 and 356 (Table 1)",
            [rows == 1055, inputs == 41, counts == [699, 356]],
            format!("The file has {rows} rows, {inputs} attributes and classes of {counts:?}."),
        );
    }
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (data, mut findings) = (Data::of_paper(context)?, Findings::default());
    data.introduce(&mut findings);
    findings.note(format!(
        "The paper gives C = 1, {ITERATIONS} iterations and three values of lambda. Assumed here: {LEARNERS} learners of {NEURONS} \
         {} neurons, weights uniform on (-1, 1), biases uniform on (0, 1), standardised inputs, 0/1 targets, no intercept, \
         and all rows. The heights of the curves depend on these choices, so the verdicts are about their shapes.",
 context.activation
    ));
    table_1(&data, &mut findings);

    let steps = |lambda: f64, seed: u64| -> Result<Vec<f64>> {
        let fit = context
            .paper_params(seed)
            .lambda(lambda)
            .tol(0.0)
            .max_iter(ITERATIONS)
            .fit(&data.x, &data.y)?;
        Ok(l1_steps(fit.report())
            .into_iter()
            .map(|(_, step)| step)
            .collect())
    };
    let seeds = |lambda: &f64| (0..SEEDS).par_map(|seed| steps(*lambda, seed)).collect();
    let runs: Vec<Vec<Vec<f64>>> = LAMBDAS.iter().map(seeds).collect::<Result<_>>()?;

    let panel = |title| Panel::new(title).axes("iteration", "L1 norm of the step");
    let (mut linear, mut log) = (panel("Linear scale"), panel("Logarithmic scale").log_y());
    for (lambda, runs) in LAMBDAS.iter().zip(&runs) {
        let samples: Vec<_> = (0..ITERATIONS)
            .map(|r| (r as f64 + 1.0, runs.iter().map(|run| run[r]).collect()))
            .collect();
        let line = median_line(format!("λ = {lambda:e}"), &samples).markers();
        (linear, log) = (linear.series(line.clone()), log.series(line));
    }
    findings.figure(
        "figure-1",
        format!("Figure 1: medians and quartiles of {SEEDS} seeds. The curves level off, or reach zero, at rounding error. They lie far below the paper's, for the reason that ncelm-notebook shows."),
        Figure::new(format!("Picard iteration on {}", data.name)).panel(linear).panel(log),
    );

    let falls = |run: &Vec<f64>| {
        run.windows(2)
            .all(|pair| pair[1] < pair[0] || pair[1] < NOISE)
            && run[ITERATIONS - 1] < 1e-6 * run[0]
    };
    findings.claim(
        "At the paper's three values of lambda the step falls at every iteration, towards zero (Figure 1)",
        runs.iter().flatten().map(falls),
        format!(
            "{} of {} runs fall at each iteration until rounding error, and by at least a factor of a million in all.",
            runs.iter().flatten().filter(|run| falls(run)).count(),
            runs.iter().flatten().count()
        ),
    );
    let rate = |run: &Vec<f64>| run[2] / run[1];
    let told: Vec<_> = LAMBDAS
        .iter()
        .zip(&runs)
        .map(|(lambda, runs)| format!("{:.1e} at {lambda:e}", median(runs.iter().map(rate))))
        .collect();
    findings.claim(
        "The smaller lambda is, the faster the step falls (Section 4.2)",
        runs.windows(2).flat_map(|pair| {
            pair[0]
                .iter()
                .zip(&pair[1])
                .map(|(smaller, larger)| rate(smaller) < rate(larger))
        }),
        format!(
            "Compared seed by seed. The median ratio of the third step to the second is {}.",
            told.join(", ")
        ),
    );
    Ok(findings)
}
