//! Appendix B: the error of the approximate inverse Hessian.

use csvd::Matrix;
use csvd::rules::{Criterion, Estimate};
use ferrelm_plot::{Figure, Panel, Series};
use linalg_core::{MatrixView, Svd, axpy, norm, product};

use super::runs::{M, N, SPECTRUM, problem};
use crate::{Context, Findings, Result, Table};

fn inverse(a: &Matrix) -> Result<Matrix> {
    let svd = Svd::new(a.view())?;
    let scaled = Matrix::from_fn(a.n_rows(), a.n_cols(), |i, j| {
        svd.v()[(i, j)] / svd.values()[j]
    });
    Ok(product(scaled.view(), svd.u().t())?)
}

/// The spectral norm of `a - b`.
fn distance(a: &Matrix, b: &Matrix) -> Result<f64> {
    let mut difference = a.clone();
    axpy(-1.0, b.as_slice(), difference.as_mut_slice());
    Ok(Svd::new(difference.view())?.values()[0])
}

/// The true inverse as the appendix builds it, from `X = (A'A/s - s I - 4 s v v')^-1`,
/// `Y = A X A'/s^2` and `Z = u v'/(2 s) + A X/s`. Our copy lacks their places, which are derived.
fn closed_form(a: &Matrix, at: &Estimate) -> Result<Matrix> {
    let (u, s, v) = (at.left(), at.value(), at.right());
    let (unit, squares) = (Matrix::<f64>::identity(M), product(a.t(), a.view())?);
    let x = inverse(&Matrix::from_fn(N, N, |i, j| {
        squares[(i, j)] / s - s * unit[(i, j)] - 4.0 * s * v[i] * v[j]
    }))?;
    let ax = product(a.view(), x.view())?;
    let (axa, border) = (product(ax.view(), a.t())?, [u, v, &[0.0]].concat());
    Ok(Matrix::from_fn(M + N + 1, M + N + 1, |i, j| {
        match (i.min(j), i.max(j)) {
            (i, j) if j == M + N => -border[i] / 2.0,
            (i, j) if j < M => axa[(i, j)] / (s * s) - (unit[(i, j)] - u[i] * u[j]) / s,
            (i, j) if i < M => u[i] * v[j - M] / (2.0 * s) + ax[(i, j - M)] / s,
            (i, j) => x[(i - M, j - M)],
        }
    }))
}

/// The test matrix with its later values scaled so that the second is `ratio` times the first, and its first triplet.
fn with_ratio(ratio: f64) -> (Matrix, Estimate) {
    let truth = problem(SPECTRUM).1;
    let value = |q: usize| {
        SPECTRUM[q]
            * if q == 0 {
                1.0
            } else {
                ratio * SPECTRUM[0] / SPECTRUM[1]
            }
    };
    let entry = |i: usize, j: usize| {
        (0..N)
            .map(|q| value(q) * truth[q].left()[i] * truth[q].right()[j])
            .sum()
    };
    (Matrix::from_fn(M, N, entry), truth[0].clone())
}

/// The error of the approximate Newton step, and the length of the true one, a `size` away from the first triplet.
fn step_error(direction: &[f64], size: f64) -> Result<(f64, f64)> {
    let (a, truth) = problem(SPECTRUM);
    let mut point = [truth[0].left(), truth[0].right(), &[truth[0].value()]].concat();
    axpy(size / norm(direction), direction, &mut point);
    let at = Estimate::new(point[..M].to_vec(), point[M + N], point[M..M + N].to_vec());
    let criterion = Criterion::new(&a, &at)?;
    let gradient = criterion.gradient();
    let step = |inverse: Matrix| product(inverse.view(), MatrixView::from_col(&gradient));
    let (exact, approximate) = (
        step(inverse(&criterion.hessian())?)?,
        step(criterion.approximate_inverse_hessian())?,
    );
    Ok((distance(&exact, &approximate)?, norm(exact.as_slice())))
}

pub(super) fn run(_: &Context) -> Result<Findings> {
    let mut findings = Findings::default();
    findings.note(
        "Appendix B gives the true inverse of the Hessian at the first triplet, bounds its distance E from the approximate inverse, and \
         concludes that the error of the learning rule is near 0 there. Our copy lacks the bound itself. From the blocks that it does \
         give, the spectral norm of E is the larger of 1/(2 s1) and s2/(s1 (s1 - s2)). Here the Hessian is inverted numerically.",
    );
    let ratios = [0.001, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9, 0.99, 0.999];
    let (mut errors, mut worst_form) = (Vec::new(), 0.0_f64);
    for ratio in ratios {
        let (a, first) = with_ratio(ratio);
        let criterion = Criterion::new(&a, &first)?;
        let exact = inverse(&criterion.hessian())?;
        worst_form =
            worst_form.max(distance(&exact, &closed_form(&a, &first)?)? / norm(exact.as_slice()));
        errors.push(SPECTRUM[0] * distance(&exact, &criterion.approximate_inverse_hessian())?);
    }
    let formula = |ratio: f64| (ratio / (1.0 - ratio)).max(0.5);
    let panel = Panel::new("")
        .axes("s2 / s1", "s1 times the norm of E")
        .log_y();
    let panel = panel.series(Series::line(
        "formula",
        (1..1000)
            .map(|i| f64::from(i) / 1e3)
            .map(|r| (r, formula(r))),
    ));
    findings.figure(
        "error",
        "The error never falls below 1/(2 s1), and grows without limit as the second value nears the first.",
        Figure::new("The error of the approximate inverse").panel(panel.series(Series::points("measured", ratios.into_iter().zip(errors.clone())))),
    );
    findings.claim(
        "Appendix B's X, Y and Z give the true inverse of the Hessian",
        [worst_form < 1e-9],
        format!("The largest relative difference from a numerical inverse is {worst_form:.0e}, over ten spectra."),
    );
    findings.claim(
        "The error of the approximate inverse is bounded (Appendix B)",
        ratios.iter().zip(&errors).map(|(&ratio, error)| (error / formula(ratio) - 1.0).abs() < 1e-6),
        format!(
            "It equals the formula wherever s2 < s1. Times s1 it is {:.2} at s2/s1 = 0.001, {:.2} at 0.5 and {:.0} at 0.999, so no bound is free of the gap.",
            errors[0], errors[5], errors[9]
        ),
    );

    let truth = problem(SPECTRUM).1;
    let negated = Vec::from_iter(truth[0].right().iter().map(|v| -v));
    let directions = [
        (
            "the second triplet",
            [truth[1].left(), truth[1].right(), &[0.0]].concat(),
        ),
        (
            "u longer and v shorter",
            [truth[0].left(), &negated, &[0.0]].concat(),
        ),
    ];
    let (mut table, mut nearest) = (
        Table::new([
            "direction",
            "distance",
            "error of the step",
            "over the true step",
        ]),
        Vec::new(),
    );
    for (name, direction) in &directions {
        for size in [1e-2, 1e-4, 1e-6] {
            let (error, length) = step_error(direction, size)?;
            table.row([
                name.to_string(),
                format!("{size:e}"),
                format!("{error:.1e}"),
                format!("{:.3}", error / length),
            ]);
            nearest.extend((size == 1e-6).then_some((error, error / length)));
        }
    }
    findings.table(
        "steps",
        "The approximate Newton step against the true one, near the first triplet of the test matrix.",
        table,
    );
    findings.claim(
        "Near the first triplet the error of the rule's step is close to 0 (Appendix B)",
        nearest.iter().flat_map(|&(error, share)| [error < 1e-5, share < 0.1]),
        format!(
            "It must vanish, and be under a tenth of the step. It vanishes, but only as the step does: at a distance of 1e-6 it is {:.0}% of the step towards {}, and {:.0}% with {}.",
            100.0 * nearest[0].1, directions[0].0, 100.0 * nearest[1].1, directions[1].0
        ),
    );
    Ok(findings)
}
