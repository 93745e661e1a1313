//! More rows for a model whose encoding, scaling and hidden layers are settled.

use std::time::Instant;

use ferrelm_table::{Encoder, advice, advice::Setting, records::RecordSource};
use linalg_core::Observer;

use super::{
    Data, Fit, Memo, Model, Note, Summary, data::Passes, note::of_table, summary::Summarising,
};
use crate::{
    Error, Result,
    learn::{Caution, Expanded, Predictor},
};

/// What becomes of further rows.
#[derive(Clone, Copy, Debug)]
pub enum Resumption {
    /// They are added to the model's own.
    Update,
    /// They take the place of the model's own.
    Refit {
        /// Whether the new model keeps its sums.
        resumable: bool,
        /// The bytes to stay within.
        memory: Option<usize>,
    },
}

/// For each new class, its index among the old ones. `None` if the classes are as they were.
type ClassMap = Option<Vec<Option<usize>>>;

impl Model {
    /// The model of its own rows and those of `data`, which may bring new classes.
    ///
    /// It equals one [`fit_like`](Self::fit_like) on all the rows. The model must be
    /// [resumable](crate::learn::Params::resumable).
    pub fn update(&self, data: impl Into<Data>) -> Result<Fit> {
        self.check_resumable()?;
        self.resume(data.into(), Resumption::Update)
    }

    /// A model of the rows of `data` alone, with this one's encoding, scaling, settings and hidden layers.
    pub fn fit_like(&self, data: impl Into<Data>) -> Result<Fit> {
        self.refit(data.into(), false)
    }

    /// As [`fit_like`](Self::fit_like), but resumable, so that it can be [merged](Self::merge) with other shards.
    pub fn fit_shard(&self, data: impl Into<Data>) -> Result<Fit> {
        self.refit(data.into(), true)
    }

    fn refit(&self, data: Data, resumable: bool) -> Result<Fit> {
        let memory = data.learner_memory();
        self.resume(data, Resumption::Refit { resumable, memory })
    }

    /// The model of the rows of both, which must be resumable and come from one model by
    /// [`fit_shard`](Self::fit_shard) or [`update`](Self::update). Their classes may differ.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        self.check_resumable().and(other.check_resumable())?;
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
        let encoder = self.encoder.with_more_labels(other.labels())?;
        if other.encoder.with_labels(encoder.labels().to_vec())? != encoder {
            return Err(unrelated());
        }
        let widened = |model: &Self| {
            model
                .class_map(&encoder)
                .map(|from| model.predictor.with_classes(&from))
                .transpose()
        };
        let (ours, theirs) = (widened(self)?, widened(other)?);
        let predictor = ours
            .as_ref()
            .unwrap_or(&self.predictor)
            .merge(theirs.as_ref().unwrap_or(&other.predictor))?;
        let summaries = self.summary_for(&encoder).zip(other.summary_for(&encoder));
        let summary = summaries.map(|(ours, theirs)| ours.merged(&theirs));
        let n_rows = self.n_rows.saturating_add(other.n_rows);
        Ok(self.successor(encoder, predictor, n_rows, summary))
    }

    fn check_resumable(&self) -> Result<()> {
        if self.predictor.is_resumable() {
            return Ok(());
        }
        Err(Error::unsuitable(
            "the model cannot take more rows: it did not keep the sums of its own",
            advice!["fit it with {}", Setting::Resumable],
        ))
    }

    fn class_map(&self, encoder: &Encoder) -> ClassMap {
        let old_index = |label| self.labels().iter().position(|old| old == label);
        (encoder.labels() != self.labels())
            .then(|| encoder.labels().iter().map(old_index).collect())
    }

    fn summary_for(&self, encoder: &Encoder) -> Option<Summary> {
        let summary = self.summary()?.clone();
        Some(match self.class_map(encoder) {
            Some(from) => summary.with_classes(&from),
            None => summary,
        })
    }

    fn successor(
        &self,
        encoder: Encoder,
        predictor: Predictor,
        n_rows: usize,
        summary: Option<Summary>,
    ) -> Self {
        Self {
            layout: self.layout.clone(),
            n_rows,
            encoder,
            predictor,
            memo: Memo {
                summary,
                ..self.memo.clone()
            },
        }
    }

    /// This pilot, with the `predictor` that its plan has fitted on all `n_rows`.
    pub fn completed(&self, predictor: Predictor, n_rows: usize) -> Result<Self> {
        let model = Self::from_parts(self.encoder.clone(), predictor, n_rows)?;
        let memo = self.memo.clone();
        Ok(Self { memo, ..model })
    }

    fn resume(&self, data: Data, how: Resumption) -> Result<Fit> {
        let (started, observer) = (Instant::now(), data.observer.clone());
        let mut table = data.open(Some(self), Passes::Many)?;
        let survey = self.encoder.survey(&mut table)?;
        let encoder = self.encoder.with_more_labels(survey.new_labels())?;
        let mut rows = encoder.records(&mut table, survey.n_rows())?;
        let model = self.resume_records(&encoder, &mut rows, how, &*observer)?;
        let surprises = rows.binding().notes();
        let mut notes = of_table(table.notes().iter().chain(&surprises));
        notes.extend(model.cautions());
        notes.extend(Note::no_target(survey.n_dropped()));
        notes.extend(survey.new_labels().first().map(|first| Note::NewClasses {
            count: survey.new_labels().len(),
            first: first.clone(),
        }));
        Ok(Fit::new(model, notes).timed(&table, survey.n_dropped(), started))
    }

    /// Takes rows that `encoder` has encoded, which is the model's own but for new classes.
    pub fn resume_records(
        &self,
        encoder: &Encoder,
        source: &mut dyn RecordSource,
        how: Resumption,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (n_rows, classes) = (source.n_rows(), self.class_map(encoder));
        let mut source = Summarising::new(source, encoder);
        let rows = &mut Expanded::new(&mut source, self.task());
        let predictor = match (how, classes) {
            (Resumption::Update, None) => self.predictor.update(rows, observer),
            (Resumption::Update, Some(from)) => {
                self.predictor.with_classes(&from)?.update(rows, observer)
            }
            (Resumption::Refit { resumable, memory }, classes) => {
                let mut plan = self.predictor.plan()?.resumable(resumable);
                if let Some(bytes) = memory {
                    plan = plan.memory(bytes);
                }
                if let Some(from) = classes {
                    plan = plan.with_classes(&from)?;
                }
                plan.fit(rows, observer)
            }
        }?;
        let incomplete = Some(rows.n_incomplete()).filter(|&rows| rows > 0);
        let predictor = predictor.with_cautions(incomplete.map(Caution::Incomplete));
        let n_rows = n_rows - predictor.n_incomplete();
        let theirs = source.summary(self.summary(), &predictor)?;
        let (n_rows, summary) = match how {
            Resumption::Refit { .. } => (n_rows, theirs),
            Resumption::Update => {
                let merged = |ours: Summary| theirs.map_or(ours.clone(), |it| ours.merged(&it));
                let summary = self.summary_for(encoder).map(merged);
                (self.n_rows.saturating_add(n_rows), summary)
            }
        };
        Ok(self.successor(encoder.clone(), predictor, n_rows, summary))
    }
}
