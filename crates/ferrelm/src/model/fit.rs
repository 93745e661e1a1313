use std::time::{Duration, Instant};

use ferrelm_table::{ColumnOptions, Encoder, Profile, Role, Table, records::RecordSource};
use linalg_core::Observer;

use super::{
    Data, Memo, Model, Note, data::Passes, decision::Decision, note::of_table, scores::Scores,
    summary::Summarising,
};
use crate::{
    Result,
    learn::{Params, Precision, Predictor},
    metrics::Metrics,
};

/// How to fit a [`Model`]. Whatever is not set is chosen from the rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ModelParams {
    pub(super) learner: Params,
    pub(super) columns: ColumnOptions,
    pub(super) decision: Decision,
}

/// A new model, and what happened on the way to it.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(super) model: Model,
    held_out: Option<Metrics>,
    n_dropped: usize,
    notes: Vec<Note>,
    reading: Duration,
    training: Duration,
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

    /// The [positive](Model::positive) class.
    pub fn positive(mut self, label: impl Into<String>) -> Self {
        self.decision.positive = Some(label.into());
        self
    }

    /// Makes directions and offsets about the class at this position, and not the positive one.
    #[doc(hidden)]
    pub fn side(mut self, class: usize) -> Self {
        self.decision.side = Some(class.min(1));
        self
    }

    /// The probability from which the positive class is predicted.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.decision.threshold = Some(threshold);
        self
    }

    /// Fits a table. A file of any length is streamed.
    ///
    /// A fit that did not converge is not an error: see the predictor's [report](crate::learn::Predictor::report).
    pub fn fit(&self, data: impl Into<Data>) -> Result<Fit> {
        self.learner.validate()?;
        let (started, data) = (Instant::now(), data.into());
        let (params, observer) = (self.within(&data), data.observer.clone());
        let mut table = data.open(None, Passes::Many)?;
        let (profile, model) = params.fit_table(&mut table, started, &*observer)?;
        let notes = of_table(table.notes().iter().chain(profile.notes()));
        let fit = self.conclude(model, notes);
        Ok(fit.timed(&table, profile.n_dropped(), started))
    }

    /// What each column of `table` is, for this learner.
    pub fn profile(&self, table: &mut Table) -> Result<Profile> {
        let columns = self.columns.clone().compact(self.learner.takes_compact());
        let columns = columns.not_negative(self.learner.has_log_link());
        let columns = columns.more_to_come(self.learner.is_resumable());
        Ok(Profile::new(table, &columns)?)
    }

    pub(super) fn fit_table(
        &self,
        table: &mut Table,
        started: Instant,
        observer: &dyn Observer,
    ) -> Result<(Profile, Model)> {
        let profile = self.profile(table)?;
        let (encoder, layout) = (profile.encoder()?, table.layout().cloned());
        let mut source = encoder.records(table, profile.n_rows())?;
        let timed = self.clone().learner(self.learner.clone().since(started));
        let model = timed.train(&encoder, &mut source, None, observer)?;
        Ok((profile, Model { layout, ..model }))
    }

    /// Fits rows that `encoder` has encoded, with the `notes` of its profile. If they are a sample of
    /// `n_rows`, the model is a pilot: its predictor gives the plan to fit them all by.
    pub fn fit_records(
        &self,
        encoder: &Encoder,
        notes: &[ferrelm_table::Note],
        source: &mut dyn RecordSource,
        n_rows: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        let model = self.train(encoder, source, n_rows, observer)?;
        Ok(self.conclude(model, of_table(notes)))
    }

    fn train(
        &self,
        encoder: &Encoder,
        source: &mut dyn RecordSource,
        n_rows: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Model> {
        self.decision.check(encoder)?;
        let (task, mut decision) = (encoder.task(), self.decision.clone());
        let mut source = Summarising::new(source, encoder);
        let constraints = encoder.inputs().map(|it| it.0.constraint().clone());
        let mut learner = self.learner.clone().constraints(constraints.collect());
        if encoder.labels().len() == 2 && encoder.takes_a_side() {
            decision.side = decision
                .side
                .or(decision.positive(encoder, source.targets()?));
            learner = learner.positive(decision.side.unwrap_or(1));
        }
        let predictor: Predictor = match n_rows {
            None => learner.fit_records(task, &mut source, observer)?,
            Some(n_rows) => learner.plan_records(task, &mut source, n_rows, observer)?,
        };
        let has_exposure = (encoder.columns().iter()).any(|it| it.role() == Role::Exposure);
        let (n_rows, summary) = (
            source.n_rows() - predictor.n_incomplete(),
            source.within(&predictor.fences).summary(None, &predictor)?,
        );
        Ok(Model {
            layout: None,
            n_rows,
            encoder: encoder.clone(),
            predictor,
            memo: Memo {
                summary,
                decision,
                not_negative: learner.has_log_link() || has_exposure,
                ..Memo::default()
            },
        })
    }

    fn conclude(&self, mut model: Model, mut notes: Vec<Note>) -> Fit {
        let held_out = Scores::held_out(&model);
        notes.extend(self.learner_notes(&model));
        notes.extend(held_out.iter().flat_map(|scores| scores.notes(&model)));

        let kept = notes.iter().filter(|note| !note.quotes_a_cell());
        model.memo.notes = kept.map(Note::to_string).collect();
        Fit {
            held_out: held_out.map(|scores| scores.metrics),
            ..Fit::new(model, notes)
        }
    }

    /// These options under the memory budget of `data`.
    pub(super) fn within(&self, data: &Data) -> Self {
        match data.learner_memory() {
            Some(bytes) => self.clone().learner(self.learner.clone().memory(bytes)),
            None => self.clone(),
        }
    }

    pub(super) fn learner_notes(&self, model: &Model) -> Vec<Note> {
        let choices = model.predictor.choices();
        let gave_way = self.learner.given_precision() == Some(Precision::Mixed)
            && choices.precision == Precision::F64;
        let ridge = 1.0 / choices.c;
        let findings = model.cautions().into_iter();
        findings
            .chain(gave_way.then_some(Note::FullPrecision { ridge }))
            .collect()
    }
}

impl Fit {
    pub(super) fn new(model: Model, notes: Vec<Note>) -> Self {
        Self {
            model,
            held_out: None,
            n_dropped: 0,
            notes,
            reading: Duration::ZERO,
            training: Duration::ZERO,
        }
    }

    pub(super) fn timed(self, table: &Table, n_dropped: usize, started: Instant) -> Self {
        let reading = table.time_reading();
        Self {
            n_dropped,
            reading,
            training: started.elapsed().saturating_sub(reading),
            ..self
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

    /// The scores on training rows that the scored model had not seen, if the fit made a split.
    ///
    /// The split keeps to the groups and times. Those rows also guided the automatic choices, so on
    /// small tables a [cross-validation](ModelParams::cross_validate) is the safer figure.
    pub fn held_out(&self) -> Option<&Metrics> {
        self.held_out.as_ref()
    }

    /// The number of rows that were left out because they have no target.
    pub fn n_dropped(&self) -> usize {
        self.n_dropped
    }

    /// The decisions about the table that the user should know of.
    pub fn notes(&self) -> &[Note] {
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

impl Model {
    /// Options for a fit, all automatic.
    pub fn params() -> ModelParams {
        ModelParams::default()
    }
}
