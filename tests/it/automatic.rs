//! What the automatic choices must get right, on problems whose answers are known.

use ferrelm::Matrix;
use ferrelm::elm::{largest, one_hot};
use ferrelm::learn::{Activation, Effort, Family, Params, Penalty, Precision, Task};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn uniform(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, cols, |_, _| rng.random_range(-1.0..1.0))
}

/// Two classes whose true probability is logistic in the first two of four inputs.
fn noisy_classes(rows: usize, seed: u64) -> (Matrix, Vec<usize>, Vec<f64>) {
    let (x, dice) = (uniform(rows, 4, seed), uniform(rows, 1, seed + 100));
    let truth: Vec<f64> = x
        .iter_rows()
        .map(|x| 1.0 / (1.0 + (-3.0 * x[0] - 2.0 * x[1]).exp()))
        .collect();
    let labels = truth
        .iter()
        .zip(dice.as_slice())
        .map(|(p, die)| usize::from((die + 1.0) / 2.0 < *p))
        .collect();
    (x, labels, truth)
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[test]
fn a_square_is_learned() {
    let (x, new) = (uniform(100, 1, 1), uniform(200, 1, 2));
    let y = Matrix::from_fn(100, 1, |i, _| x[(i, 0)].powi(2));
    for family in [Family::Ncelm, Family::Elm] {
        let predicted = Params::new()
            .model(family)
            .fit(Task::Regress, &x, &y)
            .unwrap()
            .predict(&new)
            .unwrap();
        let error = mean(
            predicted
                .as_slice()
                .iter()
                .zip(new.as_slice())
                .map(|(y, x)| (y - x * x).powi(2)),
        )
        .sqrt();
        assert!(error < 0.02, "{family}: {error}");
    }
}

#[test]
fn xor_is_learned_from_its_four_points() {
    let x = Matrix::from_vec(vec![-1.0, -1.0, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0], 4, 2).unwrap();
    let labels = [0, 1, 1, 0];
    for family in [Family::Ncelm, Family::Elm] {
        let predictor = Params::new()
            .model(family)
            .fit(Task::Classify, &x, one_hot(&labels, 2).unwrap())
            .unwrap();
        assert!(
            predictor
                .predict(&x)
                .unwrap()
                .iter_rows()
                .map(largest)
                .eq(labels),
            "{family}"
        );
    }
}

#[test]
fn probabilities_are_near_the_true_ones() {
    let ((x, labels, _), (new, new_labels, truth)) =
        (noisy_classes(800, 1), noisy_classes(2000, 2));
    let explicit = Params::new()
        .learners(4)
        .neurons(50)
        .activation(Activation::Relu)
        .c(1.0);
    for params in [
        Params::new(),
        explicit.clone().coupling(0.5),
        explicit.coupling(10.0),
    ] {
        let predictor = params
            .fit(Task::Classify, &x, one_hot(&labels, 2).unwrap())
            .unwrap();
        let p = predictor.predict(&new).unwrap();
        assert!(p.n_cols() == 2 && p.iter_rows().all(|p| (p[0] + p[1] - 1.0).abs() < 1e-12));
        let confidence = mean(p.iter_rows().map(|p| p[largest(p)]));
        let accuracy = mean(
            p.iter_rows()
                .zip(&new_labels)
                .map(|(p, &label)| f64::from(largest(p) == label)),
        );
        assert!(
            (confidence - accuracy).abs() < 0.05,
            "{confidence} against {accuracy}"
        );
        assert!(
            mean(
                p.iter_rows()
                    .zip(&truth)
                    .map(|(p, truth)| (p[1] - truth).abs())
            ) < 0.1
        );
    }
}

#[test]
fn coin_flips_get_no_confidence() {
    let labels: Vec<usize> = uniform(200, 1, 5)
        .as_slice()
        .iter()
        .map(|&flip| usize::from(flip > 0.0))
        .collect();
    let predictor = Params::new()
        .fit(
            Task::Classify,
            uniform(200, 5, 1),
            one_hot(&labels, 2).unwrap(),
        )
        .unwrap();
    assert!(
        mean(
            predictor
                .predict(uniform(500, 5, 2))
                .unwrap()
                .iter_rows()
                .map(|p| p[largest(p)])
        ) < 0.58
    );
}

#[test]
fn intervals_cover_and_importances_find_the_inputs() {
    let problem = |rows, seed| {
        let (x, noise) = (uniform(rows, 5, seed), uniform(rows, 1, seed + 100));
        let y = Matrix::from_fn(rows, 1, |i, _| {
            100.0 * (x[(i, 1)] * x[(i, 3)] + 0.2 * noise[(i, 0)])
        });
        (x, y)
    };
    let ((x, y), (new, truth)) = (problem(1000, 1), problem(3000, 2));
    let predictor = Params::new().fit(Task::Regress, &x, &y).unwrap();
    let (predicted, width) = (
        predictor.predict(&new).unwrap(),
        predictor.half_widths(0.9).unwrap()[0],
    );
    let covered = mean(
        predicted
            .as_slice()
            .iter()
            .zip(truth.as_slice())
            .map(|(a, b)| f64::from((a - b).abs() <= width)),
    );
    // The noise alone needs 18.
    assert!(
        (0.87..=0.93).contains(&covered) && width < 21.0,
        "{covered} within {width}"
    );
    assert!(predictor.importances()[1] + predictor.importances()[3] > 0.9);
}

#[test]
fn explicit_options_win() {
    let (x, labels, _) = noisy_classes(150, 1);
    let y = one_hot(&labels, 2).unwrap();
    let chosen = |params: Params| params.fit(Task::Classify, &x, &y).unwrap();
    assert_eq!(
        chosen(Params::new().learners(3))
            .network()
            .unwrap()
            .widths()
            .len(),
        3
    );
    assert!(
        chosen(Params::new().neurons(17))
            .network()
            .unwrap()
            .widths()
            .iter()
            .all(|&width| width == 17)
    );
    assert_eq!(chosen(Params::new().c(0.25)).choices().c, 0.25);
    assert_eq!(chosen(Params::new().coupling(2.5)).report().coupling(), 2.5);
    assert_eq!(
        chosen(Params::new().lambda(0.01)).choices().penalty,
        Penalty::Lambda(0.01)
    );
    let sines = chosen(Params::new().activation(Activation::Sine));
    let (schema, records) = sines.records(x.view()).unwrap();
    let hidden = sines.transform(&schema, &records).unwrap();
    assert!(
        hidden.as_slice().iter().all(|h| h.abs() <= 1.0 + 1e-12)
            && hidden.view().col(0).any(|h| h < 0.0)
    );
}

#[test]
fn more_effort_is_a_larger_model() {
    let (x, labels, _) = noisy_classes(400, 1);
    let neurons = |effort| {
        let predictor = Params::new()
            .effort(effort)
            .fit(Task::Classify, &x, one_hot(&labels, 2).unwrap())
            .unwrap();
        predictor.network().unwrap().widths().iter().sum::<usize>()
    };
    assert!(
        [Effort::Fast, Effort::Normal, Effort::Thorough]
            .map(neurons)
            .is_sorted_by(|a, b| a < b)
    );
}

#[test]
fn mixed_precision_gives_the_probabilities_of_f64() {
    let (x, labels, _) = noisy_classes(600, 1);
    let fit = |precision| {
        Params::new()
            .precision(precision)
            .fit(Task::Classify, &x, one_hot(&labels, 2).unwrap())
            .unwrap()
    };
    let (mixed, exact) = (fit(Precision::Mixed), fit(Precision::F64));
    assert_eq!(mixed.report().precision(), Precision::Mixed);
    let (mixed, exact) = (mixed.predict(&x).unwrap(), exact.predict(&x).unwrap());
    assert!(
        mixed
            .as_slice()
            .iter()
            .zip(exact.as_slice())
            .all(|(a, b)| (a - b).abs() < 2e-3)
    );
}

#[test]
fn learners_of_one_or_two_neurons_get_a_coupling_at_which_they_converge() {
    let x = Matrix::from_fn(300, 4, |i, j| {
        ((i * i % 997 + 1) as f64 * (j as f64 + 1.37)).sin()
    });
    let y = Matrix::from_fn(300, 1, |i, _| x[(i, 0)] * x[(i, 1)] + x[(i, 2)].powi(2));
    for (seed, neurons) in (0..8).zip([1, 2].into_iter().cycle()) {
        let predictor = Params::new()
            .neurons(neurons)
            .seed(seed)
            .fit(Task::Regress, &x, &y)
            .unwrap();
        assert!(predictor.report().converged(), "{:?}", predictor.choices());
    }
}
