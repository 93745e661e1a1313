//! Rows that depend on their neighbours, which shuffled folds put on both sides of a split.
//!
//! Independent rows have uncorrelated held-out errors in any order that the target did not decide.

use records::Field;

use super::likeness::Likeness;
use super::{Caution, copies, places};
use crate::HeldOut;
use crate::Task;
use crate::rows::{shuffled, spread};
use crate::sample::{FEW_DISTINCT, Sample};

const LEAST_CORRELATION: f64 = 0.15;
/// In standard errors.
const LEAST_EVIDENCE: f64 = 4.5;
/// With less of the target's variance left, the errors are the model's own smooth misfit.
const LEAST_UNEXPLAINED: f64 = 0.01;
/// Rows this far apart in the file may still be of one subject.
const NEAR: usize = 3;
const MOST_DATES: usize = 3;
const MOST_SERIES_ROWS: usize = 10_000;
const MOST_SERIES_INPUTS: usize = 50;
const SPANS: usize = 6;
const LEAST_TREND: f64 = 0.25;

/// At most one caution, since one option answers them all.
pub(crate) fn find(sample: &Sample, held: Option<&HeldOut>) -> Option<Caution> {
    let records = &sample.records;
    let is_shuffled = records.groups.is_empty() && records.times.is_empty();
    let held = held.filter(|held| is_shuffled && held.rows.len() > FEW_DISTINCT)?;
    if !copies::has_more_distinct(&records.select(&spread(sample.len(), 1_000)), FEW_DISTINCT) {
        return None;
    }
    let mut in_file: Vec<usize> = (0..held.rows.len()).collect();
    in_file.sort_by_key(|&i| held.rows[i]);
    // Copies of a row have its error, and were held out with it.
    let kin = sample.kin(&records.select(&held.rows));
    let are_copies = |a: &mut usize, b: &mut usize| kin.get(*a).is_some_and(|key| *key == kin[*b]);
    let errors = Errors::new(held, sample.task, &in_file);
    in_file.dedup_by(are_copies);
    let is_series = || is_series(sample).then_some(Caution::Series);
    let Some(errors) = errors else {
        return is_series();
    };

    let dates = places(&sample.schema)
        .into_iter()
        .filter(|(_, (field, _))| matches!(field, Field::Date { .. }));
    for (input, (_, at)) in dates.take(MOST_DATES) {
        let day = |i: usize| records.values[(held.rows[i], at)];
        let mut order = shuffled(held.rows.len(), 0);
        order.retain(|&i| !day(i).is_nan());
        linalg_core::sort_by(&mut order, |&it| day(it));
        order.dedup_by(are_copies);
        if let Some(correlation) = errors.correlation(order.windows(2)) {
            return Some(Caution::Neighbours(Some(input), correlation));
        }
        let is_clock = in_file.is_sorted_by(|&a, &b| day(a) <= day(b))
            || in_file.is_sorted_by(|&a, &b| day(a) >= day(b));
        if is_clock && sample.task == Task::Regress && has_trend(held, &in_file) {
            return Some(Caution::Trend(input));
        }
    }
    if errors.is_sorted_by_target && sample.task == Task::Regress {
        return None;
    }
    let near = in_file
        .windows(2)
        .filter(|pair| held.rows[pair[1]] - held.rows[pair[0]] <= NEAR);
    let correlation = errors
        .correlation(near)
        .or_else(|| errors.correlation(in_file.windows(2)));
    correlation
        .map(|correlation| Caution::Neighbours(None, correlation))
        .or_else(is_series)
}

/// Whether the target and a measured input are both far more alike in the next row than a little
/// further on. A model that can tell the time then learns each row from its neighbours, and its
/// errors show nothing. In a sorted table the likeness reaches as far as the sorting does.
fn is_series(sample: &Sample) -> bool {
    let (records, n) = (&sample.records, sample.len().min(MOST_SERIES_ROWS));
    let lag = (n / 100).max(10);
    let is_local = |likeness: Likeness| {
        let (near, error) = likeness.explained((1..n).map(|i| [i - 1, i]));
        // Lags of many lengths, so that no cycle is met.
        let (far, _) = likeness.explained((2 * lag..n).map(|i| [i - lag - i % lag, i]));
        near - far.max(0.0) >= LEAST_TREND.max(2.0 * LEAST_EVIDENCE * error)
    };
    let wanders = |at: usize| {
        let value = |i: usize| records.values[(i, at)];
        let steps = |is_step: fn(&f64, &f64) -> bool| {
            (1..n)
                .filter(|&i| is_step(&value(i - 1), &value(i)))
                .count()
        };
        // A key of the sorting, or an axis of a grid, seldom turns back.
        let (ups, downs) = (steps(f64::lt), steps(f64::gt));
        4 * ups.min(downs) > ups.max(downs)
            && 5 * (ups + downs) > n
            && is_local(Likeness::new(n, value, false))
    };
    let mut numbers = sample
        .schema
        .places()
        .filter(|(field, _)| matches!(field, Field::Number { .. }));
    n > 4 * lag
        && is_local(Likeness::new(
            n,
            |i| records.targets[(i, 0)],
            sample.task == Task::Classify,
        ))
        && numbers
            .by_ref()
            .take(MOST_SERIES_INPUTS)
            .any(|(_, at)| wanders(at))
}

/// Whether the spans of the file differ in their mean target by a good share of its variance.
fn has_trend(held: &HeldOut, order: &[usize]) -> bool {
    let mean = |rows: &[usize]| {
        rows.iter().map(|&i| held.targets[(i, 0)]).sum::<f64>() / rows.len() as f64
    };
    let centre = mean(order);
    let spans = order.chunks(order.len().div_ceil(SPANS));
    let between: f64 = spans
        .map(|span| span.len() as f64 * (mean(span) - centre).powi(2))
        .sum();
    let total: f64 = order
        .iter()
        .map(|&i| (held.targets[(i, 0)] - centre).powi(2))
        .sum();
    between > total * LEAST_TREND.max(30.0 / order.len() as f64)
}

/// Centred, with a row for each held-out row: of the first target, or of each class's probability.
struct Errors {
    values: Vec<f64>,
    width: usize,
    is_sorted_by_target: bool,
}

impl Errors {
    fn new(held: &HeldOut, task: Task, in_file: &[usize]) -> Option<Self> {
        let (n, are_classes) = (in_file.len(), task == Task::Classify);
        let width = if are_classes {
            held.predictions.n_cols()
        } else {
            1
        };
        let target = |i: usize| held.targets[(i, 0)];
        let truth = |i: usize, j: usize| {
            if are_classes {
                f64::from(target(i) == j as f64)
            } else {
                target(i)
            }
        };
        let steps = |is_step: fn(&f64, &f64) -> bool| {
            in_file
                .windows(2)
                .filter(|pair| is_step(&target(pair[0]), &target(pair[1])))
                .count()
        };
        let (ups, downs) = (steps(f64::lt), steps(f64::gt));
        // A few sorted files may have been joined.
        let is_sorted_by_target = if are_classes {
            ups + downs < 3 * width
        } else {
            ups.min(downs) <= 2
        };
        // Sorted by class, neighbours share their class's mean error. What is left tells of subjects.
        let by_class = are_classes && is_sorted_by_target;
        let stratum = |i: usize| if by_class { target(i) as usize } else { 0 };
        let mut values: Vec<f64> = (0..n * width)
            .map(|at| truth(at / width, at % width) - held.predictions[(at / width, at % width)])
            .collect();
        let mut rows: Vec<usize> = (0..n).collect();
        rows.sort_by_key(|&i| stratum(i));
        let mut variation = 0.0;
        for j in 0..width {
            for part in rows.chunk_by(|&a, &b| stratum(a) == stratum(b)) {
                let mean =
                    part.iter().map(|&i| values[i * width + j]).sum::<f64>() / part.len() as f64;
                part.iter().for_each(|&i| values[i * width + j] -= mean);
            }
            let mean = (0..n).map(|i| truth(i, j)).sum::<f64>() / n as f64;
            variation += (0..n).map(|i| (truth(i, j) - mean).powi(2)).sum::<f64>();
        }
        let unexplained: f64 = values.iter().map(|error| error * error).sum();
        (unexplained > LEAST_UNEXPLAINED * variation).then_some(Self {
            values,
            width,
            is_sorted_by_target,
        })
    }

    /// The correlation within these pairs, if it is large and beyond chance.
    fn correlation<'a>(&self, pairs: impl Iterator<Item = &'a [usize]>) -> Option<f64> {
        let row = |i: usize| &self.values[i * self.width..][..self.width];
        let dot = |a: usize, b: usize| row(a).iter().zip(row(b)).map(|(a, b)| a * b).sum::<f64>();
        let (mut shared, mut squares, mut size) = (0.0, 0.0, 0.0);
        for pair in pairs {
            let product = dot(pair[0], pair[1]);
            (shared, squares) = (shared + product, squares + product * product);
            size += (dot(pair[0], pair[0]) + dot(pair[1], pair[1])) / 2.0;
        }
        // The products give their own standard error, whatever the spread of each row's error.
        (shared > LEAST_CORRELATION * size && shared > LEAST_EVIDENCE * f64::sqrt(squares))
            .then_some(shared / size)
    }
}
