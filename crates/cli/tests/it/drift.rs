//! New rows that are unlike those of training are named, and ordinary ones are not.

use crate::support::{Folder, csv, normal, uniform};

const COLUMNS: [&str; 6] = ["size", "income", "plan", "shop", "day", "extra"];

/// A bell, a heavy tail, a few levels, many rare levels, dates that move on, and some gaps.
fn cells(i: usize) -> [String; 6] {
    let extra = (uniform(i, 5) > 0.1).then(|| uniform(i, 6).to_string());
    [
        (50.0 + 10.0 * normal(i, 1)).to_string(),
        (1.5 * normal(i, 2)).exp().to_string(),
        ["basic", "plus", "gold"][(3.0 * uniform(i, 3)) as usize].into(),
        format!("s{}", (6.0 * uniform(i, 4)).exp() as usize),
        format!(
            "{}-{:02}-{:02}",
            2020 + i / 336,
            1 + i / 28 % 12,
            1 + i % 28
        ),
        extra.unwrap_or_default(),
    ]
}

fn table(rows: std::ops::Range<usize>, change: impl Fn(usize, &mut [String; 6])) -> String {
    csv(&(COLUMNS.join(",") + ",y"), rows, |i| {
        let mut cells = cells(i);
        change(i, &mut cells);
        format!("{},{}", cells.join(","), normal(i, 1) + normal(i, 7))
    })
}

fn scaled(cell: &mut String, factor: f64, shift: f64) {
    *cell = (cell.parse::<f64>().unwrap() * factor + shift).to_string();
}

#[test]
fn only_the_column_that_changed_is_named() {
    let folder = Folder::new().with("t.csv", table(0..1000, |_, _| {}));
    folder.ok("fit t.csv --effort fast -o m");
    for rows in [1000..1001, 1000..1020, 1000..2000] {
        folder.write("new.csv", table(rows, |_, _| {}));
        assert_eq!(folder.ok("predict m new.csv").err, "");
    }
    type Change = fn(usize, &mut [String; 6]);
    let changes: [(&str, &str, Change); 9] = [
        ("size", "drifted", |_, row| scaled(&mut row[0], 1.0, 8.0)),
        ("income", "another unit", |_, row| {
            scaled(&mut row[1], 1e-3, 0.0)
        }),
        ("size", "line 9", |i, row| {
            scaled(&mut row[0], if i == 1007 { 10.0 } else { 1.0 }, 0.0)
        }),
        ("plan", "other levels", |_, row| {
            row[2] = row[2].replace("gold", "plus")
        }),
        ("plan", "\"Platin\"", |i, row| {
            if i % 80 == 0 {
                row[2] = "Platin".into()
            }
        }),
        ("shop", "unseen", |i, row| row[3] += ["", "x"][i % 2]),
        ("day", "times of training", |_, row| {
            row[4].replace_range(..2, "19")
        }),
        ("size", "training had none", |i, row| {
            row[0].truncate(if i % 9 == 0 { 0 } else { 9 })
        }),
        ("extra", "missing", |i, row| row[5].truncate(i % 2 * 9)),
    ];
    for (column, words, change) in changes {
        folder.write("new.csv", table(1000..1400, change));
        for command in ["predict", "eval"] {
            let notes = folder.ok(&format!("{command} m new.csv")).err;
            let is_named = |name: &&str| notes.contains(&format!("\"{name}\""));
            assert_eq!(
                Vec::from_iter(COLUMNS.into_iter().filter(is_named)),
                [column],
                "{notes}"
            );
            assert!(notes.contains(words), "{notes}");
        }
    }
}

#[test]
fn updated_and_merged_models_remember_all_their_rows() {
    let far = |_, row: &mut [String; 6]| scaled(&mut row[0], 1.0, 500.0);
    let folder = Folder::new()
        .with("t.csv", table(0..300, |_, _| {}))
        .with("far.csv", table(0..300, far))
        .with("one.csv", table(7..8, far));
    folder.ok("fit t.csv --model elm --neurons 10 --resumable -o m");
    assert!(folder.ok("predict m one.csv").err.contains("\"size\""));
    folder.ok("update m far.csv -o updated");
    folder.ok("fit far.csv --like m --resumable -o shard");
    folder.ok("merge m shard -o merged");
    for model in ["updated", "shard", "merged"] {
        assert_eq!(folder.ok(&format!("predict {model} one.csv")).err, "");
    }
}
