//! Rules against searches and sums that are done by hand.

use forest::{Binned, Bins, Constraints, Forest, Loss, Matrix, Silent, Targets};
use rand::{RngExt, SeedableRng};

fn random(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, cols, |_, _| rng.random_range(-1.0..1.0))
}

fn largest(scores: &[f64]) -> usize {
    (0..scores.len())
        .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
        .unwrap()
}

#[track_caller]
fn assert_close(a: &Matrix, b: &Matrix, tolerance: f64) {
    assert_eq!((a.n_rows(), a.n_cols()), (b.n_rows(), b.n_cols()));
    for (a, b) in a.as_slice().iter().zip(b.as_slice()) {
        assert!((a - b).abs() <= tolerance, "{a} is not {b}");
    }
}

/// One tree that takes its whole step, and tries every row, input and threshold.
fn exhaustive(leaves: usize) -> forest::ForestParams {
    let params = Forest::params()
        .trees(1)
        .leaves(leaves)
        .rate(1.0)
        .ridge(0.0)
        .least_rows(0.5);
    params
        .row_share(1.0)
        .focus(0.0)
        .input_share(1.0)
        .thresholds(1e3)
}

fn fit(params: forest::ForestParams, loss: Loss, x: &Matrix, y: &Matrix) -> Forest {
    params
        .fit(x, &Targets::new(loss, y).unwrap(), &Silent)
        .unwrap()
}

#[test]
fn a_stump_is_the_best_of_all_splits() {
    for seed in 0..8 {
        let (x, y, dice) = (
            // A bin has at least three rows, so each value gets that many.
            random(40, 11, seed)
                .view()
                .select_rows(&Vec::from_iter((0..120).map(|i| i % 40))),
            random(120, 1, seed + 50),
            random(120, 1, seed + 99),
        );
        let weights: Vec<f64> = dice.as_slice().iter().map(|die| 1.0 + die * 0.4).collect();
        let sides = |j: usize, at: usize| {
            let is_low = |i: usize| x[(i, j)] <= x[(at, j)];
            let sum = |low: bool, of: &dyn Fn(usize) -> f64| {
                (0..120)
                    .filter(|&i| is_low(i) == low)
                    .map(|i| weights[i] * of(i))
                    .sum::<f64>()
            };
            let means =
                [false, true].map(|low| sum(low, &|i| y[(i, 0)]) / sum(low, &|_| 1.0).max(1e-9));
            Matrix::from_fn(120, 1, |i, _| means[usize::from(is_low(i))])
        };
        let error = |fitted: &Matrix| {
            (0..120)
                .map(|i| weights[i] * (fitted[(i, 0)] - y[(i, 0)]).powi(2))
                .sum::<f64>()
        };
        let best = (0..11 * 120)
            .map(|k| sides(k / 120, k % 120))
            .min_by(|a, b| error(a).total_cmp(&error(b)));
        let targets = Targets::new(Loss::Squared, &y)
            .unwrap()
            .weighted(&weights)
            .unwrap();
        let forest = exhaustive(2).fit(&x, &targets, &Silent).unwrap();
        assert_close(&forest.predict(&x).unwrap(), &best.unwrap(), 1e-4);
    }
}

#[test]
fn thresholds_sit_in_the_middle_of_their_gaps() {
    // Far more values than bins, in clusters of unequal size.
    let (noise, class) = (random(3000, 1, 1), |i: usize| {
        usize::from(i >= 1003) + usize::from(i >= 2990)
    });
    let x = Matrix::from_fn(3000, 1, |i, _| {
        [0.0, 100.0, 1000.0][class(i)] + noise[(i, 0)]
    });
    let labels: Vec<usize> = (0..3000).map(class).collect();
    let forest = fit(
        Forest::params().trees(100).rate(0.3),
        Loss::Logistic,
        &x,
        &Matrix::from_fn(3000, 3, |i, j| f64::from(labels[i] == j)),
    );
    assert!(
        forest
            .predict(&x)
            .unwrap()
            .iter_rows()
            .map(largest)
            .eq(labels)
    );
    let near = Matrix::from_vec(vec![48.0, 52.0, 545.0, 555.0], 4, 1).unwrap();
    assert!(
        forest
            .predict(&near)
            .unwrap()
            .iter_rows()
            .map(largest)
            .eq([0, 1, 1, 2])
    );
}

#[test]
fn missing_values_learn_their_side_and_a_level_is_picked_out() {
    let x = Matrix::from_fn(
        90,
        1,
        |i, _| if i % 9 == 0 { f64::NAN } else { (i % 9) as f64 },
    );
    for is_one in [
        |v: f64| v.is_nan() || v > 5.0,
        |v: f64| v.is_nan() || v < 5.0,
        f64::is_nan,
        |v| v == 4.0,
    ] {
        let y = Matrix::from_fn(90, 1, |i, _| f64::from(is_one(x[(i, 0)])));
        let binned = Binned::new(&Bins::fit(x.view(), 255), &[0], x.view()).unwrap();
        let targets = Targets::new(Loss::Squared, &y).unwrap();
        let growth = exhaustive(2).grow((&binned, &targets), &Silent).unwrap();
        assert_close(&growth.forest().predict(&x).unwrap(), &y, 1e-4);
    }
}

#[test]
fn log_links_reach_the_mean_of_each_cell() {
    let x = Matrix::from_fn(200, 1, |i, _| (i % 2) as f64);
    let y = Matrix::from_fn(200, 1, |i, _| [0.0, 0.0, 1.0, 7.0][i % 4]);
    for loss in [Loss::Poisson, Loss::Tweedie] {
        let mut means = fit(exhaustive(2).trees(30).rate(0.5), loss, &x, &y)
            .predict(&x)
            .unwrap();
        loss.invert_link(means.as_mut_slice());
        assert_close(
            &means,
            &Matrix::from_fn(200, 1, |i, _| [0.5, 3.5][i % 2]),
            1e-3,
        );
    }
    assert!(Targets::new(Loss::Poisson, random(5, 1, 0)).is_err());
}

#[test]
fn one_row_a_batch_and_any_threads_give_the_same_bits() {
    let x = random(70_000, 9, 1);
    for width in [1, 5] {
        let y = Matrix::from_fn(x.n_rows(), width, |i, j| x[(i, j)] * x[(i, 8)]);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| fit(Forest::params().trees(4).leaves(256), Loss::Squared, &x, &y))
        };
        let (forest, mut row) = (on(1), vec![0.0; width]);
        let batch = forest.predict(&x).unwrap();
        assert!(batch == on(3).predict(&x).unwrap());
        for i in 0..300 {
            forest.predict_row(x.row(i), &mut row).unwrap();
            assert_eq!(row, batch.row(i));
        }
        assert_eq!(
            allocation_counter::measure(|| forest.predict_row(x.row(0), &mut row).unwrap())
                .count_total,
            0
        );
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_loaded_forest_is_checked() {
    let (x, y) = (random(100, 2, 1), random(100, 1, 2));
    let forest = fit(Forest::params().trees(3), Loss::Squared, &x, &y);
    let mut saved = serde_json::to_value(&forest).unwrap();
    let loaded: Forest = serde_json::from_value(saved.clone()).unwrap();
    assert_eq!(loaded.predict(&x).unwrap(), forest.predict(&x).unwrap());
    saved["trees"][0]["tests"][0] = (9u64 << 24).into();
    assert!(serde_json::from_value::<Forest>(saved).is_err());
}

#[test]
fn a_setting_is_refused_outside_its_range_and_works_at_its_ends() {
    use forest::ForestParams as P;
    let x = random(200, 3, 1);
    let targets = Targets::new(Loss::Squared, &x).unwrap();
    let ends = [
        (P::ridge as fn(P, f32) -> P, [0.0, 1e30]),
        (P::least_rows, [0.0, 1e30]),
        (P::row_share, [1e-9, 1.0]),
        (P::focus, [0.0, 1.0]),
        (P::input_share, [1e-9, 1.0]),
        (P::thresholds, [1.0, 1e30]),
    ];
    for (set, ends) in ends {
        let fit = |value| set(Forest::params().trees(3), value).fit(&x, &targets, &Silent);
        assert!(
            [f32::NAN, -1.0, f32::INFINITY]
                .into_iter()
                .all(|value| fit(value).is_err())
        );
        for value in ends {
            let scores = fit(value).unwrap().predict(&x).unwrap();
            assert!(scores.as_slice().iter().all(|score| score.is_finite()));
        }
    }
}

/// The figures are those of LightGBM 4.7 after 6 rounds with `num_leaves=8, learning_rate=0.3, lambda_l2=1,
/// min_data_in_leaf=3, min_sum_hessian_in_leaf=0, poisson_max_delta_step=1e-9`: four rows' raw scores, and each input's splits.
#[test]
fn a_greedy_forest_makes_the_splits_and_the_scores_of_lightgbm() {
    type Case = (Loss, fn(f64) -> f64, [f64; 4], [usize; 4]);
    let cases: [Case; 4] = [
        (
            Loss::Squared,
            |s| s,
            [0.9142, 0.4495, 0.3101, 1.1055],
            [17, 11, 6, 8],
        ),
        (
            Loss::Logistic,
            |s| f64::from(s > 0.5),
            [1.5758, 0.2251, -0.7164, 1.3388],
            [15, 11, 8, 8],
        ),
        (
            Loss::Poisson,
            |s| s.exp().floor(),
            [1.0504, 0.1574, -0.1372, 0.9158],
            [14, 11, 6, 11],
        ),
        (
            Loss::Tweedie,
            |s| s.max(0.0),
            [-0.0507, -0.52349, -1.0629, 0.0365],
            [13, 11, 6, 12],
        ),
    ];
    let x = Matrix::from_fn(2000, 4, |i, j| {
        ((i * i * (j + 3) + i * (7 * j + 1)) % [23, 29, 31, 37][j]) as f64
    });
    let signal = |i: usize| {
        (x[(i, 0)] / 4.0).sin() * x[(i, 1)] / 20.0
            + f64::from(x[(i, 2)] > 11.0) * x[(i, 3)] / 40.0
            + ((i * i) as f64).sin() / 2.0
    };
    for (loss, target, scores, splits) in cases {
        let y = Matrix::from_fn(2000, 1, |i, _| target(signal(i)));
        let forest = fit(exhaustive(8).trees(6).rate(0.3).ridge(1.0), loss, &x, &y);
        let branches = forest.parts().0.branches;
        assert_eq!(
            [0, 1, 2, 3].map(|input| branches.iter().filter(|it| it.input == input).count()),
            splits,
            "{loss}"
        );
        let found = forest
            .predict(x.view().select_rows(&[1, 2, 3, 500]))
            .unwrap();
        assert_close(&found, &Matrix::from_fn(4, 1, |i, _| scores[i]), 1e-3);
    }
}

#[test]
fn selected_and_appended_rows_grow_the_forest_of_those_rows() {
    let (x, y) = (random(700, 3, 1), random(700, 1, 2));
    let weights = Vec::from_iter((0..700).map(|i| if i < 300 { 1.0 } else { 2.0 }));
    let targets = |rows: &[usize]| {
        let weights = Vec::from_iter(rows.iter().map(|&i| weights[i]));
        Targets::about_zero(Loss::Squared, y.view().select_rows(rows).view())
            .unwrap()
            .weighted(&weights)
            .unwrap()
    };
    let (bins, rows) = (
        forest::Bins::fit(x.view(), 64),
        Vec::from_iter((0..700).rev().step_by(2)),
    );
    let binned = |x: &Matrix| forest::Binned::new(&bins, &[], x.view()).unwrap();
    let mut all = targets(&Vec::from_iter(0..300));
    all.append(&targets(&Vec::from_iter(300..700))).unwrap();
    let grown = |rows| exhaustive(8).grow(rows, &Silent).unwrap().scores().to_vec();
    let selected = (binned(&x).select(&rows), all.select(&rows));
    let direct = (binned(&x.view().select_rows(&rows)), targets(&rows));
    assert_eq!(
        grown((&selected.0, &selected.1)),
        grown((&direct.0, &direct.1))
    );
}

fn rmse(a: &Matrix, b: &Matrix) -> f64 {
    let squares = a
        .as_slice()
        .iter()
        .zip(b.as_slice())
        .map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / a.n_rows() as f64).sqrt()
}

#[test]
fn a_shift_or_a_unit_of_every_column_changes_no_error() {
    let x = random(1000, 3, 0);
    let y = Matrix::from_fn(1000, 1, |i, _| x[(i, 0)] * x[(i, 1)] + x[(i, 2)]);
    let error = |(shift, unit): (f64, f64)| {
        let [x, y] =
            [&x, &y].map(|it| Matrix::from_fn(1000, it.n_cols(), |i, j| shift + unit * it[(i, j)]));
        let forest = fit(Forest::params(), Loss::Squared, &x, &y);
        let (predicted, mut first) = (forest.predict(&x).unwrap(), [0.0]);
        forest.predict_row(x.row(0), &mut first).unwrap();
        assert_eq!(first, predicted.row(0));
        rmse(&predicted, &y) / unit
    };
    for change in [(1e8, 1.0), (-1e11, 1.0), (0.0, 1e-9), (0.0, 1e9)] {
        assert!(
            (error(change) / error((0.0, 1.0)) - 1.0).abs() < 0.1,
            "{change:?}"
        );
    }
}

#[test]
fn early_stopping_keeps_the_trees_up_to_the_least_held_out_loss() {
    // The held-out rows have an origin of their own.
    let [(x, y), (held_x, held_y)] = [0, 2].map(|seed| {
        let (x, noise) = (random(400, 2, seed), random(400, 1, seed + 1));
        let y = Matrix::from_fn(400, 1, |i, _| {
            1e8 + seed as f64 / 10.0 + x[(i, 0)] + noise[(i, 0)]
        });
        (x, y)
    });
    let [train, held] = [&y, &held_y].map(|y| Targets::new(Loss::Squared, y).unwrap());
    let stopped = Forest::params()
        .fit_early_stopping((&x, &train), (&held_x, &held), &Silent)
        .unwrap();
    let whole = fit(Forest::params(), Loss::Squared, &x, &y);
    let error = |forest: Forest| rmse(&forest.predict(&held_x).unwrap(), &held_y);
    let errors = Vec::from_iter((0..=300).map(|trees| error(whole.clone().truncated(trees))));
    let least = errors.iter().copied().fold(f64::MAX, f64::min);
    assert!(error(stopped) < 1.001 * least && errors[300] > 1.02 * least);
}

#[test]
fn the_targets_of_classes_add_up_to_one() {
    let targets = |row: [f64; 2]| {
        let y = Matrix::from_vec([[0.25, 0.75], row].concat(), 2, 2).unwrap();
        Targets::new(Loss::Logistic, &y).map_err(|error| error.to_string())
    };
    assert!(targets([1.0, 0.0]).is_ok() && targets([0.0, 0.0]).is_err());
    assert_eq!(
        targets([1.0, 1.0]).unwrap_err(),
        "row 1: the targets of the classes add up to 2, and not to 1"
    );
}

#[test]
fn no_test_parts_values_that_differ_by_rounding() {
    let x = Matrix::from_fn(200, 1, |i, _| [0.1 + 0.2, 0.3, 1.0, -1.0][i % 4]);
    let y = Matrix::from_fn(200, 1, |i, _| (i % 4) as f64);
    let predicted = fit(Forest::params(), Loss::Squared, &x, &y)
        .predict(&x)
        .unwrap();
    assert!(predicted.row(0) == predicted.row(1) && predicted.row(2) != predicted.row(3));
}

#[test]
fn appended_targets_move_to_the_origin_of_the_first() {
    let [mut first, second] = [1.0, 4.0]
        .map(|y| Targets::new(Loss::Squared, Matrix::from_fn(2, 1, |_, _| 1e8 + y)).unwrap());
    first.append(&second).unwrap();
    assert_eq!(first.origin()[0] + first.constant()[0], 1e8 + 2.5);
}

#[test]
fn extra_inputs_are_tested_only_if_that_is_allowed() {
    let x = random(300, 11, 1);
    let y = Matrix::from_fn(300, 1, |i, _| x[(i, 2)] + 3.0 * x[(i, 9)]);
    let targets = Targets::new(Loss::Squared, &y).unwrap();
    let binned = Binned::new(&Bins::fit(x.view(), 32), &[], x.view()).unwrap();
    let binned = binned.with_extras(9);
    for (extras, best) in [(true, 9), (false, 2)] {
        let params = Forest::params().trees(10).leaves(4).extras(extras);
        let forest = params
            .grow((&binned, &targets), &Silent)
            .unwrap()
            .into_forest();
        assert_eq!(largest(forest.gains()), best);
        assert_eq!(forest.gains()[9] > 0.0, extras);
    }
}

fn constrained(x: &Matrix, y: &Matrix, constraints: Constraints, seed: u64) -> Forest {
    let binned = Binned::new(&Bins::fit(x.view(), 12), &[], x.view()).unwrap();
    let (binned, targets) = (
        binned.with_constraints(constraints).unwrap(),
        Targets::new(Loss::Squared, y).unwrap(),
    );
    let params = Forest::params().trees(30).leaves(40).rate(0.5).seed(seed);
    params
        .grow((&binned, &targets), &Silent)
        .unwrap()
        .into_forest()
}

#[test]
fn no_score_goes_against_a_direction_whatever_the_targets() {
    for seed in 0..12 {
        let (mut x, dice) = (random(600, 4, seed), random(600, 4, seed + 50));
        let y = Matrix::from_fn(600, 1 + seed as usize % 2, |i, j| {
            (4.0 * x[(i, j)] * x[(i, 2)]).sin() + x[(i, 0)] - x[(i, 1)] + dice[(i, 3)]
        });
        (0..600)
            .filter(|&i| dice[(i, 0)] > 0.8)
            .for_each(|i| x[(i, i % 4)] = f64::NAN);
        let directions = vec![1, -1, [0, 1, -1][seed as usize % 3], 0];
        let forest = constrained(
            &x,
            &y,
            Constraints {
                directions: directions.clone(),
                ..Default::default()
            },
            seed,
        );
        for (input, &direction) in directions.iter().enumerate() {
            let at = |k: i32| {
                forest
                    .predict(Matrix::from_fn(600, 4, |i, j| {
                        if j == input {
                            f64::from(k) / 12.0
                        } else {
                            x[(i, j)]
                        }
                    }))
                    .unwrap()
            };
            let all = Vec::from_iter((-12..=12).map(at));
            let rises = Vec::from_iter(all.windows(2).flat_map(|it| {
                it[1]
                    .as_slice()
                    .iter()
                    .zip(it[0].as_slice())
                    .map(|(b, a)| b - a)
            }));
            assert!(
                rises.iter().all(|rise| f64::from(direction) * rise >= 0.0),
                "seed {seed}, input {input}"
            );
            assert!(input == 2 || rises.iter().any(|&rise| rise != 0.0));
        }
    }
}

#[test]
fn a_tree_tests_one_term_or_one_pair() {
    let x = random(800, 20, 1);
    let y = Matrix::from_fn(800, 1, |i, _| {
        x[(i, 0)] * x[(i, 19)] + x[(i, 2)] * x[(i, 4)] + x[(i, 7)]
    });
    let constraints = Constraints {
        terms: (0..20).map(|input| input / 2).collect(),
        pairs: vec![[0, 9]],
        ..Default::default()
    };
    let trees = constrained(&x, &y, constraints, 0).parts().0;
    let terms = |&root| {
        std::collections::BTreeSet::from_iter(trees.inputs(root).into_iter().map(|input| input / 2))
    };
    let all = Vec::from_iter(trees.roots.iter().map(terms));
    assert!(
        all.iter().all(|it| it.len() <= 1 || *it == [0, 9].into()),
        "{all:?}"
    );
    assert!(all.contains(&[0, 9].into()) && all.contains(&[3].into()));
}
