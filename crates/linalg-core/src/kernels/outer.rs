//! Products as sums of outer products, a register tile at a time.
//!
//! A block of `b` is packed into strips two vectors wide, and stays in the second-level cache. Six
//! rows of `a` stay in the first-level cache while they meet every strip, and the next six are prefetched.

use pulp::Simd;

use super::lanes::Lanes;
use super::{BLOCK_COLS, CACHE_LINE, Product, add_scaled, prefetch, write};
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
                    tiles::<T, U, S>(simd, out, a.rows(first..rows.len()), strips);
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

/// Multiplies the first rows of `a` by each strip. It is a function of its own so that the compiler
/// gives its loop all the registers.
#[inline(never)]
fn tiles<T: Lanes, U: Number, S: Simd>(
    simd: S,
    out: Out<'_, U>,
    a: MatrixView<'_, T>,
    strips: &[T],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (depth, width) = (a.n_cols(), 2 * T::width::<S>());
            // A tile at the edge repeats its last row, and does not write the copies.
            let height = a.n_rows().min(TILE_ROWS);
            let mut lines = [&[][..]; TILE_ROWS];
            for (i, line) in lines.iter_mut().enumerate() {
                [*line] = a.lines(i.min(height - 1));
            }
            for (strip, j) in (0..out.cols).step_by(width).enumerate() {
                for i in 0..TILE_ROWS {
                    let len = width + CACHE_LINE / size_of::<U>();
                    prefetch(out.data, i * out.stride + j, len);
                }
                let ahead =
                    [0, 1].map(|i| (TILE_ROWS + (2 * strip + i) % TILE_ROWS) * a.row_stride);
                let strip = bytemuck::cast_slice(&strips[j * depth..][..depth * width]);
                let sums = tile(simd, lines, strip, (a.data, ahead));
                // A constant size lets the usual case compile to whole vectors.
                if j + width <= out.cols && height == TILE_ROWS {
                    for (i, sums) in sums.into_iter().enumerate() {
                        let row = &mut out.data[i * out.stride + j..][..width];
                        write::<T, U>(row, out.store, bytemuck::cast_slice(&sums));
                    }
                } else {
                    for (i, sums) in sums.into_iter().enumerate().take(height) {
                        let row = &mut out.data[i * out.stride..][j..out.cols.min(j + width)];
                        write::<T, U>(row, out.store, bytemuck::cast_slice(&sums));
                    }
                }
            }
        },
    );
}

/// Meanwhile it prefetches the two lines of `data` that start at `ahead`.
#[inline(always)]
fn tile<T: Lanes, S: Simd>(
    simd: S,
    a: [&[T]; TILE_ROWS],
    strip: &[[T::Vector<S>; 2]],
    (data, ahead): (&[T], [usize; 2]),
) -> [[T::Vector<S>; 2]; TILE_ROWS] {
    const UNROLL: usize = 4;
    let mut sums = [[T::splat(simd, T::ZERO); 2]; TILE_ROWS];
    let (groups, rest) = strip.as_chunks::<UNROLL>();
    let mut a_groups = [&[][..]; TILE_ROWS];
    for i in 0..TILE_ROWS {
        a_groups[i] = &a[i].as_chunks::<UNROLL>().0[..groups.len()];
    }
    for g in 0..groups.len() {
        for start in ahead {
            prefetch(data, start + g * UNROLL, 1);
        }
        for p in 0..UNROLL {
            for i in 0..TILE_ROWS {
                add_scaled(simd, &mut sums[i], a_groups[i][g][p], groups[g][p]);
            }
        }
    }
    for (p, &b) in rest.iter().enumerate() {
        for i in 0..TILE_ROWS {
            add_scaled(simd, &mut sums[i], a[i][groups.len() * UNROLL + p], b);
        }
    }
    sums
}
