//! The layers of docs/architecture.md.

use std::process::Command;

use serde_json::Value;

use crate::support::{root, sources};

const ALGORITHMS: [&str; 8] = [
    "linalg-core",
    "loss",
    "forest",
    "elm",
    "ncelm",
    "csvd",
    "records",
    "learn",
];

/// All that an algorithm crate may depend on from outside the workspace.
const NUMERIC_CRATES: [&str; 16] = [
    "bytemuck",
    "faer",
    "foldhash",
    "linfa",
    "nalgebra",
    "ndarray",
    "prefetch-index",
    "prost",
    "pulp",
    "rand",
    "rand_chacha",
    "rand_distr",
    "rayon",
    "serde",
    "serde_bytes",
    "thiserror",
];

/// The dependencies, other than for tests, of the package in `crates/{folder}`: those inside the workspace by their
/// folders, and the others.
fn dependencies(folder: &str) -> (Vec<String>, Vec<String>) {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(root())
        .output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let short = |item: &Value| {
        item["name"]
            .as_str()
            .unwrap()
            .trim_start_matches("ferrelm-")
            .to_owned()
    };
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| short(package) == folder)
        .unwrap();
    let needed = package["dependencies"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|dependency| dependency["kind"] != "dev");
    let (inside, outside): (Vec<_>, Vec<_>) =
        needed.partition(|dependency| dependency["path"].is_string());
    (
        inside.into_iter().map(short).collect(),
        outside.into_iter().map(short).collect(),
    )
}

#[test]
fn each_crate_depends_only_on_those_below_it() {
    let allowed: [(&str, &[&str]); 11] = [
        ("linalg-core", &[]),
        ("loss", &["linalg-core"]),
        ("forest", &["linalg-core", "loss"]),
        ("elm", &["linalg-core", "loss", "forest"]),
        ("ncelm", &["linalg-core", "elm"]),
        ("csvd", &["linalg-core"]),
        ("records", &["linalg-core"]),
        (
            "learn",
            &["linalg-core", "forest", "elm", "ncelm", "csvd", "records"],
        ),
        ("table", &["linalg-core", "records"]),
        (
            "ferrelm",
            &[
                "linalg-core",
                "elm",
                "ncelm",
                "csvd",
                "learn",
                "table",
                "plot",
            ],
        ),
        ("cli", &["ferrelm", "plot"]),
    ];
    for (folder, allowed) in allowed {
        for dependency in dependencies(folder).0 {
            assert!(
                allowed.contains(&dependency.as_str()),
                "{folder} must not depend on {dependency}"
            );
        }
    }
}

#[test]
fn algorithm_crates_pull_in_nothing_for_files_plots_or_terminals() {
    for folder in ALGORITHMS {
        for dependency in dependencies(folder).1 {
            assert!(
                NUMERIC_CRATES.contains(&dependency.as_str()),
                "{folder} must not depend on {dependency}"
            );
        }
    }
}

#[test]
fn rayon_and_other_libraries_of_matrices_come_only_when_asked_for() {
    for name in ["csvd", "ncelm"] {
        let tree = Command::new(env!("CARGO"))
            .args([
                "tree",
                "--offline",
                "--no-default-features",
                "--edges=normal",
                "--package",
            ])
            .arg(format!("ferrelm-{name}"))
            .current_dir(root())
            .output();
        let tree = String::from_utf8(tree.unwrap().stdout).unwrap();
        assert!(tree.contains("faer"), "{tree}");
        for absent in ["rayon", "ndarray", "nalgebra", "linfa", "serde"] {
            assert!(!tree.contains(absent), "{name} has {absent}");
        }
    }
}

#[test]
fn algorithm_crates_do_no_io_print_nothing_and_make_no_threads() {
    let banned = [
        "std::fs",
        "std::io",
        "std::net",
        "std::env",
        "std::process",
        "print!",
        "println!",
        "dbg!",
        "ThreadPoolBuilder",
        "thread::spawn",
    ];
    for path in ALGORITHMS
        .iter()
        .flat_map(|folder| sources(&root().join("crates").join(folder).join("src")))
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim_start().starts_with("//"));
        for line in code {
            assert!(
                !banned.iter().any(|word| line.contains(word)),
                "{}: {line}",
                path.display()
            );
        }
    }
}

/// Fitted types can be shared between threads.
const _: () = {
    const fn shared<T: Send + Sync + Clone + 'static>() {}
    shared::<(
        elm::Elm,
        elm::OnlineElm,
        elm::Statistics,
        elm::Forest,
        ncelm::Ncelm,
    )>();
    shared::<(
        csvd::CrossSvd,
        csvd::Triplets,
        ferrelm::Model,
        ferrelm::learn::Predictor,
    )>();
};
