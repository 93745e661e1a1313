//! The library crates as an outside crate uses them.

use elm::{Block, Elm, MatrixView};
use ferrelm::{
    Model,
    learn::{Params, Task},
    table::{Encoder, Frame},
};
use ncelm::Ncelm;
use serde::{Serialize, de::DeserializeOwned};

fn round_trip<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

/// Forty rows of two inputs, and their products.
fn slices() -> (Vec<f64>, Vec<f64>) {
    let x: Vec<f64> = (0..80).map(|i| (f64::from(i * i) * 0.37).sin()).collect();
    let y = x.chunks(2).map(|row| row[0] * row[1]).collect();
    (x, y)
}

fn view(values: &[f64]) -> MatrixView<'_> {
    MatrixView::from_row_major(values, 40, values.len() / 40).unwrap()
}

#[test]
fn every_fitted_type_survives_serde() {
    let (x, y) = slices();
    let (x, y) = (view(&x), view(&y));
    let block = Block::new(x, y).unwrap();

    let elm = Elm::params().neurons(10).fit(x, y).unwrap();
    assert_eq!(
        round_trip(&elm).predict(x).unwrap(),
        elm.predict(x).unwrap()
    );
    let mut statistics = round_trip(elm.layer()).statistics(1).unwrap();
    statistics.update(block).unwrap();
    assert_eq!(
        round_trip(&statistics).solve(1.0).unwrap().weights(),
        statistics.solve(1.0).unwrap().weights()
    );
    let online = Elm::params().neurons(10).fit_online(block, 0.99).unwrap();
    assert_eq!(
        round_trip(&online).model().unwrap().weights(),
        online.model().unwrap().weights()
    );

    let (ncelm, report) = Ncelm::params()
        .learners(3)
        .neurons(5)
        .fit(x, y)
        .unwrap()
        .into_parts();
    assert_eq!(
        round_trip(&ncelm).predict(x).unwrap(),
        ncelm.predict(x).unwrap()
    );
    assert_eq!(round_trip(&report), report);

    let predictor = Params::new().fit(Task::Regress, x, y).unwrap();
    let model = Model::from_parts(
        Encoder::identity(&[0.0; 2], 1, None).unwrap(),
        predictor,
        40,
    )
    .unwrap();
    let expected = model.predictor().predict(x).unwrap();
    assert_eq!(round_trip(model.predictor()).predict(x).unwrap(), expected);
    assert_eq!(
        round_trip(&model)
            .predict(Frame::from_matrix(x).unwrap())
            .unwrap()
            .values(),
        &expected
    );
}

#[test]
fn a_value_that_is_not_finite_is_an_error_with_its_row_and_column() {
    let (x, y) = slices();
    let model = Elm::params().neurons(10).fit(view(&x), view(&y)).unwrap();
    for bad in [f64::NAN, f64::INFINITY] {
        let mut x = x.clone();
        x[2 * 7 + 1] = bad;
        let (x, y) = (view(&x), view(&y));
        // Updates take a `Block`, so rows like these never reach any state.
        let messages = [
            Block::new(x, y).unwrap_err().to_string(),
            model.predict(x).unwrap_err().to_string(),
            Elm::params().fit(x, y).unwrap_err().to_string(),
            Ncelm::params().fit(x, y).unwrap_err().to_string(),
            Params::new()
                .fit(Task::Regress, x, y)
                .unwrap_err()
                .to_string(),
        ];
        assert!(
            messages
                .iter()
                .all(|message| message.contains("row 7, column 1")),
            "{messages:?}"
        );
    }
}
