use elm::{HiddenLayer, Statistics};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, Observer, RowSource, SourceError};
use ncelm::{Diagnosis, Fit, NcelmParams, Problem};
use records::advice;
use records::advice::Setting;
use serde::{Deserialize, Serialize};

use super::budget::{Budget, DEFAULT_MEMORY};
use super::recipe::{Recipe, Scaled};
use super::{
    Caution, Choices, Fences, Params, Penalty, Precision, Predictor, check_size, unsuitable,
};
use crate::{Error, Result};

/// Every choice of a fit, its scaling and its hidden layers, ready to be fitted on other rows.
///
/// Fits from one plan can be merged. For rows on many machines, each sends its [`sums`](Self::sums),
/// which are merged and given to [`finish`](Self::finish).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Plan {
    recipe: Recipe,
    layers: Vec<HiddenLayer>,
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

impl Plan {
    pub(crate) fn new(
        recipe: Recipe,
        layers: Vec<HiddenLayer>,
        resumable: bool,
        fences: Fences,
    ) -> Self {
        Self {
            fences,
            recipe,
            layers,
            memory: DEFAULT_MEMORY,
            resumable,
        }
    }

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
        let classes = self.recipe.scaling.targets.len();
        if self.recipe.calibration.task() != super::Task::Classify
            || from.is_empty()
            || from.iter().flatten().any(|&old| old >= classes)
        {
            return Err(unsuitable(
                "the classes do not match those of the model",
                "use a model of the same target",
            ));
        }
        self.recipe.scaling = self.recipe.scaling.with_classes(from);
        Ok(self)
    }

    /// The settings.
    pub fn choices(&self) -> &Choices {
        &self.recipe.choices
    }

    fn budget(&self) -> Budget {
        Budget {
            effort: self.choices().effort,
            memory: self.memory,
        }
    }

    fn ensemble(&self) -> NcelmParams {
        self.recipe.choices.ensemble(&self.layers, self.memory)
    }

    pub(crate) fn scaled<'a>(&'a self, source: &'a mut dyn RowSource) -> Scaled<'a> {
        Scaled {
            source,
            scaling: &self.recipe.scaling,
            features: self.recipe.features.as_ref(),
            fences: &self.fences,
        }
    }

    /// Fits the rows of `source`.
    pub fn fit(&self, source: &mut dyn RowSource, observer: &dyn Observer) -> Result<Predictor> {
        let mut scaled = self.scaled(source);
        let (problem, statistics) = build(
            &self.recipe.choices,
            &self.layers,
            self.budget(),
            self.resumable,
            &mut scaled,
            observer,
        )?;
        self.solve(problem, statistics, observer)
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
                .statistics(self.recipe.scaling.targets.len())?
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
                self.recipe.scaling.targets.len(),
                sums.n_outputs(),
            )
        })?;
        if sums.len() == 1 {
            return self.solve_sums(sums.remove(0), observer);
        }
        if !sums.iter().map(Statistics::layer).eq(&self.layers) {
            return Err(elm::Error::DifferentLayers.into());
        }
        self.solve(
            Problem::from_shards(&self.ensemble(), sums, scatter)?,
            None,
            observer,
        )
    }

    pub(crate) fn solve_sums(
        &self,
        statistics: Statistics,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        if !is_precise(self.choices(), &statistics)? {
            return Err(unsuitable(
                format!(
                    "the ridge 1/C = {:.1e} is too small for sums of so many rows in mixed precision",
                    1.0 / self.choices().c
                ),
                advice!["fit the model again with {}", Setting::Precision.to("f64")],
            ));
        }
        let problem = Problem::from_statistics(&self.ensemble(), &statistics)?;
        self.solve(problem, self.resumable.then_some(statistics), observer)
    }

    fn solve(
        &self,
        mut problem: Problem<'_>,
        statistics: Option<Statistics>,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        let fit = problem.solve(self.choices().penalty, observer)?;
        let cautions = self
            .recipe
            .features
            .iter()
            .map(|_| Caution::SmoothAlone)
            .collect();
        Ok(Predictor::new(self.recipe.clone(), fit, statistics)?.with_cautions(cautions))
    }
}

/// The fixed point, and the convergence theory if that was asked for.
pub(crate) fn solve(
    problem: &mut Problem<'_>,
    params: &Params,
    penalty: Penalty,
    observer: &dyn Observer,
) -> Result<(Fit, Option<Diagnosis>)> {
    /// Picard steps that a diagnosis follows, as in the paper's Figure 1.
    const DIAGNOSED_STEPS: usize = 10;
    let fit = problem.solve(penalty, observer)?;
    let diagnosis = params
        .diagnose
        .then(|| problem.diagnose(penalty, DIAGNOSED_STEPS, observer));
    Ok((fit, diagnosis.transpose()?))
}

/// Whether the ridge is well above the rounding error of the sums.
fn is_precise(choices: &Choices, statistics: &Statistics) -> Result<bool> {
    Ok(choices.precision == Precision::F64
        || statistics
            .equations(choices.preset.is_none())?
            .is_precise_for(choices.c))
}

/// Builds the learners on scaled rows, and keeps their sums if the fit is to be `resumable`.
pub(crate) fn build<'a>(
    choices: &Choices,
    layers: &[HiddenLayer],
    budget: Budget,
    resumable: bool,
    source: &'a mut dyn RowSource,
    observer: &dyn Observer,
) -> Result<(Problem<'a>, Option<Statistics>)> {
    let params = choices.ensemble(layers, budget.memory);
    budget.check_model(
        layers.len(),
        layers.iter().map(HiddenLayer::n_neurons).max().unwrap_or(0),
        resumable,
    )?;
    if !resumable {
        return Ok((Problem::new(&params, source, observer)?, None));
    }
    let mut statistics = HiddenLayer::join(layers)?
        .statistics(source.n_outputs())?
        .precision(choices.precision);
    statistics.update_from(source, observer)?;
    if !is_precise(choices, &statistics)? {
        let exact = Choices {
            precision: Precision::F64,
            ..choices.clone()
        };
        drop(statistics);
        return build(&exact, layers, budget, resumable, source, observer);
    }
    Ok((
        Problem::from_statistics(&params, &statistics)?,
        Some(statistics),
    ))
}

#[derive(Deserialize)]
struct Stored {
    recipe: Recipe,
    layers: Vec<HiddenLayer>,
    memory: usize,
    resumable: bool,
    fences: Fences,
}

impl TryFrom<Stored> for Plan {
    type Error = Error;
    fn try_from(
        Stored {
            recipe,
            layers,
            memory,
            resumable,
            fences,
        }: Stored,
    ) -> Result<Self> {
        recipe.validate(
            HiddenLayer::join(&layers)?.n_inputs(),
            recipe.scaling.targets.len().max(1),
        )?;
        Ok(Self {
            recipe,
            layers,
            memory,
            resumable,
            fences,
        })
    }
}
