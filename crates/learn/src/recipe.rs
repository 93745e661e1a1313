//! What stands before and after an NCELM.

use std::ops::ControlFlow;

use linalg_core::parallel::Parallel;
use linalg_core::{Block, Matrix, MatrixView, RowSource, SourceError};
use ncelm::Ncelm;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::features::Features;
use super::rows::Rows;
use super::scaling::Scaling;
use super::{Choices, Family, Fences, Task, check_size};
use crate::Result;

/// Cells that are scaled at once when a source is streamed.
const STREAM_CELLS: usize = 1 << 21;

/// All of an NCELM that is settled before its output weights, apart from the hidden layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub choices: Choices,
    /// What the inputs become before they are scaled, unless they stay as they are.
    pub features: Option<Features>,
    pub scaling: Scaling,
    pub calibration: Calibration,
    pub importances: Vec<f64>,
}

/// An ELM needs no rescaling, and the paper takes classes from the raw output.
pub(crate) fn is_rescaled(choices: &Choices, task: Task) -> bool {
    choices.model == Family::Ncelm && (choices.preset.is_none() || task != Task::Classify)
}

/// The outputs on scaled features, in the units of the scaled targets.
pub(crate) fn outputs(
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

fn smooth_features(features: &Features, x: MatrixView<'_>) -> Result<Matrix> {
    Ok(features.matrix(&features.smooth, &features.compact(x)?, None))
}

impl Recipe {
    pub(crate) fn n_inputs(&self) -> usize {
        self.features
            .as_ref()
            .map_or(self.scaling.inputs.len(), |features| {
                features.schema.n_inputs()
            })
    }

    pub(crate) fn validate(&self, n_features: usize, n_outputs: usize) -> Result<()> {
        self.scaling.validate(n_features, n_outputs)?;
        if let Some(features) = &self.features {
            features.validate()?;
            check_size(
                "scaled features",
                features.smooth.len(),
                self.scaling.inputs.len(),
            )?;
        }
        check_size("importances", self.n_inputs(), self.importances.len())?;
        self.calibration.validate(n_outputs)
    }

    /// What the hidden layer reads.
    pub(crate) fn inputs(&self, x: MatrixView<'_>) -> Result<Matrix> {
        match &self.features {
            Some(features) => self.scaling.features(smooth_features(features, x)?.view()),
            None => self.scaling.features(x),
        }
    }

    pub(crate) fn in_target_units(&self, outputs: &mut [f64]) {
        for (output, target) in outputs.iter_mut().zip(self.scaling.targets.iter().cycle()) {
            *output = target.undo(*output);
        }
    }

    /// Turns one row's outputs into its prediction.
    pub(crate) fn finish(&self, outputs: &mut [f64]) {
        if self.calibration.probabilities(outputs).is_none() {
            self.in_target_units(outputs);
        } else if !self.scaling.class_weights.is_empty() {
            // The rows were weighted by class, which multiplied each class's odds.
            (outputs.iter_mut().zip(&self.scaling.class_weights))
                .for_each(|(p, weight)| *p /= weight);
            let total: f64 = outputs.iter().sum();
            outputs.iter_mut().for_each(|p| *p /= total);
        }
    }

    pub(crate) fn finished(&self, mut outputs: Matrix) -> Matrix {
        let width = self.scaling.targets.len();
        let bands = outputs.as_mut_slice().chunks_mut(256 * width);
        bands.par_each(|band| band.chunks_mut(width).for_each(|row| self.finish(row)));
        outputs
    }
}

/// A source whose rows are scaled as they pass.
pub(crate) struct Scaled<'a> {
    pub source: &'a mut dyn RowSource,
    pub features: Option<&'a Features>,
    pub scaling: &'a Scaling,
    pub fences: &'a Fences,
}

impl RowSource for Scaled<'_> {
    fn n_rows(&self) -> usize {
        self.source.n_rows()
    }

    fn n_inputs(&self) -> usize {
        self.scaling.n_features()
    }

    fn n_outputs(&self) -> usize {
        self.scaling.targets.len()
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        let step = (STREAM_CELLS / (self.scaling.inputs.len() + self.n_outputs()))
            .max(1)
            .next_multiple_of(1024);
        let scale = |block: Block<'_>| -> Result<Rows> {
            let mut rows = match self.features {
                Some(features) => self
                    .scaling
                    .rows(smooth_features(features, block.x())?.view(), block),
                None => self.scaling.rows(block.x(), block),
            }?;
            for i in (0..rows.len()).filter(|&i| !self.fences.admit(block.y().row(i))) {
                rows.weights[i] = 0.0;
                rows.y.row_mut(i).fill(0.0);
            }
            Ok(rows)
        };
        let mut outcome = Ok(());
        self.source.read(&mut |block| {
            block.chunks(step).try_for_each(|block| {
                scale(block)
                    .and_then(|rows| Ok(visit(rows.block()?)))
                    .unwrap_or_else(|error| {
                        outcome = Err(error);
                        ControlFlow::Break(())
                    })
            })
        })?;
        Ok(outcome?)
    }
}
