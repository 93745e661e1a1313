//! From the tracker's triplets to the exact ones, by reading the rows again.
//!
//! A pass multiplies some directions of each side by the sum of products `A`, which is never formed.
//! The triplets are then the best within the span of the last ones, those before, and their
//! residuals `A v - s u` and `A'u - s v`. That is Knyazev's locally optimal block iteration, which
//! needs about the root of the passes that subspace iteration does.

use linalg_core::{Matrix, MatrixView, Observer, Qr, Store, Svd, axpy, norm, par_gemm, product};

use super::progress::report;
use super::scaled::Scaled;
use crate::error::check_size;
use crate::marginals::{Marginals, Pair};
use crate::plan::Plan;
use crate::screen::Screen;
use crate::stream::Engine;
use crate::tracker::{Basis, Tracker};
use crate::{CrossSvd, Error, Gaps, Method, Result};

/// The residual, over its singular value, at which a mode has converged. The value's error goes as its square.
const TOLERANCE: f64 = 1e-5;
const MAX_PASSES: usize = 500;
/// The cells that are centred at a time.
const BAND_CELLS: usize = 1 << 21;

/// Orthonormal directions of one side, one in each row, and their products with `A`.
#[derive(Debug)]
struct Space {
    directions: Matrix,
    images: Matrix,
    /// The directions before this one have their images already.
    known: usize,
}

impl Space {
    /// The space of some orthonormal combinations of its directions, one in each column.
    fn combined(&self, combinations: MatrixView<'_>) -> Result<Self> {
        Ok(Self {
            directions: product(combinations.t(), self.directions.view())?,
            images: product(combinations.t(), self.images.view())?,
            known: combinations.n_cols(),
        })
    }

    /// The space of the `best` combinations, the best of the pass before, and the `residuals`.
    fn next(&self, best: MatrixView<'_>, residuals: &Matrix) -> Result<Self> {
        let mut kept = best.t().to_matrix();
        kept.append_rows(
            Matrix::identity(best.n_rows())
                .view()
                .rows(0..best.n_cols()),
        )?;
        let mut next = self.combined(Qr::new(kept.t())?.q().view())?;
        let mut all = next.directions.clone();
        all.append_rows(residuals.view())?;
        let all = Qr::new(all.t())?;
        let fresh = all.q().t().rows(next.known..all.q().n_cols());
        next.directions.append_rows(fresh)?;
        let unknown = Matrix::zeros(fresh.n_rows(), next.images.n_cols());
        next.images.append_rows(unknown.view())?;
        Ok(next)
    }
}

/// One more reading of the rows that a state has taken.
#[derive(Debug)]
pub struct Pass {
    plan: Plan,
    screen: Screen,
    marginals: Marginals,
    spaces: [Space; 2],
    rows_to_come: u64,
    number: usize,
}

impl Pass {
    /// Whether it has had as many rows as the state. Any more, as of a file that grows, are passed over.
    pub fn is_complete(&self) -> bool {
        self.rows_to_come == 0
    }

    /// Takes the next rows, as the state was given them.
    pub fn update(&mut self, x: MatrixView<'_>, y: MatrixView<'_>) -> Result<()> {
        check_size("columns of x", self.plan.x_cols, x.n_cols())?;
        check_size("columns of y", self.plan.y_cols, y.n_cols())?;
        check_size("rows of y", x.n_rows(), y.n_rows())?;
        let (mut rest, height) = (Pair { x, y }, BAND_CELLS / (x.n_cols() + y.n_cols()));
        while rest.n_rows() > 0 && !self.is_complete() {
            let to_come = usize::try_from(self.rows_to_come).unwrap_or(usize::MAX);
            let (band, later) = rest.split_at(rest.n_rows().min(height.max(16)).min(to_come));
            self.multiply(self.screen.usable(band, Some(Gaps::Drop))?.rows())?;
            rest = later;
        }
        Ok(())
    }

    fn factors(&self, side: usize) -> Vec<f64> {
        let columns = self.marginals.of(side);
        (columns.factors(&self.plan, self.plan.weights(side)))
            .unwrap_or_else(|| vec![1.0; columns.mean.len()])
    }

    fn multiply(&mut self, rows: Pair<'_>) -> Result<()> {
        let ages = (self.rows_to_come - rows.n_rows() as u64..self.rows_to_come).rev();
        let roots = Vec::from_iter(ages.map(|age| self.plan.params.forget.powf(age as f64 / 2.0)));
        let centred = [0, 1].map(|side| {
            let scaled = Scaled {
                rows: [rows.x, rows.y][side],
                mean: &self.marginals.of(side).mean,
                factors: self.factors(side),
                roots: &roots,
            };
            scaled.to_matrix()
        });
        for (side, space) in self.spaces.iter_mut().enumerate() {
            let fresh = space.known..space.directions.n_rows();
            let scores = product(
                centred[side].view(),
                space.directions.view().rows(fresh.clone()).t(),
            )?;
            let images = space.images.view_mut().rows(fresh);
            par_gemm(images, Store::Add, scores.t(), centred[1 - side].view())?;
        }
        self.rows_to_come -= rows.n_rows() as u64;
        Ok(())
    }

    /// The residual that rounding may leave, in proportion to the size of the terms of `A`.
    fn rounding(&self) -> f64 {
        let size = |side: usize| {
            let lengths = self.marginals.of(side).lengths().into_iter();
            norm(&Vec::from_iter(
                lengths.zip(self.factors(side)).map(|(a, b)| a * b),
            ))
        };
        1e-14 * size(0) * size(1)
    }
}

impl CrossSvd {
    /// The first further pass over all its rows, if [`Method::Auto`] has had to track them.
    pub fn first_pass(&self) -> Result<Option<Pass>> {
        let (plan, Engine::Tracked(tracker), Method::Auto) =
            (&self.0.plan, &self.0.engine, self.method())
        else {
            return Ok(None);
        };
        let basis = tracker.finished(plan)?;
        let space = |vectors: &Matrix, other_cols| Space {
            directions: vectors.t().to_matrix(),
            images: Matrix::zeros(plan.rank(), other_cols),
            known: 0,
        };
        Ok(Some(Pass {
            plan: plan.clone(),
            screen: self.0.screen.clone(),
            marginals: basis.marginals.clone(),
            spaces: [
                space(&basis.left, plan.y_cols),
                space(&basis.right, plan.x_cols),
            ],
            rows_to_come: basis.marginals.rows,
            number: 1,
        }))
    }

    /// The pass that must follow a complete one. If there is none, the state now has the exact triplets.
    pub fn next_pass(&mut self, pass: Pass) -> Result<Option<Pass>> {
        if !pass.is_complete() {
            return Err(Error::RowsChanged);
        }
        let ([x, y], rank) = (&pass.spaces, pass.plan.rank());
        let core = Svd::new(product(x.images.view(), y.directions.t())?.view())?;
        let best = [core.u(), core.v()].map(|vectors| vectors.view().cols(0..rank));
        let (values, found) = (
            &core.values()[..rank],
            [x.combined(best[0])?, y.combined(best[1])?],
        );
        let residuals = [0, 1].map(|side| {
            let mut residuals = found[1 - side].images.clone();
            for (i, value) in values.iter().enumerate() {
                axpy(-value, found[side].directions.row(i), residuals.row_mut(i));
            }
            residuals
        });
        let rounding = pass.rounding();
        let has_converged = |i: usize| {
            (residuals.iter()).all(|side| norm(side.row(i)) <= TOLERANCE * values[i] + rounding)
        };
        if (0..pass.plan.modes()).all(has_converged) {
            let [left, right] = found.map(|space| space.directions.t().to_matrix());
            let basis = Basis {
                marginals: pass.marginals,
                left,
                values: values.to_vec(),
                right,
            };
            self.0.engine = Engine::Tracked(Tracker::at(&pass.plan, basis, true));
            return Ok(None);
        } else if pass.number == MAX_PASSES {
            return Err(Error::NotConverged { passes: MAX_PASSES });
        }
        Ok(Some(Pass {
            spaces: [
                x.next(best[0], &residuals[0])?,
                y.next(best[1], &residuals[1])?,
            ],
            rows_to_come: pass.marginals.rows,
            number: pass.number + 1,
            ..pass
        }))
    }

    /// Makes every pass, over rows that are in memory.
    pub(crate) fn converge(&mut self, rows: Pair<'_>, observer: &dyn Observer) -> Result<()> {
        let mut next = self.first_pass()?;
        while let Some(mut pass) = next {
            report(observer, "converging", pass.number, MAX_PASSES)?;
            pass.update(rows.x, rows.y)?;
            next = self.next_pass(pass)?;
        }
        Ok(())
    }
}
