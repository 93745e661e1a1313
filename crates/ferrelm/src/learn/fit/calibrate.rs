//! What the held-out scores of a joined model say of its predictions.

use ferrelm_table::records::Records;
use linalg_core::{MatrixView, Observer};

use super::encoded::Context;
use super::{HELD_OUT_LEVEL, HeldOut, unseen};
use crate::Result;
use crate::learn::Task;
use crate::learn::joined::{Ask, Errors, Link, Spread, answers};

/// With more targets than this, each has one scale for all rows.
const MOST_SCALED_TARGETS: usize = 8;

pub(super) struct Calibrated {
    pub link: Link,
    pub spreads: Vec<Spread>,
    pub held_out: HeldOut,
}

/// `held` are these `rows` of the sample.
pub(super) fn calibrate(
    context: &Context<'_>,
    rows: &[usize],
    held: &Records,
    scores: &[f32],
    observer: &dyn Observer,
) -> Result<Calibrated> {
    let Context {
        sample,
        plain,
        objective,
        seed,
        ..
    } = *context;
    let link = Link::fit(
        sample,
        objective,
        scores,
        objective.outputs(held),
        objective.weights(held),
    )?;
    let scores = MatrixView::from_row_major(scores, rows.len(), objective.n_scores())?.convert();
    let predictions = link.finished(&scores, &objective.units, &held.exposures);
    if sample.task == Task::Classify {
        return Ok(Calibrated {
            link,
            spreads: Vec::new(),
            held_out: HeldOut::new(sample, rows, predictions, None),
        });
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
    let spread = |j: usize| {
        let errors = Errors {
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
        .map(|end| answers(&spreads, &link, end(HELD_OUT_LEVEL), &predictions, &scales));
    Ok(Calibrated {
        link,
        spreads,
        held_out: HeldOut::new(sample, rows, predictions, Some((low, high))),
    })
}
