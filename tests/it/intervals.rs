//! Intervals and cross-validation tell the truth about new rows.

use ferrelm::Folds;
use ferrelm::learn::Loss;
use rand::RngExt;

use crate::support::{csv, drawn, fast, fit, normal, numbers, scores, with};

/// The ratio of the error that `cv` promises to that on `new` rows, and their coverage.
fn promise_and_coverage(header: &str, old: &[String], new: &[String]) -> (f64, f64) {
    let promised = with(fast())
        .cross_validate(csv(header, old), Folds::new(5))
        .unwrap();
    let found = scores(&fit(fast(), csv(header, old)), csv(header, new));
    (
        numbers(promised.metrics()).rmse() / found.rmse(),
        found.coverage(),
    )
}

#[test]
fn copies_stay_on_one_side_of_every_split() {
    let rows = drawn(0, 2400, |_, rng| {
        let [a, b, c, noise] = [(); 4].map(|()| normal(rng));
        format!("{a:.3},{b:.3},{},{:.3}", c > 0.0, a + b + noise)
    });
    let (old, new) = rows.split_at(400);
    let mut draws = crate::support::rng(1);
    let resampled = Vec::from_iter((0..3200).map(|_| old[draws.random_range(0..400)].clone()));
    for copied in [[old, &old[..200]].concat(), [old; 4].concat(), resampled] {
        let (promise, coverage) = promise_and_coverage("a,b,c,y", &copied, new);
        assert!(promise > 0.88 && coverage > 0.84, "{promise} {coverage}");
    }
}

#[test]
fn coarse_copies_may_recur_and_still_leave_scores_and_intervals_true() {
    let rows = drawn(0, 2500, |_, rng| {
        let [a, b, c, noise] = [(); 4].map(|()| (20.0 * normal(rng)).round());
        format!("{a},{b},{c},{}.5", a + b + noise)
    });
    let (old, new) = rows.split_at(500);
    let model = fit(fast(), csv("a,b,c,y", &[old, old].concat()));
    let (found, members) = (
        scores(&model, csv("a,b,c,y", new)),
        model.predictor().ensemble(),
    );
    let promises = members.iter().filter_map(|it| it.held_out_loss);
    let least = promises.min_by(f64::total_cmp).unwrap();
    assert!(
        least > 0.8 * found.rmse() && found.coverage() > 0.84,
        "{least} {found:?}"
    );
}

#[test]
fn rows_that_agree_by_chance_are_not_copies() {
    // Each cell of the grid has a value of its own, so only its other rows can tell it.
    for (sides, n) in [([6, 6, 6], 900), ([150, 1, 1], 1500)] {
        let rows = drawn(0, 2 * n, |_, rng| {
            let [a, b, c] = sides.map(|side| rng.random_range(0..side));
            format!(
                "k{a},k{b},k{c},{}",
                f64::from(a * 36 + b * 6 + c).powi(2).sin()
            )
        });
        let found = with(fast())
            .cross_validate(csv("a,b,c,y", &rows[..n]), Folds::new(5))
            .unwrap();
        assert!(found.metrics().score() > 0.6, "{}", found.metrics().score());
    }
}

#[test]
fn a_new_patient_gets_a_wide_interval_and_a_known_one_a_narrow() {
    let mut traits = [0.0; 3];
    let rows = drawn(1, 4000, |i, rng| {
        if i % 10 == 0 {
            traits = [(); 3].map(|()| normal(rng));
        }
        format!(
            "P{},{},{},{}",
            i / 10,
            traits[0],
            traits[1],
            traits[0] + 2.0 * traits[2] + 0.3 * normal(rng)
        )
    });
    let visits = |keep: fn(usize) -> bool| {
        csv(
            "patient,a,b,y",
            &Vec::from_iter((0..4000).filter(|&i| keep(i)).map(|i| rows[i].clone())),
        )
    };
    let model = fit(fast(), visits(|i| i < 1500 && i % 10 < 8));
    let (known, new) = (
        scores(&model, visits(|i| i < 1500 && i % 10 >= 8)),
        scores(&model, visits(|i| i >= 1500)),
    );
    assert!(
        [known.coverage(), new.coverage()]
            .iter()
            .all(|it| (0.82..0.97).contains(it)),
        "{} {}",
        known.coverage(),
        new.coverage()
    );
    assert!(3.0 * known.targets()[0].interval_width() < new.targets()[0].interval_width());
}

#[test]
fn a_share_of_a_skewed_amount_is_covered() {
    for seed in 0..4 {
        let rows = drawn(seed, 3000, |_, rng| {
            let amount = (3.0 + 1.5 * normal(rng)).exp();
            format!(
                "{amount:.2},{},{}",
                normal(rng),
                amount * (0.2 + 0.004 * normal(rng))
            )
        });
        let model = fit(fast(), csv("amount,a,y", &rows[..1000]));
        assert!(
            scores(&model, csv("amount,a,y", &rows[1000..])).coverage() > 0.82,
            "{seed}"
        );
    }
}

#[test]
fn the_zeros_of_slow_items_are_not_the_quantiles_of_a_best_seller() {
    let rows = drawn(0, 1500, |_, rng| {
        let (item, chance) = if rng.random_bool(0.06) {
            ("staple", 0.06)
        } else {
            ("slow", 0.0003)
        };
        format!(
            "{item},{}",
            (0..1000).filter(|_| rng.random_bool(chance)).count()
        )
    });
    let model = fit(fast().loss(Loss::Poisson), csv("item,y", &rows));
    let found = model
        .predict_quantiles(
            csv("item", &["staple".into(), "slow".into()]),
            &[0.25, 0.5, 0.75],
        )
        .unwrap();
    // The binomial's quartiles.
    for (bound, expected) in found.bounds().iter().zip([55.0, 60.0, 65.0]) {
        assert!((bound[(0, 0)] - expected).abs() <= 4.0, "{bound:?}");
    }
    assert_eq!(found.bounds()[1][(1, 0)], 0.0);
}

#[test]
fn a_level_is_reached_or_refused() {
    let table = |seed, n| {
        csv(
            "a,y",
            &drawn(seed, n, |_, rng| {
                let a = normal(rng);
                format!("{a},{}", a + normal(rng))
            }),
        )
    };
    for params in [fast(), fast().resumable(true)] {
        let (mut covered, mut all) = (0, 0);
        for seed in 0..8 {
            let model = fit(params.clone(), table(seed, 110));
            assert!(
                model
                    .predict_interval(table(9, 1), 0.999)
                    .unwrap_err()
                    .to_string()
                    .contains("too few")
            );
            assert!(model.predict_quantiles(table(9, 1), &[0.001]).is_err());
            let found = model.predict_interval(table(9, 1000), 0.99).unwrap();
            let mut rng = crate::support::rng(9);
            for (low, high) in found.bounds()[0]
                .as_slice()
                .iter()
                .zip(found.bounds()[1].as_slice())
            {
                let y = normal(&mut rng) + normal(&mut rng);
                (covered, all) = (covered + usize::from((low..=high).contains(&&y)), all + 1);
            }
        }
        assert!(covered as f64 > 0.98 * all as f64, "{covered} of {all}");
    }
    // With too few rows for the usual interval, the other scores are still given.
    let found = scores(&fit(fast(), table(0, 6)), table(1, 50));
    assert!(found.coverage().is_nan() && found.rmse() < 10.0);
}
