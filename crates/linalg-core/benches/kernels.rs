//! The product kernels at the shapes that training gives them. An item is one floating-point operation.

use divan::Bencher;
use divan::counter::ItemsCount;
use linalg_core::{Cholesky, Gram, Matrix, Real, Store, add_product, gemm};

fn main() {
    divan::main();
}

fn filled<T: Real>(rows: usize, cols: usize) -> Matrix<T> {
    Matrix::from_fn(rows, cols, |i, j| {
        T::from_f64(((i * 31 + j * 17) % 101) as f64 / 101.0 - 0.5)
    })
}

/// Projections on many and on few inputs, and the outputs of a tile for many and for two classes.
#[divan::bench(types = [f64, f32], args = [(2000, 784, 256), (1000, 16, 256), (26, 200, 256), (2, 200, 256)])]
fn product<T: Real>(bencher: Bencher<'_, '_>, (m, k, n): (usize, usize, usize)) {
    let (a, b, mut dst) = (filled::<T>(m, k), filled(k, n), Matrix::zeros(m, n));
    bencher
        .counter(ItemsCount::new(2 * m * k * n))
        .bench_local(|| gemm(dst.view_mut(), Store::Replace, a.view(), b.view()));
}

/// `F H'` for one tile.
#[divan::bench(types = [f64, f32], args = [2, 6, 26])]
fn correlations<T: Real>(bencher: Bencher<'_, '_>, outputs: usize) {
    let (f, h, mut dst) = (
        filled::<T>(outputs, 256),
        filled(200, 256),
        Matrix::zeros(outputs, 200),
    );
    bencher
        .counter(ItemsCount::new(2 * outputs * 256 * 200))
        .bench_local(|| add_product(dst.view_mut(), f.view(), h.t()));
}

/// Four tiles, on all threads.
#[divan::bench(types = [f64, f32], args = [50, 200, 1000, 2000])]
fn gram<T: Real>(bencher: Bencher<'_, '_>, n: usize) {
    let (tile, mut sum) = (filled::<T>(n, 256), Gram::new(n));
    bencher
        .counter(ItemsCount::new(n * n * 1024))
        .bench_local(|| sum.update(&[tile.t(); 4]));
}

#[divan::bench(args = [200, 1000, 2000], sample_count = 10)]
fn cholesky(bencher: Bencher<'_, '_>, n: usize) {
    let a = linalg_core::gram(filled(n, n).view());
    bencher
        .counter(ItemsCount::new(n * n * n / 3))
        .bench_local(|| Cholesky::with_ridge(a.view(), 1.0));
}

/// What each learner does in each iteration.
#[divan::bench(args = [(200, 26), (500, 2), (500, 26)])]
fn solve(bencher: Bencher<'_, '_>, (n, outputs): (usize, usize)) {
    let factor = Cholesky::with_ridge(linalg_core::gram(filled(n, n).view()).view(), 1.0).unwrap();
    bencher
        .counter(ItemsCount::new(2 * n * n * outputs))
        .with_inputs(|| filled(outputs, n))
        .bench_local_refs(|rows| factor.solve_rows(rows.view_mut()));
}
