//! The notes on leaks and on folds that are too kind: raised where they should be, and nowhere else.

use ferrelm::Model;
use ferrelm::learn::{Effort, Params};
use ferrelm::table::{ColumnOptions, Input};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::text_of;

const ROWS: usize = 900;

/// Independent numbers from -1 to 1.
fn noise(seed: u64) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..ROWS).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn day(i: usize) -> String {
    format!(
        "{}-{:02}-{:02}",
        2020 + i / 336,
        1 + i / 28 % 12,
        1 + i % 28
    )
}

fn cautions(
    header: &str,
    rows: impl IntoIterator<Item = String>,
    columns: ColumnOptions,
) -> String {
    let text = rows
        .into_iter()
        .fold(header.to_owned(), |text, row| text + "\n" + &row);
    let params = Model::params()
        .learner(Params::new().effort(Effort::Fast))
        .columns(columns);
    text_of(
        &params
            .fit(Input::bytes("t", text))
            .unwrap()
            .model()
            .cautions(),
    )
}

fn plain(header: &str, row: impl Fn(usize) -> String) -> String {
    cautions(header, (0..ROWS).map(row), ColumnOptions::new())
}

/// The rows in an order that hides their own.
fn scattered() -> impl Iterator<Item = usize> {
    let (keys, mut rows) = (noise(99), Vec::from_iter(0..ROWS));
    rows.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    rows.into_iter()
}

#[test]
fn a_column_that_gives_the_target_away_is_named() {
    let [x, e] = [1, 2].map(noise);
    let y = |i: usize| x[i] + e[i];
    let label = |i: usize| if y(i) > 0.5 { "lost" } else { "kept" };
    for found in [
        plain("x,leak,y", |i| format!("{},{},{}", x[i], y(i).exp(), y(i))),
        plain("x,leak,y", |i| {
            format!("{},{}{},{}", x[i], label(i), i % 5, label(i))
        }),
        plain("x,leak,y", |i| {
            format!(
                "{},{},{}",
                x[i],
                if y(i) > 0.5 {
                    day(i * 7 % 50)
                } else {
                    String::new()
                },
                label(i)
            )
        }),
    ] {
        assert!(
            found.contains("\"leak\" all but gives away") && !found.contains("\"x\""),
            "{found}"
        );
    }
}

#[test]
fn a_row_id_that_predicts_the_target_is_named() {
    let [x, e] = [1, 2].map(noise);
    for prefix in ["", "INV-"] {
        let row = |i: usize| {
            format!(
                "{prefix}{},{},{}",
                5_000 + i,
                x[i],
                x[i] + e[i] + i as f64 / 200.0
            )
        };
        let found = cautions("order_id,x,y", scattered().map(row), ColumnOptions::new());
        assert!(found.contains("row id \"order_id\" predicts"), "{found}");
    }
}

#[test]
fn repeated_subjects_suggest_a_group() {
    let [x, e, own, age] = [1, 2, 3, 4].map(noise);
    let row = |i: usize| {
        format!(
            "p{},{},{},{}",
            i / 6,
            age[i / 6],
            x[i],
            x[i] + 0.5 * e[i] + own[i / 6]
        )
    };
    let found = cautions("who,age,x,y", scattered().map(row), ColumnOptions::new());
    assert!(found.contains("--group who"), "{found}");
    assert_eq!(
        cautions(
            "who,age,x,y",
            (0..ROWS).map(row),
            ColumnOptions::new().group("who")
        ),
        ""
    );
    let unnamed = plain("x,y", |i| {
        format!("{},{}", x[i], x[i] + 0.5 * e[i] + own[i / 6])
    });
    assert!(
        unnamed.contains("neighbours in the table") && unnamed.contains("--group"),
        "{unnamed}"
    );
}

#[test]
fn rows_that_follow_each_other_suggest_a_time() {
    let [x, e] = [1, 2].map(noise);
    let level: Vec<f64> = e
        .iter()
        .scan(0.0, |level, step| {
            *level = 0.8 * *level + step;
            Some(*level)
        })
        .collect();
    let row = |i: usize| format!("{},{},{}", day(i), x[i], x[i] + level[i]);
    let found = cautions("day,x,y", scattered().map(row), ColumnOptions::new());
    assert!(found.contains("--time day"), "{found}");
    assert_eq!(
        cautions(
            "day,x,y",
            (0..ROWS).map(row),
            ColumnOptions::new().time("day")
        ),
        ""
    );
    let trend = plain("day,x,y", |i| {
        format!("{},{},{}", day(i), x[i], x[i] + e[i] + i as f64 / 200.0)
    });
    assert!(trend.contains("moves with \"day\""), "{trend}");
}

#[test]
fn independent_rows_get_no_note_however_they_are_sorted() {
    for seed in [10, 20] {
        let [x, e, effect, draw] = [0, 1, 2, 3].map(|offset| noise(seed + offset));
        let shop = |i: usize| (60.0 * (draw[i] + 1.0)) as usize;
        let y = |i: usize| 2.0 * x[i] + effect[shop(i)] + e[i];
        let class = |i: usize| f64::from(y(i) > 0.0);
        let keys: [&dyn Fn(usize) -> f64; 4] = [&|_| 0.0, &|i| x[i], &y, &class];
        for (at, key) in keys.into_iter().enumerate() {
            let mut rows = Vec::from_iter(0..ROWS);
            rows.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
            let target = |i| {
                if at == 3 || at < 2 && seed == 20 {
                    class(i)
                } else {
                    y(i)
                }
            };
            let row =
                |i: usize| format!("{},{},s{},{},{}", i + 1, day(i), shop(i), x[i], target(i));
            assert_eq!(
                cautions(
                    "id,day,shop,x,y",
                    rows.into_iter().map(row),
                    ColumnOptions::new()
                ),
                "",
                "{seed}, {at}"
            );
        }
    }
}

#[test]
fn a_series_is_told_from_a_grid_though_the_model_fits_both() {
    let [steps, e] = [1, 2].map(noise);
    let wander = |level: &mut f64, step: &f64| {
        *level = 0.8 * *level + step;
        Some(*level)
    };
    let heat: Vec<f64> = steps.iter().scan(0.0, wander).collect();
    let series = plain("hour,heat,y", |i| {
        format!("{},{},{}", i % 24, heat[i], heat[i] + 0.5 * e[i])
    });
    assert!(
        series.contains("like the one before") && series.contains("--time"),
        "{series}"
    );
    assert_eq!(
        plain("a,b,y", |i| format!(
            "{},{},{}",
            i / 30,
            i % 30,
            (i / 30 + i % 30) as f64 + 8.0 * e[i]
        )),
        ""
    );
}
