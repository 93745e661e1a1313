use csvd::{CrossSvd, CrossSvdParams, Matrix, MatrixView, Method, Route};
use linalg_core::{norm, product};

use crate::support::*;

fn exact() -> CrossSvdParams {
    CrossSvd::params().method(Method::Exact)
}

#[test]
fn every_setting_matches_the_definition_on_every_exact_route() {
    let routes = [
        (Method::Exact, 9000, (7, 5), Route::Dense),
        (Method::Track, 700, (40, 9), Route::Tracked),
        (
            Method::Running(csvd::rules::Rule::Kaiser),
            20,
            (1500, 30),
            Route::Rows,
        ),
    ];
    for (method, rows, shape, route) in routes {
        let (x, y) = streams(rows, shape, &[5.0, 2.0, 1.0], 1.0, 1);
        let (x, y) = (map(&x, |v| v + 3.0), map(&y, |v| 2.0 * v - 1.0));
        for setting in 0..8 {
            let (center, standardize, forget) = (
                setting & 1 == 0,
                setting & 2 != 0,
                if setting < 4 { 1.0 } else { 0.99 },
            );
            let params = CrossSvd::params()
                .method(method)
                .center(center)
                .standardize(standardize)
                .forget(forget);
            let matrix = direct(&x, &y, center, standardize, forget);
            for batch in [7, rows] {
                let found = in_batches(params, &x, &y, batch).triplets().unwrap();
                assert_eq!((found.route(), found.n_rows()), (route, rows as u64));
                assert_triplets_of(&found, &matrix, 1e-11);
                let fraction = (found.values()[0] / norm(matrix.as_slice())).powi(2);
                assert!(
                    (found.squared_covariance_fractions().unwrap()[0] - fraction).abs() < 1e-11
                );
            }
        }
    }
}

#[test]
fn two_states_of_100_000_rows_merge_to_one_pass() {
    let (x, y) = streams(200_000, (4, 3), &[3.0, 1.0], 1.0, 2);
    for params in [exact(), exact().standardize(true).forget(0.99999)] {
        let (mut early, mut late) = (params.start(4, 3).unwrap(), params.start(4, 3).unwrap());
        early.merge(&late).unwrap();
        feed(&mut early, &x, &y, 0..100_000);
        feed(&mut late, &x, &y, 100_000..200_000);
        early.merge(&late).unwrap();
        let (sine, values) = errors(&early.triplets().unwrap(), &params.fit(&x, &y).unwrap());
        assert!(sine < 1e-10 && values < 1e-10);
    }
}

#[test]
fn shards_merge_whichever_exact_route_each_is_on() {
    let (x, y) = streams(130, (25_000, 41), &[9.0, 4.0, 1.0], 0.1, 3);
    let truth = exact().fit(&x, &y).unwrap();
    for cuts in [[0, 10, 20, 130], [0, 100, 110, 130]] {
        let mut all = exact().start(25_000, 41).unwrap();
        for cut in cuts.windows(2) {
            let mut shard = exact().start(25_000, 41).unwrap();
            feed(&mut shard, &x, &y, cut[0]..cut[1]);
            all.merge(&shard).unwrap();
        }
        let (sine, values) = errors(&all.triplets().unwrap(), &truth);
        assert!(sine < 1e-10 && values < 1e-10);
    }
}

#[test]
fn a_large_offset_costs_no_more_than_the_rounding_of_the_cells() {
    let (x, y) = streams(5000, (6, 5), &[5.0, 2.0, 1.0], 1.0, 4);
    let (far_x, far_y) = (map(&x, |v| v + 1e8), map(&y, |v| v - 1e8));
    let found = in_batches(exact(), &far_x, &far_y, 999).triplets().unwrap();
    assert_triplets_of(&found, &direct(&x, &y, true, false, 1.0), 1e-8);
}

#[test]
fn few_rows_of_50_000_columns_are_exact_without_the_matrix() {
    let (x, y) = streams(200, (50_000, 50_000), &[900.0, 400.0, 100.0], 0.1, 5);
    let found = CrossSvd::params().fit(&x, &y).unwrap();
    assert_eq!(found.route(), Route::Rows);
    // The cross-covariance times V is X' (centred scores of y) / 199, and likewise for U.
    for (rows, scores, vectors) in [
        (&x, found.transform_y(&y), found.left()),
        (&y, found.transform_x(&x), found.right()),
    ] {
        let image = map(&product(rows.t(), scores.unwrap().view()).unwrap(), |v| {
            v / 199.0
        });
        let scaled = Matrix::from_fn(50_000, 3, |i, j| vectors[(i, j)] * found.values()[j]);
        assert!(distance(image.as_slice(), scaled.as_slice()) < 1e-9);
    }
    assert!(
        found
            .squared_covariance_fractions()
            .unwrap()
            .iter()
            .sum::<f64>()
            > 0.99
    );
}

#[test]
fn auto_follows_the_shapes() {
    let route = |rows, shape| {
        let (x, y) = streams(rows, shape, &[1.0], 1.0, 6);
        in_batches(CrossSvd::params(), &x, &y, 100)
            .triplets()
            .unwrap()
            .route()
    };
    assert_eq!(route(300, (30, 20)), Route::Dense);
    assert_eq!(route(50, (1200, 1000)), Route::Rows);
    assert_eq!(route(50, (600, 400)), Route::Rows);
    assert_eq!(route(300, (600, 400)), Route::Dense);
    assert_eq!(route(1100, (2100, 2100)), Route::Tracked);
}

#[test]
fn auto_reads_wide_rows_again_until_they_are_exact() {
    // Weak modes beside much noise, and no modes at all: the tracker alone is far off on both.
    let plain = CrossSvd::params();
    for (spectrum, params) in [
        (&[4.0, 3.0, 2.0][..], plain),
        (&[0.0], plain.standardize(true).forget(0.999)),
    ] {
        let (x, y) = streams(600, (1100, 1000), spectrum, 1.0, 9);
        let x = map(&x, |v| v + 50.0);
        // A live stream tracks from a million entries, which keeps this quick.
        let analysis = |params| csvd::Analysis::new(params).lean().live(true);
        let found = analysis(params).fit(&x, &y).unwrap();
        let truth = analysis(params.method(Method::Exact)).fit(&x, &y).unwrap();
        let (sine, values) = errors(&found, &truth);
        assert_eq!(found.route(), Route::Iterated);
        assert!(sine < 1e-3 && values < 1e-9, "{sine}, {values}");
        assert_orthonormal(&found);
    }
}

#[test]
fn scores_covary_by_the_singular_values_and_signs_are_canonical() {
    let (x, y) = streams(300, (8, 6), &[5.0, 2.0, 1.0], 1.0, 7);
    let x = map(&x, |v| 7.0 * v + 100.0);
    let found = exact().standardize(true).fit(&x, &y).unwrap();
    let covariance = product(
        found.transform_x(&x).unwrap().t(),
        found.transform_y(&y).unwrap().view(),
    )
    .unwrap();
    let expected = Matrix::from_fn(3, 3, |i, j| {
        if i == j {
            299.0 * found.values()[i]
        } else {
            0.0
        }
    });
    assert!(distance(covariance.as_slice(), expected.as_slice()) < 1e-9);
    for j in 0..3 {
        assert!(
            found
                .left()
                .view()
                .col(j)
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))
                .unwrap()
                > 0.0
        );
    }
}

#[test]
fn layout_and_thread_count_change_no_bit() {
    let (x, y) = streams(9000, (200, 60), &[5.0, 2.0, 1.0], 1.0, 8);
    let by_columns = x.t().to_matrix();
    let by_columns = MatrixView::from_col_major(by_columns.as_slice(), 9000, 200).unwrap();
    for method in [Method::Exact, Method::Track] {
        let fit = |threads, x| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| CrossSvd::params().method(method).fit(x, &y).unwrap())
        };
        assert_eq!(fit(1, x.view()), fit(3, by_columns));
    }
}

#[test]
fn a_state_without_its_rows_carries_on_exactly() {
    let (x, y) = streams(90, (300, 200), &[9.0, 4.0, 1.0], 1.0, 10);
    let x = Matrix::from_fn(90, 300, |i, j| if j == 0 { 0.1 } else { 50.0 + x[(i, j)] });
    for (center, standardize, forget) in
        [(true, false, 1.0), (false, true, 0.97), (true, true, 0.5)]
    {
        let params = exact()
            .center(center)
            .standardize(standardize)
            .forget(forget);
        let mut state = params.start(300, 200).unwrap();
        for rows in [0..3, 3..85, 85..90] {
            feed(&mut state, &x, &y, rows);
            state = state.without_rows().unwrap();
        }
        let (found, truth) = (state.triplets().unwrap(), params.fit(&x, &y).unwrap());
        let (sine, values) = errors(&found, &truth);
        assert!(sine < 1e-9 && values < 1e-9, "{forget}: {sine}, {values}");
        assert!(distance(found.x_mean(), truth.x_mean()) < 1e-9);
    }
}
