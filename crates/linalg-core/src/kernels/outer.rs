//! Products as sums of outer products, a register tile at a time.
//!
//! A block of `b` is packed into strips two vectors wide, and stays in the second-level cache. Six
//! rows of `a` stay in the first-level cache while they meet every strip.

use pulp::Simd;

use super::lanes::Lanes;
use super::{BLOCK_COLS, CACHE_LINE, Product, add_scaled, write};
use crate::{MatrixView, MatrixViewMut, Number, Store};

const TILE_ROWS: usize = 6;
/// Bytes of a row of `a` that one pass over the destination takes.
const DEPTH_BYTES: usize = 2048;
/// Rows of a column-major `a` that are transposed at once.
const BAND_ROWS: usize = 8 * TILE_ROWS;

#[inline(always)]
pub(super) fn multiply<T: Lanes, U: Number, S: Simd>(simd: S, product: Product<'_, T, U>) {
    let Product {
        dst,
        mut store,
        a,
        b,
        lower,
    } = product;
    let (m, k, n) = (a.n_rows(), a.n_cols(), b.n_cols());
    let most_depth = DEPTH_BYTES / size_of::<T>();
    let depth = k.div_ceil(k.div_ceil(most_depth));

    let mut buffer = T::buffer().take();
    buffer.resize(most_depth * (BLOCK_COLS + BAND_ROWS) + CACHE_LINE, T::ZERO);
    let aligned = buffer.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
    let (strips, band) = buffer[aligned..].split_at_mut(most_depth * BLOCK_COLS);

    for p in (0..k).step_by(depth) {
        let (a, b) = (a.cols(p..k.min(p + depth)), b.rows(p..k.min(p + depth)));
        for j in (0..n).step_by(BLOCK_COLS) {
            let cols = j..n.min(j + BLOCK_COLS);
            pack::<T, S>(b.cols(cols.clone()), strips);
            for i in (0..m).step_by(BAND_ROWS) {
                let rows = i..m.min(i + BAND_ROWS);
                let mut a = a.rows(rows.clone());
                if a.col_stride != 1 {
                    let (count, len) = (a.n_rows(), a.n_cols());
                    MatrixViewMut::packed(band, count, len).assign(a);
                    a = MatrixView::packed(band, count, len);
                }
                for first in (0..rows.len()).step_by(TILE_ROWS) {
                    let top = i + first;
                    let end = if lower {
                        cols.end.min(top + TILE_ROWS).max(j)
                    } else {
                        cols.end
                    };
                    let out = Out {
                        data: &mut dst.data[top * dst.stride + j..],
                        stride: dst.stride,
                        cols: end - j,
                        store,
                    };
                    match rows.len() - first {
                        1 => tiles::<T, U, S, 1>(simd, out, a.lines(first), strips),
                        2 => tiles::<T, U, S, 2>(simd, out, a.lines(first), strips),
                        3 => tiles::<T, U, S, 3>(simd, out, a.lines(first), strips),
                        4 => tiles::<T, U, S, 4>(simd, out, a.lines(first), strips),
                        5 => tiles::<T, U, S, 5>(simd, out, a.lines(first), strips),
                        _ => tiles::<T, U, S, 6>(simd, out, a.lines(first), strips),
                    }
                }
            }
        }
        if store == Store::Replace {
            store = Store::Add;
        }
    }
    T::buffer().set(buffer);
}

/// Copies `b` into strips of two vectors, each stored row after row and padded with zeros.
#[inline(always)]
fn pack<T: Lanes, S: Simd>(b: MatrixView<'_, T>, strips: &mut [T]) {
    let (depth, n, width) = (b.n_rows(), b.n_cols(), 2 * T::width::<S>());
    // A row-major matrix is read in memory order, which the processor prefetches.
    let copied = if b.col_stride == 1 { n / width } else { 0 };
    for p in (0..depth).filter(|_| copied > 0) {
        let [row] = b.lines(p);
        for (s, values) in row.chunks_exact(width).enumerate() {
            strips[(s * depth + p) * width..][..width].copy_from_slice(values);
        }
    }
    for start in (copied * width..n).step_by(width) {
        let (strip, cols) = (
            &mut strips[start * depth..][..depth * width],
            width.min(n - start),
        );
        if cols < width {
            strip.fill(T::ZERO);
        }
        MatrixViewMut::packed(strip, depth, width)
            .cols(0..cols)
            .assign(b.cols(start..start + cols));
    }
}

/// Where a row of tiles goes.
struct Out<'a, U> {
    data: &'a mut [U],
    stride: usize,
    cols: usize,
    store: Store,
}

/// Multiplies `ROWS` rows of `a` by each strip. It is a function of its own so that the compiler
/// gives its loop all the registers.
#[inline(never)]
fn tiles<T: Lanes, U: Number, S: Simd, const ROWS: usize>(
    simd: S,
    out: Out<'_, U>,
    a: [&[T]; ROWS],
    strips: &[T],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (depth, width) = (a[0].len(), 2 * T::width::<S>());
            for j in (0..out.cols).step_by(width) {
                let sums = tile(
                    simd,
                    a,
                    bytemuck::cast_slice(&strips[j * depth..][..depth * width]),
                );
                // A constant length lets the usual case compile to whole vectors.
                if j + width <= out.cols {
                    for (i, sums) in sums.into_iter().enumerate() {
                        let row = &mut out.data[i * out.stride + j..][..width];
                        write::<T, U>(row, out.store, bytemuck::cast_slice(&sums));
                    }
                } else {
                    for (i, sums) in sums.into_iter().enumerate() {
                        let row = &mut out.data[i * out.stride + j..][..out.cols - j];
                        write::<T, U>(row, out.store, bytemuck::cast_slice(&sums));
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn tile<T: Lanes, S: Simd, const ROWS: usize>(
    simd: S,
    a: [&[T]; ROWS],
    strip: &[[T::Vector<S>; 2]],
) -> [[T::Vector<S>; 2]; ROWS] {
    const UNROLL: usize = 4;
    let mut sums = [[T::splat(simd, T::ZERO); 2]; ROWS];
    let (groups, rest) = strip.as_chunks::<UNROLL>();
    let mut a_groups = [&[][..]; ROWS];
    for i in 0..ROWS {
        a_groups[i] = &a[i].as_chunks::<UNROLL>().0[..groups.len()];
    }
    for g in 0..groups.len() {
        for p in 0..UNROLL {
            for i in 0..ROWS {
                add_scaled(simd, &mut sums[i], a_groups[i][g][p], groups[g][p]);
            }
        }
    }
    for (p, &b) in rest.iter().enumerate() {
        for i in 0..ROWS {
            add_scaled(simd, &mut sums[i], a[i][groups.len() * UNROLL + p], b);
        }
    }
    sums
}
