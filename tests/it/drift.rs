//! The check for drift holds its level, and finds what has moved.

use std::f64::consts::TAU;

use ferrelm::Model;
use ferrelm::table::Input;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::support::{csv, drawn, fast, fit, normal};

const HEADER: &str = "bell,tail,flag,region,gappy,y";

fn cells(rng: &mut ChaCha8Rng) -> [String; 6] {
    let bell = normal(rng);
    [
        bell.to_string(),
        (2.0 * normal(rng)).exp().to_string(),
        u8::from(rng.random_bool(0.05)).to_string(),
        format!("r{}", (60.0 * rng.random::<f64>().powi(2)) as usize),
        if rng.random_bool(0.3) {
            String::new()
        } else {
            normal(rng).to_string()
        },
        (bell + normal(rng)).to_string(),
    ]
}

fn table(seed: u64, n: usize, change: impl Fn(usize, &mut [String; 6])) -> Input {
    let row = |i, rng: &mut ChaCha8Rng| {
        let mut cells = cells(rng);
        change(i, &mut cells);
        cells.join(",")
    };
    csv(HEADER, &drawn(seed, n, row))
}

fn drifted(model: &Model, table: Input) -> Vec<String> {
    let columns = model.drift(table).unwrap().columns.into_iter();
    columns.filter(|it| it.drifted).map(|it| it.name).collect()
}

fn shifted(cell: &mut String, by: f64) {
    *cell = (cell.parse::<f64>().unwrap() + by).to_string();
}

#[test]
fn ordinary_rows_do_not_drift_and_each_kind_of_change_does() {
    for n_trained in [150, 2000] {
        let model = fit(fast(), table(0, n_trained, |_, _| {}));
        for seed in 1..200 {
            let n = [1, 7, 40, 300, 3000][seed as usize % 5];
            let columns = model.drift(table(seed, n, |_, _| {})).unwrap().columns;
            let found = columns.iter().find(|it| it.drifted);
            assert!(found.is_none(), "{n_trained} rows, seed {seed}: {found:?}");
        }
    }
    let model = fit(fast(), table(0, 3000, |_, _| {}));
    assert!(
        model
            .drift(table(1, 3000, |_, _| {}))
            .unwrap()
            .score_psi
            .unwrap()
            < 0.05
    );
    type Change = fn(usize, &mut [String; 6]);
    let changes: [(&str, Change); 6] = [
        ("bell", |_, row| shifted(&mut row[0], 0.5)),
        ("bell", |_, row| row[0] = "0.1".into()),
        ("flag", |_, row| row[2] = "0".into()),
        ("region", |i, row| {
            row[3] = if i % 4 == 0 {
                "r57".into()
            } else {
                row[3].clone()
            }
        }),
        ("gappy", |i, row| row[4].truncate(i % 2 * 9)),
        ("gappy", |i, row| {
            row[4] = if row[4].is_empty() {
                (i as f64).sin().to_string()
            } else {
                row[4].clone()
            }
        }),
    ];
    for (name, change) in changes {
        assert_eq!(drifted(&model, table(1, 1000, change)), [name]);
    }
    assert!(
        model
            .drift(table(1, 1000, |_, row| shifted(&mut row[0], 1.0)))
            .unwrap()
            .score_psi
            .unwrap()
            > 0.5
    );
}

#[test]
fn no_day_of_a_year_drifts_but_a_warmer_year_does() {
    // One series has a daily cycle, and the other only its season and noise.
    let hours = |seed, warming: f64| {
        drawn(seed, 24 * 365, |hour, rng| {
            let season = 12.0 - 10.0 * (TAU * hour as f64 / 8760.0).cos();
            let heat = season - 3.0 * (TAU * hour as f64 / 24.0).cos() + normal(rng) + warming;
            format!(
                "{heat},{},m{},{}",
                season + normal(rng),
                hour / 730,
                heat + normal(rng)
            )
        })
    };
    let header = "heat,soil,month,y";
    let (model, next) = (fit(fast(), csv(header, &hours(0, 0.0))), hours(1, 0.0));
    for length in [24, 24 * 7, 24 * 30] {
        assert_eq!(
            next.chunks(length)
                .filter(|rows| !drifted(&model, csv(header, rows)).is_empty())
                .count(),
            0,
            "{length}"
        );
    }
    assert_eq!(drifted(&model, csv(header, &hours(1, 5.0))), ["heat"]);
}

#[test]
fn a_sorted_file_hides_no_shift() {
    let sorted = |seed, n, by: f64| {
        let mut rows = drawn(seed, n, |_, rng| {
            format!("{},{}", 10.0 + by + normal(rng), normal(rng))
        });
        rows.sort_by(|a, b| f64::total_cmp(&a[..6].parse().unwrap(), &b[..6].parse().unwrap()));
        csv("x,y", &rows)
    };
    let model = fit(fast(), sorted(0, 3000, 0.0));
    assert_eq!(drifted(&model, sorted(1, 600, 0.7)), ["x"]);
    assert!(drifted(&model, sorted(1, 600, 0.0)).is_empty());
}

#[test]
fn a_special_code_hides_no_change() {
    let coded = |seed, code: f64, stray: Option<f64>| {
        let rows = drawn(seed, 2000, |i, rng| {
            let x = [Some(code), stray].get(i % 12).copied().flatten();
            format!("{},{}", x.unwrap_or(70.0 + 8.0 * normal(rng)), normal(rng))
        });
        csv("x,y", &rows)
    };
    let columns = ferrelm::table::ColumnOptions::new().special([-9.0, -7.0]);
    let model = crate::support::with(fast())
        .columns(columns)
        .fit(coded(0, -9.0, None));
    let model = model.unwrap().into_model();
    assert!(drifted(&model, coded(1, -9.0, None)).is_empty());
    assert_eq!(drifted(&model, coded(1, -7.0, None)), ["x"]);
    assert_eq!(drifted(&model, coded(1, -9.0, Some(0.0))), ["x"]);
}
