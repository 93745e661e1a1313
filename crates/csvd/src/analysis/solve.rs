//! From a state, and its rows if they are at hand, to the triplets with all that is known of them.

use super::sides::{Sides, free_rows};
use super::{varimax, whiten};
use crate::findings::Links;
use crate::marginals::Pair;
use crate::plan::Plan;
use crate::stream::State;
use crate::{Error, Result, Triplets};

/// The number of values that are more than rounding.
fn rank(plan: &Plan, triplets: &Triplets) -> usize {
    let values = triplets.values();
    let noise = f64::EPSILON * plan.x_cols.max(plan.y_cols).max(45) as f64 * values[0];
    let above = values.iter().take_while(|&&value| value > noise).count();
    above.min(free_rows(plan, triplets.n_rows()))
}

/// The triplets before any rotation, and nothing else.
pub(super) fn unrotated(state: &State, rows: Pair<'_>) -> Result<Triplets> {
    match state.plan.options.reshapes() {
        true => Ok(whiten::whitened(&state.plan, &mut Sides::new(state, Some(rows))?)?.0),
        false => state.engine.triplets(&state.plan),
    }
}

pub(super) fn solve(state: &State) -> Result<Triplets> {
    state.screen.refuse_fill_values(&state.plan)?;
    Ok(conclude(state, None, |_, _| Ok(()))?.0)
}

/// The triplets, and what `test` makes of them before they are rotated.
pub(super) fn conclude<T>(
    state: &State,
    rows: Option<Pair<'_>>,
    test: impl FnOnce(&mut Sides<'_>, &Triplets) -> Result<T>,
) -> Result<(Triplets, T)> {
    let (
        State {
            plan,
            engine,
            screen,
        },
        options,
    ) = (state, &state.plan.options);
    if let Some(setting) = options.baseline().filter(|_| rows.is_none()) {
        return Err(Error::NeedsRows(setting));
    }
    let mut sides = Sides::new(state, rows)?;
    let (mut triplets, loadings) = match options.reshapes() {
        true => {
            whiten::whitened(plan, &mut sides).map(|(found, loadings)| (found, Some(loadings)))?
        }
        false => (engine.triplets(plan)?, None),
    };
    let (tested, rank) = (test(&mut sides, &triplets)?, rank(plan, &triplets));
    if options.rotation.is_some() && rank > 1 {
        let loadings =
            loadings.unwrap_or_else(|| [triplets.left().clone(), triplets.right().clone()]);
        varimax::rotate(&mut triplets, loadings, rank)?;
    }
    triplets.0.x.leave_out(&screen.empty[0]);
    triplets.0.y.leave_out(&screen.empty[1]);
    let links = options
        .gaps
        .map(|_| Links::new(&sides, &triplets))
        .transpose()?;
    let findings = &mut triplets.0.findings;
    findings.links = links.flatten();
    findings.void_modes = plan.modes() - rank;
    Ok((triplets, tested))
}
