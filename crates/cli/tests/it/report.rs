//! `report`: what the page says, and that it is one safe document.

use roxmltree::{Document, ParsingOptions};

use crate::support::{Folder, class, normal, number, quantity, table, uniform};

/// The text of the page, with a bar after each piece. It must be well formed, and refer to nothing outside.
#[track_caller]
fn read(folder: &Folder, line: &str) -> String {
    let html = folder.ok(&format!("report {line} -o -")).out;
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let page = Document::parse_with_options(&html, options).unwrap();
    for node in page.descendants() {
        assert!(!["script", "img", "link", "b"].contains(&node.tag_name().name()));
        for attribute in node.attributes() {
            let (name, value) = (attribute.name(), attribute.value());
            assert!(
                name != "src"
                    && !name.starts_with("on")
                    && (name != "href" || value.starts_with('#'))
            );
            assert!(!value.contains("NaN"), "{name}={value}");
        }
    }
    let texts = page
        .descendants()
        .filter(|node| node.is_text())
        .filter_map(|node| node.text());
    let text: String = texts
        .filter(|text| !text.trim().is_empty())
        .map(|text| format!("{}|", text.trim()))
        .collect();
    assert!(!text.contains("NaN"), "{text}");
    text
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}

const SEEN: &str = "look like the training rows themselves";

/// The noise is five times as large in the north, and line 12 of the new rows is far off.
fn shops(rows: std::ops::Range<usize>, shift: f64) -> String {
    let line = |i: usize| {
        let (size, age, region) = (
            uniform(i, 1),
            uniform(i, 2) + shift,
            ["north", "south", "east", "west"][i % 4],
        );
        let noise = normal(i, 3) * if region == "north" { 0.5 } else { 0.1 };
        format!(
            "{i},{size},{age},{region},{}\n",
            if i == 1010 { 77.0 } else { 10.0 * size + noise }
        )
    };
    "id,size,age,region,sales\n".to_owned() + &rows.map(line).collect::<String>()
}

#[test]
fn a_planted_weakness_outlier_and_drift_are_found() {
    let folder = Folder::new()
        .with("old.csv", shops(0..1000, 0.0))
        .with("new.csv", shops(1000..2000, 0.4));
    folder.write("fresh.csv", shops(2000..3000, 0.0));

    folder.ok("fit old.csv --effort fast -o m");
    let text = read(&folder, "m new.csv");
    assert_says(
        &text,
        &[
            "Main reasons|line 12|77|",
            "1 of 3 columns is unlike training",
            "Finding|age|",
            "Share|size|",
        ],
    );
    assert_says(
        &text,
        &[
            "Predicted against actual",
            "Residuals",
            "Coverage of the intervals",
            "id|index|unused|",
        ],
    );
    let fresh = read(&folder, "m fresh.csv");
    assert_says(
        &fresh,
        &["Mean predicted|region is north|250|", "No column differs"],
    );
    let r2 = number(&folder.json("eval m fresh.csv")["r2"]);
    assert_says(&fresh, &[&format!("R²|{r2:.3}|")]);
    assert!(!text.contains(SEEN) && !fresh.contains(SEEN));
    assert!(read(&folder, "m old.csv").contains(SEEN));
    folder.fails("report m new.csv -o new.csv", 2, &["new.csv"]);
    folder.fails("report m new.csv -o r.png", 2, &[".html"]);
}

#[test]
fn rows_that_repeat_by_nature_are_not_taken_for_training_rows() {
    let rows = |rows: std::ops::Range<usize>| {
        let line = |i| {
            let [a, b] = [1, 2].map(|stream| (uniform(i, stream) * 15.0) as usize);
            format!("a{a},b{b},{}\n", uniform(i, 3) < a as f64 / 15.0)
        };
        "a,b,y\n".to_owned() + &rows.map(line).collect::<String>()
    };
    let folder = Folder::new()
        .with("old.csv", rows(0..600))
        .with("new.csv", rows(600..1200))
        .with("few.csv", rows(600..700));
    folder.ok("fit old.csv --effort fast -o m");
    assert!(
        !read(&folder, "m new.csv").contains(SEEN) && !read(&folder, "m few.csv").contains(SEEN)
    );
}

#[test]
fn the_text_of_users_stays_text() {
    let names = ["<script>alert(1)</script>", "a&b<b>", "</svg><img src=x>"];
    let label = |a: f64, b: f64| {
        names[["left", "ring", "right"]
            .iter()
            .position(|&it| it == class(a, b))
            .unwrap()]
        .to_owned()
    };
    let rows = |rows| {
        table(rows, label)
            .replace("a,b,colour,y", "<b>a,b\u{1b},<img>,</title>")
            .replace("red", "<b onload=x>")
    };
    let folder = Folder::new()
        .with("old.csv", rows(0..400))
        .with("new.csv", rows(400..600) + "0,0,green,<b>new\n");
    folder.ok("fit old.csv --effort fast -o m");
    let text = read(&folder, "m new.csv");
    assert_says(&text, &names);
    assert_says(
        &text,
        &[
            "predicts </title>|",
            "<b>a|",
            "<b>new|",
            "ROC curve",
            "Precision and recall",
            "Calibration",
        ],
    );
    let accuracy = number(&folder.json("eval m new.csv")["accuracy"]);
    assert_says(
        &text,
        &[&format!("right on {:.1}% of the rows", 100.0 * accuracy)],
    );
}

#[test]
fn one_row_and_the_models_of_release_1_get_a_page() {
    let pinned = |name: &str| {
        std::fs::read(format!(
            "{}/tests/pinned/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let folder = Folder::new()
        .with("old.csv", pinned("old.csv"))
        .with("new.csv", pinned("new.csv"));
    for name in ["elm", "ncelm", "reduced", "paper", "resumable"] {
        folder.write("m", pinned(&format!("v1/{name}.model")));
        let text = read(&folder, "m new.csv");
        assert_says(&text, &["drift cannot be measured", "made-up rows"]);
        assert!(!text.contains(SEEN) && read(&folder, "m old.csv").contains(SEEN));
    }
    for target in [class, quantity] {
        folder.write("a.csv", table(0..200, target));
        folder.write("one.csv", table(207..208, target));
        folder.ok("fit a.csv --effort fast -o m");
        assert_says(&read(&folder, "m one.csv"), &["Scored on 1 row of one.csv"]);
    }
}
