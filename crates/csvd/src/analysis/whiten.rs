//! The modes of the sides' principal components, whitened in part or in full.

use linalg_core::parallel;
use linalg_core::{Matrix, Svd, norm, product};

use super::axes::Axes;
use super::scaled::{inverse, rescaled, unit_columns};
use super::sides::Sides;
use crate::Caution;
use crate::plan::Plan;
use crate::triplets::Modes;
use crate::{Error, Result, Route, Triplets};

/// Also gives each side's loadings: how a mode shows in its weighted columns.
pub(super) fn whitened(plan: &Plan, sides: &mut Sides<'_>) -> Result<(Triplets, [Matrix; 2])> {
    let (options, k, divisor) = (&*plan.options, plan.modes(), sides.divisor());
    let factors = [0, 1].map(|side| sides.factors(side));
    let scaled = [0, 1].map(|side| sides.scaled(side));
    let (axes, cross, route) = if let Some((own, products)) = sides.sums {
        let covariance = |sums: &Matrix, a: usize, b: usize| {
            rescaled(sums.view(), |i| factors[a][i] / divisor, |j| factors[b][j])
        };
        let of = |side: usize| Axes::of_covariance(&covariance(&own[side], side, side), options);
        let (x, y) = parallel::join(|| of(0), || of(1));
        let (x, y) = (x?, y?);
        let half = product(covariance(products, 0, 1).view(), y.whitener().view())?;
        let cross = product(x.whitener().t(), half.view())?;
        ([x, y], cross, Route::Dense)
    } else if let [Some(x_rows), Some(y_rows)] = &scaled {
        let (x, y) = parallel::join(
            || Axes::of_rows(x_rows, options),
            || Axes::of_rows(y_rows, options),
        );
        let (x, y) = (x?, y?);
        let cross = product(x.components(x_rows)?.t(), y.components(y_rows)?.view())?;
        ([x, y], cross, Route::Rows)
    } else {
        return Err(Error::NeedsRows(if options.whiten > 0.0 {
            "whiten"
        } else {
            "pca"
        }));
    };
    // Zeros make up the number when a side has fewer components than modes are asked for.
    let ranks = axes.each_ref().map(Axes::rank);
    let mut padded = Matrix::zeros(ranks[0].max(k), ranks[1].max(k));
    padded
        .view_mut()
        .rows(0..ranks[0])
        .cols(0..ranks[1])
        .copy_from(cross.view())?;
    let svd = Svd::new(padded.view())?;

    let in_columns = |side: usize, small: &Matrix| -> Result<_> {
        let (small, factors) = (small.view().cols(0..k).to_matrix(), &factors[side]);
        let [coefficients, loadings] =
            [-1.0, 1.0].map(|sign| axes[side].to_columns(scaled[side].as_ref(), &small, sign));
        let (coefficients, weighted) = (coefficients?, sides.weighted_factors(side));
        let scales = sides.scales(side);
        let vectors = rescaled(
            coefficients.view(),
            |i| factors[i] * inverse(weighted[i]),
            |_| 1.0,
        );
        Ok((
            unit_columns(&vectors),
            rescaled(coefficients.view(), |i| factors[i] * scales[i], |_| 1.0),
            rescaled(
                loadings?.view(),
                |i| weighted[i] * inverse(factors[i]),
                |_| 1.0,
            ),
        ))
    };
    let (x, y) = parallel::join(|| in_columns(0, svd.u()), || in_columns(1, svd.v()));
    let (x, y) = (x?, y?);
    let modes = Modes {
        left: x.0.view(),
        values: svd.values(),
        right: y.0.view(),
        total: Some(norm(svd.values())),
    };
    let mut triplets = Triplets::new(plan, &sides.marginals, route, modes);
    let parts = &mut triplets.0;
    // `new` has chosen the signs, and the rest follows them.
    let signs: Vec<f64> = (0..k)
        .map(|j| {
            let pairs = parts.x.vectors.view().col(j).zip(x.0.view().col(j));
            pairs.map(|(a, b)| a * b).sum::<f64>().signum()
        })
        .collect();
    let signed = |a: &Matrix| rescaled(a.view(), |_| 1.0, |j| signs[j]);
    parts.values = svd.values()[..k].to_vec();
    (parts.x.filter, parts.y.filter) = (Some(signed(&x.1)), Some(signed(&y.1)));
    let rows = sides.free_rows();
    if options.whiten > 0.5 && ranks[0] + ranks[1] > rows {
        parts.findings.cautions.push(Caution::Saturated {
            components: ranks[0] + ranks[1],
            rows,
        });
    }
    if route == Route::Rows {
        sides.axes = Some(axes);
    }
    Ok((triplets, [signed(&x.2), signed(&y.2)]))
}
