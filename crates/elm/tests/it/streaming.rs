use elm::{Block, Elm, Error, Matrix};

use crate::{assert_close, data, direct, layer};

#[test]
fn batches_and_shards_match_one_direct_solve() {
    let (x, y) = data(1000);
    let expected = direct(&layer(30), &x, &y, &[1.0; 1000], 100.0, true);
    for batch in [1, 7, 1000] {
        let mut halves = [(); 2].map(|()| layer(30).statistics(2).unwrap());
        for (i, rows) in Block::new(&x, &y).unwrap().chunks(batch).enumerate() {
            halves[i % 2].update(rows).unwrap();
        }
        let [first, mut second] = halves;
        second.merge(&first).unwrap();
        assert_eq!(second.n_rows(), 1000);
        assert_close(
            &second.solve(100.0).unwrap().predict(&x).unwrap(),
            &expected,
            1e-9,
        );
    }
}

#[test]
fn an_output_can_be_added_late() {
    let (x, mut y) = data(100);
    (0..60).for_each(|i| y[(i, 0)] = 0.0);
    let mut early = layer(20).statistics(1).unwrap();
    early
        .update(Block::new(x.view().rows(0..60), y.view().rows(0..60).cols(1..2)).unwrap())
        .unwrap();
    let mut all = early.with_outputs(&[None, Some(0)]).unwrap();
    all.update(Block::new(&x, &y).unwrap().rows(60..100))
        .unwrap();
    assert_close(
        &all.solve(10.0).unwrap().predict(&x).unwrap(),
        &direct(&layer(20), &x, &y, &[1.0; 100], 10.0, true),
        1e-10,
    );
}

#[test]
fn refused_rows_and_merges_change_nothing() {
    let (mut x, y) = data(50);
    let mut statistics = layer(10).statistics(2).unwrap();
    statistics.update(Block::new(&x, &y).unwrap()).unwrap();
    let before = statistics.solve(1.0).unwrap();
    x[(49, 2)] = 1e200;
    assert!(matches!(
        statistics.update(Block::new(&x, &y).unwrap()),
        Err(Error::TooLarge {
            row: 49,
            col: 2,
            ..
        })
    ));
    assert!(statistics.update(Block::new(&y, &y).unwrap()).is_err());
    assert!(matches!(
        statistics.merge(&layer(11).statistics(2).unwrap()),
        Err(Error::DifferentLayers)
    ));
    assert_eq!(statistics.solve(1.0).unwrap(), before);
}

#[test]
fn online_updates_match_a_direct_solve() {
    let (x, y) = data(400);
    let rows = Block::new(&x, &y).unwrap();
    for (batch, forget, intercept) in [
        (1, 1.0, true),
        (7, 1.0, false),
        (399, 1.0, true),
        (1, 0.99, false),
        (90, 0.99, true),
    ] {
        let mut online = Elm::params()
            .layer(layer(25))
            .c(10.0)
            .intercept(intercept)
            .fit_online(rows.rows(0..1), forget)
            .unwrap();
        rows.rows(1..400)
            .chunks(batch)
            .for_each(|rows| online.update(rows).unwrap());
        let weights: Vec<f64> = (0..400).map(|i| forget.powi(399 - i)).collect();
        let expected = direct(&layer(25), &x, &y, &weights, 10.0, intercept);
        assert_close(
            &online.model().unwrap().predict(&x).unwrap(),
            &expected,
            1e-8,
        );
    }
}

#[test]
fn with_forgetting_the_slope_is_that_of_the_weighted_rows_at_every_row() {
    let (x, c, forget) = (
        Matrix::from_fn(1500, 1, |i, _| if i % 2 == 0 { 1.0 } else { -1.0 }),
        0.01,
        0.99,
    );
    let rows = Block::new(&x, &x).unwrap();
    let params = Elm::params()
        .layer(elm::HiddenLayer::direct(1).unwrap())
        .c(c)
        .intercept(false);
    let (mut online, mut squares) = (params.fit_online(rows.rows(0..1), forget).unwrap(), 1.0);
    for row in rows.rows(1..1500).chunks(1) {
        online.update(row).unwrap();
        squares = forget * squares + 1.0;
        let slope = online.model().unwrap().predict(&x).unwrap()[(0, 0)];
        assert!((slope - squares / (squares + 1.0 / c)).abs() < 1e-12);
    }
}

#[test]
fn forgetting_follows_a_change_and_does_not_wind_up() {
    let (x, y) = data(300);
    let mut online = Elm::params()
        .layer(layer(25))
        .fit_online(Block::new(&x, &y).unwrap(), 0.9)
        .unwrap();
    // One row, again and again, excites one direction only.
    let (same, level) = (
        x.view().select_rows(&[0; 9000]),
        Matrix::from_fn(9000, 2, |_, _| -3.0),
    );
    online.update(Block::new(&same, &level).unwrap()).unwrap();
    assert_close(
        &online.model().unwrap().predict(&same).unwrap(),
        &level,
        1e-6,
    );
}

#[cfg(feature = "serde")]
#[test]
fn saved_states_resume() {
    fn reload<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
    }
    let (x, y) = data(200);
    let (rows, expected) = (
        Block::new(&x, &y).unwrap(),
        direct(&layer(20), &x, &y, &[1.0; 200], 1.0, true),
    );
    let mut statistics = layer(20).statistics(2).unwrap();
    statistics.update(rows.rows(0..90)).unwrap();
    let mut statistics = reload(&statistics);
    statistics.update(rows.rows(90..200)).unwrap();
    assert_close(
        &reload(&statistics.solve(1.0).unwrap()).predict(&x).unwrap(),
        &expected,
        1e-10,
    );

    let mut online = reload(
        &Elm::params()
            .layer(layer(20))
            .fit_online(rows.rows(0..90), 1.0)
            .unwrap(),
    );
    online.update(rows.rows(90..200)).unwrap();
    assert_close(
        &online.model().unwrap().predict(&x).unwrap(),
        &expected,
        1e-10,
    );

    let lying = serde_json::to_string(&statistics)
        .unwrap()
        .replace("\"n_inputs\":3", "\"n_inputs\":4");
    assert!(serde_json::from_str::<elm::Statistics>(&lying).is_err());
}
