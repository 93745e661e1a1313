//! Runs the learners: which run together, for how long, and what is kept when the time is up.
//!
//! What runs depends on the settings and never on the threads, so without a deadline the bits are the same.

use std::sync::Arc;
use std::time::Instant;

use linalg_core::parallel::Parallel;

use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::learner::{Learner, Trial};
use crate::term::Term;
use crate::{Effort, Result};

/// The share of the time that is left which one round may take.
const ROUND_SHARE: f64 = 0.8;

/// The trials of `learners`, and the names of those that had no time.
pub(super) fn try_all(
    learners: &[&dyn Learner],
    context: &Context<'_>,
    folds: &[EncodedFold],
    clock: Clock<'_>,
) -> Result<(Vec<Trial>, Vec<&'static str>)> {
    let targets = context.objective.targets(&EncodedFold::all_held(folds)?)?;
    let try_one = |learner: &dyn Learner, context: &Context<'_>, earlier: &[Trial], clock| {
        let started = Instant::now();
        Ok(learner
            .try_on(context, folds, earlier, clock)?
            .map(|candidate| Trial {
                name: learner.name(),
                loss: targets.total_loss(candidate.held_scores()),
                candidate,
                seconds: started.elapsed().as_secs_f64(),
            }))
    };
    let (mut trials, mut left_out) = (Vec::new(), Vec::new());
    for round in learners.chunk_by(|a, b| a.round() == b.round()) {
        let clock = clock.share(ROUND_SHARE);
        let found = (round.iter())
            .par_try(|&learner| clock.in_time(try_one(learner, context, &trials, clock)))?;
        for (learner, found) in round.iter().zip(found) {
            match found {
                Some(trial) => trials.extend(trial),
                None => left_out.push(learner.name()),
            }
        }
    }
    // The first learner suits any table, so it must be there however late.
    if left_out.first() == Some(&learners[0].name()) {
        let params = &context.params.clone().effort(Effort::Fast);
        let (context, clock) = (
            Context { params, ..*context },
            Clock::unlimited(clock.observer),
        );
        trials.extend(try_one(learners[0], &context, &[], clock)?);
        left_out[0] = "the full size of its learners";
    }
    Ok((trials, left_out))
}

/// A trial's position, its term, and the seconds that it took to finish.
pub(super) type Finished = (usize, Arc<dyn Term>, f64);

/// Fits the `wanted` trials on all `rows`, each after its base.
pub(super) fn finish_all(
    trials: &[Trial],
    wanted: &[usize],
    context: &Context<'_>,
    rows: &Encoded,
    clock: Clock<'_>,
) -> Result<Vec<Finished>> {
    let upon = |base: Option<usize>| {
        wanted
            .iter()
            .filter(move |&&at| trials[at].candidate.base() == base)
    };
    let finish = |&at: &usize, base: Option<&dyn Term>| -> Result<Finished> {
        let started = Instant::now();
        let term = trials[at].candidate.finish(context, rows, base, clock)?;
        Ok((at, term, started.elapsed().as_secs_f64()))
    };
    let family = |at: &usize| -> Result<Vec<Finished>> {
        let base = finish(at, None)?;
        let others = upon(Some(*at)).par_try(|other| finish(other, Some(&*base.1)))?;
        Ok(std::iter::once(base).chain(others).collect())
    };
    Ok(upon(None).par_try(family)?.concat())
}
