use csvd::Matrix;
use csvd::rules::{Criterion, Estimate, Learner, Rule};
use linalg_core::{Svd, SymmetricEigen, dot, product};

use crate::support::*;

const M: usize = 5;
const N: usize = 4;
const SIZE: usize = M + N + 1;

/// A matrix with the given singular values, and its triplets as points `(u, v, s)`.
pub(crate) fn matrix(spectrum: &[f64]) -> (Matrix, Vec<Vec<f64>>) {
    let (u, v) = (orthonormal(M, N, 1), orthonormal(N, N, 2));
    let a = Matrix::from_fn(M, N, |i, j| {
        spectrum
            .iter()
            .enumerate()
            .map(|(k, s)| s * u[(i, k)] * v[(j, k)])
            .sum()
    });
    let point = |(k, &s)| u.view().col(k).chain(v.view().col(k)).chain([s]).collect();
    (a, spectrum.iter().enumerate().map(point).collect())
}

pub(crate) fn estimate(point: &[f64]) -> Estimate {
    Estimate::new(point[..M].to_vec(), point[M + N], point[M..M + N].to_vec())
}

fn flow(rule: Rule, a: &Matrix, point: &[f64]) -> Vec<f64> {
    let mut learner = Learner::new(rule, 1.0, vec![estimate(point)]).unwrap();
    learner.update_on(a).unwrap();
    let new = &learner.estimates()[0];
    [new.left(), new.right(), &[new.value()]]
        .concat()
        .iter()
        .zip(point)
        .map(|(new, old)| new - old)
        .collect()
}

/// Central differences: row `j` is the derivative of `f` along variable `j`.
fn derivatives(point: &[f64], f: impl Fn(&[f64]) -> Vec<f64>) -> Matrix {
    let at = |j: usize, step: f64| {
        let mut moved = point.to_vec();
        moved[j] += step;
        f(&moved)
    };
    Matrix::from_fn(SIZE, f(point).len(), |j, i| {
        (at(j, 1e-5)[i] - at(j, -1e-5)[i]) / 2e-5
    })
}

#[test]
fn gradient_and_hessian_match_finite_differences() {
    let (a, point) = (gaussian(M, N, 3), gaussian(1, SIZE, 4).into_vec());
    let at = estimate(&point);
    let criterion = Criterion::new(&a, &at).unwrap();
    let slope = derivatives(&point, |p| {
        vec![Criterion::new(&a, &estimate(p)).unwrap().value()]
    });
    assert!(distance(slope.as_slice(), &criterion.gradient()) < 1e-8);
    let curvature = derivatives(&point, |p| {
        Criterion::new(&a, &estimate(p)).unwrap().gradient()
    });
    assert!(distance(curvature.as_slice(), criterion.hessian().as_slice()) < 1e-8);
}

/// `w w' / (4 s)` with `w = (u, -v, 0)`: what the approximate inverse lacks.
fn missing_term(point: &[f64]) -> Matrix {
    let w = |i: usize| [point[i], -point[i], 0.0][usize::from(i >= M) + usize::from(i == M + N)];
    Matrix::from_fn(SIZE, SIZE, |i, j| w(i) * w(j) / (4.0 * point[M + N]))
}

#[test]
fn the_coupled_rule_and_kaisers_are_each_one_term_from_the_newton_step() {
    let (a, point) = (gaussian(M, N, 5), gaussian(1, SIZE, 6).into_vec());
    let at = estimate(&point);
    let criterion = Criterion::new(&a, &at).unwrap();
    let (mut inverse, downhill) = (
        criterion.approximate_inverse_hessian(),
        criterion.gradient().iter().map(|g| -g).collect::<Vec<_>>(),
    );
    let step = |inverse: &Matrix| {
        product(inverse.view(), csvd::MatrixView::from_col(&downhill))
            .unwrap()
            .into_vec()
    };
    let (mut newton, (u, v)) = (step(&inverse), (at.left(), at.right()));
    linalg_core::axpy((dot(v, v) - 1.0) / 4.0, u, &mut newton[..M]);
    linalg_core::axpy((dot(u, u) - 1.0) / 4.0, v, &mut newton[M..M + N]);
    assert!(distance(&newton, &flow(Rule::Coupled, &a, &point)) < 1e-11);
    linalg_core::axpy(
        -1.0,
        missing_term(&point).as_slice(),
        inverse.as_mut_slice(),
    );
    assert!(distance(&step(&inverse), &flow(Rule::Kaiser, &a, &point)) < 1e-11);
}

#[test]
fn the_error_of_the_approximate_inverse_is_bounded_but_not_zero() {
    // Along (u, -v) it is 1/(2 s1); along the second triplet, s2/(s1 (s1 - s2)).
    for (spectrum, expected) in [
        (&[4.0][..], 1.0 / 8.0),
        (&[4.0, 1.0], 1.0 / 8.0),
        (&[4.0, 3.0], 3.0 / 4.0),
    ] {
        let (a, triplets) = matrix(spectrum);
        let at = estimate(&triplets[0]);
        let criterion = Criterion::new(&a, &at).unwrap();
        let eigen = SymmetricEigen::new(criterion.hessian().view()).unwrap();
        let (vectors, approximate) = (eigen.vectors(), criterion.approximate_inverse_hessian());
        let inverse = |i, j| {
            (0..SIZE)
                .map(|k| vectors[(i, k)] * vectors[(j, k)] / eigen.values()[k])
                .sum::<f64>()
        };
        let error = Matrix::from_fn(SIZE, SIZE, |i, j| approximate[(i, j)] - inverse(i, j));
        assert!((Svd::new(error.view()).unwrap().values()[0] - expected).abs() < 1e-12);
    }
}

#[test]
fn only_the_first_triplet_attracts() {
    let spectrum = [10.0, 5.0, 2.0, 1.0];
    let (a, triplets) = matrix(&spectrum);
    for (rule, lengths) in [(Rule::Coupled, [-0.5, -0.5]), (Rule::Kaiser, [-1.0, -1.0])] {
        for (q, point) in triplets.iter().enumerate() {
            let others = (0..N)
                .filter(|&i| i != q)
                .map(|i| spectrum[i] / spectrum[q]);
            let mut expected: Vec<f64> = others
                .flat_map(|r| [r - 1.0, -r - 1.0])
                .chain(lengths)
                .chain([-1.0; M - N + 1])
                .collect();
            expected.sort_by(|a, b| b.total_cmp(a));
            let jacobian = derivatives(point, |p| flow(rule, &a, p));
            assert!(distance(jacobian.as_slice(), jacobian.t().to_matrix().as_slice()) < 1e-7);
            let found = SymmetricEigen::new(jacobian.view()).unwrap();
            assert!(
                distance(found.values(), &expected) < 1e-7,
                "{rule:?} at {q}: {:?}",
                found.values()
            );
            assert_eq!(found.values()[0] > 1e-6, q > 0);
        }
    }
}

#[test]
fn the_measures_match_a_case_worked_on_paper() {
    let a = Matrix::from_vec(vec![2.0, 0.0, 0.0, 1.0], 2, 2).unwrap();
    let (found, truth) = (
        Estimate::new(vec![-3.0, 4.0], 2.0, vec![1.0, 0.0]),
        Estimate::new(vec![1.0, 0.0], 2.0, vec![1.0, 0.0]),
    );
    assert_eq!(found.lengths(), (5.0, 1.0));
    assert_eq!(found.direction_cosines(&truth).unwrap(), (0.6, 1.0));
    let (left, right) = found.singular_errors(&a).unwrap();
    assert!(distance(&[left, right], &[32f64.sqrt(), 20f64.sqrt()]) < 1e-14);
}
