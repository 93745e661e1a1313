//! The ELM against direct solves of its normal equations.

mod data_driven;
mod fitting;
mod readouts;
mod streaming;

use elm::{Activation, HiddenLayer, Matrix};
use linalg_core::{Cholesky, product};
use rand::{RngExt, SeedableRng};

fn random(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, cols, |_, _| rng.random_range(-1.0..1.0))
}

fn data(rows: usize) -> (Matrix, Matrix) {
    let x = random(rows, 3, 1);
    let y = Matrix::from_fn(rows, 2, |i, j| 5.0 + (2.0 * x[(i, j)]).sin() * x[(i, 2)]);
    (x, y)
}

fn layer(neurons: usize) -> HiddenLayer {
    HiddenLayer::random(3, neurons, Activation::Sigmoid, 3, 0).unwrap()
}

/// Fitted values of the weighted ridge problem, with the intercept as an unpenalised column.
fn direct(
    layer: &HiddenLayer,
    x: &Matrix,
    y: &Matrix,
    weights: &[f64],
    c: f64,
    intercept: bool,
) -> Matrix {
    let (h, d) = (layer.transform(x).unwrap(), layer.n_neurons());
    let z = Matrix::from_fn(h.n_rows(), d + usize::from(intercept), |i, j| {
        if j < d { h[(i, j)] } else { 1.0 }
    });
    let weighted = Matrix::from_fn(z.n_rows(), z.n_cols(), |i, j| weights[i] * z[(i, j)]);
    let mut a = product(weighted.t(), z.view()).unwrap();
    (0..d).for_each(|i| a[(i, i)] += 1.0 / c);
    let beta = Cholesky::new(a.view())
        .unwrap()
        .solve(product(weighted.t(), y.view()).unwrap().view())
        .unwrap();
    product(z.view(), beta.view()).unwrap()
}

#[track_caller]
fn assert_close(a: &Matrix, b: &Matrix, tolerance: f64) {
    assert_eq!((a.n_rows(), a.n_cols()), (b.n_rows(), b.n_cols()));
    let gap = a
        .as_slice()
        .iter()
        .zip(b.as_slice())
        .map(|(a, b)| (a - b).abs())
        .max_by(f64::total_cmp)
        .unwrap();
    assert!(gap <= tolerance, "they differ by {gap}");
}
