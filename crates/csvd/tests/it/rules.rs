use csvd::rules::{Estimate, Learner, Rule};
use csvd::{CrossSvd, Error, Matrix, Method};

use crate::support::*;
use crate::theory::{estimate, matrix};

const RULES: [Rule; 6] = [
    Rule::Coupled,
    Rule::Kaiser,
    Rule::Renormalized,
    Rule::Nqc,
    Rule::Gradient,
    Rule::Hebbian,
];

fn near(triplets: &[Vec<f64>]) -> Vec<Estimate> {
    let nudge = gaussian(1, 10, 7);
    let moved = |point: &Vec<f64>| {
        estimate(
            &point
                .iter()
                .zip(nudge.row(0))
                .map(|(v, e)| 0.7 * v + 0.1 * e)
                .collect::<Vec<_>>(),
        )
    };
    triplets.iter().map(moved).collect()
}

#[test]
fn every_rule_finds_three_triplets_by_deflation() {
    let (a, triplets) = matrix(&[4.0, 2.0, 1.0, 0.3]);
    for rule in RULES {
        let mut learner = Learner::new(rule, 0.02, near(&triplets[..3])).unwrap();
        (0..3000).for_each(|_| learner.update_on(&a).unwrap());
        for (found, truth) in learner.estimates().iter().zip(&triplets) {
            let truth = estimate(truth);
            let (left, right) = found.direction_cosines(&truth).unwrap();
            assert!(
                left.min(right) > 1.0 - 1e-6 && (found.value() / truth.value() - 1.0).abs() < 1e-6,
                "{rule:?}: {found:?}"
            );
        }
    }
}

#[test]
fn a_step_on_a_sample_is_a_step_on_its_outer_product() {
    let (x, y, (_, triplets)) = (gaussian(1, 5, 1), gaussian(1, 4, 2), matrix(&[4.0, 2.0]));
    let transposed = linalg_core::product(y.t(), x.view()).unwrap();
    for rule in RULES {
        let mut on_sample = Learner::new(rule, 0.02, near(&triplets)).unwrap();
        let mut on_matrix = on_sample.clone();
        on_sample.update(x.row(0), y.row(0)).unwrap();
        on_matrix.update_on(transposed.t()).unwrap();
        for (a, b) in on_sample.estimates().iter().zip(on_matrix.estimates()) {
            assert!(
                distance(a.left(), b.left())
                    + distance(a.right(), b.right())
                    + (a.value() - b.value()).abs()
                    < 1e-12
            );
        }
    }
}

#[test]
fn a_rule_that_diverges_says_so_and_keeps_its_last_state() {
    let (a, triplets) = matrix(&[4.0, 2.0]);
    let mut point = triplets[0].clone();
    point[..5].iter_mut().for_each(|v| *v *= 2.0);
    let mut learner = Learner::new(Rule::Coupled, 0.1, vec![estimate(&point)]).unwrap();
    let error = (0..10_000).find_map(|_| learner.update_on(&a).err());
    assert!(matches!(error, Some(Error::Diverged { mode: 1, .. })));
    let kept = learner.estimates().to_vec();
    assert!(kept[0].lengths().0 <= 1e3 && learner.update_on(&a).is_err());
    assert!(matches!(
        learner.update(&[f64::NAN; 5], &[0.0; 4]),
        Err(Error::Data(_))
    ));
    assert_eq!(learner.estimates(), kept);
}

#[test]
fn rules_behind_the_stream_centre_and_start_themselves_at_any_scale() {
    let (x, y) = streams(4000, (12, 9), &[8.0, 3.0], 0.5, 3);
    let methods = RULES[..3].iter().map(|&rule| (Method::Running(rule), 0.02));
    for (method, tolerance) in methods.chain([
        (Method::PerSample(Rule::Renormalized), 0.25),
        (Method::PerSample(Rule::Kaiser), 0.25),
        (Method::PerSample(Rule::Coupled), 0.25),
    ]) {
        for (scale, standardize) in [(1e-9, false), (1e9, false), (5.0, true)] {
            let (x, params) = (
                map(&x, |v| scale * (v + 10.0)),
                CrossSvd::params().modes(2).standardize(standardize),
            );
            let rate = if tolerance > 0.1 { 0.004 } else { 0.02 };
            let found = params
                .method(method)
                .learning_rate(rate)
                .fit(&x, &y)
                .unwrap();
            let (sine, values) = errors(&found, &params.fit(&x, &y).unwrap());
            assert!(
                sine < tolerance && values < tolerance,
                "{method:?}: {sine}, {values}"
            );
        }
    }
}

#[test]
fn the_coupled_rule_lasts_on_single_samples_and_with_forgetting() {
    let (a, y) = (matrix(&[10.0, 5.0, 2.0, 1.0]).0, gaussian(60_000, 4, 8));
    let (x, params) = (
        linalg_core::product(y.view(), a.t()).unwrap(),
        CrossSvd::params().modes(1),
    );
    for params in [
        params.method(Method::PerSample(Rule::Coupled)),
        params.method(Method::Running(Rule::Coupled)).forget(0.99),
    ] {
        let found = params.learning_rate(0.02).fit(&x, &y).unwrap();
        assert!((found.values()[0] / 10.0 - 1.0).abs() < 0.5, "{params:?}");
    }
}

#[test]
fn a_rule_waits_through_leading_zeros() {
    let (x, y) = streams(3000, (6, 5), &[8.0], 0.5, 4);
    let x = Matrix::from_fn(3000, 6, |i, j| if i < 100 { 0.0 } else { x[(i, j)] });
    let params = CrossSvd::params().modes(1);
    let (sine, values) = errors(
        &params
            .method(Method::Running(Rule::Renormalized))
            .fit(&x, &y)
            .unwrap(),
        &params.fit(&x, &y).unwrap(),
    );
    assert!(sine < 0.02 && values < 0.02);
}

#[test]
fn a_step_allocates_nothing() {
    let (a, triplets) = matrix(&[4.0, 2.0]);
    for rule in RULES {
        let mut learner = Learner::new(rule, 0.02, near(&triplets)).unwrap();
        let counted = allocation_counter::measure(|| {
            learner.update(&[0.5; 5], &[0.5; 4]).unwrap();
            learner.update_on(&a).unwrap();
        });
        assert_eq!(counted.count_total, 0);
    }
}
