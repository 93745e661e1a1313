//! Tables on which a default fit can go far wrong, each with its right answer.

use ferrelm::learn::{Loss, Params};
use ferrelm::table::{ColumnOptions, Input, Task};
use ferrelm::{Folds, Model};
use rand::RngExt;

use crate::support::{csv, date, drawn, fast, fit, normal, numbers, rng, scores, text_of, with};

/// `y` is 50 plus `a` plus `b`, with noise of 0.3, unless `slip` gives a row another.
fn plane(seed: u64, n: usize, slip: impl Fn(usize) -> Option<f64>) -> Input {
    let rows = drawn(seed, n, |i, rng| {
        let [a, b, noise] = [(); 3].map(|()| normal(rng));
        format!("{a},{b},{}", slip(i).unwrap_or(50.0 + a + b + 0.3 * noise))
    });
    csv("a,b,y", &rows)
}

fn mean_prediction(model: &Model, table: Input, output: usize) -> f64 {
    let predictions = model.predict(table).unwrap();
    predictions.values().view().col(output).sum::<f64>() / predictions.values().n_rows() as f64
}

#[test]
fn later_times_level_off_and_keep_their_season() {
    for (seed, n, is_date) in [
        (0, 800, true),
        (1, 1200, true),
        (2, 300, true),
        (3, 800, false),
    ] {
        let mut level = 0.0;
        let rows = drawn(seed, n + 400, |i, rng| {
            level = 0.97 * level + normal(rng);
            let (x, time) = (
                normal(rng),
                if is_date { date(i) } else { format!("{i}.5") },
            );
            format!("{time},{x},{}", 2.0 * x + level)
        });
        let later = fit(fast(), csv("t,x,y", &rows[..n]))
            .evaluate(csv("t,x,y", &rows[n..]))
            .unwrap();
        let [ours, mean] =
            [later.metrics(), later.baseline().unwrap()].map(|it| numbers(it).rmse());
        // The level has a deviation of 4.1, and may have ended two of them from its mean.
        assert!(ours < 2.5 * mean, "{seed}: {ours} against {mean}");
    }
    let rows = drawn(0, 1500, |i, rng| {
        format!(
            "{},{}",
            date(i),
            i as f64 / 1000.0 + 5.0 * (i as f64 / 58.13).sin() + 0.3 * normal(rng)
        )
    });
    let model = fit(fast(), csv("t,y", &rows[..1100]));
    assert!(scores(&model, csv("t,y", &rows[1100..])).r2() > 0.9);
}

#[test]
fn rare_events_keep_their_rate_on_new_rows() {
    for (seed, events) in [(0, 3), (1, 8), (2, 20)] {
        let table = |seed| {
            csv(
                "a,b,y",
                &drawn(seed, 8000, |i, rng| {
                    format!("{},{},{}", normal(rng), normal(rng), u8::from(i < events))
                }),
            )
        };
        for (params, output) in [(fast().loss(Loss::Poisson), 0), (fast(), 1)] {
            let total =
                8000.0 * mean_prediction(&fit(params, table(seed)), table(seed + 10), output);
            assert!(
                (0.6..1.6).contains(&(total / events as f64)),
                "{total} for {events}"
            );
        }
    }
}

#[test]
fn tweedie_totals_add_up_even_with_an_exposure_near_zero() {
    let table = |seed, first_years: f64| {
        let rows = drawn(seed, 3000, |i, rng| {
            let (a, years) = (rng.random_range(0.0..3.0), rng.random_range(0.1..1.0));
            let amount = -500.0
                * (1.0 + a)
                * rng.random::<f64>().ln()
                * f64::from(rng.random_bool(0.12 * years));
            if i == 0 {
                format!("{a},{first_years},1000")
            } else {
                format!("{a},{years},{}", amount + 0.0)
            }
        });
        csv("a,years,y", &rows)
    };
    for (seed, first_years) in [(0, 1.0), (1, 1e-3), (2, 1e-12)] {
        let options =
            with(fast().loss(Loss::Tweedie)).columns(ColumnOptions::new().exposure("years"));
        let model = options.fit(table(seed, first_years)).unwrap().into_model();
        let [own, new] = [table(seed, first_years), table(9, 1.0)]
            .map(|rows| scores(&model, rows).targets()[0].clone());
        assert!((own.predicted_mean() / own.actual_mean() - 1.0).abs() < 1e-4);
        assert!((new.predicted_mean() / own.actual_mean() - 1.0).abs() < 0.1);
    }
}

#[test]
fn a_few_mistyped_targets_are_left_out_of_the_model_and_its_baseline() {
    for slips in [&[999_999.0][..], &[-400.0], &[1e300], &[5e4, -3e5, 7e3]] {
        for params in [fast(), fast().resumable(true)] {
            let fit = with(params)
                .fit(plane(0, 500, |i| slips.get(i).copied()))
                .unwrap();
            assert!(text_of(fit.notes()).contains(&format!("left out {} row", slips.len())));
            let new = fit.model().evaluate(plane(1, 1000, |_| None)).unwrap();
            assert!(
                numbers(new.metrics()).rmse() < 0.4
                    && numbers(new.baseline().unwrap()).rmse() < 1.6
            );
        }
    }
    // A lone model is chosen on 50,000 rows, and solved on all.
    let long = plane(0, 120_000, |i| (i % 40_000 == 7).then_some(1e9));
    assert!(
        scores(
            &fit(fast().learners(2).neurons(20), long),
            plane(1, 1000, |_| None)
        )
        .rmse()
            < 0.4
    );
}

#[test]
fn heavy_tails_and_small_segments_still_count() {
    let tails: [fn(f64) -> f64; 3] = [
        |u| u.powf(-1.0 / 1.1),
        |u| (u * std::f64::consts::PI).tan(),
        |u| (0.05 / u - 1.0).max(0.0),
    ];
    for (seed, tail) in (0..30).zip(tails.iter().cycle()) {
        let rows = drawn(seed, 400, |_, rng| {
            format!("{},{}", normal(rng), tail(rng.random()))
        });
        let fit = with(fast().learners(1).neurons(2).c(1.0))
            .fit(csv("a,y", &rows))
            .unwrap();
        assert!(!text_of(fit.notes()).contains("left out"), "{seed}");
    }
    let rows = drawn(0, 800, |i, rng| {
        format!("{},{}", i < 4, if i < 4 { 1e4 } else { 50.0 } + normal(rng))
    });
    let model = fit(fast(), csv("is_large,y", &rows));
    assert!(model.predict_row([("is_large", "true")]).unwrap().values()[0] > 5e3);
}

#[test]
fn a_fill_value_in_the_target_and_a_weight_that_outweighs_the_table_are_refused() {
    for (fill, shown) in [
        (-999.0, "-999"),
        (9999.0, "9999"),
        (-999.9, "-999.9"),
        (99_999_999.0, "99999999"),
        (1e20, "1e20"),
    ] {
        let error = with(fast())
            .fit(plane(0, 300, |i| (i % 10 == 0).then_some(fill)))
            .unwrap_err();
        assert!(
            error
                .to_string()
                .contains(&format!("is {shown} in 30 of 300 rows")),
            "{error}"
        );
    }
    let prices = drawn(0, 300, |i, rng| {
        format!("{},{}", normal(rng), [99.0, 499.5, 999.0, 1299.0][i % 4])
    });
    assert!(with(fast()).fit(csv("a,y", &prices)).is_ok());

    let weighted = |weight: f64| {
        let rows = drawn(0, 300, |i, rng| {
            format!(
                "{},{},{}",
                normal(rng),
                if i == 3 { weight } else { 1.0 },
                normal(rng)
            )
        });
        with(fast())
            .columns(ColumnOptions::new().weight("w"))
            .fit(csv("a,w,y", &rows))
    };
    assert!(
        weighted(1e6)
            .unwrap_err()
            .to_string()
            .contains("nearly all of the weight")
    );
    assert!(weighted(30.0).is_ok());
}

#[test]
fn a_fill_value_in_an_input_does_not_squeeze_the_rest() {
    for share in [0.02, 0.3] {
        let rows = drawn(1, 2000, |_, rng| {
            let (a, b, is_gap) = (normal(rng), normal(rng), rng.random_bool(share));
            let y = if is_gap { 0.0 } else { a } + b + 0.1 * normal(rng);
            format!("{},{b},{y}", if is_gap { 1e20 } else { a })
        });
        let model = fit(Params::new().learners(4), csv("a,b,y", &rows[..1000]));
        assert!(scores(&model, csv("a,b,y", &rows[1000..])).rmse() < 0.2);
    }
}

#[test]
fn a_price_is_known_after_single_precision() {
    let mut items = rng(0);
    let items = Vec::from_iter((1..=200).map(|i| {
        (
            f64::from(49 * i + items.random_range(0..49)) / 100.0,
            normal(&mut items),
        )
    }));
    let table = |seed, spell: fn(f64) -> f64| {
        csv(
            "price,y",
            &drawn(seed, 2500, |_, rng| {
                let (price, effect) = items[rng.random_range(0..200)];
                format!("{},{}", spell(price), effect + 0.1 * normal(rng))
            }),
        )
    };
    let model = fit(fast(), table(1, |price| price));
    let spellings: [fn(f64) -> f64; 3] =
        [|it| it, |it| f64::from(it as f32), |it| it * 100.0 * 0.01];
    assert!(
        spellings
            .iter()
            .all(|&spell| scores(&model, table(2, spell)).r2() > 0.95)
    );
}

#[test]
fn balancing_changes_the_decisions_and_not_the_probabilities() {
    let table = |seed| {
        csv(
            "a,y",
            &drawn(seed, 3000, |_, rng| {
                let a = normal(rng);
                format!("{a},{}", rng.random_bool(1.0 / (1.0 + (3.0 - a).exp())))
            }),
        )
    };
    for params in [fast(), fast().resumable(true)] {
        let model = fit(params.balanced(true), table(0));
        // The mean of that logistic function is 0.069.
        assert!((mean_prediction(&model, table(1), 1) - 0.069).abs() < 0.02);
        let labels = model.predict(table(1)).unwrap().labels();
        assert!(labels.iter().filter(|&&label| label == "true").count() > 600);
    }
}

#[test]
fn nothing_passes_a_ceiling_or_a_floor_at_which_rows_pile_up() {
    let table = |seed| {
        csv(
            "a,y",
            &drawn(seed, 600, |_, rng| {
                let a = normal(rng);
                format!(
                    "{a},{}",
                    (70.0 + 40.0 * a + 5.0 * normal(rng)).clamp(20.0, 100.0)
                )
            }),
        )
    };
    let model = fit(fast(), table(0));
    let found = model.predict_interval(table(1), 0.95).unwrap();
    for values in found.bounds().iter().chain([found.values()]) {
        assert!(values.as_slice().iter().all(|y| (20.0..=100.0).contains(y)));
    }
    assert!(scores(&model, table(1)).r2() > 0.95);
}

#[test]
fn folds_do_not_fall_in_step_with_the_file() {
    let rows = drawn(0, 300, |i, rng| {
        format!(
            "s{},{}",
            i % 5,
            [0.0, 10.0, 3.0, 7.0, 20.0][i % 5] + normal(rng)
        )
    });
    let r2 = |folds| {
        with(fast())
            .cross_validate(csv("shop,y", &rows), folds)
            .unwrap()
            .metrics()
            .score()
    };
    assert!(r2(Folds::new(5)) > 0.95 && r2(Folds::new(5).unshuffled()) < 0.0);
}

#[test]
fn a_weight_counts_in_the_scores_as_so_many_rows() {
    for task in [Task::Regress, Task::Classify] {
        let rows = drawn(0, 400, |i, rng| {
            let a = normal(rng);
            format!("{a},{},{}", i % 4, u8::from(a + normal(rng) > 0.5))
        });
        let options = with(fast()).columns(ColumnOptions::new().weight("w").task(task));
        let model = options
            .fit(csv("a,w,y", &rows[..200]))
            .unwrap()
            .into_model();
        let repeated = rows[200..]
            .iter()
            .enumerate()
            .flat_map(|(i, row)| vec![row.clone(); i % 4]);
        let [weighted, repeated] = [
            csv("a,w,y", &rows[200..]),
            csv("a,other,y", &Vec::from_iter(repeated)),
        ]
        .map(|table| {
            let found = model.evaluate(table).unwrap();
            [found.metrics().named(), found.baseline().unwrap().named()].concat()
        });
        for ((name, ours), (_, theirs)) in weighted.into_iter().zip(repeated) {
            assert!(
                (ours - theirs).abs() < 1e-9 || ours.is_nan() && theirs.is_nan(),
                "{name}"
            );
        }
    }
}

#[test]
fn a_useless_model_and_a_group_that_took_the_signal_are_named() {
    let rows = drawn(0, 600, |i, rng| {
        format!(
            "s{},{},{}",
            i % 20,
            normal(rng),
            (i % 20 * 7 % 11) as f64 + normal(rng)
        )
    });
    let notes = |columns: ColumnOptions| {
        let options = with(fast()).columns(columns);
        let fit = options.fit(csv("shop,a,y", &rows)).unwrap();
        let cv = options
            .cross_validate(csv("shop,a,y", &rows), Folds::new(3))
            .unwrap();
        [fit.notes(), cv.notes()].map(text_of).map(|notes| {
            [
                "no better than the baseline",
                "the group \"shop\" is not an input",
            ]
            .map(|it| notes.contains(it))
        })
    };
    assert_eq!(notes(ColumnOptions::new()), [[false, false]; 2]);
    assert_eq!(
        notes(ColumnOptions::new().ignore(["shop"])),
        [[true, false]; 2]
    );
    assert_eq!(notes(ColumnOptions::new().group("shop")), [[true, true]; 2]);
}

#[test]
fn equal_classes_are_not_called_rare() {
    let table = |seed, n| {
        csv(
            "a,y",
            &drawn(seed, n, |i, rng| format!("{},c{}", normal(rng), i % 10)),
        )
    };
    let found = fit(fast(), table(0, 100)).evaluate(table(1, 1000)).unwrap();
    assert!(!text_of(found.notes()).contains("rare class"));
}
