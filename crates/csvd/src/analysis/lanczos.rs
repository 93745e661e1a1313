//! The leading eigenvalues of a symmetric operator that has no negative ones.

use linalg_core::{Matrix, SymmetricEigen, axpy, dot, norm};
use rand::{Rng, RngExt};

use crate::Result;

/// A Ritz value, which is a lower bound of its eigenvalue, and the residual that bounds its error.
#[derive(Clone, Copy)]
pub(super) struct Ritz {
    pub(super) value: f64,
    pub(super) residual: f64,
}

/// Removes from `w` its parts along the orthonormal `basis`. Twice is enough (Parlett).
fn orthogonalize(w: &mut [f64], basis: &[Vec<f64>]) {
    for q in basis.iter().chain(basis) {
        axpy(-dot(q, w), q, w);
    }
}

/// Takes Lanczos steps until `suffices` holds of each of the `k` leading Ritz values, and gives them.
/// `k` is at most `size`.
pub(super) fn leading(
    size: usize,
    k: usize,
    random: &mut impl Rng,
    apply: impl Fn(&[f64]) -> Vec<f64>,
    suffices: impl Fn(usize, Ritz) -> bool,
) -> Result<Vec<f64>> {
    let (mut basis, mut diagonal, mut beside) = (Vec::<Vec<f64>>::new(), Vec::new(), Vec::new());
    let (mut w, mut largest, mut next_check) = (None::<Vec<f64>>, 0.0_f64, k + 4);
    loop {
        // After an invariant subspace a fresh start finds the rest, such as a repeated eigenvalue.
        let mut q = w.take().unwrap_or_else(|| {
            let mut fresh: Vec<f64> = (0..size).map(|_| random.random_range(-1.0..1.0)).collect();
            orthogonalize(&mut fresh, &basis);
            fresh
        });
        let length = norm(&q);
        q.iter_mut().for_each(|v| *v /= length);
        let mut image = apply(&q);
        largest = largest.max(norm(&image));
        diagonal.push(dot(&q, &image));
        basis.push(q);
        orthogonalize(&mut image, &basis);
        let rest = norm(&image);
        w = (rest > 1e-12 * largest).then_some(image);
        beside.push(if w.is_some() { rest } else { 0.0 });

        let steps = basis.len();
        if steps < next_check.min(size) {
            continue;
        }
        next_check = steps + (steps / 5).max(4);
        let tridiagonal = Matrix::from_fn(steps, steps, |i, j| match i.abs_diff(j) {
            0 => diagonal[i],
            1 => beside[i.min(j)],
            _ => 0.0,
        });
        let eigen = SymmetricEigen::new(tridiagonal.view())?;
        let ritz = |i: usize| Ritz {
            value: eigen.values()[i],
            residual: (beside[steps - 1] * eigen.vectors()[(steps - 1, i)]).abs(),
        };
        if steps == size || (0..k).all(|i| suffices(i, ritz(i))) {
            return Ok(eigen.values()[..k].to_vec());
        }
    }
}
