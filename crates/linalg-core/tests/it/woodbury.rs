use linalg_core::{Cholesky, Matrix, MatrixView, Woodbury, rank_one_solve};

use crate::{assert_close, plain_product, positive_definite, random};

fn plus_gram(a: &Matrix, scale: f64, rows: &Matrix) -> Cholesky {
    let gram = plain_product(rows.t(), rows.view());
    Cholesky::new(
        Matrix::from_fn(a.n_rows(), a.n_cols(), |i, j| {
            a[(i, j)] + scale * gram[(i, j)]
        })
        .view(),
    )
    .unwrap()
}

#[test]
fn rank_one_solve_matches_a_direct_solve() {
    let (a, g, b) = (positive_definite(9, 1), random(1, 9, 2), random(9, 1, 3));
    let factor = Cholesky::new(a.view()).unwrap();
    let (x0, z) = (
        factor.solve(b.view()).unwrap(),
        factor.solve(g.t()).unwrap(),
    );
    let mut x = Matrix::zeros(9, 1);
    for mu in [0.0, 3.0, -0.1] {
        rank_one_solve(
            x0.as_slice(),
            z.as_slice(),
            g.as_slice(),
            mu,
            x.as_mut_slice(),
        )
        .unwrap();
        assert_close(&x, &plus_gram(&a, mu, &g).solve(b.view()).unwrap(), 1e-13);
    }
    assert!(
        rank_one_solve(
            x0.as_slice(),
            z.as_slice(),
            g.as_slice(),
            -1e6,
            x.as_mut_slice()
        )
        .is_err()
    );
}

#[test]
fn updates_and_downdates_match_a_direct_inverse() {
    let a = positive_definite(12, 1);
    for rank in [0, 1, 4, 20] {
        let rows = random(rank, 12, 2);
        let mut kept = Woodbury::new(&Cholesky::new(a.view()).unwrap());
        kept.update(rows.view()).unwrap();
        assert_close(kept.inverse(), &plus_gram(&a, 1.0, &rows).inverse(), 1e-13);
        kept.downdate(rows.view()).unwrap();
        assert_close(
            kept.inverse(),
            &Cholesky::new(a.view()).unwrap().inverse(),
            1e-12,
        );
    }
}

#[test]
fn a_failed_change_changes_nothing() {
    let mut kept = Woodbury::new(&Cholesky::new(Matrix::identity(2).view()).unwrap());
    assert!(kept.downdate(MatrixView::from_row(&[2.0, 0.0])).is_err());
    assert!(kept.update(MatrixView::from_row(&[f64::NAN, 0.0])).is_err());
    assert!(kept.forget(0.0).is_err());
    assert_eq!(kept.inverse(), &Matrix::identity(2));
}
