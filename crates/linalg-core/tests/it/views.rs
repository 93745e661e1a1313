use linalg_core::{Block, Error, Matrix, MatrixView, Moments, norm};

#[test]
fn both_layouts_give_the_same_entries() {
    let by_rows = MatrixView::from_row_major(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3).unwrap();
    let by_cols = MatrixView::from_col_major(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0], 2, 3).unwrap();
    for view in [by_rows, by_cols] {
        assert_eq!(
            view.cols(1..3).rows(1..2).to_matrix().as_slice(),
            [5.0, 6.0]
        );
        assert_eq!(
            view.select_rows(&[1, 0]).as_slice(),
            [4.0, 5.0, 6.0, 1.0, 2.0, 3.0]
        );
        assert_eq!(view.rows(2..2).to_matrix().n_rows(), 0);
    }
}

#[test]
fn bad_input_is_named() {
    assert!(matches!(
        Matrix::from_vec(vec![1.0], usize::MAX, 2),
        Err(Error::Length { .. })
    ));
    let x = MatrixView::from_col_major(&[1.0, 2.0, f64::NAN, 4.0], 2, 2).unwrap();
    let y = MatrixView::from_col(&[1.0, 2.0]);
    assert_eq!(
        Block::new(x, y).unwrap_err().to_string(),
        "x, row 0, column 1: NaN is not a finite number"
    );
    assert!(matches!(
        Block::new(y, y).unwrap().weighted(&[1.0, -1.0]),
        Err(Error::Weight { row: 1, .. })
    ));
}

#[test]
fn moments_survive_a_large_offset() {
    let mut moments = Moments::new(1);
    moments
        .update(MatrixView::from_col(&[1e9 + 1.0, 1e9 + 2.0]))
        .unwrap();
    moments.update(MatrixView::from_col(&[1e9 + 3.0])).unwrap();
    assert_eq!(
        (moments.mean(), moments.squares()),
        (&[1e9 + 2.0][..], &[2.0][..])
    );
}

#[test]
fn norm_survives_extreme_scales() {
    for scale in [1e-200, 1.0, 1e200] {
        assert!((norm(&[3.0 * scale, 4.0 * scale]) / scale - 5.0).abs() < 1e-14);
    }
}

#[cfg(feature = "serde")]
#[test]
fn loading_validates() {
    let matrix = crate::random(2, 3, 0);
    assert_eq!(
        serde_json::from_str::<Matrix>(&serde_json::to_string(&matrix).unwrap()).unwrap(),
        matrix
    );
    assert!(
        serde_json::from_str::<Matrix>(r#"{"rows":4000000000,"cols":9,"data":[1.0]}"#).is_err()
    );
}
