//! Models of raw data: they scale the inputs, and choose the settings that were left open.

mod classifier;
#[cfg(feature = "linfa")]
mod linfa;
mod regressor;
mod tuning;

use std::collections::HashMap;

use linalg_core::fit::check_size;
use linalg_core::{AsMatrix, Block, Matrix, MatrixView};

use crate::copies::Copies;
use crate::scaling::Column;
use crate::{Elm, Error, Result};
pub use classifier::{Classifier, ClassifierParams};
#[cfg(feature = "linfa")]
pub use linfa::{Linfa, LinfaError};
pub use regressor::{Regressor, RegressorParams};
pub use tuning::Tuning;

/// Parameters that can stand behind a [`Classifier`] or a [`Regressor`].
pub trait Trainer: Sync {
    /// Fits rows whose inputs and targets are of order 1, and chooses on them what was not set.
    fn train(&self, rows: Block<'_>) -> Result<Elm>;
}

/// A column that is constant, to rounding, says nothing of what a change in it would do, and so is not read.
fn input_column(values: &[f64], shares: &[f64]) -> Column {
    let mut column = Column::robust(values, shares);
    let is_first = |value: &f64| (value - values[0]).abs() <= 8.0 * f64::EPSILON * value.abs();
    column.stretch = f64::from(!values.iter().all(is_first));
    column
}

/// An ELM, and the scaling of its inputs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Scaled {
    inputs: Vec<Column>,
    elm: Elm,
}

impl Scaled {
    fn fit(trainer: &dyn Trainer, rows: &Rows) -> Result<Self> {
        let inputs = Column::each(&rows.x, &rows.weights, input_column);
        let x = Column::apply_each(&inputs, rows.x.view());
        let elm = trainer.train(Block::new(&x, &rows.y)?.weighted(&rows.weights)?)?;
        Ok(Self { inputs, elm })
    }

    fn outputs(&self, x: &dyn AsMatrix) -> Result<Matrix> {
        let x = x.as_matrix()?;
        check_size("columns of x", self.inputs.len(), x.view().n_cols())?;
        x.view().check_finite("x")?;
        self.elm.predict(Column::apply_each(&self.inputs, x.view()))
    }

    /// Checks what was loaded.
    #[cfg(feature = "serde")]
    fn validate(&self, n_outputs: usize) -> Result<()> {
        check_size("scaled inputs", self.elm.n_inputs(), self.inputs.len())?;
        check_size("outputs", self.elm.n_outputs(), n_outputs)?;
        Column::validate_each(&self.inputs)
    }
}

/// The rows that have weight.
struct Rows {
    x: Matrix,
    y: Matrix,
    weights: Vec<f64>,
}

impl Rows {
    fn new(x: MatrixView<'_>, y: MatrixView<'_>, weights: Option<&[f64]>) -> Result<Self> {
        let block = Block::new(x, y)?;
        let block = weights.map_or(Ok(block), |weights| block.weighted(weights))?;
        let kept = Vec::from_iter((0..block.n_rows()).filter(|&i| block.weight(i) > 0.0));
        if kept.is_empty() {
            return Err(Error::NoRows);
        }
        Self::select(block, &kept).merged()
    }

    /// Copies become one row with their total weight, since a row that is held out must not be seen.
    fn merged(self) -> Result<Self> {
        let block = self.block()?;
        let Some(copies) = Copies::find(&block) else {
            return Ok(self);
        };
        let (mut places, mut firsts, mut weights) = (HashMap::new(), Vec::new(), Vec::new());
        for (row, key) in copies.keys(&block, 0).into_iter().enumerate() {
            let at = *places.entry(key).or_insert_with(|| {
                firsts.push(row);
                weights.push(0.0);
                firsts.len() - 1
            });
            weights[at] += self.weights[row];
        }
        Ok(Self {
            weights,
            ..Self::select(block, &firsts)
        })
    }

    fn select(block: Block<'_>, rows: &[usize]) -> Self {
        Self {
            x: block.x().select_rows(rows),
            y: block.y().select_rows(rows),
            weights: rows.iter().map(|&i| block.weight(i)).collect(),
        }
    }

    fn block(&self) -> Result<Block<'_>> {
        Ok(Block::new(&self.x, &self.y)?.weighted(&self.weights)?)
    }
}
