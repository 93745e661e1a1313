use std::{collections::HashMap, time::Duration};

use ferrelm_table::{Cell, Encoder, Frame, Task, limits};

use super::{Data, Model};
use crate::{
    Error, Result,
    metrics::{ClassMetrics, Metrics, NumberMetrics},
};

/// The share of values that the intervals under test are meant to cover.
const LEVEL: f64 = 0.9;

/// The scores of a model on rows with known targets, or of a cross-validation.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub(super) metrics: Metrics,
    pub(super) notes: Vec<String>,
    pub(super) n_unconverged: usize,
    pub(super) reading: Duration,
    pub(super) training: Duration,
}

impl Evaluation {
    /// The scores.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// What the user should know about the table.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The number of a cross-validation's fits that did not converge.
    pub fn n_unconverged(&self) -> usize {
        self.n_unconverged
    }

    /// The time that a cross-validation spent in reading the table.
    pub fn time_reading(&self) -> Duration {
        self.reading
    }

    /// The time of all a cross-validation's fits.
    pub fn time_training(&self) -> Duration {
        self.training
    }
}

pub(super) fn dropped_note(n_dropped: usize) -> Option<String> {
    (n_dropped > 0).then(|| {
        format!(
            "dropped {n_dropped} row{} with no target",
            if n_dropped == 1 { "" } else { "s" }
        )
    })
}

/// Pools the scores of one or more models, whose classes are among those of `encoder`.
pub(super) struct Scorer<'a> {
    encoder: &'a Encoder,
    pub(super) metrics: Metrics,
    /// Classes that only the rows have, by their index in the metrics.
    strangers: HashMap<String, usize>,
    n_dropped: usize,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(encoder: &'a Encoder) -> Self {
        let metrics = match encoder.task() {
            Task::Classify => Metrics::Classes(ClassMetrics::new(encoder.labels().to_vec())),
            _ => Metrics::Numbers(NumberMetrics::new(
                encoder.targets().map(|target| target.name()),
                LEVEL,
            )),
        };
        Self {
            encoder,
            metrics,
            strangers: HashMap::new(),
            n_dropped: 0,
        }
    }

    /// Scores `model` on `data`, and returns the notes on reading it.
    pub(super) fn add(&mut self, model: &Model, data: Data) -> Result<Vec<String>> {
        let mut batches = model.batches(data)?;
        let targets = batches.binding.targets(batches.header())?;
        let is_regression = model.task() == Task::Regress;
        let half_widths = if is_regression {
            model.predictor.half_widths(LEVEL)?
        } else {
            batches.keep_spelling(targets[0]);
            Vec::new()
        };
        // The model of a fold may lack a class.
        let classes: Vec<usize> = model
            .labels()
            .iter()
            .filter_map(|label| self.encoder.class_of(label))
            .collect();
        batches.try_for_each(|batch| {
            let predicted = model.predictor.predict(&batch.x)?;
            let rows = batch.rows.clone().zip(predicted.iter_rows());
            if is_regression {
                let actual = batch.frame.select_rows(batch.rows).numbers(&targets)?;
                actual
                    .iter_rows()
                    .zip(rows)
                    .for_each(|(actual, (_, predicted))| {
                        self.add_numbers(actual, predicted, &half_widths)
                    });
                return Ok(());
            }
            rows.into_iter().try_for_each(|(row, probabilities)| {
                self.add_class(batch.frame, row, targets[0], probabilities, &classes)
            })
        })
    }

    fn add_numbers(&mut self, actual: &[f64], predicted: &[f64], half_widths: &[f64]) {
        match &mut self.metrics {
            Metrics::Numbers(metrics) if !actual.iter().any(|value| value.is_nan()) => {
                for (j, target) in metrics.targets.iter_mut().enumerate() {
                    target.add(actual[j], predicted[j], half_widths[j]);
                }
            }
            _ => self.n_dropped += 1,
        }
    }

    fn add_class(
        &mut self,
        frame: &Frame,
        row: usize,
        col: usize,
        probabilities: &[f64],
        classes: &[usize],
    ) -> Result<()> {
        let (Metrics::Classes(metrics), Cell::Number(_) | Cell::Text(_)) =
            (&mut self.metrics, frame.cell(row, col))
        else {
            self.n_dropped += 1;
            return Ok(());
        };
        let label = frame.text(row, col);
        let actual = self.encoder.class_of(&label).unwrap_or_else(|| {
            *self
                .strangers
                .entry(label.to_string())
                .or_insert_with(|| metrics.add_label(&label))
        });
        if metrics.labels().len() > limits::CLASSES {
            let cause = format!(
                "{}: there are more than {} classes",
                frame.place(row, col),
                limits::CLASSES
            );
            return Err(Error::unsuitable(
                cause,
                "check that this column holds the labels",
            ));
        }
        let best = elm::largest(probabilities);
        let p_actual = classes
            .iter()
            .position(|&class| class == actual)
            .map_or(0.0, |j| probabilities[j]);
        metrics.add(actual, classes[best], p_actual, probabilities[best]);
        Ok(())
    }
}

impl Model {
    /// Scores the model on a table that has the target. A file of any length is streamed.
    ///
    /// Rows with no target are dropped, and those of a class that the model does not know count as wrong.
    pub fn evaluate(&self, data: impl Into<Data>) -> Result<Evaluation> {
        let mut scorer = Scorer::new(&self.encoder);
        let mut notes = scorer.add(self, data.into())?;
        if scorer.metrics.n_rows() == 0 {
            return Err(Error::unsuitable(
                "no row has a target to score against",
                "use `predict` for such rows",
            ));
        }
        notes.extend(dropped_note(scorer.n_dropped));
        let (n_strangers, first) = (scorer.strangers.len(), scorer.strangers.keys().min());
        notes.extend(first.map(|label| format!("classes that the model does not know count as wrong: {n_strangers}, such as {label:?}")));
        Ok(Evaluation {
            metrics: scorer.metrics,
            notes,
            n_unconverged: 0,
            reading: Duration::ZERO,
            training: Duration::ZERO,
        })
    }
}
