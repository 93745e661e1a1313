//! How a model's outputs respond to its inputs.

use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView};

use crate::{Elm, Error, Result};
use linalg_core::AsMatrix;

impl Elm {
    /// Each input's share in the variation of the outputs around the rows of `x`. The shares sum
    /// to 1, unless the model is constant. A few hundred rows are enough.
    ///
    /// An input counts by its mean squared gradient times its variance, and by the variance of what
    /// the rules that test it contribute.
    pub fn importances(&self, x: impl AsMatrix) -> Result<Vec<f64>> {
        let x = x.as_matrix()?;
        let x = x.view();
        let gradients = self.gradients(x, x.n_rows())?;
        let mut moments = linalg_core::Moments::new(x.n_cols());
        moments.update(x)?;
        let per_pair = self.n_outputs() as f64 / (gradients.n_rows() * x.n_rows()) as f64;
        let smooth = |(input, squares): (usize, &f64)| {
            per_pair * squares * gradients.view().col(input).map(|g| g * g).sum::<f64>()
        };
        let mut shares: Vec<f64> = moments.squares().iter().enumerate().map(smooth).collect();

        let tested = self.layer().tested_inputs();
        if tested.iter().any(Option::is_some) {
            let hidden = self.layer().transform(x)?.t().to_matrix();
            for (input, share) in shares.iter_mut().enumerate() {
                let rules: Vec<usize> = (0..tested.len())
                    .filter(|&k| tested[k] == Some(input))
                    .collect();
                let (hidden, weights) = (
                    hidden.view().select_rows(&rules),
                    self.weights().t().select_rows(&rules),
                );
                let mut moments = linalg_core::Moments::new(self.n_outputs());
                moments.update(linalg_core::product(hidden.t(), weights.view())?.view())?;
                *share += moments.squares().iter().sum::<f64>() / x.n_rows() as f64;
            }
        }
        let total: f64 = shares.iter().sum();
        Ok(shares
            .into_iter()
            .map(|share| {
                if total.is_normal() {
                    share / total
                } else {
                    0.0
                }
            })
            .collect())
    }

    /// Gradients of single outputs at rows of `x`, one in each row: all pairs of a row and an
    /// output, or `most` of them spread evenly. Rules have no gradient.
    pub(crate) fn gradients(&self, x: MatrixView<'_>, most: usize) -> Result<Matrix> {
        self.layer().check_inputs(x)?;
        if x.n_rows() == 0 {
            return Err(Error::NoRows);
        }
        let (outputs, count) = (
            self.n_outputs(),
            (x.n_rows() * self.n_outputs()).min(most.max(self.n_outputs())),
        );
        let pairs: Vec<usize> = (0..count).collect();
        let parts = pairs.chunks(64).par_map(|pairs| {
            let rows: Vec<usize> = pairs.iter().map(|pair| pair * x.n_rows() / count).collect();
            let weights = self
                .weights()
                .view()
                .select_rows(&pairs.iter().map(|pair| pair % outputs).collect::<Vec<_>>());
            self.layer()
                .gradients(x.select_rows(&rows).view(), weights.view())
        });
        let mut gradients = Matrix::zeros(0, self.n_inputs());
        for part in parts.collect::<Result<Vec<_>>>()? {
            gradients.append_rows(part.view())?;
        }
        Ok(gradients)
    }
}
