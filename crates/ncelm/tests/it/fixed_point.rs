use std::ops::ControlFlow;

use ncelm::{Block, Error, Matrix, Ncelm, Penalty, Problem, Progress, Silent, Solver, Stop};

use crate::{data, dense_map, distance, params};

#[test]
fn the_result_is_a_fixed_point_at_every_penalty() {
    let (x, y) = data(300);
    for lambda in [0.0, 1e-6, 1e-3, 0.1, 10.0, 1e4] {
        let fit = params().lambda(lambda).fit(&x, &y).unwrap();
        assert!(
            fit.report().converged() && fit.report().residual() <= 1e-9,
            "{lambda}: {:?}",
            fit.report()
        );
        let f = fit.model().ensemble().predict(&x).unwrap();
        assert!(
            distance(&f, &dense_map(&x, &y, &f, lambda)) < 1e-8,
            "{lambda}"
        );
    }
}

#[test]
fn picard_steps_are_the_papers_iterates() {
    let (x, y) = data(200);
    let mut f = dense_map(&x, &y, &Matrix::zeros(200, 3), 0.01);
    for steps in 1..4 {
        f = dense_map(&x, &y, &f, 0.01);
        let fit = params()
            .lambda(0.01)
            .solver(Solver::Picard)
            .tol(0.0)
            .max_iter(steps)
            .fit(&x, &y)
            .unwrap();
        assert_eq!(
            (fit.report().iterations(), fit.report().stop()),
            (steps, Stop::OutOfIterations)
        );
        assert!(distance(&f, &fit.model().ensemble().predict(&x).unwrap()) < 1e-11);
    }
}

#[test]
fn picard_converges_below_a_coupling_of_one_and_cycles_above() {
    let (x, y) = data(200);
    let stop = |coupling| {
        params()
            .coupling(coupling)
            .solver(Solver::Picard)
            .fit(&x, &y)
            .unwrap()
            .report()
            .stop()
    };
    assert_eq!((stop(0.5), stop(3.0)), (Stop::Converged, Stop::Cycling));
}

#[test]
fn the_residual_is_that_of_the_returned_weights() {
    let (x, y) = data(200);
    let y = y.view().cols(0..1).to_matrix();
    let picard = |steps| {
        params()
            .lambda(0.01)
            .solver(Solver::Picard)
            .tol(0.0)
            .max_iter(steps)
            .fit(&x, &y)
            .unwrap()
    };
    let (here, next) = (picard(3), picard(4));
    let (b, tb) = (
        here.model().ensemble().weights().as_slice(),
        next.model().ensemble().weights().as_slice(),
    );
    let change: Vec<f64> = b.iter().zip(tb).map(|(b, tb)| tb - b).collect();
    assert!(
        (here.report().residual() / (linalg_core::norm(&change) / linalg_core::norm(tb)) - 1.0)
            .abs()
            < 1e-9
    );
    let l1: f64 = change.iter().map(|v| 4.0 * v.abs()).sum();
    assert!((next.report().steps()[3].l1 / l1 - 1.0).abs() < 1e-9);
}

#[test]
fn coupling_and_lambda_name_the_same_model() {
    let (x, y) = data(200);
    let by_coupling = params().coupling(7.0).fit(&x, &y).unwrap();
    let by_lambda = params()
        .lambda(by_coupling.report().lambda())
        .fit(&x, &y)
        .unwrap();
    assert!((by_lambda.report().coupling() - 7.0).abs() < 1e-9);
    assert!(
        distance(
            &by_coupling.model().predict(&x).unwrap(),
            &by_lambda.model().predict(&x).unwrap()
        ) < 1e-7
    );
}

#[test]
fn rescaled_errors_are_orthogonal_to_the_output() {
    let (x, y) = data(200);
    let fit = params().intercept(true).coupling(30.0).fit(&x, &y).unwrap();
    let predicted = fit.model().predict(&x).unwrap();
    for j in 0..3 {
        let errors = || (0..200).map(|i| y[(i, j)] - predicted[(i, j)]);
        assert!(errors().sum::<f64>().abs() < 1e-8);
        assert!(
            errors()
                .zip(predicted.view().col(j))
                .map(|(e, p)| e * p)
                .sum::<f64>()
                .abs()
                < 1e-8
        );
    }
    let mut row = [0.0; 3];
    fit.model().predict_row(x.row(5), &mut row).unwrap();
    assert!(
        row.iter()
            .zip(predicted.row(5))
            .all(|(a, b)| (a - b).abs() < 1e-12)
    );
}

#[test]
fn a_warm_path_ends_where_a_cold_start_does() {
    let (x, y) = data(200);
    let mut rows = Block::new(&x, &y).unwrap();
    let mut problem = Problem::new(&params(), &mut rows, &Silent).unwrap();
    let warm =
        [1.0, 10.0, 100.0].map(|kappa| problem.solve(Penalty::Coupling(kappa), &Silent).unwrap());
    let cold = params().coupling(100.0).fit(&x, &y).unwrap();
    assert!(
        distance(
            &warm[2].model().predict(&x).unwrap(),
            &cold.model().predict(&x).unwrap()
        ) < 1e-7
    );
}

#[test]
fn an_observer_cancels() {
    let (x, y) = data(200);
    let fit_until = |stage: &'static str| {
        let observer = |p: Progress| {
            if p.stage == stage {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        params().fit_source(&mut Block::new(&x, &y).unwrap(), &observer)
    };
    assert!(matches!(fit_until("training"), Err(Error::Cancelled)));
    assert_eq!(
        fit_until("iterating").unwrap().report().stop(),
        Stop::Cancelled
    );
}

#[test]
fn constant_targets_are_predicted() {
    let (x, _) = data(50);
    let y = Matrix::from_fn(50, 2, |_, j| j as f64 * 3.0);
    let fit = params().intercept(true).fit(&x, &y).unwrap();
    assert!(fit.report().converged() && distance(&fit.model().predict(&x).unwrap(), &y) < 1e-12);
}

#[test]
fn bad_parameters_are_errors() {
    let (x, y) = data(20);
    let base = Ncelm::params;
    for bad in [
        base().c(0.0),
        base().c(f64::NAN),
        base().lambda(-1.0),
        base().coupling(f64::INFINITY),
        base().learners(0),
        base().neurons(0),
        base().learners(usize::MAX),
        base().tol(-1.0),
        base().max_iter(0),
        base().layers(vec![]),
    ] {
        assert!(
            matches!(bad.fit(&x, &y), Err(Error::Parameter { .. })),
            "{bad:?}"
        );
    }
    assert!(matches!(
        base().fit(x.view().rows(0..0), y.view().rows(0..0)),
        Err(Error::NoRows)
    ));
}

#[cfg(feature = "serde")]
#[test]
fn a_model_survives_serde_and_a_damaged_one_is_refused() {
    let (x, y) = data(50);
    let (model, _) = params().fit(&x, &y).unwrap().into_parts();
    let text = serde_json::to_string(&model).unwrap();
    assert_eq!(serde_json::from_str::<Ncelm>(&text).unwrap(), model);
    assert!(
        serde_json::from_str::<Ncelm>(&text.replace("\"widths\":[12", "\"widths\":[13")).is_err()
    );
}

#[test]
fn a_tolerance_below_rounding_error_ends_at_the_fixed_point_and_says_so() {
    let (x, y) = data(300);
    let fit = params().lambda(1.0).tol(1e-20).fit(&x, &y).unwrap();
    assert_eq!(fit.report().stop(), Stop::Rounding);
    assert!(fit.report().converged() && fit.report().iterations() < 500);
    let f = fit.model().ensemble().predict(&x).unwrap();
    assert!(distance(&f, &dense_map(&x, &y, &f, 1.0)) < 1e-10);
}
