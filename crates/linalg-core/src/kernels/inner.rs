//! Products as inner products of the rows of `a` with the columns of `b`, with no packing.

use pulp::Simd;

use super::lanes::Lanes;
use super::{Product, prefetch, write};
use crate::Number;

/// So few lines are likely to be in cache, where prefetching only costs time.
const CACHED_LINES: usize = 48;

#[inline(always)]
pub(super) fn multiply<T: Lanes, U: Number, S: Simd>(simd: S, mut product: Product<'_, T, U>) {
    let (m, n) = (product.dst.n_rows(), product.dst.n_cols());
    // The long side goes outermost, so that it is read from memory once.
    let transposed = n > m;
    let (long, whole) = (m.max(n), m.max(n) / 4 * 4);
    for start in (0..whole).step_by(4) {
        band::<T, U, S, 4>(simd, &mut product, transposed, start);
    }
    for start in whole..long {
        band::<T, U, S, 1>(simd, &mut product, transposed, start);
    }
}

/// `LONG` lines of the long side against all of the short side.
#[inline(always)]
fn band<T: Lanes, U: Number, S: Simd, const LONG: usize>(
    simd: S,
    product: &mut Product<'_, T, U>,
    transposed: bool,
    start: usize,
) {
    let (long, short) = if transposed {
        (product.b.t(), product.a)
    } else {
        (product.a, product.b.t())
    };
    // The next band is prefetched at an even pace, a share in each tile.
    let most = if S::REGISTER_COUNT >= 32 && LONG > 1 {
        6
    } else {
        3
    };
    let (tiles, band) = (short.n_rows().div_ceil(most), LONG * long.row_stride);
    let next = &long.data[(start * long.row_stride + band).min(long.data.len())..];
    let pace = if long.n_rows() > CACHED_LINES {
        (LONG * T::width::<S>()).div_ceil(tiles)
    } else {
        0
    };
    let long = long.lines::<LONG>(start);
    let mut first = 0;
    while first < short.n_rows() {
        macro_rules! tile {
            ($count:literal) => {{
                let sums = dots::<T, S, $count, LONG>(
                    simd,
                    short.lines(first),
                    long,
                    (next, first / most * band / tiles, pace),
                );
                for (s, sums) in sums.iter().enumerate() {
                    let dst = &mut product.dst;
                    if transposed {
                        write(
                            &mut dst.data[(first + s) * dst.stride + start..][..LONG],
                            product.store,
                            sums,
                        );
                    } else {
                        for (l, sum) in sums.iter().enumerate() {
                            write(
                                &mut dst.data[(start + l) * dst.stride + first + s..][..1],
                                product.store,
                                &[*sum],
                            );
                        }
                    }
                }
                first += $count;
            }};
        }
        match short.n_rows() - first {
            1 => tile!(1),
            2 => tile!(2),
            6.. if most == 6 => tile!(6),
            _ => tile!(3),
        }
    }
}

/// The inner product of each of `a` with each of `b`. All have the same length.
/// Meanwhile it prefetches `next` from `ahead`, `pace` entries a step.
#[inline(always)]
fn dots<T: Lanes, S: Simd, const A: usize, const B: usize>(
    simd: S,
    a: [&[T]; A],
    b: [&[T]; B],
    (next, mut ahead, pace): (&[T], usize, usize),
) -> [[T; B]; A] {
    let (len, width) = (a[0].len(), T::width::<S>());
    let steps = len / width;
    let (mut a_vectors, mut b_vectors) = ([&[][..]; A], [&[][..]; B]);
    for i in 0..A {
        a_vectors[i] = &bytemuck::cast_slice::<T, T::Vector<S>>(&a[i][..steps * width])[..steps];
    }
    for j in 0..B {
        b_vectors[j] = &bytemuck::cast_slice::<T, T::Vector<S>>(&b[j][..steps * width])[..steps];
    }
    let mut partial = [[T::splat(simd, T::ZERO); B]; A];
    for p in 0..steps {
        if pace > 0 {
            prefetch(next, ahead, B * width);
        }
        ahead += pace;
        for j in 0..B {
            for i in 0..A {
                partial[i][j] = T::mul_add(simd, a_vectors[i][p], b_vectors[j][p], partial[i][j]);
            }
        }
    }
    let mut sums = [[T::ZERO; B]; A];
    for i in 0..A {
        for j in 0..B {
            sums[i][j] = T::sum(simd, partial[i][j]);
        }
    }
    for p in steps * width..len {
        for i in 0..A {
            for j in 0..B {
                sums[i][j] += a[i][p] * b[j][p];
            }
        }
    }
    sums
}
