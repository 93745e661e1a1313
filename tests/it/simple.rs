//! The default model is never far behind the simple one that suits a table.

use ferrelm::Matrix;
use ferrelm::learn::{Attribution, Params, Predictor, Task};
use ferrelm::linalg_core::{Cholesky, axpy, dot, gram, norm, product};
use ferrelm::table::ColumnOptions;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::support::{csv, date, drawn, fast, normal, rng, scores, with};

/// `n` training rows and 500 new ones, from what `row` makes: the inputs, and then the target.
fn sides(n: usize, mut row: impl FnMut(&mut ChaCha8Rng) -> Vec<f64>) -> [(Matrix, Matrix); 2] {
    let mut rng = rng(0);
    [n, 500].map(|n| {
        let rows = Vec::from_iter((0..n).map(|_| row(&mut rng)));
        let width = rows[0].len() - 1;
        (
            Matrix::from_fn(n, width, |i, j| rows[i][j]),
            Matrix::from_fn(n, 1, |i, _| rows[i][width]),
        )
    })
}

fn rmse(predictions: Matrix, y: &Matrix) -> f64 {
    let mut errors = predictions.into_vec();
    axpy(-1.0, y.as_slice(), &mut errors);
    norm(&errors) / (errors.len() as f64).sqrt()
}

fn fitted(params: Params, [(x, y), (new, truth)]: &[(Matrix, Matrix); 2]) -> (Predictor, f64) {
    let predictor = params.fit(Task::Regress, x, y).unwrap();
    let error = rmse(predictor.predict(new).unwrap(), truth);
    (predictor, error)
}

fn least_squares([(x, y), (new, truth)]: &[(Matrix, Matrix); 2]) -> f64 {
    let [x, new] = [x, new].map(|x| {
        Matrix::from_fn(x.n_rows(), x.n_cols() + 1, |i, j| {
            *x.row(i).get(j).unwrap_or(&1.0)
        })
    });
    let factor = Cholesky::new(gram(x.view()).view()).unwrap();
    let weights = factor.solve(product(x.t(), y.view()).unwrap().view());
    rmse(product(new.view(), weights.unwrap().view()).unwrap(), truth)
}

#[test]
fn a_linear_table_gets_nearly_the_error_of_least_squares() {
    let slopes = Vec::from_iter((0..40).map(|j| f64::from(j).sin()));
    let numbers = sides(120, |rng| {
        let mut row = Vec::from_iter((0..40).map(|_| normal(rng)));
        row.push(dot(&row, &slopes) + 0.3 * normal(rng));
        row
    });
    // Peaks that overlap, on a baseline that is far larger than what tells them apart.
    let spectra = sides(120, |rng| {
        let (amounts, baseline) = (rng.random::<[f64; 3]>(), normal(rng));
        let peak = |j: i32, at: f64| (-(f64::from(j) / 30.0 - at).powi(2) / 0.03).exp();
        let cell = |j| dot(&amounts, &[0.3, 0.35, 0.5].map(|at| peak(j, at))) + baseline;
        let cells = (0..30).map(cell).map(|it| it + 1e-3 * normal(rng));
        cells.chain([amounts[0]]).collect()
    });
    for (params, table) in [
        (Params::new(), &numbers),
        (fast(), &numbers),
        (fast(), &spectra),
    ] {
        let (ours, theirs) = (fitted(params, table).1, least_squares(table));
        assert!(ours < 1.5 * theirs, "{ours} and {theirs}");
    }
}

#[test]
fn a_formula_is_learned_from_a_hundred_rows() {
    let table = sides(100, |rng| {
        let [a, b, c, idle] = rng.random::<[f64; 4]>();
        vec![a, b, c, idle, (1.0 + a) * (0.5 + b).sqrt() / (2.0 + c * a)]
    });
    // The target has a deviation of 0.14.
    let (predictor, error) = fitted(Params::new(), &table);
    assert!(error < 0.002, "{error}");
    assert!(predictor.importances()[3] < 0.01);
}

#[test]
fn a_step_in_a_ratio_is_found_and_credited_to_its_two_columns() {
    let table = sides(400, |rng| {
        let [debt, pay, idle] = [(); 3].map(|()| (2.0 * normal(rng)).exp());
        vec![debt, pay, idle, f64::from(debt > 0.6 * pay)]
    });
    let ((predictor, error), (_, plain)) = (fitted(Params::new(), &table), fitted(fast(), &table));
    assert!(error < 0.7 * plain, "{error} and {plain}");

    // Only the pay differs between the row and its background.
    let rows = Matrix::from_vec(vec![1.0, 0.5, 1.0, 1.0, 5.0, 1.0], 2, 3).unwrap();
    let (schema, records) = predictor.records(rows.view()).unwrap();
    let attribution = Attribution::new(
        &predictor,
        &schema,
        Some(&records.select(&[1])),
        None,
        ferrelm::learn::Effort::Thorough,
    );
    let (_, reasons) = attribution
        .unwrap()
        .explain(&records.select(&[0]), &[0])
        .unwrap();
    assert!((reasons[(0, 1)] - 1.0).abs() < 0.1, "{reasons:?}");
    assert!(reasons[(0, 0)].abs() + reasons[(0, 2)].abs() < 1e-6);
}

#[test]
fn a_trend_goes_on_only_if_folds_in_time_confirm_it() {
    let rows = drawn(0, 132, |i, rng| {
        let season = 15.0 * (i as f64 * std::f64::consts::TAU / 12.0).sin();
        let y = 100.0 + 2.0 * i as f64 + season + 3.0 * normal(rng);
        format!("{},{y}", date(i * 487 / 16))
    });
    let error = |columns: ColumnOptions| {
        let fit = with(fast())
            .columns(columns)
            .fit(csv("month,y", &rows[..120]));
        scores(&fit.unwrap().into_model(), csv("month,y", &rows[120..])).rmse()
    };
    let [timed, level] = [ColumnOptions::new().time("month"), ColumnOptions::new()].map(error);
    assert!(timed < 6.0 && level > 10.0, "{timed} and {level}");
}
