use csvd::{CrossSvd, Error, Matrix, Method};

use crate::support::*;

#[test]
fn a_bad_batch_is_named_and_changes_nothing() {
    let (x, y) = streams(600, (40, 30), &[5.0, 3.0, 2.0], 0.3, 1);
    for (method, seen) in METHODS
        .into_iter()
        .flat_map(|method| [(method, 10), (method, 200)])
    {
        let mut state = CrossSvd::params().method(method).start(40, 30).unwrap();
        feed(&mut state, &x, &y, 0..seen);
        let before = state.triplets().unwrap();
        for (row, value, message) in [
            (
                3,
                f64::NAN,
                "y, row 3, column 2: NaN is not a finite number",
            ),
            (
                599,
                f64::INFINITY,
                "y, row 599, column 2: inf is not a finite number",
            ),
            (
                300,
                1e200,
                "the values are too large to multiply; scale them to below 1e150",
            ),
        ] {
            let mut bad = y.clone();
            bad[(row, 2)] = value;
            assert_eq!(state.update(&x, &bad).unwrap_err().to_string(), message);
        }
        let short = state.update(&x, y.view().rows(0..599)).unwrap_err();
        assert_eq!(short.to_string(), "rows of y: expected 600, found 599");
        assert!(state.update(&y, &x).is_err() && before.transform_x(&y).is_err());
        feed(&mut state, &x, &y, 0..0);
        assert_eq!(state.triplets().unwrap(), before);
    }
}

#[test]
fn bad_settings_are_refused() {
    let params = CrossSvd::params();
    let message = params.modes(4).start(9, 3).unwrap_err().to_string();
    assert_eq!(
        message,
        "cannot find 4 modes: x has 9 columns and y has 3, so there are at most 3"
    );
    for bad in [
        params.modes(0),
        params.forget(0.0),
        params.forget(f64::NAN),
        params.working_rank(2),
        params.learning_rate(-1.0),
    ] {
        assert!(matches!(bad.start(9, 9), Err(Error::Parameter { .. })));
    }
    assert!(params.start(0, 3).is_err());
    assert!(matches!(
        params.start(2, 2).unwrap().triplets(),
        Err(Error::NoRows)
    ));
    assert!(matches!(
        params.method(METHODS[2]).start(50_000, 50_000),
        Err(Error::TooLarge { .. })
    ));
}

#[test]
fn only_like_exact_states_merge() {
    let start = |params: csvd::CrossSvdParams| params.start(3, 3).unwrap();
    let (exact, tracked) = (CrossSvd::params(), CrossSvd::params().method(Method::Track));
    assert!(matches!(
        start(exact).merge(&start(exact.center(false))),
        Err(Error::Merge(_))
    ));
    assert!(matches!(
        start(tracked).merge(&start(tracked)),
        Err(Error::Merge(_))
    ));
    assert!(start(exact).merge(&exact.start(3, 4).unwrap()).is_err());
}

#[test]
fn streams_without_variation_have_zero_values() {
    for method in METHODS {
        for (rows, level, standardize) in [
            (300, 0.0, false),
            (300, 0.1, true),
            (1, 0.1, false),
            (2, 0.0, true),
        ] {
            let x = Matrix::from_fn(rows, 40, |_, _| level);
            let found = CrossSvd::params()
                .method(method)
                .standardize(standardize)
                .fit(&x, gaussian(rows, 30, 1))
                .unwrap();
            assert_eq!(found.values(), [0.0; 3]);
            assert_orthonormal(&found);
        }
    }
}

#[test]
fn a_constant_column_gets_no_loading() {
    let (x, y) = streams(500, (40, 30), &[5.0, 3.0, 2.0], 0.3, 2);
    let padded = Matrix::from_fn(500, 41, |i, j| if j == 0 { 0.1 } else { x[(i, j - 1)] });
    let plain = CrossSvd::params().standardize(true).fit(&x, &y).unwrap();
    for (method, tolerance) in [(Method::Exact, 1e-12), (Method::Track, 1e-3)] {
        let found = CrossSvd::params()
            .method(method)
            .standardize(true)
            .fit(&padded, &y)
            .unwrap();
        assert!(linalg_core::norm(found.left().row(0)) < 1e-12);
        assert!(distance(found.values(), plain.values()) < tolerance * plain.values()[0]);
    }
}
