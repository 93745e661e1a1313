//! A model whose scores are the sum of those of a forest and of smooth neurons.

mod link;
mod spread;

use std::cell::Cell;

use elm::{Elm, Forest, HiddenLayer};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, axpy};
pub(crate) use link::{LOG_LIMIT, Link};
use records::Records;
use serde::{Deserialize, Serialize};
pub(crate) use spread::{Ask, Errors, Spread};

use super::features::{Features, Row};
use super::recipe::Recipe;
use super::scaling::Scaling;
use super::{Loss, Task};
use crate::Result;

/// Rows that are predicted at once, so that their features stay in cache.
const BAND: usize = 2048;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Joined {
    pub forest: Option<Forest>,
    /// Output weights on the layer of the network, unless the smooth neurons have no share.
    readout: Option<Matrix>,
    pub intercepts: Vec<f64>,
    pub link: Link,
    /// For each number.
    pub spreads: Vec<Spread>,
    /// Empty unless the classes are balanced.
    pub class_weights: Vec<f64>,
    pub has_exposure: bool,
    /// The layer with those weights, and no intercepts.
    #[serde(skip)]
    pub smooth: Option<Elm>,
}

/// What a joined model shares with its network.
#[derive(Clone, Copy)]
pub(crate) struct Network<'a> {
    pub features: &'a Features,
    pub scaling: &'a Scaling,
}

impl Joined {
    pub(crate) fn new(
        forest: Option<Forest>,
        readout: Option<Matrix>,
        intercepts: Vec<f64>,
        link: Link,
    ) -> Self {
        Self {
            forest,
            readout,
            intercepts,
            link,
            spreads: Vec::new(),
            class_weights: Vec::new(),
            has_exposure: false,
            smooth: None,
        }
    }

    /// Checks it against the rest of its predictor, and puts its weights on `layer`.
    pub(crate) fn attached(self, recipe: &Recipe, layer: &HiddenLayer) -> Result<Self> {
        let (n_outputs, width) = (recipe.scaling.targets.len(), self.intercepts.len());

        let n_numbers = if recipe.calibration.task() == Task::Regress {
            n_outputs
        } else {
            0
        };
        let valid = recipe.features.as_ref().is_some_and(|features| {
            self.forest.as_ref().is_none_or(|forest| {
                forest.n_inputs() == features.rules.len() && forest.n_scores() == width
            }) && self
                .spreads
                .iter()
                .all(|spread| spread.is_valid(features.rules.len(), features.schema.n_values()))
        }) && width
            == if (self.link.loss, n_outputs) == (Loss::Logistic, 2) {
                1
            } else {
                n_outputs
            }
            && self
                .intercepts
                .iter()
                .all(|intercept| intercept.is_finite())
            && [self.spreads.len(), self.link.bounds.len()] == [n_numbers; 2];
        elm::Error::check_parameter("the parts of the model", "consistent", f64::NAN, valid)?;
        self.link
            .calibration
            .iter()
            .try_for_each(|calibration| calibration.validate(n_outputs))?;
        self.on(layer)
    }

    /// Puts its weights on `layer`.
    pub(crate) fn on(self, layer: &HiddenLayer) -> Result<Self> {
        let width = self.intercepts.len();
        let smooth =
            |weights: &Matrix| Elm::from_parts(layer.clone(), weights.clone(), vec![0.0; width]);
        Ok(Self {
            smooth: self.readout.as_ref().map(smooth).transpose()?,
            ..self
        })
    }

    /// The scores of each row.
    pub(crate) fn scores(
        &self,
        Network { features, scaling }: Network<'_>,
        records: &Records,
    ) -> Result<Matrix> {
        let mut scores = Matrix::from_fn(records.n_rows(), self.intercepts.len(), |_, j| {
            self.intercepts[j]
        });
        let statistics = [features.statistics(records)];
        if let Some(forest) = &self.forest {
            let x = features.matrix(&features.rules, records, Some(&statistics));
            axpy(1.0, forest.predict(&x)?.as_slice(), scores.as_mut_slice());
        }
        if let Some(smooth) = &self.smooth {
            let x = scaling.features(
                features
                    .matrix(&features.smooth, records, Some(&statistics))
                    .view(),
            )?;
            axpy(1.0, smooth.predict(&x)?.as_slice(), scores.as_mut_slice());
        }
        Ok(scores)
    }

    /// Under a log link, moves the intercepts so that the predictions for `records` add up to their targets.
    /// Neither the Tweedie loss nor a blend of logarithms sees to that.
    pub(crate) fn balance(&mut self, network: Network<'_>, records: &Records) -> Result<()> {
        let predictions = self.predict(network, records)?;
        for (j, intercept) in self.intercepts.iter_mut().enumerate() {
            let total = |values: &Matrix| {
                (0..records.n_rows())
                    .map(|i| records.weight(i) * values[(i, j)])
                    .sum::<f64>()
            };
            let shift = (total(&records.targets) / total(&predictions)).ln();
            *intercept += if shift.is_finite() { shift } else { 0.0 };
        }
        Ok(())
    }

    pub(crate) fn predict(&self, network: Network<'_>, records: &Records) -> Result<Matrix> {
        let units = &network.scaling.targets;
        let mut out = Matrix::zeros(records.n_rows(), units.len());
        if records.n_rows() == 1 {
            let (values, entries, mut statistics) =
                (records.values.row(0), records.sparse.row(0), Vec::new());
            network.features.look_up(values, entries, &mut statistics);
            let row = Row {
                values,
                entries,
                statistics: &statistics,
            };
            return self
                .predict_row(network, row, records.exposure(0), out.as_mut_slice())
                .map(|()| out);
        }
        let bands = out
            .as_mut_slice()
            .chunks_mut(BAND * units.len())
            .enumerate();
        bands.par_try(|(at, out)| {
            let band = records
                .select(&(at * BAND..at * BAND + out.len() / units.len()).collect::<Vec<_>>());
            out.copy_from_slice(
                self.link
                    .finished(&self.scores(network, &band)?, units, &band.exposures)
                    .as_slice(),
            );
            Ok::<_, crate::Error>(())
        })?;
        Ok(out)
    }

    pub(crate) fn predict_row(
        &self,
        network: Network<'_>,
        row: Row<'_>,
        exposure: f64,
        out: &mut [f64],
    ) -> Result<()> {
        thread_local!(static SCRATCH: Cell<[Vec<f64>; 4]> = Cell::default());
        let mut scratch = SCRATCH.take();
        let [features, scaled, scores, part] = &mut scratch;
        scores.clone_from(&self.intercepts);
        part.resize(scores.len(), 0.0);
        if let Some(forest) = &self.forest {
            forest.predict_row(row.features(&network.features.rules, features), part)?;
            axpy(1.0, part, scores);
        }
        if let Some(smooth) = &self.smooth {
            let x = row.features(&network.features.smooth, features);
            smooth.predict_row(network.scaling.row_features(x, scaled)?, part)?;
            axpy(1.0, part, scores);
        }
        self.link
            .finish(scores, &network.scaling.targets, exposure, out);
        SCRATCH.set(scratch);
        Ok(())
    }

    /// For each of `asks`, a value for each of `predictions`.
    pub(crate) fn answer(
        &self,
        Network { features, .. }: Network<'_>,
        records: &Records,
        predictions: &Matrix,
        asks: &[Ask],
    ) -> Result<Vec<Matrix>> {
        let x = features.matrix(&features.rules, records, None);
        let scales = self.spreads.iter().enumerate().map(|(j, spread)| {
            spread.scales(
                records,
                x.view(),
                &predictions.view().col(j).collect::<Vec<_>>(),
            )
        });
        let scales = scales.collect::<Result<Vec<_>>>()?;
        Ok(asks
            .iter()
            .map(|&ask| answers(&self.spreads, &self.link, ask, predictions, &scales))
            .collect())
    }
}

/// `scales` has those of each target's rows.
pub(crate) fn answers(
    spreads: &[Spread],
    link: &Link,
    ask: Ask,
    predictions: &Matrix,
    scales: &[Vec<f64>],
) -> Matrix {
    Matrix::from_fn(predictions.n_rows(), spreads.len(), |i, j| {
        spreads[j].answer(ask, predictions[(i, j)], scales[j][i], link.bounds[j])
    })
}
