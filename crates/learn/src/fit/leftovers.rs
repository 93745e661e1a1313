//! Rules for what an ensemble leaves of new rows.
//!
//! The old rows are gone, so made-up ones like them stand in, with the ensemble's own scores as their
//! targets. These anchors keep the new rules from changing what only the old rows showed.

use std::sync::Arc;

use forest::{Binned, Bins, Forest, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, axpy, softmax};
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
use crate::term::Term;
use crate::{Loss, Result, features, ruled};

/// The sum of the rates at which the old rules move, if nearly all rows are old.
const UNWATCHED_DISTANCE: f64 = 24.0;
/// There is an anchor for each old row, up to this many or the number of new rows.
const MOST_ANCHORS: usize = 10_000;

/// Each has the cells of two rows of the `background`.
pub(super) fn anchors(background: &Records, n_old: f64, n_new: usize, seed: u64) -> Records {
    let count = (n_old as usize).min(MOST_ANCHORS.max(n_new));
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
            (_, row) => row
                .iter_mut()
                .for_each(|score| *score = ending.mean(*score)),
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
    targets.append(&as_targets(ensemble, &of_anchors)?.weighted(&anchors.weights)?)?;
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
    let binned = |bins: &Bins| -> Result<Labelled> {
        let rows = features
            .binned(bins)?
            .like(x.view().cols(0..bins.n_inputs()))?;
        Ok((rows, targets.clone()))
    };
    let (budget, seed) = (params.budget(), params.seed);
    let fresh = binned(&ruled::bins(x.view(), x.n_rows()))?;
    let mut ways = vec![
        (
            context.fitting(Shape::large(budget, n_rows, width, seed)),
            &fresh,
        ),
        (
            context.fitting(Shape::residual(budget, width, seed)),
            &fresh,
        ),
    ];
    let largest = ensemble.all::<Forest>().max_by_key(|it| it.n_rules());
    let in_old_bins = largest.map(|it| binned(it.bins())).transpose()?;
    ways.extend(
        largest
            .map(|it| Shape::again(it, budget, seed))
            .zip(in_old_bins.as_ref()),
    );

    let mut sides = splitter.choosing(parts_of(n_rows), budget.allowance().held_rows)?;
    sides.truncate(FOLDS);
    for (fold, Sides { train, held }) in sides.iter_mut().enumerate() {
        let is_held = |i: &usize| i % parts_of(n_rows) == fold;
        held.extend((n_rows..scores.n_rows()).filter(is_held));
        train.extend((n_rows..scores.n_rows()).filter(|i| !is_held(i)));
    }
    let start = |rows: &[usize]| single(&scores.view().select_rows(rows));
    let watched = ways.iter().par_try(|(shape, all)| {
        let labelled = |rows: &Vec<usize>| (all.0.select(rows), all.1.select(rows));
        let folds = Vec::from_iter(sides.iter().map(|it| [&it.train, &it.held].map(labelled)));
        let each = folds.iter().zip(&sides).map(|([train, held], sides)| {
            (
                train,
                held,
                Some(Start::Scores(start(&sides.train), start(&sides.held))),
            )
        });
        shape.clone().bold().watch(each.collect(), clock)
    })?;

    let held = Vec::from_iter(sides.iter().flat_map(|it| &it.held).copied());
    let parts = Vec::from_iter(watched.iter().map(|it| &it.scores[..]));
    let shares = shares(&targets.select(&held), &parts, held.len());
    let useful =
        (watched.iter().zip(shares).zip(&ways)).filter(|it| it.0.0.trees > 0 && it.0.1 > 0.0);
    let forests = useful.par_try(|((watched, share), (_, all))| {
        let start = Start::Scores(single(&scores), Vec::new());
        watched
            .regrow(all, Some(start), 1.0, &clock)
            .map(|forest| (share, forest))
    })?;
    let mut add = |share: f64, forest: Forest, scores: &mut Matrix| {
        let own = Term::scores(&forest, x.view())?;
        axpy(share, own.as_slice(), scores.as_mut_slice());
        ensemble.add(share, Arc::new(forest));
        Ok::<_, crate::Error>(())
    };
    for (share, forest) in forests {
        add(share, forest, &mut scores)?;
    }
    // What is too faint for held-out rows to show still adds up over many updates. So the old
    // rules and the intercepts always move, as far as the anchors let them.
    if let Some((again, all)) = ways.last().filter(|_| in_old_bins.is_some()) {
        let old: f64 = anchors.weights.iter().sum();
        let distance = UNWATCHED_DISTANCE * old / (old + n_rows as f64);
        let start = Start::Scores(single(&scores), Vec::new());
        add(1.0, again.go(distance, all, start, &clock)?, &mut scores)?;
    }
    let (slopes, curvatures) = targets.derivatives(&single(&scores));
    for (j, intercept) in ensemble.intercepts.iter_mut().enumerate() {
        let sum = |all: &[f32]| {
            all[j..]
                .iter()
                .step_by(width)
                .map(|&it| f64::from(it))
                .sum::<f64>()
        };
        *intercept -= sum(&slopes) / (sum(&curvatures) + 1.0);
    }
    ensemble.inputs = inputs;
    Ok(fresh.0.select(&[]))
}
