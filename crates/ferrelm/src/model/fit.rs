use std::time::{Duration, Instant};

use ferrelm_table::{ColumnOptions, Profile, Table};
use linalg_core::Observer;

use super::{Data, Model, data::Passes};
use crate::{
    Result,
    learn::{Params, Precision},
};

/// How to fit a [`Model`]. Whatever is not set is chosen from the rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ModelParams {
    pub(super) learner: Params,
    pub(super) columns: ColumnOptions,
}

/// A new model, and what happened on the way to it.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(super) model: Model,
    pub(super) n_dropped: usize,
    pub(super) notes: Vec<String>,
    pub(super) reading: Duration,
    pub(super) training: Duration,
}

impl ModelParams {
    /// The options of the learner.
    pub fn learner(self, learner: Params) -> Self {
        Self { learner, ..self }
    }

    /// Which columns are the targets, and what to do with the others.
    pub fn columns(self, columns: ColumnOptions) -> Self {
        Self { columns, ..self }
    }

    /// Fits a table. A file of any length is streamed.
    ///
    /// A fit that did not converge is not an error: see the predictor's [report](crate::learn::Predictor::report).
    pub fn fit(&self, data: impl Into<Data>) -> Result<Fit> {
        self.learner.validate()?;
        let (started, data) = (Instant::now(), data.into());
        let (params, observer) = (self.within(&data), data.observer.clone());
        let mut fit = params.fit_table(&mut data.open(None, Passes::Many)?, &*observer, started)?;
        fit.notes.extend(fit.model.cautions());
        fit.notes.extend(self.precision_note(&fit.model));
        Ok(fit)
    }

    pub(super) fn fit_table(
        &self,
        table: &mut Table,
        observer: &dyn Observer,
        started: Instant,
    ) -> Result<Fit> {
        let profile = Profile::new(table, &self.columns)?;
        let encoder = profile.encoder()?;
        let predictor = self.learner.fit_source(
            encoder.task(),
            &mut encoder.rows(table, profile.n_rows())?,
            observer,
        )?;
        let model = Model {
            layout: table.layout().cloned(),
            n_rows: profile.n_rows(),
            encoder,
            predictor,
        };
        Ok(Fit::new(
            model,
            table,
            profile.n_dropped(),
            profile.notes(),
            started,
        ))
    }

    /// These options under the memory budget of `data`.
    pub(super) fn within(&self, data: &Data) -> Self {
        match data.learner_memory() {
            Some(bytes) => self.clone().learner(self.learner.clone().memory(bytes)),
            None => self.clone(),
        }
    }

    pub(super) fn precision_note(&self, model: &Model) -> Option<String> {
        let choices = model.predictor.choices();
        (self.learner.precision == Some(Precision::Mixed) && choices.precision == Precision::F64)
            .then(|| {
                format!(
                    "trained in f64, since the ridge 1/C = {:.1e} is too small for mixed precision",
                    1.0 / choices.c
                )
            })
    }
}

impl Fit {
    pub(super) fn new(
        model: Model,
        table: &Table,
        n_dropped: usize,
        notes: &[String],
        started: Instant,
    ) -> Self {
        let reading = table.time_reading();
        Self {
            model,
            n_dropped,
            notes: [table.notes(), notes].concat(),
            reading,
            training: started.elapsed().saturating_sub(reading),
        }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The model, without the rest.
    pub fn into_model(self) -> Model {
        self.model
    }

    /// The number of rows that were left out because they have no target.
    pub fn n_dropped(&self) -> usize {
        self.n_dropped
    }

    /// The decisions about the table that the user should know of.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The time spent in reading and parsing.
    pub fn time_reading(&self) -> Duration {
        self.reading
    }

    /// All the rest of the time.
    pub fn time_training(&self) -> Duration {
        self.training
    }
}
