//! `update` and `merge` give what one fit of the same layers gives.

use crate::support::{Folder, class, largest_difference, quantity, table};

/// Three shards, of which only the last has the class "late".
fn shards(target: fn(f64, f64) -> String, late: &'static str) -> Folder {
    let last = table(
        200..300,
        |a, b| if a > 0.9 { late.into() } else { target(a, b) },
    );
    let all = table(0..200, target) + last.split_once('\n').unwrap().1;
    Folder::new()
        .with("1.csv", table(0..190, target))
        .with("2.csv", table(190..200, target))
        .with("3.csv", last)
        .with("all.csv", all)
}

#[test]
fn updates_and_merges_equal_one_fit() {
    for folder in [shards(class, "late"), shards(quantity, "120")] {
        for model in [
            "--model elm --neurons 40",
            "--learners 3 --neurons 15 --coupling 2 --tol 1e-12",
        ] {
            folder.ok(&format!(
                "fit 1.csv {model} --precision f64 --resumable -o first"
            ));
            folder.ok("fit all.csv --like first -o whole");
            folder.ok("update first 2.csv -o updated");
            assert_eq!(folder.json("update updated 3.csv")["rows"], 300);
            folder.ok("fit 2.csv --like first --resumable -o second");
            folder.ok("fit 3.csv --like first --resumable -o third");
            folder.ok("merge third first second -o merged");
            let expected = folder.ok("predict whole all.csv --scores");
            for name in ["updated", "merged"] {
                let scores = folder.ok(&format!("predict {name} all.csv --scores"));
                assert_eq!(scores.out.lines().next(), expected.out.lines().next());
                let difference = largest_difference(&scores.numbers(), &expected.numbers());
                assert!(difference < 1e-8, "{name}, {model}: {difference}");
            }
        }
    }
}

#[test]
fn models_that_do_not_belong_together_are_refused() {
    let folder = shards(class, "late");
    for line in [
        "1.csv --resumable -o a",
        "1.csv --resumable --seed 1 -o seed",
        "3.csv --resumable -o rows",
        "1.csv -o fixed",
    ] {
        folder.ok(&format!("fit --learners 2 --neurons 10 {line}"));
    }
    folder.fails("merge a seed -o out", 1, &["--like"]);
    folder.fails("merge a rows -o out", 1, &["--like"]);
    folder.fails("merge a a -o out", 2, &["twice"]);
    folder.fails("merge fixed a -o out", 1, &["--resumable"]);
    folder.fails("update fixed 2.csv", 1, &["--resumable"]);
    folder.fails("fit 2.csv --like a --neurons 11", 2, &["--like"]);
    let before = folder.read("a");
    folder.write("bad.csv", table(0..20, class) + "x,1,red,ring\n");
    folder.fails("update a bad.csv", 1, &["line 22"]);
    assert!(folder.read("a") == before && !folder.path("out").exists());
}
