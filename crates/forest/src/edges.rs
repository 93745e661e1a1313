//! Where a column is cut into bins.

use linalg_core::{LEAST_AVERAGED, mean};

/// How far an edge is from the mean below it to the mean above. The very middle is often a value that
/// rows can have, whose bin would then depend on its last digit.
const NEAR_MIDDLE: f64 = 0.500_618;

/// Values this close, beside both their size and their column's spread, are one value computed in two
/// ways, like the sines of 5 and 7 o'clock. An edge between them would not hold on another machine.
const ROUNDING: f64 = 1e-10;

/// At most `most` ascending edges, for values in order. A value that equals an edge is below it.
///
/// Each lies between the means of a few values on its two sides, so that none gives a value away.
pub(crate) fn edges(sorted: &[f64], most: usize) -> Vec<f64> {
    // A cut at `at` lies between the values `at - 1` and `at`.
    let mut cuts: Vec<usize> = (LEAST_AVERAGED..=sorted.len().saturating_sub(LEAST_AVERAGED))
        .filter(|&at| {
            let spread = sorted[sorted.len() * 9 / 10] - sorted[sorted.len() / 10];
            sorted[at] - sorted[at - 1] > ROUNDING * spread.min(sorted[at].abs())
        })
        .collect();
    // Bins of equal counts would bridge the gaps between clusters, and lump a long tail together.
    let gap = |at: usize| sorted[at] / 2.0 - sorted[at - 1] / 2.0;
    let by_width = |&a: &usize, &b: &usize| gap(b).total_cmp(&gap(a)).then(a.cmp(&b));
    let is_clear =
        |at: usize, of: &[usize]| of.iter().all(|cut| cut.abs_diff(at) >= LEAST_AVERAGED);
    let (mut candidates, mut widest) = (cuts.clone(), Vec::new());
    if candidates.len() > most / 4 {
        candidates.select_nth_unstable_by(most / 4, by_width);
        candidates.truncate(most / 4);
    }
    candidates.sort_unstable_by(by_width);
    for at in candidates {
        widest.extend((widest.len() < most / 16 && is_clear(at, &widest)).then_some(at));
    }
    let (mut left, mut start, is_crowded) = (most - widest.len(), 0, cuts.len() > most);
    cuts.retain(|&at| {
        let is_full = !is_crowded || (at - start) * (left + 1) >= sorted.len() - start;
        let is_kept = left > 0 && is_full && at - start >= LEAST_AVERAGED && is_clear(at, &widest);
        if is_kept {
            (left, start) = (left - 1, at);
        }
        is_kept
    });
    cuts.extend(widest);
    cuts.sort_unstable();
    let edge = |at: usize| {
        let [below, above] =
            [at - LEAST_AVERAGED, at].map(|start| mean(&sorted[start..][..LEAST_AVERAGED]));
        (below * (1.0 - NEAR_MIDDLE) + above * NEAR_MIDDLE).min(above.next_down())
    };
    cuts.into_iter().map(edge).collect()
}
