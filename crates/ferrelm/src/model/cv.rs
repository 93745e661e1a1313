use std::{fmt, ops::Range, sync::Arc, time::Instant};

use ferrelm_table::{Binding, Encoder, Frame, Header, Profile, Table, Task};
use linalg_core::Observer;

use super::{
    Data, Evaluation, Folds, Model, ModelParams, Prediction,
    actuals::Actuals,
    data::Passes,
    folds::Dealt,
    grouping::Grouping,
    note::of_table,
    scores::{Scored, Scores},
};
use crate::{Error, Result};

/// The outputs that are held at once while rows are scored.
const BATCH_CELLS: usize = 1 << 19;

/// A table whose rows are dealt into folds, ready to be cross-validated.
pub struct CrossValidation {
    params: ModelParams,
    table: Table,
    profile: Profile,
    encoder: Encoder,
    count: usize,
    dealt: Dealt,
    grouping: Option<Grouping>,
    observer: Arc<dyn Observer + Send>,
}

/// A row of the table, with the prediction of the model that did not see it.
#[derive(Debug)]
#[non_exhaustive]
pub struct OutOfFold<'a> {
    /// The frame that it is in.
    pub frame: &'a Frame,
    /// Its index there.
    pub row: usize,
    /// Its fold, from 0, and its prediction. A row with no target, or in the first span of time, has none.
    pub scored: Option<(usize, Prediction<'a>)>,
}

impl ModelParams {
    /// Scores these options by cross-validation, pooled over all out-of-fold predictions.
    ///
    /// All that is learned, the encoding and the automatic choices too, is learned inside each
    /// fold; only the task and the classes are settled on the whole table. A file of any length is streamed.
    pub fn cross_validate(&self, data: impl Into<Data>, folds: Folds) -> Result<Evaluation> {
        self.cross_validation(data, folds)?.run(|_| Ok(()))
    }

    /// Prepares a [cross-validation](Self::cross_validate) that also gives each row's prediction.
    pub fn cross_validation(&self, data: impl Into<Data>, folds: Folds) -> Result<CrossValidation> {
        self.learner.validate()?;
        if folds.count < 2 {
            return Err(Error::Options(
                "cross-validation needs at least 2 folds".into(),
            ));
        }
        let data = data.into();
        let (mut params, observer) = (self.within(&data), data.observer.clone());
        let mut table = data.open(None, Passes::Many)?;
        let profile = self.profile(&mut table)?;
        let encoder = profile.encoder()?;
        self.decision.check(&encoder)?;
        let dealt = folds.deal(&mut table, &encoder)?;
        let positive = self.decision.positive(&encoder, &dealt.class_counts);
        params.decision.positive = positive.map(|class| encoder.labels()[class].clone());
        params.learner = params.learner.as_fold();
        params.columns = match encoder.task() {
            Task::Classify => params.columns.labels(encoder.labels().to_vec()),
            task => params.columns.task(task),
        };
        Ok(CrossValidation {
            params,
            table,
            profile,
            encoder,
            count: folds.count,
            dealt,
            grouping: None,
            observer,
        })
    }
}

impl CrossValidation {
    /// The columns of the table.
    pub fn header(&self) -> &Header {
        self.table.header()
    }

    /// The targets and the classes, as the whole table has them.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// Keeps the cells of a column as they were typed, for [`Frame::text`].
    pub fn keep_spelling(&mut self, col: usize) {
        self.table.keep_spelling(col);
    }

    /// Scores the rows for each value of this column too, which need not be an input.
    pub fn by(mut self, column: &str) -> Result<Self> {
        let grouping = Some(Grouping::of_column(&mut self.table, column)?);
        Ok(Self { grouping, ..self })
    }

    /// Fits every fold, and then gives every row to `visit` in the table's order.
    pub fn run<E: From<Error> + From<ferrelm_table::Error>>(
        mut self,
        mut visit: impl FnMut(OutOfFold<'_>) -> Result<(), E>,
    ) -> Result<Evaluation, E> {
        let (started, read_before) = (Instant::now(), self.table.time_reading());
        let models = self.fit_folds()?;
        let training = (started.elapsed()).saturating_sub(self.table.time_reading() - read_before);
        let mut scorer = FoldScorer::new(&models, self.table.header(), self.grouping.take())?;
        let width = models[0].row_width() + 3 * self.encoder.n_outputs();
        let (batch_rows, mut start) = ((BATCH_CELLS / width).clamp(16, 8192), 0);
        self.table.try_for_each(|frame| {
            for first in (0..frame.n_rows()).step_by(batch_rows) {
                let rows = first..frame.n_rows().min(first + batch_rows);
                let fold_of = |row| self.dealt.scoring(start + row);
                for (row, scored) in rows.clone().zip(scorer.add(frame, start, rows, fold_of)?) {
                    visit(OutOfFold { frame, row, scored })?;
                }
            }
            start += frame.n_rows();
            Ok::<_, E>(())
        })?;

        let table_notes = self.table.notes().iter();
        let mut notes = of_table(table_notes.chain(self.profile.notes()));

        // By time, the last fold has the most rows to tell from.
        let mut found = models.iter().rev().map(|it| self.params.learner_notes(it));
        notes.extend(found.find(|notes| !notes.is_empty()).unwrap_or_default());
        notes.extend(scorer.actuals.notes(&models[0], &scorer.pooled));
        let mut evaluation = Evaluation::new(scorer.pooled, scorer.grouping, notes);
        evaluation.folds = scorer.folds.into_iter().map(|fold| fold.metrics).collect();
        evaluation.n_unconverged = models.iter().filter(|it| it.missed_tolerance()).count();
        (evaluation.reading, evaluation.training) = (self.table.time_reading(), training);
        Ok(evaluation)
    }

    fn fit_folds(&mut self) -> Result<Vec<Model>> {
        let mut fit = |fold| {
            elm::Error::check_progress(&*self.observer, "folds", fold, self.count)?;
            self.table.keep_rows(Some(self.dealt.training(fold)));
            Ok(self
                .params
                .fit_table(&mut self.table, Instant::now(), &*self.observer)?
                .1)
        };
        let models = (0..self.count).map(&mut fit).collect();
        self.table.keep_rows(None);
        models
    }
}

impl fmt::Debug for CrossValidation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CrossValidation")
            .field("table", &self.table)
            .field("folds", &self.count)
            .finish_non_exhaustive()
    }
}

/// Scores each row by the model of its fold.
struct FoldScorer<'a> {
    models: &'a [Model],
    bindings: Vec<Binding<'a>>,
    actuals: Actuals,
    pooled: Scores,
    folds: Vec<Scores>,
    grouping: Option<Grouping>,
}

impl<'a> FoldScorer<'a> {
    fn new(models: &'a [Model], header: &Header, grouping: Option<Grouping>) -> Result<Self> {
        let bindings = models.iter().map(|model| model.encoder.bind(header));
        let bindings: Vec<_> = bindings.collect::<Result<_, _>>()?;
        // Deviances add up only at one power, and exist only if every fold has a log link.
        let powers = models.iter().map(|model| model.predictor.tweedie_power());
        let pooled = Scores::new(&models[0], powers.reduce(Option::and).flatten());
        let mut fold = pooled.clone();
        fold.baseline = None;
        Ok(Self {
            models,
            actuals: Actuals::new(&bindings[0], header)?,
            bindings,
            pooled,
            folds: vec![fold; models.len()],
            grouping,
        })
    }

    /// Scores `rows`, and returns the fold and the prediction of each.
    fn add(
        &mut self,
        frame: &Frame,
        start: usize,
        rows: Range<usize>,
        fold_of: impl Fn(usize) -> Option<usize>,
    ) -> Result<Vec<Option<(usize, Prediction<'a>)>>> {
        let mut members = vec![Vec::new(); self.models.len()];
        for (row, fold) in rows.clone().filter_map(|row| Some((row, fold_of(row)?))) {
            members[fold].push(row);
        }
        let mut predictions = vec![None; rows.len()];
        for (fold, members) in members.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let model = &self.models[fold];
            let records = self.bindings[fold].records(frame, members.iter().copied())?;
            let outputs = Scores::outputs(model, &records)?;
            let weights = self.actuals.weights(frame, members)?;
            let actual = self.actuals.read(model, frame, members, &mut self.pooled)?;
            let step = outputs.n_cols() / model.encoder.n_outputs();
            for (i, outputs) in outputs.iter_rows().enumerate() {
                let row = Scored {
                    actual: actual.row(i),
                    outputs,
                    exposure: records.exposure(i),
                    offset: records.offsets.get(i).copied(),
                    weight: weights[i],
                };
                self.pooled.add(model, row);
                self.folds[fold].add(model, row);
                if let Some(grouping) = &mut self.grouping {
                    grouping
                        .scores(frame, start, members[i], &self.pooled)?
                        .add(model, row);
                }
                let values = outputs.iter().copied().step_by(step).collect();
                predictions[members[i] - rows.start] = Some((fold, model.prediction(values)));
            }
        }
        Ok(predictions)
    }
}
