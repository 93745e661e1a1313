use std::time::{Duration, Instant};

use ferrelm_table::{ColumnOptions, Encoder, Profile, Table};
use linalg_core::{Block, Observer};

use super::{Data, Model, data::Passes};
use crate::{Result, learn::Params};

/// How to fit a [`Model`]. Whatever is not set is chosen from the rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ModelParams {
    learner: Params,
    pub(super) columns: ColumnOptions,
    memory: Option<usize>,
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

/// How a memory budget is shared: half for the learner and an eighth for parsed rows. The rest is
/// for the sample that choices are made on, and for the blocks in flight.
pub(super) fn shares(memory: usize) -> (usize, usize) {
    (memory / 2, memory / 8)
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

    /// The bytes that the whole fit should stay within. It takes the place of the learner's own budget.
    pub fn memory(self, bytes: usize) -> Self {
        Self {
            memory: Some(bytes),
            ..self
        }
    }

    /// Fits a table. A file of any length is streamed.
    ///
    /// A fit that did not converge is not an error: see the predictor's [report](crate::learn::Predictor::report).
    pub fn fit(&self, data: impl Into<Data>) -> Result<Fit> {
        self.learner.validate()?;
        let (started, mut data) = (Instant::now(), data.into());
        if let Some((_, cache)) = self.memory.map(shares) {
            data = data.cache(cache);
        }
        let observer = data.observer.clone();
        self.fit_table(&mut data.open(None, Passes::Many)?, &*observer, started)
    }

    pub(super) fn fit_table(
        &self,
        table: &mut Table,
        observer: &dyn Observer,
        started: Instant,
    ) -> Result<Fit> {
        let profile = Profile::new(table, &self.columns)?;
        let encoder = profile.encoder()?;
        let predictor = self.budgeted().fit_source(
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

    /// Fits plain matrices, whose columns are taken as they are and are later matched by position.
    ///
    /// With `labels`, the outputs of `rows` are one 0/1 column for each; without, they are numbers.
    pub fn fit_matrix(
        &self,
        mut rows: Block<'_>,
        labels: Option<Vec<String>>,
        observer: &dyn Observer,
    ) -> Result<Model> {
        let x = rows.x();
        let means: Vec<f64> = (0..x.n_cols())
            .map(|j| x.col(j).map(|value| value / x.n_rows() as f64).sum())
            .collect();
        let encoder = Encoder::identity(&means, rows.y().n_cols(), labels)?;
        let predictor = self
            .budgeted()
            .fit_source(encoder.task(), &mut rows, observer)?;
        Model::from_parts(encoder, predictor, x.n_rows())
    }

    pub(super) fn budgeted(&self) -> Params {
        match self.memory.map(shares) {
            Some((bytes, _)) => self.learner.clone().memory(bytes),
            None => self.learner.clone(),
        }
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
