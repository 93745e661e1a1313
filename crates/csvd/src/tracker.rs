//! The block tracker: one step of subspace iteration on the running sum for each block of rows.
//!
//! To first order the coupled step `u + g (C v - c u) / s` points along `T v`, where
//! `T = (1 - g) s u v' + g C`. With `g` the block's share of all the weight so far, `T` is the
//! running cross-covariance, so no learning rate is left and nothing is divided by `s`.

use std::borrow::Cow;

use linalg_core::parallel;
use linalg_core::{Matrix, MatrixView, Qr, Svd, norm, product};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::held::Held;
use crate::marginals::{Marginals, Pair, scale_columns, standardize};
use crate::plan::Plan;
use crate::triplets::Modes;
use crate::{Result, Route, Triplets};

/// Fresh random directions in each step. Without them a column that was constant is never noticed.
const PROBES: usize = 2;
/// Blocks do not grow past this many cells (32 MB).
const BLOCK_CELLS: usize = 4_000_000;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Tracker {
    pub(crate) basis: Basis,
    /// The rows of the unfinished block. Blocks end at fixed rows, wherever the batches end.
    pub(crate) pending: Held,
    /// Whether further passes have made the leading triplets exact, and no row has come since.
    pub(crate) converged: bool,
}

/// `left diag(values) right'` is close to the sum of products (standardised: the correlation).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Basis {
    pub(crate) marginals: Marginals,
    pub(crate) left: Matrix,
    pub(crate) values: Vec<f64>,
    pub(crate) right: Matrix,
}

/// The factors of `T = X' Y`: a centred block, and below it the old triplets as further rows.
#[derive(Default)]
struct Factors {
    x: Matrix,
    y: Matrix,
}

/// A block whose centred rows are at the top of some [`Factors`].
struct Centred {
    /// Those of all the rows up to its end.
    marginals: Marginals,
    decay: f64,
    height: usize,
}

/// The rows that are not yet in a block: those of earlier batches, then those of this one.
struct Queue<'a>([Pair<'a>; 2]);

impl Tracker {
    pub(crate) fn new(plan: &Plan) -> Self {
        let rank = plan.rank();
        let basis = Basis {
            marginals: Marginals::new(plan),
            left: Matrix::zeros(plan.x_cols, rank),
            values: vec![0.0; rank],
            right: Matrix::zeros(plan.y_cols, rank),
        };
        Self::at(plan, basis, false)
    }

    pub(crate) fn at(plan: &Plan, basis: Basis, converged: bool) -> Self {
        Self {
            basis,
            pending: Held::new(plan),
            converged,
        }
    }

    pub(crate) fn update(&mut self, plan: &Plan, rows: Pair<'_>) -> Result<()> {
        let mut queue = Queue([self.pending.rows(), rows]);
        let advanced = self.basis.advance(plan, &mut queue);
        let (advanced, rest) = (advanced.map_err(|error| rows.explain(error))?, queue.0[1]);
        rest.check_cells().map_err(|error| rows.explain(error))?;
        if let Some(basis) = advanced {
            let mut next = Self::at(plan, basis, false);
            next.pending.append(rest)?;
            *self = next;
            return Ok(());
        }
        self.converged &= rows.n_rows() == 0;
        self.pending.append(rows)
    }

    /// The basis with the pending rows as a last block.
    pub(crate) fn finished(&self, plan: &Plan) -> Result<Cow<'_, Basis>> {
        let (pending, mut factors) = (self.pending.rows(), Factors::default());
        if pending.n_rows() == 0 {
            return Ok(Cow::Borrowed(&self.basis));
        }
        let block = factors.centre(plan, &self.basis.marginals, pending.split_at(0).into())?;
        self.basis.step(plan, &block, &mut factors).map(Cow::Owned)
    }

    pub(crate) fn triplets(&self, plan: &Plan) -> Result<Triplets> {
        let basis = self.finished(plan)?;
        // At full rank nothing has been cut off.
        let total = (plan.rank() == plan.narrower()).then(|| norm(&basis.values));
        let modes = Modes {
            left: basis.left.view(),
            values: &basis.values,
            right: basis.right.view(),
            total,
        };
        let route = match self.converged {
            true => Route::Iterated,
            false => Route::Tracked,
        };
        Ok(Triplets::new(plan, &basis.marginals, route, modes))
    }
}

impl Queue<'_> {
    /// Takes the block that follows the rows of `before`, if it is whole, and centres it into `factors`.
    ///
    /// Blocks grow while they stay a small share of the weight, which spreads the cost of the two
    /// factorisations over more rows.
    fn pop(
        &mut self,
        plan: &Plan,
        before: &Marginals,
        factors: &mut Factors,
    ) -> Result<Option<Centred>> {
        let least = (4 * plan.rank()).max(32);
        let most = (BLOCK_CELLS / (plan.x_cols + plan.y_cols)).clamp(least, 4 * least);
        let [held, rest] = self.0;
        let wanted = ((before.weight / 8.0) as usize)
            .clamp(least, most)
            .saturating_sub(held.n_rows());
        if rest.n_rows() < wanted {
            return Ok(None);
        }
        let (block, after) = rest.split_at(wanted);
        self.0 = [held.split_at(0).0, after];
        factors.centre(plan, before, [held, block]).map(Some)
    }
}

impl Factors {
    fn centre(&mut self, plan: &Plan, before: &Marginals, parts: [Pair<'_>; 2]) -> Result<Centred> {
        let height = parts[0].n_rows() + parts[1].n_rows() + 1;
        if self.x.n_rows() < height + plan.rank() {
            // The old room is freed first. The new one is larger than needed, since blocks grow.
            *self = Self::default();
            let room = 2 * height + plan.rank();
            (self.x, self.y) = (
                Matrix::zeros(room, plan.x_cols),
                Matrix::zeros(room, plan.y_cols),
            );
        }
        let mut marginals = before.clone();
        let decay = marginals.absorb(plan, parts, (&mut self.x, &mut self.y))?;
        Ok(Centred {
            marginals,
            decay,
            height,
        })
    }
}

impl Basis {
    /// The basis after every whole block of `queue`, or `None` if there is none.
    fn advance(&self, plan: &Plan, queue: &mut Queue<'_>) -> Result<Option<Self>> {
        let (mut factors, mut spare) = (Factors::default(), Factors::default());
        let (mut advanced, mut next) = (None, queue.pop(plan, &self.marginals, &mut factors)?);
        while let Some(block) = next {
            let basis = advanced.as_ref().unwrap_or(self);
            // Centring the next block keeps a second thread busy during the factorisations.
            let (stepped, centred) = parallel::join(
                || basis.step(plan, &block, &mut factors),
                || queue.pop(plan, &block.marginals, &mut spare),
            );
            (advanced, next) = (Some(stepped?), centred?);
            std::mem::swap(&mut factors, &mut spare);
        }
        Ok(advanced)
    }

    fn step(&self, plan: &Plan, block: &Centred, factors: &mut Factors) -> Result<Self> {
        let Pair { x, y } = self.complete(plan, block, factors)?;
        let (rank, first) = (plan.rank(), self.marginals.rows == 0);
        let mut random = ChaCha8Rng::seed_from_u64(plan.params.seed);
        random.set_stream(self.marginals.rows);
        let mut directions =
            Matrix::from_fn(plan.y_cols, (rank + PROBES).min(plan.narrower()), |i, j| {
                if j < rank && !first {
                    self.right[(i, j)]
                } else {
                    random.random_range(-1.0..1.0)
                }
            });
        // Random directions are far from the answer, so the first block is iterated twice more.
        for _ in 0..if first { 2 } else { 0 } {
            directions = apply(y, x, apply(x, y, &directions)?.q())?.q().clone();
        }
        // T ~ Ql Ql' T = Ql R' Qr', and R = F S G'.
        let left = apply(x, y, &directions)?;
        let right = apply(y, x, left.q())?;
        let core = Svd::new(right.r().view())?;
        let (left, right) = parallel::join(
            || product(left.q().view(), core.v().view().cols(0..rank)),
            || product(right.q().view(), core.u().view().cols(0..rank)),
        );
        Ok(Self {
            marginals: block.marginals.clone(),
            left: left?,
            values: core.values()[..rank].to_vec(),
            right: right?,
        })
    }

    /// Puts the old triplets below the block, which makes the factors of `T`.
    fn complete<'a>(
        &self,
        plan: &Plan,
        block: &Centred,
        factors: &'a mut Factors,
    ) -> Result<Pair<'a>> {
        let (
            Factors { x, y },
            Centred {
                marginals,
                decay,
                height,
            },
        ) = (factors, block);
        let (old, all) = (*height..height + plan.rank(), 0..height + plan.rank());
        x.view_mut().rows(old.clone()).copy_from(self.left.t())?;
        y.view_mut().rows(old.clone()).copy_from(self.right.t())?;
        for (i, value) in old.clone().zip(&self.values) {
            x.row_mut(i).iter_mut().for_each(|v| *v *= decay * value);
        }
        for (side, rows) in [&mut *x, &mut *y].into_iter().enumerate() {
            if let Some(weights) = plan.weights(side) {
                scale_columns(rows.view_mut().rows(0..*height), weights);
            }
        }
        if plan.params.standardize {
            for (rows, before, after) in [
                (&mut *x, &self.marginals.x, &marginals.x),
                (&mut *y, &self.marginals.y, &marginals.y),
            ] {
                scale_columns(rows.view_mut().rows(old.clone()), &before.lengths());
                standardize(rows.view_mut().rows(all.clone()), after);
            }
        }
        Ok(Pair {
            x: x.view().rows(all.clone()),
            y: y.view().rows(all),
        })
    }
}

/// The QR factors of `a' b directions`, without forming `a' b`.
fn apply(a: MatrixView<'_>, b: MatrixView<'_>, directions: &Matrix) -> Result<Qr> {
    let scores = product(b, directions.view())?;
    Ok(Qr::new(product(a.t(), scores.view())?.view())?)
}
