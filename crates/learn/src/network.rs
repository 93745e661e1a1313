//! An NCELM as a term. An ELM and a kernel ELM are NCELMs of one learner.

use std::borrow::Cow;

use elm::Elm;
use linalg_core::{Matrix, MatrixView};
use ncelm::{Diagnosis, Fit, Ncelm, Report, Stop};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::inputs::View;
use crate::term::{Neurons, Term};
use crate::{Choices, Error, Family, Result, Task};

/// Which output weights give the scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Output {
    /// The mean of the learners.
    Raw,
    /// That mean, with the shrinkage of the coupling undone.
    Rescaled,
    /// Others on the same layer, fitted under the model's loss.
    Readout {
        weights: Matrix,
        intercepts: Vec<f64>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub(crate) struct Network {
    pub ncelm: Ncelm,
    pub report: Report,
    output: Output,
    /// That of its least-squares outputs, for a plan. `None` if it stands alone, and so has the model's.
    pub calibration: Option<Calibration>,
    #[serde(skip)]
    pub diagnosis: Option<Diagnosis>,
    #[serde(skip)]
    readout: Option<Elm>,
}

impl Network {
    pub(crate) fn new(fit: Fit, choices: &Choices, task: Task) -> Result<Self> {
        let (ncelm, report) = fit.into_parts();
        if report.stop() == Stop::Cancelled {
            return Err(elm::Error::Cancelled.into());
        }
        // An ELM needs no rescaling, and the paper takes classes from the raw output.
        let is_rescaled =
            choices.model == Family::Ncelm && (choices.preset.is_none() || task != Task::Classify);
        let output = if is_rescaled {
            Output::Rescaled
        } else {
            Output::Raw
        };
        Stored {
            ncelm,
            report,
            output,
            calibration: None,
        }
        .try_into()
    }

    /// Takes its scores from `readout`, which has its layer.
    pub(crate) fn with_readout(self, readout: Elm) -> Self {
        let (weights, intercepts) = (readout.weights().clone(), readout.intercepts().to_vec());
        Self {
            output: Output::Readout {
                weights,
                intercepts,
            },
            readout: Some(readout),
            ..self
        }
    }

    /// The ELM whose outputs are the scores, before any rescaling.
    pub(crate) fn unrescaled(&self) -> &Elm {
        self.readout.as_ref().unwrap_or(self.ncelm.ensemble())
    }

    /// The scores of each of several on one layer, whose hidden outputs are computed once.
    pub(crate) fn scores_of_all(networks: &[Self], x: MatrixView<'_>) -> Result<Vec<Matrix>> {
        let first = networks[0].unrescaled();
        let (mut weights, mut intercepts) =
            (Matrix::zeros(0, first.weights().n_cols()), Vec::new());
        for network in networks {
            let elm = network.elm()?;
            weights.append_rows(elm.weights().view())?;
            intercepts.extend(elm.intercepts());
        }
        let all = Elm::from_parts(first.layer().clone(), weights, intercepts)?.predict(x)?;
        let width = first.n_outputs();
        let own = |k: usize| all.view().cols(k * width..(k + 1) * width).to_matrix();
        Ok((0..networks.len()).map(own).collect())
    }

    fn elm(&self) -> Result<Cow<'_, Elm>> {
        Ok(match self.output {
            Output::Rescaled => Cow::Owned(self.ncelm.rescaled()?),
            _ => Cow::Borrowed(self.unrescaled()),
        })
    }
}

impl Term for Network {
    fn view(&self) -> View {
        View::Scaled
    }

    fn shape(&self) -> (usize, usize) {
        (self.unrescaled().n_inputs(), self.unrescaled().n_outputs())
    }

    fn scores(&self, x: MatrixView<'_>) -> Result<Matrix> {
        Ok(match self.output {
            Output::Rescaled => self.ncelm.predict(x),
            _ => self.unrescaled().predict(x),
        }?)
    }

    fn row_scores(&self, x: &[f64], scores: &mut [f64]) -> Result<()> {
        Ok(match self.output {
            Output::Rescaled => self.ncelm.predict_row(x, scores),
            _ => self.unrescaled().predict_row(x, scores),
        }?)
    }

    fn neurons(&self) -> Result<Neurons> {
        self.elm()?.neurons()
    }
}

#[derive(Deserialize)]
struct Stored {
    ncelm: Ncelm,
    report: Report,
    output: Output,
    calibration: Option<Calibration>,
}

impl TryFrom<Stored> for Network {
    type Error = Error;
    fn try_from(
        Stored {
            ncelm,
            report,
            output,
            calibration,
        }: Stored,
    ) -> Result<Self> {
        (calibration.iter()).try_for_each(|it| it.validate(ncelm.ensemble().n_outputs()))?;
        let readout = match &output {
            Output::Readout {
                weights,
                intercepts,
            } => Some(Elm::from_parts(
                ncelm.ensemble().layer().clone(),
                weights.clone(),
                intercepts.clone(),
            )?),
            _ => None,
        };
        Ok(Self {
            ncelm,
            report,
            output,
            calibration,
            diagnosis: None,
            readout,
        })
    }
}
