//! The targets of rows that are scored.

use std::collections::BTreeMap;

use ferrelm_table::{Binding, Frame, Header, Task, limits};
use linalg_core::Matrix;

use super::{Model, Note, scores::Scores};
use crate::{Error, Result, metrics::Metrics};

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
            *stranger.or_insert_with(|| {
                let labels = [scores.metrics.labels(), &[label.to_string()]].concat();
                scores.extend_labels(&labels);
                labels.len() - 1
            })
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
