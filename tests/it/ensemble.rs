//! What the user sees of the ensemble and can steer, and that no number of rows is special.

use std::ops::ControlFlow;
use std::time::Duration;

use ferrelm::elm::Block;
use ferrelm::learn::{Caution, Effort, Params, Parts, Predictor, Task};
use ferrelm::linalg_core::Progress;
use ferrelm::table::ColumnOptions;
use ferrelm::{Matrix, Model};
use rand::RngExt;

use crate::support::{csv, drawn, normal, rng, with};

fn fast() -> Params {
    Params::new().effort(Effort::Fast)
}

/// A wave and a step, with noise of this size.
fn problem(rows: usize, noise: f64, seed: u64) -> (Matrix, Matrix) {
    let mut rng = rng(seed);
    let x = Matrix::from_fn(rows, 3, |_, _| rng.random_range(-1.0..1.0));
    let truth = |x: &[f64]| (3.0 * (x[0] + x[1])).sin() + f64::from(x[2] > 0.3);
    let y = Matrix::from_fn(rows, 1, |i, _| truth(x.row(i)) + noise * normal(&mut rng));
    (x, y)
}

fn fit(params: Params, rows: usize, noise: f64, seed: u64) -> Predictor {
    let (x, y) = problem(rows, noise, seed);
    params.fit(Task::Regress, &x, &y).unwrap()
}

/// The RMSE from the truth, on new rows.
fn error(predictor: &Predictor) -> f64 {
    let (x, truth) = problem(2000, 0.0, 999);
    let mut errors = predictor.predict(&x).unwrap().into_vec();
    ferrelm::linalg_core::axpy(-1.0, truth.as_slice(), &mut errors);
    ferrelm::linalg_core::norm(&errors) / 2000f64.sqrt()
}

#[test]
fn each_learner_has_its_share_and_its_own_held_out_loss() {
    let whole = fit(Params::new(), 1500, 0.3, 1);
    let members = whole.ensemble();
    assert!((members.iter().map(|it| it.share).sum::<f64>() - 1.0).abs() < 1e-12);
    assert!(
        members
            .iter()
            .all(|it| it.share > 0.0 && it.seconds.is_some())
    );

    // One learner's loss is nearly that of a model of it alone, on new rows with the same noise.
    let rules = fit(fast().parts(Parts::Rules), 3000, 0.3, 1);
    let [only] = rules.ensemble() else {
        panic!("{:?}", rules.ensemble())
    };
    assert!((only.held_out_loss.unwrap() / error(&rules).hypot(0.3) - 1.0).abs() < 0.1);
    assert_eq!((only.share, rules.choices().neurons), (1.0, 0));

    let smooth = fit(fast().parts(Parts::Smooth), 3000, 0.3, 1);
    let members = smooth.ensemble().iter();
    let most = members.max_by(|a, b| a.share.total_cmp(&b.share)).unwrap();
    assert!((most.held_out_loss.unwrap() / error(&smooth).hypot(0.3) - 1.0).abs() < 0.1);
    assert_eq!((most.name.as_str(), smooth.choices().rules), ("ncelm", 0));
}

#[test]
fn a_learner_with_no_share_is_not_in_the_model() {
    let rules = fit(fast().parts(Parts::Rules).max_iter(1), 500, 0.3, 1);
    assert!(rules.network().is_none() && rules.report().converged());
    for error in [
        rules.hidden_widths().unwrap_err(),
        rules.plan().unwrap_err(),
    ] {
        assert!(error.help().unwrap().contains("--parts smooth"));
    }
}

#[test]
fn a_time_limit_that_is_not_reached_changes_nothing() {
    let (x, _) = problem(50, 0.0, 2);
    let [free, limited] = [fast(), fast().time_limit(1e6)].map(|params| fit(params, 600, 0.3, 1));
    assert_eq!(free.predict(&x).unwrap(), limited.predict(&x).unwrap());
    assert!(limited.cautions().is_empty());
    assert!(fast().time_limit(0.0).validate().is_err());
    assert!(fast().neurons(9).time_limit(5.0).validate().is_err());
}

#[test]
fn whenever_the_time_runs_out_there_is_a_model_and_a_note() {
    let (x, y) = problem(800, 0.3, 1);
    let stages = [
        (Parts::Both, "growing rules"),
        (Parts::Both, "choosing"),
        (Parts::Both, "the final fit"),
        (Parts::Smooth, "choosing"),
    ];
    for (parts, stage) in stages {
        let stalled = std::sync::Once::new();
        let stall = |progress: Progress| {
            if progress.stage == stage {
                stalled.call_once(|| std::thread::sleep(Duration::from_secs(1)));
            }
            ControlFlow::Continue(())
        };
        let params = fast().parts(parts).time_limit(1.0);
        let predictor =
            (params.fit_source(Task::Regress, &mut Block::new(&x, &y).unwrap(), &stall)).unwrap();
        assert!(
            matches!(predictor.cautions(), [Caution::OutOfTime { left_out, .. }] if left_out.contains(&"the final fit on all rows"))
        );
        // The truth has a deviation of 0.84.
        assert!(error(&predictor) < 0.6, "{stage}: {}", error(&predictor));
    }
}

#[test]
fn one_more_row_changes_little_and_many_more_help() {
    let at = |rows: usize, seeds: u64| {
        let errors = (0..seeds).map(|seed| error(&fit(fast(), rows, 1.0, seed)));
        errors.sum::<f64>() / seeds as f64
    };
    let [few, more] = [39, 40].map(|rows| at(rows, 12));
    let [fresh, kept, long] = [40_000, 40_001, 130_000].map(|rows| at(rows, 1));
    assert!((few / more - 1.0).abs() < 0.1, "{few} and {more}");
    assert!(
        (fresh / kept - 1.0).abs() < 0.15 && long < kept,
        "{fresh}, {kept} and {long}"
    );
}

#[test]
fn each_target_is_learned_from_the_rows_that_have_it() {
    let table = |seed, has_gaps: bool| {
        let rows = drawn(seed, 600, |i, rng| {
            let (a, b) = (normal(rng), normal(rng));
            let cell = |value: f64, turn| {
                if has_gaps && i % 2 == turn {
                    String::new()
                } else {
                    value.to_string()
                }
            };
            format!(
                "{a},{b},{},{},{}",
                cell(a, 0),
                cell(100.0 + 10.0 * b, 1),
                cell(-a, 0)
            )
        });
        csv("a,b,u,v,w", &rows)
    };
    let columns = ColumnOptions::new().targets(["u", "v", "w"]);
    let fit = with(fast())
        .columns(columns.clone())
        .fit(table(1, true))
        .unwrap();
    assert!(fit.n_dropped() == 0 && fit.held_out().unwrap().score() > 0.95);
    let model = Model::from_bytes(&fit.model().to_bytes().unwrap()).unwrap();
    for has_gaps in [false, true] {
        assert!(
            model
                .evaluate(table(2, has_gaps))
                .unwrap()
                .metrics()
                .score()
                > 0.95
        );
    }
    let row = model.predict_row([("a", 1.0), ("b", -1.0)]).unwrap();
    for (found, (right, within)) in row
        .values()
        .iter()
        .zip([(1.0, 0.1), (90.0, 1.0), (-1.0, 0.1)])
    {
        assert!((found - right).abs() < within, "{found}");
    }
    assert!((model.summary().unwrap().means()[1] - 100.0).abs() < 2.0);
    let refusal = with(fast().resumable(true))
        .columns(columns)
        .fit(table(1, true))
        .unwrap_err();
    assert!(refusal.to_string().contains("no row has all"), "{refusal}");
}

#[test]
fn the_latest_rows_are_learned_however_short_the_time() {
    let rows = drawn(1, 1000, |i, rng| {
        format!(
            "{},{}",
            i,
            i as f64 / 1000.0 + 5.0 * f64::from(i >= 900) + 0.1 * normal(rng)
        )
    });
    let params = with(fast().time_limit(1e-6)).columns(ColumnOptions::new().time("t"));
    let model = params.fit(csv("t,y", &rows)).unwrap().into_model();
    let latest = model.predict_row([("t", 990.0)]).unwrap().values()[0];
    assert!(latest > 3.0, "{latest}");
}
