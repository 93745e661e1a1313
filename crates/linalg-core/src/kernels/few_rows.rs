//! Products with a few rows on the left, which read the right factor in place.
//!
//! That factor usually comes from memory. While one slab of its rows is multiplied, the next is
//! prefetched at an even pace.

use pulp::Simd;

use super::lanes::Lanes;
use super::{Product, add_scaled, prefetch, write};
use crate::{Number, Store};

pub(super) const MOST_ROWS: usize = 32;
/// Rows of `b` in a slab.
const DEPTH: usize = 48;

#[inline(always)]
pub(super) fn multiply<T: Lanes, U: Number, S: Simd>(simd: S, mut product: Product<'_, T, U>) {
    let (m, k) = (product.a.n_rows(), product.a.n_cols());
    if m == 1 {
        return one_row(product);
    }
    let (passes, depth) = (m.div_ceil(6), k.div_ceil(k.div_ceil(DEPTH)));
    for start in (0..k).step_by(depth) {
        let mut top = 0;
        for pass in 0..passes {
            let slab = Slab {
                top,
                start,
                depth: depth.min(k - start),
                pass,
                passes,
            };
            let rows = (m - top).div_ceil(passes - pass);
            match rows {
                2 => slab.multiply::<T, U, S, 2, 4>(simd, &mut product),
                3 => slab.multiply::<T, U, S, 3, 4>(simd, &mut product),
                4 => slab.multiply::<T, U, S, 4, 2>(simd, &mut product),
                5 => slab.multiply::<T, U, S, 5, 2>(simd, &mut product),
                _ => slab.multiply::<T, U, S, 6, 2>(simd, &mut product),
            }
            top += rows;
        }
        if product.store == Store::Replace {
            product.store = Store::Add;
        }
    }
}

/// One row does so little arithmetic that `b` is best read in order.
#[inline(always)]
fn one_row<T: Number, U: Number>(mut product: Product<'_, T, U>) {
    const WIDTH: usize = 512;
    let [factors] = product.a.lines(0);
    for (at, dst) in product.dst.row_mut(0).chunks_mut(WIDTH).enumerate() {
        let mut sums = [T::ZERO; WIDTH];
        // Four lines at a time, in the same order, spare loads and stores of the sums.
        let (fours, rest) = factors.as_chunks::<4>();
        for (p, four) in fours.iter().enumerate() {
            let [a, b, c, d] = product.b.lines(4 * p).map(|line| &line[at * WIDTH..]);
            for ((((sum, &a), &b), &c), &d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                *sum = *sum + four[0] * a + four[1] * b + four[2] * c + four[3] * d;
            }
        }
        for (p, &factor) in (4 * fours.len()..).zip(rest) {
            let [line] = product.b.lines(p);
            for (sum, &value) in sums.iter_mut().zip(&line[at * WIDTH..]) {
                *sum += factor * value;
            }
        }
        write(dst, product.store, &sums);
    }
}

/// One of the `passes` over `depth` rows of `b` from `start`, with the rows of `a` from `top`.
#[derive(Clone, Copy)]
struct Slab {
    top: usize,
    start: usize,
    depth: usize,
    pass: usize,
    passes: usize,
}

impl Slab {
    /// A function of its own, so that the compiler gives its loop all the registers.
    #[inline(never)]
    fn multiply<T: Lanes, U: Number, S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        product: &mut Product<'_, T, U>,
    ) {
        simd.vectorize(
            #[inline(always)]
            move || self.tiles::<T, U, S, ROWS, VECTORS>(simd, product),
        );
    }

    #[inline(always)]
    fn tiles<T: Lanes, U: Number, S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        product: &mut Product<'_, T, U>,
    ) {
        let Self {
            top,
            start,
            depth,
            pass,
            passes,
        } = self;
        let Product {
            dst, store, a, b, ..
        } = product;
        let (n, width, stride) = (b.n_cols(), VECTORS * T::width::<S>(), b.row_stride);
        let mut factors = [[T::ZERO; ROWS]; DEPTH];
        for (i, line) in a.lines::<ROWS>(top).into_iter().enumerate() {
            for (factors, &factor) in factors.iter_mut().zip(&line[start..][..depth]) {
                factors[i] = factor;
            }
        }
        let slab = &b.data[start * stride..];
        let (mut ahead, pace) = (
            depth * stride + pass * depth * n / passes,
            width.div_ceil(passes),
        );
        for next in (0..n).step_by(width) {
            // The last tile steps back to end at the edge, and writes only its new columns.
            let j = next.min(n - width);
            let mut sums = [[T::splat(simd, T::ZERO); VECTORS]; ROWS];
            let mut at = j;
            for factors in &factors[..depth] {
                if a.n_cols() > DEPTH {
                    prefetch(slab, ahead, width);
                }
                ahead += pace;
                let values =
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&slab[at..at + width]));
                at += stride;
                for i in 0..ROWS {
                    add_scaled(simd, &mut sums[i], factors[i], values);
                }
            }
            if j == next {
                for (i, sums) in sums.into_iter().enumerate() {
                    write::<T, U>(
                        &mut dst.data[(top + i) * dst.stride + j..][..width],
                        *store,
                        bytemuck::cast_slice(&sums),
                    );
                }
            } else {
                for (i, sums) in sums.into_iter().enumerate() {
                    write::<T, U>(
                        &mut dst.data[(top + i) * dst.stride..][next..n],
                        *store,
                        &bytemuck::cast_slice(&sums)[next - j..],
                    );
                }
            }
        }
    }
}
