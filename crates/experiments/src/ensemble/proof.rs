//! Two statements of the paper that are checked against a search.

use std::f64::consts::PI;

use linalg_core::parallel::Parallel;
use linalg_core::{Cholesky, Matrix, MatrixView, axpy, dot, gram, product};

use super::{Data, LEARNERS, NEURONS};
use crate::{Context, Findings, Result, Table};

const LAMBDAS: [f64; 3] = [1e-5, 1e-4, 1e-3];
const DESCENT_STEPS: usize = 200;

/// The least and the largest of Eq. 39's quotient, `(a u^2 + b v^2) / (u - v)^2`, over directions `(u, v)`.
fn quotient_range(a: f64, b: f64) -> (f64, f64) {
    const ANGLES: u32 = 100_000;
    let quotient = |at: u32| {
        let (u, v) = (PI * (f64::from(at) + 0.5) / f64::from(ANGLES)).sin_cos();
        (a * u * u + b * v * v) / (u - v).powi(2)
    };
    (0..ANGLES)
        .map(quotient)
        .fold((f64::MAX, 0.0), |(least, most), q| {
            (least.min(q), most.max(q))
        })
}

/// Eq. 8 at `C = 1` for one output, summed over the learners, with `F` the mean of their outputs.
struct Objective<'a> {
    hidden: &'a Matrix,
    y: Vec<f64>,
    lambda: f64,
}

impl Objective<'_> {
    fn hidden(&self, learner: usize) -> MatrixView<'_> {
        self.hidden
            .view()
            .cols(learner * NEURONS..(learner + 1) * NEURONS)
    }

    /// Its value and half its gradient, at a row of `weights` for each learner.
    fn at(&self, weights: &Matrix) -> Result<(f64, Matrix)> {
        let output = |s| product(weights.view().rows(s..s + 1), self.hidden(s).t());
        let outputs = (0..LEARNERS).map(output).collect::<Result<Vec<_>, _>>()?;
        let mix = |factors: &[f64]| {
            let mut mean = vec![0.0; self.y.len()];
            for (factor, output) in factors.iter().zip(&outputs) {
                axpy(factor / LEARNERS as f64, output.as_slice(), &mut mean);
            }
            mean
        };
        let f = mix(&[1.0; LEARNERS]);
        let agreements = Vec::from_iter(outputs.iter().map(|output| dot(output.as_slice(), &f)));
        // The paper's iteration holds F fixed, and so leaves this part of the gradient out.
        let through_f = mix(&agreements);
        let mut gradient = weights.clone();
        let mut value = dot(weights.as_slice(), weights.as_slice())
            + self.lambda * dot(&agreements, &agreements);
        for (s, output) in outputs.iter().enumerate() {
            let mut slopes = output.as_slice().to_vec();
            axpy(-1.0, &self.y, &mut slopes);
            value += dot(&slopes, &slopes);
            axpy(self.lambda * agreements[s], &f, &mut slopes);
            axpy(self.lambda, &through_f, &mut slopes);
            let part = product(MatrixView::from_row(&slopes), self.hidden(s))?;
            axpy(1.0, part.as_slice(), gradient.row_mut(s));
        }
        Ok((value, gradient))
    }

    /// Its value at `weights`, and after a descent from there that each learner's ridge matrix preconditions.
    fn descend(&self, mut weights: Matrix) -> Result<[f64; 2]> {
        let factor = |s| Cholesky::with_ridge(gram(self.hidden(s)).view(), 1.0);
        let factors = (0..LEARNERS).map(factor).collect::<Result<Vec<_>, _>>()?;
        let (start, mut gradient) = self.at(&weights)?;
        let (mut least, mut length) = (start, 1.0);
        for _ in 0..DESCENT_STEPS {
            let (mut step, mut moved) = (gradient.clone(), weights.clone());
            for (s, factor) in factors.iter().enumerate() {
                factor.solve_rows(step.view_mut().rows(s..s + 1))?;
            }
            axpy(-length, step.as_slice(), moved.as_mut_slice());
            match self.at(&moved)? {
                (value, slopes) if value < least => {
                    (least, gradient, weights) = (value, slopes, moved)
                }
                _ => length /= 2.0,
            }
        }
        Ok([start, least])
    }
}

/// The objective of the average learner at the fixed point, and the least that was found.
fn objectives(context: &Context, data: &Data, lambda: f64) -> Result<[f64; 2]> {
    let params = context.paper_params(0).solver(ncelm::Solver::Accelerated);
    let fit = params.lambda(lambda).fit(&data.x, &data.y)?;
    let ensemble = fit.model().ensemble();
    let (hidden, mut totals) = (ensemble.layer().transform(&data.x)?, [0.0; 2]);
    for (j, shares) in ensemble.weights().iter_rows().enumerate() {
        let objective = Objective {
            hidden: &hidden,
            y: data.y.view().col(j).collect(),
            lambda,
        };
        let weights = Matrix::from_fn(LEARNERS, NEURONS, |s, k| {
            LEARNERS as f64 * shares[s * NEURONS + k]
        });
        axpy(
            1.0 / LEARNERS as f64,
            &objective.descend(weights)?,
            &mut totals,
        );
    }
    Ok(totals)
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (data, mut findings) = (Data::of_paper(context)?, Findings::default());
    data.introduce(&mut findings);

    let mut table = Table::new(["a", "b", "Eq. 43", "least quotient", "largest quotient"]);
    let are_largest = [(1.0, 1.0), (0.1, 3.0), (0.01, 0.02)].map(|(a, b)| {
        let (gamma, (least, most)) = (a * b / (a + b), quotient_range(a, b));
        table.row([a, b, gamma, least, most].map(|value| format!("{value:.4e}")));
        most <= 1.001 * gamma
    });
    findings.table("eq-43", "The quotient of Eq. 39 over 100,000 directions. The squared norms of its two matrices are a and b.", table);
    findings.claim(
        "Eq. 43 is the maximum of the quotient of Eq. 39",
        are_largest,
        "No direction may exceed it. The table eq-43 has the range of the quotient, whose denominator vanishes as U nears V.",
    );

    let found = LAMBDAS
        .iter()
        .par_try(|&lambda| objectives(context, &data, lambda))?;
    let told = LAMBDAS.iter().zip(&found).map(|(lambda, [fixed, least])| {
        format!("{fixed:.1} against {least:.1} at lambda = {lambda:e}")
    });
    findings.claim(
        "The fixed point minimises the sum of the learners' objectives",
        [found.iter().all(|[fixed, least]| fixed - least < 1e-6 * fixed)],
        format!(
            "Descent from it, with F free to move, must gain less than a millionth. The mean objective there, and after the descent: {}.",
            Vec::from_iter(told).join("; ")
        ),
    );
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eq_43_is_the_least_of_a_quotient_that_has_no_bound() {
        let (least, most) = quotient_range(1.0, 3.0);
        assert!((least - 0.75).abs() < 1e-6 && most > 1e6);
    }

    #[test]
    fn the_gradient_is_that_of_finite_differences() {
        let wave =
            |rows, cols| Matrix::from_fn(rows, cols, |i, j| 0.1 * ((7 * i + j * j) as f64).sin());
        let (hidden, weights) = (wave(12, LEARNERS * NEURONS), wave(LEARNERS, NEURONS));
        let objective = Objective {
            hidden: &hidden,
            y: vec![1.0; 12],
            lambda: 1e3,
        };
        for at in [(0, 0), (3, 17), (24, 49)] {
            let [down, up] = [-1e-5, 1e-5].map(|nudge| {
                let mut moved = weights.clone();
                moved[at] += nudge;
                objective.at(&moved).unwrap().0
            });
            assert!(((up - down) / 4e-5 - objective.at(&weights).unwrap().1[at]).abs() < 1e-7);
        }
    }
}
