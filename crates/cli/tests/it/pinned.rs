//! Saved files keep their meaning in every later release.
//!
//! `FERRELM_PIN=models` writes the files that are missing, and never one that is there.

use std::{fs, path::PathBuf};

use crate::support::{Folder, largest_difference};

/// A file's name, the commands that wrote it, and commands of which the last prints its expected numbers.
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
    (
        "v3/additive",
        "fit old.csv --target price --model additive --pairs 1 --increasing area --special 0 --effort fast",
        &["predict m new.csv --interval 0.8"],
    ),
    (
        "v3/offset",
        "fit old.csv --target price --offset rooms --increasing area --effort fast",
        &["predict m new.csv"],
    ),
    (
        "v3/default",
        "fit old.csv --target sold",
        &["predict m new.csv --proba"],
    ),
    (
        "v3/updated",
        "fit prices.csv --effort fast -o first; update first later.csv",
        &["predict m later.csv --interval 0.8"],
    ),
    (
        "v3/stream",
        "fit prices.csv --forget 0.99 --neurons 20 -o first; update first later.csv",
        &["update m later.csv", "predict m later.csv --interval 0.8"],
    ),
];

fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/pinned")
        .join(name)
}

fn with_tables() -> Folder {
    [
        "old.csv",
        "new.csv",
        "prices.csv",
        "new-prices.csv",
        "filled.csv",
        "later.csv",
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
        let is_new =
            std::env::var_os("FERRELM_PIN").is_some_and(|it| it == "models") && !model.exists();
        if is_new {
            for line in format!("{written_by} -o m").split(';') {
                folder.ok(line);
            }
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
