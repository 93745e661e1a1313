use elm::{
    Activation, Block, Elm, Error, HiddenLayer, Matrix, Precision, Silent, balanced_weights,
    class_weights, one_hot,
};

use crate::{assert_close, data, direct, layer, random};

#[test]
fn hidden_outputs_are_the_formula() {
    let (x, w, b) = (
        random(300, 3, 1),
        random(70, 3, 2),
        random(70, 1, 3).into_vec(),
    );
    let own = HiddenLayer::from_weights(w.clone(), b.clone(), Activation::Tanh)
        .unwrap()
        .scaled(2.0)
        .unwrap();
    let layer = HiddenLayer::join(&[own, HiddenLayer::direct(3).unwrap()]).unwrap();
    let expected = Matrix::from_fn(300, 73, |i, j| {
        if j < 70 {
            2.0 * (linalg_core::dot(x.row(i), w.row(j)) + b[j]).tanh()
        } else {
            x[(i, j - 70)]
        }
    });
    assert_close(&layer.transform(&x).unwrap(), &expected, 1e-14);
}

#[test]
fn primal_and_dual_fits_match_a_direct_solve() {
    for (rows, neurons) in [(600, 40), (25, 40), (40, 40), (1, 5)] {
        let (x, y) = data(rows);
        let weights: Vec<f64> = (0..rows).map(|i| ((i + 1) % 4) as f64 / 2.0).collect();
        for intercept in [true, false] {
            let mut block = Block::new(&x, &y).unwrap().weighted(&weights).unwrap();
            let model = Elm::params()
                .layer(layer(neurons))
                .c(50.0)
                .intercept(intercept)
                .fit_source(&mut block, &Silent)
                .unwrap();
            let predicted = model.predict(&x).unwrap();
            assert_close(
                &predicted,
                &direct(&layer(neurons), &x, &y, &weights, 50.0, intercept),
                1e-9,
            );
            let mut first = Matrix::zeros(1, 2);
            model.predict_row(x.row(0), first.as_mut_slice()).unwrap();
            assert_close(&first, &predicted.view().select_rows(&[0]), 1e-12);
        }
    }
}

#[test]
fn mixed_precision_is_close_and_gives_way_to_a_small_ridge() {
    let (x, y) = data(2000);
    let fit = |c, precision| {
        Elm::params()
            .layer(layer(60))
            .c(c)
            .precision(precision)
            .fit(&x, &y)
            .unwrap()
    };
    assert_ne!(fit(1.0, Precision::Mixed), fit(1.0, Precision::F64));
    assert_close(
        &fit(1.0, Precision::Mixed).predict(&x).unwrap(),
        &fit(1.0, Precision::F64).predict(&x).unwrap(),
        1e-4,
    );
    assert_eq!(fit(1e7, Precision::Mixed), fit(1e7, Precision::F64));
}

#[test]
fn noiseless_linear_data_with_a_huge_c_is_fitted() {
    let (x, new) = (random(200, 3, 1), random(20, 3, 2));
    let line =
        |x: &Matrix| Matrix::from_fn(x.n_rows(), 1, |i, _| 2.0 * x[(i, 0)] - x[(i, 1)] + 1e6);
    for neurons in [50, 200, 400] {
        let model = Elm::params()
            .neurons(neurons)
            .direct_links(true)
            .c(1e15)
            .fit(&x, line(&x))
            .unwrap();
        assert_close(&model.predict(&new).unwrap(), &line(&new), 1e-3);
    }
}

#[test]
fn class_weights_move_the_boundary_to_the_middle() {
    let x = Matrix::from_fn(100, 1, |i, _| if i < 90 { -1.0 } else { 1.0 });
    let labels: Vec<usize> = (0..100).map(|i| usize::from(i >= 90)).collect();
    let (y, weights) = (
        one_hot(&labels, 2).unwrap(),
        class_weights(&labels, &balanced_weights(&[90.0, 10.0])).unwrap(),
    );
    let params = Elm::params().layer(HiddenLayer::direct(1).unwrap()).c(0.01);
    let model = params
        .fit_source(
            &mut Block::new(&x, &y).unwrap().weighted(&weights).unwrap(),
            &Silent,
        )
        .unwrap();
    let near_middle = Matrix::from_vec(vec![-0.01, 0.01], 2, 1).unwrap();
    assert_eq!(model.classify(&near_middle).unwrap(), [0, 1]);
    assert_eq!(
        params.fit(&x, &y).unwrap().classify(&near_middle).unwrap(),
        [0, 0]
    );
    assert!(matches!(
        one_hot(&[0, 2], 2),
        Err(Error::Label { row: 1, .. })
    ));
}

#[test]
fn bad_input_is_an_error() {
    let (mut x, y) = data(10);
    for bad in [
        Elm::params().c(0.0),
        Elm::params().c(-1.0),
        Elm::params().neurons(0),
        Elm::params().neurons(usize::MAX),
    ] {
        assert!(matches!(bad.fit(&x, &y), Err(Error::Parameter { .. })));
    }
    assert!(matches!(
        Elm::params().fit(x.view().rows(0..0), y.view().rows(0..0)),
        Err(Error::NoRows)
    ));
    assert!(Elm::params().fit(&x, y.view().cols(0..0)).is_err());
    let model = Elm::params().fit(&x, &y).unwrap();
    assert_eq!(
        model.predict(&y).unwrap_err().to_string(),
        "columns of x: expected 3, found 2"
    );
    x[(4, 1)] = f64::INFINITY;
    assert_eq!(
        model.predict(&x).unwrap_err().to_string(),
        "x, row 4, column 1: inf is not a finite number"
    );
}

#[test]
fn the_thread_count_does_not_change_the_bits() {
    let (x, y) = data(3000);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            Elm::params()
                .neurons(200)
                .fit(&x, &y)
                .unwrap()
                .predict(&x)
                .unwrap()
        })
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn one_row_is_predicted_as_in_a_batch_and_without_allocating() {
    let (x, y) = data(300);
    let mut draw = elm::Draw::new(elm::Block::new(&x, &y).unwrap(), 0, 0).unwrap();
    let kinds = [
        Ok(layer(70)),
        draw.radial(70, 1.0),
        draw.rules(70),
        HiddenLayer::direct(3),
    ];
    let layer = HiddenLayer::join(&kinds.map(Result::unwrap)).unwrap();
    let model = Elm::params().layer(layer).fit(&x, &y).unwrap();
    let mut outputs = Matrix::zeros(300, 2);
    model.predict_row(x.row(0), outputs.row_mut(0)).unwrap();
    let allocations = allocation_counter::measure(|| {
        (1..300).for_each(|i| model.predict_row(x.row(i), outputs.row_mut(i)).unwrap());
    });
    assert_eq!(allocations.count_total, 0);
    assert_close(&outputs, &model.predict(&x).unwrap(), 1e-10);
}
