//! More rows for a model whose encoding and choices are settled.

use std::time::Instant;

use ferrelm_table::{Encoder, Survey, Table, advice, advice::Setting, records::RecordSource};
use linalg_core::{Matrix, Observer};

use super::{Data, Fit, Model, Note, Summary, data::Passes, note::of_table, summary::Summarising};
use crate::{
    Error, Result,
    learn::{Caution, Earlier, Expanded, Family, Params, Predictor, Rules},
    table::records::Records,
};

/// What becomes of further rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resumption {
    /// They are added to the model's own.
    Update,
    /// They take the place of the model's own.
    Refit {
        /// Whether the new model keeps its sums.
        resumable: bool,
    },
}

/// What further rows bring: a model's encoder with their classes and levels.
#[derive(Debug)]
pub struct Arrivals {
    /// It reads those rows.
    pub encoder: Encoder,
    sightings: Vec<u16>,
    survey: Survey,
}

impl Model {
    /// The model of its own rows and those of `data`, which may bring new levels.
    ///
    /// A [resumable](crate::learn::Params::resumable) one then equals one [`fit_like`](Self::fit_like) on
    /// all the rows, and takes new classes too. A default one grows rules for what it leaves of them.
    pub fn update(&self, data: impl Into<Data>) -> Result<Fit> {
        self.check_update()?;
        self.resume(data.into(), Resumption::Update)
    }

    /// The same model, in whose updates each row multiplies the weight of all before it by `forget`.
    pub fn with_forget(mut self, forget: f64) -> Result<Self> {
        self.predictor.set_forget(forget)?;
        Ok(self)
    }

    /// A model of the rows of `data` alone, with this one's encoding, scaling, settings and hidden layers.
    pub fn fit_like(&self, data: impl Into<Data>) -> Result<Fit> {
        self.resume(data.into(), Resumption::Refit { resumable: false })
    }

    /// As [`fit_like`](Self::fit_like), but resumable, so that it can be [merged](Self::merge) with other shards.
    pub fn fit_shard(&self, data: impl Into<Data>) -> Result<Fit> {
        self.resume(data.into(), Resumption::Refit { resumable: true })
    }

    /// Refuses a model that cannot be [updated](Self::update).
    pub fn check_update(&self) -> Result<()> {
        if self.predictor.is_resumable() || self.predictor.can_grow() {
            return Ok(());
        }
        let cause = "the model cannot take more rows";
        Err(match self.predictor.choices().model {
            Family::Additive | Family::Kernel => Error::unsuitable(
                format!("{cause}: an additive model or a kernel ELM is fitted on all at once"),
                advice!["fit it again on all the rows"],
            ),
            _ => Error::unsuitable(
                format!("{cause}: it has no rules, and did not keep the sums of its own"),
                advice!["fit it with {}", Setting::Resumable],
            ),
        })
    }

    /// Makes a pass over further rows.
    #[doc(hidden)]
    pub fn arrivals(&self, table: &mut Table, how: Resumption) -> Result<Arrivals> {
        let (survey, mut sightings) = (self.encoder.survey(table)?, self.memo.sightings.clone());
        // The NCELM of a default model reads features, and not an input for each level.
        let takes_none = how != Resumption::Update && self.predictor.takes_compact();
        let room = self.predictor.room_for_levels() * usize::from(!takes_none);
        let encoder = self
            .encoder
            .with_new_levels(&survey, room, &mut sightings)?;
        Ok(Arrivals {
            encoder: encoder.with_more_labels(survey.new_labels())?,
            sightings,
            survey,
        })
    }

    fn resume(&self, data: Data, how: Resumption) -> Result<Fit> {
        let (started, observer, memory) =
            (Instant::now(), data.observer.clone(), data.learner_memory());
        let mut table = data.open(Some(self), Passes::Many)?;
        let arrivals = self.arrivals(&mut table, how)?;
        let Arrivals {
            encoder, survey, ..
        } = &arrivals;
        let mut rows = encoder.records(&mut table, survey.n_rows())?;
        let model = self.resume_records(Some(&arrivals), &mut rows, (how, memory), &*observer)?;
        let surprises = rows.binding().notes();
        let mut notes = of_table(table.notes().iter().chain(&surprises));
        notes.extend(model.cautions());
        notes.extend(Note::no_target(survey.n_dropped()));
        notes.extend(model.news_since(self));
        Ok(Fit::new(model, notes).timed(&table, survey.n_dropped(), started))
    }

    /// What further rows have changed since the `older` model.
    #[doc(hidden)]
    pub fn news_since(&self, older: &Self) -> Vec<Note> {
        let classes = Vec::from_iter(
            self.labels()
                .iter()
                .filter(|it| !older.labels().contains(it)),
        );
        let mut notes = Vec::from_iter(classes.first().map(|&first| Note::NewClasses {
            count: classes.len(),
            first: first.clone(),
        }));
        for (new, old) in self.encoder.columns().iter().zip(older.encoder.columns()) {
            let levels = &new.levels()[old.levels().len()..];
            notes.extend(levels.first().map(|first| Note::NewLevels {
                column: new.name().into(),
                count: levels.len(),
                first: first.clone(),
            }));
        }
        notes
    }

    /// Takes rows that the encoder of their `arrivals`, or else the model's own, has encoded, within so many bytes.
    #[doc(hidden)]
    pub fn resume_records(
        &self,
        arrivals: Option<&Arrivals>,
        source: &mut dyn RecordSource,
        (how, memory): (Resumption, Option<usize>),
        observer: &dyn Observer,
    ) -> Result<Self> {
        let encoder = arrivals.map_or(&self.encoder, |it| &it.encoder);
        let mut model = match how {
            Resumption::Update => self.widened(encoder)?,
            Resumption::Refit { resumable } => {
                self.refitted(encoder, source, (resumable, memory), observer)?
            }
        };
        (arrivals.iter()).for_each(|it| model.memo.sightings.clone_from(&it.sightings));
        if how == Resumption::Update {
            model.learn(source, memory, observer)?;
        }
        Ok(model)
    }

    fn refitted(
        &self,
        encoder: &Encoder,
        source: &mut dyn RecordSource,
        (resumable, memory): (bool, Option<usize>),
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut plan = self.predictor.plan()?.resumable(resumable);
        if let Some(bytes) = memory {
            plan = plan.memory(bytes);
        }
        if let Some(from) = self.class_map(encoder) {
            plan = plan.with_classes(&from)?;
        }
        if let Some(from) = self.input_map(encoder) {
            plan = plan.with_levels(&from)?;
        }
        let mut source = Summarising::new(source, encoder);
        let rows = &mut Expanded::new(&mut source, self.task());
        let predictor = plan.fit(rows, observer)?.with_cautions(incomplete(rows));
        let n_rows = source.n_rows() - predictor.n_incomplete();
        let summary = source.summary(self.summary(), &predictor)?;
        let mut model = self.successor(encoder.clone(), predictor, n_rows, summary);
        model.memo.unsummarised = None;
        Ok(model)
    }

    /// Updates it in place, with rows that its own encoder has encoded. After an error, some of them may have been learned.
    #[doc(hidden)]
    pub fn learn(
        &mut self,
        source: &mut dyn RecordSource,
        memory: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<()> {
        self.check_update()?;
        if self.predictor.is_resumable() {
            let rows = &mut Expanded::new(source, self.task());
            self.predictor.learn(rows, observer)?;
            self.predictor.add_cautions(incomplete(rows));
        } else {
            let none = || Records::new(Matrix::zeros(0, self.encoder.schema().n_values()));
            let earlier = &Earlier {
                background: self.summary().map_or_else(none, Summary::background),
                n_rows: self.n_rows,
                mean_weight: self.summary().map_or(1.0, Summary::mean_weight),
            };
            self.predictor =
                (self.predictor).extended(&self.learner(memory), source, earlier, observer)?;
        }
        let n_rows = source.n_rows() - self.predictor.n_incomplete();
        self.n_rows = self.n_rows.saturating_add(n_rows);
        self.summarise(source)
    }

    /// What further rules must obey.
    fn learner(&self, memory: Option<usize>) -> Params {
        let constraints = self.encoder.inputs().map(|it| it.0.constraint().clone());
        let params = Params::new().constraints(constraints.collect());
        let params = params.positive(self.memo.decision.side.unwrap_or(1));
        memory.into_iter().fold(params, Params::memory)
    }

    /// What one of so many windows of a distributed fit adds to it.
    #[doc(hidden)]
    pub fn grow_rules(
        &self,
        source: &mut dyn RecordSource,
        windows: usize,
        observer: &dyn Observer,
    ) -> Result<Rules> {
        Ok((self.predictor).grow_rules(&self.learner(None), source, windows, observer)?)
    }

    /// This pilot, with the `predictor` that has been fitted on all `n_rows`.
    pub fn completed(&self, predictor: Predictor, n_rows: usize) -> Result<Self> {
        let model = Self::from_parts(self.encoder.clone(), predictor, n_rows)?;
        let memo = self.memo.clone();
        Ok(Self { memo, ..model })
    }
}

fn incomplete(rows: &Expanded<'_>) -> Option<Caution> {
    (rows.n_incomplete() > 0).then(|| Caution::Incomplete(rows.n_incomplete()))
}
