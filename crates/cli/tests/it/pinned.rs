//! What every later release must keep: flags, JSON keys, and the meaning of saved files.
//!
//! `FERRELM_PIN=interface cargo test -p ferrelm-cli pinned` accepts new help texts, flags and keys,
//! and never a removal. `FERRELM_PIN=models` writes the saved files that are missing, and never
//! one that is there.

use std::{collections::BTreeSet, fs, path::PathBuf};

use serde_json::Value;

use crate::support::{Folder, largest_difference};

const ACCEPT: &str =
    "if that is meant, run `FERRELM_PIN=interface cargo test -p ferrelm-cli pinned`";

/// A file's name, the command that wrote it, and commands of which the last prints its expected numbers.
const SAVED: &[(&str, &str, &[&str])] = &[
    (
        "v1/elm",
        "fit old.csv --target price --model elm --neurons 24",
        &["predict m new.csv --interval 0.8"],
    ),
    (
        "v1/ncelm",
        "fit old.csv --target sold --learners 3 --neurons 24 --coupling 2",
        &["predict m new.csv --proba"],
    ),
    (
        "v1/reduced",
        "fit old.csv --target sold --learners 2 --neurons 6 --activation gaussian --reduce 2 --balanced",
        &["predict m new.csv --scores"],
    ),
    (
        "v1/paper",
        "fit old.csv --target sold --preset paper --learners 2 --neurons 6",
        &["transform m new.csv"],
    ),
    (
        "v1/resumable",
        "fit old.csv --target sold --learners 2 --neurons 12 --c 1 --coupling 1 --tol 1e-12 --precision f64 --resumable",
        &["update m new.csv", "predict m new.csv --scores"],
    ),
    (
        "v1/svd",
        "svd old.csv --x area,rooms --y floor,price",
        &["transform m new.csv --side y"],
    ),
    (
        "v1/svd-tracked",
        "svd old.csv --x area,rooms --y floor,price --method track --lag 1 --forget 0.99",
        &["svd new.csv --resume m -o m", "transform m new.csv"],
    ),
    (
        "v2/joined",
        "fit old.csv --target sold --effort fast --learners 2 --neurons 8 --parts both",
        &["predict m new.csv --proba"],
    ),
    (
        "v2/amounts",
        "fit old.csv --target price --loss tweedie --effort fast --learners 2 --neurons 8 --parts both",
        &["predict m new.csv --interval 0.8 --quantiles 0.5"],
    ),
    (
        "v2/kernel",
        "fit old.csv --target price --model kernel --neurons 20",
        &["predict m new.csv"],
    ),
    (
        "v2/prices",
        "fit prices.csv --effort fast --learners 2 --neurons 8 --parts both",
        &["predict m new-prices.csv --interval 0.9 --quantiles 0.25"],
    ),
    (
        "v2/explained",
        "fit old.csv --target sold --effort fast --learners 2 --neurons 8 --parts both --balanced",
        &["explain m new.csv"],
    ),
    (
        "v2/svd-held",
        "svd old.csv --x area,rooms --y floor,price --method kaiser --standardize",
        &["svd new.csv --resume m -o m", "transform m new.csv"],
    ),
    (
        "v2/svd-tracked",
        "svd old.csv --x area,rooms --y floor,price --method track --lag -2",
        &[
            "svd new.csv --resume m -o m",
            "transform m new.csv --side y",
        ],
    ),
    (
        "v2/svd-coupled",
        "svd prices.csv --x price --y sold --method coupled",
        &["transform m new-prices.csv"],
    ),
    (
        "v2/svd-analysis",
        "svd old.csv --x area,rooms --y floor,price --detrend --period 4 --whiten 0.5 --rotate varimax --permutations 9 --lags 0..1",
        &["predict m new.csv --start 60"],
    ),
    (
        "v2/svd-filled",
        "svd filled.csv --x a,b",
        &["svd filled.csv --resume m -o m", "predict m filled.csv"],
    ),
];

fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/pinned")
        .join(name)
}

fn is_pinning(what: &str) -> bool {
    std::env::var_os("FERRELM_PIN").is_some_and(|value| value == what)
}

fn with_tables() -> Folder {
    [
        "old.csv",
        "new.csv",
        "prices.csv",
        "new-prices.csv",
        "filled.csv",
    ]
    .into_iter()
    .fold(Folder::new(), |folder, name| {
        folder.with(name, fs::read(path(name)).unwrap())
    })
}

#[test]
fn saved_files_keep_their_meaning() {
    let folder = with_tables();
    for (name, written_by, uses) in SAVED {
        let [model, expected] =
            ["model", "csv"].map(|extension| path(&format!("{name}.{extension}")));
        let is_new = is_pinning("models") && !model.exists();
        if is_new {
            folder.ok(&format!("{written_by} -o m"));
            fs::write(&model, folder.read("m")).unwrap();
        }
        folder.write("m", fs::read(model).unwrap());
        folder.ok("inspect m");
        let mut run = uses
            .iter()
            .map(|line| folder.ok(line))
            .reduce(|_, last| last)
            .unwrap();
        if is_new {
            fs::write(&expected, &run.out).unwrap();
        }
        let (found, text) = (
            run.numbers(),
            std::mem::replace(&mut run.out, fs::read_to_string(expected).unwrap()),
        );
        assert_eq!(text.lines().next(), run.out.lines().next(), "{name}");
        assert!(
            largest_difference(&found, &run.numbers()) < 1e-8,
            "{name} gives\n{text}"
        );
    }
}

/// Each command's name and `--help`, after those of the whole.
fn help_texts(folder: &Folder) -> Vec<(String, String)> {
    let whole = folder.ok("--help").out;
    let listed = whole
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    std::iter::once("")
        .chain(names.filter(|name| *name != "help"))
        .map(|name| {
            (
                format!("ferrelm {name}").trim().to_owned(),
                folder.ok(&format!("{name} --help")).out,
            )
        })
        .collect()
}

#[test]
fn help_texts_are_unchanged_and_have_examples() {
    let folder = Folder::new();
    let mut all = String::new();
    for (command, help) in help_texts(&folder) {
        assert!(
            help.split_once("Examples:")
                .is_some_and(|(_, examples)| examples.contains(&command)),
            "{command}"
        );
        all += &format!("$ {command} --help\n{help}\n");
    }
    if is_pinning("interface") {
        fs::write(path("help.txt"), &all).unwrap();
    }
    let pinned = fs::read_to_string(path("help.txt")).unwrap();
    let change = all
        .lines()
        .zip(pinned.lines())
        .find(|(now, then)| now != then);
    assert!(
        all.lines().eq(pinned.lines()),
        "the help has changed, at {change:#?}; {ACCEPT}"
    );
}

fn add_keys(value: &Value, at: &str, keys: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                keys.insert(format!("{at}.{key}"));
                add_keys(field, &format!("{at}.{key}"), keys);
            }
        }
        Value::Array(items) => items
            .iter()
            .for_each(|item| add_keys(item, &format!("{at}[]"), keys)),
        _ => {}
    }
}

#[test]
fn no_flag_or_json_key_is_removed() {
    let (folder, mut offered) = (with_tables(), BTreeSet::new());
    for (command, help) in help_texts(&folder) {
        let options = help
            .lines()
            .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let flags = options.flat_map(|line| {
            line.split_whitespace()
                .take_while(|word| word.starts_with('-'))
        });
        offered.extend(flags.map(|flag| format!("{command} {}", flag.trim_end_matches(','))));
    }
    for (report, line) in [
        (
            "fit",
            "fit old.csv --target sold --preset paper --learners 2 --neurons 5 --diagnose --resumable -o classes",
        ),
        (
            "fit",
            "fit old.csv --target price --learners 2 --neurons 5 -o numbers",
        ),
        ("update", "update classes new.csv -o more"),
        ("merge", "merge classes more -o merged"),
        ("eval classes", "eval classes new.csv"),
        ("eval numbers", "eval numbers new.csv"),
        (
            "cv classes",
            "cv old.csv --target sold --neurons 5 --folds 2",
        ),
        (
            "cv numbers",
            "cv old.csv --target price --neurons 5 --folds 2",
        ),
        ("inspect table", "inspect old.csv"),
        ("inspect model", "inspect classes"),
        ("svd", "svd old.csv --x area,rooms --y floor,price -o modes"),
        ("inspect svd", "inspect modes"),
    ] {
        add_keys(
            &folder.json(line),
            &format!("json of {report}: "),
            &mut offered,
        );
    }
    let promised: BTreeSet<String> = fs::read_to_string(path("promised.txt"))
        .unwrap()
        .lines()
        .map(String::from)
        .collect();
    let removed: Vec<_> = promised.difference(&offered).collect();
    assert!(removed.is_empty(), "scripts rely on these: {removed:#?}");
    if is_pinning("interface") {
        return fs::write(
            path("promised.txt"),
            offered
                .iter()
                .map(|line| line.clone() + "\n")
                .collect::<String>(),
        )
        .unwrap();
    }
    let added: Vec<_> = offered.difference(&promised).collect();
    assert!(
        added.is_empty(),
        "these would be promised for good: {added:#?}; {ACCEPT}"
    );
}
