//! The exact route that sums the centred `m` x `n` matrix.

use linalg_core::{Matrix, Store, Svd, norm, par_gemm};

use crate::marginals::{Marginals, Pair, standardize};
use crate::params::Plan;
use crate::triplets::Modes;
use crate::{Result, Route, Triplets};

/// Rows centred at a time, so that the product finds them in cache.
const PANEL_ROWS: usize = 255;
/// Rows of one parallel task.
const TASK_ROWS: usize = 16 * PANEL_ROWS;
/// Above this many entries the threads share one matrix, instead of each summing its own.
const TASK_ENTRIES: usize = 1 << 19;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Dense {
    pub(crate) marginals: Marginals,
    /// The weighted sum of the centred products.
    pub(crate) products: Matrix,
}

impl Dense {
    pub(crate) fn new(plan: &Plan) -> Result<Self> {
        plan.check_dense_fits()?;
        Ok(Self {
            marginals: Marginals::new(plan),
            products: Matrix::zeros(plan.x_cols, plan.y_cols),
        })
    }

    pub(crate) fn update(&mut self, plan: &Plan, rows: Pair<'_>) -> Result<()> {
        let batch = Self::of(plan, rows).map_err(|error| rows.explain(error))?;
        self.merge(plan, &batch)
    }

    /// The sums of `rows` alone. The tree of tasks depends on the shape only.
    pub(crate) fn of(plan: &Plan, mut rows: Pair<'_>) -> Result<Self> {
        if rows.n_rows() > TASK_ROWS && plan.entries() <= TASK_ENTRIES {
            let (early, late) = rows.split_at(rows.n_rows() / 2);
            let (early, late) = rayon::join(|| Self::of(plan, early), || Self::of(plan, late));
            let mut sums = early?;
            sums.merge(plan, &late?)?;
            return Ok(sums);
        }
        let mut sums = Self::new(plan)?;
        let height = rows.n_rows().min(PANEL_ROWS) + 1;
        let (mut x, mut y) = (
            Matrix::zeros(height, plan.x_cols),
            Matrix::zeros(height, plan.y_cols),
        );
        while rows.n_rows() > 0 {
            let (panel, rest) = rows.split_at(rows.n_rows().min(PANEL_ROWS));
            let decay =
                sums.marginals
                    .absorb(plan, [panel, rest.split_at(0).0], (&mut x, &mut y))?;
            if decay < 1.0 {
                sums.products
                    .as_mut_slice()
                    .iter_mut()
                    .for_each(|v| *v *= decay);
            }
            let used = 0..panel.n_rows() + 1;
            par_gemm(
                sums.products.view_mut(),
                Store::Add,
                x.view().rows(used.clone()).t(),
                y.view().rows(used),
            )?;
            rows = rest;
        }
        Ok(sums)
    }

    pub(crate) fn merge(&mut self, plan: &Plan, later: &Self) -> Result<()> {
        if later.marginals.rows == 0 {
            return Ok(());
        }
        let mut marginals = self.marginals.clone();
        let (decay, x_bridge, y_bridge) = marginals.merge(plan, &later.marginals)?;
        self.marginals = marginals;
        for (i, x) in x_bridge.iter().enumerate() {
            let entries = self
                .products
                .row_mut(i)
                .iter_mut()
                .zip(later.products.row(i));
            entries
                .zip(&y_bridge)
                .for_each(|((sum, later), y)| *sum = decay * *sum + later + x * y);
        }
        Ok(())
    }

    pub(crate) fn triplets(&self, plan: &Plan) -> Result<Triplets> {
        let svd = if plan.params.standardize {
            let mut correlation = self.products.clone();
            standardize(correlation.view_mut(), &self.marginals.y);
            for (i, factor) in self.marginals.x.inverse_lengths().enumerate() {
                correlation.row_mut(i).iter_mut().for_each(|v| *v *= factor);
            }
            Svd::new(correlation.view())?
        } else {
            Svd::new(self.products.view())?
        };
        let modes = Modes {
            left: svd.u().view(),
            values: svd.values(),
            right: svd.v().view(),
            total: Some(norm(svd.values())),
        };
        Ok(Triplets::new(plan, &self.marginals, Route::Dense, modes))
    }
}
