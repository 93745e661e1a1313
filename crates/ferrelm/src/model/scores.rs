//! Adds up the scores of predictions, beside those of the training mean or class shares.

use ferrelm_table::{Task, records::Records};
use linalg_core::Matrix;

use super::{Model, Note, Output};
use crate::Result;
use crate::metrics::{ClassMetrics, Metrics, NumberMetrics, TargetMetrics};

/// The share of values that the intervals under test are meant to cover.
const LEVEL: f64 = 0.9;
/// A model whose loss is above this share of the baseline's, on so many rows or more, is no better.
const NO_BETTER: (f64, usize) = (0.99, 20);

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
    /// As [`Scores::outputs`] gives them.
    pub(super) outputs: &'a [f64],
    pub(super) exposure: f64,
    pub(super) weight: f64,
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
    pub(super) fn outputs(model: &Model, records: &Records) -> Result<Matrix> {
        if model.predictor.check_bounds(Some(LEVEL), &[]).is_ok() {
            return model.output(&Output::interval(LEVEL), records);
        }
        let values = model.output(&Output::Values, records)?;
        // Too few rows were held out for an interval, so its ends are unknown.
        let padded = |i, j: usize| {
            if j.is_multiple_of(3) {
                values[(i, j / 3)]
            } else {
                f64::NAN
            }
        };
        Ok(match model.task() {
            Task::Classify => values,
            _ => Matrix::from_fn(values.n_rows(), 3 * values.n_cols(), padded),
        })
    }

    /// What the user should know of these scores of `model`.
    pub(super) fn notes(&self, model: &Model) -> impl Iterator<Item = Note> + use<> {
        let losses = |metrics: &Metrics| match metrics {
            Metrics::Classes(metrics) => vec![metrics.log_loss()],
            Metrics::Numbers(metrics) => metrics
                .targets()
                .iter()
                .map(TargetMetrics::deviance)
                .collect(),
        };
        let baseline = self
            .baseline
            .as_ref()
            .filter(|it| it.n_rows() >= NO_BETTER.1);
        let pairs = losses(&self.metrics)
            .into_iter()
            .zip(baseline.map(losses).unwrap_or_default());
        let no_better = (model.encoder.targets().zip(pairs))
            .find(|(_, (ours, theirs))| ours / theirs > NO_BETTER.0)
            .map(|(target, _)| Note::NoBetterThanBaseline {
                target: target.name().into(),
                are_classes: model.task() == Task::Classify,
            });
        [
            no_better,
            Note::hardly_found(&self.metrics, model.labels().len()),
        ]
        .into_iter()
        .flatten()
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
        if row.weight == 0.0 {
            return;
        }
        match &mut self.metrics {
            Metrics::Classes(metrics) => metrics.add(
                row.actual[0] as usize,
                model.decide(row.outputs),
                row.outputs,
                row.weight,
            ),
            Metrics::Numbers(metrics) => {
                let targets = metrics.targets.iter_mut().zip(row.actual);
                for ((target, &actual), outputs) in targets.zip(row.outputs.chunks(3)) {
                    target.add(actual, outputs[0], [outputs[1], outputs[2]], row.weight);
                }
            }
        }
        let Some((baseline, summary)) = self.baseline.as_mut().zip(model.summary()) else {
            return;
        };
        match (baseline, summary.means()) {
            (Metrics::Classes(metrics), shares) => metrics.add(
                row.actual[0] as usize,
                elm::largest(shares),
                shares,
                row.weight,
            ),
            (Metrics::Numbers(metrics), means) => {
                for ((target, &actual), mean) in
                    metrics.targets.iter_mut().zip(row.actual).zip(means)
                {
                    target.add(actual, mean * row.exposure, [f64::NAN; 2], row.weight);
                }
            }
        }
    }

    /// The scores of the rows that the fit of `model` held out, if it made a split.
    pub(super) fn held_out(model: &Model) -> Option<Self> {
        let held = model.predictor.held_out()?;
        let mut scores = Self::new(model, model.predictor.tweedie_power());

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
                exposure: held.exposures.get(i).copied().unwrap_or(1.0),
                weight: held.weights[i],
            };
            scores.add(model, row);
        }
        (scores.metrics.n_rows() > 0).then_some(scores)
    }
}
