//! Bad input gets a clear error, and never damages what was there.

use std::io::{BufRead, BufReader, Write};

use crate::support::{Folder, class, table};

fn with_model() -> Folder {
    let folder = Folder::new()
        .with("t.csv", table(0..60, class))
        .with("old", "precious");
    folder.ok("fit t.csv --learners 2 --neurons 10 -o m");
    folder
}

fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.text("old"), "precious");
}

#[test]
fn bad_tables_and_options_are_refused() {
    let folder = with_model();
    for (content, parts) in [
        ("", &["bad", "empty"][..]),
        ("a,y\n", &["no rows"]),
        ("a,y\n1,p\n2,p\n", &["one class"]),
        ("a,y\n1,p\n2\n3,q\n", &["line 3", "1 field"]),
        ("a,y\n1,1.5\n2,inf\n3,2.5\n", &["line 3", "\"y\"", "finite"]),
        ("a,y\n1,NaN\n2,NaN\n", &["missing in every row"]),
        (
            "a,y\n1,p\n12..5,q\n3,q\n",
            &[
                "error: bad, line 3, column \"a\": \"12..5\" is not a number\n  help: correct the cell, or pass --categorical a",
            ],
        ),
        ("1 1:1\n2 4000000000:1\n", &["line 2", "limit"]),
    ] {
        folder.write("bad", content);
        folder.fails("fit bad -o old", 1, parts);
    }
    folder.fails("fit absent.csv -o old", 1, &["absent.csv"]);
    folder.fails(
        "fit t.csv --target nope -o old",
        1,
        &["\"nope\"", "\"colour\""],
    );
    folder.fails("fit t.csv -o no/such/folder", 1, &["no/such/folder"]);
    folder.fails("fit t.csv --weight a -o old", 1, &["line 4", "weight"]);
    folder.fails("fit t.csv --neurons 100000000 -o old", 2, &["at most"]);
    folder.fails(
        "fit t.csv --preset paper --neurons 60000 -o old",
        1,
        &["--memory"],
    );
    folder.fails("cv t.csv --folds 61", 1, &["folds"]);
    for options in [
        "--c 0",
        "--c -1",
        "--c nan",
        "--lambda -1",
        "--lambda 1 --coupling 1",
        "--neurons 0",
        "--tol -1",
        "--memory lots",
        "--threads 0",
        "--ignore y --target y",
        "--encoding nope",
    ] {
        folder.fails(&format!("fit t.csv {options} -o old"), 2, &["error: "]);
    }
    folder.fails("fit t.csv -o t.csv", 2, &["overwritten"]);
    folder.fails("fit t.csv -o test.csv", 2, &[".model"]);
    folder.fails("fit t.csv --plot steps.png", 2, &[".svg"]);
    folder.fails("predict m t.csv -o out.parquet", 2, &[".csv"]);
    folder.fails("predict m t.csv --interval 0.9 -o old", 2, &["regression"]);
    assert_untouched(&folder);
}

#[test]
fn a_table_of_the_wrong_shape_is_refused() {
    let folder = with_model()
        .with("few.csv", "a,colour\n1,red\n")
        .with("bare.csv", "1,2\n")
        .with("late.csv", table(0..20_000, class) + "oops,1,red,ring\n");
    folder.fails("predict m few.csv -o old", 1, &["no column \"b\""]);
    folder.fails(
        "transform m bare.csv -o old",
        1,
        &["2 columns", "expects 4"],
    );
    folder.fails("predict m late.csv -o old", 1, &["line 20002"]);
    folder.write("unlabelled.csv", "a,b,colour\n1,2,red\n");
    folder.fails("eval m unlabelled.csv --plot old", 1, &["no column \"y\""]);
    assert_untouched(&folder);
}

#[test]
fn damaged_and_foreign_model_files_are_refused() {
    let folder = with_model();
    let model = folder.read("m");
    let changed = |at: usize, byte| [&model[..at], &[byte], &model[at + 1..]].concat();
    for (bytes, cause) in [
        (Vec::new(), "not a ferrelm model"),
        (folder.read("t.csv"), "not a ferrelm model"),
        (model[..12].to_vec(), "truncated"),
        (model[..model.len() / 2].to_vec(), "truncated"),
        (
            changed(model.len() / 2, !model[model.len() / 2]),
            "checksum",
        ),
        (changed(8, 99), "newer"),
        (changed(19, 0x7f), "truncated"),
        (changed(23, 0x7f), "limit"),
    ] {
        folder.write("bad", bytes);
        folder.fails("predict bad t.csv -o old", 1, &["bad: ", cause]);
    }
    assert_untouched(&folder);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = with_model().with("long.csv", table(0..20_000, class));
    let mut child = folder.command("transform m long.csv").spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn a_kill_leaves_the_old_output_whole() {
    let folder = with_model();
    let mut child = folder
        .command("predict m - --proba -o old")
        .spawn()
        .unwrap();
    // More than a pipe holds, so predictions are being written by the time this returns.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(table(0..50_000, class).as_bytes())
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_untouched(&folder);
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_output_whole() {
    let folder = with_model();
    for line in ["fit t.csv --neurons 50 -o old", "transform m t.csv -o old"] {
        // With its signal ignored, a limit on file size fails a write as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_ferrelm")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains("old: "),
            "{output:?}"
        );
        assert_untouched(&folder);
    }
}

#[test]
fn the_sums_of_a_resumable_model_count_against_the_memory() {
    let fit = "fit t.csv --learners 16 --neurons 250 --resumable --memory 100MB";
    with_model().fails(fit, 1, &["Gram", "--memory"]);
}
