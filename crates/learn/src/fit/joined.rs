//! Rules and smooth neurons: each tried on the folds, blended there, and then fitted for good.

use elm::{Elm, Forest};
use linalg_core::{Matrix, Observer};
use records::Records;

use super::calibrate::calibrate;
use super::encoded::{Context, Encoded};
use super::finals::Finals;
use super::lone::{FOLDS, IMPORTANCE_ROWS};
use super::loss;
use super::trials::{self, Trials};
use super::tried::Tried;
use crate::Result;
use crate::calibration::Calibration;
use crate::features::Features;
use crate::joined::{Joined, Link, Network};
use crate::objective::Objective;
use crate::recipe::Recipe;
use crate::rows::spread;
use crate::rules::Shape;
use crate::sample::Sample;
use crate::source::Source;
use crate::{Choices, Params, Parts, Predictor};

/// With more rows than this, those that are held out would add little, and the model of the one fold is kept.
const REFIT_ROWS: usize = 100_000;
/// The rows that such a fold holds out.
const HELD_ROWS: usize = 20_000;
/// The most rows on which totals are balanced.
const BALANCE_ROWS: usize = 250_000;

pub(super) fn fit(
    params: &Params,
    sample: &Sample,
    source: &mut Source<'_>,
    observer: &dyn Observer,
) -> Result<Predictor> {
    let (budget, seed) = (params.budget(), params.seed);
    let plain = Features::plain(
        &sample.schema,
        &sample.records,
        trials::parts(params) != Parts::Smooth,
    );
    let objective = Objective::new(sample, loss::choose(params, sample, &plain, observer)?);
    let context = Context {
        sample,
        plain: &plain,
        objective: &objective,
        seed,
        smooth_rows: budget.smooth_rows(objective.n_scores()),
        large: Shape::large(budget, sample.len(), objective.n_scores(), seed),
    };

    // The latest rows matter most, so a model of times always ends with them.
    let refits =
        !sample.records.times.is_empty() || (sample.is_whole() && sample.len() <= REFIT_ROWS);
    let splitter = sample.splitter(&sample.records, seed);
    let sides = if refits {
        splitter.choosing(FOLDS, budget.allowance().held_rows)?
    } else {
        splitter.choosing((sample.len() / HELD_ROWS).max(2 * FOLDS), 1)?
    };
    let mut folds = Tried::all(&context, &sides, observer)?;
    let held_rows: Vec<usize> = sides.into_iter().flat_map(|sides| sides.held).collect();
    let held = sample.records.select(&held_rows);

    let rules = trials::rules(
        params,
        &context,
        &folds,
        (!refits).then_some(&mut *source),
        observer,
    )?;
    let trials = Trials::run(params, &context, &folds, &held, rules, observer)?;
    let link = Link::fit(
        sample,
        &objective,
        &trials.blend.scores,
        objective.outputs(&held),
        objective.weights(&held),
    )?;

    let encoded = if refits {
        let has_keys = folds[0].encoded.has_keys;
        drop(folds);
        Encoded::fit(
            &context,
            &context.groundwork(&sample.records, observer)?,
            has_keys,
        )?
    } else {
        folds.swap_remove(0).encoded
    };
    let Finals {
        forest,
        fit,
        diagnosis,
        readout,
    } = Finals::fit(
        params,
        &context,
        &trials,
        &encoded,
        refits.then_some(source),
        observer,
    )?;

    let Trials {
        smooth,
        smooth_share,
        smooth_credit,
        blend,
        ..
    } = trials;
    let importances = importances(
        &encoded,
        forest.as_ref(),
        readout.as_ref(),
        smooth_credit,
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
    let mut joined = Joined::new(forest, weights, intercepts, link);
    joined.has_exposure = !held.exposures.is_empty();
    if params.balanced {
        joined.class_weights = elm::balanced_weights(&sample.totals());
    }
    let calibration = Calibration::fit(sample.task, &smooth.held_out)?;
    let network = Network {
        features: &encoded.features,
        scaling: &encoded.scaling,
    };
    let mut joined = joined.on(fit.model().ensemble().layer())?;

    if objective.loss.variance_power().is_some() {
        joined.balance(
            network,
            &sample.records.select(&spread(sample.len(), BALANCE_ROWS)),
        )?;
    }
    let refitted = || joined.predict(network, &held);
    let held_out;
    (joined.spreads, held_out) = calibrate(
        &context,
        &joined.link,
        &held_rows,
        &held,
        &blend.scores,
        refitted,
        observer,
    )?;
    let recipe = Recipe {
        choices,
        features: Some(encoded.features),
        scaling: encoded.scaling,
        calibration,
        importances,
    };
    let predictor = Predictor::new(recipe, fit, None)?
        .with_joined(joined)
        .with_diagnosis(diagnosis);
    Ok(predictor.with_held_out((sample.len() > 1).then_some(held_out)))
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
