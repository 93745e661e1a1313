//! Products with a few rows on the left, which read the right factor in place, in memory order.

use pulp::Simd;

use super::lanes::Lanes;
use super::{Product, add_scaled, write};
use crate::{Real, Store};

/// Rows of `b` that one pass over the destination takes; few enough to prefetch well.
const DEPTH: usize = 32;
const VECTORS: usize = 4;

#[inline(always)]
pub(super) fn multiply<T: Lanes, U: Real, S: Simd>(simd: S, mut product: Product<'_, T, U>) {
    let (m, k) = (product.a.n_rows(), product.a.n_cols());
    for start in (0..k).step_by(DEPTH) {
        for i in (0..m).step_by(2) {
            if i + 1 < m {
                pass::<T, U, S, 2>(simd, &mut product, i, start);
            } else {
                pass::<T, U, S, 1>(simd, &mut product, i, start);
            }
        }
        if product.store == Store::Replace {
            product.store = Store::Add;
        }
    }
}

/// Multiplies `ROWS` rows of `a` from `top` by up to `DEPTH` rows of `b` from `start`.
#[inline(always)]
fn pass<T: Lanes, U: Real, S: Simd, const ROWS: usize>(
    simd: S,
    product: &mut Product<'_, T, U>,
    top: usize,
    start: usize,
) {
    let Product {
        dst, store, a, b, ..
    } = product;
    let (n, width, depth) = (
        b.n_cols(),
        VECTORS * T::width::<S>(),
        DEPTH.min(a.n_cols() - start),
    );
    let mut factors = [[T::ZERO; ROWS]; DEPTH];
    for (p, factors) in factors[..depth].iter_mut().enumerate() {
        for (i, factor) in factors.iter_mut().enumerate() {
            *factor = a[(top + i, start + p)];
        }
    }
    for next in (0..n).step_by(width) {
        // The last tile steps back to end at the edge, and writes only its new columns.
        let j = next.min(n - width);
        let mut sums = [[T::splat(simd, T::ZERO); VECTORS]; ROWS];
        for (p, factors) in factors[..depth].iter().enumerate() {
            let [row] = b.lines(start + p);
            let values = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&row[j..][..width]));
            for i in 0..ROWS {
                add_scaled(simd, &mut sums[i], factors[i], values);
            }
        }
        for (i, sums) in sums.into_iter().enumerate() {
            let (row, sums): (_, &[T]) = (
                &mut dst.data[(top + i) * dst.stride + j..][..width],
                bytemuck::cast_slice(&sums),
            );
            if j == next {
                write(row, *store, sums);
            } else {
                write(&mut row[next - j..], *store, &sums[next - j..]);
            }
        }
    }
}
