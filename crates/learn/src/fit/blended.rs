//! The default model: learners that are tried on the folds, blended there, and then fitted on all rows.

use elm::scaling::UNBOUNDED;
use elm::{Elm, Forest};

use super::calibrate::{balance, calibrate};
use super::windows::Windows;
use super::{folds, loss, schedule};
use crate::blend::Blend;
use crate::clock::Clock;
use crate::design::given;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::ending::Ending;
use crate::ensemble::Ensemble;
use crate::features::{Features, Sought};
use crate::learner::Trial;
use crate::objective::Objective;
use crate::pieces::Pieces;
use crate::ruled::Ruled;
use crate::sample::Sample;
use crate::source::Source;
use crate::{
    Caution, Choices, HeldOut, Member, Params, Parts, Predictor, Result, explain, learners,
    scorecard,
};

/// The shares of the time that is left which the choice of features may take, and each step of the final fit.
const FEATURES_SHARE: f64 = 0.3;
const FINAL_SHARE: f64 = 0.85;
/// The final fit takes about as long as the trials of this many folds.
const FINAL_FOLDS: f64 = 3.0;

pub(super) fn fit(
    params: &Params,
    parts: Parts,
    sample: &Sample,
    source: &mut Source<'_>,
    clock: Clock<'_>,
) -> Result<Predictor> {
    let has_rules = parts != Parts::Smooth;
    let mut plain = Features::plain(&sample.schema, &sample.records, params, has_rules);
    let mut objective = Objective::new(
        sample,
        loss::choose(params, sample, &plain, clock.observer)?,
    );
    objective.offset_sign = params.sign().into();
    if params.is_additive() {
        // Its tables are all that there is.
        objective.bounds.fill(UNBOUNDED);
        let count = params.pairs.unwrap_or(0) * usize::from(has_rules);
        plain.restraint.pairs =
            scorecard::pairs(&plain, &sample.records, &objective, count, clock.observer)?;
    }
    let objective = &objective;
    let context = &Context {
        params,
        sample,
        plain: &plain,
        objective,
    };

    let sides = folds::sides(context)?;
    let (mut folds, mut sought) = folds::encoded(context, &sides, clock.share(FEATURES_SHARE))?;
    let are_new = sample.are_new(&sides);
    let held_rows = Vec::from_iter(sides.into_iter().flat_map(|sides| sides.held));
    let held = sample.records.select(&held_rows);
    let windows = Windows::new(context, &folds[0].encoded.inputs, has_rules);
    let early = clock.share(FEATURES_SHARE);
    let has_first_window = early
        .in_time(windows.join_first(source, &mut folds[0].encoded, Some(&held), early))?
        .is_some();

    let learners =
        Vec::from_iter(learners::ALL.iter().copied().filter(|it| {
            it.is_among(parts) && (plain.restraint.is_none() || it.can_be_restrained())
        }));
    // No fold has the latest rows, so with times the final fit is never left out, and the trials leave it room.
    let must_finish = !sample.records.times.is_empty();
    let (reserved, count) = (
        if must_finish { FINAL_FOLDS } else { 0.0 },
        folds.len() as f64,
    );
    let (mut trials, mut left_out) = schedule::try_all(
        &learners,
        context,
        &folds,
        clock.share(count / (count + reserved)),
    )?;
    let (targets, centre) = (
        objective.targets(&held)?,
        folds[0].encoded.rules.1.constant(),
    );
    let scores = Vec::from_iter(trials.iter().map(|it| it.candidate.held_scores()));
    let blend = Blend::fit(&targets, &scores, &centre);
    // A learner on another's residuals brings that one with it.
    let shares = passed_to_bases(&trials, &blend.shares);
    let wanted = Vec::from_iter(
        (0..trials.len()).filter(|&at| shares[at] > 0.0 || trials[at].candidate.is_asked_for()),
    );

    sought.sets &= wanted.iter().any(|&at| trials[at].candidate.reads_sets());
    let first = folds.swap_remove(0);
    drop(folds);
    let of_fold = first.encoded.inputs.clone();
    let late = if must_finish {
        Clock::unlimited(clock.observer)
    } else {
        clock.share(FINAL_SHARE)
    };
    let cut_short = Vec::from_iter(
        trials
            .iter()
            .filter(|it| it.candidate.was_cut_short())
            .map(|it| it.name),
    );
    let finish = || {
        let rows = all_rows(context, first, sought, &windows, source, late)?;
        let finished = schedule::finish_all(&trials, &wanted, context, &rows, late)?;
        Ok((rows.inputs, finished, Some(rows.rules.0.select(&[]))))
    };
    // A trial that ran out of time leaves none for more.
    let done = if must_finish || cut_short.is_empty() {
        late.in_time(finish())?
    } else {
        None
    };
    let (inputs, finished, bins) = done.unwrap_or_else(|| {
        left_out.push("the final fit on all rows");
        (
            of_fold,
            wanted
                .iter()
                .map(|&at| (at, trials[at].candidate.of_fold(0), 0.0))
                .collect(),
            None,
        )
    });

    let ending = Ending::calibrated(objective, &held, &blend.scores)?;
    let mut ensemble = Ensemble::new(inputs, blend.intercepts, ending);
    let mut choices = Choices {
        learners: 0,
        neurons: 0,
        layer: String::new(),
        smooth_share: 0.0,
        ..given(params)
    };
    for (at, term, seconds) in finished {
        ensemble.add(shares[at] * blend.gain, term);
        trials[at].seconds += seconds;
        trials[at].candidate.describe(shares[at], &mut choices);
    }
    if ensemble.all::<Elm>().next().is_none() {
        ensemble.inputs.pieces = Pieces::default();
    }
    if !(windows.extend(
        source,
        &mut ensemble,
        bins.as_ref(),
        1,
        clock.share(FINAL_SHARE),
    )? && has_first_window)
    {
        left_out.push("some of the rows");
    }
    choices.effort = params.budget().effort;
    (choices.loss, choices.rules) = (objective.loss, ensemble.all().map(Forest::n_rules).sum());
    if params.is_additive() {
        choices.rules = scorecard::condense(&mut ensemble, &plain, &sample.records, objective)?;
    }
    if params.balanced {
        ensemble.ending.class_weights = elm::balanced_weights(&sample.totals());
    }
    balance(&mut ensemble, sample)?;
    let importances = explain::importances(&ensemble, &plain.schema, &held, params.budget())?;
    // Scores and intervals are promised for new rows.
    let new_rows = of_new(&held_rows, &are_new);
    let scores = of_new(&blend.scores, &are_new);
    let held_out = calibrate(context, &mut ensemble, &new_rows, &scores, clock.observer)?;

    let member = |(trial, &share): (&Trial, &f64)| {
        let scores = of_new(trial.candidate.held_scores(), &are_new);
        let alone = HeldOut::of_scores(sample, objective, &new_rows, &scores)?;
        Ok(Member {
            name: trial.name.into(),
            share,
            held_out_loss: Some(alone.loss(sample.task)),
            seconds: Some(trial.seconds),
            targets: Vec::new(),
        })
    };
    let members = trials
        .iter()
        .zip(&blend.shares)
        .filter(|it| *it.1 > 0.0)
        .map(member);
    let mut predictor = Predictor::new(
        choices,
        ensemble,
        members.collect::<Result<_>>()?,
        importances,
    )?;
    predictor.held_out = (sample.len() > 1).then_some(held_out);
    let was_late = !(cut_short.is_empty() && left_out.is_empty());
    Ok(
        predictor.with_cautions(was_late.then_some(Caution::OutOfTime {
            cut_short,
            left_out,
        })),
    )
}

/// The entries of the rows that `are_new`.
fn of_new<T: Copy>(entries: &[T], are_new: &[bool]) -> Vec<T> {
    let rows = entries.chunks(entries.len() / are_new.len()).zip(are_new);
    rows.filter(|row| *row.1)
        .flat_map(|row| row.0)
        .copied()
        .collect()
}

/// The rows of the final fit.
fn all_rows(
    context: &Context<'_>,
    mut first: EncodedFold,
    sought: Sought,
    windows: &Windows<'_>,
    source: &mut Source<'_>,
    clock: Clock<'_>,
) -> Result<Encoded> {
    clock.check("the final fit")?;
    if context.kept_share() > 0.0 {
        first.encoded.add(context, &first.held)?;
        return Ok(first.encoded);
    }
    drop(first);
    let groundwork = context.groundwork(&context.sample.records, sought, &clock)?;
    let mut rows = Encoded::fit(context, Ruled::fit(&groundwork, sought)?)?;
    windows
        .join_first(source, &mut rows, None, clock)
        .map(|()| rows)
}

/// `shares`, after each trial that has a base has given that one its own share too.
fn passed_to_bases(trials: &[Trial], shares: &[f64]) -> Vec<f64> {
    let mut passed = shares.to_vec();
    for (trial, share) in trials.iter().zip(shares) {
        if let Some(base) = trial.candidate.base() {
            passed[base] += share;
        }
    }
    passed
}
