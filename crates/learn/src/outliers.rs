//! Targets and weights that would decide a fit all alone.

use linalg_core::is_fill_value;
use records::Records;
use records::advice;
use records::advice::Setting;
use serde::{Deserialize, Serialize};

use super::unsuitable;
use crate::Result;
use elm::scaling::UNBOUNDED;
use linalg_core::Extremes;

/// The values that are kept at each end of a target.
pub(crate) const END_ROWS: usize = 128;
/// Slips are at most this many rows, and one more for so many rows of the table.
const MOST_SLIPS: (usize, usize) = (5, 10_000);
/// The rows that show how heavy a tail is: at least, and at most.
const TAIL_ROWS: (usize, usize) = (10, 25);
/// A slip is at least this many times as far from the median as any other row.
const LEAST_GAP: f64 = 10.0;
/// A tail as heavy as that of the other rows leaves such a gap with a chance of `exp(-SURPRISE)`.
const SURPRISE: f64 = 12.0;
/// Rows are alike in a column if chance would bring them so close, in any column, this seldom.
const ALIKE: f64 = 0.01;
/// A fill value is this many times as far from the median as any other row.
const FILL_GAP: f64 = 4.0;
/// Weights are refused if they leave fewer effective rows than this, and than this share of the rows.
const LEAST_EFFECTIVE: (f64, f64) = (10.0, 0.05);

/// For each target, the values between which a row is learned from. Empty if all are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fences(Vec<[f64; 2]>);

/// The few rows of one target that are beyond its fences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slips {
    /// Its position among the targets.
    pub target: usize,
    /// The number of rows.
    pub count: usize,
    /// The value that is farthest out.
    pub farthest: f64,
}

impl Fences {
    /// `extremes` are of each target in all `n_rows`, of which `records` are some.
    pub(crate) fn find(
        records: &Records,
        extremes: &[&Extremes],
        n_rows: usize,
    ) -> (Self, Vec<Slips>) {
        let (mut fences, mut found) = (vec![UNBOUNDED; extremes.len()], Vec::new());
        for (target, extremes) in extremes.iter().enumerate() {
            let centre = median(records.targets.view().col(target).collect());
            let distance = |value: f64| (value - centre).abs();
            let [mut values, mut above] = extremes.ends();
            values.retain(|&value| value < centre);
            above.retain(|&value| value > centre);
            values.append(&mut above);
            linalg_core::sort_by(&mut values, |&it| -distance(it));
            let distances = Vec::from_iter(values.iter().map(|&value| distance(value)));
            let most = (MOST_SLIPS.0 + n_rows / MOST_SLIPS.1).min(END_ROWS - TAIL_ROWS.1);
            let Some(count) = (1..=most).rev().find(|&count| is_apart(&distances, count)) else {
                continue;
            };
            let reach = LEAST_GAP.sqrt() * distances[count];
            let is_beyond = |&i: &usize| distance(records.targets[(i, target)]) > reach;
            if !are_explained(
                records,
                &Vec::from_iter((0..records.n_rows()).filter(is_beyond)),
            ) {
                fences[target] = [centre - reach, centre + reach];
                found.push(Slips {
                    target,
                    count,
                    farthest: values[0],
                });
            }
        }
        fences.retain(|_| !found.is_empty());
        (Self(fences), found)
    }

    /// Those of all `n_targets`, from those of sets of them.
    pub(crate) fn joined<'a>(
        parts: impl Iterator<Item = (&'a Self, &'a Vec<usize>)>,
        n_targets: usize,
    ) -> Self {
        let mut all = vec![UNBOUNDED; n_targets];
        for (&fence, &target) in parts.flat_map(|(fences, set)| fences.0.iter().zip(set)) {
            all[target] = fence;
        }
        Self(all)
    }

    /// Whether a row with these targets is learned from.
    pub fn admit(&self, targets: impl IntoIterator<Item = impl std::borrow::Borrow<f64>>) -> bool {
        !(self.0.iter().zip(targets))
            .any(|(&[low, high], y)| *y.borrow() < low || *y.borrow() > high)
    }

    /// Whether it admits this value of one target.
    pub(crate) fn admit_one(&self, target: usize, value: f64) -> bool {
        self.0
            .get(target)
            .is_none_or(|&[low, high]| (low..=high).contains(&value))
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Whether the first `count` of these descending distances are too far from the rest to be their tail.
///
/// In a Pareto tail, `ln(d[j] / d[j + 1])` is exponential with a mean that Hill's estimator gives.
fn is_apart(distances: &[f64], count: usize) -> bool {
    let Some(rest) = distances
        .get(count..)
        .filter(|rest| rest.len() >= TAIL_ROWS.0)
    else {
        return false;
    };
    let tail = &rest[..(rest.len() / 2).min(TAIL_ROWS.1)];
    let hill = tail
        .iter()
        .map(|d| (d / tail[tail.len() - 1]).ln())
        .sum::<f64>()
        / (tail.len() - 1) as f64;
    (distances[count - 1] / rest[0]).ln() > LEAST_GAP.ln().max(SURPRISE * hill)
}

/// Whether these rows have a far larger exposure than most, or are alike in a column, as a real segment is.
fn are_explained(records: &Records, rows: &[usize]) -> bool {
    if rows.is_empty() {
        return false;
    }
    let is_exposed = !records.exposures.is_empty() && {
        let usual = median(records.exposures.clone());
        rows.iter()
            .all(|&i| records.exposures[i] > LEAST_GAP.sqrt() * usual)
    };
    let (count, n_columns) = (rows.len() as f64, records.values.n_cols());
    let are_alike = |at: usize| {
        let theirs = rows.iter().map(|&i| records.values[(i, at)]);
        let (Some(low), Some(high)) = (
            theirs.clone().min_by(f64::total_cmp),
            theirs.max_by(f64::total_cmp),
        ) else {
            return false;
        };
        let between = |value: &f64| low.total_cmp(value).is_le() && value.total_cmp(&high).is_le();
        let share =
            records.values.view().col(at).filter(between).count() as f64 / records.n_rows() as f64;
        count * share.powf(count - 1.0) * n_columns as f64 <= ALIKE
    };
    is_exposed || (0..n_columns).any(are_alike)
}

/// Refuses a target in which a fill value stands apart from the measurements.
pub(crate) fn check_fill_values(records: &Records) -> Result<()> {
    for target in 0..records.targets.n_cols() {
        let (fills, rest): (Vec<f64>, Vec<f64>) = records
            .targets
            .view()
            .col(target)
            .partition(|&y| is_fill_value(y));
        if fills.is_empty() || rest.len() < TAIL_ROWS.0 {
            continue;
        }
        let centre = median(rest.clone());
        let reach = rest
            .iter()
            .fold(0.0, |most: f64, y| most.max((y - centre).abs()));
        let is_never_negative = rest.iter().all(|&y| y >= 0.0);
        let is_apart = |y: f64| {
            reach > 0.0 && ((y - centre).abs() > FILL_GAP * reach || y < 0.0 && is_never_negative)
        };
        if let Some(fill) = fills.iter().copied().find(|&y| is_apart(y)) {
            let count = fills.iter().filter(|&&y| y == fill).count();
            return Err(unsuitable(
                format!(
                    "the target is {} in {count} of {} rows, which is far from its other values and looks like a mark for a missing one",
                    if fill.abs() < 1e16 {
                        fill.to_string()
                    } else {
                        format!("{fill:e}")
                    },
                    records.n_rows()
                ),
                advice!["remove those rows"; "name the mark with {}", Setting::Na; "give the target in another unit if it is a real value"],
            ));
        }
    }
    Ok(())
}

/// The weights of the rows of one class, or of all rows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weights {
    n_rows: f64,
    sum: f64,
    squares: f64,
}

impl Weights {
    pub(crate) fn add(&mut self, weight: f64) {
        *self = Self {
            n_rows: self.n_rows + 1.0,
            sum: self.sum + weight,
            squares: self.squares + weight * weight,
        };
    }

    /// Refuses weights that a few rows hold nearly all of, by Kish's effective number of rows.
    pub(crate) fn check(self) -> Result<()> {
        let effective = self.sum / self.squares * self.sum;
        if effective < LEAST_EFFECTIVE.0.min(LEAST_EFFECTIVE.1 * self.n_rows) {
            return Err(unsuitable(
                format!(
                    "a few rows have nearly all of the weight, so that {} rows count as only {effective:.1}",
                    self.n_rows
                ),
                "correct the largest weights, or cap them",
            ));
        }
        Ok(())
    }
}
