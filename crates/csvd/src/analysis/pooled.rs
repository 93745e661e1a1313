//! A state that can be handed on: it keeps the sums of its rows, and no row.

use std::sync::Arc;

use linalg_core::{Gram, Matrix, SymmetricEigen, axpy, norm, product};

use super::scaled::{Scaled, rescaled};
use crate::held::Held;
use crate::marginals::Marginals;
use crate::plan::Plan;
use crate::stream::{Engine, State};
use crate::tracker::Tracker;
use crate::{CrossSvd, Result};

impl CrossSvd {
    /// A copy in which every number is pooled over the rows. An exact state carries on as this one
    /// would, to rounding. A tracker ends its block here, which changes it by no more than its error.
    pub fn without_rows(&self) -> Result<Self> {
        let State {
            plan,
            engine,
            screen,
        } = &self.0;
        let engine = match engine {
            Engine::Rows(held) if !held.is_pooled && held.x.n_rows() > 0 => {
                Engine::Rows(Arc::new(stand_ins(plan, held)?))
            }
            Engine::Tracked(tracker) => {
                let basis = tracker.finished(plan)?.into_owned();
                Engine::Tracked(Tracker::at(plan, basis, tracker.converged))
            }
            sums => sums.clone(),
        };
        Ok(Self(State {
            plan: plan.clone(),
            screen: screen.without_extremes(&engine.marginals(plan)?),
            engine,
        }))
    }
}

/// As many rows, with the same means and the same sums of products, made from those alone.
///
/// With `Z` the weighted, centred rows of both sides and `Z Z' = E L E'`, the principal components
/// `E'Z` depend only on `Z'Z`. `E`, which says how much of each was in which row, is thrown away.
fn stand_ins(plan: &Plan, held: &Held) -> Result<Held> {
    let (mut centring, n_rows) = (plan.clone(), held.x.n_rows());
    centring.params.center = true;
    let mut marginals = Marginals::new(&centring);
    marginals.extend(&centring, held.rows())?;
    let root = |age: usize| plan.params.forget.powf(age as f64 / 2.0);
    let roots = Vec::from_iter((0..n_rows).rev().map(root));
    let sides = [(0, &held.x), (1, &held.y)].map(|(side, rows)| Scaled {
        rows: rows.view(),
        mean: &marginals.of(side).mean,
        factors: vec![1.0; rows.n_cols()],
        roots: &roots,
    });

    let mut gram = Gram::new(n_rows);
    for (side, rows) in sides.iter().enumerate() {
        let standardized = Scaled {
            factors: marginals.of(side).inverse_lengths().collect(),
            ..rows.clone()
        };
        (standardized.column_bands()).try_for_each(|band| gram.update(&[band.t()]))?;
    }
    let eigen = SymmetricEigen::new(gram.to_matrix().view())?;
    let noise = 4.0 * f64::EPSILON * n_rows.max(32) as f64 * eigen.values()[0];
    let rank = (eigen.values()[..n_rows - 1].iter())
        .take_while(|&&value| value > noise)
        .count();

    // Component c becomes the row of age c + 1, so the faintest rows get the least. A Householder
    // reflection of the newest row onto the roots then makes their weighted mean zero.
    let (components, length) = (eigen.vectors().t().rows(0..rank), norm(&roots));
    let shares = Matrix::from_fn(1, rank, |_, c| root(c + 1) / (length + 1.0));
    let shift = product(shares.view(), components)?;
    let components = rescaled(components, |c| root(c + 1).recip(), |_| 1.0);
    let mut mixing = Matrix::zeros(n_rows, n_rows);
    for age in 0..n_rows {
        let row = mixing.row_mut(n_rows - 1 - age);
        if (1..=rank).contains(&age) {
            row.copy_from_slice(components.row(age - 1));
        }
        axpy(-length.recip() - f64::from(age == 0), shift.row(0), row);
    }
    let [x, y] = sides.map(|side| -> Result<Matrix> {
        let mut rows = product(mixing.view(), side.to_matrix().view())?;
        (0..n_rows).for_each(|i| axpy(1.0, side.mean, rows.row_mut(i)));
        Ok(rows)
    });
    Ok(Held {
        is_pooled: true,
        ..Held::of(x?, y?)
    })
}
