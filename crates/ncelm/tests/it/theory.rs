//! The diagnostics against the paper's formulas with their N x N matrices, and finite differences.

use std::ops::ControlFlow;

use linalg_core::{Cholesky, Svd, gram, norm, product};
use ncelm::{Block, Error, Matrix, Penalty, Problem, Progress, Silent, Solver, Way};

use crate::{C, data, dense_map, layers, params};

fn spectral_norm(a: &Matrix) -> f64 {
    Svd::new(a.view()).unwrap().values()[0]
}

/// `I/C + H'H + (lambda/C) H'F F'H`.
fn system(h: &Matrix, f: &Matrix, lambda: f64) -> Matrix {
    let (hh, hf) = (gram(h.view()), product(h.t(), f.view()).unwrap());
    Matrix::from_fn(h.n_cols(), h.n_cols(), |p, q| {
        f64::from(p == q) / C + hh[(p, q)] + lambda / C * hf[(p, 0)] * hf[(q, 0)]
    })
}

fn inverse(a: &Matrix) -> Matrix {
    Cholesky::new(a.view()).unwrap().inverse()
}

fn column(a: &Matrix, j: usize) -> Matrix {
    a.view().cols(j..j + 1).to_matrix()
}

/// Eqs. 48, 50 and 52 as printed, for three consecutive outputs.
fn dense_bounds(h: &Matrix, f: &[Matrix; 3], [du, dv]: [f64; 2], lambda: f64) -> [f64; 3] {
    let [iu, iv] = [0, 1].map(|r| spectral_norm(&inverse(&system(h, &f[r], lambda))));
    let [au, av] = [iu, iv].map(|i| i.powi(2) * spectral_norm(h).powi(4));
    let (du2, dv2) = (du * du, dv * dv);
    let root = ((iu / iv * du2 + dv2) / (du2 * dv2)).sqrt();
    let hffh = spectral_norm(&gram(product(f[0].t(), h.view()).unwrap().view()));
    [
        2.0 * C / 3.0 * ((au * du2 + av * dv2) / (au * av * du2 * dv2)).sqrt(),
        2.0 * C / (3.0 * iu) * root,
        2.0 * C * spectral_norm(&system(h, &f[0], 0.0)) / (3.0 * (1.0 + hffh)) * root,
    ]
}

fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() < tolerance,
        "{found} is not {expected}"
    );
}

#[test]
fn distances_and_bounds_equal_the_dense_formulas() {
    let ((x, y), lambda) = (data(60), 0.3);
    let hidden: Vec<_> = layers()
        .iter()
        .map(|layer| layer.transform(&x).unwrap())
        .collect();
    let mut outputs = vec![Matrix::zeros(60, 3)];
    (0..4).for_each(|r| outputs.push(dense_map(&x, &y, &outputs[r], lambda)));
    // The squared distance between the weights that two outputs lead to.
    let distance = |r: usize| -> f64 {
        let pairs = hidden.iter().flat_map(|h| (0..3).map(move |j| (h, j)));
        pairs
            .map(|(h, j)| {
                let hy = product(h.t(), column(&y, j).view()).unwrap();
                let [u, v] = [r, r + 1].map(|r| {
                    product(
                        inverse(&system(h, &column(&outputs[r], j), lambda)).view(),
                        hy.view(),
                    )
                    .unwrap()
                });
                u.as_slice()
                    .iter()
                    .zip(v.as_slice())
                    .map(|(u, v)| (u - v).powi(2))
                    .sum::<f64>()
            })
            .sum()
    };

    let mut rows = Block::new(&x, &y).unwrap();
    let steps = Problem::new(&params(), &mut rows, &Silent)
        .unwrap()
        .contractions(Penalty::Lambda(lambda), 3, &Silent)
        .unwrap();
    assert_eq!(steps.len(), 3);
    for (r, step) in steps.iter().enumerate() {
        assert_close(step.distance, distance(r), 1e-8);
        assert_close(step.ratio, distance(r + 1) / distance(r), 1e-8);
        let (mut least, mut at_root) = ([f64::INFINITY; 3], f64::INFINITY);
        for j in 0..3 {
            let f = [r, r + 1, r + 2].map(|r| column(&outputs[r], j));
            let delta = |a: &Matrix, b: &Matrix| {
                spectral_norm(&Matrix::from_fn(60, 60, |p, q| {
                    a[(p, 0)] * a[(q, 0)] - b[(p, 0)] * b[(q, 0)]
                }))
            };
            let deltas = [delta(&f[1], &f[0]), delta(&f[2], &f[1])];
            for h in &hidden {
                least
                    .iter_mut()
                    .zip(dense_bounds(h, &f, deltas, lambda))
                    .for_each(|(least, bound)| *least = least.min(bound));
                at_root = at_root.min(dense_bounds(h, &f, deltas, step.bounds.eq51)[1]);
            }
        }
        let bounds = step.bounds;
        [bounds.eq48, bounds.eq50, bounds.eq52]
            .into_iter()
            .zip(least)
            .for_each(|(found, dense)| assert_close(found, dense, 1e-8));
        assert_close(bounds.eq51, at_root, 1e-9);
    }
}

/// Power iteration on central differences of the dense map. It acts on outputs and not on weights,
/// which leaves the eigenvalues as they are.
fn radius_by_differences(x: &Matrix, y: &Matrix, lambda: f64) -> f64 {
    let fixed = params()
        .lambda(lambda)
        .fit(x, y)
        .unwrap()
        .model()
        .ensemble()
        .predict(x)
        .unwrap();
    let (mut direction, mut growth) =
        (Matrix::from_fn(y.n_rows(), 1, |i, _| (i as f64).cos()), 0.0);
    for _ in 0..1500 {
        let [up, down] = [1e-6, -1e-6].map(|h| {
            dense_map(
                x,
                y,
                &Matrix::from_fn(y.n_rows(), 1, |i, _| fixed[(i, 0)] + h * direction[(i, 0)]),
                lambda,
            )
        });
        direction = Matrix::from_fn(y.n_rows(), 1, |i, _| (up[(i, 0)] - down[(i, 0)]) / 2e-6);
        growth = norm(direction.as_slice());
        direction
            .as_mut_slice()
            .iter_mut()
            .for_each(|value| *value /= growth);
    }
    growth
}

#[test]
fn the_spectral_radius_equals_that_of_finite_differences() {
    let (x, y) = data(60);
    for lambda in [0.01, 1.0, 30.0] {
        let expected = (0..3)
            .map(|j| radius_by_differences(&x, &column(&y, j), lambda))
            .fold(0.0, f64::max);
        for way in [Way::CrossGram, Way::KeepHidden, Way::ReadAgain] {
            let mut rows = Block::new(&x, &y).unwrap();
            let mut problem = Problem::new(&params().way(way), &mut rows, &Silent).unwrap();
            assert_close(
                problem
                    .spectral_radius(Penalty::Lambda(lambda), &Silent)
                    .unwrap()
                    .unwrap(),
                expected,
                1e-5,
            );
        }
    }
}

#[test]
fn the_radius_tells_whether_picard_converges_and_how_fast() {
    let (x, y) = data(200);
    let mut rows = Block::new(&x, &y).unwrap();
    let mut problem = Problem::new(&params(), &mut rows, &Silent).unwrap();
    for factor in [0.1, 0.7, 1.5, 100.0] {
        let penalty = Penalty::Lambda(factor * problem.picard_limit());
        let diagnosis = problem.diagnose(penalty, 100, &Silent).unwrap();
        let radius = diagnosis.spectral_radius().unwrap();
        let picard = params()
            .penalty(penalty)
            .solver(Solver::Picard)
            .fit(&x, &y)
            .unwrap();
        assert_eq!(
            (picard.report().converged(), radius < 1.0),
            (factor < 1.0, factor < 1.0)
        );
        if factor < 1.0 {
            assert_close(diagnosis.steps().last().unwrap().ratio.sqrt(), radius, 1e-2);
        }
    }
}

#[test]
fn a_path_reaches_the_same_points_and_diagnosing_leaves_it_alone() {
    let (x, y) = data(200);
    let penalties = [0.1, 1.0, 10.0].map(Penalty::Coupling);
    let path = |diagnose: bool| {
        let mut rows = Block::new(&x, &y).unwrap();
        let mut problem = Problem::new(&params(), &mut rows, &Silent).unwrap();
        if diagnose {
            problem
                .diagnose(Penalty::Coupling(5.0), 3, &Silent)
                .unwrap();
        }
        problem.path(penalties, &Silent).unwrap()
    };
    for ((fit, diagnosed), penalty) in path(false).iter().zip(path(true)).zip(penalties) {
        assert_eq!(fit.model(), diagnosed.model());
        let cold = params().penalty(penalty).fit(&x, &y).unwrap();
        assert!(
            crate::distance(
                &fit.model().predict(&x).unwrap(),
                &cold.model().predict(&x).unwrap()
            ) < 1e-6
        );
    }
}

#[test]
fn edge_cases_are_results_or_errors() {
    let (x, y) = data(30);
    for (y, lambda) in [(&y, 0.0), (&Matrix::zeros(30, 2), 1.0)] {
        let mut rows = Block::new(&x, y).unwrap();
        let mut problem = Problem::new(&params(), &mut rows, &Silent).unwrap();
        let diagnosis = problem
            .diagnose(Penalty::Lambda(lambda), 5, &Silent)
            .unwrap();
        assert_eq!(
            (diagnosis.spectral_radius(), diagnosis.steps().len()),
            (Some(0.0), 0)
        );
        assert!(matches!(
            problem.diagnose(Penalty::Lambda(-1.0), 5, &Silent),
            Err(Error::Parameter { .. })
        ));
        let stop = |_: Progress| ControlFlow::Break(());
        assert!(matches!(
            problem.diagnose(Penalty::Lambda(1.0), 5, &stop),
            Err(Error::Cancelled)
        ));
    }
}
