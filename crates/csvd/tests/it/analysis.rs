//! The analysis, against its definitions.

use csvd::{
    Analysis, Caution, CrossSvd, CrossSvdParams, Error, Matrix, Method, Rotation, Route, Triplets,
};
use linalg_core::{Qr, Svd, product};

use crate::support::{METHODS, assert_triplets_of, direct, distance, gaussian, map, streams};

fn modes(k: usize) -> CrossSvdParams {
    CrossSvd::params().modes(k)
}

fn sample(rows: usize, shape: (usize, usize)) -> (Matrix, Matrix) {
    let (x, y) = streams(rows, shape, &[6.0, 3.0, 1.5], 1.0, 3);
    let spread = |a: &Matrix| {
        Matrix::from_fn(rows, a.n_cols(), |i, j| {
            40.0 + a[(i, j)] * (1 + j % 3) as f64
        })
    };
    (spread(&x), spread(&y))
}

fn correlations(a: &Matrix, b: &Matrix) -> Matrix {
    direct(a, b, true, true, 1.0)
}

#[track_caller]
fn assert_near(a: &Matrix, b: &Matrix, tolerance: f64) {
    let gap = distance(a.as_slice(), b.as_slice());
    assert!(gap <= tolerance, "{gap}");
}

fn scores(found: &Triplets, x: &Matrix, y: &Matrix) -> (Matrix, Matrix) {
    (found.transform_x(x).unwrap(), found.transform_y(y).unwrap())
}

fn streamed(analysis: &Analysis, x: &Matrix, y: &Matrix, batch: usize) -> csvd::Result<CrossSvd> {
    let mut state = analysis.start(x.n_cols(), y.n_cols())?;
    for start in (0..x.n_rows()).step_by(batch) {
        let rows = start..x.n_rows().min(start + batch);
        state.update(x.view().rows(rows.clone()), y.view().rows(rows))?;
    }
    Ok(state)
}

/// What is left of `a` by least squares on the columns of `design`.
fn residuals(a: &Matrix, design: &Matrix) -> Matrix {
    let q = Qr::new(design.view()).unwrap().q().clone();
    let fitted = product(q.view(), product(q.t(), a.view()).unwrap().view()).unwrap();
    Matrix::from_fn(a.n_rows(), a.n_cols(), |i, j| a[(i, j)] - fitted[(i, j)])
}

#[test]
fn patterns_are_the_correlations_with_the_scores() {
    for (rows, shape) in [(5000, (9, 6)), (40, (300, 200)), (300, (1100, 5))] {
        let (x, y) = sample(rows, shape);
        let plain = Analysis::new(modes(3));
        let weights: Vec<f64> = (0..shape.0).map(|j| (j % 4) as f64).collect();
        for analysis in [
            plain.clone(),
            plain.clone().whiten(0.5).pca(4).x_weights(weights),
            Analysis::new(modes(3).standardize(true)).rotate(Rotation::Varimax),
        ] {
            let in_one_pass = streamed(&analysis, &x, &y, 97).unwrap().triplets();
            for found in [in_one_pass.unwrap(), analysis.lean().fit(&x, &y).unwrap()] {
                let (sx, sy) = scores(&found, &x, &y);
                assert_near(found.x_homogeneous().unwrap(), &correlations(&x, &sx), 1e-9);
                assert_near(
                    found.x_heterogeneous().unwrap(),
                    &correlations(&x, &sy),
                    1e-9,
                );
                assert_near(found.y_homogeneous().unwrap(), &correlations(&y, &sy), 1e-9);
                assert_near(
                    found.y_heterogeneous().unwrap(),
                    &correlations(&y, &sx),
                    1e-9,
                );
                let both = correlations(&sx, &sy);
                let diagonal = [0, 1, 2].map(|j| both[(j, j)]);
                assert!(distance(found.score_correlations().unwrap(), &diagonal) < 1e-9);
                let values =
                    Matrix::from_fn(3, 3, |i, j| if i == j { found.values()[i] } else { 0.0 });
                assert_near(&direct(&sx, &sy, true, false, 1.0), &values, 1e-9);
            }
        }
    }
}

#[test]
fn correlations_fade_with_the_rows() {
    let (x, y) = sample(900, (5, 4));
    let analysis = Analysis::new(modes(2).forget(0.99));
    let in_one_pass = streamed(&analysis, &x, &y, 300).unwrap().triplets();
    for found in [in_one_pass.unwrap(), analysis.lean().fit(&x, &y).unwrap()] {
        let expected = direct(&x, &found.transform_y(&y).unwrap(), true, true, 0.99);
        assert_near(found.x_heterogeneous().unwrap(), &expected, 1e-9);
    }
}

#[test]
fn weights_multiply_the_standardised_columns_on_every_route() {
    let cases = METHODS.map(|method| (method, 4000, (6, 4)));
    for (method, rows, shape) in cases.into_iter().chain([(Method::Auto, 30, (1500, 200))]) {
        let (x, y) = sample(rows, shape);
        let [wx, wy] =
            [shape.0, shape.1].map(|n| Vec::from_iter((0..n).map(|j| 0.5 * (j % 4) as f64)));
        for standardize in [false, true] {
            let params = modes(1)
                .method(method)
                .standardize(standardize)
                .learning_rate(0.002);
            let analysis = Analysis::new(params)
                .x_weights(wx.clone())
                .y_weights(wy.clone());
            let found = streamed(&analysis, &x, &y, 500)
                .unwrap()
                .triplets()
                .unwrap();
            let plain = direct(&x, &y, true, standardize, 1.0);
            let matrix = Matrix::from_fn(shape.0, shape.1, |i, j| wx[i] * plain[(i, j)] * wy[j]);
            assert_triplets_of(
                &found,
                &matrix,
                if found.route() == Route::Rule {
                    0.2
                } else {
                    1e-10
                },
            );
        }
    }
}

#[test]
fn full_whitening_gives_the_canonical_correlations_in_any_units() {
    let (x, y) = sample(300, (7, 5));
    let ones = Matrix::from_fn(300, 1, |_, _| 1.0);
    let basis = |a: &Matrix| Qr::new(residuals(a, &ones).view()).unwrap().q().clone();
    let cosines = Svd::new(product(basis(&x).t(), basis(&y).view()).unwrap().view()).unwrap();
    // A repeated column and a constant one add nothing.
    let units = Matrix::from_fn(300, 9, |i, j| {
        if j == 8 {
            3.0
        } else {
            x[(i, j % 7)] * 1e3_f64.powi(j as i32 - 4)
        }
    });
    for x in [x, units] {
        let found = Analysis::new(modes(3)).whiten(1.0).fit(&x, &y).unwrap();
        assert!(distance(found.values(), &cosines.values()[..3]) < 1e-10);
        assert!(distance(found.score_correlations().unwrap(), found.values()) < 1e-10);
        let along = [(&x, found.left()), (&y, found.right())]
            .map(|(a, w)| product(a.view(), w.view()).unwrap());
        assert!((correlations(&along[0], &along[1])[(1, 1)] - found.values()[1]).abs() < 1e-8);
        assert_eq!(found.cautions(), []);
    }
    let (x, y) = sample(20, (150, 120));
    let saturated = Analysis::new(modes(2))
        .whiten(1.0)
        .permutations(19)
        .fit(&x, &y)
        .unwrap();
    assert_eq!(
        saturated.cautions()[0],
        Caution::Saturated {
            components: 38,
            rows: 19
        }
    );
    assert_eq!(saturated.p_values().unwrap(), [1.0, 1.0]);
}

#[test]
fn varimax_keeps_the_modes_sum_and_no_turn_improves_it() {
    let (x, y) = sample(200, (12, 9));
    let plain = Analysis::new(modes(3));
    let before = plain.fit(&x, &y).unwrap();
    let after = plain.rotate(Rotation::Varimax).fit(&x, &y).unwrap();
    let loadings = |found: &Triplets, side: &Matrix| {
        Matrix::from_fn(side.n_rows(), 3, |i, j| {
            side[(i, j)] * found.values()[j].sqrt()
        })
    };
    let sum = |found: &Triplets| {
        product(
            loadings(found, found.left()).view(),
            loadings(found, found.right()).t(),
        )
        .unwrap()
    };
    assert_near(&sum(&before), &sum(&after), 1e-10);
    assert!(after.values().is_sorted_by(|a, b| a >= b));

    let mut stacked = loadings(&after, after.left());
    stacked
        .append_rows(loadings(&after, after.right()).view())
        .unwrap();
    let criterion = |a: &Matrix| -> f64 {
        let squares = Matrix::from_fn(21, 3, |i, j| {
            (a[(i, j)] / linalg_core::norm(a.row(i))).powi(2)
        });
        (0..3)
            .map(|j| direct(&squares, &squares, true, false, 1.0)[(j, j)])
            .sum()
    };
    for (seed, size) in (0..200).zip([1e-3, 1.0].into_iter().cycle()) {
        let noise = gaussian(3, 3, seed);
        let near = Matrix::from_fn(3, 3, |i, j| {
            f64::from(u8::from(i == j)) + size * noise[(i, j)]
        });
        let turned = product(stacked.view(), Qr::new(near.view()).unwrap().q().view()).unwrap();
        assert!(criterion(&turned) <= criterion(&stacked) + 1e-13);
    }
}

#[test]
fn trend_and_cycle_are_least_squares_at_the_rows_own_positions() {
    let (x, y) = sample(100, (5, 4));
    let drift = |a: &Matrix| {
        Matrix::from_fn(100, a.n_cols(), |t, j| {
            a[(t, j)] + (t * j) as f64 + (t % 12).pow(2) as f64
        })
    };
    let (mut x, y) = (drift(&x), drift(&y));
    (0..100).for_each(|t| x[(t, 4)] = 0.1 * t as f64 + 7.0);
    let whole = x.clone();
    x[(17, 1)] = f64::NAN;
    let kept: Vec<usize> = (0..98).filter(|&t| t != 17).collect();
    let later: Vec<usize> = kept.iter().map(|t| t + 2).collect();
    let design = Matrix::from_fn(97, 13, |i, j| {
        if j == 12 {
            kept[i] as f64
        } else {
            f64::from(u8::from(kept[i] % 12 == j))
        }
    });
    let rx = residuals(&x.view().cols(0..4).select_rows(&kept), &design);
    let ry = residuals(&y.view().select_rows(&later), &design);

    let analysis = Analysis::new(modes(4).standardize(true))
        .drop_missing(true)
        .detrend(true)
        .period(12)
        .lag(2);
    let found = analysis.fit(&x, &y).unwrap();
    let expected = Svd::new(correlations(&rx, &ry).view()).unwrap();
    assert!(distance(found.values(), expected.values()) < 1e-10);

    // With every mode, the prediction is the regression on all of x, and the baseline at the later row.
    let predicted = found.predict(&whole, 0).unwrap();
    let missed = Matrix::from_fn(97, 4, |i, j| y[(later[i], j)] - predicted[(kept[i], j)]);
    assert_near(&missed, &residuals(&ry, &rx), 1e-8);
    let tail = found.predict(whole.view().rows(50..100), 50).unwrap();
    assert_near(&tail, &predicted.view().rows(50..100).to_matrix(), 1e-10);
    assert!(matches!(
        analysis.start(5, 4),
        Err(Error::NeedsRows("detrend"))
    ));
}

#[test]
fn a_scan_gives_each_lags_own_values() {
    let (x, y) = sample(80, (5, 4));
    let found = Analysis::new(modes(2)).lags(-3..=4).fit(&x, &y).unwrap();
    assert_eq!(found.lags().unwrap().len(), 8);
    for (lag, values) in found.lags().unwrap() {
        let (early, late) = (
            0..80 - lag.unsigned_abs() as usize,
            lag.unsigned_abs() as usize..80,
        );
        let (of_x, of_y) = if *lag < 0 {
            (late, early)
        } else {
            (early, late)
        };
        let matrix = direct(
            &x.view().rows(of_x).to_matrix(),
            &y.view().rows(of_y).to_matrix(),
            true,
            false,
            1.0,
        );
        assert!(distance(values, &Svd::new(matrix.view()).unwrap().values()[..2]) < 1e-10);
    }
    assert!(
        Analysis::new(modes(2))
            .lags(0..=i32::MAX)
            .fit(&x, &y)
            .is_err()
    );
}

#[test]
fn empty_columns_keep_their_place_however_the_rows_come() {
    let (x, y) = sample(60, (5, 4));
    let mut holed = Matrix::from_fn(60, 6, |i, j| if j == 0 { f64::NAN } else { x[(i, j - 1)] });
    let strict = Analysis::new(modes(2));
    let found = streamed(&strict, &holed, &y, 7)
        .unwrap()
        .triplets()
        .unwrap();
    assert_eq!(
        (found.x_left_out(), found.left().row(0)),
        (&[0][..], &[0.0; 2][..])
    );
    let plain = modes(2).fit(&x, &y).unwrap();
    assert_near(
        &found.transform_x(&holed).unwrap(),
        &plain.transform_x(&x).unwrap(),
        1e-10,
    );

    // A sensor that starts late is not an empty column.
    (0..21).for_each(|i| holed[(i, 3)] = f64::NAN);
    assert!(streamed(&strict, &holed, &y, 7).is_err() && strict.fit(&holed, &y).is_err());
    let (lenient, rest) = (
        strict.drop_missing(true),
        modes(2)
            .fit(x.view().rows(21..60), y.view().rows(21..60))
            .unwrap(),
    );
    let shard = |rows: std::ops::Range<usize>| {
        streamed(
            &lenient,
            &holed.view().rows(rows.clone()).to_matrix(),
            &y.view().rows(rows).to_matrix(),
            99,
        )
        .unwrap()
    };
    let (mut forwards, mut backwards) = (shard(0..10), shard(10..60));
    forwards.merge(&shard(10..60)).unwrap();
    backwards.merge(&shard(0..10)).unwrap();
    let batched = [1, 7, 60].map(|batch| streamed(&lenient, &holed, &y, batch).unwrap());
    for state in batched.into_iter().chain([forwards, backwards]) {
        assert_eq!((state.n_rows(), state.n_dropped()), (39, 21));
        assert!(distance(state.triplets().unwrap().values(), rest.values()) < 1e-10);
    }
}

#[test]
fn a_fill_value_is_told_from_an_ordinary_one() {
    let (x, y) = sample(600, (5, 4));
    let mut x = Matrix::from_fn(600, 5, |i, j| {
        if j == 4 {
            (4 * i) as f64 - 1099.0
        } else {
            x[(i, j)]
        }
    });
    // One that fills its column, as on land, is only a constant.
    (0..600).for_each(|i| x[(i, 0)] = -999.0);
    let (analysis, clean) = (Analysis::new(modes(1)), x);
    assert!(analysis.fit(&clean, &y).is_ok());
    for (row, col, code) in [(5, 1, -999.0), (400, 2, f64::from(9.96921e36_f32))] {
        let mut x = clean.clone();
        x[(row, col)] = code;
        let in_one_pass = streamed(&analysis, &x, &y, 10).unwrap().triplets();
        for refused in [in_one_pass, analysis.fit(&x, &y)] {
            let Err(Error::FillValue {
                in_y,
                col: at,
                value,
            }) = refused
            else {
                panic!("{refused:?}")
            };
            assert_eq!((in_y, at, value), (false, col, code));
        }
        assert!(analysis.clone().keep_fill_values(true).fit(&x, &y).is_ok());
    }
}

#[test]
fn the_rank_counts_the_rows_that_are_free() {
    let (x, y) = sample(50, (300, 200));
    let (x, plain) = (map(&x, |v| v + 1e6), Analysis::new(modes(60)));
    assert_eq!(plain.fit(&x, &y).unwrap().rank(), 49);
    assert_eq!(
        plain.detrend(true).period(4).fit(&x, &y).unwrap().rank(),
        45
    );
}

#[test]
fn constant_sides_give_zeros_under_every_setting() {
    let (flat, y) = (Matrix::from_fn(30, 4, |_, _| 2.5), gaussian(30, 3, 1));
    for whiten in [0.0, 0.5, 1.0] {
        let analysis = Analysis::new(modes(2))
            .whiten(whiten)
            .rotate(Rotation::Varimax)
            .permutations(9);
        for analysis in [analysis.clone(), analysis.detrend(true)] {
            let found = analysis.fit(&flat, &y).unwrap();
            assert_eq!((found.values(), found.rank()), (&[0.0; 2][..], 0));
            assert_eq!(
                (
                    found.score_correlations().unwrap(),
                    found.p_values().unwrap()
                ),
                (&[0.0; 2][..], &[1.0; 2][..])
            );
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn an_analysis_survives_saving() {
    let (x, y) = sample(60, (5, 4));
    let analysis = Analysis::new(modes(2))
        .whiten(0.3)
        .rotate(Rotation::Varimax)
        .y_weights([1.0, 2.0, 0.0, 1.0]);
    let state = streamed(&analysis, &x, &y, 60).unwrap();
    let loaded: CrossSvd = serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap();
    assert_eq!(loaded.triplets().unwrap(), state.triplets().unwrap());
    let found = analysis
        .detrend(true)
        .permutations(9)
        .lags(0..=1)
        .fit(&x, &y)
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Triplets>(&serde_json::to_string(&found).unwrap()).unwrap(),
        found
    );
}
