//! How the values of one column were spread in training.

use linalg_core::{LEAST_AVERAGED, mean};
use serde::{Deserialize, Serialize};

use super::shift::{Counts, Runs};

/// The most frequent levels that get a bin of their own.
const MOST_LEVELS: usize = 12;
/// If every level has this many rows, the set is taken to be complete.
const COMMON: usize = 5;

/// How a column's values are cut into a few bins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bins {
    /// Ascending. Each lies between the means of a few values on its two sides.
    Edges(Vec<f64>),
    /// The positions of the most frequent levels. The last bin has all the others.
    Levels(Vec<usize>),
}

impl Bins {
    /// About a tenth of the `sorted` values in each, and one for each `special` value.
    pub(super) fn of_numbers(sorted: &[f64], special: &[f64]) -> Self {
        let mut cuts = Vec::new();
        for value in (1..10).filter_map(|tenth| sorted.get(tenth * sorted.len() / 10)) {
            let first = sorted.partition_point(|other| other < value);
            let end = sorted.partition_point(|other| other <= value);
            // A value that fills a bin has one to itself.
            cuts.extend((10 * (end - first) >= sorted.len()).then_some(first));
            cuts.push(end);
        }
        cuts.retain(|&at| LEAST_AVERAGED <= at && at + LEAST_AVERAGED <= sorted.len());
        cuts.sort_unstable();
        cuts.dedup_by(|next, last| *next < *last + LEAST_AVERAGED);
        let beside = |start: usize| mean(&sorted[start..][..LEAST_AVERAGED]);
        let edge = |&at: &usize| beside(at - LEAST_AVERAGED).midpoint(beside(at));
        let around = special.iter().flat_map(|&code| [code.next_down(), code]);
        let mut edges = Vec::from_iter(cuts.iter().map(edge).chain(around));
        linalg_core::sort(&mut edges);
        Self::Edges(edges)
    }

    /// `counts` has the rows of each level.
    pub(super) fn of_levels(counts: &[usize]) -> Self {
        let mut levels: Vec<usize> = (0..counts.len()).collect();
        levels.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
        levels.truncate(MOST_LEVELS);
        Self::Levels(levels)
    }

    /// The number of bins.
    pub fn count(&self) -> usize {
        1 + match self {
            Self::Edges(edges) => edges.len(),
            Self::Levels(levels) => levels.len(),
        }
    }

    /// No rows yet, with one more bin for those that have no value.
    pub(super) fn counts(&self) -> Counts {
        Counts::new(self.count() + 1, matches!(self, Self::Levels(_)))
    }

    #[inline]
    pub(super) fn of(&self, value: f64) -> usize {
        match self {
            _ if value.is_nan() => self.count(),
            Self::Edges(edges) => edges.iter().filter(|&&edge| value > edge).count(),
            Self::Levels(levels) => {
                (levels.iter().position(|&level| level as f64 == value)).unwrap_or(levels.len())
            }
        }
    }
}

/// One column of the training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distribution {
    /// The bins.
    pub bins: Bins,
    /// The share of the values in each bin.
    pub shares: Vec<f64>,
    /// The number of values that those shares were counted on.
    pub n_counted: usize,
    /// The share of the rows that had no value.
    pub missing: f64,
    /// The means of the few least and of the few greatest values.
    pub range: [f64; 2],
    /// The first, the fifth and the ninth decile.
    pub deciles: [f64; 3],
    /// The share of ordinary new rows that will have a level that training did not.
    pub novelty: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) runs: Vec<Runs>,
}

/// Good and Turing's estimate: new levels come as often as those that training had once.
pub(super) fn novelty(counts: &[usize], n_unseen: usize) -> f64 {
    if n_unseen == 0 && !counts.iter().any(|count| (1..COMMON).contains(count)) {
        return 0.0;
    }
    let n_once = counts.iter().filter(|&&count| count == 1).count();
    (n_once + n_unseen + 1) as f64 / (counts.iter().sum::<usize>() + n_unseen + 1) as f64
}

impl Distribution {
    pub(super) fn is_valid(&self) -> bool {
        self.shares.len() == self.bins.count()
    }

    /// That of both, where `other` has a share `part` of the rows. The deciles stay.
    pub(super) fn merged(&self, other: &Self, part: f64) -> Self {
        let mut merged = self.clone();
        merged.missing = mix(self.missing, other.missing, part);
        merged.novelty = mix(self.novelty, other.novelty, part);
        if other.n_counted > 0 {
            merged.range[0] = self.range[0].min(other.range[0]);
            merged.range[1] = self.range[1].max(other.range[1]);
        }
        if other.n_counted > 0 && other.bins == self.bins {
            for (ours, &theirs) in merged.shares.iter_mut().zip(&other.shares) {
                *ours = mix(*ours, theirs, part);
            }
            merged.n_counted = self.n_counted.saturating_add(other.n_counted);
        }
        merged
    }
}

/// `a`, with a share `part` of it replaced by `b`.
pub(super) fn mix(a: f64, b: f64, part: f64) -> f64 {
    if part > 0.0 { a + part * (b - a) } else { a }
}
