//! How far some rows are from the shares of training, and how far chance and the seasons could take them.

use serde::{Deserialize, Serialize};

/// The shortest run of training rows that is looked at.
const SHORTEST_RUN: usize = 16;
/// New runs may lie this much further out than those of training did.
const MARGIN: f64 = 1.5;
/// So many neighbouring rows count as at least one independent row.
const MOST_ALIKE: f64 = 12.0;

/// Rows in bins, in their order.
#[derive(Clone, Debug)]
pub(super) struct Counts {
    pub counts: Vec<f64>,
    /// Whether the bins are levels, of which none are nearer than others.
    are_levels: bool,
    last: Option<usize>,
    /// The sum of the distances between neighbouring rows, and the number of those that are not 0.
    steps: (f64, usize),
}

impl Counts {
    pub(super) fn new(n_bins: usize, are_levels: bool) -> Self {
        Self {
            counts: vec![0.0; n_bins],
            are_levels,
            last: None,
            steps: (0.0, 0),
        }
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        a.abs_diff(b)
            .min(if self.are_levels { 1 } else { usize::MAX })
            .pow(2) as f64
    }

    #[inline]
    pub(super) fn add(&mut self, bin: usize) {
        let last = self.last.replace(bin).unwrap_or(bin);
        self.counts[bin] += 1.0;
        self.steps = (
            self.steps.0 + self.distance(last, bin),
            self.steps.1 + usize::from(last != bin),
        );
    }

    pub(super) fn total(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The mean distance between any two rows.
    fn spread(&self) -> f64 {
        let bins = || self.counts.iter().enumerate();
        let pairs = bins().flat_map(|(a, n)| bins().map(move |(b, m)| n * m * self.distance(a, b)));
        pairs.sum::<f64>() / self.total().powi(2)
    }

    /// The correlation of neighbouring rows. NaN if all are in one bin.
    fn dependence(&self) -> f64 {
        1.0 - self.steps.0 / (self.total() - 1.0) / self.spread()
    }

    /// The rows that tell as much as one independent row does. A file that is sorted by the column shows no dependence by that.
    pub(super) fn redundancy(&self) -> f64 {
        let (is_sorted, r) = (
            self.steps.1 < self.counts.iter().filter(|&&it| it > 0.0).count(),
            self.dependence(),
        );
        if is_sorted {
            1.0
        } else {
            ((1.0 + r) / (1.0 - r)).clamp(1.0, MOST_ALIKE)
        }
    }
}

/// The likelihood ratio G of two samples, which is chi-squared if they have one source; and their effective number of rows.
pub(super) fn likelihood_ratio(ours: &[f64], theirs: &[f64]) -> (f64, f64) {
    let [n, m] = [ours, theirs].map(|counts| counts.iter().sum::<f64>());
    let term = |count: f64, total: f64, both: f64| {
        if count > 0.0 {
            count * (count / total / (both / (n + m))).ln()
        } else {
            0.0
        }
    };
    let terms = ours
        .iter()
        .zip(theirs)
        .map(|(&a, &b)| term(a, n, a + b) + term(b, m, a + b));
    (2.0 * terms.sum::<f64>(), n * m / (n + m))
}

/// What G passes with a chance under `exp(-surprise)` (Laurent and Massart).
pub(super) fn by_chance(ours: &[f64], theirs: &[f64], surprise: f64) -> f64 {
    let freedom = ours
        .iter()
        .zip(theirs)
        .filter(|(a, b)| *a + *b > 0.0)
        .skip(1)
        .count() as f64;
    freedom + 2.0 * (freedom * surprise).sqrt() + 2.0 * surprise
}

/// The population stability index. A bin that is empty on one side counts as half a row there.
pub(super) fn psi(ours: &[f64], theirs: &[f64]) -> f64 {
    let [n, m] = [ours, theirs].map(|counts| counts.iter().sum::<f64>());
    let share = |count: f64, total: f64, other: f64| {
        if count > 0.0 {
            count / total
        } else {
            other.min(0.5 / total)
        }
    };
    let term = |(&a, &b): (&f64, &f64)| {
        let (p, q) = (share(a, n, b / m), share(b, m, a / n));
        if p == q { 0.0 } else { (p - q) * (p / q).ln() }
    };
    ours.iter().zip(theirs).map(term).sum()
}

/// The runs of one length among the training rows, if neighbouring rows were alike. One day of a
/// series is unlike its year, and so is any other day.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Runs {
    n_rows: f64,
    /// The most, for each row, by which the G of one passed chance.
    shift: f64,
    /// That of the widest.
    spread: f64,
}

impl Runs {
    /// Of each length. `bins` are those of a sample of `n_rows` rows, in their order.
    pub(super) fn find(bins: &[usize], empty: &Counts, n_rows: usize) -> Vec<Self> {
        let counted = |bins: &[usize]| {
            let mut counts = empty.clone();
            bins.iter().for_each(|&bin| counts.add(bin));
            counts
        };
        let all = counted(bins);
        let is_series = all.dependence() > 4.0 / all.total().sqrt();
        let of_length = |length: usize| {
            let mut runs = Self {
                n_rows: (length * n_rows / bins.len()) as f64,
                shift: 0.0,
                spread: 0.0,
            };
            let surprise = (2.0 * all.total() / length as f64).ln();
            for run in bins.windows(length).step_by(length / 2).map(counted) {
                let (ratio, n) = likelihood_ratio(&run.counts, &all.counts);
                runs.shift = runs
                    .shift
                    .max((ratio - by_chance(&run.counts, &all.counts, surprise)) / n);
                runs.spread = runs.spread.max(run.spread());
            }
            runs
        };
        let lengths = (0..)
            .map(|k| SHORTEST_RUN << k)
            .take_while(|it| is_series && 4 * it <= bins.len());
        lengths.map(of_length).collect()
    }

    /// The G for each row that these rows could have as one more such run.
    pub(super) fn allowance(all: &[Self], rows: &Counts) -> f64 {
        let (n_rows, spread) = (rows.total(), rows.spread());
        let like = all.iter().filter(|it| 2.0 * it.n_rows >= n_rows);
        // Rows that are spread more widely than any run of their length are no run.
        let is_run = like
            .clone()
            .next()
            .is_some_and(|it| spread <= MARGIN * it.spread);
        like.filter(|_| is_run)
            .map(|it| MARGIN * it.shift)
            .fold(0.0, f64::max)
    }
}
