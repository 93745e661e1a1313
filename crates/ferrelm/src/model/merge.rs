//! One model for more classes and levels, and two models as one.

use ferrelm_table::{Encoder, advice, advice::Setting};

use super::{Memo, Model, Summary};
use crate::{Error, Result, learn::Predictor};

/// For each new class or input, its index among the old ones.
type Map = Vec<Option<usize>>;

impl Model {
    /// The model of the rows of both, which must be resumable and come from one model by
    /// [`fit_shard`](Self::fit_shard) or [`update`](Self::update). Their classes and later levels may differ.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        if !(self.predictor.is_resumable() && other.predictor.is_resumable()) {
            return Err(Error::unsuitable(
                "a model cannot be merged unless it kept the sums of its rows",
                advice!["fit it with {}", Setting::Resumable],
            ));
        }
        let unrelated = || {
            Error::unsuitable(
                "the models differ in their columns, or in how those are encoded",
                advice![
                    "fit each shard with {} {}",
                    Setting::Like.to("MODEL"),
                    Setting::Resumable
                ],
            )
        };
        if self.task() != other.task() {
            return Err(unrelated());
        }
        let encoder =
            (self.encoder.with_more_labels(other.labels())?).with_levels_of(&other.encoder)?;
        let theirs = (other.encoder.with_labels(encoder.labels().to_vec())?)
            .with_levels_of(&self.encoder)?;
        if !theirs.is_like(&encoder) {
            return Err(unrelated());
        }
        let (ours, theirs) = (self.widened(&encoder)?, other.widened(&encoder)?);
        let summaries = ours.summary().zip(theirs.summary());
        Ok(self.successor(
            encoder,
            ours.predictor.merge(&theirs.predictor)?,
            self.n_rows.saturating_add(other.n_rows),
            summaries.map(|(ours, theirs)| ours.merged(theirs, 1.0)),
        ))
    }

    /// `None` if the classes are as they were.
    pub(super) fn class_map(&self, encoder: &Encoder) -> Option<Map> {
        let old_index = |label| self.labels().iter().position(|old| old == label);
        (encoder.labels() != self.labels())
            .then(|| encoder.labels().iter().map(old_index).collect())
    }

    /// `None` if the levels are as they were.
    pub(super) fn input_map(&self, encoder: &Encoder) -> Option<Map> {
        let from = encoder.inputs_of_older(&self.encoder);
        (!from
            .iter()
            .copied()
            .eq((0..self.encoder.n_inputs()).map(Some)))
        .then_some(from)
    }

    /// The same model for an `encoder` with further classes and levels, which none of its rows has had.
    pub(super) fn widened(&self, encoder: &Encoder) -> Result<Self> {
        let (mut predictor, mut summary) = (self.predictor.clone(), self.summary().cloned());
        if let Some(from) = self.class_map(encoder) {
            if !predictor.is_resumable() {
                let new = (encoder.labels().iter().zip(&from)).find(|it| it.1.is_none());
                return Err(Error::unsuitable(
                    format!(
                        "the class {} is new, and only a resumable model takes new classes",
                        advice::quoted(new.map_or("", |it| it.0))
                    ),
                    advice!["correct it"; "fit again on all the rows"],
                ));
            }
            predictor = predictor.with_classes(&from)?;
            summary = summary.map(|it| it.with_classes(&from));
        }
        if let Some(from) = self.input_map(encoder) {
            predictor = predictor.with_levels(encoder.schema(), &from)?;
        }
        Ok(self.successor(encoder.clone(), predictor, self.n_rows, summary))
    }

    pub(super) fn successor(
        &self,
        encoder: Encoder,
        predictor: Predictor,
        n_rows: usize,
        summary: Option<Summary>,
    ) -> Self {
        let is_same = encoder.labels() == self.labels();
        Self {
            layout: self.layout.clone(),
            n_rows,
            encoder,
            predictor,
            memo: Memo {
                summary,
                // Their classes may have moved.
                unsummarised: self.memo.unsummarised.clone().filter(|_| is_same),
                ..self.memo.clone()
            },
        }
    }
}
