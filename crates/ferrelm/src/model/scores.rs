//! Adds up the scores of predictions, beside those of the training mean or class shares.

use ferrelm_table::{Task, records::Records};
use linalg_core::Matrix;

use super::{Model, Note, Output};
use crate::Result;
use crate::metrics::{Bootstrap, ClassMetrics, Metrics, NumberMetrics, Outcome, TargetMetrics};

/// The share of values that the intervals under test are meant to cover.
const LEVEL: f64 = 0.9;
/// A model whose loss is above this share of the baseline's, on so many rows or more, is no better.
const NO_BETTER: (f64, usize) = (0.99, 20);

#[derive(Clone, Debug)]
pub(super) struct Scores {
    pub(super) metrics: Metrics,
    pub(super) baseline: Option<Metrics>,
    /// The metrics of no rows.
    empty: Metrics,
    bootstrap: Bootstrap,
}

/// One row to score.
#[derive(Clone, Copy)]
pub(super) struct Scored<'a> {
    /// The targets, or the position of the class.
    pub(super) actual: &'a [f64],
    /// As [`Scores::outputs`] gives them.
    pub(super) outputs: &'a [f64],
    pub(super) exposure: f64,
    pub(super) offset: Option<f64>,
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
            empty: metrics.clone(),
            bootstrap: Bootstrap::default(),
            metrics,
        }
    }

    /// Of no rows, with the same classes.
    pub(super) fn emptied(&self) -> Self {
        Self {
            metrics: self.empty.clone(),
            baseline: self.baseline.as_ref().map(|_| self.empty.clone()),
            empty: self.empty.clone(),
            bootstrap: Bootstrap::default(),
        }
    }

    /// It is one of so many `parts` that share the work.
    pub(super) fn intervals(&self, parts: usize) -> Vec<(&'static str, [f64; 2])> {
        self.bootstrap.intervals(&self.metrics, &self.empty, parts)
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

    /// Adds the classes, after its own, that only the rows have.
    pub(super) fn extend_labels(&mut self, labels: &[String]) {
        let all = self
            .baseline
            .iter_mut()
            .chain([&mut self.metrics, &mut self.empty]);
        all.for_each(|metrics| metrics.extend_labels(labels));
    }

    pub(super) fn add(&mut self, model: &Model, row: Scored<'_>) {
        if row.weight == 0.0 {
            return;
        }
        let are_classes = model.task() == Task::Classify;
        let outcome = Outcome {
            actual: row.actual,
            outputs: row.outputs,
            class: if are_classes {
                model.decide(row.outputs)
            } else {
                0
            },
            weight: row.weight,
        };
        self.metrics.add(outcome);
        self.bootstrap.add(outcome, model.labels().len());
        if let Some((baseline, summary)) = self.baseline.as_mut().zip(model.summary()) {
            let (means, guess) = (
                &summary.baseline(&model.predictor, row.offset),
                |mean: &f64| [mean * row.exposure, f64::NAN, f64::NAN],
            );
            let guesses = Vec::from_iter(means.iter().filter(|_| !are_classes).flat_map(guess));
            baseline.add(Outcome {
                outputs: if are_classes { means } else { &guesses },
                class: elm::largest(means),
                ..outcome
            });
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
                offset: None,
                weight: held.weights[i],
            };
            scores.add(model, row);
        }
        (scores.metrics.n_rows() > 0).then_some(scores)
    }
}
