//! The readout and the kernel ELM against their optimality conditions and direct solves.

use elm::{Block, KernelParams, Loss, Matrix, Readout, Silent, Targets, largest, one_hot};
use linalg_core::{Cholesky, product};

use crate::{assert_close, data, direct, layer, random};

#[test]
fn the_squared_readout_is_the_ridge_solution() {
    let ((x, y), layer) = (data(600), layer(30));
    let weights: Vec<f64> = (0..600).map(|i| 0.5 + (i % 3) as f64 / 2.0).collect();
    let targets = Targets::new(Loss::Squared, &y)
        .unwrap()
        .weighted(&weights)
        .unwrap();
    let mut readout = Readout::new(&layer, &x, &targets, 5.0).unwrap();
    (0..25).for_each(|_| readout.step().unwrap());
    assert_close(
        &readout.model().unwrap().predict(&x).unwrap(),
        &direct(&layer, &x, &y, &weights, 5.0, true),
        1e-3,
    );
}

#[test]
fn a_readout_keeps_the_digits_of_targets_far_from_zero() {
    let ((x, y), layer) = (data(300), layer(30));
    let far = Matrix::from_fn(300, y.n_cols(), |i, j| 1e8 + y[(i, j)]);
    let targets = Targets::new(Loss::Squared, &far).unwrap();
    let mut readout = Readout::new(&layer, &x, &targets, 5.0).unwrap();
    (0..25).for_each(|_| readout.step().unwrap());
    assert_close(
        &readout.model().unwrap().predict(&x).unwrap(),
        &direct(&layer, &x, &far, &[1.0; 300], 5.0, true),
        1e-3,
    );
}

#[test]
fn a_forest_on_identity_neurons_splits_across_the_axes() {
    let (x, new) = (random(500, 2, 1), random(2000, 2, 2));
    let side = |x: &Matrix, i| x[(i, 0)] + x[(i, 1)] > 0.0;
    let y = Matrix::from_fn(500, 1, |i, _| f64::from(side(&x, i)));
    let mistakes = |layer: &elm::HiddenLayer| {
        let targets = Targets::new(Loss::Logistic, &y).unwrap();
        let forest = elm::Forest::params()
            .fit(layer.transform(&x).unwrap(), &targets, &Silent)
            .unwrap();
        let odds = forest.predict(layer.transform(&new).unwrap()).unwrap();
        (0..2000)
            .filter(|&i| (odds[(i, 0)] > 0.0) != side(&new, i))
            .count()
    };
    let direct = elm::HiddenLayer::direct(2).unwrap();
    let oblique = elm::HiddenLayer::random(2, 40, elm::Activation::Identity, 0, 0).unwrap();
    assert!(
        2 * mistakes(&elm::HiddenLayer::join(&[direct.clone(), oblique]).unwrap())
            < mistakes(&direct)
    );
}

#[test]
fn canonical_links_end_where_the_gradient_vanishes() {
    let (x, noise, layer, c) = (random(500, 3, 1), random(500, 3, 2), layer(20), 3.0);
    let class = |i: usize| largest(&[0, 1, 2].map(|j| x[(i, j)] + noise[(i, j)]));
    let classes = one_hot(&(0..500).map(class).collect::<Vec<_>>(), 3).unwrap();
    let counts = Matrix::from_fn(500, 1, |i, _| (x[(i, 0)] + noise[(i, 0)]).exp().floor());
    let second = classes.view().cols(1..2).to_matrix();
    for (loss, y) in [
        (Loss::Logistic, classes),
        (Loss::Logistic, second),
        (Loss::Poisson, counts),
    ] {
        let targets = Targets::new(loss, &y).unwrap();
        let mut readout = Readout::new(&layer, &x, &targets, c).unwrap();
        (0..60).for_each(|_| readout.step().unwrap());
        let model = readout.model().unwrap();
        let mut means = model.predict(&x).unwrap();
        (0..500).for_each(|i| loss.invert_link(means.row_mut(i)));
        // There B = C (Y - means)'H, and the means total what the targets do.
        let errors = Matrix::from_fn(500, y.n_cols(), |i, j| c * (y[(i, j)] - means[(i, j)]));
        assert_close(
            &product(errors.t(), layer.transform(&x).unwrap().view()).unwrap(),
            model.weights(),
            0.02,
        );
        assert!(errors.view().col(0).sum::<f64>().abs() < 0.02, "{loss}");
    }
}

/// The kernel between the rows of `a` and the `centres`, from its definition.
fn kernel(a: &Matrix, centres: &Matrix, width: f64) -> Matrix {
    let square = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let pairs = centres
        .iter_rows()
        .flat_map(|a| centres.iter_rows().map(move |b| square(a, b)));
    let unit = width * width * pairs.sum::<f64>() / (centres.n_rows() as f64).powi(2);
    Matrix::from_fn(a.n_rows(), centres.n_rows(), |i, k| {
        (-(square(a.row(i), centres.row(k)) / unit + 1e-4).sqrt()).exp()
    })
}

#[test]
fn the_kernel_elm_is_the_direct_solve_and_nystrom_comes_near_it() {
    let ((x, y), new, c) = (data(300), random(50, 3, 9), 40.0);
    let weights: Vec<f64> = (0..300).map(|i| 1.0 + (i % 2) as f64).collect();
    let means = [0, 1].map(|j| (0..300).map(|i| weights[i] * y[(i, j)]).sum::<f64>() / 450.0);
    let mut system = kernel(&x, &x, 0.8);
    (0..300).for_each(|i| system[(i, i)] += 1.0 / (c * weights[i]));
    let solved = Cholesky::new(system.view())
        .unwrap()
        .solve(Matrix::from_fn(300, 2, |i, j| y[(i, j)] - means[j]).view());
    let centred = product(kernel(&new, &x, 0.8).view(), solved.unwrap().view()).unwrap();
    let expected = Matrix::from_fn(50, 2, |i, j| centred[(i, j)] + means[j]);

    let (params, rows) = (
        KernelParams::default().c(c).width(0.8),
        Block::new(&x, &y).unwrap().weighted(&weights).unwrap(),
    );
    assert_close(
        &params.fit(rows, &Silent).unwrap().predict(&new).unwrap(),
        &expected,
        1e-9,
    );
    let nystrom = params.centres(250).fit(rows, &Silent).unwrap();
    assert_eq!(nystrom.layer().n_neurons(), 250);
    assert_close(&nystrom.predict(&new).unwrap(), &expected, 0.1);
}

#[test]
fn a_penalised_readout_is_the_solution_under_those_penalties() {
    let ((x, y), layer) = (data(400), layer(30));
    let blocks =
        [(20, 1), (10, 2)].map(|(size, seed)| linalg_core::gram(random(40, size, seed).view()));
    let targets = Targets::new(Loss::Squared, &y).unwrap();
    let readout = Readout::new(&layer, &x, &targets, 1e9).unwrap();
    let mut readout = readout.penalised(blocks.to_vec()).unwrap();
    (0..40).for_each(|_| readout.step().unwrap());

    let hidden = layer.transform(&x).unwrap();
    let hidden = Matrix::from_fn(400, 31, |i, k| hidden.row(i).get(k).copied().unwrap_or(1.0));
    let mut hessian = linalg_core::gram(hidden.view());
    for (block, start) in blocks.iter().zip([0, 20]) {
        for (i, row) in block.iter_rows().enumerate() {
            linalg_core::axpy(
                1.0,
                row,
                &mut hessian.row_mut(start + i)[start..][..row.len()],
            );
        }
    }
    let cross = product(hidden.t(), y.view()).unwrap();
    let weights = Cholesky::new(hessian.view())
        .unwrap()
        .solve(cross.view())
        .unwrap();
    assert_close(
        &readout.model().unwrap().predict(&x).unwrap(),
        &product(hidden.view(), weights.view()).unwrap(),
        1e-3,
    );
}
