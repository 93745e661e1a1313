//! In `ferrelm svd` a row keeps its partner, and no row is lost.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::{Folder, number};
use crate::svd::{assert_close, streams, values};

/// A table of `keys` in the given order, with `10^i` for the `i`-th key if `tens`, and otherwise `i + 1`.
fn keyed(name: &str, keys: &[&str], order: &[usize], tens: bool) -> String {
    let value = |i: usize| if tens { 10_usize.pow(i as u32) } else { i + 1 };
    let rows = order.iter().map(|&i| format!("{},{}\n", keys[i], value(i)));
    format!("t,{name}\n{}", rows.collect::<String>())
}

#[test]
fn a_lag_counts_in_the_order_of_the_key() {
    for keys in [
        ["8", "9", "10", "11"],
        ["2023-12-30", "2023-12-31", "2024-01-01", "2024-01-02"],
        ["30/12/2023", "31/12/2023", "01/01/2024", "02/01/2024"],
        ["Nov 2023", "Dec 2023", "Jan 2024", "Feb 2024"],
        ["t8", "t9", "t10", "t11"],
        ["Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024"],
    ] {
        let folder = Folder::new()
            .with("x", keyed("x", &keys, &[2, 0, 3, 1], false))
            .with("y", keyed("y", &keys, &[3, 2, 1, 0], true));
        // (1 * 10 + 2 * 100 + 3 * 1000) / 3, and (2 * 1 + 3 * 10 + 4 * 100) / 3.
        let report = folder.json("svd x y --key t --lag 1 --no-center");
        assert_close(&values(&report), &[1070.0], 1e-14);
        assert_eq!(report["last_key"], keys[3]);
        let scan = folder.json("svd x y --key t --lags -1..1 --no-center");
        assert_close(&values(&scan["lags"][0]), &[144.0], 1e-14);
    }
}

#[test]
fn a_key_that_one_table_lacks_keeps_its_place_under_a_lag() {
    let keys = ["1", "2", "3", "4"];
    let folder = Folder::new()
        .with("x", keyed("x", &keys, &[0, 1, 2, 3], false))
        .with("y", keyed("y", &keys, &[0, 2, 3], true));
    // 1 has no partner a day later: (2 * 100 + 3 * 1000) / 2.
    assert_close(
        &values(&folder.json("svd x y --key t --lag 1 --no-center")),
        &[1600.0],
        1e-14,
    );
    assert!(
        folder
            .ok("svd y y --key t --lag 1")
            .err
            .contains("\"3\" follows \"1\"")
    );
}

#[test]
fn keys_that_tell_no_order_are_refused_unless_the_tables_agree() {
    let (words, dates) = (
        ["low", "mid", "high"],
        ["01/03/2024", "02/02/2024", "03/01/2024"],
    );
    let folder = Folder::new()
        .with("x", keyed("x", &words, &[0, 1, 2], false))
        .with("y", keyed("y", &words, &[0, 1, 2], true))
        .with("mixed", keyed("y", &words, &[2, 0, 1], true))
        .with("a", keyed("x", &dates, &[0, 1, 2], false))
        .with("b", keyed("y", &dates, &[0, 1, 2], true));
    assert_close(
        &values(&folder.json("svd x y --key t --lag 1 --no-center")),
        &[105.0],
        1e-14,
    );
    folder.fails("svd x mixed --key t --lag 1", 1, &["different orders"]);
    folder.fails("svd a b --key t --lag 1", 1, &["--date-order"]);
    assert_close(
        &values(&folder.json("svd a b --key t --lag 1 --no-center --date-order dmy")),
        &[16.0],
        1e-14,
    );
}

#[test]
fn an_empty_row_keeps_its_place() {
    let folder = Folder::new()
        .with("x", "a\n1\n2\n3\n\n5\n\n")
        .with("y", "b,c\n2,0\n,\n6,0\n8,0\n10,0\n");
    folder.fails("svd x y", 1, &["missing"]);
    let report = folder.json("svd x y --missing drop");
    assert_close(&values(&report), &[8.0], 1e-14);
    assert_eq!(report["dropped"], 2);
}

#[test]
fn a_bad_line_keeps_the_rows_before_it() {
    let (folder, good) = (Folder::new(), streams(0..130));
    folder.write("good", &good);
    let expected = values(&folder.json("svd good --x 1-3"));
    for bad in [
        "oops,1,2,3,4",
        "1,2,3,4,",
        "1,2,3,4,1e200",
        "1,2",
        "1,2,3,4,5,6",
    ] {
        let input = format!("{good}{bad}\n1,2,3,4,5\n");
        for (options, reports) in [("--every 50", 3), ("", 0)] {
            let run = folder.pipe(&format!("svd - --x 1-3 {options} -o m"), input.as_bytes());
            assert!(
                run.status == Some(1)
                    && run.err.contains("line 132")
                    && run.err.contains("130 rows"),
                "{run:?}"
            );
            assert_eq!(run.out.lines().count(), reports);
            assert_close(&values(&folder.json("inspect m")), &expected, 1e-12);
            std::fs::remove_file(folder.path("m")).unwrap();
        }
    }
    // Without live reports, a failure replaces no model.
    folder.write("m", "old");
    folder.pipe(
        "svd - --x 1-3 -o m",
        format!("{good}oops,1,2,3,4\n").as_bytes(),
    );
    assert_eq!(folder.text("m"), "old");
}

#[test]
fn live_reports_keep_their_signs_and_name_their_last_row() {
    // The two loadings of x are opposed and take turns at being the larger.
    let row = |t: usize| {
        let (a, tilt) = ((t as f64).sin(), 0.1 * (t as f64 / 40.0).sin());
        format!("{t:04},{},{},{a}\n", a * (1.0 + tilt), -a)
    };
    let table =
        |rows: std::ops::Range<usize>| format!("time,a,b,y\n{}", rows.map(row).collect::<String>());
    let folder = Folder::new()
        .with("early", table(0..200))
        .with("late", table(200..610));
    let out = [
        folder
            .ok("svd early --x a,b --y y --forget 0.9 --every 20 -o m")
            .out,
        folder.ok("svd late --resume m --every 20").out,
    ];
    let reports: Vec<Value> = out
        .concat()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let first: Vec<f64> = reports
        .iter()
        .map(|report| number(&report["left"][0][0]))
        .collect();
    assert!(
        first.iter().all(|&v| v > 0.0) && first.iter().any(|&v| v < 0.7),
        "{first:?}"
    );
    assert_eq!(
        (&reports[0]["key_column"], &reports[0]["last_key"]),
        (&json!("time"), &json!("0019"))
    );
    assert_eq!(reports.last().unwrap()["last_key"], "0609");
}

#[test]
fn the_plot_follows_an_open_pipe() {
    let folder = Folder::new();
    let mut child = folder
        .command("svd - --x 1-3 --every 10 --plot p.svg -o m")
        .spawn()
        .unwrap();
    let (mut pipe, mut reports) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let text = streams(0..60);
    let (early, late) = text.split_at(streams(0..15).len());
    pipe.write_all(early.as_bytes()).unwrap();
    reports.next();
    let first = folder.text("p.svg");
    pipe.write_all(late.as_bytes()).unwrap();
    // The last of a burst of reports is written although no more rows come.
    let is_written = |_: &u32| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        folder.json("inspect m")["rows"] == 60 && folder.text("p.svg") != first
    };
    assert!((0..1000).any(|attempt| is_written(&attempt)));
    drop(pipe);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_file_is_read_to_its_end_when_no_one_reads_the_reports() {
    let folder = Folder::new().with("t", streams(0..500));
    let closed = std::io::pipe().unwrap().1;
    let mut command = folder.command("svd t --x 1-3 --every 100 -o m");
    assert!(command.stdout(closed).output().unwrap().status.success());
    assert_eq!(folder.json("inspect m")["rows"], 500);
}

#[test]
fn ids_are_compared_in_every_row_and_in_any_place() {
    let table = |name: &str, without: usize| {
        let ids = (1..=300).filter(|&id| id != without);
        let rows = ids.map(|id| format!("{},{},{}\n", id * 7 % 11, id * 5 % 13, id * id));
        format!("{name}1,{name}2,sample_id\n{}", rows.collect::<String>())
    };
    let folder = Folder::new()
        .with("x", table("x", 50))
        .with("y", table("y", 50))
        .with("z", table("z", 250));
    assert_close(
        &values(&folder.json("svd x y")),
        &values(&folder.json("svd x y --key sample_id")),
        1e-12,
    );
    folder.fails("svd x z", 1, &["\"sample_id\"", "--key"]);
}
