//! The paper's stability analysis, on the true matrix.

use csvd::Matrix;
use csvd::rules::{Estimate, Learner, Rule};
use ferrelm_plot::{Figure, Panel, Series};
use linalg_core::SymmetricEigen;

use super::NEWTON;
use super::runs::{Feed, M, N, SPECTRUM, Setup, problem};
use crate::{Context, Findings, Result, Table};

fn flatten(estimate: &Estimate) -> Vec<f64> {
    [estimate.left(), estimate.right(), &[estimate.value()]].concat()
}

/// The eigenvalues, largest first, of a rule's Jacobian at a triplet, where it is symmetric.
fn eigenvalues(rule: Rule, a: &Matrix, triplet: &Estimate) -> Result<Vec<f64>> {
    const NUDGE: f64 = 1e-5;
    let stepped = |variable: usize, nudge: f64| -> Result<Vec<f64>> {
        let mut point = flatten(triplet);
        point[variable] += nudge;
        let at = Estimate::new(point[..M].to_vec(), point[M + N], point[M..M + N].to_vec());
        let mut learner = Learner::new(rule, 1.0, vec![at])?;
        learner.update_on(a)?;
        Ok(flatten(&learner.estimates()[0]))
    };
    let mut jacobian = Matrix::zeros(M + N + 1, M + N + 1);
    for j in 0..=M + N {
        for (i, (up, down)) in stepped(j, NUDGE)?
            .iter()
            .zip(stepped(j, -NUDGE)?)
            .enumerate()
        {
            jacobian[(i, j)] = (up - down) / (2.0 * NUDGE) - f64::from(u8::from(i == j));
        }
    }
    Ok(SymmetricEigen::new(jacobian.view())?.values().to_vec())
}

/// The eigenvalues that the paper states at triplet `q`, largest first.
fn stated(q: usize) -> Vec<f64> {
    let ratios = (0..N)
        .filter(|&i| i != q)
        .map(|i| SPECTRUM[i] / SPECTRUM[q]);
    let mut values: Vec<f64> = ratios.flat_map(|r| [r - 1.0, -r - 1.0]).collect();
    values.extend([-0.5; 2]);
    values.resize(M + N + 1, -1.0);
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

/// `|u'u - v'v|` against time, from the first triplet with its lengths pulled `gap` apart.
fn length_gap(rule: Rule, gap: f64) -> Result<Vec<(f64, f64)>> {
    const RATE: f64 = 0.02;
    let (a, truth) = problem(SPECTRUM);
    let stretched =
        |vector: &[f64], square: f64| vector.iter().map(|v| v * square.sqrt()).collect();
    let start = Estimate::new(
        stretched(truth[0].left(), 1.0 + gap / 2.0),
        SPECTRUM[0],
        stretched(truth[0].right(), 1.0 - gap / 2.0),
    );
    let (mut learner, mut curve, mut next) =
        (Learner::new(rule, RATE, vec![start])?, Vec::new(), 5.0);
    for step in 1..=25_000 {
        let (left, right) = learner.estimates()[0].lengths();
        let stepped = learner.update_on(&a);
        if stepped.is_err() || f64::from(step) >= next {
            curve.push((RATE * f64::from(step), (left * left - right * right).abs()));
            next *= 1.01;
        }
        if stepped.is_err() {
            break;
        }
    }
    Ok(curve)
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let mut findings = Findings::default();
    findings.note(
        "The Jacobian and the figure use the true matrix, so there is no noise. In Appendix A's Newton step the two lengths have the Jacobian \
         block [[-1/2, -1/2], [-1/2, -1/2]], whose eigenvalues are -1 and 0. The coupled rule keeps only its diagonal, which is the \
         double -1/2 that the paper states. The printed equations, which we have not seen, may differ.",
    );
    let (a, truth) = problem(SPECTRUM);
    let mut table = Table::new([
        "rule",
        "triplet",
        "largest eigenvalue",
        "second",
        "third",
        "smallest",
    ]);
    let (mut largest, mut misses) = (Vec::new(), Vec::new());
    for (rule, name) in context.rules_after(&[
        (Rule::Coupled, "coupled"),
        (Rule::Kaiser, "Kaiser"),
        (NEWTON, "Newton"),
    ]) {
        for (q, triplet) in truth.iter().take(3).enumerate() {
            let values = eigenvalues(rule, &a, triplet)?;
            let cells =
                [0, 1, 2, M + N].map(|i| format!("{:.4}", (values[i] * 1e4).round() / 1e4 + 0.0));
            table.row([name.into(), (q + 1).to_string()].into_iter().chain(cells));
            largest.push(values[0]);
            let gaps = values.iter().zip(stated(q)).map(|(a, b)| (a - b).abs());
            misses.push(gaps.fold(0.0, f64::max));
        }
    }
    findings.table(
        "eigenvalues",
        "Eigenvalues of the Jacobian, by central differences.",
        table,
    );
    findings.claim(
        "The first triplet is stable, with a double eigenvalue of -1/2 for the lengths",
        [largest[0] < -1e-6, misses[0] < 1e-6],
        format!(
            "All {} eigenvalues must be negative, and those that the paper states. The largest is {:.6}, and they differ from the paper's by \
             at most {:.0e}; those of Kaiser's rule by {:.1}, and of Newton's step by {:.1}.",
            M + N + 1, largest[0], misses[0], misses[3], misses[6]
        ),
    );
    findings.claim(
        "The other triplets are unstable",
        [largest[1] > 1e-6, largest[2] > 1e-6],
        format!("An eigenvalue must be positive; the largest is {:.3} at the second triplet and {:.3} at the third.", largest[1], largest[2]),
    );

    let mut panel = Panel::new("")
        .axes("time (steps times step size)", "|u'u - v'v|")
        .log_x()
        .log_y()
        .y_range(1e-3, 10.0);
    for gap in [0.2, 0.1, 0.05] {
        panel = panel
            .series(Series::line(
                format!("Newton, from {gap}"),
                length_gap(NEWTON, gap)?,
            ))
            .v_line(1.0 / (gap * gap), "1 / (start)²");
    }
    for (rule, name) in [
        (Rule::Coupled, "coupled, from 0.2"),
        (Rule::Kaiser, "Kaiser, from 0.2"),
    ] {
        panel = panel.series(Series::line(name, length_gap(rule, 0.2)?));
    }
    findings.figure(
        "neutral-direction",
        "The difference D of the squared lengths follows dD/dt = D³/2 in Newton's step, and blows up near t = 1/D². The coupled rule and Kaiser's remove it.",
        Figure::new("The neutral direction").panel(panel),
    );

    let from_below = |rule| -> Result<f64> {
        let runs = Setup {
            start_value: -SPECTRUM[0],
            ..Setup::new(rule, Feed::Running)
        }
        .runs(40)?;
        Ok(runs.steps_to_align())
    };
    let (ours, theirs) = (from_below(Rule::Coupled)?, from_below(Rule::Kaiser)?);
    findings.claim(
        "The coupled rule copes with a negative singular value, and Kaiser's does not",
        [ours.is_finite() && theirs.is_infinite()],
        format!(
            "From s(0) = -10 on the running matrix, the median steps to a cosine of 0.95 are {ours} and {theirs}. \
             Kaiser's criterion has a logarithm, but its update has none."
        ),
    );
    Ok(findings)
}
