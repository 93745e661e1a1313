//! One varimax rotation of both sides' loadings (Cheng and Dunkerton).

use linalg_core::{Matrix, norm, product};

use super::scaled::{inverse, rescaled, unit_columns};
use crate::Caution;
use crate::triplets::canonical_signs;
use crate::{Result, Triplets};

const MAX_SWEEPS: usize = 1000;

/// The orthogonal `R` that maximises the summed variances of the squares in the columns of
/// `loadings R`, each row scaled to length 1. Also says whether the sweeps came to rest.
///
/// Each of Kaiser's plane rotations is the best for its two columns, so the criterion never falls.
fn varimax(loadings: &Matrix) -> (Matrix, bool) {
    let k = loadings.n_cols();
    let longest = loadings.iter_rows().map(norm).fold(0.0, f64::max);
    let mut columns = vec![Vec::new(); k];
    // A column of the data that is left out, or constant, has no direction and no say.
    for row in loadings
        .iter_rows()
        .filter(|row| norm(row) > 1e-12 * longest)
    {
        let length = norm(row);
        columns
            .iter_mut()
            .zip(row)
            .for_each(|(column, v)| column.push(v / length));
    }
    let n = columns[0].len();
    // The identity below the loadings is turned with them, and becomes R.
    for (j, column) in columns.iter_mut().enumerate() {
        column.extend((0..k).map(|i| f64::from(u8::from(i == j))));
    }
    let sweep = |columns: &mut [Vec<f64>]| {
        let mut moved = false;
        for second in 1..k {
            let (before, rest) = columns.split_at_mut(second);
            for first in before {
                moved |= turn(first, &mut rest[0], n);
            }
        }
        moved
    };
    let rested = (0..MAX_SWEEPS).any(|_| !sweep(&mut columns));
    (Matrix::from_fn(k, k, |i, j| columns[j][n + i]), rested)
}

/// Turns two columns by the best angle for their first `n` entries. False if that is no angle.
fn turn(a: &mut [f64], b: &mut [f64], n: usize) -> bool {
    let [mut sum_u, mut sum_v, mut cosine, mut sine] = [0.0; 4];
    for (a, b) in a[..n].iter().zip(&b[..n]) {
        let (u, v) = (a * a - b * b, 2.0 * a * b);
        (sum_u, sum_v) = (sum_u + u, sum_v + v);
        (cosine, sine) = (cosine + u * u - v * v, sine + 2.0 * u * v);
    }
    let count = n as f64;
    let sine = (sine - 2.0 * sum_u * sum_v / count) / count;
    let cosine = (cosine - (sum_u * sum_u - sum_v * sum_v) / count) / count;
    if sine.abs() < 1e-12 && cosine > -1e-12 {
        return false;
    }
    let (sin, cos) = (sine.atan2(cosine) / 4.0).sin_cos();
    for (a, b) in a.iter_mut().zip(b) {
        (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
    }
    true
}

/// Rotates the first `rank` modes, whose `loadings` are given, and sorts them again.
///
/// With `T = S^(1/2) R`, the loadings become `P T`, and the values the squared lengths of the
/// columns of `T`. The scores are multiplied by `S^(-1) T` and the roots of the new values, so a
/// mode's two scores still covary by its value, and not at all with another mode's.
pub(super) fn rotate(triplets: &mut Triplets, loadings: [Matrix; 2], rank: usize) -> Result<()> {
    let parts = &mut triplets.0;
    let old = parts.values.clone();
    let mut stacked = loadings[0].view().cols(0..rank).to_matrix();
    stacked.append_rows(loadings[1].view().cols(0..rank))?;
    let (rotation, rested) = varimax(&rescaled(stacked.view(), |_| 1.0, |j| old[j].sqrt()));
    if !rested {
        parts.findings.cautions.push(Caution::RotationUnsettled);
    }
    let value = |j: usize| {
        (0..rank)
            .map(|i| old[i] * rotation[(i, j)].powi(2))
            .sum::<f64>()
    };
    let mut order: Vec<usize> = (0..rank).collect();
    linalg_core::sort_by(&mut order, |&it| -value(it));
    order
        .iter()
        .enumerate()
        .for_each(|(j, &from)| parts.values[j] = value(from));

    // The modes past the rank stay as they are.
    let extended = |entry: &dyn Fn(usize, usize) -> f64| {
        Matrix::from_fn(old.len(), old.len(), |i, j| match i.max(j) < rank {
            true => rotation[(i, order[j])] * entry(i, j),
            false => f64::from(u8::from(i == j)),
        })
    };
    let to_loadings = extended(&|i, _| old[i].sqrt());
    let to_scores = extended(&|i, j| (parts.values[j] * inverse(old[i])).sqrt());
    for (side, loadings) in [&mut parts.x, &mut parts.y].into_iter().zip(loadings) {
        side.filter = Some(product(side.filter().view(), to_scores.view())?);
        side.vectors = unit_columns(&product(loadings.view(), to_loadings.view())?);
    }
    if let Some(fractions) = &mut parts.fractions {
        let first = fractions[0];
        (0..rank).for_each(|j| fractions[j] = first * (parts.values[j] / old[0]).powi(2));
    }
    let signs = canonical_signs(parts.x.vectors.view(), old.len());
    triplets.multiply_modes(&signs);
    Ok(())
}
