//! More rows for a model whose encoding, scaling and hidden layers are settled.

use std::time::Instant;

use ferrelm_table::{EncodedRows, Encoder};
use linalg_core::Observer;

use super::{Data, Fit, Model, data::Passes, evaluate::dropped_note};
use crate::{Error, Result, learn::Predictor};

/// For each new class, its index among the old ones. `None` if the classes are as they were.
type ClassMap = Option<Vec<Option<usize>>>;

impl Model {
    /// The model of its own rows and those of `data`, which may bring new classes.
    ///
    /// It equals one [`fit_like`](Self::fit_like) on all the rows. The model must be
    /// [resumable](crate::learn::Params::resumable).
    pub fn update(&self, data: impl Into<Data>) -> Result<Fit> {
        self.check_resumable()?;
        self.with_rows(
            data.into(),
            self.n_rows,
            |classes, rows, observer| match classes {
                Some(from) => self.predictor.with_classes(&from)?.update(rows, observer),
                None => self.predictor.update(rows, observer),
            },
        )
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
        let mut plan = self.predictor.plan()?.resumable(resumable);
        if let Some(bytes) = data.learner_memory() {
            plan = plan.memory(bytes);
        }
        self.with_rows(data, 0, |classes, rows, observer| match classes {
            Some(from) => plan.with_classes(&from)?.fit(rows, observer),
            None => plan.fit(rows, observer),
        })
    }

    /// The model of the rows of both, which must be resumable and come from one model by
    /// [`fit_shard`](Self::fit_shard) or [`update`](Self::update). Their classes may differ.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        self.check_resumable().and(other.check_resumable())?;
        let unrelated = || {
            Error::unsuitable(
                "the models differ in their columns, or in how those are encoded",
                "fit each shard with --like MODEL --resumable",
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
        Ok(Self {
            layout: self.layout.clone(),
            n_rows: self.n_rows.saturating_add(other.n_rows),
            encoder,
            predictor,
        })
    }

    fn check_resumable(&self) -> Result<()> {
        if self.predictor.is_resumable() {
            return Ok(());
        }
        Err(Error::unsuitable(
            "the model cannot take more rows: it did not keep the sums of its own",
            "fit it with --resumable",
        ))
    }

    fn class_map(&self, encoder: &Encoder) -> ClassMap {
        let old_index = |label| self.labels().iter().position(|old| old == label);
        (encoder.labels() != self.labels())
            .then(|| encoder.labels().iter().map(old_index).collect())
    }

    fn with_rows(
        &self,
        data: Data,
        rows_before: usize,
        fit: impl FnOnce(ClassMap, &mut EncodedRows<'_>, &dyn Observer) -> Result<Predictor>,
    ) -> Result<Fit> {
        let (started, observer) = (Instant::now(), data.observer.clone());
        let mut table = data.open(Some(self), Passes::Many)?;
        let survey = self.encoder.survey(&mut table)?;
        let encoder = self.encoder.with_more_labels(survey.new_labels())?;
        let mut rows = encoder.rows(&mut table, survey.n_rows())?;
        let predictor = fit(self.class_map(&encoder), &mut rows, &*observer)?;
        let mut notes = rows.notes();
        notes.extend(dropped_note(survey.n_dropped()));
        notes.extend(
            survey
                .new_labels()
                .first()
                .map(|label| format!("new classes: {}, from {label:?}", survey.new_labels().len())),
        );
        let model = Self {
            layout: self.layout.clone(),
            n_rows: rows_before.saturating_add(survey.n_rows()),
            encoder,
            predictor,
        };
        Ok(Fit::new(model, &table, survey.n_dropped(), &notes, started))
    }
}
