//! `elm` and `ncelm` with nothing above them.

use std::path::PathBuf;

use elm::{Classifier, Elm, Forest, Loss, Matrix, Regressor, Silent, Targets};
use ferrelm::learn::{Params, Parts, Task};
use ncelm::Ncelm;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The inputs and the last column of a public table: each third row from `first`, and the others.
fn table(name: &str, first: usize) -> [(Matrix, Vec<String>); 2] {
    let folder = PathBuf::from(std::env::var_os("FERRELM_DATA").expect("FERRELM_DATA is not set"));
    let text = std::fs::read_to_string(folder.join(format!("tables/{name}.csv"))).unwrap();
    let rows = Vec::from_iter(
        text.lines()
            .skip(1)
            .map(|line| Vec::from_iter(line.split(','))),
    );
    [true, false].map(|is_test| {
        let rows = Vec::from_iter(
            (0..rows.len())
                .filter(|i| (i % 3 == first) == is_test)
                .map(|i| &rows[i]),
        );
        let last = rows[0].len() - 1;
        let x = Matrix::from_fn(rows.len(), last, |i, j| rows[i][j].parse().unwrap());
        (x, rows.iter().map(|row| row[last].to_owned()).collect())
    })
}

/// The accuracy and the log loss.
fn scores(probabilities: &Matrix, truth: &[usize]) -> (f64, f64) {
    let mean = |of: &dyn Fn(&[f64], usize) -> f64| {
        probabilities
            .iter_rows()
            .zip(truth)
            .map(|(p, &class)| of(p, class))
            .sum::<f64>()
            / truth.len() as f64
    };
    (
        mean(&|p, class| f64::from(elm::largest(p) == class)),
        mean(&|p, class| -p[class].ln()),
    )
}

/// The scores of `ncelm` alone, and of the command's two.
fn on_segment(fold: usize) -> [(f64, f64); 3] {
    let [(test, truth), (x, labels)] = table("segment", fold);
    let model = Ncelm::params().classifier().fit(&x, &labels).unwrap();
    let numbers = |labels: &[String]| {
        Vec::from_iter(
            labels
                .iter()
                .map(|it| model.classes().binary_search(it).unwrap()),
        )
    };
    let y = elm::one_hot(&numbers(&labels), 7).unwrap();
    let alone = scores(&model.probabilities(&test).unwrap(), &numbers(&truth));
    // The NCELM of the default model, and the one that stands alone.
    let [smooth, lone] = [
        Params::new().parts(Parts::Smooth),
        Params::new().resumable(true),
    ]
    .map(|params| {
        let command = params.fit(Task::Classify, &x, &y).unwrap();
        scores(&command.predict(&test).unwrap(), &numbers(&truth))
    });
    [alone, smooth, lone]
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn ncelm_alone_is_within_a_point_of_the_commands_on_segment() {
    let folds = [0, 1, 2].map(on_segment);
    let [alone, smooth, lone] = [0, 1, 2].map(|at| {
        folds.iter().fold((0.0, 0.0), |sum: (f64, f64), fold| {
            (sum.0 + fold[at].0 / 3.0, sum.1 + fold[at].1 / 3.0)
        })
    });
    println!("{alone:?} {smooth:?} {lone:?}");
    assert!(
        alone.0 > smooth.0.max(lone.0) - 0.01 && alone.1 < 1.5 * smooth.1,
        "{alone:?} {smooth:?} {lone:?}"
    );
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn a_shift_of_the_concrete_table_leaves_a_forest_as_good() {
    let [test, train] = table("concrete", 0);
    let rmse = |shift: f64| {
        let [(test, truth), (x, y)] = [&test, &train].map(|(x, y)| {
            let y = Matrix::from_fn(y.len(), 1, |i, _| y[i].parse::<f64>().unwrap() + shift);
            (
                Matrix::from_fn(x.n_rows(), x.n_cols(), |i, j| x[(i, j)] + shift),
                y,
            )
        });
        let forest = Forest::params().fit(x, &Targets::new(Loss::Squared, y).unwrap(), &Silent);
        let found = forest.unwrap().predict(test).unwrap();
        let errors = found
            .as_slice()
            .iter()
            .zip(truth.as_slice())
            .map(|(a, b)| (a - b).powi(2));
        (errors.sum::<f64>() / truth.n_rows() as f64).sqrt()
    };
    assert!(rmse(1e8) < 1.03 * rmse(0.0));
}

/// Two inputs in very different units, and the chance of `true`.
fn noisy(rows: usize, seed: u64) -> (Vec<[f64; 2]>, Vec<f64>, Vec<bool>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let z = Vec::from_iter((0..rows).map(|_| [(); 2].map(|()| random.random_range(-1.0..1.0f64))));
    let chances = Vec::from_iter(
        z.iter()
            .map(|[a, b]| 1.0 / (1.0 + (-3.0 * a - 2.0 * b).exp())),
    );
    let labels = chances.iter().map(|&p| random.random_bool(p)).collect();
    (
        z.iter().map(|[a, b]| [1e9 + 1e3 * a, 1e-6 * b]).collect(),
        chances,
        labels,
    )
}

#[test]
fn probabilities_are_near_the_true_ones() {
    let ((x, _, labels), (test, chances, _)) = (noisy(1000, 0), noisy(300, 1));
    let models = [
        Elm::params().neurons(200).classifier().fit(&x, &labels),
        Ncelm::params().neurons(50).classifier().fit(&x, &labels),
    ];
    for model in models.map(Result::unwrap) {
        assert_eq!(model.classes(), [false, true]);
        let found = model.probabilities(&test).unwrap();
        let error: f64 = found
            .view()
            .col(1)
            .zip(&chances)
            .map(|(a, b)| (a - b).abs())
            .sum();
        assert!(error / 300.0 < 0.05, "{error}");

        let saved = serde_json::to_string(&model).unwrap();
        assert_eq!(
            serde_json::from_str::<Classifier<bool>>(&saved).unwrap(),
            model
        );
        assert!(
            serde_json::from_str::<Classifier<bool>>(&saved.replace("[false,true]", "[false]"))
                .is_err()
        );
    }
}

#[test]
fn a_regressor_keeps_the_units_and_ignores_rows_with_no_weight() {
    let ((mut x, chances, _), (test, truth, _)) = (noisy(200, 0), noisy(100, 1));
    let mut y = Vec::from_iter(chances.iter().map(|p| [5e6 + 1e4 * p, -1e-3 * p]));
    let params = Ncelm::params().regressor();
    let model = params.fit(&x, &y).unwrap();
    for (found, p) in model.predict(&test).unwrap().iter_rows().zip(truth) {
        assert!(((found[0] - 5e6) / 1e4 - p).abs() < 0.05 && (found[1] / -1e-3 - p).abs() < 0.05);
    }
    assert_eq!(
        serde_json::from_str::<Regressor>(&serde_json::to_string(&model).unwrap()).unwrap(),
        model
    );

    x.push([0.0; 2]);
    y.push([1e12; 2]);
    let weights = Vec::from_iter((0..=200).map(|i| f64::from(i < 200)));
    assert_eq!(params.fit_weighted(&x, &y, Some(&weights)).unwrap(), model);
}

#[test]
fn bad_data_is_an_error_that_names_it() {
    let params = Ncelm::params().classifier();
    let refusal = |x: &[[f64; 1]], labels: &[u8]| params.fit(x, labels).unwrap_err().to_string();
    assert!(refusal(&[[1.0], [f64::NAN]], &[0, 1]).contains("row 1, column 0"));
    assert!(refusal(&[[1.0], [2.0]], &[0]).contains("number of labels"));
    assert!(refusal(&[[1.0], [2.0]], &[0, 0]).contains("classes must be at least 2"));
    assert!(refusal(&[], &[]).contains("no rows"));
    let model = params.fit([1.0, 2.0], &[0, 1]).unwrap();
    assert_eq!(model.predict([1.0, 2.0]).unwrap(), [0, 1]);
    assert!(model.predict([[1.0, 2.0]]).is_err() && model.predict([f64::INFINITY]).is_err());

    let (x, y, _) = noisy(50, 0);
    assert!(
        Elm::params()
            .neurons(1 << 30)
            .regressor()
            .fit(&x, &y)
            .is_err()
    );
    let hasty = Ncelm::params().max_iter(1).regressor().fit(x, y);
    assert!(hasty.unwrap_err().to_string().contains("converge"));
}

#[test]
fn a_copied_row_is_a_weight() {
    let (x, _, labels) = noisy(60, 0);
    let params = Elm::params().neurons(40).classifier();
    let copied = params.fit(
        [&x[..], &x[..30]].concat(),
        &[&labels[..], &labels[..30]].concat(),
    );
    let weights = [[2.0; 30], [1.0; 30]].concat();
    assert_eq!(
        copied.unwrap(),
        params.fit_weighted(&x, &labels, Some(&weights)).unwrap()
    );

    // These rows agree because there are only four to be had, and each is evidence.
    let x = Vec::from_iter((0..200).map(|i| [f64::from(i % 2), f64::from(i / 2 % 2)]));
    let labels = Vec::from_iter(x.iter().map(|[a, b]| a != b));
    let model = params.fit(&x, &labels).unwrap();
    assert!(model.probabilities([[0.0, 1.0]]).unwrap()[(0, 1)] > 0.95);
}

#[test]
fn a_few_rows_are_fitted_and_constant_columns_are_not_read() {
    for n in [3, 6, 10] {
        let x = Vec::from_iter((0..n).map(|i| [i as f64, 0.0, [0.3, 0.1 + 0.2][i % 2]]));
        let y = Vec::from_iter(x.iter().map(|row| 2.0 * row[0]));
        for model in [
            Elm::params().regressor().fit(&x, &y),
            Ncelm::params().regressor().fit(&x, &y),
        ] {
            let found = model
                .unwrap()
                .predict([x[n - 1], [x[n - 1][0], 100.0, 0.4]])
                .unwrap();
            assert!(
                (found[(0, 0)] / y[n - 1] - 1.0).abs() < 0.02,
                "{n} {found:?}"
            );
            assert_eq!(found[(0, 0)], found[(1, 0)]);
        }
    }
}
