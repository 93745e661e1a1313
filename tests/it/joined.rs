//! The default model, on problems whose answers are known.

use ferrelm::elm::{Block, one_hot};
use ferrelm::learn::{Effort, Family, Loss, Params, Parts, Precision, Task};
use ferrelm::table::ColumnOptions;
use ferrelm::{Matrix, Model, Silent};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::support::{csv, rng, with};

fn fast() -> Params {
    Params::new().effort(Effort::Fast)
}

fn uniform(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = rng(seed);
    Matrix::from_fn(rows, cols, |_, _| rng.random_range(-1.0..1.0))
}

fn rmse(a: &Matrix, b: &Matrix) -> f64 {
    let squares = a
        .as_slice()
        .iter()
        .zip(b.as_slice())
        .map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / a.as_slice().len() as f64).sqrt()
}

/// By counting the arrivals of a unit time.
fn poisson(mean: f64, rng: &mut ChaCha8Rng) -> f64 {
    let arrivals = std::iter::repeat_with(|| -rng.random::<f64>().ln()).scan(0.0, |time, wait| {
        *time += wait;
        Some(*time)
    });
    arrivals.take_while(|&time| time < mean).count() as f64
}

#[test]
fn the_whole_beats_each_part_where_there_are_steps_and_waves() {
    let truth = |x: &Matrix| {
        Matrix::from_fn(x.n_rows(), 1, |i, _| {
            (3.0 * (x[(i, 0)] + x[(i, 1)] - x[(i, 2)])).sin()
                + f64::from(x[(i, 3)] > 0.3 && x[(i, 4)] < 0.0)
        })
    };
    let (x, new) = (uniform(2000, 5, 1), uniform(2000, 5, 2));
    let error = |parts| {
        rmse(
            &Params::new()
                .parts(parts)
                .fit(Task::Regress, &x, truth(&x))
                .unwrap()
                .predict(&new)
                .unwrap(),
            &truth(&new),
        )
    };
    let [both, rules, smooth] = [Parts::Both, Parts::Rules, Parts::Smooth].map(error);
    assert!(both < rules.min(smooth), "{both}, {rules} and {smooth}");
}

#[test]
fn many_levels_give_their_effects_and_leak_nothing() {
    let table = |seed, strength: f64| {
        let mut rng = rng(seed);
        let row = |_| {
            let level: u32 = rng.random_range(0..600);
            format!(
                "s{level},{},{}",
                rng.random::<f64>(),
                strength * f64::from(level * level).sin() + rng.random_range(-0.5..0.5)
            )
        };
        csv("shop,x,y", &(0..4000).map(row).collect::<Vec<_>>())
    };
    // The best R2 is 0.5 / (0.5 + 1 / 12) with the effects, and 0 without.
    for (strength, least) in [(1.0, 0.78), (0.0, -0.02)] {
        let fit = with(fast()).fit(table(1, strength)).unwrap();
        let (promised, found) = (
            fit.held_out().unwrap().score(),
            fit.model()
                .evaluate(table(2, strength))
                .unwrap()
                .metrics()
                .score(),
        );
        assert!(
            found > least && (promised - found).abs() < 0.07,
            "{promised} and {found}"
        );
        let unseen = fit
            .model()
            .predict(csv("shop,x", &["elsewhere,0.5".into()]))
            .unwrap();
        assert!(unseen.values()[(0, 0)].abs() < 0.3);
    }
}

#[test]
fn words_are_learned_and_a_saved_model_predicts_the_same() {
    let table = |seed| {
        let mut rng = rng(seed);
        let row = |i: usize| {
            let words: Vec<String> = (0..8)
                .map(|k| {
                    format!(
                        "w{}",
                        if k < 2 {
                            2 * rng.random_range(0..40) + i % 2
                        } else {
                            rng.random_range(100..400)
                        }
                    )
                })
                .collect();
            format!("{},{}", words.join(" "), ["bad", "good"][i % 2])
        };
        csv("review,verdict", &(0..800).map(row).collect::<Vec<_>>())
    };
    let model = with(fast()).fit(table(1)).unwrap().into_model();
    assert!(model.evaluate(table(2)).unwrap().metrics().score() > 0.95);
    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(
        loaded.predict(table(2)).unwrap().values(),
        model.predict(table(2)).unwrap().values()
    );
}

#[test]
fn an_exposure_multiplies_a_rate_whose_total_is_right() {
    let mut rng = rng(3);
    let cells: Vec<[f64; 3]> = (0..16_000)
        .map(|_| {
            let (x, years) = (rng.random_range(-1.0..1.0f64), rng.random_range(0.1..3.0));
            [x, years, poisson(years * x.exp(), &mut rng)]
        })
        .collect();
    let table = csv(
        "x,years,claims",
        &cells
            .iter()
            .map(|[x, years, n]| format!("{x},{years},{n}"))
            .collect::<Vec<_>>(),
    );
    for parts in [Parts::Rules, Parts::Smooth] {
        let params = with(fast().loss(Loss::Poisson).parts(parts))
            .columns(ColumnOptions::new().exposure("years"));
        let model = params.fit(table.clone()).unwrap().into_model();
        let predicted = model.predict(table.clone()).unwrap();
        let truth = Matrix::from_fn(16_000, 1, |i, _| cells[i][1] * cells[i][0].exp());
        let total = predicted.values().as_slice().iter().sum::<f64>()
            / cells.iter().map(|cell| cell[2]).sum::<f64>();
        assert!(
            rmse(predicted.values(), &truth) < 0.16 && (total - 1.0).abs() < 1e-6,
            "{parts}: {total}, {}",
            rmse(predicted.values(), &truth)
        );
    }
}

#[test]
fn skewed_amounts_get_positive_means_and_intervals_that_fit_each_row() {
    let problem = |rows, seed| {
        let (x, mut rng) = (uniform(rows, 3, seed), rng(seed + 9));
        let y = Matrix::from_fn(rows, 1, |i, _| {
            (2.0 * x[(i, 0)]).exp() * -rng.random::<f64>().ln() * f64::from(rng.random_bool(0.7))
        });
        (x, y)
    };
    let ((x, y), (new, truth)) = (problem(5000, 1), problem(5000, 2));
    let predictor = Params::new().fit(Task::Regress, &x, &y).unwrap();
    assert_eq!(predictor.choices().loss, Loss::Tweedie);
    let (means, (low, high)) = (
        predictor.predict(&new).unwrap(),
        predictor.intervals(&new, 0.9).unwrap(),
    );
    assert!(
        means.as_slice().iter().all(|&mean| mean > 0.0)
            && low.as_slice().iter().all(|&low| low >= 0.0)
    );
    let mut order: Vec<usize> = (0..5000).collect();
    order.sort_by(|&a, &b| means[(a, 0)].total_cmp(&means[(b, 0)]));
    for fifth in order.chunks(1000) {
        let covered = fifth
            .iter()
            .filter(|&&i| (low[(i, 0)]..=high[(i, 0)]).contains(&truth[(i, 0)]))
            .count();
        assert!((850..=950).contains(&covered), "{covered}");
    }
    let levels: Vec<f64> = (1..20).map(|k| f64::from(k) / 20.0).collect();
    let quantiles = predictor.quantiles(&new, &levels).unwrap();
    assert!((0..5000).all(|i| {
        quantiles
            .iter()
            .map(|quantile| quantile[(i, 0)])
            .is_sorted()
    }));
    // P(y > q) = 0.7 exp(-q / scale).
    let ratio = (0..5000)
        .map(|i| quantiles[15][(i, 0)] / (2.0 * new[(i, 0)]).exp())
        .sum::<f64>()
        / 5000.0;
    assert!((ratio / 3.5f64.ln() - 1.0).abs() < 0.12, "{ratio}");
}

#[test]
fn balancing_moves_the_decision_and_not_the_probabilities() {
    let (x, mut rng) = (uniform(2000, 2, 1), rng(5));
    let labels: Vec<usize> = x
        .iter_rows()
        .map(|x| usize::from(rng.random_bool(0.05 * (1.0 + x[0]))))
        .collect();
    let y = one_hot(&labels, 2).unwrap();
    let [plain, balanced] = [false, true].map(|balanced| {
        fast()
            .balanced(balanced)
            .fit(Task::Classify, &x, &y)
            .unwrap()
    });
    assert_eq!(plain.predict(&x).unwrap(), balanced.predict(&x).unwrap());
    assert_eq!(
        [&plain, &balanced].map(|model| model.decide(&[0.92, 0.08])),
        [0, 1]
    );
    assert_eq!(balanced.decide(&[0.97, 0.03]), 0);
}

#[test]
fn rows_beyond_the_sample_help_and_threads_change_no_bit() {
    // The least budget holds 2 million cells: 17,000 of these rows.
    let truth = |x: &Matrix| {
        Matrix::from_fn(x.n_rows(), 1, |i, _| {
            (0..6)
                .map(|j| x[(i, j)] * (1.0 + 2.0 * x[(i, j + 1)]))
                .sum::<f64>()
                .tanh()
        })
    };
    let (x, new) = (uniform(50_000, 110, 1), uniform(2000, 110, 2));
    // Without noise the number of trees is the limit, and not that of the rows.
    let (mut y, noise) = (truth(&x), uniform(50_000, 1, 3));
    ferrelm::linalg_core::axpy(1.5, noise.as_slice(), y.as_mut_slice());
    let predict = |rows: usize, threads| {
        let mut block = Block::new(&x, &y).unwrap().rows(0..rows);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            fast()
                .parts(Parts::Rules)
                .memory(1)
                .fit_source(Task::Regress, &mut block, &Silent)
                .unwrap()
                .predict(&new)
                .unwrap()
        })
    };
    let few = predict(17_000, 1);
    assert!(few == predict(17_000, 3));
    let (few, many) = (
        rmse(&few, &truth(&new)),
        rmse(&predict(50_000, 2), &truth(&new)),
    );
    assert!(many < 0.97 * few, "{many} against {few}");
}

#[test]
fn a_kernel_elm_has_a_neuron_on_each_row_or_its_centres() {
    let (x, new) = (uniform(300, 2, 1), uniform(300, 2, 2));
    let truth = |x: &Matrix| Matrix::from_fn(300, 1, |i, _| (2.0 * x[(i, 0)]).sin() * x[(i, 1)]);
    for (params, neurons) in [(fast(), 300), (fast().neurons(100), 100)] {
        let predictor = params
            .model(Family::Kernel)
            .fit(Task::Regress, &x, truth(&x))
            .unwrap();
        assert_eq!(predictor.network().unwrap().widths(), [neurons]);
        assert!(rmse(&predictor.predict(&new).unwrap(), &truth(&new)) < 0.05);
    }
}

#[test]
fn a_resumable_mixed_fit_falls_back_and_a_model_too_large_is_refused() {
    let (x, y) = (uniform(300, 2, 1), uniform(300, 1, 2));
    let params = fast()
        .learners(2)
        .neurons(40)
        .coupling(1.0)
        .c(1e9)
        .precision(Precision::Mixed)
        .resumable(true);
    assert_eq!(
        params
            .fit(Task::Regress, &x, &y)
            .unwrap()
            .choices()
            .precision,
        Precision::F64
    );
    let error = fast()
        .learners(1)
        .neurons(30_000)
        .memory(512 << 20)
        .fit(Task::Regress, &x, &y)
        .unwrap_err();
    assert!(error.to_string().contains("10.8 GB"), "{error}");
}

#[test]
fn many_levels_that_no_rule_splits_still_fit() {
    let mut rng = rng(0);
    let mut cells = || {
        (0..40)
            .map(|_| ["a,", "c,", "g,", "t,"][rng.random_range(0..4)])
            .collect::<String>()
    };
    let rows: Vec<String> = (0..44).map(|_| cells() + "3.5").collect();
    let header: String = (0..40).map(|j| format!("c{j},")).collect();
    let table = csv(&(header + "y"), &rows);
    let fit = with(fast())
        .columns(ColumnOptions::new().task(Task::Regress))
        .fit(table.clone())
        .unwrap();
    let predicted = fit.model().predict(table).unwrap();
    assert!(
        predicted
            .values()
            .as_slice()
            .iter()
            .all(|y| (y - 3.5).abs() < 1e-9)
    );
}
