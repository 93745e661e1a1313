//! No file is lost to another output, a link or a second command, and users' text stays text.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    os::unix::fs::{PermissionsExt, symlink},
};

use crate::support::{Folder, class, table};

const FIT: &str = "fit t.csv --learners 2 --neurons 10";

fn with_table() -> Folder {
    Folder::new().with("t.csv", table(0..60, class))
}

#[test]
fn one_file_under_two_names_is_refused() {
    let folder = with_table();
    symlink("z", folder.path("link")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    for plot in ["./z", "link", "here/z"] {
        folder.fails(&format!("{FIT} -o z --plot {plot}"), 2, &["same place"]);
    }
    folder.fails(&format!("{FIT} -o /dev/stdout --json"), 2, &["same place"]);
    folder.ok(&format!("{FIT} -o /dev/null --plot /dev/null"));

    folder.ok(&format!("{FIT} --resumable -o m"));
    folder.ok("fit t.csv --like m --resumable -o n");
    std::fs::hard_link(folder.path("m"), folder.path("twin")).unwrap();
    folder.fails("merge m twin -o all", 2, &["twice"]);
    folder.fails("merge m n -o all --plot n", 2, &["overwritten"]);
    folder.fails("update m t.csv -o n --plot m", 2, &["overwritten"]);

    folder.write("rows", folder.read("t.csv"));
    let mut redirected = folder.command("predict m - -o rows");
    redirected.stdin(File::open(folder.path("rows")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(2));
}

#[test]
fn a_link_stays_a_link_even_before_its_file_exists() {
    let folder = with_table();
    std::fs::create_dir(folder.path("sub")).unwrap();
    symlink("sub/next", folder.path("link")).unwrap();
    symlink("real", folder.path("sub/next")).unwrap();
    for _ in 0..2 {
        folder.ok(&format!("{FIT} -o link"));
        assert!(folder.path("link").is_symlink() && folder.path("sub/next").is_symlink());
        let mode = folder.path("sub/real").metadata().unwrap().permissions();
        assert_eq!(mode.mode() & 0o111, 0);
    }
    symlink("circle", folder.path("circle")).unwrap();
    folder.fails(&format!("{FIT} -o circle"), 1, &["circle: "]);
}

#[test]
fn overlapping_updates_take_turns() {
    let folder = with_table();
    folder.ok(&format!("{FIT} --resumable -o m"));
    let mut first = folder.command("update m -").spawn().unwrap();
    let mut rows = first.stdin.take().unwrap();
    // More than a pipe holds, so the model has been read by the time this returns.
    rows.write_all(table(0..10_000, class).as_bytes()).unwrap();
    let mut second = folder.command("update m t.csv").spawn().unwrap();
    let mut notes = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(notes.next().unwrap().unwrap().contains("waiting"));
    drop(rows);
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(folder.json("inspect m")["rows"], 10_120);
}

#[cfg(target_os = "linux")]
#[test]
fn control_codes_reach_a_file_and_never_a_terminal() {
    let label = "\u{1b}[31m\u{9b}2J";
    let folder = Folder::new().with("t.csv", table(0..60, class).replace("ring", label));
    folder.ok(&format!("{FIT} -o m"));
    assert!(folder.ok("predict m t.csv").out.contains(label));
    assert_eq!(folder.json("inspect m")["classes"][0], label);
    let on_a_terminal = |line: &str| {
        let line = format!("'{}' {line}", env!("CARGO_BIN_EXE_ferrelm"));
        let mut script = std::process::Command::new("script");
        script.args(["-qc", &line, "/dev/null"]);
        let output = script.current_dir(folder.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    for line in [
        "predict m t.csv",
        "predict m t.csv --proba -o /dev/tty",
        "eval m t.csv",
        "inspect m --json",
    ] {
        let shown = on_a_terminal(&format!("{line} -q"));
        assert!(shown.contains("[31m"), "{line}: {shown}");
        assert!(!shown.contains(['\u{1b}', '\u{9b}']), "{line}: {shown}");
    }
    assert!(on_a_terminal(&format!("{FIT} -o -")).contains("binary"));
}

#[test]
fn a_reader_that_went_away_does_not_hide_a_fit_that_did_not_converge() {
    let folder = with_table();
    for command in ["fit", "cv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let line =
            format!("{command} t.csv --preset paper --solver picard --lambda 1 --max-iter 3");
        assert_eq!(
            folder
                .command(&line)
                .stdout(writer)
                .output()
                .unwrap()
                .status
                .code(),
            Some(3)
        );
    }
}

#[test]
fn a_kernel_elm_says_that_it_holds_rows_whenever_it_is_written() {
    let folder = with_table();
    let says = |line: &str| folder.ok(line).err.contains("holds those rows");
    assert!(says("fit t.csv --model kernel -o m") && says("export m -o m.onnx"));
    assert!(!says("fit t.csv --model kernel") && !says("fit t.csv --model elm -o m"));
}
