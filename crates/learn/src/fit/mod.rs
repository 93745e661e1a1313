//! A fit from start to end, as stages that each return a value.
//!
//! ```text
//! rows -> Sample -> Folds -> Features -> Learners -> Blend -> Ending -> Ensemble
//!                            '-- fitted in each fold --'
//! ```

mod blended;
mod calibrate;
mod folds;
pub(crate) mod further;
mod gaps;
mod kernel;
mod leftovers;
mod lone;
mod loss;
mod schedule;
mod unseen;
mod windows;

use linalg_core::{Block, Observer, RowSource, Silent};
use records::advice;
use records::advice::Setting;
use records::{Constraint, Field, RecordSource};

use crate::clock::Clock;
use crate::rows::spread;
use crate::sample::Sample;
use crate::source::{Expanded, Source};
use crate::strategy::{Strategy, Table};
use crate::{
    Caution, Error, Family, Loss, Params, Plan, Precision, Predictor, Result, Task, cautions,
    check_size, unsuitable,
};
use linalg_core::AsMatrix;

/// With forgetting, the choices are made on the rows that still count, and on at least so many.
const RECENT_ROWS: usize = 2000;

impl Params {
    /// Fits `y` from `x`. For classes `y` has one 0/1 column for each, as from [`elm::one_hot`].
    pub fn fit(&self, task: Task, x: impl AsMatrix, y: impl AsMatrix) -> Result<Predictor> {
        self.fit_source(
            task,
            &mut Block::new(&x.as_matrix()?, &y.as_matrix()?)?,
            &Silent,
        )
    }

    /// Fits rows that have weights (a [`Block`]) or that are read piece by piece. Choices are made
    /// on a sample of a large source, and the output weights are fitted on all of it.
    pub fn fit_source(
        &self,
        task: Task,
        source: &mut dyn RowSource,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        self.run(task, Source::Plain(source), None, self.clock(observer))
    }

    /// As [`fit_source`](Self::fit_source), for records. Each of several targets is learned from the rows where it is not NaN.
    pub fn fit_records(
        &self,
        task: Task,
        source: &mut dyn RecordSource,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        let clock = self.clock(observer);
        // Sums and modes need every target of a row.
        let are_apart = task == Task::Regress && !self.is_resumable() && self.reduce.is_none();
        let sets = if are_apart {
            gaps::sets(source)?
        } else {
            Vec::new()
        };
        if sets.len() < 2 {
            return self.run(
                task,
                Source::Records(Expanded::new(source, task)),
                None,
                clock,
            );
        }
        let fit = |(at, set): (usize, &Vec<usize>)| {
            let rows = Source::Records(Expanded::new(source, task).of_targets(set));
            self.run(
                task,
                rows,
                None,
                clock.share(1.0 / (sets.len() - at) as f64),
            )
        };
        gaps::joined(
            sets.iter().enumerate().map(fit).collect::<Result<_>>()?,
            &sets,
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
            .run(
                task,
                Source::Plain(sample),
                Some(n_rows),
                self.clock(observer),
            )?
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
            self.clock(observer),
        )
    }

    pub(super) fn clock<'a>(&self, observer: &'a dyn Observer) -> Clock<'a> {
        Clock {
            observer,
            deadline: self.deadline(),
        }
    }

    /// `planned` is the number of rows, if `source` is only a sample of them.
    fn run(
        &self,
        task: Task,
        mut source: Source<'_>,
        planned: Option<usize>,
        clock: Clock<'_>,
    ) -> Result<Predictor> {
        self.check(task, source.rows())?;
        if planned.is_some() && self.forget.is_some() {
            return Err(Error::Options("a distributed fit cannot forget".into()));
        }
        let [has_exposure, has_offset] = source.known_parts()?;
        let table = Table {
            is_beyond_plain_inputs: has_exposure || source.schema().n_sparse() > 0,
            is_planned: planned.is_some(),
            has_offset,
        };
        let strategy = Strategy::choose(self, table)?;
        self.check_constraints(task, &mut source, has_offset)?;
        let is_blend = matches!(strategy, Strategy::Blend(_));
        let count = Sample::size(&mut source, self.budget(), is_blend);
        let n_rows = source.rows().n_rows();
        let recent = self
            .remembered(n_rows)
            .saturating_mul(3)
            .max(RECENT_ROWS)
            .min(n_rows);
        let positions = spread(recent, count)
            .into_iter()
            .map(|at| n_rows - recent + at);
        // A preset asks for a published method as it is.
        let mut sample = Sample::collect(
            &mut source,
            task,
            positions.collect(),
            self.preset.is_none(),
        )?;
        // A stream is judged on later rows, unless the user has said how to split it.
        if self.forget.is_some()
            && sample.records.times.is_empty()
            && sample.records.groups.is_empty()
        {
            sample.records.times = (0..sample.len()).map(|i| i as f64).collect();
        }
        if self.is_fold {
            sample.make_splittable(self.seed);
        }

        if has_exposure && (!is_blend || task == Task::Classify || self.loss == Some(Loss::Squared))
        {
            return Err(unsuitable(
                "an exposure needs a count or an amount and a log link, which resumable, reduced, preset, kernel and distributed fits do not have",
                advice!["pass {} and none of those", Setting::Loss.to("poisson"); "leave out {}", Setting::Exposure],
            ));
        }
        let mut cautions = if self.preset.is_some() {
            Vec::new()
        } else {
            cautions::find(&sample, &self.constraints)
        };
        let cells = sample
            .len()
            .saturating_mul(sample.records.values.n_cols() + sample.n_outputs());
        cautions.extend(self.budget().overrun(cells).map(Caution::Memory));

        cautions.extend(
            Some(source.n_incomplete())
                .filter(|&rows| rows > 0)
                .map(Caution::Incomplete),
        );

        // Only one learner has a solution that a row changes by rank one.
        let is_one = self.forget.is_some()
            && self.learners.is_none()
            && self.penalty.is_none()
            && self.preset.is_none();
        let exact = Self {
            model: if is_one {
                Some(Family::Elm)
            } else {
                self.model
            },
            // Sums that are to be merged must not depend on how the rows were cut.
            precision: self.precision.or(planned.map(|_| Precision::F64)),
            ..self.clone()
        };
        let (lone, observer) = (|| lone::Lone::new(&exact, &sample), clock.observer);
        let mut predictor = match strategy {
            Strategy::Blend(parts) => blended::fit(self, parts, &sample, &mut source, clock),
            Strategy::Ncelm => lone()?.fit(source.rows(), planned, observer),
            Strategy::Kernel => kernel::fit(lone()?, source.rows(), observer),
        }?;
        if self.preset.is_none() {
            cautions.extend(cautions::find_dependence(&sample, predictor.held_out()));
            cautions.extend(cautions::find_group_effect(&sample, predictor.held_out()));
        }
        (predictor.fences, predictor.is_pilot) = (sample.fences, planned.is_some());
        Ok(predictor.with_cautions(cautions))
    }

    fn check_constraints(
        &self,
        task: Task,
        source: &mut Source<'_>,
        has_offset: bool,
    ) -> Result<()> {
        let (schema, n_outputs) = (source.schema(), source.rows().n_outputs());
        if !self.constraints.is_empty() {
            check_size("constraints", schema.fields().len(), self.constraints.len())?;
        }
        let is_valid = |(field, it): (&Field, &Constraint)| {
            it.is_free()
                || matches!(field, Field::Number { .. } | Field::Date { .. })
                    && it.special.iter().all(|code| code.is_finite())
        };
        if !schema.fields().iter().zip(&self.constraints).all(is_valid) {
            return Err(Error::Options("only a column of numbers can have a direction or special values, which must be finite".into()));
        }
        let is_about_one = has_offset || self.is_monotone();
        if task == Task::Classify && is_about_one && n_outputs != 2 {
            return Err(unsuitable(
                format!(
                    "a direction or an offset needs numbers or two classes, and there are {n_outputs} classes"
                ),
                advice!["if the target is a number, pass {}", Setting::Task.to("regress"); "fit one class against the rest"],
            ));
        }
        if task == Task::Classify
            && (is_about_one || self.is_additive())
            && self.loss == Some(Loss::Squared)
        {
            return Err(Error::Options(
                "classes with a direction, an offset or an additive model have the logistic loss"
                    .into(),
            ));
        }
        Ok(())
    }

    fn check(&self, task: Task, source: &dyn RowSource) -> Result<()> {
        self.validate()?;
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
            self.is_resumable(),
        )
    }
}
