use elm::largest;
use linalg_core::Error as Shapes;

use crate::{Elm, Matrix, MatrixView, NcelmParams, Report, Result};
use linalg_core::AsMatrix;

/// A fitted ensemble.
///
/// The penalty shrinks the ensemble output `F` by about `1 / (1 + coupling)`. Predictions undo
/// that, by the least-squares factor `F_j'Y_j / F_j'F_j` of each output on the training rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct Ncelm {
    /// `F`, as one ELM: the layers side by side, with the weights `B / S`.
    ensemble: Elm,
    widths: Vec<usize>,
    /// The point about which each output is rescaled: its mean, or 0 without an intercept.
    centres: Vec<f64>,
    scales: Vec<f64>,
}

impl Ncelm {
    /// The default parameters, to adjust and fit.
    pub fn params() -> NcelmParams {
        NcelmParams::default()
    }

    pub(crate) fn new(
        ensemble: Elm,
        widths: Vec<usize>,
        centres: Vec<f64>,
        scales: Vec<f64>,
    ) -> Result<Self> {
        ensemble.layer().split(&widths)?;
        for values in [&centres, &scales] {
            Shapes::check_size("outputs to rescale", ensemble.n_outputs(), values.len())?;
            MatrixView::from_col(values).check_finite("the rescaling")?;
        }
        Ok(Self {
            ensemble,
            widths,
            centres,
            scales,
        })
    }

    /// The ensemble output `F` of Eq. 5 as one ELM, before rescaling. Its layer holds the learners'
    /// neurons in order, and its weights are theirs divided by their number.
    pub fn ensemble(&self) -> &Elm {
        &self.ensemble
    }

    /// The number of neurons of each learner.
    pub fn widths(&self) -> &[usize] {
        &self.widths
    }

    /// The rescaled outputs for each row of `x`, in parallel.
    pub fn predict(&self, x: impl AsMatrix) -> Result<Matrix> {
        let mut outputs = self.ensemble.predict(x)?;
        (0..outputs.n_rows()).for_each(|i| self.rescale(outputs.row_mut(i)));
        Ok(outputs)
    }

    /// Writes the rescaled outputs for one row. After a thread's first call it allocates nothing.
    pub fn predict_row(&self, x: &[f64], outputs: &mut [f64]) -> Result<()> {
        self.ensemble.predict_row(x, outputs)?;
        self.rescale(outputs);
        Ok(())
    }

    /// The position of the largest rescaled output, for each row of `x`.
    pub fn classify(&self, x: impl AsMatrix) -> Result<Vec<usize>> {
        Ok(self.predict(x)?.iter_rows().map(largest).collect())
    }

    /// The rescaled ensemble as one ELM.
    pub fn rescaled(&self) -> Result<Elm> {
        let (weights, mut intercepts) =
            (self.ensemble.weights(), self.ensemble.intercepts().to_vec());
        self.rescale(&mut intercepts);
        let weights = Matrix::from_fn(weights.n_rows(), weights.n_cols(), |j, k| {
            self.scales[j] * weights[(j, k)]
        });
        Elm::from_parts(self.ensemble.layer().clone(), weights, intercepts)
    }

    fn rescale(&self, outputs: &mut [f64]) {
        for ((output, centre), scale) in outputs.iter_mut().zip(&self.centres).zip(&self.scales) {
            *output = centre + scale * (*output - centre);
        }
    }
}

/// A model with the report of its solve. One that did not converge is a result, not an error.
#[derive(Clone, Debug)]
#[must_use]
pub struct Fit {
    pub(crate) model: Ncelm,
    pub(crate) report: Report,
}

impl Fit {
    /// One learner that was solved directly, in `f64`.
    pub fn solved(learner: Elm) -> Result<Self> {
        let (widths, outputs) = (vec![learner.layer().n_neurons()], learner.n_outputs());
        Ok(Self {
            model: Ncelm::new(learner, widths, vec![0.0; outputs], vec![1.0; outputs])?,
            report: Report::DIRECT,
        })
    }

    /// The ensemble.
    pub fn model(&self) -> &Ncelm {
        &self.model
    }

    /// How the solve went.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Gives up both.
    pub fn into_parts(self) -> (Ncelm, Report) {
        (self.model, self.report)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    ensemble: Elm,
    widths: Vec<usize>,
    centres: Vec<f64>,
    scales: Vec<f64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for Ncelm {
    type Error = crate::Error;
    fn try_from(stored: Stored) -> Result<Self> {
        Self::new(
            stored.ensemble,
            stored.widths,
            stored.centres,
            stored.scales,
        )
    }
}
