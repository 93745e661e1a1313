use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use elm::{Recursion, Statistics};
use linalg_core::{Matrix, MatrixView};
use ncelm::{Diagnosis, Ncelm};
use records::advice;
use records::advice::Setting;
use records::{Records, Schema};
use serde::{Deserialize, Serialize};

use crate::ending::{Ending, Known};
use crate::ensemble::Ensemble;
use crate::features::Row;
use crate::inputs::View;
use crate::network::Network;
use crate::strategy::check_forget;
use crate::{
    Caution, Choices, Error, Fences, HeldOut, Member, Penalty, Report, Result, Task, check_size,
    unsuitable,
};
use linalg_core::AsMatrix;

/// A fitted model on plain numbers, with its scaling and calibration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Predictor {
    pub(crate) choices: Choices,
    /// One, or one for each set of targets that are known in the same rows.
    pub(crate) ensembles: Vec<Ensemble>,
    #[serde(serialize_with = "crate::member::without_times")]
    pub(crate) members: Vec<Member>,
    pub(crate) importances: Vec<f64>,
    pub(crate) statistics: Option<Statistics>,
    /// Their solution, while rows come a few at a time.
    #[serde(skip)]
    pub(crate) recursion: Option<Recursion>,
    #[serde(skip)]
    pub(crate) cautions: Vec<Caution>,
    #[serde(skip)]
    pub(crate) held_out: Option<HeldOut>,
    /// Rows beyond them were left out of the fit.
    #[serde(skip)]
    pub fences: Fences,
    /// Whether it was fitted on a sample, for a plan.
    #[serde(skip)]
    pub(crate) is_pilot: bool,
}

impl Predictor {
    pub(crate) fn new(
        mut choices: Choices,
        ensemble: Ensemble,
        members: Vec<Member>,
        importances: Vec<f64>,
    ) -> Result<Self> {
        if let Some(network) = ensemble.all::<Network>().next() {
            choices.precision = network.report.precision();
            if let Penalty::Coupling(coupling) = &mut choices.penalty {
                *coupling = network.report.coupling();
            }
        }
        Stored {
            choices,
            ensembles: vec![ensemble],
            members,
            importances,
            statistics: None,
        }
        .try_into()
    }

    /// The model that is `network` alone, in an `ensemble` of no terms.
    pub(crate) fn lone(
        choices: Choices,
        mut ensemble: Ensemble,
        network: Network,
        importances: Vec<f64>,
        started: Instant,
    ) -> Result<Self> {
        let member = Member {
            name: choices.model.to_string(),
            share: 1.0,
            held_out_loss: None,
            targets: Vec::new(),
            seconds: Some(started.elapsed().as_secs_f64()),
        };
        ensemble.add(1.0, Arc::new(network));
        Self::new(choices, ensemble, vec![member], importances)
    }

    /// The same predictor, with more that the user should know of its rows.
    #[must_use]
    pub fn with_cautions(mut self, cautions: impl IntoIterator<Item = Caution>) -> Self {
        self.add_cautions(cautions);
        self
    }

    /// The same in place.
    pub fn add_cautions(&mut self, cautions: impl IntoIterator<Item = Caution>) {
        self.cautions.extend(cautions);
    }

    /// What the fit noticed in the rows. It is not saved.
    pub fn cautions(&self) -> &[Caution] {
        &self.cautions
    }

    /// The rows that the fit left out because it needed all their targets.
    pub fn n_incomplete(&self) -> usize {
        let rows = |caution: &Caution| {
            if let Caution::Incomplete(rows) = *caution {
                rows
            } else {
                0
            }
        };
        self.cautions.iter().map(rows).sum()
    }

    /// Predictions for training rows by fits that did not see them, if the fit made a split. They are not saved.
    pub fn held_out(&self) -> Option<&HeldOut> {
        self.held_out.as_ref()
    }

    /// If every target has a log link, the power of the deviance.
    pub fn tweedie_power(&self) -> Option<f64> {
        let powers = self
            .ensembles
            .iter()
            .map(|it| it.ending.loss.variance_power());
        powers.reduce(Option::and).flatten()
    }

    /// Classes have no other.
    pub(crate) fn first_ending(&self) -> &Ending {
        &self.ensembles[0].ending
    }

    /// Whether it predicts classes or numbers.
    pub fn task(&self) -> Task {
        self.first_ending().task
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.importances.len()
    }

    /// The number of classes or targets.
    pub fn n_outputs(&self) -> usize {
        self.ensembles.iter().map(|it| it.outputs.len()).sum()
    }

    /// The settings, given or chosen.
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    /// The learners that have a share in it.
    pub fn ensemble(&self) -> &[Member] {
        &self.members
    }

    fn networks(&self) -> impl Iterator<Item = &Network> {
        self.ensembles.iter().flat_map(Ensemble::all)
    }

    /// How the solve of its NCELM went. An ELM has converged at once, and so has a model of rules alone.
    pub fn report(&self) -> &Report {
        static DIRECT: Report = Report::DIRECT;
        let reports = self.networks().map(|network| &network.report);
        reports
            .min_by_key(|report| report.converged())
            .unwrap_or(&DIRECT)
    }

    /// The convergence theory, if [`Params::diagnose`](super::Params::diagnose) asked for it. It is not saved.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.networks()
            .find_map(|network| network.diagnosis.as_ref())
    }

    /// Its NCELM, if it has one, which reads scaled inputs. An ELM is one learner.
    ///
    /// Under another [loss](Choices::loss) it is the least-squares fit on the same neurons.
    pub fn network(&self) -> Option<&Ncelm> {
        self.networks().next().map(|network| &network.ncelm)
    }

    /// The smooth neurons of each learner, as [`transform`](Self::transform) gives them. An error if it has none.
    pub fn hidden_widths(&self) -> Result<Vec<usize>> {
        match Vec::from_iter(self.networks().flat_map(|it| it.ncelm.widths()).copied()) {
            none if none.is_empty() => Err(unsuitable(
                "the model has only grown rules, and no smooth neurons",
                advice!["fit it with {}", Setting::Parts.to("smooth")],
            )),
            widths => Ok(widths),
        }
    }

    /// The number of its smooth neurons.
    pub fn n_neurons(&self) -> usize {
        self.networks().flat_map(|it| it.ncelm.widths()).sum()
    }

    /// Each input's share in the variation of the outputs, by the variance of its column's part in the scores.
    /// For a lone ELM or NCELM, it is what [`elm::Elm::importances`] gives.
    pub fn importances(&self) -> &[f64] {
        &self.importances
    }

    /// What a prediction of one output becomes when this much is added to the offset.
    pub fn with_offset(&self, prediction: f64, output: usize, offset: f64) -> f64 {
        let ending = self.first_ending();
        match (ending.offset_sign, ending.task) {
            (None, _) => prediction,
            (Some(sign), Task::Classify) => {
                let log_odds = if output == 1 { sign } else { -sign } * offset;
                prediction / (prediction + (1.0 - prediction) * (-log_odds).exp())
            }
            _ if ending.has_log_link() => prediction * offset.exp(),
            _ => prediction + offset,
        }
    }

    /// Whether it keeps the sums of its rows, so that it can be updated exactly, and merged.
    pub fn is_resumable(&self) -> bool {
        self.statistics.is_some()
    }

    /// Whether it reads records as they are, and not an input for each level and term.
    pub fn takes_compact(&self) -> bool {
        self.ensembles.iter().all(|it| it.inputs.features.is_some())
    }

    /// The class for one row's probabilities: the most probable or, if the classes were
    /// [balanced](super::Params::balanced), the one that is most above its share in training.
    pub fn decide(&self, probabilities: &[f64]) -> usize {
        match &self.first_ending().class_weights {
            weights if weights.len() == probabilities.len() => elm::largest(&Vec::from_iter(
                probabilities
                    .iter()
                    .zip(weights)
                    .map(|(p, weight)| p * weight),
            )),
            _ => elm::largest(probabilities),
        }
    }

    /// Puts the columns that each ensemble gave in the order of the outputs.
    pub(crate) fn gathered(&self, mut parts: Vec<Matrix>) -> Matrix {
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let mut all = Matrix::zeros(parts[0].n_rows(), self.n_outputs());
        for (part, ensemble) in parts.iter().zip(&self.ensembles) {
            for (i, row) in part.iter_rows().enumerate() {
                (ensemble.outputs.iter().zip(row)).for_each(|(&j, &value)| all[(i, j)] = value);
            }
        }
        all
    }

    /// What `compute` gives for each ensemble, on the rows as that one reads them.
    pub(crate) fn each<T>(
        &self,
        schema: &Schema,
        records: &Records,
        compute: impl Fn(&Ensemble, &Records) -> Result<T>,
    ) -> Result<Vec<T>> {
        let one =
            |ensemble: &Ensemble| compute(ensemble, ensemble.inputs.own(schema, records)?.as_ref());
        self.ensembles.iter().map(one).collect()
    }

    /// For each row of `x`, the probability of each class or the value of each target.
    pub fn predict(&self, x: impl AsMatrix) -> Result<Matrix> {
        let (schema, records) = self.records(x.as_matrix()?.view())?;
        self.predict_records(&schema, &records)
    }

    /// Plain numbers, for the methods that take records.
    pub fn records(&self, x: MatrixView<'_>) -> Result<(Schema, Records)> {
        let inputs = &self.ensembles[0].inputs;
        let schema = (inputs.features.as_ref())
            .map_or_else(|| Schema::plain(self.n_inputs()), |all| all.schema.clone());
        Ok((schema, inputs.compact(x)?))
    }

    /// As [`predict`](Self::predict), with each row's exposure and offset. One row needs no thread pool.
    pub fn predict_records(&self, schema: &Schema, records: &Records) -> Result<Matrix> {
        Ok(self.gathered(self.each(schema, records, Ensemble::predict)?))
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
            own,
        } = &mut scratch;
        for ensemble in &self.ensembles {
            let row = match &ensemble.inputs.features {
                Some(all) => all.row(x, values, entries, statistics),
                None => Row {
                    values: x,
                    entries: &[],
                    statistics: &[],
                },
            };
            own.resize(ensemble.outputs.len(), 0.0);
            ensemble.predict_row(row, Known::NOTHING, own)?;
            (ensemble.outputs.iter().zip(&*own)).for_each(|(&j, &value)| outputs[j] = value);
        }
        SCRATCH.set(scratch);
        Ok(())
    }

    /// The raw ensemble output of Eq. 5, before rescaling and calibration, in the targets' units.
    /// For a model that is more than its [network](Self::network), the predictions.
    pub fn scores(&self, schema: &Schema, records: &Records) -> Result<Matrix> {
        let scores = |ensemble: &Ensemble, records: &Records| {
            let Some(network) = ensemble.lone() else {
                return ensemble.predict(records);
            };
            let x = ensemble.inputs.view(View::Scaled, records, None)?;
            let mut scores = network.ncelm.ensemble().predict(&x)?;
            let units = ensemble.ending.units.iter().cycle();
            (scores.as_mut_slice().iter_mut().zip(units))
                .for_each(|(score, unit)| *score = unit.undo(*score));
            Ok(scores)
        };
        Ok(self.gathered(self.each(schema, records, scores)?))
    }

    /// The outputs of the smooth neurons, learner after learner.
    pub fn transform(&self, schema: &Schema, records: &Records) -> Result<Matrix> {
        let width = self.hidden_widths()?.iter().sum();
        let hidden = |ensemble: &Ensemble, records: &Records| {
            let x = ensemble.inputs.view(View::Scaled, records, None)?;
            let layers = ensemble
                .all::<Network>()
                .map(|it| it.ncelm.ensemble().layer());
            Ok(layers
                .map(|layer| layer.transform(&x))
                .collect::<Result<Vec<_>, _>>()?)
        };
        let parts = self.each(schema, records, hidden)?;
        let row = |i| {
            parts
                .iter()
                .flatten()
                .flat_map(move |part| part.row(i))
                .copied()
        };
        let rows = (0..records.n_rows()).flat_map(row).collect();
        Ok(Matrix::from_vec(rows, records.n_rows(), width)?)
    }
}

/// What one row passes through.
#[derive(Default)]
struct Scratch {
    values: Vec<f64>,
    entries: Vec<(u32, f64)>,
    statistics: Vec<f64>,
    own: Vec<f64>,
}

#[derive(Deserialize)]
struct Stored {
    choices: Choices,
    ensembles: Vec<Ensemble>,
    members: Vec<Member>,
    importances: Vec<f64>,
    statistics: Option<Statistics>,
}

impl TryFrom<Stored> for Predictor {
    type Error = Error;
    fn try_from(
        Stored {
            choices,
            ensembles,
            members,
            importances,
            statistics,
        }: Stored,
    ) -> Result<Self> {
        for ensemble in &ensembles {
            ensemble.validate()?;
            check_size("importances", ensemble.inputs.n_inputs(), importances.len())?;
        }
        check_forget(choices.forget)?;
        let mut outputs = Vec::from_iter(ensembles.iter().flat_map(|it| &it.outputs).copied());
        outputs.sort_unstable();
        let is_valid = match &ensembles[..] {
            [] => false,
            [only] => only.outputs.is_sorted(),
            several => several.iter().all(|it| it.ending.task == Task::Regress),
        } && outputs.iter().copied().eq(0..outputs.len())
            && (statistics.as_ref()).is_none_or(|sums| sums.n_outputs() == outputs.len());
        elm::Error::check_parameter("the outputs of the model", "consistent", f64::NAN, is_valid)?;
        Ok(Self {
            choices,
            ensembles,
            members,
            importances,
            statistics,
            recursion: None,
            cautions: Vec::new(),
            held_out: None,
            fences: Fences::default(),
            is_pilot: false,
        })
    }
}
