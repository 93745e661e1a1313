//! What the held-out scores of a blend say of its predictions.

use linalg_core::{Matrix, Observer};

use super::unseen;
use crate::encoded::Context;
use crate::ending::{Errors, Spread};
use crate::ensemble::Ensemble;
use crate::rows::spread;
use crate::sample::Sample;
use crate::{HeldOut, Result, Task};

/// The most rows on which totals are balanced.
const BALANCE_ROWS: usize = 250_000;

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

/// Under a log link, moves the intercepts so that the predictions for the sample add up to its targets.
/// Neither the Tweedie loss nor a blend of logarithms sees to that.
pub(super) fn balance(ensemble: &mut Ensemble, sample: &Sample) -> Result<()> {
    if !ensemble.ending.has_log_link() {
        return Ok(());
    }
    let records = sample.records.select(&spread(sample.len(), BALANCE_ROWS));
    let predictions = ensemble.predict(&records)?;
    for (j, intercept) in ensemble.intercepts.iter_mut().enumerate() {
        let total = |values: &Matrix| {
            (0..records.n_rows())
                .map(|i| records.weight(i) * values[(i, j)])
                .sum::<f64>()
        };
        let shift = (total(&records.targets) / total(&predictions)).ln();
        *intercept += if shift.is_finite() { shift } else { 0.0 };
    }
    Ok(())
}

/// Gives the ensemble its intervals, from the held-out `scores` of these `rows` of the sample.
pub(super) fn calibrate(
    context: &Context<'_>,
    ensemble: &mut Ensemble,
    rows: &[usize],
    scores: &[f32],
    observer: &dyn Observer,
) -> Result<HeldOut> {
    let Context {
        params,
        sample,
        plain,
        objective,
    } = *context;
    let (held, seed) = (&sample.records.select(rows), params.seed);
    let predictions = (ensemble.ending).finished(&objective.score_matrix(scores)?, held);
    if sample.task == Task::Classify {
        return Ok(HeldOut::new(sample, rows, predictions));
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
    let refitted = ensemble.predict(held)?;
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
            never_negative: objective.bounds[j][0] >= 0.0,
            unseen: unseen.iter().map(|(at, errors)| (*at, errors[j])).collect(),
            is_whole: sample.tallies[j].is_whole,
        };
        Spread::fit(&errors, &splitter, seed, observer)
    };
    let (spreads, scales): (Vec<_>, Vec<_>) =
        (0..sample.n_outputs()).map(spread).collect::<Result<_>>()?;
    ensemble.ending.spreads = spreads;
    Ok(HeldOut::new(sample, rows, predictions).with_intervals(&ensemble.ending, &scales))
}
