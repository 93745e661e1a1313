//! The contributions against Shapley values that are found by trying every coalition.

use elm::parts::Credits;
use elm::{Forest, Loss, Silent, Targets};
use ferrelm::learn::{Attribution, Effort, Family, Params};
use ferrelm::table::{Input, Task, records::Records};
use ferrelm::{Matrix, Model, linalg_core};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{csv, drawn, fast, fit, normal};

/// The Shapley values of `n` players, from the worth of each coalition.
fn shapley(n: usize, worth: impl Fn(usize) -> f64) -> Vec<f64> {
    let factorial = |k: usize| (1..=k).product::<usize>() as f64;
    let worths: Vec<f64> = (0..1 << n).map(worth).collect();
    let gain = |player: usize, coalition: usize| {
        let size = coalition.count_ones() as usize;
        factorial(size) * factorial(n - size - 1) / factorial(n)
            * (worths[coalition | 1 << player] - worths[coalition])
    };
    let without = |player: usize| (0..1 << n).filter(move |coalition| coalition >> player & 1 == 0);
    (0..n)
        .map(|player| without(player).map(|others| gain(player, others)).sum())
        .collect()
}

/// The background, with the row's own values where `is_present`.
fn hybrids(row: &[f64], background: &Matrix, is_present: impl Fn(usize) -> bool) -> Matrix {
    Matrix::from_fn(background.n_rows(), row.len(), |z, j| {
        if is_present(j) {
            row[j]
        } else {
            background[(z, j)]
        }
    })
}

#[test]
fn the_credits_of_trees_are_their_shapley_values() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let x = Matrix::from_fn(400, 5, |_, _| {
        if rng.random_bool(0.1) {
            f64::NAN
        } else {
            rng.random()
        }
    });
    let y = Matrix::from_fn(400, 2, |i, j| {
        let cell = |j: usize| x[(i, j)].max(-1.0);
        cell(j) * cell(2) * cell(3) + f64::from(cell(4) > cell(1))
    });
    let targets = Targets::new(Loss::Squared, &y).unwrap();
    let forest = Forest::params()
        .trees(20)
        .fit(&x, &targets, &Silent)
        .unwrap();
    let (players, direction, background) = (
        [0, 1, 2, 1, 3],
        [0.7, -2.0],
        x.view().rows(0..7).to_matrix(),
    );
    for i in 7..20 {
        let mut credits = Credits::new(&players, 1, 7);
        let along = linalg_core::MatrixView::from_row(&direction);
        (forest.parts().0).credit(x.view().rows(i..i + 1), along, &background, 7, &mut credits);
        let expected = shapley(4, |coalition| {
            let rows = hybrids(x.row(i), &background, |j| coalition >> players[j] & 1 == 1);
            let scores = forest.predict(&rows).unwrap();
            scores
                .iter_rows()
                .map(|row| linalg_core::dot(row, &direction))
                .sum::<f64>()
                / 7.0
        });
        for (player, expected) in expected.into_iter().enumerate() {
            let found: f64 = (0..7).map(|z| credits.of(0, z)[player]).sum();
            assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
        }
    }
}

/// Numbers with gaps, categories of few and of many levels, and a date, with an interaction among them.
fn table(target: impl Fn(f64) -> String) -> Input {
    let (mut rng, mut text) = (
        ChaCha8Rng::seed_from_u64(2),
        "a,b,kind,shop,day,y\n".to_owned(),
    );
    for _ in 0..900 {
        let (a, b): (f64, f64) = (rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0));
        let (kind, shop, day) = (
            rng.random_range(0..3),
            rng.random_range(0..30),
            rng.random_range(1..29),
        );
        let y = (2.0 * a).sin()
            + a * b
            + f64::from(kind == 1) * f64::from(b > 0.0)
            + f64::from(shop * 7 % 5) / 4.0
            + f64::from(day % 7 == 0) / 2.0
            + rng.random_range(-0.2..0.2);
        let b = if rng.random_bool(0.05) {
            String::new()
        } else {
            b.to_string()
        };
        text += &format!("{a},{b},k{kind},s{shop},2024-02-{day:02},{}\n", target(y));
    }
    Input::bytes("rows.csv", text)
}

/// How far the contributions are from the Shapley values of the prediction, as a share of the size of those.
fn difference(learner: Params, task: Task, target: impl Fn(f64) -> String) -> f64 {
    let columns = ferrelm::table::ColumnOptions::new().task(task);
    let params = Model::params()
        .learner(learner.effort(Effort::Fast))
        .columns(columns);
    let model = params.fit(table(target)).unwrap().into_model();
    let (predictor, schema) = (model.predictor(), model.encoder().schema());
    let (rows, last) = (
        model.summary().unwrap().background(),
        predictor.n_outputs() - 1,
    );
    let background = rows.select(&Vec::from_iter(0..30));
    let predict = |values: Matrix| {
        let outputs = predictor.predict_records(schema, &Records::new(values));
        Vec::from_iter(outputs.unwrap().view().col(last))
    };
    let exact = |row: usize| {
        shapley(5, |coalition| {
            let rows = hybrids(rows.values.row(row), &background.values, |j| {
                coalition >> j & 1 == 1
            });
            predict(rows).into_iter().sum::<f64>() / 30.0
        })
    };
    let p = predict(rows.values.clone());
    let attribution =
        Attribution::new(predictor, schema, Some(&background), None, Effort::Normal).unwrap();
    let (bases, contributions) = attribution.explain(&rows, &[last; 100]).unwrap();
    let (mut missed, mut sizes) = (0.0, 0.0);
    for i in 30..60 {
        let found = contributions.row(i);
        let sum = bases[i] + found.iter().sum::<f64>();
        assert!(
            (bases[i] - p[..30].iter().sum::<f64>() / 30.0).abs() < 1e-9 * (1.0 + bases[i].abs())
        );
        assert!(
            (sum - p[i]).abs() < 1e-4 * (1.0 + p[i].abs()),
            "{sum} is not {}",
            p[i]
        );
        for (found, expected) in found.iter().zip(exact(i)) {
            missed += (found - expected).abs();
            sizes += expected.abs();
        }
    }
    let share = missed / sizes;
    let choices = predictor.choices();
    println!(
        "{} of {} outputs, {} rules, {} loss: {share:.3}",
        choices.model,
        last + 1,
        choices.rules,
        choices.loss
    );
    share
}

#[test]
fn numbers_are_near_their_shapley_values() {
    let learners = [
        Params::new(),
        Params::new().learners(2).neurons(200),
        Params::new().model(Family::Kernel),
    ];
    let found = learners.map(|learner| difference(learner, Task::Regress, |y| y.to_string()));
    assert!(found.iter().all(|&share| share < 0.1), "{found:?}");
}

#[test]
fn rates_and_probabilities_are_near_their_shapley_values() {
    let (count, two) = (
        |y: f64| y.exp().round().to_string(),
        |y: f64| (y > 1.0).to_string(),
    );
    let three = |y: f64| format!("c{}", y.clamp(0.0, 2.0).round());
    let six = |y: f64| format!("c{}", (2.0 * y).clamp(0.0, 5.0).round());
    let found = [
        difference(Params::new().loss(Loss::Poisson), Task::Regress, count),
        difference(Params::new(), Task::Classify, two),
        difference(Params::new(), Task::Classify, three),
        difference(
            Params::new().learners(2).neurons(200),
            Task::Classify,
            three,
        ),
        difference(Params::new(), Task::Classify, six),
    ];
    assert!(found.iter().all(|&share| share < 0.1), "{found:?}");
}

#[test]
fn the_base_is_the_mean_prediction_of_a_rare_class_and_of_a_skewed_amount() {
    let targets: [fn(f64, f64) -> String; 2] = [
        |a, noise| (a + 0.5 * noise > 2.6).to_string(),
        |a, noise| (1.5 * a + 0.5 * noise).exp().to_string(),
    ];
    for (seed, target) in (0..6).zip(targets.iter().cycle()) {
        let rows = drawn(seed, 3000, |_, rng| {
            let [a, b, noise] = [(); 3].map(|()| normal(rng));
            format!("{a},{b},{}", target(a, noise))
        });
        let model = fit(fast(), csv("a,b,y", &rows));
        let why = model.explain(csv("a,b,y", &rows[..2])).unwrap();
        let all = model.predict(csv("a,b,y", &rows)).unwrap();
        let mean = all.values().view().col(why.outputs()[0]).sum::<f64>() / 3000.0;
        assert!(
            (why.bases()[0] / mean - 1.0).abs() < 0.1,
            "seed {seed}: {} for {mean}",
            why.bases()[0]
        );
    }
}

#[test]
fn levels_of_noise_rank_below_a_flag_that_matters() {
    for seed in 0..3 {
        let rows = drawn(seed, 2000, |_, rng| {
            let late = rng.random_bool(0.1);
            let y = rng.random_bool(if late { 0.5 } else { 0.2 });
            format!(
                "{},{},t{},{y}",
                u8::from(late),
                normal(rng),
                rng.random_range(0..50)
            )
        });
        let model = fit(Params::new(), csv("late,a,town,y", &rows));
        let shares = Vec::from_iter(model.importances().map(|it| it.1));
        assert!(shares[0] > shares[1] + shares[2], "{shares:?}");
    }
}
