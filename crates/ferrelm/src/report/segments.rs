//! The values and ranges of columns where a model does worse than chance would explain.

use std::collections::BTreeMap;

use ferrelm_table::Task;
use ferrelm_table::records::Field;

use super::evidence::Scored;
use super::input::{InputColumn, inputs};
use super::page::{Page, clipped};
use super::slices::{self, Slice};
use super::words::grouped;

const MOST_SEGMENTS: usize = 8;
/// Of a wide table, the most important columns are searched.
const MOST_COLUMNS: usize = 300;
/// The ways to cut a number, at these quantiles: into fifths, and off its tails.
const CUTS: [&[f64]; 3] = [&[0.2, 0.4, 0.6, 0.8], &[0.05, 0.95], &[0.01, 0.99]];
/// A number with no more values than this has a segment for each.
const FEW_VALUES: usize = 32;
/// A miss of a number is large if it is among these shares of the largest.
const LARGE: [f64; 3] = [0.5, 0.1, 0.02];
/// The chance that some segment is listed although the errors do not depend on any column.
const FALSE_ALARMS: f64 = 0.01;
/// The least factor that matters: on the error, or on the odds of the positive class.
const LEAST_FACTOR: f64 = 1.15;

/// The rows of the sample in each of a column's segments.
fn cut(input: InputColumn<'_>, values: &[f64]) -> Vec<Vec<usize>> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|&it| !input.stands_alone(it)));
    linalg_core::sort(&mut sorted);
    let are_few = sorted.chunk_by(|a, b| a == b).nth(FEW_VALUES).is_none();
    let mut parts = BTreeMap::<_, Vec<usize>>::new();
    for (row, &value) in values.iter().enumerate() {
        if are_few || input.stands_alone(value) {
            parts.entry((0, value.to_bits())).or_default().push(row);
        }
        for (way, quantiles) in (1..).zip(CUTS).filter(|_| !input.stands_alone(value)) {
            // A value that many rows have is an edge, and goes with the nearer middle.
            let is_past = |&&q: &&f64| {
                let edge = sorted[(q * sorted.len() as f64) as usize];
                if q < 0.5 { edge <= value } else { edge < value }
            };
            parts
                .entry((way, quantiles.iter().filter(is_past).count() as u64))
                .or_default()
                .push(row);
        }
    }
    parts.into_values().collect()
}

/// Chernoff: so many of so many rows are hit, where this `share` should be, with a chance under `exp(-surprise)`.
fn surprise(hits: f64, n_rows: f64, share: f64) -> f64 {
    let term = |count: f64, share: f64| {
        if count > 0.0 {
            count * (count / n_rows / share).ln()
        } else {
            0.0
        }
    };
    term(hits, share) + term(n_rows - hits, 1.0 - share)
}

/// How many of these rows are of the positive class, and the odds that were predicted for that.
fn hits_and_odds(scored: &Scored<'_>, rows: &[usize]) -> (f64, f64) {
    let outcomes = rows.iter().filter_map(|&i| scored.outcome(i));
    let [hits, expected] = [0, 1].map(|k| outcomes.clone().map(|it| it[k]).sum::<f64>());
    (hits, expected / (rows.len() as f64 - expected))
}

struct Judge<'a> {
    scored: &'a Scored<'a>,
    errors: Vec<f64>,
    overall: f64,
    /// The odds of the positive class over those that were predicted, in all rows.
    odds: f64,
    /// Sizes of error, each with the share of the rows that pass it.
    limits: Vec<(f64, f64)>,
}

impl<'a> Judge<'a> {
    fn new(scored: &'a Scored<'a>) -> Self {
        let errors = Vec::from_iter(scored.rows().map(|i| scored.error(i)));
        let mut sorted = errors.clone();
        linalg_core::sort_by(&mut sorted, |it| -*it);
        let sizes = match scored.model.task() {
            Task::Classify => vec![0.0],
            _ => LARGE
                .map(|share| sorted[(share * sorted.len() as f64) as usize])
                .into(),
        };
        let with_share = |size: f64| {
            (
                size,
                sorted.partition_point(|&it| it > size) as f64 / sorted.len() as f64,
            )
        };
        let (hits, predicted) = hits_and_odds(scored, &Vec::from_iter(scored.rows()));
        Self {
            overall: scored.mean(scored.rows(), |i| errors[i]),
            limits: sizes.into_iter().map(with_share).collect(),
            odds: (hits + 0.5) / (errors.len() as f64 - hits + 0.5) / predicted,
            scored,
            errors,
        }
    }

    /// That of having so many large errors, or so many or few rows of the positive class. 0 unless it matters.
    fn surprise(&self, rows: &[usize]) -> f64 {
        let (scored, n_rows) = (self.scored, rows.len() as f64);
        let is_worse =
            scored.mean(rows.iter().copied(), |i| self.errors[i]) >= LEAST_FACTOR * self.overall;
        let of_limit = |&(size, share): &(f64, f64)| {
            let hits = rows.iter().filter(|&&i| self.errors[i] > size).count() as f64;
            if is_worse && hits > share * n_rows {
                surprise(hits, n_rows, share)
            } else {
                0.0
            }
        };
        let bias = scored.model.positive_class().map(|_| {
            let (hits, predicted) = hits_and_odds(scored, rows);
            let (factor, expected) = (
                hits / (n_rows - hits) / (predicted * self.odds),
                predicted * self.odds,
            );
            if factor.max(factor.recip()) >= LEAST_FACTOR {
                surprise(hits, n_rows, expected / (1.0 + expected))
            } else {
                0.0
            }
        });
        self.limits
            .iter()
            .map(of_limit)
            .chain(bias)
            .fold(0.0, f64::max)
    }
}

pub(super) fn write(page: &mut Page, scored: &Scored<'_>) {
    let mut inputs = Vec::from_iter(
        inputs(scored.model)
            .into_iter()
            .zip(scored.model.importances()),
    );
    let n_inputs = inputs.len();
    inputs.retain(|(input, _)| !matches!(input.field, Field::Words { .. }));
    linalg_core::sort_by(&mut inputs, |it| -it.1.1);
    inputs.truncate(MOST_COLUMNS);
    let (judge, mut n_tried) = (Judge::new(scored), 0);
    let worst = |&(input, _): &(InputColumn<'_>, _)| -> Option<(f64, Slice)> {
        let values = input.values(&scored.sample);
        let segments = cut(input, &values);
        n_tried += segments.len();
        let judged = segments
            .into_iter()
            .map(|rows| (judge.surprise(&rows), rows));
        let (surprise, rows) = judged.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let ends =
            [f64::min, f64::max].map(|end| rows.iter().map(|&row| values[row]).fold(f64::NAN, end));
        let mut range = input.spelled(&ends);
        range.dedup();
        Some((
            surprise,
            (
                format!("{} is {}", clipped(input.column.name()), range.join(" to ")),
                rows,
            ),
        ))
    };
    let mut found = Vec::from_iter(inputs.iter().filter_map(worst));
    found.retain(|it| it.0 > (n_tried as f64 / FALSE_ALARMS).ln());
    linalg_core::sort_by(&mut found, |it| -it.0);
    let mut told: Vec<Slice> = Vec::new();
    for (_, slice) in &found {
        if told.len() < MOST_SEGMENTS && !told.iter().any(|it| are_alike(&it.1, &slice.1)) {
            told.push(slice.clone());
        }
    }

    page.heading("Segments");
    page.paragraph(&match found.len() {
        0 => format!(
            "No value or range was found to have more error than chance would explain, in {} of the {} inputs. \
             A segment of few rows can go unseen, and so can one of two columns at once. {}",
            grouped(inputs.len()),
            grouped(n_inputs),
            scored.overall()
        ),
        count => format!(
            "Each column's worst value or range, if its error is higher than chance would explain. {count} {} one.{} {}",
            if count == 1 { "has" } else { "have" },
            if told.len() < count { " The worst that differ in their rows are listed." } else { "" },
            scored.overall()
        ),
    });
    slices::write(page, scored, "Segment", told);
}

/// Whether nine in ten of the rows of each are in the other.
fn are_alike(a: &[usize], b: &[usize]) -> bool {
    let rows = std::collections::HashSet::<_>::from_iter(a);
    10 * b.iter().filter(|row| rows.contains(row)).count() >= 9 * a.len().max(b.len())
}
