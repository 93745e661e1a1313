//! The ensemble against direct dense solves of Eq. 10.

mod fixed_point;
mod theory;
mod ways;

use linalg_core::{Cholesky, gram, product};
use ncelm::{Activation, HiddenLayer, Matrix, Ncelm, NcelmParams, one_hot};

const C: f64 = 2.0;

/// Three classes with curved boundaries.
fn data(rows: usize) -> (Matrix, Matrix) {
    let x = Matrix::from_fn(rows, 4, |i, j| {
        1.5 * ((i * i % 1009 + 1) as f64 * (j as f64 + 1.37)).sin()
    });
    let labels: Vec<_> = x
        .iter_rows()
        .map(|p| usize::from(p[0] * p[1] > 0.2) + usize::from(p[2] > p[3].abs()))
        .collect();
    (x, one_hot(&labels, 3).unwrap())
}

fn layers() -> Vec<HiddenLayer> {
    (0..4)
        .map(|s| HiddenLayer::random(4, 12 + 3 * s, Activation::Sigmoid, 5, s as u64).unwrap())
        .collect()
}

fn params() -> NcelmParams {
    Ncelm::params().layers(layers()).c(C).intercept(false)
}

/// The ensemble output after one application of Eq. 10 to the output `f`, by dense solves.
fn dense_map(x: &Matrix, y: &Matrix, f: &Matrix, lambda: f64) -> Matrix {
    let mut next = Matrix::zeros(y.n_rows(), y.n_cols());
    for h in layers().iter().map(|layer| layer.transform(x).unwrap()) {
        let (hh, hf, hy) = (
            gram(h.view()),
            product(h.t(), f.view()).unwrap(),
            product(h.t(), y.view()).unwrap(),
        );
        for j in 0..y.n_cols() {
            let a = Matrix::from_fn(h.n_cols(), h.n_cols(), |p, q| {
                hh[(p, q)] + lambda / C * hf[(p, j)] * hf[(q, j)]
            });
            let beta = Cholesky::with_ridge(a.view(), 1.0 / C)
                .unwrap()
                .solve(hy.view().cols(j..j + 1))
                .unwrap();
            let output = product(h.view(), beta.view()).unwrap();
            (0..y.n_rows()).for_each(|i| next[(i, j)] += output[(i, 0)] / 4.0);
        }
    }
    next
}

fn distance(a: &Matrix, b: &Matrix) -> f64 {
    assert_eq!((a.n_rows(), a.n_cols()), (b.n_rows(), b.n_cols()));
    a.as_slice()
        .iter()
        .zip(b.as_slice())
        .map(|(a, b)| (a - b).abs())
        .max_by(f64::total_cmp)
        .unwrap()
}
