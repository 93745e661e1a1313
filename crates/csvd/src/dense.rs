//! The exact route that sums the centred `m` x `n` matrix.

use linalg_core::parallel;
use linalg_core::{Gram, Matrix, Store, Svd, norm, par_gemm};

use crate::marginals::{Marginals, Pair, scale_columns};
use crate::plan::Plan;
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
    /// The same of x with itself and of y with itself, if the analysis needs them.
    pub(crate) own: Option<[Matrix; 2]>,
}

impl Dense {
    pub(crate) fn new(plan: &Plan) -> Result<Self> {
        plan.check_dense_fits()?;
        Ok(Self {
            marginals: Marginals::new(plan),
            products: Matrix::zeros(plan.x_cols, plan.y_cols),
            own: None,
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
            let (early, late) = parallel::join(|| Self::of(plan, early), || Self::of(plan, late));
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
        let mut own = plan
            .sums_own()
            .then(|| [plan.x_cols, plan.y_cols].map(Gram::new));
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
            for (sum, side) in own.iter_mut().flatten().zip([&x, &y]) {
                if decay < 1.0 {
                    sum.scale(decay);
                }
                sum.update(&[side.view().rows(used.clone())])?;
            }
            par_gemm(
                sums.products.view_mut(),
                Store::Add,
                x.view().rows(used.clone()).t(),
                y.view().rows(used),
            )?;
            rows = rest;
        }
        sums.own = own.map(|own| own.map(|sum| sum.to_matrix()));
        Ok(sums)
    }

    pub(crate) fn merge(&mut self, plan: &Plan, later: &Self) -> Result<()> {
        if later.marginals.rows == 0 {
            return Ok(());
        }
        let mut marginals = self.marginals.clone();
        let (decay, x_bridge, y_bridge) = marginals.merge(plan, &later.marginals)?;
        self.marginals = marginals;
        let join = |sums: &mut Matrix, later: &Matrix, down: &[f64], across: &[f64]| {
            for (i, a) in down.iter().enumerate() {
                let entries = sums.row_mut(i).iter_mut().zip(later.row(i)).zip(across);
                entries.for_each(|((sum, later), b)| *sum = decay * *sum + later + a * b);
            }
        };
        join(&mut self.products, &later.products, &x_bridge, &y_bridge);
        match (&mut self.own, &later.own) {
            (Some([x, y]), Some(later)) => {
                join(x, &later[0], &x_bridge, &x_bridge);
                join(y, &later[1], &y_bridge, &y_bridge);
            }
            (own, _) => *own = None,
        }
        Ok(())
    }

    pub(crate) fn triplets(&self, plan: &Plan) -> Result<Triplets> {
        let mut matrix = std::borrow::Cow::Borrowed(&self.products);
        if let Some(factors) = self.marginals.y.factors(plan, plan.weights(1)) {
            scale_columns(matrix.to_mut().view_mut(), &factors);
        }
        let factors = self.marginals.x.factors(plan, plan.weights(0));
        for (i, factor) in factors.into_iter().flatten().enumerate() {
            matrix
                .to_mut()
                .row_mut(i)
                .iter_mut()
                .for_each(|v| *v *= factor);
        }
        let svd = Svd::new(matrix.view())?;
        let modes = Modes {
            left: svd.u().view(),
            values: svd.values(),
            right: svd.v().view(),
            total: Some(norm(svd.values())),
        };
        Ok(Triplets::new(plan, &self.marginals, Route::Dense, modes))
    }
}
