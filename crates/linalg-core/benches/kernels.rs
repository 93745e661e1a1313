//! Our product kernels beside faer's, on one thread, at the shapes that training gives them, and the
//! factorisations. An item is one floating-point operation.

use divan::Bencher;
use divan::counter::ItemsCount;
use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::traits::RealField;
use faer::{Accum, MatMut, MatRef, Par};
use linalg_core::{Cholesky, Gram, Matrix, Qr, Real, Store, Svd, SymmetricEigen, gemm};

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global().unwrap();
    divan::main();
}

fn filled<T: Real>(rows: usize, cols: usize) -> Matrix<T> {
    Matrix::from_fn(rows, cols, |i, j| {
        T::from_f64(((i * i * 31 + j * 17 + i * j) % 1009) as f64 / 1009.0 - 0.5)
    })
}

fn theirs<T: Real>(a: &Matrix<T>) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(a.as_slice(), a.n_rows(), a.n_cols())
}

/// An NCELM's step reads its hidden outputs from memory, in more tiles than a cache holds.
const STREAMED: usize = 1000;

/// The rows, depth and columns of a product.
type Shape = (usize, usize, usize);

fn product<T: Real + RealField, const OURS: bool>(
    bencher: Bencher<'_, '_>,
    (m, k, n): Shape,
    transposed: bool,
    tiles: usize,
) {
    let (a, mut dst) = (filled::<T>(m, k), Matrix::zeros(m, n));
    let b = if transposed {
        filled(n, k)
    } else {
        filled(k, n)
    };
    let all = vec![b; tiles];
    let bencher = bencher.counter(ItemsCount::new(2 * m * k * n * tiles));
    bencher.bench_local(|| {
        for b in &all {
            let (ours, faers) = match transposed {
                true => (b.t(), theirs(b).transpose()),
                false => (b.view(), theirs(b)),
            };
            if OURS {
                gemm(dst.view_mut(), Store::Replace, a.view(), ours).unwrap();
            } else {
                let dst = MatMut::from_row_major_slice_mut(dst.as_mut_slice(), m, n);
                matmul(dst, Accum::Replace, theirs(&a), faers, T::ONE, Par::Seq);
            }
        }
    });
}

/// Projections on many and on few inputs.
#[divan::bench(types = [f64, f32], consts = [true, false], args = [(2000, 784, 256), (1000, 16, 256)])]
fn outer<T: Real + RealField, const OURS: bool>(bencher: Bencher<'_, '_>, shape: Shape) {
    product::<T, OURS>(bencher, shape, false, 1);
}

/// The outputs of each tile.
#[divan::bench(types = [f64, f32], consts = [true, false], args = [(1, 200, 256), (2, 200, 256), (6, 200, 256), (26, 200, 256)], sample_count = 10)]
fn few_rows<T: Real + RealField, const OURS: bool>(bencher: Bencher<'_, '_>, shape: Shape) {
    product::<T, OURS>(bencher, shape, false, STREAMED);
}

/// `F H'` for each tile.
#[divan::bench(types = [f64, f32], consts = [true, false], args = [(2, 256, 200), (6, 256, 200), (26, 256, 200)], sample_count = 10)]
fn inner<T: Real + RealField, const OURS: bool>(bencher: Bencher<'_, '_>, shape: Shape) {
    product::<T, OURS>(bencher, shape, true, STREAMED);
}

/// Four tiles. faer sums `f32` products in `f32`, and we in `f64`.
#[divan::bench(types = [f64, f32], consts = [true, false], args = [50, 200, 1000], sample_count = 30)]
fn gram<T: Real + RealField, const OURS: bool>(bencher: Bencher<'_, '_>, n: usize) {
    let (tile, bencher) = (
        filled::<T>(n, 256),
        bencher.counter(ItemsCount::new(n * n * 1024)),
    );
    if OURS {
        let mut sum = Gram::new(n);
        bencher.bench_local(|| sum.update(&[tile.t(); 4]));
    } else {
        let (mut sum, tile) = (faer::Mat::<T>::zeros(n, n), theirs(&tile));
        bencher.bench_local(|| {
            for _ in 0..4 {
                triangular::matmul(
                    &mut sum,
                    TriangularLower,
                    Accum::Add,
                    tile,
                    Rectangular,
                    tile.transpose(),
                    Rectangular,
                    T::ONE,
                    Par::Seq,
                );
            }
        });
    }
}

#[divan::bench(args = [50, 200, 1000], sample_count = 10)]
fn cholesky(bencher: Bencher<'_, '_>, n: usize) {
    let a = linalg_core::gram(filled(n, n).view());
    bencher
        .counter(ItemsCount::new(n * n * n / 3))
        .bench_local(|| Cholesky::with_ridge(a.view(), 1.0));
}

/// What each learner does in each iteration.
#[divan::bench(args = [(50, 2), (200, 26), (500, 2), (500, 26)])]
fn solve(bencher: Bencher<'_, '_>, (n, outputs): (usize, usize)) {
    let factor = Cholesky::with_ridge(linalg_core::gram(filled(n, n).view()).view(), 1.0).unwrap();
    bencher
        .counter(ItemsCount::new(2 * n * n * outputs))
        .with_inputs(|| filled(outputs, n))
        .bench_local_refs(|rows| factor.solve_rows(rows.view_mut()));
}

#[divan::bench(args = [10, 300], sample_count = 10)]
fn eigen(bencher: Bencher<'_, '_>, n: usize) {
    let a = linalg_core::gram(filled(n, n).view());
    bencher.bench_local(|| SymmetricEigen::new(a.view()));
}

#[divan::bench(args = [10, 300], sample_count = 10)]
fn svd_and_qr(bencher: Bencher<'_, '_>, n: usize) {
    let a = filled(2 * n, n);
    bencher.bench_local(|| (Svd::new(a.view()), Qr::new(a.view())));
}
