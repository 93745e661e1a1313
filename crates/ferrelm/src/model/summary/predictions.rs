//! How a model's predictions are spread.

use ferrelm_table::Task;
use ferrelm_table::records::{Records, Schema};
use linalg_core::Matrix;

use super::columns::ColumnTally;
use super::{Bins, Distribution};
use crate::Result;
use crate::learn::Predictor;

/// A model is flattered by its training rows if its squared error on them is under this share of the held-out one.
const FLATTERED: f64 = 0.8;
/// Edges are at least this share of the range apart, so that none parts predictions that are as good as equal.
const LEAST_WIDTH: f64 = 0.01;

/// One number for each row: the first target, the probability of the second of two classes, or the likeliest of more.
pub(super) fn of_rows(task: Task, predictions: &Matrix) -> Vec<f64> {
    let of_row = |row: &[f64]| match (task, row) {
        (Task::Classify, &[_, second]) => second,
        (Task::Classify, _) => elm::largest(row) as f64,
        _ => row[0],
    };
    predictions
        .iter_rows()
        .map(of_row)
        .filter(|it| !it.is_nan())
        .collect()
}

pub(super) fn distribution(task: Task, predictions: &Matrix) -> Distribution {
    let has_levels = task == Task::Classify && predictions.n_cols() != 2;
    let (mut tally, values) = (
        ColumnTally::new(has_levels.then_some(predictions.n_cols()), &[]),
        of_rows(task, predictions),
    );
    values.iter().for_each(|&value| tally.add(value));
    let Distribution {
        mut bins, deciles, ..
    } = tally.distribution(&values, None);
    if let Bins::Edges(edges) = &mut bins {
        edges.dedup_by(|next, last| *next - *last < LEAST_WIDTH * (deciles[2] - deciles[0]));
    }
    tally.distribution(&values, Some(bins))
}

fn squared_error(task: Task, predictions: &Matrix, targets: &Matrix) -> f64 {
    let error = |i: usize| match task {
        Task::Classify => 1.0 - predictions[(i, targets[(i, 0)] as usize)],
        _ => predictions[(i, 0)] - targets[(i, 0)],
    };
    let squares = (0..targets.n_rows()).map(|i| error(i).powi(2));
    linalg_core::mean(&Vec::from_iter(squares.filter(|it| !it.is_nan())))
}

/// For each output, the weighted sum of the predictions less the targets.
fn excess(task: Task, predictions: &Matrix, rows: &Records) -> Vec<f64> {
    let of_output = |j: usize| {
        let target = |i: usize| match task {
            Task::Classify => f64::from(rows.targets[(i, 0)] == j as f64),
            _ => rows.targets[(i, j)],
        };
        let errors = (0..rows.n_rows()).map(|i| rows.weight(i) * (predictions[(i, j)] - target(i)));
        errors.filter(|it| !it.is_nan()).sum()
    };
    (0..predictions.n_cols()).map(of_output).collect()
}

/// For each output, what to add to every offset of these `rows` so that, added to its mean, they keep that mean.
pub(super) fn offset_shifts(predictor: &Predictor, rows: &Records, means: &[f64]) -> Vec<f64> {
    let reach = rows.offsets.iter().fold(0.0, |most, it| it.abs().max(most));
    let of_output = |(j, &mean): (usize, &f64)| {
        let is_over = |shift: f64| {
            let excess = |(i, offset): (usize, &f64)| {
                rows.weight(i)
                    * rows.exposure(i)
                    * (predictor.with_offset(mean, j, offset + shift) - mean)
            };
            rows.offsets.iter().enumerate().map(excess).sum::<f64>() > 0.0
        };
        let (mut ends, falls) = ([-reach, reach], is_over(-reach));
        for _ in 0..50 {
            let middle = ends[0].midpoint(ends[1]);
            ends[usize::from(is_over(middle) != falls)] = middle;
        }
        ends[0]
    };
    means.iter().enumerate().map(of_output).collect()
}

/// That to expect of new rows like these of training, and their [`excess`].
pub(super) fn expected(
    predictor: &Predictor,
    schema: &Schema,
    rows: &Records,
) -> Result<(Option<Distribution>, Vec<f64>)> {
    let (task, own) = (predictor.task(), predictor.predict_records(schema, rows)?);
    let flattered = predictor.held_out().filter(|held| {
        squared_error(task, &own, &rows.targets)
            < FLATTERED * squared_error(task, &held.predictions, &held.targets)
    });
    let found = distribution(task, flattered.map_or(&own, |held| &held.predictions));
    Ok((
        Some(found).filter(|it| it.n_counted > 0),
        excess(task, &own, rows),
    ))
}
