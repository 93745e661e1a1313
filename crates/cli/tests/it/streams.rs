//! JSON Lines, live pipes, and levels that come later.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::{Folder, class, csv, largest_difference, number, quantity, table, uniform};

/// The rows of [`table`] as objects, which leave out the key of a gap.
fn as_jsonl(table: &str) -> String {
    let object = |line: &str| {
        let [a, b, colour, y] = Vec::from_iter(line.split(','))[..] else {
            panic!("{line}");
        };
        let b = if b.is_empty() {
            String::new()
        } else {
            format!("\"b\": {b}, ")
        };
        format!("{{\"a\": {a}, {b}\"colour\": \"{colour}\", \"y\": {y}}}\r\n")
    };
    table.lines().skip(1).map(object).collect()
}

#[test]
fn json_lines_give_the_model_of_the_same_table() {
    let rows = table(0..100, quantity);
    let folder = (Folder::new().with("t.csv", &rows))
        .with("t.txt", format!("\u{feff}{}\n", as_jsonl(&rows)));
    folder.ok("fit t.csv --effort fast -o a");
    folder.ok("fit t.txt --effort fast -o b");
    let expected = folder.ok("predict a t.csv");
    assert_eq!(folder.ok("predict b t.txt").out, expected.out);
    assert_eq!(
        folder.pipe("predict a -", as_jsonl(&rows).as_bytes()).out,
        expected.out
    );
    for data in ["t.csv", "t.txt"] {
        let lines = folder
            .ok(&format!("predict a {data} --jsonl --keep a,y"))
            .out;
        let objects = lines.lines().map(|line| line.parse::<Value>().unwrap());
        let found = Vec::from_iter(
            objects
                .inspect(|it| assert!(it["y_actual"].is_number()))
                .map(|it| vec![number(&it["y"])]),
        );
        assert!(largest_difference(&found, &expected.numbers()) < 1e-9);
    }
    for (bad, cause) in [
        ("{\"a\": NaN}", "null"),
        ("{\"a\": 1, \"a\": 2}", "twice"),
        ("{\"a\": [1], \"y\": 1}", "not a number"),
    ] {
        folder.write("bad", as_jsonl(&rows) + bad);
        folder.fails("fit bad", 1, &["line 101", cause]);
    }
}

#[test]
fn each_line_of_a_pipe_is_answered_before_the_next_is_sent() {
    let folder = Folder::new().with("t.csv", table(0..200, class));
    folder.ok("fit t.csv --effort fast -o m");
    let mut live = folder
        .command("predict m - --jsonl --keep id")
        .spawn()
        .unwrap();
    let (mut requests, answers) = (live.stdin.take().unwrap(), live.stdout.take().unwrap());
    let mut answers = BufReader::new(answers).lines();
    let mut ask = |line: &[u8]| {
        requests.write_all(&[line, b"\n"].concat()).unwrap();
        answers.next().unwrap().unwrap().parse::<Value>().unwrap()
    };
    let bad: [(&[u8], &str); 5] = [
        (b"x", "not a JSON object"),
        (b"", "not a JSON object"),
        (b"{\"a\": \"\xff\"}", "UTF-8"),
        (br#"{"b": 0, "colour": "red"}"#, "lacks"),
        (br#"{"a": "much", "colour": "red"}"#, "much"),
    ];
    for (k, (line, cause)) in bad.into_iter().enumerate() {
        let answer = ask(line);
        assert!(
            answer["line"] == 2 * k + 1 && answer["error"].as_str().unwrap().contains(cause),
            "{answer}"
        );
        let good =
            ask(r#"{"id": "é07", "a": 0, "b": 0.1, "colour": "red", "more": {}}"#.as_bytes());
        assert_eq!(good, json!({"id": "é07", "y": "ring"}));
    }
    drop(requests);
    assert_eq!(live.wait().unwrap().code(), Some(1));

    let mut live = folder.command("predict m -").spawn().unwrap();
    (live
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"a,b,colour\n0,0.1,red\n"))
    .unwrap();
    let answer = BufReader::new(live.stdout.take().unwrap()).lines().nth(1);
    assert_eq!(answer.unwrap().unwrap(), "ring");
    assert!(live.wait().unwrap().success());
}

/// Each shop adds its place in the alphabet.
fn shops(rows: std::ops::Range<usize>, names: &[&str]) -> String {
    csv("shop,x,y", rows, |i| {
        let (name, x) = (names[i % names.len()], uniform(i, 0));
        format!("{name},{x},{}", x + f64::from(name.as_bytes()[0] - b'a'))
    })
}

#[test]
fn later_levels_are_learned_alike_by_an_update_a_merge_and_one_fit() {
    let parts = [
        shops(0..90, &["ant", "bee"]),
        shops(90..180, &["fox", "ant", "cat"]),
        shops(180..270, &["dog", "fox"]),
    ];
    let all = parts[0].clone() + &parts[1][9..] + &parts[2][9..];
    let mut folder = Folder::new().with("all.csv", all);
    for (k, part) in parts.iter().enumerate() {
        folder = folder.with(&format!("{k}.csv"), part);
    }
    for model in [
        "--model elm --neurons 40",
        "--learners 3 --neurons 15 --tol 1e-12",
    ] {
        folder.ok(&format!("fit 0.csv {model} --resumable -o first"));
        folder.ok("fit all.csv --like first -o whole");
        assert!(
            folder
                .ok("update first 1.csv -o second")
                .err
                .contains("new levels of \"shop\": 2")
        );
        folder.ok("update second 2.csv -o updated");
        folder.ok("fit 2.csv --like first --resumable -o third");
        folder.ok("merge third second -o merged");
        assert!(number(&folder.json("eval whole all.csv")["rmse"]) < 0.1);
        let expected = folder.ok("predict whole all.csv").numbers();
        for name in ["updated", "merged"] {
            let found = folder.ok(&format!("predict {name} all.csv")).numbers();
            assert!(largest_difference(&found, &expected) < 1e-7, "{name}");
        }
    }
}

#[test]
fn a_level_is_named_in_the_file_only_from_its_third_row() {
    let folder = Folder::new().with("first.csv", shops(0..60, &["ant", "bee"]));
    folder.ok("fit first.csv --forget 0.99 -o m");
    for row in 1..=4 {
        folder.write("row.csv", shops(row..row + 1, &["hedgehog"]));
        folder.ok("update m row.csv");
        assert_eq!(
            folder.read("m").windows(8).any(|it| it == b"hedgehog"),
            row >= 3
        );
    }
}

#[test]
fn a_default_model_is_kept_whole_when_it_cannot_take_the_rows() {
    let folder = Folder::new().with("t.csv", table(0..100, class));
    folder.ok("fit t.csv --effort fast -o m");
    let before = folder.read("m");
    folder.write("more.csv", table(0..20, class) + "1,1,red,square\n");
    folder.fails("update m more.csv", 1, &["\"square\"", "fit again"]);
    folder.fails("update m t.csv --forget 2", 2, &["0.5 to 1"]);
    assert!(folder.read("m") == before);
    assert_eq!(folder.json("update m t.csv")["rows"], 200);
}
