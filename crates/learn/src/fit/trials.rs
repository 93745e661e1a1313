//! Rules and smooth neurons on the folds, and their blend there.

use elm::{Elm, Targets};
use linalg_core::parallel::{self, Parallel};
use linalg_core::{Matrix, Observer};
use records::Records;

use super::encoded::Context;
use super::tried::Tried;
use super::windows::Windows;
use crate::Result;
use crate::blend::Blend;
use crate::calibration::OutOfFold;
use crate::design::Fold;
use crate::joined::Link;
use crate::objective::Objective;
use crate::rules::{Labelled, Shape, Start, Watch, Watched};
use crate::smooth::Smooth;
use crate::source::Source;
use crate::{Effort, Params, Parts};

/// Smooth neurons whose loss is within this factor of the rules' are worth mending with rules of their own.
const WORTH_MENDING: f64 = 1.15;

/// What the folds chose. Each weight is in the final sum of scores, and above zero.
pub(super) struct Trials {
    pub rules: Vec<(f64, Watched)>,
    /// Rules that were grown on what the smooth neurons left.
    pub mending: Option<(f64, Watched)>,
    pub smooth: Smooth,
    /// The share of the blend that has the smooth neurons, mended or not.
    pub smooth_share: f64,
    /// The share of what the model explains that is theirs.
    pub smooth_credit: f64,
    pub blend: Blend,
}

pub(super) fn scores(model: &Elm, x: &Matrix) -> Result<Vec<f32>> {
    Ok(model.predict(x)?.view().convert().into_vec())
}

pub(super) fn parts(params: &Params) -> Parts {
    params.parts.unwrap_or(if params.sets_the_ncelm() {
        Parts::Smooth
    } else {
        Parts::Both
    })
}

/// Large trees and their partners; or, if the fold's model is to be kept, large trees that see the rows beyond the sample too.
pub(super) fn rules(
    params: &Params,
    context: &Context<'_>,
    folds: &[Tried],
    beyond: Option<&mut Source<'_>>,
    observer: &dyn Observer,
) -> Result<Vec<Watched>> {
    if parts(params) == Parts::Smooth {
        return Ok(Vec::new());
    }
    if let Some(source) = beyond {
        return Ok(vec![on_all_rows(
            params, context, &folds[0], source, observer,
        )?]);
    }
    let rows = || {
        folds
            .iter()
            .map(|fold| (&fold.encoded.rules, &fold.labelled, None))
            .collect()
    };
    let (budget, n_scores) = (params.budget(), context.objective.n_scores());
    let mut large = Watch::new(&context.large, rows())?;
    if budget.effort == Effort::Fast {
        return Ok(vec![large.finish(observer)?]);
    }
    let is_noisy = large.meets_noise(n_scores, observer)?;
    let shape = Shape::partner(budget, is_noisy, n_scores, params.seed);
    let (large, partner) = (|| large.finish(observer), || shape.watch(rows(), observer));
    // Several folds keep the threads busy as they are, and would need twice the memory.
    let (large, partner) = match folds {
        [_] => parallel::join(large, partner),
        _ => (large(), partner()),
    };
    Ok(vec![large?, partner?])
}

/// A forest that has fitted the sample's noise gains little from further rows, so a lone window
/// is joined to the sample. Of several, each extends the forest for as long as the held-out loss falls.
fn on_all_rows(
    params: &Params,
    context: &Context<'_>,
    fold: &Tried,
    source: &mut Source<'_>,
    observer: &dyn Observer,
) -> Result<Watched> {
    let watch = |rows: &Labelled, start| {
        context
            .large
            .watch(vec![(rows, &fold.labelled, start)], observer)
    };
    let windows = Windows::new(context, &fold.encoded, Some(&fold.held), params.budget());
    if windows.count == 1 {
        return watch(&windows.read_after(&fold.train, source)?, None);
    }
    let mut large = watch(&fold.encoded.rules, None)?;
    for at in 0..windows.count {
        if let Some(rows) = windows.read(source, at)? {
            large = watch(&rows, large.forests.pop().map(Start::Forest))?;
        }
    }
    Ok(large)
}

impl Trials {
    /// Joins smooth neurons to `rules`. `held` has the held-out rows of all folds.
    pub(super) fn run(
        params: &Params,
        context: &Context<'_>,
        folds: &[Tried],
        held: &Records,
        rules: Vec<Watched>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (objective, budget) = (context.objective, params.budget());
        let best = rules.iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
        let rival = best
            .map(|best| means(objective, held, &best.scores))
            .transpose()?;
        let smooth_fold = |fold: &Tried| {
            Ok(Fold {
                train: fold
                    .encoded
                    .smooth
                    .thinned(budget.allowance().choosing_rows),
                held: fold.encoded.rows(objective, &fold.held)?,
            })
        };
        let smooth_folds = folds.iter().map(smooth_fold).collect::<Result<Vec<_>>>()?;
        let n_rows = context.sample.len().min(context.smooth_rows);
        let smooth = Smooth::choose(
            params,
            objective,
            &smooth_folds,
            n_rows,
            rival.as_ref(),
            observer,
        )?;
        drop(smooth_folds);

        let (targets, has_smooth) = (objective.targets(held)?, parts(params) != Parts::Rules);
        let smooth_loss = targets.total_loss(&smooth.scores);
        let is_worth_mending = has_smooth
            && n_rows == context.sample.len()
            && context.sample.is_whole()
            && best.is_some_and(|best| {
                smooth_loss < WORTH_MENDING * best.loss || context.plain.leaves_a_trend_to_rules()
            });
        let shape = Shape::mending(budget, objective.n_scores(), params.seed);
        let mending = is_worth_mending
            .then(|| mend(&shape, folds, &smooth, observer))
            .transpose()?
            .filter(|mending| mending.trees > 0);

        let smooth_scores = has_smooth
            .then_some(&smooth.scores)
            .into_iter()
            .chain(mending.iter().map(|mending| &mending.scores));
        let all: Vec<&[f32]> = rules
            .iter()
            .map(|rules| &rules.scores)
            .chain(smooth_scores)
            .map(Vec::as_slice)
            .collect();
        let centre = folds[0].encoded.rules.1.constant();
        let blend = Blend::fit(objective.loss, &targets, &all, &centre);
        let [plain, mended] =
            [0, 1].map(|at| blend.shares.get(rules.len() + at).copied().unwrap_or(0.0));
        let own = mending.as_ref().map_or(1.0, |mending| {
            explained(&targets, &centre, smooth_loss) / explained(&targets, &centre, mending.loss)
        });
        let weighted = |(share, watched): (&f64, Watched)| {
            (*share > 0.0).then_some((share * blend.gain, watched))
        };
        Ok(Self {
            mending: mending.and_then(|mending| weighted((&mended, mending))),
            rules: blend
                .shares
                .iter()
                .zip(rules)
                .filter_map(weighted)
                .collect(),
            smooth_share: plain + mended,
            smooth_credit: plain + mended * own,
            smooth,
            blend,
        })
    }
}

/// How far `loss` is below that of the constant scores `centre`.
fn explained(targets: &Targets, centre: &[f64], loss: f64) -> f64 {
    let constant: Vec<f32> = centre.iter().map(|&score| score as f32).collect();
    (targets.total_loss(&constant.repeat(targets.n_rows())) - loss).max(1e-300)
}

fn mend(
    shape: &Shape,
    folds: &[Tried],
    smooth: &Smooth,
    observer: &dyn Observer,
) -> Result<Watched> {
    let mut held_scores = smooth.scores.iter().copied();
    let held: Vec<Vec<f32>> = folds
        .iter()
        .map(|fold| {
            held_scores
                .by_ref()
                .take(fold.held.n_rows() * fold.labelled.1.n_scores())
                .collect()
        })
        .collect();
    let starts = folds
        .iter()
        .zip(&smooth.models)
        .zip(held)
        .par_map(|((fold, model), held)| {
            Ok((
                &fold.encoded.rules,
                &fold.labelled,
                Some(Start::Scores(scores(model, &fold.encoded.smooth.x)?, held)),
            ))
        });
    shape.watch(starts.collect::<Result<_>>()?, observer)
}

/// Held-out scores as the outputs that least squares would aim at.
fn means(objective: &Objective, held: &Records, scores: &[f32]) -> Result<OutOfFold> {
    let link = Link {
        loss: objective.loss,
        bounds: Vec::new(),
        calibration: None,
    };
    Ok(OutOfFold {
        outputs: link.all_means(scores, objective.n_scores(), objective.units.len())?,
        y: objective.outputs(held),
        weights: objective.weights(held),
    })
}
