//! A fit from start to end, as stages that each return a value.
//!
//! ```text
//! rows -> Sample -> Splitter -> Features -> Design -> Readout -> Calibration -> Predictor
//!                               '------ fitted again in each fold ------'
//! ```

mod calibrate;
mod encoded;
mod finals;
mod joined;
mod kernel;
mod lone;
mod loss;
mod trials;
mod tried;
mod unseen;
mod windows;

use linalg_core::{Block, MatrixView, Observer, RowSource, Silent};
use records::RecordSource;
use records::advice;
use records::advice::Setting;

use super::HeldOut;
use super::sample::Sample;
use super::source::{Expanded, Source};
use super::{
    Caution, Family, Loss, Params, Plan, Precision, Predictor, Task, cautions, unsuitable,
};
use crate::Result;

/// With fewer rows than this, held-out rows cannot tell rules from smooth neurons.
const LEAST_JOINED_ROWS: usize = 40;
/// The level of the intervals of held-out rows.
const HELD_OUT_LEVEL: f64 = 0.9;

impl Params {
    /// Fits `y` from `x`. For classes `y` has one 0/1 column for each, as from [`elm::one_hot`].
    pub fn fit<'a>(
        &self,
        task: Task,
        x: impl Into<MatrixView<'a>>,
        y: impl Into<MatrixView<'a>>,
    ) -> Result<Predictor> {
        self.fit_source(task, &mut Block::new(x, y)?, &Silent)
    }

    /// Fits rows that have weights (a [`Block`]) or that are read piece by piece. Choices are made
    /// on a sample of a large source, and the output weights are fitted on all of it.
    pub fn fit_source(
        &self,
        task: Task,
        source: &mut dyn RowSource,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        self.run(task, Source::Plain(source), None, observer)
    }

    /// As [`fit_source`](Self::fit_source), for records.
    pub fn fit_records(
        &self,
        task: Task,
        source: &mut dyn RecordSource,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        self.run(
            task,
            Source::Records(Expanded::new(source, task)),
            None,
            observer,
        )
    }

    /// Makes every choice on `sample`, for a later fit on `n_rows` rows: an NCELM under the squared
    /// loss. Unless a precision is set it is `f64`, so that the result does not depend on how those rows are cut.
    pub fn plan(
        &self,
        task: Task,
        sample: &mut dyn RowSource,
        n_rows: usize,
        observer: &dyn Observer,
    ) -> Result<Plan> {
        Ok(self
            .run(task, Source::Plain(sample), Some(n_rows), observer)?
            .plan()?
            .memory(self.budget().memory))
    }

    /// The predictor of `sample` whose [plan](Predictor::plan) is for `n_rows` rows.
    pub fn plan_records(
        &self,
        task: Task,
        sample: &mut dyn RecordSource,
        n_rows: usize,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        self.run(
            task,
            Source::Records(Expanded::new(sample, task)),
            Some(n_rows),
            observer,
        )
    }

    /// `planned` is the number of rows, if `source` is only a sample of them.
    fn run(
        &self,
        task: Task,
        mut source: Source<'_>,
        planned: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        self.check(task, source.rows(), planned.is_some())?;
        let can_join = planned.is_none() && self.needs_least_squares().is_none();
        let wants_joining = can_join
            && (self.takes_compact() || source.schema().n_sparse() > 0 || source.has_exposure()?);
        let count = Sample::size(&mut source, self.budget(), wants_joining);
        // A preset asks for a published method as it is.
        let mut sample = Sample::collect(&mut source, task, count, self.preset.is_none())?;
        if self.is_fold
            && sample
                .splitter(&sample.records, self.seed)
                .choosing(lone::FOLDS, 1)
                .is_err()
        {
            sample.forget_groups_and_times();
        }
        let has_exposure = !sample.records.exposures.is_empty();
        if has_exposure && (!can_join || task == Task::Classify || self.loss == Some(Loss::Squared))
        {
            return Err(unsuitable(
                "an exposure needs a count or an amount and a log link, which resumable, reduced, preset, kernel and distributed fits do not have",
                advice!["pass {} and none of those", Setting::Loss.to("poisson"); "leave out {}", Setting::Exposure],
            ));
        }
        let mut cautions = if self.preset.is_some() {
            Vec::new()
        } else {
            cautions::find(&sample)
        };
        let cells = sample
            .len()
            .saturating_mul(sample.records.values.n_cols() + sample.n_outputs());
        cautions.extend(self.budget().overrun(cells).map(Caution::Memory));

        let is_tiny = sample.len() < LEAST_JOINED_ROWS
            && self.loss.is_none()
            && self.parts.is_none()
            && !has_exposure;
        let mut predictor = if wants_joining && !is_tiny {
            joined::fit(self, &sample, &mut source, observer)?
        } else {
            let exact = self.precision.or(planned.map(|_| Precision::F64));
            let params = Self {
                precision: exact,
                ..self.clone()
            };
            let lone = lone::Lone::new(&params, &sample)?;
            match self.model {
                Some(Family::Kernel) => kernel::fit(lone, source.rows(), observer)?,
                _ => lone.fit(source.rows(), planned, observer)?,
            }
        };
        if self.preset.is_none() {
            cautions.extend(cautions::find_dependence(&sample, predictor.held_out()));
            cautions.extend(cautions::find_group_effect(&sample, predictor.held_out()));
        }
        (predictor.fences, predictor.is_pilot) = (sample.fences, planned.is_some());
        Ok(predictor.with_cautions(cautions))
    }

    fn check(&self, task: Task, source: &dyn RowSource, is_planned: bool) -> Result<()> {
        if is_planned {
            self.clone().resumable(true).validate()
        } else {
            self.validate()
        }?;
        if source.n_inputs() == 0 || source.n_outputs() == 0 {
            return Err(unsuitable(
                "a model needs at least one input and one target",
                advice!["check {} and {}", Setting::Target, Setting::Ignore],
            ));
        }
        if self.balanced && task != Task::Classify {
            return Err(unsuitable(
                "only classes can be balanced",
                advice!["leave out {}", Setting::Balanced; "pass {}", Setting::Task.to("classify")],
            ));
        }
        let (is_for_classes, is_for_numbers) =
            (self.loss == Some(Loss::Logistic), self.has_log_link());
        if if task == Task::Classify {
            is_for_numbers
        } else {
            is_for_classes
        } {
            return Err(unsuitable(
                format!(
                    "the {} loss is not for {}",
                    self.loss.unwrap_or_default(),
                    if is_for_classes { "numbers" } else { "classes" }
                ),
                advice!["leave out {}", Setting::Loss; "check {}", Setting::Task],
            ));
        }
        self.budget().check_model(
            self.learners.unwrap_or(1),
            self.neurons.unwrap_or(1),
            self.resumable,
        )
    }
}
