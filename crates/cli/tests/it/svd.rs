//! `ferrelm svd`, and the other commands on its models.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::{Folder, normal, number, public_data};

/// Five columns that share two slow signals.
pub(crate) fn streams(rows: std::ops::Range<usize>) -> String {
    let row = |t: usize| {
        let [a, b, c, d] = [0.11, 0.37, 1.9, 2.7].map(|speed| (t as f64 * speed).sin());
        format!(
            "{:.4},{:.4},{c:.4},{:.4},{:.4}\n",
            3.0 * a + 10.0,
            b + c,
            2.0 * a + d,
            b - d
        )
    };
    std::iter::once("a,b,c,p,q\n".into())
        .chain(rows.map(row))
        .collect()
}

pub(crate) fn values(report: &Value) -> Vec<f64> {
    report["singular_values"]
        .as_array()
        .unwrap()
        .iter()
        .map(number)
        .collect()
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a / b - 1.0).abs() <= tolerance);
    assert!(
        close && found.len() == expected.len(),
        "{found:?} against {expected:?}"
    );
}

#[test]
fn a_missing_cell_is_named_or_dropped() {
    let folder = Folder::new()
        .with("x", "x\n1\n2\nNA\n4\n")
        .with("y", "y\n2\n4\n6\n8\n");
    folder.fails("svd x y", 1, &["x, line 4, column \"x\"", "--missing drop"]);
    let run = folder.ok("svd x y --missing drop --json -o m");
    assert!(run.err.contains("dropped 1 pair"));
    assert_close(&values(&run.json()), &[14.0 / 3.0], 1e-14);
    assert_eq!(
        (&run.json()["rows"], &run.json()["dropped"]),
        (&json!(3), &json!(1))
    );
    assert_eq!(folder.ok("transform m x").out.lines().nth(3), Some("\"\""));
}

#[test]
fn keys_pair_rows_in_any_order() {
    let folder = Folder::new()
        .with("x", "id,a\n3,3\n1,100\n5,5\n2,2\n4,4\n")
        .with("y", "b,id\n-9,6\n8,4\n4,2\n10,5\n6,3\n")
        .with("twice", "b,id\n1,2\n3,2\n");
    let run = folder.ok("svd x y --key id --json");
    let report = run.json();
    assert_close(&values(&report), &[10.0 / 3.0], 1e-14);
    assert_eq!(
        (&report["rows"], &report["unmatched"]),
        (&json!(4), &json!({"x": 1, "y": 1}))
    );
    assert!(run.err.contains("2 unmatched rows"));
    let live = folder.pipe("svd x - --key id --every 2", b"b,id\n1,2\n");
    assert!(live.err.contains("until that pipe ends"));
    folder.fails(
        "svd x twice --key id",
        1,
        &["twice, line 3", "already used"],
    );
    folder.fails(
        "svd twice x --key id",
        1,
        &["twice, line 3", "already used"],
    );
    folder.fails(
        "svd x twice",
        1,
        &["x has 5 rows and twice has 2 rows", "--key"],
    );
    folder.fails(
        "svd twice x --lag 1",
        1,
        &["twice has 2 rows and x has 5 rows"],
    );
}

#[test]
fn a_lag_pairs_x_with_later_y() {
    let folder = Folder::new().with("t", "x,y\n1,50\n2,2\n4,4\n70,8\n");
    assert_close(
        &values(&folder.json("svd t --x x --lag 1")),
        &[14.0 / 3.0],
        1e-14,
    );
    assert_close(
        &values(&folder.json("svd t --y x --lag -1")),
        &[14.0 / 3.0],
        1e-14,
    );
    folder.fails("svd t --x x --lag 4", 1, &["no rows"]);
}

#[test]
fn a_row_index_and_ignored_columns_are_left_out() {
    let folder = Folder::new()
        .with("x", ",a,site\n0,1,n\n1,2,s\n2,4,n\n")
        .with("y", "day,b\nMon,2\nTue,4\nWed,8\n");
    folder.fails("svd x y", 1, &["column \"site\"", "--ignore"]);
    let report = folder.json("svd x y --ignore site,day");
    assert_eq!(
        (&report["x_columns"], &report["y_columns"]),
        (&json!(["a"]), &json!(["b"]))
    );
}

#[test]
fn columns_that_name_the_rows_make_no_mode() {
    // Each row of `streams` behind its name.
    let named = |header: &str, name: &dyn Fn(usize) -> String, rows: std::ops::Range<usize>| {
        let table = streams(rows);
        let names = std::iter::once(header.to_owned()).chain((0..).map(name));
        let lines = names.zip(table.lines());
        String::from_iter(lines.map(|(name, line)| format!("{name},{line}\n")))
    };
    let folder = Folder::new()
        .with("x", streams(0..40))
        .with("y", streams(3..43));
    let expected = ["", "--lag 2"].map(|lag| values(&folder.json(&format!("svd x y {lag}"))));
    let kinds: [(&str, &dyn Fn(usize) -> String); 4] = [
        ("year", &|t| (1800 + 5 * t).to_string()),
        ("id", &|t| (t * 37 % 101).to_string()),
        ("year,month", &|t| {
            format!("{},{}", 1990 + t / 12, t % 12 + 1)
        }),
        ("time", &|t| format!("{:.2}", 1990.0 + t as f64 / 12.0)),
    ];
    for (header, name) in kinds {
        folder.write("x", named(header, name, 0..40));
        folder.write("y", named(header, name, 3..43));
        for (lag, expected) in ["", "--lag 2"].iter().zip(&expected) {
            let run = folder.pipe(&format!("svd - y {lag} --json"), &folder.read("x"));
            assert_close(&values(&run.json()), expected, 1e-12);
            assert!(run.err.contains("naming the rows"), "{header}");
        }
    }
    assert_eq!(
        folder.json("svd x y --x 1-6 --y 1-6")["x_columns"][0],
        "time"
    );

    folder.write("x", named("n", &|t| t.to_string(), 0..40));
    folder.write("y", named("n", &|t| (t + 1).to_string(), 0..40));
    folder.fails("svd x y", 1, &["\"n\"", "--key"]);
    assert_eq!(
        folder.json("svd x --y p,q")["x_columns"],
        json!(["a", "b", "c"])
    );
}

#[test]
fn wide_files_are_read_again_and_a_wide_pipe_is_tracked() {
    let row = |t: usize| {
        let cell = |j: u64| format!("{:.2}", normal(t, j) + 0.2 * normal(t, 9999));
        let hole = if t == 7 { "" } else { "1" };
        format!("{hole},{}\n", Vec::from_iter((0..2020).map(cell)).join(","))
    };
    let folder = Folder::new().with("t", String::from_iter((0..1010).map(row)));
    // Live reports track from a million entries, which keeps this quick.
    let options = "--x 1-1010 -k 2 --lag 1 --missing drop --every 5000";
    let [again, exact] =
        ["", "--method exact"].map(|method| folder.json(&format!("svd t {options} {method}")));
    assert_eq!(
        (&again["route"], &again["method"]),
        (&json!("iterated"), &json!("exact"))
    );
    assert_close(&values(&again), &values(&exact), 1e-9);
    let piped = folder.pipe(&format!("svd - {options}"), &folder.read("t"));
    assert!(piped.json()["route"] == "tracked" && piped.err.contains("approximate"));
}

#[test]
fn resuming_equals_one_pass() {
    let folder = Folder::new()
        .with("all", streams(0..400))
        .with("early", streams(0..150));
    for (options, lag) in [
        ("--lag 3", 3),
        ("--method track --forget 0.99 --lag -2", 2),
        ("--method kaiser --standardize", 0),
    ] {
        // The model holds no row, so those whose partners are still to come are given again.
        folder.write("late", streams(150 - lag..400));
        let whole = folder.json(&format!("svd all --x a,b,c {options}"));
        folder.ok(&format!("svd early --x 1-3 {options} -o m"));
        let resumed = folder.json("svd late --resume m -o m");
        assert_close(&values(&resumed), &values(&whole), 1e-12);
        assert_eq!(resumed["rows"], whole["rows"]);
        assert_eq!(folder.json("inspect m")["left"], resumed["left"]);
    }
    folder.fails("svd late --resume m --forget 0.5", 2, &["other settings"]);
    folder.fails("svd late --resume m --x a", 2, &["own columns"]);
}

#[test]
fn a_saved_model_holds_no_cell_of_its_tables() {
    let cell = |t: usize, j: usize| 50.0 + 10.0 * normal(t, j as u64);
    let row = |t: usize| Vec::from_iter((0..240).map(|j| cell(t, j).to_string())).join(",") + "\n";
    let table = |rows: std::ops::Range<usize>| String::from_iter(rows.map(row));
    let folder = Folder::new()
        .with("t", table(0..50))
        .with("more", table(50..51));
    let cells = (0..51).flat_map(|t| (0..240).map(move |j| cell(t, j)));
    // Without their last bits, so that a copy that was rounded is found too.
    let cells: HashSet<u64> = cells.map(|cell| cell.to_bits() >> 12).collect();
    for options in [
        "t --x 1-120",
        "more --resume m",
        "t --x 1-120 --lag 2 --forget 0.9",
        "t --x 1-120 --method track",
        "t --x 1-120 --method kaiser",
        "t --x 1-120 --period 16 --permutations 9",
    ] {
        folder.ok(&format!("svd {options} -o m"));
        let is_cell = |bytes: &[u8; 8]| {
            let both = [u64::from_le_bytes(*bytes), u64::from_be_bytes(*bytes)];
            both.iter().any(|bits| cells.contains(&(bits >> 12)))
        };
        assert!(!folder.read("m").array_windows().any(is_cell), "{options}");
    }
    folder.write("two", table(0..2));
    for options in ["two", "t --period 17", "t --forget 0.4"] {
        folder.fails(
            &format!("svd {options} --x 1-120 -o few"),
            1,
            &["fewer than 3 rows"],
        );
    }
    folder.ok("svd t --x 1 --y 2 --every 1 -o live");
}

#[test]
fn an_old_model_loses_its_rows_when_it_is_saved_again() {
    // The area in the second row of the table that they were fitted on, and the price in the last.
    for (old, cell) in [
        (&include_bytes!("../pinned/v2/svd-held.model")[..], 90.6_f64),
        (include_bytes!("../pinned/v2/svd-tracked.model"), 1.76),
    ] {
        let holds = |file: &[u8]| {
            (file.array_windows())
                .any(|bytes| [cell.to_le_bytes(), cell.to_be_bytes()].contains(bytes))
        };
        let model = ferrelm::svd::SvdModel::from_bytes(old).unwrap();
        assert!(holds(old) && !holds(&model.to_bytes().unwrap()));
    }
}

#[test]
fn every_method_agrees_with_the_exact_one() {
    let folder = Folder::new().with("t", streams(0..3000));
    let exact = folder.json("svd t --y p,q -k 1");
    assert_eq!(exact["method"], "exact");
    for (method, tolerance) in [
        ("track", 1e-12),
        ("coupled", 0.01),
        ("kaiser", 0.01),
        ("renormalized --per-sample --learning-rate 0.005", 0.1),
    ] {
        let found = folder.json(&format!("svd t --y p,q -k 1 --method {method}"));
        assert!(method.starts_with(found["method"].as_str().unwrap()));
        assert_close(&values(&found), &values(&exact), tolerance);
    }
    folder.fails(
        "svd t --y p,q --method coupled --per-sample --learning-rate 0.9 -o m",
        3,
        &["diverged"],
    );
    assert!(values(&folder.json("inspect m"))[0].is_finite());
}

#[test]
fn scores_covary_by_the_singular_values() {
    let folder = Folder::new().with("t", streams(0..200));
    let report = folder.json("svd t --x a,b,c --standardize -o m --plot p.svg");
    let [x, y] =
        ["x", "y"].map(|side| folder.ok(&format!("transform m t --side {side}")).numbers());
    let covariance = |mode: usize| {
        x.iter()
            .zip(&y)
            .map(|(x, y)| x[mode] * y[mode])
            .sum::<f64>()
            / 199.0
    };
    assert_close(&[covariance(0), covariance(1)], &values(&report), 1e-12);
    assert!(folder.text("p.svg").contains("Mode 2: y"));
    assert!(
        folder
            .ok("inspect m")
            .out
            .contains("mode 2: singular value")
    );

    let shuffled = folder.pipe("transform m -", b"c,other,a,b\n3,z,1,2\n");
    assert_eq!(
        shuffled.numbers(),
        folder.pipe("transform m -", b"a,b,c\n1,2,3\n").numbers()
    );
    assert!(
        folder
            .pipe("transform m -", b"a,c\n1,3\n")
            .err
            .contains("no column \"b\"")
    );
}

#[test]
fn an_open_pipe_is_reported_and_saved_as_it_comes() {
    let folder = Folder::new();
    let mut child = folder
        .command("svd - --x 1-3 --every 10 -o m")
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let mut reports = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["rows"].clone());
    pipe.write_all(streams(0..25).as_bytes()).unwrap();
    assert_eq!(reports.by_ref().take(2).collect::<Vec<_>>(), [10, 20]);
    assert!(number(&folder.json("inspect m")["rows"]) >= 10.0);
    drop(pipe);
    assert_eq!(reports.collect::<Vec<_>>(), [25]);
    assert!(child.wait().unwrap().success());
}

#[test]
fn bad_requests_say_what_to_do() {
    let folder = Folder::new()
        .with("t", streams(0..20))
        .with("inf", "a,b\n1,2\ninf,3\n")
        .with("zero", "a,b\n0,0\n0,0\n0,0\n");
    folder.fails("svd t", 2, &["--x and --y"]);
    folder.fails("svd t --x a -k 2", 1, &["at most 1", "--modes"]);
    folder.fails("svd t --x a --forget 2", 2, &["forgetting factor"]);
    folder.fails("svd t --x a --key b", 2, &["two tables"]);
    folder.fails("svd t --x a -o t", 2, &["overwritten"]);
    folder.fails("svd inf --x a", 1, &["line 3, column \"a\""]);
    let run = folder.ok("svd zero --x a --standardize --json --plot p.svg");
    assert!(values(&run.json()) == [0.0] && run.err.contains("every singular value is 0"));
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn real_pairs_match_the_reference() {
    let pairs = public_data("pairs");
    let read = |name: String| std::fs::read(pairs.join(name)).unwrap();
    for line in String::from_utf8(read("svd-reference.tsv".into()))
        .unwrap()
        .lines()
        .skip(1)
    {
        let fields: Vec<&str> = line.split('\t').collect();
        let expected: Vec<f64> = fields[3]
            .split(' ')
            .map(|value| value.parse().unwrap())
            .collect();
        let folder = Folder::new()
            .with("x", read(format!("{}-x.csv", fields[0])))
            .with("y", read(format!("{}-y.csv", fields[0])));
        let scaling = if fields[1] == "centred" {
            ""
        } else {
            "--standardize"
        };
        assert_close(
            &values(&folder.json(&format!("svd x y -k {} {scaling}", expected.len()))),
            &expected,
            1e-9,
        );
    }
}
