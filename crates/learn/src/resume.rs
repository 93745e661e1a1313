//! More rows, classes and levels for a model that has kept the sums of its own rows.

use std::sync::Arc;
use std::time::Instant;

use elm::{HiddenLayer, Recursion, Statistics};
use linalg_core::{Block, Observer, RowSource, Silent};
use records::advice::Setting;
use records::{Schema, advice};

use crate::network::Network;
use crate::plan::picked;
use crate::scaled::Scaled;
use crate::solve::STEP_ROWS;
use crate::strategy::check_forget;
use crate::{Family, Fences, Params, Predictor, Result, check_size, unsuitable};

/// The neurons that later levels may add.
const LEVEL_NEURONS: usize = 1000;
/// A long batch is scored by a model that is solved again on the way, but after no fewer rows than this.
const LEAST_ROWS: usize = 64;

impl Predictor {
    fn sums(&self) -> Result<&Statistics> {
        self.statistics.as_ref().ok_or_else(|| {
            unsuitable(
                "the model did not keep the sums of its rows",
                advice!["fit it with {}", Setting::Resumable],
            )
        })
    }

    /// From now on, each row multiplies the weight of all before it by this factor.
    pub fn set_forget(&mut self, forget: f64) -> Result<()> {
        check_forget(Some(forget))?;
        if self.choices.forget.replace(forget) != Some(forget) {
            self.recursion = None;
        }
        Ok(())
    }

    /// Adds the rows of `source`, which gives the same as one fit of its plan on all.
    /// Each row is scored before it is learned, and the intervals follow those errors.
    /// After an error, some of the rows may have been learned.
    pub fn learn(&mut self, source: &mut dyn RowSource, observer: &dyn Observer) -> Result<()> {
        let (total, forget) = (source.n_rows(), self.choices.forget.unwrap_or(1.0));
        let is_few = self.choices.model == Family::Elm && Recursion::pays_for(total, self.sums()?);
        let params = Params {
            forget: self.choices.forget,
            ..Params::new()
        };
        // What the solution may lag behind the sums.
        let lag =
            |sums: &Statistics| (params.remembered(sums.n_rows() as usize) / 2).max(LEAST_ROWS);
        let (mut done, mut due) = (0, lag(self.sums()?));
        let (inputs, ending) = (
            self.ensembles[0].inputs.clone(),
            self.ensembles[0].ending.clone(),
        );
        let scaled: &mut dyn RowSource = &mut Scaled {
            source,
            inputs: &inputs,
            ending: &ending,
            fences: &Fences::default(),
        };
        scaled.try_for_each(|mut block| {
            while block.n_rows() > 0 {
                elm::Error::check_progress(observer, "training", done, total)?;
                if done == due {
                    self.solve(observer)?;
                    due += lag(self.sums()?);
                }
                let count = block.n_rows().min(due - done).min(STEP_ROWS);
                self.add(block.rows(0..count), forget, is_few)?;
                (block, done) = (block.rows(count..block.n_rows()), done + count);
            }
            Ok::<_, crate::Error>(())
        })?;
        (self.held_out, self.cautions) = (None, Vec::new());
        self.solve(observer)
    }

    /// Scores scaled rows and adds them to the sums, and if they are `few` to the recursion.
    fn add(&mut self, rows: Block<'_>, forget: f64, are_few: bool) -> Result<()> {
        let (ensemble, choices) = (&mut self.ensembles[0], &self.choices);
        let (Some(sums), [(_, term)]) = (&mut self.statistics, &ensemble.terms[..]) else {
            return check_size("terms of a resumable model", 1, ensemble.terms.len());
        };
        let (outputs, later) = (term.scores(rows.x())?, &ensemble.inputs.later_levels);
        // The errors of a level that is yet to be learned say nothing of those to come.
        let learned = term
            .as_a::<Network>()
            .map_or(&[][..], |it| it.unrescaled().weights().row(0));
        let unlearned = (later.iter().rev().zip(learned.iter().rev())).filter(|it| *it.1 == 0.0);
        let is_known = |i: usize| unlearned.clone().all(|(&j, _)| rows.x()[(i, j)] == 0.0);
        let weights =
            Vec::from_iter((0..rows.n_rows()).map(|i| rows.weight(i) * f64::from(is_known(i))));
        let scored = Block::new(outputs.view(), rows.y())?.weighted(&weights)?;
        match self.recursion.take().filter(|_| are_few) {
            None if !are_few => sums.update_fading(rows, forget)?,
            known => {
                let new = || Recursion::new(sums, choices.c, choices.preset.is_none(), forget);
                let recursion = known.map_or_else(new, Ok)?;
                self.recursion.insert(recursion).update(sums, rows)?;
            }
        }
        (ensemble.ending.calibration.iter_mut()).for_each(|it| it.follow(scored, forget));
        Ok(())
    }

    /// Brings the output weights up to the sums.
    fn solve(&mut self, observer: &dyn Observer) -> Result<()> {
        if let Some(recursion) = &self.recursion {
            let fit = ncelm::Fit::solved(recursion.model(self.sums()?, self.choices.tol)?)?;
            let network = Network::new(fit, &self.choices, self.task())?;
            self.ensembles[0].terms = vec![(1.0, Arc::new(network))];
        } else {
            *self = (self.plan()?).solve_sums(self.sums()?.clone(), Instant::now(), observer)?;
        }
        Ok(())
    }

    /// The predictor of the rows of both, which must come from one plan.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        let (mut statistics, their_sums) = (self.sums()?.clone(), other.sums()?);
        let (ours, theirs) = (self.plan()?, other.plan()?);
        let alike = self.task() == other.task()
            && self.choices == other.choices
            && ours.inputs == theirs.inputs
            && ours.ending.units == theirs.ending.units
            && ours.ending.class_weights == theirs.ending.class_weights;
        if !alike || statistics.layer() != their_sums.layer() {
            return Err(unsuitable(
                "the models differ in their scaling, settings or hidden layers",
                advice![
                    "fit each shard with {} and {}",
                    Setting::Like.to("MODEL"),
                    Setting::Resumable
                ],
            ));
        }
        statistics.merge(their_sums)?;
        ours.solve_sums(statistics, Instant::now(), &Silent)
    }

    /// The same resumable predictor with other classes: class `j` is the old class `from[j]`, or for
    /// `None` one that no row has had so far.
    pub fn with_classes(&self, from: &[Option<usize>]) -> Result<Self> {
        let plan = self.plan()?.with_classes(from)?;
        plan.solve_sums(self.sums()?.with_outputs(from)?, Instant::now(), &Silent)
    }

    /// How many more levels it can take, in all columns.
    pub fn room_for_levels(&self) -> usize {
        let inputs = &self.ensembles[0].inputs;
        match (&inputs.features, &inputs.scaling.modes) {
            (Some(_), _) if !self.is_resumable() => usize::MAX,
            (None, None) => (LEVEL_NEURONS / self.choices.learners.max(1))
                .saturating_sub(inputs.later_levels.len()),
            _ => 0,
        }
    }

    /// The same predictor for a `schema` with more levels, which no row has had so far: input `j`
    /// is the old input `from[j]`, or a new level.
    pub fn with_levels(&self, schema: &Schema, from: &[Option<usize>]) -> Result<Self> {
        check_size("inputs of the schema", from.len(), schema.n_inputs())?;
        if !self.takes_compact() {
            let (plan, neurons) = self.plan()?.widened(from)?;
            let sums = (self.sums()?).with_layer(HiddenLayer::join(&plan.layers)?, &neurons)?;
            return plan.solve_sums(sums, Instant::now(), &Silent);
        }
        let mut widened = self.clone();
        for ensemble in &mut widened.ensembles {
            (ensemble.inputs.features.iter_mut()).try_for_each(|all| all.add_levels(schema))?;
        }
        widened.importances = picked(&self.importances, from, 0.0);
        Ok(widened)
    }
}
