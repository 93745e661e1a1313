//! Each operation against plain loops or a direct solve.

mod factorisations;
mod parallel;
mod products;
mod sorting;
mod views;
mod woodbury;

use linalg_core::{Matrix, MatrixView};
use rand::{RngExt, SeedableRng};

fn random(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, cols, |_, _| rng.random_range(-1.0..1.0))
}

fn plain_product(a: MatrixView<'_>, b: MatrixView<'_>) -> Matrix {
    Matrix::from_fn(a.n_rows(), b.n_cols(), |i, j| {
        a.row(i).zip(b.col(j)).map(|(a, b)| a * b).sum()
    })
}

fn positive_definite(n: usize, seed: u64) -> Matrix {
    let x = random(3 * n, n, seed);
    plain_product(x.t(), x.view())
}

#[track_caller]
fn assert_close(a: &Matrix, b: &Matrix, tolerance: f64) {
    assert_eq!((a.n_rows(), a.n_cols()), (b.n_rows(), b.n_cols()));
    for (a, b) in a.as_slice().iter().zip(b.as_slice()) {
        assert!((a - b).abs() <= tolerance, "{a} against {b}");
    }
}
