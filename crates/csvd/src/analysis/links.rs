//! How the scores relate to each other and to the columns.

use linalg_core::parallel;
use linalg_core::{Matrix, Store, SymmetricEigen, axpy, gemm, product};

use super::scaled::{Scaled, inverse, rescaled};
use super::sides::Sides;
use crate::findings::Links;
use crate::{Result, Triplets};

/// `[Sx Sy]' Z` for each side, where the scores are `S = Z W` and `coefficients` has each `W'`. It is one pass over the rows.
fn images(
    sides: &[Scaled<'_>; 2],
    coefficients: &[Matrix; 2],
    rows: std::ops::Range<usize>,
) -> Result<[Matrix; 2]> {
    let (k, widths) = (
        coefficients[0].n_rows(),
        sides.each_ref().map(|side| side.rows.n_cols()),
    );
    let band = ((1 << 15) / (widths[0] + widths[1])).max(8);
    if rows.len() > 16 * band {
        let middle = rows.start + rows.len() / 2;
        let (early, late) = parallel::join(
            || images(sides, coefficients, rows.start..middle),
            || images(sides, coefficients, middle..rows.end),
        );
        let mut sums = early?;
        for (sum, late) in sums.iter_mut().zip(late?) {
            axpy(1.0, late.as_slice(), sum.as_mut_slice());
        }
        return Ok(sums);
    }
    let mut sums = widths.map(|width| Matrix::zeros(2 * k, width));
    for start in rows.clone().step_by(band) {
        let rows = start..rows.end.min(start + band);
        let pieces = [0, 1].map(|side| sides[side].piece(rows.clone(), 0..widths[side]));
        let mut scores = Matrix::zeros(2 * k, rows.len());
        for side in 0..2 {
            let out = scores.view_mut().rows(side * k..(side + 1) * k);
            gemm(
                out,
                Store::Replace,
                coefficients[side].view(),
                pieces[side].t(),
            )?;
        }
        for (sum, piece) in sums.iter_mut().zip(&pieces) {
            gemm(sum.view_mut(), Store::Add, scores.view(), piece.view())?;
        }
    }
    Ok(sums)
}

impl Links {
    /// `None` if neither the rows nor each side's own sums are at hand.
    pub(super) fn new(sides: &Sides<'_>, triplets: &Triplets) -> Result<Option<Self>> {
        let (k, divisor) = (triplets.values().len(), sides.divisor());
        let coefficients = [&triplets.0.x, &triplets.0.y]
            .map(|side| rescaled(side.filter().view(), |i| side.scale[i].recip(), |_| 1.0));
        // covariances[a][b] is that of the columns of side a with the scores of side b.
        let covariances = if let Some(([x, y], cross)) = sides.sums {
            let of = |sums, side: usize| -> Result<Matrix> {
                let mean = rescaled(coefficients[side].view(), |_| divisor.recip(), |_| 1.0);
                Ok(product(sums, mean.view())?)
            };
            [
                [of(x.view(), 0)?, of(cross.view(), 1)?],
                [of(cross.t(), 0)?, of(y.view(), 1)?],
            ]
        } else if let [Some(x), Some(y)] = [0, 1].map(|side| sides.centred(side)) {
            let n_rows = x.rows.n_rows();
            let by_mode = coefficients.each_ref().map(|it| it.t().to_matrix());
            images(&[x, y], &by_mode, 0..n_rows)?
                .map(|both| [0..k, k..2 * k].map(|modes| both.t().cols(modes).to_matrix()))
        } else {
            return Ok(None);
        };
        let of_scores = |a: usize, b: usize| product(coefficients[a].t(), covariances[a][b].view());
        let (own, cross) = ([of_scores(0, 0)?, of_scores(1, 1)?], of_scores(0, 1)?);
        // A score whose terms cancel to rounding is constant, and correlates with nothing.
        let spreads = [0, 1].map(|side| sides.spreads(side));
        let per_spread = [0, 1].map(|side| {
            let of_mode = |j: usize| {
                let terms = coefficients[side].view().col(j).zip(&spreads[side]);
                let size: f64 = terms.map(|(w, spread)| (w * spread).powi(2)).sum();
                let variance = own[side][(j, j)];
                if variance > 1e-13 * size {
                    inverse(variance.sqrt())
                } else {
                    0.0
                }
            };
            (0..k).map(of_mode).collect::<Vec<_>>()
        });
        let pattern = |a: usize, b: usize| {
            let mut pattern = rescaled(
                covariances[a][b].view(),
                |i| inverse(spreads[a][i]),
                |j| per_spread[b][j],
            );
            pattern
                .as_mut_slice()
                .iter_mut()
                .for_each(|r| *r = r.clamp(-1.0, 1.0) + 0.0);
            pattern
        };
        let correlation =
            |j: usize| (cross[(j, j)] * per_spread[0][j] * per_spread[1][j]).clamp(-1.0, 1.0);
        let inverse = inverse_covariance(&own[0], &per_spread[0])?;
        Ok(Some(Self {
            correlations: (0..k).map(correlation).collect(),
            patterns: [0, 1].map(|a| [0, 1].map(|b| pattern(a, b))),
            regression: product(covariances[1][0].view(), inverse.view())?,
        }))
    }
}

/// A generalised inverse, found from the correlations so that the scores' sizes do not matter.
fn inverse_covariance(covariance: &Matrix, per_spread: &[f64]) -> Result<Matrix> {
    let correlation = rescaled(covariance.view(), |i| per_spread[i], |j| per_spread[j]);
    let eigen = SymmetricEigen::new(correlation.view())?;
    let root = |j: usize| match eigen.values()[j] {
        value if value > 1e-12 => value.sqrt().recip(),
        _ => 0.0,
    };
    let half = rescaled(eigen.vectors().view(), |i| per_spread[i], root);
    Ok(product(half.view(), half.t())?)
}
