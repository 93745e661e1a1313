//! What a Rust program gets besides a mean or a label, and what a model remembers.

use ferrelm::{
    Folds, Model,
    learn::{Effort, Loss, Params},
    table::{ColumnOptions, Input},
};
use serde_json::json;

use crate::support::{csv, rows, with};

fn visits(seed: u64) -> Input {
    let row = |a: f64, b: f64| {
        let (years, kind) = (1.5 + b, if a > 0.0 { "up" } else { "down" });
        let count = (years * (3.0 + 2.0 * a) + (1e3 * b).sin()).round().max(0.0);
        format!("{a},{kind},{years},{count}")
    };
    csv("a,kind,years,visits", &rows(seed, 300, row))
}

fn rates() -> Model {
    let params = with(Params::new().loss(Loss::Poisson).effort(Effort::Fast));
    let params = params.columns(ColumnOptions::new().exposure("years"));
    params.fit(visits(1)).unwrap().into_model()
}

#[test]
fn a_row_and_a_table_get_the_same_mean_and_bounds_that_hold_it() {
    let model = rates();
    let table = Input::bytes("new.csv", "a,kind,years\n0.5,up,1\n0.5,up,2\n");
    let found = model
        .predict_quantiles(table.clone(), &[0.05, 0.95])
        .unwrap();
    let row = model.predict_row([("a", "0.5"), ("kind", "up"), ("years", "2")]);
    let mean = row.unwrap().values()[0];
    assert!((mean - 8.0).abs() < 1.0 && (mean - found.values()[(1, 0)]).abs() < 1e-6);
    for found in [found, model.predict_interval(table, 0.9).unwrap()] {
        assert!(found.bounds()[0][(1, 0)] < mean && mean < found.bounds()[1][(1, 0)]);
    }
}

#[test]
fn a_threshold_is_saved_and_governs_the_folds() {
    let table = csv("a,y", &rows(1, 200, |a, b| format!("{a},{}", a + b > 0.8)));
    let params = with(Params::new().learners(2).neurons(5)).threshold(0.1);
    let bytes = params.fit(table.clone()).unwrap().model().to_bytes();
    let model = Model::from_bytes(&bytes.unwrap()).unwrap();
    assert_eq!(
        (model.positive(), model.threshold()),
        (Some("true"), Some(0.1))
    );
    assert_eq!(
        [[0.85, 0.15], [0.95, 0.05]].map(|p| model.decide(&p)),
        [1, 0]
    );

    let mut n_moved = 0;
    let validation = params.cross_validation(table, Folds::new(2)).unwrap();
    let outcome = validation.run(|row| {
        let (_, prediction) = row.scored.unwrap();
        let risk = prediction.values()[1];
        assert_eq!(prediction.label() == Some("true"), risk >= 0.1);
        n_moved += usize::from((0.1..0.5).contains(&risk));
        Ok::<_, ferrelm::Error>(())
    });
    assert!(outcome.unwrap().folds().len() == 2 && n_moved > 10);
}

#[test]
fn a_summary_that_does_not_fit_the_columns_is_refused() {
    let model = rates();
    assert_eq!(model.summary().unwrap().background().n_rows(), 100);
    let saved = serde_json::to_value(&model).unwrap();
    assert!(serde_json::from_value::<Model>(saved.clone()).is_ok());
    for (part, wrong) in [
        ("summary/means", json!([])),
        ("summary/columns", json!([])),
        ("summary/columns/0/shares", json!([1.0])),
        ("summary/background/0/values", json!([0.0, 2.0])),
        ("summary/background/0/sparse", json!([[0, 1.0]])),
        ("decision/threshold", json!(0.5)),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(&format!("/memo/{part}")).unwrap() = wrong;
        assert!(serde_json::from_value::<Model>(damaged).is_err(), "{part}");
    }
}
