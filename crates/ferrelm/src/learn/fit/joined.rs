//! Rules and smooth neurons: each tried on the folds, blended there, and then fitted for good.

use elm::{Elm, Forest};
use ferrelm_table::records::Records;
use linalg_core::{Matrix, Observer};
use rayon::prelude::*;

use super::calibrate::{Calibrated, calibrate};
use super::encoded::{Context, Encoded};
use super::lone::{FOLDS, IMPORTANCE_ROWS};
use super::loss;
use super::tried::Tried;
use super::windows::Windows;
use crate::Result;
use crate::learn::blend::Blend;
use crate::learn::calibration::{Calibration, OutOfFold};
use crate::learn::design::Fold;
use crate::learn::features::Features;
use crate::learn::joined::{Joined, Link};
use crate::learn::objective::Objective;
use crate::learn::recipe::Recipe;
use crate::learn::rules::{Shape, Watched};
use crate::learn::sample::Sample;
use crate::learn::smooth::Smooth;
use crate::learn::source::Source;
use crate::learn::{Choices, Effort, Params, Parts, Predictor};

/// With more rows than this, those that are held out would add little, and the model of the one fold is kept.
const REFIT_ROWS: usize = 100_000;
/// The rows that such a fold holds out.
const HELD_ROWS: usize = 20_000;
/// A forest on all rows goes this much further than those of the folds, and on each window beyond the sample this far.
const REACH: f64 = 1.15;
const WINDOW_REACH: f64 = 0.25;

pub(super) fn fit(
    params: &Params,
    sample: &Sample,
    source: &mut Source<'_>,
    observer: &dyn Observer,
) -> Result<Predictor> {
    let (budget, seed) = (params.budget(), params.seed);
    let plain = Features::plain(&sample.schema, &sample.records);
    let objective = Objective::new(sample, loss::choose(params, sample, &plain, observer)?);
    let smooth_rows =
        (budget.hidden_outputs(objective.n_scores()) / budget.allowance().most_neurons * 2)
            .max(1000);
    let context = Context {
        sample,
        plain: &plain,
        objective: &objective,
        seed,
        smooth_rows,
    };
    let parts = params.parts.unwrap_or(if params.sets_the_ncelm() {
        Parts::Smooth
    } else {
        Parts::Both
    });

    // The latest rows matter most, so a model of times always ends with them.
    let refits =
        !sample.records.times.is_empty() || (sample.is_whole() && sample.len() <= REFIT_ROWS);
    let splitter = sample.splitter(&sample.records, seed);
    let sides = if refits {
        splitter.choosing(FOLDS, budget.allowance().held_rows)?
    } else {
        splitter.choosing((sample.len() / HELD_ROWS).max(2 * FOLDS), 1)?
    };
    let large = Shape::large(budget, sample.len(), objective.n_scores(), seed);
    let mut folds = Tried::all(&context, &sides, &large, observer)?;
    let has_keys = folds[0].encoded.has_keys;
    let held_rows: Vec<usize> = sides.into_iter().flat_map(|sides| sides.held).collect();
    let held = sample.records.select(&held_rows);
    let held_targets = objective.targets(&held)?;
    let watch = |shape: &Shape| {
        shape.watch(
            folds
                .iter()
                .map(|fold| (&fold.encoded.rules, &fold.labelled, None))
                .collect(),
            observer,
        )
    };
    let mut rules: Vec<Watched> = Vec::new();
    if parts != Parts::Smooth {
        rules.push(watch(&large)?);
        if sample.len() <= REFIT_ROWS && budget.effort != Effort::Fast {
            rules.push(watch(&Shape::partner(
                budget,
                &rules[0],
                objective.n_scores(),
                seed,
            ))?);
        }
    }
    if !refits {
        rules = extend(rules, &context, &folds[0], source, params, observer)?;
    }

    let rival = rules
        .iter()
        .min_by(|a, b| a.loss.total_cmp(&b.loss))
        .map(|best| means(&objective, &held, &best.scores))
        .transpose()?;
    let smooth_fold = |fold: &Tried| {
        Ok(Fold {
            train: fold
                .encoded
                .smooth
                .thinned(budget.allowance().choosing_rows),
            held: fold.encoded.rows(&objective, &fold.held)?,
        })
    };
    let smooth_folds = folds.iter().map(smooth_fold).collect::<Result<Vec<_>>>()?;
    let smooth = Smooth::choose(
        params,
        &objective,
        &smooth_folds,
        sample.len().min(smooth_rows),
        rival.as_ref(),
        observer,
    )?;
    drop(smooth_folds);

    let scores = rules
        .iter()
        .map(|rules| &rules.scores[..])
        .chain((parts != Parts::Rules).then_some(&smooth.scores[..]));
    let blend = Blend::fit(
        objective.loss,
        &held_targets,
        &scores.collect::<Vec<_>>(),
        &folds[0].encoded.rules.1.constant(),
    );
    let smooth_share = blend.shares.get(rules.len()).copied().unwrap_or(0.0);
    let Calibrated {
        link,
        spreads,
        held_out,
    } = calibrate(&context, &held_rows, &held, &blend.scores, observer)?;

    let encoded = if refits {
        drop(folds);
        Encoded::fit(&context, &sample.records, has_keys, observer)?
    } else {
        folds.swap_remove(0).encoded
    };
    let kept: Vec<(f64, Watched)> = blend
        .shares
        .iter()
        .map(|share| share * blend.gain)
        .zip(rules)
        .filter(|part| part.0 > 0.0)
        .collect();
    let grow = || {
        let finish = |rules: &Watched| {
            if refits {
                rules.regrow(&encoded.rules, None, REACH, observer)
            } else {
                Ok(rules.forests[0].clone())
            }
        };
        kept.par_iter()
            .map(|part| finish(&part.1))
            .collect::<Result<Vec<Forest>>>()
    };
    let solve = || {
        let (fit, diagnosis) = smooth.network(params, &encoded.smooth, !refits, observer)?;
        let readout = (smooth_share > 0.0)
            .then(|| smooth.readout(&objective, fit.model(), &encoded.smooth, observer));
        Ok::<_, crate::Error>((fit, diagnosis, readout.transpose()?))
    };
    let (forests, solved) = rayon::join(grow, solve);
    let (mut forests, (fit, diagnosis, readout)) = (forests?, solved?);
    let windows = Windows::new(&context, &encoded, &[], budget);
    for at in (0..windows.count).filter(|_| refits && !kept.is_empty()) {
        let Some(rows) = windows.read(source, at)? else {
            continue;
        };
        let further = |(part, forest): (&(f64, Watched), _)| {
            part.1.regrow(&rows, Some(forest), WINDOW_REACH, observer)
        };
        forests = kept
            .par_iter()
            .zip(forests)
            .map(further)
            .collect::<Result<_>>()?;
    }
    let forest = Forest::sum(kept.iter().map(|part| part.0).zip(forests).collect());

    let importances = importances(
        &encoded,
        forest.as_ref(),
        readout.as_ref(),
        smooth_share,
        &held,
    )?;
    let (mut intercepts, weight) = (blend.intercepts, smooth_share * blend.gain);
    let weights = readout.map(|model| {
        linalg_core::axpy(weight, model.intercepts(), &mut intercepts);
        Matrix::from_fn(model.n_outputs(), model.weights().n_cols(), |j, k| {
            weight * model.weights()[(j, k)]
        })
    });
    let choices = Choices {
        loss: objective.loss,
        rules: forest.as_ref().map_or(0, Forest::n_rules),
        smooth_share,
        ..smooth.design.choices
    };
    let mut joined = Joined::new(forest, weights, intercepts, link, spreads);
    joined.has_exposure = !held.exposures.is_empty();
    if params.balanced {
        joined.class_weights = elm::balanced_weights(&sample.totals());
    }
    let calibration = Calibration::fit(sample.task, &smooth.held_out)?;
    let recipe = Recipe {
        choices,
        features: Some(encoded.features),
        scaling: encoded.scaling,
        calibration,
        importances,
    };
    let joined = joined.attached(&recipe, fit.model().ensemble().layer())?;
    let held_out = (sample.len() > 1).then_some(held_out);
    Ok(Predictor::new(recipe, fit, None)?
        .with_joined(joined)
        .with_diagnosis(diagnosis)
        .with_held_out(held_out))
}

/// Goes on growing on the rows beyond the sample, for as long as the held-out loss falls.
fn extend(
    mut rules: Vec<Watched>,
    context: &Context<'_>,
    fold: &Tried,
    source: &mut Source<'_>,
    params: &Params,
    observer: &dyn Observer,
) -> Result<Vec<Watched>> {
    let windows = Windows::new(context, &fold.encoded, &fold.held.groups, params.budget());
    for at in 0..if rules.is_empty() { 0 } else { windows.count } {
        elm::Error::check_progress(observer, "windows", at, windows.count)?;
        let Some(rows) = windows.read(source, at)? else {
            continue;
        };
        let further = |mut rules: Watched| {
            rules
                .shape
                .watch(vec![(&rows, &fold.labelled, rules.forests.pop())], observer)
        };
        rules = rules.into_par_iter().map(further).collect::<Result<_>>()?;
    }
    Ok(rules)
}

/// Held-out scores as the outputs that least squares would aim at.
fn means(objective: &Objective, held: &Records, scores: &[f32]) -> Result<OutOfFold> {
    let link = Link {
        loss: objective.loss,
        never_negative: Vec::new(),
        calibration: None,
    };
    Ok(OutOfFold {
        outputs: link.all_means(scores, objective.n_scores(), objective.units.len())?,
        y: objective.outputs(held),
        weights: objective.weights(held),
    })
}

/// Each input's share: of the loss that the rules removed, and of the variation of the smooth scores.
fn importances(
    encoded: &Encoded,
    forest: Option<&Forest>,
    smooth: Option<&Elm>,
    smooth_share: f64,
    held: &Records,
) -> Result<Vec<f64>> {
    let summing_to = |total: f64, shares: &[f64]| {
        let sum = shares.iter().sum::<f64>().max(1e-300);
        shares
            .iter()
            .map(|share| total * share / sum)
            .collect::<Vec<_>>()
    };
    let of_smooth = smooth
        .map(|model| model.importances(&encoded.smooth.thinned(IMPORTANCE_ROWS).x))
        .transpose()?;
    let of_rules = summing_to(1.0 - smooth_share, forest.map_or(&[], Forest::gains));
    let of_smooth = summing_to(smooth_share, &of_smooth.unwrap_or_default());
    Ok(summing_to(
        1.0,
        &encoded.features.input_shares(&of_rules, &of_smooth, held),
    ))
}
