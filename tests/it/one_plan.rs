//! A fit follows one plan, whatever its solver, the unit of its weights and the shape of its groups.

use ferrelm::Folds;
use ferrelm::learn::{Parts, Solver};
use ferrelm::table::{ColumnOptions, Input};

use crate::support::{csv, disagreement, drawn, fast, fit, normal, numbers, scores, with};

/// `y` is `a`, and a step in `b`, with noise of 0.3. `key` gives each row a further cell.
fn stepped(seed: u64, n: usize, key: impl Fn(usize) -> f64) -> Input {
    let rows = drawn(seed, n, |i, rng| {
        let [a, b, noise] = [(); 3].map(|()| normal(rng));
        format!(
            "{a},{b},{},{}",
            key(i),
            a + 3.0 * f64::from(b > 0.0) + 0.3 * noise
        )
    });
    csv("a,b,key,y", &rows)
}

#[test]
fn how_the_ncelm_is_solved_does_not_change_what_the_model_is() {
    let table = stepped(0, 600, |_| 1.0);
    let plain = fit(fast(), table.clone());
    for same in [
        fast().max_iter(1000),
        fast().diagnose(true),
        fast().solver(Solver::Accelerated),
    ] {
        assert_eq!(disagreement(&plain, &fit(same, table.clone()), &table), 0.0);
    }
    assert!(fit(fast().tol(1e-6), table).predictor().choices().rules > 0);
}

#[test]
fn only_a_solve_that_has_a_share_can_fall_short() {
    let missed = |parts| {
        fit(
            fast().parts(parts).max_iter(1).tol(1e-14),
            stepped(0, 600, |_| 1.0),
        )
        .missed_tolerance()
    };
    assert_eq!([Parts::Rules, Parts::Smooth].map(missed), [false, true]);
}

#[test]
fn the_unit_of_the_weights_does_not_matter() {
    for learner in [fast(), fast().neurons(20), fast().resumable(true)] {
        let rmse = |unit: f64| {
            let params = with(learner.clone()).columns(ColumnOptions::new().weight("key"));
            let fit = params.fit(stepped(0, 300, |i| unit * (1 + i % 3) as f64));
            scores(fit.unwrap().model(), stepped(1, 1000, |_| 1.0)).rmse()
        };
        let [plain, others @ ..] = [1.0, 1e-90, 1e-9, 1e13, 1e99].map(rmse);
        assert!(
            others.iter().all(|rmse| (rmse / plain - 1.0).abs() < 0.02),
            "{plain}, {others:?}"
        );
    }
}

fn keyed() -> [ColumnOptions; 2] {
    [
        ColumnOptions::new().group("key"),
        ColumnOptions::new().time("key").ignore(["key"]),
    ]
}

#[test]
fn a_lopsided_split_is_refused_or_leaves_the_model_sound() {
    let fit = |columns: &ColumnOptions, key: &dyn Fn(usize) -> bool| {
        let params = with(fast()).columns(columns.clone());
        params
            .fit(stepped(0, 1000, |i| key(i).into()))
            .map(|fit| fit.into_model())
    };
    for columns in &keyed() {
        for key in [&|i| i < 2, &|i| i >= 2] as [&dyn Fn(usize) -> bool; 2] {
            let error = fit(columns, key).unwrap_err();
            assert!(error.to_string().contains("nearly all share"), "{error}");
        }
        // Of the two folds by group, one would train on a tenth of the rows.
        let model = fit(columns, &|i| i >= 900).unwrap();
        assert!(scores(&model, stepped(1, 1000, |_| 1.0)).rmse() < 0.5);
    }
}

#[test]
fn a_fold_of_one_group_or_one_time_can_be_fitted() {
    for (columns, (keys, folds)) in keyed().into_iter().zip([(2, 2), (8, 5)]) {
        let table = stepped(0, 800, |i| (i % keys) as f64);
        let found = with(fast())
            .columns(columns)
            .cross_validate(table, Folds::new(folds));
        assert!(numbers(found.unwrap().metrics()).r2() > 0.85);
    }
}
