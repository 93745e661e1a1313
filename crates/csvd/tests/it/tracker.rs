use csvd::{CrossSvd, CrossSvdParams, Matrix, Method};

use crate::support::*;

fn tracker() -> CrossSvdParams {
    CrossSvd::params().method(Method::Track)
}

#[test]
fn one_pass_is_close_to_exact_with_and_without_a_gap() {
    let harmonic: Vec<f64> = (1..=100).map(|i| 10.0 / f64::from(i)).collect();
    for (name, spectrum) in [("gap", &[10.0, 8.0, 6.0, 4.0, 2.0][..]), ("1/i", &harmonic)] {
        let (x, y) = streams(20_000, (512, 256), spectrum, 1.0, 1);
        for params in [tracker().modes(5), tracker().modes(5).standardize(true)] {
            let found = params.fit(&x, &y).unwrap();
            let (sine, values) = errors(&found, &params.method(Method::Exact).fit(&x, &y).unwrap());
            println!(
                "{name}: sine {sine:.4}, values {values:.4}, tail {:?}",
                found.tail_ratio()
            );
            assert!(sine < 0.05 && values < 0.02, "{name}: {sine}, {values}");
            assert!(!found.rank_looks_small() && found.squared_covariance_fractions().is_none());
            assert_orthonormal(&found);
        }
    }
}

#[test]
fn the_scale_of_a_stream_does_not_matter() {
    let (x, y) = streams(2000, (64, 48), &[5.0, 3.0, 2.0], 1.0, 2);
    let plain = tracker().fit(&x, &y).unwrap();
    for (a, b) in [
        (1e-100, 1.0),
        (1.0, 1e100),
        (1e100, 1e100),
        (1e-100, 1e-100),
        (1e100, 1e-100),
    ] {
        let scaled = tracker()
            .fit(map(&x, |v| v * a), map(&y, |v| v * b))
            .unwrap();
        let values: Vec<f64> = scaled.values().iter().map(|s| s / a / b).collect();
        assert!(distance(&values, plain.values()) < 1e-11);
        assert!(distance(scaled.left().as_slice(), plain.left().as_slice()) < 1e-11);
        assert!(distance(scaled.right().as_slice(), plain.right().as_slice()) < 1e-11);
    }
}

#[test]
fn batches_and_reads_change_no_bit() {
    let (x, y) = streams(1502, (64, 48), &[5.0, 3.0, 2.0], 1.0, 3);
    for method in &METHODS[1..] {
        let params = CrossSvd::params().method(*method).forget(0.999);
        let whole = params.fit(&x, &y).unwrap();
        // The last batch of 500 has fewer rows than there are modes.
        for batch in [1, 7, 500] {
            assert_eq!(in_batches(params, &x, &y, batch).triplets().unwrap(), whole);
        }
        let mut state = params.start(64, 48).unwrap();
        feed(&mut state, &x, &y, 0..333);
        state.triplets().unwrap();
        feed(&mut state, &x, &y, 333..1502);
        assert_eq!((state.triplets().unwrap(), state.n_rows()), (whole, 1502));
    }
}

#[test]
fn data_of_low_rank_are_tracked_exactly() {
    let (x, y) = streams(1000, (64, 48), &[5.0, 3.0, 2.0], 0.0, 4);
    for forget in [1.0, 0.99] {
        let found = tracker().forget(forget).fit(&x, &y).unwrap();
        assert_triplets_of(&found, &direct(&x, &y, true, false, forget), 1e-12);
        assert!(!found.rank_looks_small());
    }
}

#[test]
fn an_abrupt_change_is_followed_as_fast_as_by_the_exact_weighted_svd() {
    let (spectrum, shape) = ([10.0, 8.0, 6.0], (128, 96));
    let (before, after) = (
        streams(5000, shape, &spectrum, 1.0, 5),
        streams(4000, shape, &spectrum, 1.0, 6),
    );
    let truth = orthonormal(128, 3, 61);
    let mut states = [Method::Track, Method::Exact].map(|method| {
        in_batches(
            tracker().method(method).forget(0.999),
            &before.0,
            &before.1,
            5000,
        )
    });
    let mut sines = [1.0; 2];
    for start in (0..4000).step_by(100) {
        let exact_100_rows_ago = sines[1];
        sines = states.each_mut().map(|state| {
            feed(state, &after.0, &after.1, start..start + 100);
            sine(state.triplets().unwrap().left(), &truth)
        });
        println!("{} rows after the change: {sines:.3?}", start + 100);
        assert!(sines[0] < exact_100_rows_ago + 0.01);
    }
    assert!(sines[0] < 0.2);
}

#[test]
fn columns_that_switch_on_late_are_found() {
    let (x, y) = streams(6000, (100, 80), &[9.0], 1.0, 7);
    let gate = |a: &Matrix| {
        Matrix::from_fn(6000, a.n_cols(), |i, j| {
            if (i < 1000) == (j < 40) {
                a[(i, j)]
            } else {
                0.0
            }
        })
    };
    let (x, y, params) = (gate(&x), gate(&y), tracker().modes(1).center(false));
    let (sine, _) = errors(
        &params.fit(&x, &y).unwrap(),
        &params.method(Method::Exact).fit(&x, &y).unwrap(),
    );
    assert!(sine < 0.05, "{sine}");
}

#[test]
fn a_cluster_wider_than_the_working_rank_is_reported_and_a_larger_rank_resolves_it() {
    let spectrum: Vec<f64> = (0..60).map(|i| if i < 5 { 5.0 } else { 4.0 }).collect();
    let (x, y) = streams(5000, (128, 96), &spectrum, 1.0, 8);
    assert!(tracker().modes(5).fit(&x, &y).unwrap().rank_looks_small());
    let wide = tracker().modes(5).working_rank(70).fit(&x, &y).unwrap();
    let (sine, _) = errors(&wide, &CrossSvd::params().modes(5).fit(&x, &y).unwrap());
    assert!(!wide.rank_looks_small() && sine < 0.05);
}

#[test]
fn a_stuck_sensor_is_a_constant_column_once_it_is_forgotten() {
    let (x, y) = streams(20_000, (3, 2), &[2.0, 1.0], 1.0, 9);
    // One sticks on each side, so that what is left of their past would correlate for ever.
    let stuck = |a: &Matrix, level: f64| {
        Matrix::from_fn(20_000, a.n_cols(), |i, j| match j {
            0 if i >= 1000 => level,
            _ => level + a[(i, j)],
        })
    };
    let params = CrossSvd::params().modes(1).forget(0.99).standardize(true);
    let truth = (params.fit(x.view().cols(1..3), y.view().cols(1..2))).unwrap();
    for (method, batch, tolerance) in [
        (Method::Exact, 1, 1e-9),
        (Method::Exact, 500, 1e-9),
        (Method::Track, 500, 1e-9),
        (METHODS[2], 500, 0.2),
    ] {
        let state = in_batches(
            params.method(method),
            &stuck(&x, 20.1),
            &stuck(&y, -0.3),
            batch,
        );
        let found = state.triplets().unwrap();
        assert!(found.left()[(0, 0)].abs() < 1e-9, "{method:?}");
        assert!((found.values()[0] / truth.values()[0] - 1.0).abs() < tolerance);
    }
}

#[test]
fn wild_data_leave_it_finite_and_orthonormal() {
    for seed in 0..24 {
        let wild = |cols, seed| {
            map(&gaussian(400, cols, seed), |v| {
                if v.abs() < (seed % 3) as f64 {
                    0.0
                } else {
                    1e10 / v.powi(3)
                }
            })
        };
        let params = tracker()
            .forget([1.0, 0.9, 0.001][seed as usize / 8])
            .standardize(seed % 2 == 0);
        let found = params.fit(wild(50, seed), wild(40, seed + 99)).unwrap();
        assert!(found.values().iter().all(|s| s.is_finite()));
        assert_orthonormal(&found);
    }
}
