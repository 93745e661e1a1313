use std::cell::Cell;

use elm::Statistics;
use linalg_core::{Matrix, MatrixView, Observer, RowSource, Silent};
use ncelm::{Diagnosis, Fit, Ncelm};
use records::advice;
use records::advice::Setting;
use records::{Records, Schema};
use serde::{Deserialize, Serialize};

use super::joined::{Joined, Network};
use super::recipe::{Recipe, is_rescaled, outputs};
use super::{
    Caution, Choices, Family, Fences, HeldOut, Loss, Plan, Report, Stop, Task, check_size,
    unsuitable,
};
use crate::{Error, Result};

/// A fitted model on plain numbers, with its scaling and calibration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Predictor {
    pub(crate) recipe: Recipe,
    pub(crate) network: Ncelm,
    report: Report,
    statistics: Option<Statistics>,
    /// The rest of a model in which the network is one part.
    pub(crate) joined: Option<Joined>,
    #[serde(skip)]
    diagnosis: Option<Diagnosis>,
    #[serde(skip)]
    cautions: Vec<Caution>,
    #[serde(skip)]
    held_out: Option<HeldOut>,
    /// Rows beyond them were left out of the fit.
    #[serde(skip)]
    pub fences: Fences,
    /// Whether it was fitted on a sample, for a plan.
    #[serde(skip)]
    pub(crate) is_pilot: bool,
}

impl Predictor {
    pub(crate) fn new(
        mut recipe: Recipe,
        fit: Fit,
        statistics: Option<Statistics>,
    ) -> Result<Self> {
        let (network, report) = fit.into_parts();
        if report.stop() == Stop::Cancelled {
            return Err(elm::Error::Cancelled.into());
        }
        recipe.choices.precision = report.precision();
        Stored {
            recipe,
            network,
            report,
            statistics,
            joined: None,
        }
        .try_into()
    }

    pub(crate) fn with_joined(self, joined: Joined) -> Self {
        Self {
            joined: Some(joined),
            ..self
        }
    }

    pub(crate) fn with_diagnosis(self, diagnosis: Option<Diagnosis>) -> Self {
        Self { diagnosis, ..self }
    }

    pub(crate) fn with_cautions(mut self, cautions: Vec<Caution>) -> Self {
        self.cautions.extend(cautions);
        self
    }

    pub(crate) fn with_held_out(self, held_out: Option<HeldOut>) -> Self {
        Self { held_out, ..self }
    }

    /// What the fit noticed in the rows. It is not saved.
    pub fn cautions(&self) -> &[Caution] {
        &self.cautions
    }

    /// Predictions for training rows by fits that did not see them, if the fit made a split. They are not saved.
    pub fn held_out(&self) -> Option<&HeldOut> {
        self.held_out.as_ref()
    }

    /// With a log link, the power of its deviance.
    pub fn tweedie_power(&self) -> Option<f64> {
        self.choices().loss.variance_power()
    }

    /// A joined model, with the parts of it that the network has too.
    pub(crate) fn whole(&self) -> Option<(&Joined, Network<'_>)> {
        Some((
            self.joined.as_ref()?,
            Network {
                features: self.recipe.features.as_ref()?,
                scaling: &self.recipe.scaling,
            },
        ))
    }

    /// Whether it predicts classes or numbers.
    pub fn task(&self) -> Task {
        self.recipe.calibration.task()
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.recipe.n_inputs()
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
    ///
    /// Of a model that also has [rules](Choices::rules) or another [loss](Choices::loss), it is the
    /// least-squares fit of the smooth neurons: a whole model of the targets, but not the one that
    /// [`predict`](Self::predict) uses, and on that model's own features.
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

    /// The class for one row's probabilities: the most probable or, if the classes were
    /// [balanced](super::Params::balanced), the one that is most above its share in training.
    pub fn decide(&self, probabilities: &[f64]) -> usize {
        match self.class_weights() {
            weights if weights.len() == probabilities.len() => elm::largest(
                &probabilities
                    .iter()
                    .zip(weights)
                    .map(|(p, weight)| p * weight)
                    .collect::<Vec<_>>(),
            ),
            _ => elm::largest(probabilities),
        }
    }

    /// Empty unless the classes are balanced.
    pub(crate) fn class_weights(&self) -> &[f64] {
        self.joined
            .as_ref()
            .map_or(&self.recipe.scaling.class_weights, |joined| {
                &joined.class_weights
            })
    }

    /// For each row of `x`, the probability of each class or the value of each target.
    pub fn predict<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        let x = x.into();
        if let Some((joined, network)) = self.whole() {
            return joined.predict(network, &network.features.compact(x)?);
        }
        let outputs = outputs(
            &self.network,
            self.choices(),
            self.task(),
            self.recipe.inputs(x)?.view(),
        )?;
        Ok(self.recipe.finished(outputs))
    }

    /// Writes the prediction for one row. After a thread's first call it allocates nothing.
    pub fn predict_row(&self, x: &[f64], outputs: &mut [f64]) -> Result<()> {
        thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());
        check_size("columns of x", self.n_inputs(), x.len())?;
        check_size("length of the outputs", self.n_outputs(), outputs.len())?;
        MatrixView::from_row(x).check_finite("x")?;
        let mut scratch = SCRATCH.take();
        let Scratch {
            values,
            entries,
            statistics,
            features,
            scaled,
        } = &mut scratch;
        let row = self
            .recipe
            .features
            .as_ref()
            .map(|all| all.row(x, values, entries, statistics));
        if let (Some((joined, network)), Some(row)) = (self.whole(), row) {
            joined.predict_row(network, row, 1.0, outputs)?;
        } else {
            let x = match self.recipe.features.as_ref().zip(row) {
                Some((all, row)) => row.features(&all.smooth, features),
                None => x,
            };
            let x = self.recipe.scaling.row_features(x, scaled)?;
            if is_rescaled(self.choices(), self.task()) {
                self.network.predict_row(x, outputs)?;
            } else {
                self.network.ensemble().predict_row(x, outputs)?;
            }
            self.recipe.finish(outputs);
        }
        SCRATCH.set(scratch);
        Ok(())
    }

    /// The raw ensemble output of Eq. 5, before rescaling and calibration, in the targets' units.
    /// For a model that is more than its [network](Self::network), the predictions.
    pub fn scores<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        if self.joined.is_some() {
            return self.predict(x);
        }
        let mut scores = self
            .network
            .ensemble()
            .predict(&self.recipe.inputs(x.into())?)?;
        self.recipe.in_target_units(scores.as_mut_slice());
        Ok(scores)
    }

    /// The hidden outputs of the [network](Self::network), learner after learner.
    pub fn transform<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        Ok(self
            .network
            .ensemble()
            .layer()
            .transform(&self.recipe.inputs(x.into())?)?)
    }

    /// As [`predict`](Self::predict), times each row's exposure. One row needs no thread pool.
    pub fn predict_records(&self, schema: &Schema, records: &Records) -> Result<Matrix> {
        check_size("inputs of the records", self.n_inputs(), schema.n_inputs())?;
        match self.whole() {
            Some((joined, network)) if self.reads(schema) => joined.predict(network, records),
            _ if records.n_rows() == 1 => {
                let mut outputs = Matrix::zeros(1, self.n_outputs());
                self.predict_row(schema.expand(records).as_slice(), outputs.as_mut_slice())?;
                Ok(outputs)
            }
            _ => self.predict(&schema.expand(records)),
        }
    }

    /// Whether its features read records of this schema as they are. One that was fitted on plain numbers may not.
    pub(crate) fn reads(&self, schema: &Schema) -> bool {
        self.recipe
            .features
            .as_ref()
            .is_some_and(|features| features.schema == *schema)
    }

    /// As [`scores`](Self::scores).
    pub fn scores_records(&self, schema: &Schema, records: &Records) -> Result<Matrix> {
        match self.joined {
            Some(_) => self.predict_records(schema, records),
            None => self.scores(&schema.expand(records)),
        }
    }

    /// As [`transform`](Self::transform).
    pub fn transform_records(&self, schema: &Schema, records: &Records) -> Result<Matrix> {
        let Some(features) = self.recipe.features.as_ref().filter(|_| self.reads(schema)) else {
            return self.transform(&schema.expand(records));
        };
        let x = self
            .recipe
            .scaling
            .features(features.matrix(&features.smooth, records, None).view())?;
        Ok(self.network.ensemble().layer().transform(&x)?)
    }

    /// Its choices, scaling and hidden layers, to fit on other rows. Grown rules have no part in a plan.
    pub fn plan(&self) -> Result<Plan> {
        if self.choices().model == Family::Kernel
            || self
                .joined
                .as_ref()
                .is_some_and(|joined| joined.has_exposure)
        {
            return Err(unsuitable(
                "a kernel ELM, or a model with an exposure, cannot be fitted again on other rows",
                advice!["fit a new model, without {}", Setting::Like],
            ));
        }
        let choices = Choices {
            loss: Loss::Squared,
            rules: 0,
            smooth_share: 1.0,
            ..self.choices().clone()
        };
        let layers = self
            .network
            .ensemble()
            .layer()
            .split(self.network.widths())?;
        Ok(Plan::new(
            Recipe {
                choices,
                ..self.recipe.clone()
            },
            layers,
            self.is_resumable(),
            // The rows of a later table may rightly be far from those of the first.
            if self.is_pilot {
                self.fences.clone()
            } else {
                Fences::default()
            },
        ))
    }

    fn sums(&self) -> Result<&Statistics> {
        self.statistics.as_ref().ok_or_else(|| {
            unsuitable(
                "the model did not keep the sums of its rows",
                advice!["fit it with {}", Setting::Resumable],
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
        let alike = self.task() == other.task()
            && self.choices() == other.choices()
            && ours == theirs
            && self.recipe.features == other.recipe.features;
        if !alike || statistics.layer() != other.sums()?.layer() {
            return Err(unsuitable(
                "the models differ in their scaling, settings or hidden layers",
                advice![
                    "fit each shard with {} and {}",
                    Setting::Like.to("MODEL"),
                    Setting::Resumable
                ],
            ));
        }
        statistics.merge(other.sums()?)?;
        self.plan()?.solve_sums(statistics, &Silent)
    }

    /// The same resumable predictor with other classes: class `j` is the old class `from[j]`, or for
    /// `None` one that no row has had so far.
    pub fn with_classes(&self, from: &[Option<usize>]) -> Result<Self> {
        self.plan()?
            .with_classes(from)?
            .solve_sums(self.sums()?.with_outputs(from)?, &Silent)
    }
}

/// What one row passes through.
#[derive(Default)]
struct Scratch {
    values: Vec<f64>,
    entries: Vec<(u32, f64)>,
    statistics: Vec<f64>,
    features: Vec<f64>,
    scaled: Vec<f64>,
}

#[derive(Deserialize)]
struct Stored {
    recipe: Recipe,
    network: Ncelm,
    report: Report,
    statistics: Option<Statistics>,
    joined: Option<Joined>,
}

impl TryFrom<Stored> for Predictor {
    type Error = Error;
    fn try_from(
        Stored {
            recipe,
            network,
            report,
            statistics,
            joined,
        }: Stored,
    ) -> Result<Self> {
        let outputs = network.ensemble().n_outputs();
        recipe.validate(network.ensemble().n_inputs(), outputs)?;
        check_size(
            "outputs of the stored sums",
            outputs,
            statistics.as_ref().map_or(outputs, Statistics::n_outputs),
        )?;
        let joined = joined
            .map(|joined| joined.attached(&recipe, network.ensemble().layer()))
            .transpose()?;
        Ok(Self {
            recipe,
            network,
            report,
            statistics,
            joined,
            diagnosis: None,
            cautions: Vec::new(),
            held_out: None,
            fences: Fences::default(),
            is_pilot: false,
        })
    }
}
