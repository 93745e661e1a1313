//! Other libraries' matrices give what our own do.

use elm::{AsMatrix, Elm, Linfa, LinfaError, Matrix, MatrixView};
use linfa::prelude::*;
use ndarray::{Array2, ShapeBuilder, s};

/// Exact in `f32` too.
fn entry(i: usize, j: usize) -> f64 {
    ((i * 7 + j * j * 3 + i * j) % 16) as f64 / 4.0
}

fn read(matrix: impl AsMatrix) -> Matrix {
    matrix.as_matrix().unwrap().view().to_matrix()
}

#[test]
fn every_layout_is_read_as_the_same_numbers() {
    let expected = Matrix::from_fn(5, 3, entry);
    let rows = Vec::from_iter(expected.iter_rows().map(<[f64]>::to_vec));
    let narrow = expected.view().convert::<f32>();
    // Backwards, and at every other column.
    let spaced = Array2::from_shape_fn((5, 6), |(i, j)| entry(4 - i, j / 2));
    let faer = faer::Mat::from_fn(3, 5, |j, i| entry(i, j) as f32);
    let wider = nalgebra::DMatrix::from_fn(7, 4, entry);
    let found = [
        read(&rows),
        read(Vec::from_iter(expected.iter_rows())),
        read(narrow.view()),
        read(MatrixView::from_col_major(expected.t().convert::<f32>().as_slice(), 5, 3).unwrap()),
        read(Array2::from_shape_fn((5, 3), |(i, j)| entry(i, j))),
        read(Array2::from_shape_fn((5, 3).f(), |(i, j)| entry(i, j))),
        read(Array2::from_shape_fn((5, 3).f(), |(i, j)| {
            entry(i, j) as f32
        })),
        read(spaced.slice(s![..;-1, ..;2])),
        read(faer.transpose()),
        read(wider.view((0, 0), (5, 3))),
        read(Array2::from(expected.clone())),
        read(faer::Mat::from(expected.clone())),
        read(nalgebra::DMatrix::from(expected.clone())),
    ];
    for (at, found) in found.iter().enumerate() {
        assert_eq!(found, &expected, "{at}");
    }
    assert_eq!(read([1.0f32, 2.0]), read(ndarray::array![1.0, 2.0]));
    assert_eq!(read([1.0, 2.0]).n_rows(), 2);
}

#[test]
fn contiguous_numbers_are_not_copied() {
    let array = Array2::<f64>::zeros((5, 3).f());
    assert!(std::ptr::eq(
        &array.as_matrix().unwrap().view()[(4, 1)],
        &array[(4, 1)]
    ));
}

#[test]
fn a_short_row_is_named() {
    let error = Elm::params().fit(vec![vec![1.0, 2.0], vec![1.0]], [1.0, 2.0]);
    assert_eq!(
        error.unwrap_err().to_string(),
        "row 1 has 1 numbers, and row 0 has 2"
    );
}

#[test]
fn linfa_gets_the_model_of_a_direct_fit_with_its_weights() -> Result<(), LinfaError> {
    let x = linfa_ndarray::Array2::from_shape_fn((40, 3), |(i, j)| entry(i, j) as f32);
    let y = x.column(0).mapv(f32::sin);
    let weights = Vec::from_iter((0..40).map(|i| f64::from(i % 3)));
    let params = Elm::params().neurons(20).regressor();
    let direct = params.fit_weighted(&x, &y, Some(&weights))?.predict(&x)?;

    let dataset = Dataset::new(x, y).with_weights(weights.iter().map(|&it| it as f32).collect());
    let predicted = Linfa(params).fit(&dataset)?.predict(&dataset);
    assert_eq!(
        predicted.to_vec(),
        direct.view().convert::<f32>().into_vec()
    );
    Ok(())
}
