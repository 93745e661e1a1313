//! Where a column is cut into bins.

use linalg_core::{LEAST_AVERAGED, mean};

/// How far an edge is from the mean below it to the mean above. The very middle is often a value that
/// rows can have, whose bin would then depend on its last digit.
const NEAR_MIDDLE: f64 = 0.500_618;

/// At most `most` ascending edges, for values in order. A value that equals an edge is below it.
///
/// Each lies between the means of a few values on its two sides, so that none gives a value away.
pub(crate) fn edges(sorted: &[f64], most: usize) -> Vec<f64> {
    // A cut at `at` lies between the values `at - 1` and `at`.
    let mut cuts: Vec<usize> = (LEAST_AVERAGED..=sorted.len().saturating_sub(LEAST_AVERAGED))
        .filter(|&at| sorted[at - 1] < sorted[at])
        .collect();
    // Bins of equal counts would bridge the gaps between clusters, and lump a long tail together.
    let (mut widest, is_crowded) = (Vec::new(), cuts.len() > most);
    if is_crowded {
        let gap = |at: usize| sorted[at] / 2.0 - sorted[at - 1] / 2.0;
        widest.clone_from(&cuts);
        widest.select_nth_unstable_by(most / 16, |&a, &b| {
            gap(b).total_cmp(&gap(a)).then(a.cmp(&b))
        });
        widest.truncate(most / 16);
    }
    let (mut left, mut start, mut last) = (most - widest.len(), 0, 0);
    cuts.retain(|&at| {
        if at < last + LEAST_AVERAGED {
            return false;
        }
        let is_full =
            left > 0 && (!is_crowded || (at - start) * (left + 1) >= sorted.len() - start);
        if is_full {
            (left, start) = (left - 1, at);
        }
        let is_kept = is_full || widest.contains(&at);
        last = if is_kept { at } else { last };
        is_kept
    });
    let edge = |at: usize| {
        let [below, above] =
            [at - LEAST_AVERAGED, at].map(|start| mean(&sorted[start..][..LEAST_AVERAGED]));
        (below * (1.0 - NEAR_MIDDLE) + above * NEAR_MIDDLE).min(above.next_down())
    };
    cuts.into_iter().map(edge).collect()
}
