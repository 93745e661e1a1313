//! A learning rule behind the interface of the other routes: centred, scaled, and started well.

use linalg_core::{Matrix, norm};

use crate::dense::Dense;
use crate::held::Held;
use crate::marginals::{Marginals, Pair};
use crate::plan::Plan;
use crate::rules::{Estimate, Learner, Rule};
use crate::triplets::Modes;
use crate::{Method, Result, Route, Triplets};

/// The rule follows the mean product: the sum over the weight or, standardised, the correlation.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RuleStream {
    pub(crate) marginals: Marginals,
    /// The weighted sum of the centred products, for a rule on the running matrix.
    pub(crate) products: Option<Matrix>,
    pub(crate) learner: Learner,
}

impl RuleStream {
    /// Starts from the exact triplets of the first rows.
    pub(crate) fn new(plan: &Plan, rule: Rule, first: &Held) -> Result<Self> {
        let (marginals, products) = if let Method::Running(_) = plan.params.method {
            let Dense {
                marginals,
                products,
                ..
            } = Dense::of(plan, first.rows())?;
            (marginals, Some(products))
        } else {
            let mut marginals = Marginals::new(plan);
            for (x, y) in first.x.iter_rows().zip(first.y.iter_rows()) {
                marginals.absorb_row(plan, &mut x.to_vec(), &mut y.to_vec());
            }
            (marginals, None)
        };
        let start = first.triplets(plan)?;
        let to_mean = if plan.params.standardize {
            1.0
        } else {
            marginals.divisor(plan) / marginals.weight
        };
        // A mode that the first rows lack must not start near s = 0, which the rules divide by.
        let least = 0.01 * start.values()[0];
        let estimates = start.values().iter().enumerate().map(|(j, s)| {
            let column = |vectors: &Matrix| vectors.view().col(j).collect();
            Estimate::new(
                column(start.left()),
                s.max(least) * to_mean,
                column(start.right()),
            )
        });
        let learner = Learner::new(rule, plan.rate(), estimates.collect())?;
        Ok(Self {
            marginals,
            products,
            learner,
        })
    }

    pub(crate) fn update(&mut self, plan: &Plan, rows: Pair<'_>) -> Result<()> {
        rows.check_cells()?;
        let (mut x, mut y, mut mean) = (
            vec![0.0; plan.x_cols],
            vec![0.0; plan.y_cols],
            self.products.clone(),
        );
        for i in 0..rows.n_rows() {
            x.iter_mut().zip(rows.x.row(i)).for_each(|(to, v)| *to = v);
            y.iter_mut().zip(rows.y.row(i)).for_each(|(to, v)| *to = v);
            let decay = self.marginals.absorb_row(plan, &mut x, &mut y);
            if let (Some(products), Some(mean)) = (&mut self.products, &mut mean) {
                for (i, x) in x.iter().enumerate() {
                    products
                        .row_mut(i)
                        .iter_mut()
                        .zip(&y)
                        .for_each(|(sum, y)| *sum = decay * *sum + x * y);
                }
                mean_product(plan, &self.marginals, products, &mut y, mean);
                if self.learner.wake(|| norm(mean.as_slice())) {
                    self.learner.update_on(&*mean)?;
                }
            } else {
                if plan.params.standardize {
                    let root = self.marginals.weight.sqrt();
                    for (row, columns) in [(&mut x, &self.marginals.x), (&mut y, &self.marginals.y)]
                    {
                        row.iter_mut()
                            .zip(columns.inverse_lengths())
                            .for_each(|(v, factor)| *v *= factor * root);
                    }
                }
                for (side, row) in [&mut x, &mut y].into_iter().enumerate() {
                    weigh(row, plan.weights(side));
                }
                if self.learner.wake(|| norm(&x) * norm(&y)) {
                    self.learner.update(&x, &y)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn triplets(&self, plan: &Plan) -> Triplets {
        let to_sum = if plan.params.standardize {
            1.0
        } else {
            self.marginals.weight
        };
        let mut found: Vec<Estimate> = self
            .learner
            .estimates()
            .iter()
            .map(Estimate::normalized)
            .collect();
        linalg_core::sort_by(&mut found, |it| -it.value());
        let left = Matrix::from_fn(plan.x_cols, found.len(), |i, j| found[j].left()[i]);
        let right = Matrix::from_fn(plan.y_cols, found.len(), |i, j| found[j].right()[i]);
        let values: Vec<f64> = found
            .iter()
            .map(|estimate| estimate.value() * to_sum)
            .collect();
        let total = self.products.as_ref().map(|products| {
            let mut mean = products.clone();
            mean_product(
                plan,
                &self.marginals,
                products,
                &mut vec![0.0; plan.y_cols],
                &mut mean,
            );
            // The estimates lag behind the matrix, and must not add up to more than all of it.
            (norm(mean.as_slice()) * to_sum).max(norm(&values))
        });
        let modes = Modes {
            left: left.view(),
            values: &values,
            right: right.view(),
            total,
        };
        Triplets::new(plan, &self.marginals, Route::Rule, modes)
    }
}

fn weigh(row: &mut [f64], weights: Option<&[f64]>) {
    let pairs = row.iter_mut().zip(weights.unwrap_or_default());
    pairs.for_each(|(v, weight)| *v *= weight);
}

fn mean_product(
    plan: &Plan,
    marginals: &Marginals,
    products: &Matrix,
    y_factors: &mut [f64],
    mean: &mut Matrix,
) {
    let standardize = plan.params.standardize;
    for (factor, inverse) in y_factors.iter_mut().zip(marginals.y.inverse_lengths()) {
        *factor = if standardize {
            inverse
        } else {
            marginals.weight.recip()
        };
    }
    weigh(y_factors, plan.weights(1));
    for (i, inverse) in marginals.x.inverse_lengths().enumerate() {
        let x_factor =
            if standardize { inverse } else { 1.0 } * plan.weights(0).map_or(1.0, |w| w[i]);
        let entries = mean
            .row_mut(i)
            .iter_mut()
            .zip(products.row(i))
            .zip(&*y_factors);
        entries.for_each(|((to, sum), y_factor)| *to = sum * x_factor * y_factor);
    }
}
