//! A distribution as a few of its quantiles: of `k` of them, the `i`-th is at the level `i / (k + 1)`.

use linalg_core::{LEAST_AVERAGED, mean_around};

/// At most `most` quantiles of some values with their weights. Each is a mean of a few values.
pub(crate) fn even_quantiles(mut values: Vec<(f64, f64)>, most: usize) -> Vec<f64> {
    linalg_core::sort_by(&mut values, |it| it.0);
    let (sorted, mut sums): (Vec<f64>, Vec<f64>) = values.into_iter().unzip();
    (1..sums.len()).for_each(|i| sums[i] += sums[i - 1]);
    let (n, total) = (sorted.len() as f64, sums.last().copied().unwrap_or(0.0));
    let count = ((sorted.len() + 1) / LEAST_AVERAGED)
        .saturating_sub(1)
        .clamp(1, most);
    let quantile = |i: usize| {
        // Of n values, the r-th is above a new one with the chance r / (n + 1).
        let rank = i as f64 / (count + 1) as f64 * (n + 1.0);
        mean_around(
            &sorted,
            sums.partition_point(|&sum| sum < total * (rank - 0.5) / n),
        )
    };
    (1..=count).map(quantile).collect()
}

/// The levels of the first and of the last of `count` quantiles.
pub(crate) fn reach(count: usize) -> [f64; 2] {
    [1, count].map(|i| i as f64 / (count + 1) as f64)
}

/// The quantile at any `level`: linear between those that are known, and past them along an
/// exponential tail, whose slope is that of their outer tenth.
pub(crate) fn quantile<T: Copy + Into<f64>>(known: &[T], level: f64) -> f64 {
    let (last, [low, high]) = (known.len() - 1, reach(known.len()));
    let (at, inward) = (|i: usize| known[i].into(), last.div_ceil(10));
    let tail = |end: usize, inner: usize, share: f64| {
        at(end) + (at(end) - at(inner)) * (low / share).ln() / (inward.max(1) as f64).ln_1p()
    };
    if level < low {
        return tail(0, inward, level);
    } else if level > high {
        return tail(last, last - inward, 1.0 - level);
    }
    let rank = (level * (last + 2) as f64 - 1.0).clamp(0.0, last as f64);
    let (below, above) = (at(rank.floor() as usize), at(rank.ceil() as usize));
    below + rank.fract() * (above - below)
}
