//! Adds up the scores of predictions, beside those of the training mean or class shares.

use ferrelm_table::Task;

use super::{Model, Output};
use crate::metrics::{ClassMetrics, Metrics, NumberMetrics};

/// The share of values that the intervals under test are meant to cover.
const LEVEL: f64 = 0.9;

#[derive(Clone, Debug)]
pub(super) struct Scores {
    pub(super) metrics: Metrics,
    pub(super) baseline: Option<Metrics>,
}

/// One row to score.
#[derive(Clone, Copy)]
pub(super) struct Scored<'a> {
    /// The targets, or the position of the class.
    pub(super) actual: &'a [f64],
    /// As [`Scores::output`] asks for them.
    pub(super) outputs: &'a [f64],
    pub(super) exposure: f64,
}

impl Scores {
    /// Of no rows, for the targets and the positive class of `model`, with the deviance of this `power`.
    pub(super) fn new(model: &Model, power: Option<f64>) -> Self {
        let names = model.encoder.targets().map(|target| target.name());
        let metrics = match model.task() {
            Task::Classify => Metrics::Classes(ClassMetrics::new(
                model.labels().to_vec(),
                model.positive_class(),
            )),
            _ => Metrics::Numbers(NumberMetrics::new(names, LEVEL, power.unwrap_or(0.0))),
        };
        Self {
            baseline: model.summary().map(|_| metrics.clone()),
            metrics,
        }
    }

    /// What is scored: probabilities, or each value with the ends of its interval.
    pub(super) fn output(model: &Model) -> Output {
        match model.task() {
            Task::Classify => Output::Values,
            _ => Output::interval(LEVEL),
        }
    }

    /// Adds a class that only the rows have, and returns its position.
    pub(super) fn add_label(&mut self, label: &str) -> usize {
        let all = self.baseline.iter_mut().chain([&mut self.metrics]);
        all.fold(0, |position, metrics| match metrics {
            Metrics::Classes(metrics) => metrics.add_label(label),
            Metrics::Numbers(_) => position,
        })
    }

    pub(super) fn add(&mut self, model: &Model, row: Scored<'_>) {
        match &mut self.metrics {
            Metrics::Classes(metrics) => metrics.add(
                row.actual[0] as usize,
                model.decide(row.outputs),
                row.outputs,
            ),
            Metrics::Numbers(metrics) => {
                let targets = metrics.targets.iter_mut().zip(row.actual);
                for ((target, &actual), outputs) in targets.zip(row.outputs.chunks(3)) {
                    target.add(actual, outputs[0], [outputs[1], outputs[2]]);
                }
            }
        }
        let Some((baseline, summary)) = self.baseline.as_mut().zip(model.summary()) else {
            return;
        };
        match (baseline, summary.means()) {
            (Metrics::Classes(metrics), shares) => {
                metrics.add(row.actual[0] as usize, elm::largest(shares), shares)
            }
            (Metrics::Numbers(metrics), means) => {
                for ((target, &actual), mean) in
                    metrics.targets.iter_mut().zip(row.actual).zip(means)
                {
                    target.add(actual, mean * row.exposure, [f64::NAN; 2]);
                }
            }
        }
    }

    /// The scores of the rows that the fit of `model` held out, if it made a split.
    pub(super) fn held_out(model: &Model) -> Option<Metrics> {
        let held = model.predictor.held_out()?;
        let mut scores = Self::new(model, model.predictor.tweedie_power());
        scores.baseline = None;
        for (i, values) in held.predictions.iter_rows().enumerate() {
            let with_ends = |(j, &value): (usize, &f64)| match &held.bounds {
                Some((low, high)) => [value, low[(i, j)], high[(i, j)]],
                None => [value, f64::NAN, f64::NAN],
            };
            let outputs = match model.task() {
                Task::Classify => values.to_vec(),
                _ => values.iter().enumerate().flat_map(with_ends).collect(),
            };
            let row = Scored {
                actual: held.targets.row(i),
                outputs: &outputs,
                exposure: 1.0,
            };
            scores.add(model, row);
        }
        (scores.metrics.n_rows() > 0).then_some(scores.metrics)
    }
}
