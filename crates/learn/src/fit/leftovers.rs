//! Rules for what an ensemble leaves of new rows.
//!
//! The old rows are gone, so made-up ones like them stand in, with the ensemble's own scores as their
//! targets. These anchors keep the new rules from changing what only the old rows showed.

use std::sync::Arc;

use forest::{Binned, Targets};
use linalg_core::{Matrix, softmax};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use records::Records;

use crate::blend::shares;
use crate::boosting::{Labelled, Shape, Start};
use crate::clock::Clock;
use crate::encoded::Context;
use crate::ensemble::Ensemble;
use crate::inputs::View;
use crate::split::{FOLDS, Sides, parts_of};
use crate::{Loss, Result, features, ruled};

/// An anchor stands for so many old rows, which were less sure of their targets than it is.
const ROWS_PER_ANCHOR: f64 = 4.0;
/// There are no more anchors than this, or than new rows.
const MOST_ANCHORS: usize = 10_000;

/// `count` rows, each with the cells of two rows of the `background`.
pub(super) fn anchors(background: &Records, n_old: f64, n_new: usize, seed: u64) -> Records {
    let per = std::env::var("RA").map_or(ROWS_PER_ANCHOR, |it| it.parse().unwrap());
    let count = ((n_old / per) as usize).min(MOST_ANCHORS.max(n_new));
    let (mut rng, n_rows) = (ChaCha8Rng::seed_from_u64(seed), background.n_rows());
    let firsts = (0..n_rows).cycle().take(count);
    let mut anchors = background.select(&Vec::from_iter(firsts));
    for i in 0..anchors.n_rows() {
        let other = background.values.row(rng.random_range(0..n_rows));
        for (value, other) in anchors.values.row_mut(i).iter_mut().zip(other) {
            *value = if rng.random() { *other } else { *value };
        }
    }
    anchors
}

/// The targets for which these scores are the best.
fn as_targets(ensemble: &Ensemble, scores: &Matrix) -> Result<Targets> {
    let (ending, mut y) = (&ensemble.ending, scores.clone());
    for row in y.as_mut_slice().chunks_mut(scores.n_cols()) {
        match (ending.loss, row) {
            (Loss::Logistic, [score]) => *score = 1.0 / (1.0 + (-*score).exp()),
            (Loss::Logistic, row) => softmax(row),
            (_, row) => row.iter_mut().for_each(|score| *score = ending.mean(*score)),
        }
    }
    Ok(Targets::about_zero(ending.loss, y.view())?)
}

/// Adds rules for the sample, and the features that they read. Gives their bins.
pub(super) fn grow(
    context: &Context<'_>,
    ensemble: &mut Ensemble,
    anchors: &Records,
    clock: Clock<'_>,
) -> Result<Binned> {
    let Context {
        params,
        sample,
        plain,
        objective,
    } = *context;
    let (records, n_rows, width) = (&sample.records, sample.len(), objective.n_scores());
    let (mut targets, mut scores) = (objective.targets(records)?, ensemble.all_scores(records)?);
    let splitter = sample.splitter(records, params.seed);
    let single = |scores: &Matrix| scores.view().convert::<f32>().into_vec();
    let effects = features::effects(plain, (records, &targets), &single(&scores), &splitter)?;
    let of_anchors = ensemble.all_scores(anchors)?;
    targets.append(&as_targets(ensemble, &of_anchors)?)?;
    scores.append_rows(of_anchors.view())?;

    let mut inputs = ensemble.inputs.clone();
    let known = inputs.width(View::Unscaled);
    effects.iter().for_each(|it| inputs.add_table(it.0.clone()));
    let mut x = inputs.view(View::Unscaled, records, None)?;
    for i in 0..n_rows {
        let own = effects.iter().flat_map(|it| it.1.row(i));
        (x.row_mut(i)[known..].iter_mut().zip(own)).for_each(|(x, own)| *x = *own);
    }
    x.append_rows(inputs.view(View::Unscaled, anchors, None)?.view())?;
    let features = inputs.features.as_ref().unwrap_or(plain);
    let empty = features.binned(&ruled::bins(x.view(), x.n_rows()))?;
    let all: Labelled = (empty.like(x.view())?, targets);
    drop(x);

    let mut sides = splitter.choosing(parts_of(n_rows), params.budget().allowance().held_rows)?;
    sides.truncate(FOLDS);
    for (fold, Sides { train, held }) in sides.iter_mut().enumerate() {
        let is_held = |i: &usize| i % parts_of(n_rows) == fold;
        held.extend((n_rows..all.0.n_rows()).filter(is_held));
        train.extend((n_rows..all.0.n_rows()).filter(|i| !is_held(i)));
    }
    let labelled = |rows: &[usize]| (all.0.select(rows), all.1.select(rows));
    let start = |rows: &[usize]| single(&scores.view().select_rows(rows));
    let folds = Vec::from_iter(sides.iter().map(|it| [&it.train, &it.held].map(|it| labelled(it))));
    let (budget, seed) = (params.budget(), params.seed);
    let shapes = [Shape::large(budget, n_rows, width, seed), Shape::residual(budget, width, seed)];
    let watch = |shape: Shape| {
        let each = folds.iter().zip(&sides).map(|([train, held], sides)| {
            (train, held, Some(Start::Scores(start(&sides.train), start(&sides.held))))
        });
        context.fitting(shape).watch(each.collect(), clock)
    };
    let watched = shapes.into_iter().map(watch).collect::<Result<Vec<_>>>()?;

    let held = Vec::from_iter(sides.iter().flat_map(|it| &it.held).copied());
    let parts = Vec::from_iter(watched.iter().map(|it| &it.scores[..]));
    let shares = shares(&all.1.select(&held), &parts, held.len());
    for (watched, &share) in watched.iter().zip(&shares).filter(|it| it.0.trees > 0 && *it.1 > 0.0) {
        let start = Start::Scores(single(&scores), Vec::new());
        let forest = watched.regrow(&all, Some(start), 1.0, &clock)?;
        ensemble.add(share, Arc::new(forest));
    }
    ensemble.inputs = inputs;
    Ok(empty)
}
