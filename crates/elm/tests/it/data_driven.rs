//! Drawn neurons, the ridge path, the metric and importances, each against a plain computation.

use elm::{Activation, Block, Draw, Elm, HiddenLayer, Matrix, Metric, RidgePath};
use linalg_core::product;

use crate::{assert_close, data, layer, random};

fn path(layer: &HiddenLayer, rows: Block<'_>) -> RidgePath {
    let mut statistics = layer.statistics(rows.y().n_cols()).unwrap();
    statistics.update(rows).unwrap();
    RidgePath::new(statistics.equations(true).unwrap()).unwrap()
}

fn fit(layer: &HiddenLayer, c: f64, mut rows: Block<'_>) -> Elm {
    Elm::params()
        .layer(layer.clone())
        .c(c)
        .fit_source(&mut rows, &elm::Silent)
        .unwrap()
}

/// The gradient of each output at each row, by central differences: a row for each pair.
fn differences(model: &Elm, x: &Matrix) -> Matrix {
    const STEP: f64 = 1e-6;
    let moved = |input, step| {
        model
            .predict(Matrix::from_fn(x.n_rows(), x.n_cols(), |i, j| {
                x[(i, j)] + if j == input { step } else { 0.0 }
            }))
            .unwrap()
    };
    let sides: Vec<_> = (0..x.n_cols())
        .map(|input| (moved(input, STEP), moved(input, -STEP)))
        .collect();
    Matrix::from_fn(x.n_rows() * model.n_outputs(), x.n_cols(), |pair, input| {
        (sides[input].0.as_slice()[pair] - sides[input].1.as_slice()[pair]) / (2.0 * STEP)
    })
}

#[test]
fn the_path_gives_the_ridge_solution_at_each_c() {
    let (x, y) = data(80);
    let rows = Block::new(&x, &y).unwrap();
    let path = path(&layer(20), rows);
    for c in [0.01, 1.0, 1e4] {
        let direct = crate::direct(&layer(20), &x, &y, &[1.0; 80], c, true);
        assert_close(&path.model(c).unwrap().predict(&x).unwrap(), &direct, 1e-8);
    }
}

#[test]
fn leave_one_out_on_coin_flips_is_near_chance_and_equals_refits() {
    let (x, flips) = (random(200, 3, 1), random(200, 1, 2));
    let labels: Vec<usize> = flips
        .as_slice()
        .iter()
        .map(|&flip| usize::from(flip > 0.0))
        .collect();
    let y = elm::one_hot(&labels, 2).unwrap();
    let weights: Vec<f64> = (0..200).map(|i| 1.0 + f64::from(i % 3)).collect();
    let rows = Block::new(&x, &y).unwrap().weighted(&weights).unwrap();
    let layer = Draw::new(rows, 0, 0)
        .unwrap()
        .dense(100, Activation::Relu)
        .unwrap();
    let held_out = path(&layer, rows)
        .leave_one_out(rows, &[100.0])
        .unwrap()
        .remove(0);

    let mut refits = Matrix::zeros(0, 2);
    for i in 0..200 {
        let mut without = weights.clone();
        without[i] = 0.0;
        let model = fit(&layer, 100.0, rows.weighted(&without).unwrap());
        refits
            .append_rows(model.predict(x.view().rows(i..i + 1)).unwrap().view())
            .unwrap();
    }
    assert_close(&held_out, &refits, 1e-7);

    let accuracy = |outputs: &Matrix| {
        outputs
            .iter_rows()
            .zip(&labels)
            .filter(|(row, label)| elm::largest(row) == **label)
            .count() as f64
            / 200.0
    };
    assert!(accuracy(&fit(&layer, 100.0, rows).predict(&x).unwrap()) > 0.72);
    // One set of 200 flips can be 10 points from chance.
    let found = (10..20).map(|seed| {
        let x = random(200, x.n_cols(), seed);
        let rows = Block::new(&x, &y).unwrap();
        accuracy(&path(&layer, rows).leave_one_out(rows, &[100.0]).unwrap()[0])
    });
    assert!((found.sum::<f64>() / 10.0 - 0.5).abs() < 0.05);
}

#[test]
fn the_metric_is_the_mean_outer_product_of_finite_differences() {
    let ((x, y), probe) = (data(150), random(40, 3, 9));
    let rows = Block::new(&x, &y).unwrap();
    let first = Metric::learn(&fit(&layer(20), 100.0, rows), &x, 0.5).unwrap();
    let mut draw = Draw::new(rows, 0, 0).unwrap();
    let mut parts = vec![
        HiddenLayer::direct(3).unwrap(),
        draw.radial(10, 1.0).unwrap().scaled(2.0).unwrap(),
    ];
    let mut draw = draw.metric(&first).unwrap();
    parts.extend([
        draw.radial(10, 0.5).unwrap(),
        draw.sparse(6, Activation::Relu).unwrap(),
    ]);
    parts.extend(
        [
            Activation::Sigmoid,
            Activation::Tanh,
            Activation::Sine,
            Activation::Gaussian,
        ]
        .map(|activation| draw.dense(5, activation).unwrap()),
    );
    let model = fit(&HiddenLayer::join(&parts).unwrap(), 100.0, rows);

    let gradients = differences(&model, &probe);
    let outer = product(gradients.t(), gradients.view()).unwrap();
    let trace: f64 = (0..3).map(|i| outer[(i, i)]).sum();
    let expected = Matrix::from_fn(3, 3, |i, j| 3.0 * outer[(i, j)] / trace);
    assert_close(
        &Metric::learn(&model, &probe, 1.0).unwrap().to_matrix(),
        &expected,
        1e-6,
    );
    assert_close(
        &Metric::learn(&model, &probe, 0.0).unwrap().to_matrix(),
        &Matrix::identity(3),
        1e-12,
    );
}

#[test]
fn a_metric_helps_when_most_inputs_are_noise() {
    let target = |x: &Matrix| {
        Matrix::from_fn(x.n_rows(), 1, |i, _| {
            (x[(i, 0)] + x[(i, 1)]).powi(2) + x[(i, 0)]
        })
    };
    let (x, new) = (random(600, 12, 1), random(200, 12, 2));
    let y = target(&x);
    let rows = Block::new(&x, &y).unwrap();
    let error = |model: &Elm| {
        model
            .predict(&new)
            .unwrap()
            .as_slice()
            .iter()
            .zip(target(&new).as_slice())
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
    };
    let pilot = fit(
        &Draw::new(rows, 0, 0)
            .unwrap()
            .dense(80, Activation::Relu)
            .unwrap(),
        1.0,
        rows,
    );
    let refit = |model: &Elm| {
        let metric = Metric::learn(model, &x, 1.0).unwrap();
        fit(
            &Draw::new(rows, 0, 1)
                .unwrap()
                .metric(&metric)
                .unwrap()
                .dense(80, Activation::Relu)
                .unwrap(),
            1.0,
            rows,
        )
    };
    let errors = [
        error(&pilot),
        error(&refit(&pilot)),
        error(&refit(&refit(&pilot))),
    ];
    assert!(
        errors[1] < errors[0] && errors[2] < 0.3 * errors[0],
        "{errors:?}"
    );
}

#[test]
fn drawn_projections_have_unit_variance_and_a_kink_between_three_rows() {
    let (x, y) = (
        Matrix::from_fn(100, 3, |i, j| 50.0 * ((i * (j + 2)) as f64).sin() + 7.0),
        random(100, 1, 0),
    );
    let mut draw = Draw::new(Block::new(&x, &y).unwrap(), 0, 0).unwrap();
    for layer in [
        draw.dense(9, Activation::Tanh).unwrap(),
        draw.sparse(9, Activation::Tanh).unwrap(),
    ] {
        for neuron in layer.transform(&x).unwrap().t().to_matrix().iter_rows() {
            let mut z: Vec<f64> = neuron.iter().map(|h| h.atanh()).collect();
            z.sort_by(f64::total_cmp);
            let mean = z.iter().sum::<f64>() / 100.0;
            assert!(z.windows(3).any(|z| z.iter().sum::<f64>().abs() < 1e-9));
            assert!(z.iter().all(|z| z.abs() > 1e-9) && z[97] > 0.0);
            assert!((z.iter().map(|z| (z - mean).powi(2)).sum::<f64>() / 100.0 - 1.0).abs() < 0.3);
        }
    }
}

#[test]
fn radial_neurons_fall_off_exponentially_from_the_mean_of_three_distinct_neighbours() {
    let (distinct, _) = data(30);
    let x = distinct
        .view()
        .select_rows(&Vec::from_iter((0..90).map(|i| i % 30)));
    let mut draw = Draw::new(Block::new(&x, &x).unwrap(), 0, 0).unwrap();
    let layer = draw.radial_near(&Vec::from_iter(0..30), 30, 1.0).unwrap();
    let hidden = layer.transform(&distinct).unwrap().t().to_matrix();
    let square =
        |i: usize, point: &[f64]| (0..3).map(|j| (x[(i, j)] - point[j]).powi(2)).sum::<f64>();
    for (k, neuron) in hidden.iter_rows().enumerate() {
        let mut nearest = Vec::from_iter(0..30);
        nearest.sort_by(|&a, &b| square(a, x.row(k)).total_cmp(&square(b, x.row(k))));
        let centre = [0, 1, 2].map(|j| nearest[..3].iter().map(|&i| x[(i, j)] / 3.0).sum());
        let rate = |i: usize| (neuron[i].ln().powi(2) - 1e-4) / square(i, &centre);
        assert!((0..30).all(|i| (rate(i) / rate(0) - 1.0).abs() < 1e-9));
    }
}

#[test]
fn rules_find_a_box_and_its_inputs_get_the_importance() {
    let inside = |x: &Matrix| {
        Matrix::from_fn(x.n_rows(), 1, |i, _| {
            f64::from(x[(i, 1)] > 0.2 && x[(i, 3)] < -0.1)
        })
    };
    let (x, new) = (random(1000, 5, 1), random(500, 5, 2));
    let y = inside(&x);
    let rows = Block::new(&x, &y).unwrap();
    let layer = Draw::new(rows, 0, 0).unwrap().rules(60).unwrap();
    assert_eq!(layer.n_neurons(), 60);
    assert!(
        layer
            .transform(&new)
            .unwrap()
            .as_slice()
            .iter()
            .all(|&h| h == 0.0 || h == 1.0)
    );

    let model = fit(&layer, 1.0, rows);
    let right = model
        .predict(&new)
        .unwrap()
        .as_slice()
        .iter()
        .zip(inside(&new).as_slice())
        .filter(|(a, b)| a.round() == **b)
        .count();
    assert!(right >= 485, "{right}");
    let shares = model.importances(&x).unwrap();
    assert!(shares[1] + shares[3] > 0.9, "{shares:?}");
}

#[test]
fn constant_rows_draw_finite_layers() {
    let (x, y) = (Matrix::zeros(5, 2), Matrix::zeros(5, 1));
    let mut draw = Draw::new(Block::new(&x, &y).unwrap(), 0, 0).unwrap();
    for layer in [
        draw.rules(4),
        draw.radial(4, 1.0),
        draw.dense(4, Activation::Relu),
    ] {
        let hidden = layer.unwrap().transform(random(3, 2, 0)).unwrap();
        assert!(hidden.n_cols() == 4 && hidden.view().check_finite("h").is_ok());
    }
}

#[test]
fn importances_of_a_linear_model_are_shares_of_the_variance() {
    let x = Matrix::from_fn(4, 2, |i, j| {
        [[1.0, 2.0], [1.0, -2.0], [-1.0, 2.0], [-1.0, -2.0]][i][j]
    });
    let model = Elm::from_parts(
        HiddenLayer::direct(2).unwrap(),
        Matrix::from_vec(vec![3.0, 2.0], 1, 2).unwrap(),
        vec![0.0],
    )
    .unwrap();
    let shares = model.importances(&x).unwrap();
    assert!((shares[0] - 9.0 / 25.0).abs() < 1e-12 && (shares[1] - 16.0 / 25.0).abs() < 1e-12);
}

#[test]
fn split_undoes_join() {
    let parts = [layer(4), HiddenLayer::direct(3).unwrap()];
    let joined = HiddenLayer::join(&parts).unwrap();
    assert_eq!(joined.split(&[4, 3]).unwrap(), parts);
    assert!(joined.split(&[5, 2]).is_err());
}
