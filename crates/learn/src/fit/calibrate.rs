//! What the held-out scores of a joined model say of its predictions.

use linalg_core::{Matrix, MatrixView, Observer};
use records::Records;

use super::encoded::Context;
use super::{HELD_OUT_LEVEL, HeldOut, unseen};
use crate::Result;
use crate::Task;
use crate::joined::{Ask, Errors, Link, Spread, answers};

/// With more targets than this, each has one scale for all rows.
const MOST_SCALED_TARGETS: usize = 8;

/// A refitted model may err the other way. Its error counts as that if it is this share of the held-out one.
const OTHER_WAY: f64 = 0.5;

/// The error to expect of a row. The refitted model has seen the row, so it is no better on new ones than there.
/// That tells where errors are the model's own and not noise, since they then differ from one fit to the next.
fn expected_error(held_out: f64, refitted: f64) -> f64 {
    let size = held_out.abs().max(refitted.abs());
    size.copysign(if refitted.abs() > OTHER_WAY * size {
        refitted
    } else {
        held_out
    })
}

/// `held` are these `rows` of the sample, with their held-out `scores` and the `refitted` model's predictions.
pub(super) fn calibrate(
    context: &Context<'_>,
    link: &Link,
    rows: &[usize],
    held: &Records,
    scores: &[f32],
    refitted: impl FnOnce() -> Result<Matrix>,
    observer: &dyn Observer,
) -> Result<(Vec<Spread>, HeldOut)> {
    let Context {
        sample,
        plain,
        objective,
        seed,
        ..
    } = *context;
    let scores = MatrixView::from_row_major(scores, rows.len(), objective.n_scores())?.convert();
    let predictions = link.finished(&scores, &objective.units, &held.exposures);
    if sample.task == Task::Classify {
        return Ok((Vec::new(), HeldOut::new(sample, rows, predictions, None)));
    }

    let n_features = if sample.n_outputs() > MOST_SCALED_TARGETS {
        0
    } else {
        plain.rules.len()
    };
    let x = plain.matrix(&plain.rules[..n_features], held, None);
    let weights: Vec<f64> = (0..rows.len()).map(|i| held.weight(i)).collect();
    let (splitter, unseen) = (
        sample.splitter(held, seed),
        unseen::further_errors(context, observer)?,
    );
    let refitted = refitted()?;
    let spread = |j: usize| {
        let error = |i: usize, of: &Matrix| held.targets[(i, j)] - of[(i, j)];
        let errors = Errors {
            errors: (0..rows.len())
                .map(|i| expected_error(error(i, &predictions), error(i, &refitted)))
                .collect(),
            features: x.view(),
            predictions: predictions.view().col(j).collect(),
            truths: held.targets.view().col(j).collect(),
            weights: &weights,
            never_negative: link.bounds[j][0] >= 0.0,
            unseen: unseen.iter().map(|(at, errors)| (*at, errors[j])).collect(),
            is_whole: sample.tallies[j].is_whole,
        };
        Spread::fit(&errors, &splitter, seed, observer)
    };
    let (spreads, scales): (Vec<_>, Vec<_>) =
        (0..sample.n_outputs()).map(spread).collect::<Result<_>>()?;
    let [low, high] = [Ask::Low, Ask::High]
        .map(|end| answers(&spreads, link, end(HELD_OUT_LEVEL), &predictions, &scales));
    Ok((
        spreads,
        HeldOut::new(sample, rows, predictions, Some((low, high))),
    ))
}
