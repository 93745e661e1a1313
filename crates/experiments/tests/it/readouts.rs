//! The curves of the learners that go step by step.

use elm::{Activation, Block, Elm, Forest, HiddenLayer, Loss, Matrix, Readout, Silent, Targets};

use crate::curve;

/// 800 rows, and a smooth function of them.
fn data() -> (Matrix, Matrix) {
    let x = Matrix::from_fn(800, 3, |i, j| {
        ((i * i * (2 * j + 3) + i) % 1009) as f64 / 504.0 - 1.0
    });
    let y = Matrix::from_fn(800, 1, |i, _| x[(i, 0)] * x[(i, 1)] + x[(i, 2)].powi(3));
    (x, y)
}

fn layer() -> HiddenLayer {
    HiddenLayer::random(3, 40, Activation::Tanh, 0, 0).unwrap()
}

/// To three digits, since sums in `f32` differ between CPUs in the later ones.
fn rmse(a: &Matrix, b: &Matrix) -> [f64; 1] {
    let squares = a
        .as_slice()
        .iter()
        .zip(b.as_slice())
        .map(|(a, b)| (a - b).powi(2));
    [
        format!("{:.2e}", (squares.sum::<f64>() / a.n_rows() as f64).sqrt())
            .parse()
            .unwrap(),
    ]
}

#[test]
fn boosting() {
    let (x, y) = data();
    let forest = Forest::params()
        .trees(128)
        .fit(&x, &Targets::new(Loss::Squared, &y).unwrap(), &Silent)
        .unwrap();
    let error = |trees| {
        (
            trees,
            rmse(&forest.clone().truncated(trees).predict(&x).unwrap(), &y),
        )
    };
    let points = [0, 2, 4, 8, 16, 32, 64, 128].map(error);
    assert!(points.is_sorted_by(|a, b| a.1 > b.1) && points[7].1[0] < 0.1 * points[0].1[0]);
    insta::assert_snapshot!(curve("trees, RMSE", points));
}

#[test]
fn readout() {
    let (x, y) = data();
    let counts = Matrix::from_fn(800, 1, |i, _| (2.0 * y[(i, 0)]).exp().round());
    let targets = Targets::new(Loss::Poisson, &counts).unwrap();
    let mut readout = Readout::new(&layer(), &x, &targets, 10.0).unwrap();
    let points = [1, 2, 3, 4, 5, 6].map(|step| {
        readout.step().unwrap();
        let logs = readout.model().unwrap().predict(&x).unwrap();
        (
            step,
            rmse(&Matrix::from_fn(800, 1, |i, _| logs[(i, 0)].exp()), &counts),
        )
    });
    assert!(points[5].1[0] < 0.5 * points[0].1[0]);
    insta::assert_snapshot!(curve("step, RMSE of the Poisson mean", points));
}

#[test]
fn online() {
    let ((x, y), params) = (data(), Elm::params().layer(layer()).c(1e3));
    let rows = Block::new(&x, &y).unwrap();
    let mut online = params.fit_online(rows.rows(0..10), 1.0).unwrap();
    let points = [20, 40, 80, 160, 320, 640].map(|seen| {
        online.update(rows.rows(seen / 2..seen)).unwrap();
        let batch = params
            .fit(x.view().rows(0..seen), y.view().rows(0..seen))
            .unwrap();
        let predicted = online.model().unwrap().predict(&x).unwrap();
        assert!(rmse(&predicted, &batch.predict(&x).unwrap())[0] < 1e-7);
        (seen, rmse(&predicted, &y))
    });
    insta::assert_snapshot!(curve("rows learned, RMSE on all rows", points));
}
