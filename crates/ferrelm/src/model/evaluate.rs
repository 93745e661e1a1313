use std::{collections::BTreeMap, time::Duration};

use ferrelm_table::{Binding, Frame, Header, Task, limits, records::Records};
use linalg_core::Matrix;

use super::{
    Batches, Data, Model, Note,
    scores::{Scored, Scores},
};
use crate::{
    Error, Result,
    metrics::{Metrics, spread},
};

/// The scores of a model on rows with known targets, or of a cross-validation.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub(super) scores: Scores,
    pub(super) folds: Vec<Metrics>,
    pub(super) notes: Vec<Note>,
    pub(super) n_unconverged: usize,
    pub(super) reading: Duration,
    pub(super) training: Duration,
}

impl Evaluation {
    /// The scores.
    pub fn metrics(&self) -> &Metrics {
        &self.scores.metrics
    }

    /// The same scores for the training mean, or the training class shares, if the model knows them.
    pub fn baseline(&self) -> Option<&Metrics> {
        self.scores.baseline.as_ref()
    }

    /// The scores of each fold of a cross-validation.
    pub fn folds(&self) -> &[Metrics] {
        &self.folds
    }

    /// For each [named](Metrics::named) score, its standard deviation between the folds that have it.
    pub fn spread(&self) -> Vec<(&'static str, f64)> {
        let folds: Vec<_> = self.folds.iter().map(Metrics::named).collect();
        let names = folds.first().into_iter().flatten().enumerate();
        let of_score = |(at, &(name, _)): (usize, &(&'static str, f64))| {
            let scores = folds.iter().map(|fold| fold[at].1);
            let defined: Vec<f64> = scores.filter(|score| !score.is_nan()).collect();
            (name, spread(&defined))
        };
        names.map(of_score).collect()
    }

    /// What the user should know about the table.
    pub fn notes(&self) -> &[Note] {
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

/// Reads the targets of rows to score.
#[derive(Default)]
pub(super) struct Actuals {
    /// The target columns of the table.
    pub(super) columns: Vec<usize>,
    /// Its column of weights, if training had one and it has too.
    weight: Option<usize>,
    /// Classes that only the rows have, with their positions in the metrics.
    strangers: BTreeMap<String, usize>,
    first_negative: Option<String>,
}

impl Actuals {
    pub(super) fn new(binding: &Binding<'_>, header: &Header) -> Result<Self> {
        Ok(Self {
            columns: binding.targets(header)?,
            weight: binding.weight_column(),
            ..Self::default()
        })
    }

    pub(super) fn weights(&self, frame: &Frame, rows: &[usize]) -> Result<Vec<f64>> {
        let weight = |&row: &usize| self.weight.map_or(Ok(1.0), |col| frame.weight(row, col));
        Ok(rows.iter().map(weight).collect::<Result<_, _>>()?)
    }

    /// For `rows` that all have a target: its values, with NaN for any other that they lack, or the position of its class in `scores`.
    pub(super) fn read(
        &mut self,
        model: &Model,
        frame: &Frame,
        rows: &[usize],
        scores: &mut Scores,
    ) -> Result<Matrix> {
        if model.task() == Task::Classify {
            let class = |&row: &usize| self.class(model, frame, row, scores);
            let classes = rows.iter().map(class).collect::<Result<_>>()?;
            return Ok(Matrix::from_vec(classes, rows.len(), 1)?);
        }
        let values = (frame.select_rows(rows.iter().copied())).numbers(&self.columns)?;
        if let Some(at) = values.as_slice().iter().position(|&value| value < 0.0) {
            let width = self.columns.len();
            let place = frame.place(rows[at / width], self.columns[at % width]);
            if model.memo.not_negative {
                let cause = format!("{place}: a count or an amount cannot be negative");
                return Err(Error::unsuitable(cause, "correct the cell"));
            }
            self.first_negative.get_or_insert(place.to_string());
        }
        Ok(values)
    }

    fn class(
        &mut self,
        model: &Model,
        frame: &Frame,
        row: usize,
        scores: &mut Scores,
    ) -> Result<f64> {
        let label = frame.text(row, self.columns[0]);
        let class = model.encoder.class_of(&label).unwrap_or_else(|| {
            let stranger = self.strangers.entry(label.to_string());
            *stranger.or_insert_with(|| scores.add_label(&label))
        });
        if class >= limits::CLASSES {
            let place = frame.place(row, self.columns[0]);
            return Err(Error::unsuitable(
                format!("{place}: there are more than {} classes", limits::CLASSES),
                "check that this column holds the labels",
            ));
        }
        Ok(class as f64)
    }

    pub(super) fn notes(self, model: &Model, scores: &Scores) -> impl Iterator<Item = Note> {
        let count = self.strangers.len();
        let has_power =
            matches!(&scores.metrics, Metrics::Numbers(it) if it.deviance_power() > 0.0);
        let negative = self.first_negative.filter(|_| has_power);
        [
            (self.strangers.into_keys().next()).map(|first| Note::UnknownClasses { count, first }),
            negative.map(|first| Note::NegativeActuals { first }),
        ]
        .into_iter()
        .flatten()
        .chain(scores.notes(model))
    }
}

impl Model {
    /// Scores the model on a table that has the target. A file of any length is streamed.
    ///
    /// Rows with no target are dropped, and those of a class that the model does not know count as wrong.
    /// If training had a column of weights and the table has it too, the scores are weighted.
    pub fn evaluate(&self, data: impl Into<Data>) -> Result<Evaluation> {
        self.evaluate_batches(self.batches(data)?, |_, _, _, _| Ok(()))
    }

    /// `visit` sees a frame, its rows that have the first target, their records with the actual targets, and their [outputs](Scores::outputs).
    pub(crate) fn evaluate_batches(
        &self,
        mut batches: Batches<'_>,
        mut visit: impl FnMut(&Frame, &[usize], &Records, &Matrix) -> Result<()>,
    ) -> Result<Evaluation> {
        let binding = self.encoder.bind(batches.header())?;
        let mut actuals = Actuals::new(&binding, batches.header())?;
        if self.task() == Task::Classify {
            batches.keep_spelling(actuals.columns[0]);
        }
        let (mut scores, mut n_dropped) = (Scores::new(self, self.predictor.tweedie_power()), 0);
        let mut labelled = std::collections::VecDeque::new();
        let mut notes = batches.try_for_each_records(|frame, rows, records| {
            if rows.start == 0 {
                labelled = binding.rows_with_target(frame, &actuals.columns).into();
            }
            let count = labelled.partition_point(|&row| row < rows.end);
            let scored: Vec<usize> = labelled.drain(..count).collect();
            n_dropped += rows.len() - count;
            let actual = actuals.read(self, frame, &scored, &mut scores)?;
            let (outputs, weights) = (
                Scores::outputs(self, records)?,
                actuals.weights(frame, &scored)?,
            );
            for (i, at) in scored.iter().map(|row| row - rows.start).enumerate() {
                let row = Scored {
                    actual: actual.row(i),
                    outputs: outputs.row(at),
                    exposure: records.exposure(at),
                    weight: weights[i],
                };
                scores.add(self, row);
            }
            let known = Vec::from_iter((0..scored.len()).filter(|&i| !actual[(i, 0)].is_nan()));
            let scored = Vec::from_iter(known.iter().map(|&i| scored[i]));
            let kept = Vec::from_iter(scored.iter().map(|row| row - rows.start));
            let records = Records {
                targets: actual.view().select_rows(&known),
                weights: known.iter().map(|&i| weights[i]).collect(),
                ..records.select(&kept)
            };
            visit(frame, &scored, &records, &outputs.view().select_rows(&kept))
        })?;
        if scores.metrics.n_rows() == 0 {
            return Err(Error::unsuitable(
                "no row has a target, and any weight, to score against",
                "use `predict` for such rows",
            ));
        }
        notes.extend(Note::no_target(n_dropped));
        notes.extend(actuals.notes(self, &scores));
        Ok(Evaluation {
            scores,
            folds: Vec::new(),
            notes,
            n_unconverged: 0,
            reading: Duration::ZERO,
            training: Duration::ZERO,
        })
    }
}
