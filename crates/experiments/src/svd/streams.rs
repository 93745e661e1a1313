//! Synthetic streams: shared Gaussian factors plus unit noise.

use csvd::Matrix;
use linalg_core::{Qr, Store, Svd, gemm, product};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::Result;

/// An endless source of paired rows with a known cross-covariance.
#[derive(Debug)]
pub struct Streams {
    roots: Vec<f64>,
    /// Orthonormal loadings of each side: the shared factors' first, then the unshared ones'.
    loadings: [Matrix; 2],
    random: ChaCha8Rng,
}

fn gaussian(rows: usize, cols: usize, random: &mut ChaCha8Rng) -> Matrix {
    Matrix::from_fn(rows, cols, |_, _| random.sample(StandardNormal))
}

impl Streams {
    /// Streams of these widths whose cross-covariance has the singular values `spectrum`.
    /// Each side also gets `unshared` factors of its own, of variance 20.
    pub fn new(widths: [usize; 2], spectrum: &[f64], unshared: usize, seed: u64) -> Result<Self> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let [x, y] = widths
            .map(|width| Qr::new(gaussian(width, spectrum.len() + unshared, &mut random).view()));
        Ok(Self {
            roots: spectrum.iter().map(|s| s.sqrt()).collect(),
            loadings: [x?.q().clone(), y?.q().clone()],
            random,
        })
    }

    /// The first `k` true left vectors.
    pub fn left(&self, k: usize) -> Matrix {
        self.loadings[0].view().cols(0..k).to_matrix()
    }

    /// The next rows of x and y.
    pub fn draw(&mut self, rows: usize) -> Result<(Matrix, Matrix)> {
        let shared = gaussian(rows, self.roots.len(), &mut self.random);
        let mut side = |loadings: &Matrix| -> Result<Matrix> {
            let factors =
                Matrix::from_fn(rows, loadings.n_cols(), |i, j| match self.roots.get(j) {
                    Some(root) => root * shared[(i, j)],
                    None => 20f64.sqrt() * self.random.sample::<f64, _>(StandardNormal),
                });
            let mut side = gaussian(rows, loadings.n_rows(), &mut self.random);
            gemm(side.view_mut(), Store::Add, factors.view(), loadings.t())?;
            Ok(side)
        };
        Ok((side(&self.loadings[0])?, side(&self.loadings[1])?))
    }
}

/// The sine of the largest principal angle between the spans of two sets of orthonormal columns.
pub fn subspace_sine(a: &Matrix, b: &Matrix) -> Result<f64> {
    let mut outside = a.clone();
    gemm(
        outside.view_mut(),
        Store::Subtract,
        b.view(),
        product(b.t(), a.view())?.view(),
    )?;
    Ok(Svd::new(outside.view())?.values()[0])
}
