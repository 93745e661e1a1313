use csvd::{CrossSvd, Triplets};
use serde_json::Value;

use crate::support::*;

#[test]
fn a_saved_state_resumes_bit_for_bit() {
    let (x, y) = streams(700, (40, 30), &[5.0, 3.0, 2.0], 0.3, 1);
    for (method, cut) in METHODS
        .into_iter()
        .flat_map(|method| [(method, 0), (method, 10), (method, 333)])
    {
        let mut state = CrossSvd::params()
            .method(method)
            .forget(0.999)
            .standardize(true)
            .start(40, 30)
            .unwrap();
        feed(&mut state, &x, &y, 0..cut);
        let mut loaded: CrossSvd =
            serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap();
        feed(&mut state, &x, &y, cut..700);
        feed(&mut loaded, &x, &y, cut..700);
        let text = serde_json::to_string(&loaded.triplets().unwrap()).unwrap();
        assert_eq!(
            serde_json::from_str::<Triplets>(&text).unwrap(),
            state.triplets().unwrap()
        );
    }
}

/// Copies of `value` with one list shortened or one count changed.
fn damaged(value: &Value) -> Vec<Value> {
    match value {
        Value::Object(fields) => (fields.iter())
            .flat_map(|(key, field)| {
                damaged(field).into_iter().map(move |field| {
                    let mut copy = value.clone();
                    copy[key] = field;
                    copy
                })
            })
            .collect(),
        Value::Array(items) if !items.is_empty() => vec![items[1..].into()],
        Value::Number(count) if count.is_u64() => vec![0.into(), u64::MAX.into()],
        _ => vec![],
    }
}

#[test]
fn a_damaged_state_is_refused_or_still_works() {
    let (x, y) = streams(100, (5, 4), &[5.0, 3.0, 2.0], 0.3, 2);
    for method in METHODS {
        let state = in_batches(CrossSvd::params().method(method), &x, &y, 100);
        let mut refused = 0;
        for value in damaged(&serde_json::to_value(&state).unwrap()) {
            match serde_json::from_value::<CrossSvd>(value) {
                Ok(mut loaded) => loaded
                    .update(&x, &y)
                    .and_then(|()| loaded.triplets())
                    .map(drop)
                    .unwrap(),
                Err(_) => refused += 1,
            }
        }
        assert!(refused >= 9, "{method:?}: {refused}");
        for value in damaged(&serde_json::to_value(state.triplets().unwrap()).unwrap()) {
            if let Ok(loaded) = serde_json::from_value::<Triplets>(value) {
                assert_eq!(loaded.transform_x(&x).unwrap().n_cols(), 3);
            }
        }
    }
}
