//! Each command does its job, and reports under the promised names.

use serde_json::{Value, json};

use crate::support::{Folder, class, number, quantity, table};

fn has_keys(report: &Value, keys: &str) {
    for key in keys.split(' ') {
        assert!(
            report
                .pointer(&format!("/{}", key.replace('.', "/")))
                .is_some(),
            "no {key} in {report}"
        );
    }
}

fn is_svg(folder: &Folder, name: &str) -> bool {
    roxmltree::Document::parse(&folder.text(name))
        .unwrap()
        .root_element()
        .has_tag_name("svg")
}

#[test]
fn demo_scores_and_plots() {
    let folder = Folder::new();
    let out = folder.ok("demo --out here").out;
    let accuracy = out
        .lines()
        .find_map(|line| line.strip_prefix("accuracy"))
        .unwrap();
    assert!(
        accuracy
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<f64>()
            .unwrap()
            > 0.95,
        "{out}"
    );
    assert!(out.contains("converged") && is_svg(&folder, "here/digits.svg"));
    assert!(folder.text("here/digits.html").contains("Confusion matrix"));
    assert!(out.contains("mode 3: singular value") && is_svg(&folder, "here/digit-halves.svg"));
    assert_eq!(
        folder
            .ok("predict here/digits.model here/digits-test.csv")
            .out
            .lines()
            .next(),
        Some("digit")
    );
}

#[test]
fn classes_from_fit_to_eval() {
    let folder = Folder::new()
        .with("t.csv", table(0..300, class))
        .with("new.csv", table(300..500, class));
    let fit = folder.json("fit t.csv -o m --plot fit.svg");
    has_keys(
        &fit,
        "params converged iterations residual steps seconds.read seconds.train",
    );
    assert_eq!(
        json!([fit["task"], fit["rows"], fit["features"], fit["classes"]]),
        json!([
            "classify",
            300,
            ["a", "b", "colour"],
            ["left", "right", "ring"]
        ])
    );

    let (predicted, proba) = (
        folder.ok("predict m new.csv --keep y,a").out,
        folder.ok("predict m new.csv --proba"),
    );
    assert!(predicted.starts_with("y_actual,a,y\n") && proba.out.starts_with("left,right,ring\n"));
    let (mut right, mut loss) = (0.0, 0.0);
    for (line, p) in predicted.lines().skip(1).zip(proba.numbers()) {
        let index = |label: Option<&str>| {
            ["left", "right", "ring"]
                .iter()
                .position(|known| Some(*known) == label)
                .unwrap()
        };
        let (actual, predicted) = (
            index(line.split(',').next()),
            index(line.rsplit(',').next()),
        );
        assert!(
            (p.iter().sum::<f64>() - 1.0).abs() < 1e-12
                && p.iter().all(|&other| other <= p[predicted])
        );
        right += f64::from(actual == predicted);
        loss -= p[actual].max(1e-15).ln();
    }
    let eval = folder.json("eval m new.csv --plot eval.svg");
    has_keys(
        &eval,
        "task rows balanced_accuracy confusion calibration_error",
    );
    assert!(right > 175.0 && number(&eval["accuracy"]) == right / 200.0);
    assert!((number(&eval["log_loss"]) - loss / 200.0).abs() < 1e-12);
    assert!(is_svg(&folder, "fit.svg") && is_svg(&folder, "eval.svg"));

    let importances = &folder.json("inspect m")["importances"];
    assert_eq!(
        (&importances[0]["name"], &importances[2]["name"]),
        (&json!("a"), &json!("colour"))
    );
}

#[test]
fn numbers_from_fit_to_eval() {
    let folder = Folder::new()
        .with("t.csv", table(0..400, quantity))
        .with("new.csv", table(400..800, quantity));
    assert!(folder.ok("fit t.csv -o m").err.contains("--task classify"));
    let predicted = folder.ok("predict m new.csv --keep y --interval 0.9");
    assert!(predicted.out.starts_with("y_actual,y,y_lower,y_upper\n"));
    let mean =
        |of: fn(&[f64]) -> f64| predicted.numbers().iter().map(|row| of(row)).sum::<f64>() / 400.0;
    let squared_error = mean(|row| (row[0] - row[1]).powi(2));
    let expected = [
        ("rmse", squared_error.sqrt()),
        ("mae", mean(|row| (row[0] - row[1]).abs())),
        (
            "r2",
            1.0 - squared_error / (mean(|row| row[0] * row[0]) - mean(|row| row[0]).powi(2)),
        ),
        (
            "coverage",
            mean(|row| f64::from(row[2] <= row[0] && row[0] <= row[3])),
        ),
    ];
    let eval = folder.json("eval m new.csv --plot eval.svg");
    for (key, value) in expected {
        assert!((number(&eval[key]) - value).abs() < 1e-9, "{key}");
    }
    assert!(
        expected[2].1 > 0.9 && (expected[3].1 - 0.9).abs() < 0.07 && is_svg(&folder, "eval.svg")
    );

    folder.ok("fit t.csv --target y,a --neurons 10 -o m");
    assert!(folder.ok("predict m new.csv").out.starts_with("y,a\n"));
}

#[test]
fn cv_is_a_fit_and_an_eval_for_each_fold() {
    let all = table(0..150, class);
    let folder = Folder::new().with("t.csv", &all);
    let rows: Vec<&str> = all.lines().skip(1).collect();
    let label = |row: &str| row.rsplit(',').next().unwrap().to_owned();
    let fold_of = |i: usize| {
        rows[..i]
            .iter()
            .filter(|row| label(row) == label(rows[i]))
            .count()
            % 3
    };
    let mut loss = 0.0;
    for fold in 0..3 {
        for (name, held_out) in [("train.csv", false), ("test.csv", true)] {
            let part: Vec<_> = (0..150)
                .filter(|&i| (fold_of(i) == fold) == held_out)
                .map(|i| rows[i])
                .collect();
            folder.write(name, format!("a,b,colour,y\n{}", part.join("\n")));
        }
        folder.ok("fit train.csv -o m");
        let eval = folder.json("eval m test.csv");
        loss += number(&eval["log_loss"]) * number(&eval["rows"]) / 150.0;
    }
    let cv = folder.json("cv t.csv --folds 3 --no-shuffle");
    has_keys(
        &cv,
        "task rows accuracy balanced_accuracy confusion seconds.train",
    );
    assert!((number(&cv["log_loss"]) - loss).abs() < 1e-12);
    assert_ne!(
        folder.json("cv t.csv --folds 3 --shuffle")["log_loss"],
        cv["log_loss"]
    );
}

#[test]
fn inspect_shows_how_a_table_is_read() {
    let report = Folder::new()
        .with("t.csv", table(0..40, class).replace(',', ";"))
        .json("inspect t.csv");
    assert_eq!(
        json!([report["rows"], report["delimiter"], report["header"]]),
        json!([40, ";", true])
    );
    let columns: Value = report["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| json!([column["name"], column["kind"], column["missing"]]))
        .collect();
    assert_eq!(
        columns,
        json!([
            ["a", "number", 0],
            ["b", "number", 3],
            ["colour", "category", 0],
            ["y", "category", 0]
        ])
    );
}

#[test]
fn labels_and_names_stay_text() {
    let hostile = ["=cmd|x", "<script>&", "+1"];
    let text = table(0..90, class)
        .replace("left", hostile[0])
        .replace("ring", hostile[1])
        .replace("right", hostile[2])
        .replace(",y\n", ",@y\n");
    let folder = Folder::new().with("t.csv", text);
    assert_eq!(
        folder.json("fit t.csv -o m --neurons 20")["classes"],
        json!(["+1", "<script>&", "=cmd|x"])
    );
    let (guarded, verbatim) = (
        folder.ok("predict m t.csv"),
        folder.ok("predict m t.csv --verbatim"),
    );
    assert!(
        guarded.out.starts_with("'@y\n")
            && guarded.out.contains("\n'=cmd|x\n")
            && guarded.err.matches("--verbatim").count() == 1
    );
    assert!(guarded.out.replace('\'', "") == verbatim.out && verbatim.err.is_empty());
    folder.ok("eval m t.csv --plot p.svg");
    let svg = folder.text("p.svg");
    assert!(
        roxmltree::Document::parse(&svg)
            .unwrap()
            .descendants()
            .any(|node| node.text().is_some_and(|text| text.trim() == hostile[1]))
    );
}

#[test]
fn completions_know_the_commands_and_their_values() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::new().ok(&format!("completions {shell}")).out;
        assert!(
            ["transform", "max-levels", "thorough"]
                .iter()
                .all(|word| script.contains(word)),
            "{shell}"
        );
    }
}

#[test]
fn mixed_precision_gives_way_to_f64_and_says_so() {
    let folder = Folder::new().with("t.csv", table(0..300, quantity));
    for (c, used) in [("0.1", "mixed"), ("1e9", "f64")] {
        let options = format!(
            "t.csv --model elm --neurons 60 --activation sigmoid --precision mixed --c {c}"
        );
        let fit = folder.json(&format!("fit {options}"));
        assert_eq!(fit["params"]["precision"], used);
        for report in [fit, folder.json(&format!("cv {options}"))] {
            assert_eq!(
                report["notes"].to_string().contains("too small for mixed"),
                used == "f64"
            );
        }
    }
}

#[test]
fn explicit_options_win_and_are_reported() {
    let folder = Folder::new().with("t.csv", table(0..100, class));
    let fit = folder.json("fit t.csv --effort fast --learners 3 --neurons 7 --activation tanh --c 2 --coupling 0.5 --seed 4 -o m");
    let reported =
        ["effort", "learners", "neurons", "activation", "c", "seed"].map(|key| &fit["params"][key]);
    assert_eq!(json!(reported), json!(["fast", 3, 7, "tanh", 2.0, 4]));
    assert!((number(&fit["params"]["coupling"]) - 0.5).abs() < 1e-9);
    assert_eq!(folder.ok("transform m t.csv").numbers()[0].len(), 21);
}

#[test]
fn every_help_text_has_an_example() {
    let folder = Folder::new();
    let whole = folder.ok("--help").out;
    let listed = (whole
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1))
    .take_while(|line| !line.is_empty())
    .filter(|line| !line.starts_with("   "));
    let names = Vec::from_iter(listed.filter_map(|line| line.split_whitespace().next()));
    assert!(names.contains(&"fit"), "{whole}");
    for name in names.into_iter().filter(|name| *name != "help") {
        let help = folder.ok(&format!("{name} --help")).out;
        let examples = help.split_once("Examples:").unwrap_or_default().1;
        assert!(examples.contains(&format!("ferrelm {name}")), "{help}");
    }
}

#[test]
fn inspect_shows_free_text_as_the_fit_takes_it() {
    let words = ["late", "parcel", "shop", "lunch", "price", "staff", "time"];
    let row = |i: usize| {
        let filler = [1, 7, 49].map(|step| words[i / step % 7]).join(" ");
        let verdict = ["awful", "great"][i % 2];
        format!(
            "the {filler} was {verdict} today,{},{verdict}\n",
            i * 37 % 101
        )
    };
    let folder = Folder::new().with(
        "d",
        String::from("review,a,y\n") + &String::from_iter((0..200).map(row)),
    );
    folder.ok("fit d -o m --effort fast");
    let [table, model] = ["d", "m"]
        .map(|name| folder.ok(&format!("inspect {name} --json")).json()["columns"][0].clone());
    assert_eq!(
        (&table["role"], &model["role"]),
        (&"input".into(), &"input".into())
    );
}
