//! The folds of a blend, each with its own features.

use linalg_core::parallel::{self, Parallel};

use crate::Result;
use crate::boosting::{Labelled, Shape};
use crate::budget::kept_share;
use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::features::Sought;
use crate::ruled::Ruled;
use crate::split::{FOLDS, Sides, parts_of};

pub(super) fn sides(context: &Context<'_>) -> Result<Vec<Sides>> {
    let (sample, params) = (context.sample, context.params);
    // Rows beyond the sample join one fold.
    let wanted = params.budget().allowance().held_rows * usize::from(sample.is_whole());
    let wanted = wanted as f64 * (1.0 - kept_share(sample.len() as f64));
    let splitter = sample.splitter_with_repeats(params.seed);
    let mut sides = splitter.choosing(parts_of(sample.len()), wanted as usize)?;
    sides.truncate(FOLDS);
    Ok(sides)
}

/// A fold's training rows and its held-out ones, for the rules.
type Runner<'a> = (Ruled<'a>, Labelled);

/// The folds, and the kinds of searched feature that any of them has.
///
/// Features that were found among many are noisy, and do harm where rules can do without them. So the
/// folds have keys and constructed numbers only if those help large trees on the held-out rows.
pub(super) fn encoded(
    context: &Context<'_>,
    sides: &[Sides],
    clock: Clock<'_>,
) -> Result<(Vec<EncodedFold>, Sought)> {
    let (records, may_search) = (
        &context.sample.records,
        !(clock.is_late() || context.params.is_additive()),
    );
    let searches = may_search && context.params.budget().allowance().searches;
    let mut wanted = Sought {
        keys: may_search,
        constructed: searches,
        sets: searches && context.kept_share() < 0.5,
    };
    let trains = Vec::from_iter(sides.iter().map(|it| records.select(&it.train)));
    let groundworks =
        (trains.iter()).par_try(|it| context.groundwork(it, wanted, clock.observer))?;
    let held = Vec::from_iter(sides.iter().map(|it| records.select(&it.held)));
    let encode = |wanted: Sought| {
        groundworks.iter().zip(&held).par_try(|(groundwork, held)| {
            let ruled = Ruled::fit(groundwork, wanted)?;
            let labelled = ruled.labelled(context.objective, held)?;
            Ok::<_, crate::Error>((ruled, labelled))
        })
    };

    let (mut folds, large) = (encode(wanted)?, context.large_trees());
    let hurried = large.hurried(context.params.budget());
    if found(&folds).constructed {
        let rival = Sought {
            constructed: false,
            ..wanted
        };
        let without = encode(rival)?;
        if gain(&hurried, &folds, &without, clock)? <= 0.0 {
            (folds, wanted) = (without, rival);
        }
    }
    if found(&folds).keys {
        let without = encode(Sought {
            keys: false,
            ..wanted
        })?;
        let least = 0.01 + (held[0].n_rows() as f64).sqrt().recip();
        // Keys that win a hurried race must win a slower one too: rules catch up with them late.
        let slower = large.in_share_of_time(1.0 - context.kept_share());
        for shape in [&hurried].into_iter().chain(&slower) {
            if gain(shape, &folds[..1], &without[..1], clock)? < least {
                folds = without;
                break;
            }
        }
    }
    let found = found(&folds);
    let folds = folds
        .into_iter()
        .zip(held)
        .par_try(|((ruled, labelled), held)| {
            Encoded::fit(context, ruled).map(|encoded| EncodedFold {
                encoded,
                held,
                labelled,
            })
        })?;
    Ok((folds, found))
}

fn found(folds: &[Runner<'_>]) -> Sought {
    let any = |has: fn(Sought) -> bool| folds.iter().any(|it| has(it.0.fitted.found));
    Sought {
        keys: any(|it| it.keys),
        constructed: any(|it| it.constructed),
        sets: any(|it| it.sets),
    }
}

/// The share by which the held-out loss of such trees is less on `ours` than on `theirs`.
fn gain(
    shape: &Shape,
    ours: &[Runner<'_>],
    theirs: &[Runner<'_>],
    clock: Clock<'_>,
) -> Result<f64> {
    let race = |folds: &[Runner<'_>]| {
        shape.watch(
            folds.iter().map(|it| (&it.0.rules, &it.1, None)).collect(),
            clock,
        )
    };
    let (ours, theirs) = parallel::join(|| race(ours), || race(theirs));
    Ok(1.0 - ours?.loss / theirs?.loss.max(f64::MIN_POSITIVE))
}
