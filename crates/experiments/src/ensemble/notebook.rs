//! Figure 1 as the paper prints it, which comes from a slip in the author's notebook.
//!
//! With `A = I/C + H'H` and `v = H'F_j`, Eq. 10 is `B = B0 - A^-1 v v' B0 / (C/lambda + v' A^-1 v)`.
//! For a vector `v`, numpy's `dot(v, v.T)` is the number `v'v`, and the notebook has that for `v v'`.

use ferrelm_plot::{Figure, Panel};
use linalg_core::parallel::Parallel;
use linalg_core::{Cholesky, Matrix, dot, gram, product};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::paper::LAMBDAS;
use super::{Data, LEARNERS, NEURONS};
use crate::stats::{median, median_line};
use crate::{Context, Findings, Result, Table};

const ITERATIONS: usize = 5;
const SEEDS: u64 = 10;
/// The natural logarithms of the first steps in the paper's figure, at each lambda.
const PRINTED: [f64; 3] = [2.8, 5.1, 7.4];
/// The accuracies that the notebook prints.
const PRINTED_ACCURACY: [f64; 3] = [0.906, 0.887, 0.613];

/// What stands for the outer product in the Sherman-Morrison formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `v v'`, as in Eq. 10.
    Equation,
    /// `v'v`, as in the notebook.
    Notebook,
}

/// The L1 norm of each of five steps from the plain ELMs, and then the weights. `hidden` has the
/// learners side by side, each with `neurons` columns, and C is 1.
pub fn iterate(
    hidden: &Matrix,
    y: &Matrix,
    neurons: usize,
    lambda: f64,
    update: Update,
) -> Result<(Vec<f64>, Matrix)> {
    let learners = hidden.n_cols() / neurons;
    let (mut inverses, mut plain) = (Vec::new(), Matrix::zeros(0, y.n_cols()));
    for h in (0..learners).map(|s| hidden.view().cols(s * neurons..(s + 1) * neurons)) {
        let factor = Cholesky::with_ridge(gram(h).view(), 1.0)?;
        plain.append_rows(factor.solve(product(h.t(), y.view())?.view())?.view())?;
        inverses.push(factor.inverse());
    }
    let (mut weights, mut steps) = (plain.clone(), Vec::new());
    for _ in 0..ITERATIONS {
        let sums = product(hidden.t(), product(hidden.view(), weights.view())?.view())?;
        let mut step = 0.0;
        for (s, j) in (0..learners).flat_map(|s| (0..y.n_cols()).map(move |j| (s, j))) {
            let rows = s * neurons..(s + 1) * neurons;
            let v: Vec<f64> = rows
                .clone()
                .map(|i| sums[(i, j)] / learners as f64)
                .collect();
            let b0: Vec<f64> = rows.clone().map(|i| plain[(i, j)]).collect();
            let solved = |b: &[f64]| Vec::from_iter(inverses[s].iter_rows().map(|row| dot(row, b)));
            let (direction, size) = match update {
                Update::Equation => (solved(&v), dot(&v, &b0)),
                Update::Notebook => (solved(&b0), dot(&v, &v)),
            };
            let size = size / (lambda.recip() + dot(&v, &solved(&v)));
            for ((i, b0), direction) in rows.zip(&b0).zip(direction) {
                let next = b0 - size * direction;
                step += (next - std::mem::replace(&mut weights[(i, j)], next)).abs();
            }
        }
        steps.push(step);
    }
    Ok((steps, weights))
}

/// The logarithms of the steps and the held-out accuracy, for each update and each lambda.
type Runs = Vec<(Vec<f64>, f64)>;

fn of_seed(context: &Context, data: &Data, seed: u64) -> Result<Runs> {
    let mut rows = Vec::from_iter(0..data.x.n_rows());
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let (train, test) = rows.split_at(rows.len() * 9 / 10);
    let (mut train, mut test) = (data.select(train), data.select(test));
    // The notebook codes two classes as one column, which is 1 for the rarer of them.
    let size = |class: &usize| data.y.view().col(*class).sum::<f64>() as usize;
    let rarest = (0..data.y.n_cols()).min_by_key(size).unwrap_or(0);
    for part in [&mut train, &mut test] {
        part.y = part.y.view().cols(rarest..rarest + 1).to_matrix();
    }
    let fit = context
        .paper_params(seed)
        .lambda(0.0)
        .max_iter(1)
        .fit(&train.x, &train.y)?;
    let layer = fit.model().ensemble().layer();
    let (hidden, held_out) = (layer.transform(&train.x)?, layer.transform(&test.x)?);
    let run = |(update, lambda)| {
        let (steps, weights) = iterate(&hidden, &train.y, NEURONS, lambda, update)?;
        let sums = product(held_out.view(), weights.view())?;
        let is_right =
            |&i: &usize| (sums[(i, 0)] / LEARNERS as f64 > 0.5) == (test.y[(i, 0)] > 0.5);
        let right = (0..sums.n_rows()).filter(is_right).count();
        Ok((
            steps.into_iter().map(f64::ln).collect(),
            right as f64 / sums.n_rows() as f64,
        ))
    };
    let cases =
        [Update::Notebook, Update::Equation].map(|update| LAMBDAS.map(|lambda| (update, lambda)));
    cases.into_iter().flatten().map(run).collect()
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (data, mut findings) = (Data::of_paper(context)?, Findings::default());
    data.introduce(&mut findings);
    findings.note(format!(
        "The paper's Figure 1 is drawn by NCELM_convergence.ipynb in the author's pyridge. Its Sherman-Morrison update takes the \
         number v'v where Eq. 10 needs the matrix v v'. Both are run here with the notebook's settings: {LEARNERS} learners of \
         {NEURONS} sigmoid neurons, C = 1, {ITERATIONS} iterations, one target column, and nine tenths of the rows, over {SEEDS} seeds."
    ));
    let runs: Vec<Runs> = (0..SEEDS).par_try(|seed| of_seed(context, &data, seed))?;
    let first = |case: usize| median(runs.iter().map(|run| run[case].0[0]));
    let accuracy = |case: usize| median(runs.iter().map(|run| run[case].1));

    let mut figure = Figure::new(format!("Figure 1 both ways, on {}", data.name));
    for (offset, title) in [
        (0, "With v'v, as the paper's figure"),
        (3, "With v v', as Eq. 10"),
    ] {
        let mut panel = Panel::new(title)
            .axes("iteration", "ln of the L1 norm of the step")
            .y_range(-36.0, 10.0);
        for (i, lambda) in LAMBDAS.iter().enumerate() {
            let at = |r: usize| {
                (
                    r as f64 + 1.0,
                    runs.iter().map(|run| run[offset + i].0[r]).collect(),
                )
            };
            panel = panel.series(
                median_line(
                    format!("λ = {lambda:e}"),
                    &Vec::from_iter((0..ITERATIONS).map(at)),
                )
                .markers(),
            );
        }
        figure = figure.panel(panel);
    }
    findings.figure(
        "figure-1",
        "Medians and quartiles. The slip makes the first step far longer.",
        figure,
    );
    let mut table = Table::new([
        "lambda",
        "ln first step: paper",
        "with v'v",
        "Eq. 10",
        "accuracy: notebook",
        "with v'v",
        "Eq. 10",
    ]);
    for (i, lambda) in LAMBDAS.iter().enumerate() {
        let steps = [PRINTED[i], first(i), first(3 + i)].map(|step| format!("{step:.1}"));
        let accuracies =
            [PRINTED_ACCURACY[i], accuracy(i), accuracy(3 + i)].map(|share| format!("{share:.3}"));
        table.row(
            [format!("{lambda:e}")]
                .into_iter()
                .chain(steps)
                .chain(accuracies),
        );
    }
    findings.table(
        "first-steps",
        "The paper's own figures are for qsar-biodegradation, and for one seed.",
        table,
    );

    if data.is_qsar() {
        for (offset, statement) in [
            (3, "Figure 1 shows the iteration of Eq. 10"),
            (0, "Figure 1 shows the notebook's update, with v'v for v v'"),
        ] {
            let found = [0, 1, 2].map(|i| first(offset + i));
            findings.claim(
                statement,
                (0..3).map(|i| (found[i] - PRINTED[i]).abs() < 0.5),
                format!("The logarithms of the first steps must be within 0.5 of the figure's {PRINTED:?}; they are {found:.1?}."),
            );
        }
    }
    Ok(findings)
}
