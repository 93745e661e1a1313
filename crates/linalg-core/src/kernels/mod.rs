//! The matrix product kernels.
//!
//! Training is almost all Gram matrices and products with a few rows. `inner` and `few_rows` are
//! faster than faer on the latter; `outer` is as fast on the rest, and can sum `f32` products in
//! `f64`. `benches/kernels.rs` measures them. They are safe code over pulp's runtime dispatch.
//!
//! Each entry of a result is summed in an order that depends only on the shapes and the CPU.

mod few_rows;
mod inner;
pub(crate) mod lanes;
mod outer;

use pulp::{Arch, Simd, WithSimd};

use crate::{MatrixView, MatrixViewMut, Number};
use lanes::Lanes;

/// The width of a block of the right factor that stays in the second-level cache.
pub(crate) const BLOCK_COLS: usize = 128;

const CACHE_LINE: usize = 64;

/// One product `a b`, stored in a destination of the same or a wider type.
pub(crate) struct Product<'a, T, U> {
    pub dst: MatrixViewMut<'a, U>,
    pub store: Store,
    pub a: MatrixView<'a, T>,
    pub b: MatrixView<'a, T>,
    /// Entries above the diagonal may be left out.
    pub lower: bool,
}

impl<T: Lanes, U: Number> Product<'_, T, U> {
    pub(crate) fn run(mut self) {
        if self.a.n_cols() == 0 && self.store == Store::Replace {
            (0..self.dst.n_rows()).for_each(|i| self.dst.row_mut(i).fill(U::ZERO));
        } else if self.a.n_cols() > 0 && self.dst.n_rows() > 0 && self.dst.n_cols() > 0 {
            Arch::new().dispatch(self);
        }
    }
}

impl<T: Lanes, U: Number> WithSimd for Product<'_, T, U> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (m, n) = (self.dst.n_rows(), self.dst.n_cols());
        let adjacent = self.a.row_slice(0).is_some() && self.b.t().row_slice(0).is_some();
        // Packing a transposed factor pays only if it is then used many times.
        if adjacent && (n <= 4 || (m.min(n) <= 32 && self.a.n_cols() >= 64)) {
            inner::multiply(simd, self);
        } else if m <= few_rows::MOST_ROWS
            && self.a.row_slice(0).is_some()
            && self.b.col_stride == 1
            && n >= 4 * T::width::<S>()
        {
            few_rows::multiply(simd, self);
        } else {
            outer::multiply(simd, self);
        }
    }
}

/// Starts to fetch `len` entries of `data` from `start`, which may be out of range.
#[inline(always)]
fn prefetch<T>(data: &[T], start: usize, len: usize) {
    for line in (0..len).step_by(CACHE_LINE / size_of::<T>()) {
        prefetch_index::prefetch_index(data, start + line);
    }
}

/// `sums += factor * b`.
#[inline(always)]
fn add_scaled<T: Lanes, S: Simd, const N: usize>(
    simd: S,
    sums: &mut [T::Vector<S>; N],
    factor: T,
    b: [T::Vector<S>; N],
) {
    let factor = T::splat(simd, factor);
    for j in 0..N {
        sums[j] = T::mul_add(simd, factor, b[j], sums[j]);
    }
}

/// Writes the first of the finished `sums` over all of `dst`.
#[inline(always)]
fn write<T: Number, U: Number>(dst: &mut [U], store: Store, sums: &[T]) {
    match store {
        Store::Replace => combine(dst, sums, |_, sum| sum),
        Store::Add => combine(dst, sums, |old, sum| old + sum),
        Store::Subtract => combine(dst, sums, |old, sum| old - sum),
    }
}

#[inline(always)]
fn combine<T: Number, U: Number>(dst: &mut [U], sums: &[T], op: impl Fn(U, U) -> U) {
    for (dst, sum) in dst.iter_mut().zip(sums) {
        *dst = op(*dst, U::from_f64(sum.to_f64()));
    }
}

/// What a product does to its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    /// `dst = a b`
    Replace,
    /// `dst += a b`
    Add,
    /// `dst -= a b`
    Subtract,
}
