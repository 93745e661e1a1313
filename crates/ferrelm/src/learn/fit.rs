//! A fit from start to end: sample, scale, choose, solve on all rows, calibrate.

use linalg_core::{Block, MatrixView, Observer, RowSource, Silent};
use ncelm::{Ncelm, Problem};

use super::auto::{self, Design};
use super::calibration::{Calibration, HeldOut};
use super::plan::{self, Recipe};
use super::predictor::outputs;
use super::sample::{Rows, Sample};
use super::scaling::{Scaled, Scaling};
use super::{Choices, Params, Plan, Precision, Predictor, Task, cautions, unsuitable};
use crate::Result;

/// Rows that calibrate a model whose settings were all given, and rows that rank the inputs.
const CALIBRATION_ROWS: usize = 500;
const IMPORTANCE_ROWS: usize = 200;
/// Picard steps that a diagnosis follows, as in the paper's Figure 1.
const DIAGNOSED_STEPS: usize = 10;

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
        self.fit_for(task, source, None, observer)
    }

    /// Makes every choice on `sample`, for a later fit on `n_rows` rows. Unless a precision is set
    /// it is `f64`, so that the result does not depend on how those rows are cut.
    pub fn plan(
        &self,
        task: Task,
        sample: &mut dyn RowSource,
        n_rows: usize,
        observer: &dyn Observer,
    ) -> Result<Plan> {
        let params = self
            .clone()
            .precision(self.precision.unwrap_or(Precision::F64));
        Ok(params
            .fit_for(task, sample, Some(n_rows), observer)?
            .plan()?
            .memory(self.memory_budget()))
    }

    fn fit_for(
        &self,
        task: Task,
        source: &mut dyn RowSource,
        n_rows: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        self.check(task, source)?;
        let sample = Sample::collect(source, self.effort)?;
        let scaling = Scaling::fit(self, task, &sample)?;
        let (rows, whole) = (scaling.rows(sample.rows.block()?)?, sample.whole);
        // A preset asks for a published method as it is.
        let cautions = if self.preset.is_some() {
            Vec::new()
        } else {
            cautions::find(task, &sample)
        };
        drop(sample);
        let n_rows = n_rows.unwrap_or(if whole { rows.len() } else { source.n_rows() });
        let Design {
            choices,
            layers,
            held_out,
        } = auto::design(self, task, &rows, n_rows, observer)?;

        let (mut in_memory, mut streamed) = (
            rows.block()?,
            Scaled {
                source,
                scaling: &scaling,
            },
        );
        let all: &mut dyn RowSource = if whole { &mut in_memory } else { &mut streamed };
        let memory = self.memory_budget();
        let (mut problem, statistics) =
            plan::build(&choices, &layers, memory, self.resumable, all, observer)?;
        let fit = problem.solve(choices.penalty, observer)?;
        let diagnosis = self
            .diagnose
            .then(|| problem.diagnose(choices.penalty, DIAGNOSED_STEPS, observer))
            .transpose()?;

        let held_out = match held_out {
            Some(held_out) => held_out,
            None if fit.report().coupling() <= 1.0 => leave_one_out(
                &problem,
                fit.model(),
                &choices,
                task,
                rows.thinned(CALIBRATION_ROWS),
            )?,
            None => auto::hold_out(self, &choices, &layers, task, &rows, observer)?,
        };
        drop(problem);
        let calibration = Calibration::fit(task, &held_out)?;
        let importances = scaling.input_shares(
            fit.model()
                .ensemble()
                .importances(&rows.thinned(IMPORTANCE_ROWS).x)?,
        );
        Ok(Predictor::new(
            Recipe {
                choices,
                scaling,
                calibration,
                importances,
            },
            fit,
            statistics,
        )?
        .with_findings(diagnosis, cautions))
    }

    fn check(&self, task: Task, source: &dyn RowSource) -> Result<()> {
        self.validate()?;
        if source.n_inputs() == 0 || source.n_outputs() == 0 {
            return Err(unsuitable(
                "a model needs at least one input and one target",
                "check --target and --ignore",
            ));
        }
        if self.balanced && task != Task::Classify {
            return Err(unsuitable(
                "only classes can be balanced",
                "leave out --balanced, or pass --task classify",
            ));
        }
        Ok(())
    }
}

/// Leave-one-out outputs of training rows: exact for an ELM, and close for a weakly coupled ensemble.
fn leave_one_out(
    problem: &Problem<'_>,
    model: &Ncelm,
    choices: &Choices,
    task: Task,
    rows: Rows,
) -> Result<HeldOut> {
    let mut outputs = outputs(model, choices, task, rows.x.view())?;
    for (i, leverage) in problem.leverages(rows.x.view())?.into_iter().enumerate() {
        let kept = (1.0 - rows.weights[i] * leverage).max(1e-6);
        outputs
            .row_mut(i)
            .iter_mut()
            .zip(rows.y.row(i))
            .for_each(|(output, y)| *output = y - (y - *output) / kept);
    }
    Ok(rows.held_out(outputs))
}
