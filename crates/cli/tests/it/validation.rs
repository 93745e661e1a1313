//! Scores that can be trusted: by group, by time, beside a baseline, and for a rare class.

use serde_json::json;

use crate::support::{Folder, assert_close, csv, normal, number, uniform};

const QUICK: &str = "--effort fast";

/// Ten rows for each person, whose trait tells who they are and whose level is their own.
fn people(rows: std::ops::Range<usize>) -> String {
    csv("person,trait,x,y", rows, |i| {
        let (person, x) = (i / 10, normal(i, 1));
        let y = x + normal(person, 2) + 0.1 * normal(i, 3);
        format!("p{person},{},{x},{y}", normal(person, 4))
    })
}

fn cells(text: &str) -> Vec<Vec<&str>> {
    let rows = text.lines().skip(1);
    rows.map(|line| line.split(',').collect()).collect()
}

#[test]
fn a_score_by_group_holds_on_new_people() {
    let folder = Folder::new()
        .with("t.csv", people(0..1000))
        .with("new.csv", people(1000..3000));
    let fit = folder.json(&format!("fit t.csv --group person {QUICK} -o m"));
    assert_eq!(fit["features"], json!(["trait", "x"]));
    let real = number(&folder.json("eval m new.csv")["r2"]);
    let cv = folder.json(&format!(
        "cv t.csv --group person {QUICK} -o folds.csv --keep person"
    ));
    for promised in [&cv["r2"], &fit["held_out"]["r2"]] {
        assert!(
            (number(promised) - real).abs() < 0.15,
            "{promised} for {real}"
        );
    }
    assert!(number(&folder.json(&format!("cv t.csv {QUICK}"))["r2"]) > real + 0.3);
    let text = folder.text("folds.csv");
    let is_together = |rows: &[Vec<&str>]| rows.iter().all(|row| row[..2] == rows[0][..2]);
    assert!(cells(&text).chunks(10).all(is_together));
}

#[test]
fn folds_by_time_train_on_the_past_in_any_order_of_the_file() {
    let row = |day: usize| format!("{day},{},{}", normal(day, 1), day as f64 + normal(day, 2));
    let shuffled = (0..400).map(|i| i * 173 % 400);
    let folder = Folder::new().with("t.csv", csv("day,x,y", shuffled, row));
    let line = format!("cv t.csv --time day --folds 3 {QUICK} -o folds.csv --keep day,y");
    let cv = folder.json(&line);
    assert_eq!(cv["rows"], 300);
    let text = folder.text("folds.csv");
    let rows: Vec<Vec<f64>> = (cells(&text).iter())
        .map(|row| row.iter().map(|cell| cell.parse().unwrap_or(0.0)).collect())
        .collect();
    assert!(rows.len() == 400 && rows.iter().all(|row| row[2] == (row[0] / 100.0).floor()));
    let past_mean = |fold: f64| {
        let past = rows.iter().filter(|row| row[2] < fold);
        past.map(|row| row[1]).sum::<f64>() / (100.0 * fold)
    };
    let scored = rows.iter().filter(|row| row[2] > 0.0);
    let error: f64 = scored.map(|row| (row[1] - past_mean(row[2])).abs()).sum();
    assert_close(&cv["baseline"]["mae"], error / 300.0);
}

#[test]
fn the_out_of_fold_file_has_every_row_and_gives_the_scores_in_any_memory() {
    let table = people(0..300).replacen("\np3,", "\np3,0,0,\np3,", 1);
    let folder = Folder::new().with("t.csv", table);
    let line = "cv t.csv --folds 3 --ignore person --learners 2 --neurons 10 --keep y";
    let cv = folder.json(&format!("{line} -o folds.csv"));
    let text = folder.text("folds.csv");
    assert!(text.starts_with("y_actual,fold,y\n"));
    let rows = cells(&text);
    assert!(rows.len() == 301 && rows[30] == ["", "", ""]);
    let rmse = |fold: usize| {
        let of_fold = rows.iter().filter(|row| row[1] == fold.to_string());
        let error =
            |row: &Vec<&str>| row[0].parse::<f64>().unwrap() - row[2].parse::<f64>().unwrap();
        (of_fold.map(|row| error(row).powi(2)).sum::<f64>() / 100.0).sqrt()
    };
    let folds = [1, 2, 3].map(rmse);
    let mean = folds.iter().sum::<f64>() / 3.0;
    let squares = |from: f64| folds.iter().map(|it| (it - from).powi(2)).sum::<f64>();
    assert_close(&cv["fold_scores"][1]["rmse"], folds[1]);
    assert_close(&cv["rmse"], (squares(0.0) / 3.0).sqrt());
    assert_close(&cv["spread"]["rmse"], (squares(mean) / 2.0).sqrt());

    let streamed = folder.json(&format!("{line} -o streamed.csv --memory 10KB"));
    assert!((number(&streamed["rmse"]) - number(&cv["rmse"])).abs() < 1e-4);
    folder.fails(&format!("{line} -o t.csv"), 2, &["overwritten"]);
}

fn loans(rows: std::ops::Range<usize>) -> String {
    csv("x,status", rows, |i| {
        let (x, luck) = (normal(i, 1), uniform(i, 2));
        let status = if luck < 0.04 * (0.7 * x).exp() {
            "bad"
        } else {
            "good"
        };
        format!("{x:.1},{status}")
    })
}

#[test]
fn a_rare_class_is_ranked_thresholded_and_noted() {
    let (training, new) = (loans(0..1500), loans(1500..2500));
    let folder = Folder::new().with("t.csv", &training).with("new.csv", &new);
    assert!(
        folder
            .ok(&format!("fit t.csv {QUICK} -o m"))
            .err
            .contains("rare class \"bad\"")
    );
    let is_bad: Vec<bool> = cells(&new).iter().map(|row| row[1] == "bad").collect();
    let risks = folder.ok("predict m new.csv --proba").numbers();
    let rows: Vec<(f64, bool)> = risks.iter().map(|row| row[0]).zip(is_bad).collect();
    let of = |bad| rows.iter().filter(move |row| row.1 == bad).map(|row| row.0);
    let above = |bad, p: f64| of(bad).filter(|&other| other >= p).count() as f64;
    let (n_bad, n_good) = (above(true, 0.0), above(false, 0.0));
    let wins = |p: f64| of(false).map(move |q| f64::from(p > q) + f64::from(p == q) / 2.0);
    let precision = |p| above(true, p) / (above(true, p) + above(false, p));

    let run = folder.ok("eval m new.csv --json");
    let eval = run.json();
    assert!(run.err.contains("--threshold") && eval["positive"] == "bad");
    assert_close(
        &eval["auc"],
        of(true).flat_map(wins).sum::<f64>() / (n_bad * n_good),
    );
    assert_close(
        &eval["average_precision"],
        of(true).map(precision).sum::<f64>() / n_bad,
    );
    let cuts = eval["thresholds"].as_array().unwrap();
    let cut = cuts.iter().find(|cut| cut["threshold"] == 0.05).unwrap();
    assert_close(&cut["precision"], precision(0.05));
    assert_close(&cut["recall"], above(true, 0.05) / n_bad);
    let share = training.matches("bad").count() as f64 / 1500.0;
    let loss = -(n_bad * share.ln() + n_good * (1.0 - share).ln()) / 1000.0;
    assert_close(&eval["baseline"]["log_loss"], loss);
    assert_close(&eval["baseline"]["auc"], 0.5);

    let labels = folder.ok("predict m new.csv --threshold 0.05").out;
    let mut decided = labels.lines().skip(1).zip(&rows);
    assert!(decided.all(|(label, row)| (label == "bad") == (row.0 >= 0.05)));
    let run = folder.ok("eval m new.csv --threshold 0.05 --json");
    assert!(run.err.is_empty() && number(&run.json()["confusion"][0][0]) == above(true, 0.05));
    let other = folder.json("eval m new.csv --positive good");
    assert!(number(&other["average_precision"]) > 0.9);

    folder.fails(
        "eval m new.csv --positive worse",
        2,
        &["\"worse\"", "\"good\""],
    );
    folder.fails("predict m new.csv --threshold 1.5", 2, &["from 0 to 1"]);
    folder.fails("cv t.csv --target x --threshold 0.5", 2, &["numbers"]);
}

#[test]
fn scores_do_not_depend_on_the_unit() {
    let scores = |unit: f64| {
        let row = |i| {
            format!(
                "{},{:e}",
                normal(i, 1),
                unit * (normal(i, 1) + normal(i, 2))
            )
        };
        let folder = Folder::new().with("t.csv", csv("x,y", 0..200, row));
        let cv = folder.json("cv t.csv --folds 2 --learners 2 --neurons 10 --loss squared");
        let in_units = [&cv["rmse"], &cv["spread"]["rmse"], &cv["baseline"]["rmse"]];
        (number(&cv["r2"]), in_units.map(|it| number(it) / unit))
    };
    let expected = scores(1.0);
    for found in [1e-200, 1e200].map(scores) {
        let mut pairs = found
            .1
            .iter()
            .zip(expected.1)
            .chain([(&found.0, expected.0)]);
        assert!(
            pairs.all(|(a, b)| (a - b).abs() < 1e-3),
            "{found:?} for {expected:?}"
        );
    }
}
