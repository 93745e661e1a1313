//! Points that lie among the rows, and are none of them.

use linalg_core::{LEAST_AVERAGED, Matrix, MatrixView, axpy, dot, product};

use crate::Result;

/// Rows whose squared distance is below this share of their squared lengths are copies of one row.
const COPIES: f64 = 1e-12;

/// For each of the first `count` rows of `x`, the mean of it and of the nearest rows that differ from it and from each other.
pub fn neighbourhood_means(x: MatrixView<'_>, count: usize) -> Result<Matrix> {
    let x = x.to_matrix();
    let squares: Vec<f64> = x.iter_rows().map(|row| dot(row, row)).collect();
    let mut means = x.view().rows(0..count.min(x.n_rows())).to_matrix();
    let products = product(means.view(), x.t())?;
    for (i, products) in products.iter_rows().enumerate() {
        let distance = |j: usize| squares[i] + squares[j] - 2.0 * products[j];
        let mut nearest = vec![(0.0, i)];
        for (j, distance) in (0..x.n_rows()).map(|j| (j, distance(j))) {
            if nearest
                .get(LEAST_AVERAGED - 1)
                .is_some_and(|last| last.0 <= distance)
            {
                continue;
            }
            let is_copy = |&(_, k): &(f64, usize)| {
                let both = squares[j] + squares[k];
                both - 2.0 * dot(x.row(j), x.row(k)) <= COPIES * both
            };
            if !nearest.iter().any(is_copy) {
                nearest.insert(
                    nearest.partition_point(|near| near.0 <= distance).max(1),
                    (distance, j),
                );
                nearest.truncate(LEAST_AVERAGED);
            }
        }
        let mean = means.row_mut(i);
        mean.fill(0.0);
        for &(_, j) in &nearest {
            axpy(1.0 / nearest.len() as f64, x.row(j), mean);
        }
    }
    Ok(means)
}
