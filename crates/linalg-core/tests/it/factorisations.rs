use linalg_core::{Cholesky, Error, Matrix, Qr, Svd, SymmetricEigen};

use crate::{assert_close, plain_product, positive_definite, random};

fn scale_columns(a: &Matrix, by: &[f64]) -> Matrix {
    Matrix::from_fn(a.n_rows(), a.n_cols(), |i, j| a[(i, j)] * by[j])
}

#[track_caller]
fn assert_orthonormal(q: &Matrix) {
    assert_close(
        &plain_product(q.t(), q.view()),
        &Matrix::identity(q.n_cols()),
        1e-12,
    );
}

/// Tall, wide, zero, of rank two, and with zero and repeated columns.
fn awkward_matrices() -> Vec<Matrix> {
    let x = random(90, 40, 7);
    let holes = Matrix::from_fn(90, 40, |i, j| if j % 7 == 0 { 0.0 } else { x[(i, j / 2)] });
    let low_rank = plain_product(random(60, 2, 3).view(), random(2, 30, 4).view());
    vec![
        random(30, 7, 1),
        random(5, 11, 2),
        Matrix::zeros(6, 4),
        low_rank,
        holes,
        Matrix::zeros(0, 3),
    ]
}

#[test]
fn cholesky_solves_and_inverts() {
    for n in [1, 7, 150] {
        let (a, x) = (positive_definite(n, 1), random(n, 3, 2));
        let factor = Cholesky::new(a.view()).unwrap();
        assert_close(
            &factor
                .solve(plain_product(a.view(), x.view()).view())
                .unwrap(),
            &x,
            1e-10,
        );
        assert_close(
            &plain_product(
                factor.inverse().view(),
                plain_product(a.view(), x.view()).view(),
            ),
            &x,
            1e-10,
        );
    }
}

#[test]
fn cholesky_refuses_what_is_not_positive_definite() {
    for entries in [
        [1.0, 2.0, 2.0, 1.0],
        [1.0, f64::NAN, f64::NAN, 1.0],
        [0.0; 4],
    ] {
        let a = Matrix::from_vec(entries.to_vec(), 2, 2).unwrap();
        assert!(matches!(
            Cholesky::new(a.view()),
            Err(Error::NotPositiveDefinite)
        ));
    }
}

#[test]
fn eigenvectors_rebuild_the_matrix() {
    for x in awkward_matrices() {
        let a = plain_product(x.t(), x.view());
        let eigen = SymmetricEigen::new(a.view()).unwrap();
        assert!(eigen.values().is_sorted_by(|a, b| a >= b));
        assert_orthonormal(eigen.vectors());
        assert_close(
            &plain_product(
                scale_columns(eigen.vectors(), eigen.values()).view(),
                eigen.vectors().t(),
            ),
            &a,
            1e-10,
        );
    }
}

#[test]
fn singular_triplets_rebuild_the_matrix_at_any_scale() {
    for (a, scale) in awkward_matrices()
        .iter()
        .flat_map(|a| [(a, 1.0), (a, 1e200), (a, 1e-200)])
    {
        let svd = Svd::new(scale_columns(a, &[scale; 40]).view()).unwrap();
        let values: Vec<f64> = svd.values().iter().map(|s| s / scale).collect();
        assert!(values.is_sorted_by(|a, b| a >= b));
        assert_orthonormal(svd.u());
        assert_orthonormal(svd.v());
        assert_close(
            &plain_product(scale_columns(svd.u(), &values).view(), svd.v().t()),
            a,
            1e-12,
        );
    }
}

#[test]
fn qr_rebuilds_the_matrix() {
    for a in awkward_matrices() {
        let qr = Qr::new(a.view()).unwrap();
        assert_orthonormal(qr.q());
        assert_close(&plain_product(qr.q().view(), qr.r().view()), &a, 1e-12);
    }
}
