//! A fitted part of an ensemble.

use std::any::Any;
use std::fmt::Debug;

use elm::parts::{Smooth, Trees};
use elm::{Elm, Forest};
use linalg_core::{Matrix, MatrixView};

use crate::Result;
use crate::inputs::View;

/// Scores that are the sum of those of trees, of smooth neurons and of constants.
#[derive(Default)]
pub(crate) struct Neurons {
    pub trees: Trees,
    pub groups: Vec<Smooth>,
    pub constants: Vec<f64>,
}

/// All that predicting, explaining and exporting know of what a learner fitted.
pub(crate) trait Term: Any + Debug + Send + Sync {
    fn view(&self) -> View;

    /// The numbers of inputs and of scores.
    fn shape(&self) -> (usize, usize);

    fn scores(&self, x: MatrixView<'_>) -> Result<Matrix>;

    /// Writes the scores of one row, and allocates nothing after a thread's first call.
    fn row_scores(&self, x: &[f64], scores: &mut [f64]) -> Result<()>;

    /// The same scores, in the form that is explained and exported.
    fn neurons(&self) -> Result<Neurons>;
}

impl dyn Term {
    pub(crate) fn as_a<T: Term>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// It reads the first features of the rules, since an update may have added more.
impl Term for Forest {
    fn view(&self) -> View {
        View::Unscaled
    }

    fn shape(&self) -> (usize, usize) {
        (self.n_inputs(), self.n_scores())
    }

    fn scores(&self, x: MatrixView<'_>) -> Result<Matrix> {
        Ok(self.predict(x.cols(0..self.n_inputs()))?)
    }

    fn row_scores(&self, x: &[f64], scores: &mut [f64]) -> Result<()> {
        Ok(self.predict_row(&x[..self.n_inputs()], scores)?)
    }

    fn neurons(&self) -> Result<Neurons> {
        let (trees, constants) = self.parts();
        Ok(Neurons {
            trees,
            groups: Vec::new(),
            constants,
        })
    }
}

impl Term for Elm {
    fn view(&self) -> View {
        View::Pieces
    }

    fn shape(&self) -> (usize, usize) {
        (self.n_inputs(), self.n_outputs())
    }

    fn scores(&self, x: MatrixView<'_>) -> Result<Matrix> {
        Ok(self.predict(x)?)
    }

    fn row_scores(&self, x: &[f64], scores: &mut [f64]) -> Result<()> {
        Ok(self.predict_row(x, scores)?)
    }

    fn neurons(&self) -> Result<Neurons> {
        let (groups, trees) = self.parts();
        Ok(Neurons {
            trees,
            groups,
            constants: self.intercepts().to_vec(),
        })
    }
}
