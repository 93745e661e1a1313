//! The folds of a blend, each with its own features.

use linalg_core::parallel::{self, Parallel};

use crate::Result;
use crate::budget::kept_share;
use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::features::Groundwork;
use crate::split::{FOLDS, Sides, parts_of};

pub(super) fn sides(context: &Context<'_>) -> Result<Vec<Sides>> {
    let (sample, params) = (context.sample, context.params);
    // Rows beyond the sample join one fold.
    let wanted = params.budget().allowance().held_rows * usize::from(sample.is_whole());
    let wanted = wanted as f64 * (1.0 - kept_share(sample.len() as f64));
    let splitter = sample.splitter(&sample.records, params.seed);
    let mut sides = splitter.choosing(parts_of(sample.len()), wanted as usize)?;
    sides.truncate(FOLDS);
    Ok(sides)
}

fn encode(
    context: &Context<'_>,
    sides: &Sides,
    groundwork: &Groundwork<'_>,
    seeks_keys: bool,
) -> Result<EncodedFold> {
    let held = context.sample.records.select(&sides.held);
    let encoded = Encoded::fit(context, groundwork, seeks_keys)?;
    Ok(EncodedFold {
        labelled: encoded.labelled(context.objective, &held)?,
        encoded,
        held,
    })
}

/// The effects of keys are noisy, and do harm where rules can find those rows themselves. So the
/// folds have them only if they clearly help large trees on the first.
pub(super) fn encoded(
    context: &Context<'_>,
    sides: &[Sides],
    clock: Clock<'_>,
) -> Result<Vec<EncodedFold>> {
    let first = first(context, &sides[0], clock)?;
    let other = |sides: &Sides| {
        let train = context.sample.records.select(&sides.train);
        let groundwork = context.groundwork(&train, clock.observer)?;
        encode(context, sides, &groundwork, first.encoded.has_keys)
    };
    let others = sides[1..].iter().par_try(other)?;
    Ok(std::iter::once(first).chain(others).collect())
}

fn first(context: &Context<'_>, sides: &Sides, clock: Clock<'_>) -> Result<EncodedFold> {
    let train = context.sample.records.select(&sides.train);
    let groundwork = context.groundwork(&train, clock.observer)?;
    let with = encode(context, sides, &groundwork, !clock.is_late())?;
    if !with.encoded.has_keys {
        return Ok(with);
    }
    let without = encode(context, sides, &groundwork, false)?;
    // Keys that win a hurried race must win a slower one too: rules catch up with them late.
    let large = context.large_trees();
    let slower = large.in_share_of_time(1.0 - context.kept_share());
    for shape in [large.hurried()].iter().chain(&slower) {
        let race = |fold: &EncodedFold| {
            shape.watch(vec![(&fold.encoded.rules, &fold.labelled, None)], clock)
        };
        let (ours, theirs) = parallel::join(|| race(&with), || race(&without));
        let noise = (with.held.n_rows() as f64).sqrt().recip();
        if ours?.loss > theirs?.loss * (1.0 - 0.01 - noise) {
            return Ok(without);
        }
    }
    Ok(with)
}
