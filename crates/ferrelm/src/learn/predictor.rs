use std::cell::Cell;

use elm::Statistics;
use linalg_core::{Matrix, MatrixView, Observer, RowSource, Silent};
use ncelm::{Diagnosis, Fit, Ncelm};
use serde::{Deserialize, Serialize};

use super::plan::Recipe;
use super::{Caution, Choices, Family, Plan, Report, Stop, Task, check_size, unsuitable};
use crate::{Error, Result};

/// A fitted model on plain numbers, with its scaling and calibration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Predictor {
    recipe: Recipe,
    network: Ncelm,
    report: Report,
    statistics: Option<Statistics>,
    #[serde(skip)]
    diagnosis: Option<Diagnosis>,
    #[serde(skip)]
    cautions: Vec<Caution>,
}

/// An ELM needs no rescaling, and the paper takes classes from the raw output.
fn is_rescaled(choices: &Choices, task: Task) -> bool {
    choices.model == Family::Ncelm && (choices.preset.is_none() || task != Task::Classify)
}

/// The outputs on scaled features, in the units of the scaled targets.
pub(super) fn outputs(
    network: &Ncelm,
    choices: &Choices,
    task: Task,
    features: MatrixView<'_>,
) -> Result<Matrix> {
    Ok(if is_rescaled(choices, task) {
        network.predict(features)
    } else {
        network.ensemble().predict(features)
    }?)
}

impl Predictor {
    pub(super) fn new(
        mut recipe: Recipe,
        fit: Fit,
        statistics: Option<Statistics>,
    ) -> Result<Self> {
        let (network, report) = fit.into_parts();
        if report.stop() == Stop::Cancelled {
            return Err(Error::Cancelled);
        }
        recipe.choices.precision = report.precision();
        Ok(Self {
            recipe,
            network,
            report,
            statistics,
            diagnosis: None,
            cautions: Vec::new(),
        })
    }

    pub(super) fn with_findings(
        self,
        diagnosis: Option<Diagnosis>,
        cautions: Vec<Caution>,
    ) -> Self {
        Self {
            diagnosis,
            cautions,
            ..self
        }
    }

    pub(crate) fn cautions(&self) -> &[Caution] {
        &self.cautions
    }

    /// Whether it predicts classes or numbers.
    pub fn task(&self) -> Task {
        self.recipe.calibration.task()
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.recipe.scaling.inputs.len()
    }

    /// The number of classes or targets.
    pub fn n_outputs(&self) -> usize {
        self.recipe.scaling.targets.len()
    }

    /// The settings, given or chosen.
    pub fn choices(&self) -> &Choices {
        &self.recipe.choices
    }

    /// How the solve went. An ELM has converged at once.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The convergence theory, if [`Params::diagnose`](super::Params::diagnose) asked for it. It is not saved.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.diagnosis.as_ref()
    }

    /// The ensemble, which reads scaled inputs. An ELM is one learner.
    pub fn network(&self) -> &Ncelm {
        &self.network
    }

    /// Each input's share in the variation of the outputs, as [`elm::Elm::importances`] defines it.
    pub fn importances(&self) -> &[f64] {
        &self.recipe.importances
    }

    /// Whether it can be updated and merged.
    pub fn is_resumable(&self) -> bool {
        self.statistics.is_some()
    }

    fn in_target_units(&self, outputs: &mut [f64]) {
        for (output, target) in outputs
            .iter_mut()
            .zip(self.recipe.scaling.targets.iter().cycle())
        {
            *output = target.undo(*output);
        }
    }

    /// Turns one row's outputs into its prediction.
    fn finish(&self, outputs: &mut [f64]) {
        if self.recipe.calibration.probabilities(outputs).is_none() {
            self.in_target_units(outputs);
        }
    }

    /// For each row of `x`, the probability of each class or the value of each target.
    pub fn predict<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        use rayon::prelude::*;
        let mut outputs = outputs(
            &self.network,
            self.choices(),
            self.task(),
            self.recipe.scaling.features(x.into())?.view(),
        )?;
        outputs
            .as_mut_slice()
            .par_chunks_mut(self.n_outputs())
            .with_min_len(256)
            .for_each(|row| self.finish(row));
        Ok(outputs)
    }

    /// Writes the prediction for one row. After a thread's first call it allocates nothing.
    pub fn predict_row(&self, x: &[f64], outputs: &mut [f64]) -> Result<()> {
        thread_local!(static FEATURES: Cell<Vec<f64>> = const { Cell::new(Vec::new()) });
        let mut scratch = FEATURES.take();
        let features = self.recipe.scaling.row_features(x, &mut scratch)?;
        if is_rescaled(self.choices(), self.task()) {
            self.network.predict_row(features, outputs)?;
        } else {
            self.network.ensemble().predict_row(features, outputs)?;
        }
        FEATURES.set(scratch);
        self.finish(outputs);
        Ok(())
    }

    /// The raw ensemble output of Eq. 5, before rescaling and calibration, in the targets' units.
    pub fn scores<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        let mut scores = self
            .network
            .ensemble()
            .predict(&self.recipe.scaling.features(x.into())?)?;
        self.in_target_units(scores.as_mut_slice());
        Ok(scores)
    }

    /// The hidden outputs, learner after learner.
    pub fn transform<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        Ok(self
            .network
            .ensemble()
            .layer()
            .transform(&self.recipe.scaling.features(x.into())?)?)
    }

    /// For each target, the distance from the prediction within which a share `level` of new rows
    /// fall. It is conformal, from errors on rows that a fit did not see.
    pub fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        elm::Error::check_parameter(
            "an interval's level",
            "between 0 and 1",
            level,
            level > 0.0 && level < 1.0,
        )?;
        let scaled = self.recipe.calibration.half_widths(level);
        let scaled = scaled.ok_or_else(|| {
            unsuitable(
                "classes have no intervals",
                "ask for probabilities, with --proba",
            )
        })?;
        Ok(scaled
            .iter()
            .zip(&self.recipe.scaling.targets)
            .map(|(width, target)| width * target.scale)
            .collect())
    }

    /// Its choices, scaling and hidden layers, to fit on other rows.
    pub fn plan(&self) -> Result<Plan> {
        let layers = self
            .network
            .ensemble()
            .layer()
            .split(self.network.widths())?;
        Ok(Plan::new(self.recipe.clone(), layers, self.is_resumable()))
    }

    fn sums(&self) -> Result<&Statistics> {
        self.statistics.as_ref().ok_or_else(|| {
            unsuitable(
                "the model did not keep the sums of its rows",
                "fit it with --resumable",
            )
        })
    }

    /// The predictor of its own rows and those of `source`: the same as one fit of its plan on both.
    pub fn update(&self, source: &mut dyn RowSource, observer: &dyn Observer) -> Result<Self> {
        let (plan, mut statistics) = (self.plan()?, self.sums()?.clone());
        statistics.update_from(&mut plan.scaled(source), observer)?;
        plan.solve_sums(statistics, observer)
    }

    /// The predictor of the rows of both, which must come from one plan.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        let (mut statistics, ours, theirs) = (
            self.sums()?.clone(),
            &self.recipe.scaling,
            &other.recipe.scaling,
        );
        let alike =
            self.task() == other.task() && self.choices() == other.choices() && ours == theirs;
        if !alike || statistics.layer() != other.sums()?.layer() {
            return Err(unsuitable(
                "the models differ in their scaling, settings or hidden layers",
                "fit each shard with --like MODEL --resumable",
            ));
        }
        statistics.merge(other.sums()?)?;
        self.plan()?.solve_sums(statistics, &Silent)
    }

    /// The same resumable predictor with other classes: class `j` is the old class `from[j]`, or for
    /// `None` one that no row has had so far.
    pub(crate) fn with_classes(&self, from: &[Option<usize>]) -> Result<Self> {
        self.plan()?
            .with_classes(from)?
            .solve_sums(self.sums()?.with_outputs(from)?, &Silent)
    }
}

#[derive(Deserialize)]
struct Stored {
    recipe: Recipe,
    network: Ncelm,
    report: Report,
    statistics: Option<Statistics>,
}

impl TryFrom<Stored> for Predictor {
    type Error = Error;
    fn try_from(
        Stored {
            recipe,
            network,
            report,
            statistics,
        }: Stored,
    ) -> Result<Self> {
        let outputs = network.ensemble().n_outputs();
        recipe.validate(network.ensemble().n_inputs(), outputs)?;
        check_size(
            "outputs of the stored sums",
            outputs,
            statistics.as_ref().map_or(outputs, Statistics::n_outputs),
        )?;
        Ok(Self {
            recipe,
            network,
            report,
            statistics,
            diagnosis: None,
            cautions: Vec::new(),
        })
    }
}
