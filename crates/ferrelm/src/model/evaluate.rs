use std::{collections::VecDeque, ops::Range, time::Duration};

use ferrelm_table::{Binding, Frame, Task, records::Records};
use serde_json::{Value, json};

use super::{
    Batches, Data, Model, Note,
    actuals::Actuals,
    grouping::Grouping,
    scores::{Scored, Scores},
};
use crate::{
    Error, Result,
    metrics::{Metrics, spread},
};

/// The scores of a model on rows with known targets, or of a cross-validation.
#[derive(Clone, Debug)]
pub struct Evaluation {
    scores: Scores,
    by: Option<(String, Vec<(String, Self)>)>,
    /// It is one of so many.
    parts: usize,
    pub(super) folds: Vec<Metrics>,
    pub(super) notes: Vec<Note>,
    pub(super) n_unconverged: usize,
    pub(super) reading: Duration,
    pub(super) training: Duration,
}

impl Evaluation {
    pub(super) fn new(scores: Scores, grouping: Option<Grouping>, notes: Vec<Note>) -> Self {
        let by = grouping.map(|grouping| {
            let (name, found) = grouping.finish(&scores);
            let parts = found.len();
            let own = |(value, scores)| {
                (
                    value,
                    Self {
                        parts,
                        ..Self::new(scores, None, Vec::new())
                    },
                )
            };
            (name, found.into_iter().map(own).collect())
        });
        Self {
            scores,
            by,
            parts: 1,
            folds: Vec::new(),
            notes,
            n_unconverged: 0,
            reading: Duration::ZERO,
            training: Duration::ZERO,
        }
    }

    /// For each [named](Metrics::named) score, the interval that has its value on endless such rows 95 times
    /// in 100, if the rows are independent.
    pub fn intervals(&self) -> Vec<(&'static str, [f64; 2])> {
        self.scores.intervals(self.parts)
    }

    /// The name of the column that the rows were scored [by](Batches::by).
    pub fn by_column(&self) -> Option<&str> {
        self.by.as_ref().map(|by| &*by.0)
    }

    /// Each of its values, with the scores of the rows that have it. A missing one is empty.
    pub fn by(&self) -> &[(String, Self)] {
        self.by.as_ref().map_or(&[], |by| &by.1)
    }

    /// As the command line and Python give it.
    #[doc(hidden)]
    pub fn json(&self) -> Value {
        let mut value = if self.parts > 1 {
            self.metrics().brief_json()
        } else {
            self.metrics().json(usize::MAX)
        };
        value["intervals"] = self
            .intervals()
            .into_iter()
            .map(|(key, ends)| (key, json!(ends)))
            .collect();
        value["baseline"] = self.baseline().map(Metrics::brief_json).into();
        if !self.folds.is_empty() {
            value["spread"] = self.spread().into_iter().collect();
            value["fold_scores"] = self.folds.iter().map(Metrics::named_json).collect();
        }
        let of_value = |(text, own): &(String, Self)| {
            let mut scores = own.json();
            scores["value"] = json!(Some(text).filter(|text| !text.is_empty()));
            scores
        };
        if self.by.is_some() {
            value["by"] = self.by().iter().map(of_value).collect();
        }
        value["notes"] = self.notes.iter().map(ToString::to_string).collect();
        value
    }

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

impl Model {
    /// Scores the model on a table that has the target. A file of any length is streamed.
    ///
    /// Rows with no target are dropped, and those of a class that the model does not know count as wrong.
    /// If training had a column of weights and the table has it too, the scores are weighted.
    pub fn evaluate(&self, data: impl Into<Data>) -> Result<Evaluation> {
        self.evaluate_on(self.batches(data)?)
    }

    /// The same for a table that is open, which may be scored [by](Batches::by) a column.
    pub fn evaluate_on(&self, mut batches: Batches<'_>) -> Result<Evaluation> {
        let mut scorer = Scorer::new(self, &mut batches)?;
        let notes = batches.try_for_each_records(|frame, rows, records| {
            scorer.add(frame, rows, records).map(drop)
        })?;
        scorer.finish(notes).ok_or_else(|| {
            Error::unsuitable(
                "no row has a target, and any weight, to score against",
                "use `predict` for such rows",
            )
        })
    }
}

/// Scores a table as it passes.
pub(crate) struct Scorer<'a> {
    model: &'a Model,
    binding: Binding<'a>,
    actuals: Actuals,
    scores: Scores,
    grouping: Option<Grouping>,
    weights: Vec<f64>,
    /// The rows of the frame that have a target and are still to come.
    labelled: VecDeque<usize>,
    n_passed: usize,
    n_dropped: usize,
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(model: &'a Model, batches: &mut Batches<'_>) -> Result<Self> {
        let binding = model.encoder.bind(batches.header())?;
        let actuals = Actuals::new(&binding, batches.header())?;
        if model.task() == Task::Classify {
            batches.keep_spelling(actuals.columns[0]);
        }
        Ok(Self {
            model,
            binding,
            actuals,
            scores: Scores::new(model, model.predictor.tweedie_power()),
            grouping: batches.grouping.take(),
            weights: std::mem::take(&mut batches.weights),
            labelled: VecDeque::new(),
            n_passed: 0,
            n_dropped: 0,
        })
    }

    /// Gives those of the `rows` that have the first target and a weight, and their records with both.
    pub(crate) fn add(
        &mut self,
        frame: &Frame,
        rows: Range<usize>,
        records: &Records,
    ) -> Result<(Vec<usize>, Records)> {
        let (model, start) = (self.model, self.n_passed - rows.start);
        if rows.start == 0 {
            self.labelled = self
                .binding
                .rows_with_target(frame, &self.actuals.columns)
                .into();
        }
        let count = self.labelled.partition_point(|&row| row < rows.end);
        let scored: Vec<usize> = self.labelled.drain(..count).collect();
        (self.n_passed, self.n_dropped) = (start + rows.end, self.n_dropped + rows.len() - count);
        let mut records =
            records.select(&Vec::from_iter(scored.iter().map(|row| row - rows.start)));
        records.targets = self.actuals.read(model, frame, &scored, &mut self.scores)?;
        records.weights = match &self.weights[..] {
            [] => self.actuals.weights(frame, &scored)?,
            given => scored
                .iter()
                .map(|row| given.get(start + row).copied().unwrap_or(0.0))
                .collect(),
        };
        for (i, outputs) in Scores::outputs(model, &records)?.iter_rows().enumerate() {
            let row = Scored {
                actual: records.targets.row(i),
                outputs,
                exposure: records.exposure(i),
                offset: records.offsets.get(i).copied(),
                weight: records.weights[i],
            };
            self.scores.add(model, row);
            if let Some(grouping) = &mut self.grouping {
                grouping
                    .scores(frame, start, scored[i], &self.scores)?
                    .add(model, row);
            }
        }
        let counts = |&i: &usize| !records.targets[(i, 0)].is_nan() && records.weights[i] > 0.0;
        let known = Vec::from_iter((0..count).filter(counts));
        Ok((
            known.iter().map(|&i| scored[i]).collect(),
            records.select(&known),
        ))
    }

    /// `None` if no row was scored.
    pub(crate) fn finish(self, mut notes: Vec<Note>) -> Option<Evaluation> {
        notes.extend(Note::no_target(self.n_dropped));
        notes.extend(self.actuals.notes(self.model, &self.scores));
        (self.scores.metrics.n_rows() > 0)
            .then(|| Evaluation::new(self.scores, self.grouping, notes))
    }
}
