use std::time::Instant;

use elm::scaling::Column;
use elm::{Activation, HiddenLayer, Statistics};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, Observer, RowSource, SourceError};
use ncelm::{NcelmParams, Problem};
use records::advice;
use records::advice::Setting;
use serde::{Deserialize, Serialize};

use crate::budget::{Budget, DEFAULT_MEMORY};
use crate::ending::Ending;
use crate::ensemble::Ensemble;
use crate::inputs::{Inputs, View};
use crate::network::Network;
use crate::scaled::Scaled;
use crate::{
    Caution, Choices, Error, Family, Fences, Loss, Predictor, Result, Task, check_size, solve,
    unsuitable,
};

/// Every choice of a fit, its scaling and its hidden layers, ready to be fitted on other rows.
///
/// Fits from one plan can be merged. For rows on many machines, each sends its [`sums`](Self::sums),
/// which are merged and given to [`finish`](Self::finish).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Plan {
    choices: Choices,
    pub(crate) inputs: Inputs,
    pub(crate) ending: Ending,
    importances: Vec<f64>,
    pub(crate) layers: Vec<HiddenLayer>,
    memory: usize,
    resumable: bool,
    fences: Fences,
}

/// What a [`Plan`] needs to know of some rows. Its size does not depend on their number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sums(Vec<Statistics>);

impl Sums {
    /// Adds the sums of other rows, under the same plan. An error changes nothing.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let alike = |(a, b): (&Statistics, &Statistics)| {
            a.layer() == b.layer() && a.n_outputs() == b.n_outputs()
        };
        if self.0.len() != other.0.len() || !self.0.iter().zip(&other.0).all(alike) {
            return Err(elm::Error::DifferentLayers.into());
        }
        let pairs = self.0.iter_mut().zip(&other.0);
        pairs.par_try(|(ours, theirs)| ours.merge(theirs))?;
        Ok(())
    }
}

/// The entries at the positions `from`, and `new` for `None`.
pub(crate) fn picked<T: Copy>(old: &[T], from: &[Option<usize>], new: T) -> Vec<T> {
    Vec::from_iter(
        from.iter()
            .map(|at| at.and_then(|at| old.get(at).copied()).unwrap_or(new)),
    )
}

impl Plan {
    /// The bytes that training may plan for. Default 2 GB.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Whether its fits keep the sums that updating and merging need.
    pub fn resumable(self, resumable: bool) -> Self {
        Self { resumable, ..self }
    }

    /// The same plan for other classes: class `j` is the old class `from[j]`, or a new one.
    pub fn with_classes(mut self, from: &[Option<usize>]) -> Result<Self> {
        let classes = self.ending.units.len();
        if self.ending.task != Task::Classify
            || from.is_empty()
            || from.iter().flatten().any(|&old| old >= classes)
        {
            return Err(unsuitable(
                "the classes do not match those of the model",
                "use a model of the same target",
            ));
        }
        self.ending = self.ending.with_classes(from);
        Ok(self)
    }

    /// The same plan for more levels: input `j` is the old input `from[j]`, or a new level. Each learner
    /// gets a neuron for that, which is 0 in all other rows. Also gives the old position of each neuron.
    pub(crate) fn widened(mut self, from: &[Option<usize>]) -> Result<(Self, Vec<Option<usize>>)> {
        let before = std::mem::take(&mut self.inputs.later_levels);
        let turn = |j: usize| from[j].map(|old| before.binary_search(&old));
        let later = Vec::from_iter((0..from.len()).filter(|&j| !matches!(turn(j), Some(Err(_)))));
        // Its ridge is about that of one row, or less.
        let gain = self.choices.c.sqrt().recip().max(1.0);
        let links = Matrix::from_fn(later.len(), from.len(), |k, j| {
            gain * f64::from(later[k] == j)
        });
        let links = HiddenLayer::from_weights(links, vec![0.0; later.len()], Activation::Identity)?;
        let (mut neurons, mut start) = (Vec::new(), 0);
        for layer in &mut self.layers {
            let drawn = layer.n_neurons().saturating_sub(before.len());
            let widths = Vec::from_iter([drawn, before.len()].into_iter().filter(|&it| it > 0));
            *layer =
                HiddenLayer::join(&[layer.split(&widths)?[0].with_inputs(from)?, links.clone()])?;
            neurons.extend((start..start + drawn).map(Some));
            neurons.extend(later.iter().map(|&j| Some(start + drawn + turn(j)?.ok()?)));
            start += drawn + before.len();
        }
        let columns = &mut self.inputs.scaling.inputs;
        *columns = picked(columns, from, Column::UNCHANGED);
        (self.importances, self.inputs.later_levels) =
            (picked(&self.importances, from, 0.0), later);
        Ok((self, neurons))
    }

    /// The same plan for more levels: input `j` is the old input `from[j]`, or a new level.
    pub fn with_levels(self, from: &[Option<usize>]) -> Result<Self> {
        Ok(self.widened(from)?.0)
    }

    /// The settings.
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    fn budget(&self) -> Budget {
        Budget {
            effort: self.choices().effort,
            memory: self.memory,
            seconds: None,
        }
    }

    fn ensemble(&self) -> NcelmParams {
        self.choices.ensemble(&self.layers, self.memory)
    }

    fn scaled<'a>(&'a self, source: &'a mut dyn RowSource) -> Scaled<'a> {
        Scaled {
            source,
            inputs: &self.inputs,
            ending: &self.ending,
            fences: &self.fences,
        }
    }

    /// Fits the rows of `source`.
    pub fn fit(&self, source: &mut dyn RowSource, observer: &dyn Observer) -> Result<Predictor> {
        let (started, mut scaled) = (Instant::now(), self.scaled(source));
        let (problem, statistics) = solve::problem(
            &self.choices,
            &self.layers,
            self.budget(),
            self.resumable || self.choices.forget.is_some(),
            &mut scaled,
            observer,
        )?;
        self.solve(problem, statistics, started, observer)
    }

    /// Whether the sums alone are enough, so that [`finish`](Self::finish) never calls back. It
    /// is so when the Gram matrix of all neurons fits in the memory budget.
    fn is_one_pass(&self) -> bool {
        let neurons: usize = self.layers.iter().map(HiddenLayer::n_neurons).sum();
        // A merge holds two triangles and two whole matrices.
        self.resumable || self.layers.len() == 1 || self.budget().holds_grams(2, neurons)
    }

    /// The sums of the rows of `source`, which may be none.
    pub fn sums(&self, source: &mut dyn RowSource) -> Result<Sums> {
        let layers = if self.is_one_pass() {
            vec![HiddenLayer::join(&self.layers)?]
        } else {
            self.layers.clone()
        };
        let empty = |layer: &HiddenLayer| {
            Ok(layer
                .statistics(self.ending.units.len())?
                .precision(self.choices().precision))
        };
        let mut sums = layers.iter().map(empty).collect::<Result<Vec<_>>>()?;
        let scaled: &mut dyn RowSource = &mut self.scaled(source);
        scaled
            .try_for_each(|block| sums.iter_mut().par_try(|sums| sums.update(block)).map(drop))?;
        Ok(Sums(sums))
    }

    /// One iteration's sum over the rows of `source`, for the arguments that `finish` gave.
    pub fn scatter(
        &self,
        source: &mut dyn RowSource,
        centre: &[f64],
        weights: MatrixView<'_>,
    ) -> Result<Matrix> {
        let (layer, mut sum) = (
            HiddenLayer::join(&self.layers)?,
            Matrix::zeros(weights.n_rows(), weights.n_cols()),
        );
        let scaled: &mut dyn RowSource = &mut self.scaled(source);
        scaled.try_for_each(|block| {
            let part = layer.scatter(block, centre, weights, self.choices().precision)?;
            linalg_core::axpy(1.0, part.as_slice(), sum.as_mut_slice());
            Ok::<_, Error>(())
        })?;
        Ok(sum)
    }

    /// Solves from the merged sums of all rows. Unless the Gram matrix of all neurons fits in the
    /// memory budget, each iteration calls `scatter`, which must return the total of [`Plan::scatter`] over all rows.
    pub fn finish(
        &self,
        Sums(mut sums): Sums,
        scatter: impl FnMut(&[f64], MatrixView<'_>) -> Result<Matrix, SourceError>,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        sums.iter().try_for_each(|sums| {
            check_size(
                "outputs of the sums",
                self.ending.units.len(),
                sums.n_outputs(),
            )
        })?;
        if sums.len() == 1 {
            return self.solve_sums(sums.remove(0), Instant::now(), observer);
        }
        if !sums.iter().map(Statistics::layer).eq(&self.layers) {
            return Err(elm::Error::DifferentLayers.into());
        }
        self.solve(
            Problem::from_shards(&self.ensemble(), sums, scatter)?,
            None,
            Instant::now(),
            observer,
        )
    }

    pub(crate) fn solve_sums(
        &self,
        statistics: Statistics,
        started: Instant,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        if !solve::is_precise(self.choices(), &statistics)? {
            return Err(unsuitable(
                format!(
                    "the ridge 1/C = {:.1e} is too small for sums of so many rows in mixed precision",
                    1.0 / self.choices().c
                ),
                advice!["fit the model again with {}", Setting::Precision.to("f64")],
            ));
        }
        let problem = Problem::from_statistics(&self.ensemble(), &statistics)?;
        self.solve(
            problem,
            self.resumable.then_some(statistics),
            started,
            observer,
        )
    }

    fn solve(
        &self,
        mut problem: Problem<'_>,
        statistics: Option<Statistics>,
        started: Instant,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        let network = solve::network(
            &mut problem,
            &self.choices,
            Vec::new(),
            self.ending.task,
            false,
            observer,
        )?;
        let ensemble = Ensemble::new(
            self.inputs.clone(),
            vec![0.0; self.ending.units.len()],
            self.ending.clone(),
        );
        let mut predictor = Predictor::lone(
            self.choices.clone(),
            ensemble,
            network,
            self.importances.clone(),
            started,
        )?;
        predictor.statistics = statistics;
        Ok(predictor.with_cautions(self.inputs.features.as_ref().map(|_| Caution::SmoothAlone)))
    }
}

impl Predictor {
    /// Its choices, scaling and smooth neurons, to fit on other rows. Grown rules have no part in a plan.
    pub fn plan(&self) -> Result<Plan> {
        let widths = self.hidden_widths()?;
        let (ensemble, network) = (
            &self.ensembles[0],
            self.ensembles[0].all::<Network>().next(),
        );
        let can_refit = self.choices.model != Family::Kernel
            && !ensemble.ending.has_exposure
            && ensemble.ending.offset_sign.is_none()
            && self.ensembles.len() == 1;
        let Some(network) = network.filter(|_| can_refit) else {
            return Err(unsuitable(
                "a kernel ELM, a model with an exposure or an offset, or one whose targets had gaps, cannot be fitted again on other rows",
                advice!["fit a new model, without {}", Setting::Like],
            ));
        };
        let ending = match &network.calibration {
            None => ensemble.ending.clone(),
            own => Ending {
                calibration: own.clone(),
                ..Ending::new(self.task(), Loss::Squared, ensemble.ending.units.clone())
            },
        };
        Ok(Plan {
            choices: Choices {
                loss: Loss::Squared,
                rules: 0,
                smooth_share: 1.0,
                forget: self.choices.forget.filter(|_| self.is_resumable()),
                ..self.choices.clone()
            },
            inputs: ensemble.inputs.clone(),
            ending,
            importances: self.importances.clone(),
            layers: network.ncelm.ensemble().layer().split(&widths)?,
            memory: DEFAULT_MEMORY,
            resumable: self.is_resumable(),
            // The rows of a later table may rightly be far from those of the first.
            fences: if self.is_pilot {
                self.fences.clone()
            } else {
                Fences::default()
            },
        })
    }
}

#[derive(Deserialize)]
struct Stored {
    choices: Choices,
    inputs: Inputs,
    ending: Ending,
    importances: Vec<f64>,
    layers: Vec<HiddenLayer>,
    memory: usize,
    resumable: bool,
    fences: Fences,
}

impl TryFrom<Stored> for Plan {
    type Error = Error;
    fn try_from(
        Stored {
            choices,
            inputs,
            ending,
            importances,
            layers,
            memory,
            resumable,
            fences,
        }: Stored,
    ) -> Result<Self> {
        inputs.validate()?;
        ending.validate(ending.units.len(), &inputs)?;
        check_size(
            "inputs of the layers",
            inputs.width(View::Scaled),
            HiddenLayer::join(&layers)?.n_inputs(),
        )?;
        Ok(Self {
            choices,
            inputs,
            ending,
            importances,
            layers,
            memory,
            resumable,
            fences,
        })
    }
}
