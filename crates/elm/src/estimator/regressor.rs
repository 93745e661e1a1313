use linalg_core::{AsMatrix, Matrix};

use super::{Rows, Scaled, Trainer};
use crate::Result;
use crate::scaling::Column;

/// How to fit a [`Regressor`]. It comes from `regressor()` on the parameters of an ELM or an NCELM.
#[derive(Clone, Debug)]
#[must_use]
pub struct RegressorParams<T>(pub T);

impl<T: Trainer> RegressorParams<T> {
    /// Learns each column of `y` from the rows of `x`.
    pub fn fit(&self, x: impl AsMatrix, y: impl AsMatrix) -> Result<Regressor> {
        self.fit_weighted(x, y, None)
    }

    /// The same, with a weight for each row.
    pub fn fit_weighted(
        &self,
        x: impl AsMatrix,
        y: impl AsMatrix,
        weights: Option<&[f64]>,
    ) -> Result<Regressor> {
        let mut rows = Rows::new(x.as_matrix()?.view(), y.as_matrix()?.view(), weights)?;
        let units = Column::each(&rows.y, &rows.weights, Column::standardising);
        rows.y = Column::apply_each(&units, rows.y.view());
        Ok(Regressor {
            units,
            model: Scaled::fit(&self.0, &rows)?,
        })
    }
}

/// A model of numbers, in any units.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct Regressor {
    units: Vec<Column>,
    model: Scaled,
}

impl Regressor {
    /// A row for each row of `x`, and a column for each target.
    pub fn predict(&self, x: impl AsMatrix) -> Result<Matrix> {
        let mut outputs = self.model.outputs(&x)?;
        for (output, unit) in outputs
            .as_mut_slice()
            .iter_mut()
            .zip(self.units.iter().cycle())
        {
            *output = unit.undo(*output);
        }
        Ok(outputs)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    units: Vec<Column>,
    model: Scaled,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for Regressor {
    type Error = crate::Error;
    fn try_from(Stored { units, model }: Stored) -> Result<Self> {
        model.validate(units.len())?;
        Column::validate_each(&units)?;
        Ok(Self { units, model })
    }
}
