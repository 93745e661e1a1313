use csvd::rules::Rule;
use csvd::{CrossSvd, CrossSvdParams, Matrix, Method, Triplets};
use linalg_core::{Qr, Svd, product};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

pub(crate) const METHODS: [Method; 4] = [
    Method::Exact,
    Method::Track,
    Method::Running(Rule::Kaiser),
    Method::PerSample(Rule::Renormalized),
];

pub(crate) fn gaussian(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, cols, |_, _| random.sample(StandardNormal))
}

pub(crate) fn orthonormal(rows: usize, cols: usize, seed: u64) -> Matrix {
    Qr::new(gaussian(rows, cols, seed).view())
        .unwrap()
        .q()
        .clone()
}

pub(crate) fn map(a: &Matrix, f: impl Fn(f64) -> f64) -> Matrix {
    Matrix::from_fn(a.n_rows(), a.n_cols(), |i, j| f(a[(i, j)]))
}

/// Shared Gaussian factors with the given cross-covariance spectrum, plus noise.
pub(crate) fn streams(
    rows: usize,
    (m, n): (usize, usize),
    spectrum: &[f64],
    noise: f64,
    seed: u64,
) -> (Matrix, Matrix) {
    let k = spectrum.len();
    let factors = gaussian(rows, k, 10 * seed);
    let factors = Matrix::from_fn(rows, k, |i, j| factors[(i, j)] * spectrum[j].sqrt());
    let side = |cols, seed| {
        let mut side = product(factors.view(), orthonormal(cols, k, seed).t()).unwrap();
        linalg_core::axpy(
            noise,
            gaussian(rows, cols, seed + 1).as_slice(),
            side.as_mut_slice(),
        );
        side
    };
    (side(m, 10 * seed + 1), side(n, 10 * seed + 3))
}

/// The weighted cross-covariance by its two-pass definition.
pub(crate) fn direct(
    x: &Matrix,
    y: &Matrix,
    center: bool,
    standardize: bool,
    forget: f64,
) -> Matrix {
    let rows = x.n_rows();
    let weights: Vec<f64> = (0..rows)
        .map(|i| forget.powi((rows - 1 - i) as i32))
        .collect();
    let total: f64 = weights.iter().sum();
    let divisor = if center && forget == 1.0 {
        total - 1.0
    } else {
        total
    };
    let sum = |a: &[f64], b: &[f64]| (0..rows).map(|i| weights[i] * a[i] * b[i]).sum::<f64>();
    let columns = |a: &Matrix| -> Vec<Vec<f64>> {
        let prepare = |j| {
            let column: Vec<f64> = a.view().col(j).collect();
            let mean = if center {
                sum(&column, &vec![1.0; rows]) / total
            } else {
                0.0
            };
            let column: Vec<f64> = column.iter().map(|v| v - mean).collect();
            let scale = if standardize {
                (sum(&column, &column) / divisor).sqrt()
            } else {
                1.0
            };
            column.iter().map(|v| v / scale).collect()
        };
        (0..a.n_cols()).map(prepare).collect()
    };
    let (x, y) = (columns(x), columns(y));
    Matrix::from_fn(x.len(), y.len(), |i, j| sum(&x[i], &y[j]) / divisor)
}

pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    linalg_core::norm(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
}

/// The sine of the largest principal angle between two orthonormal bases.
pub(crate) fn sine(a: &Matrix, b: &Matrix) -> f64 {
    let mut outside = product(b.view(), product(b.t(), a.view()).unwrap().view()).unwrap();
    linalg_core::axpy(-1.0, a.as_slice(), outside.as_mut_slice());
    Svd::new(outside.view()).unwrap().values()[0]
}

/// The worse subspace sine, and the largest relative error in a value.
pub(crate) fn errors(found: &Triplets, truth: &Triplets) -> (f64, f64) {
    let values = found
        .values()
        .iter()
        .zip(truth.values())
        .map(|(a, b)| (a / b - 1.0).abs());
    (
        sine(found.left(), truth.left()).max(sine(found.right(), truth.right())),
        values.fold(0.0, f64::max),
    )
}

pub(crate) fn assert_orthonormal(triplets: &Triplets) {
    for vectors in [triplets.left(), triplets.right()] {
        let gram = product(vectors.t(), vectors.view()).unwrap();
        assert!(distance(gram.as_slice(), Matrix::identity(gram.n_rows()).as_slice()) < 1e-12);
    }
}

/// The values are the leading ones of `matrix`, and `matrix v = s u`.
pub(crate) fn assert_triplets_of(triplets: &Triplets, matrix: &Matrix, tolerance: f64) {
    let (values, svd) = (triplets.values(), Svd::new(matrix.view()).unwrap());
    assert!(
        distance(values, &svd.values()[..values.len()]) <= tolerance * values[0],
        "{values:?} against {:?}",
        svd.values()
    );
    let image = product(matrix.view(), triplets.right().view()).unwrap();
    let scaled = Matrix::from_fn(matrix.n_rows(), values.len(), |i, j| {
        triplets.left()[(i, j)] * values[j]
    });
    assert!(distance(image.as_slice(), scaled.as_slice()) <= tolerance * values[0]);
    assert_orthonormal(triplets);
}

pub(crate) fn feed(state: &mut CrossSvd, x: &Matrix, y: &Matrix, rows: std::ops::Range<usize>) {
    state
        .update(x.view().rows(rows.clone()), y.view().rows(rows))
        .unwrap();
}

pub(crate) fn in_batches(params: CrossSvdParams, x: &Matrix, y: &Matrix, batch: usize) -> CrossSvd {
    let mut state = params.start(x.n_cols(), y.n_cols()).unwrap();
    for start in (0..x.n_rows()).step_by(batch) {
        feed(&mut state, x, y, start..x.n_rows().min(start + batch));
    }
    state
}
