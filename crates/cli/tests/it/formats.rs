//! Any format gives the same model, and public files train as they were published.

use crate::support::{Folder, class, number, public_data, table};

/// Small, since what is tested is the table and not the learner.
const SMALL: &str = "--learners 2 --neurons 30 --effort fast";

#[test]
fn the_same_rows_in_any_form_give_the_same_predictions() {
    let clean = table(0..120, class);
    let folder = Folder::new().with("clean.csv", &clean);
    folder.ok(&format!("fit clean.csv {SMALL} -o clean"));
    let expected = folder.ok("predict clean clean.csv --proba").out;
    let body = clean.split_once('\n').unwrap().1;
    let declarations = "@relation r\n@attribute a real\n@attribute b real\n@attribute colour {red,green,blue}\n@attribute y {ring,left,right}";
    for form in [
        format!(
            "\u{feff}Survey;;;\r\n;;;\r\n{};;;\r\n",
            clean
                .replace(',', ";")
                .replace('.', ",")
                .replace('\n', "\r\n")
        ),
        clean.replace(",,", ",NA,").replace(',', "   "),
        body.replace(",,", ",?,"),
        format!("{declarations}\n@data\n{}", body.replace(",,", ",?,")),
    ] {
        folder.write("t", &form);
        assert_eq!(
            folder
                .pipe(&format!("fit - {SMALL} -o m"), form.as_bytes())
                .status,
            Some(0)
        );
        for line in [
            "predict m t --proba",
            "predict m clean.csv --proba",
            "predict clean - --proba",
        ] {
            assert!(
                folder.pipe(line, form.as_bytes()).out == expected,
                "{line} on {}",
                &form[..60]
            );
        }
    }
}

#[test]
fn the_model_remembers_how_to_read_its_files() {
    let rows: String = (0..40)
        .map(|i| format!("{i},5;caf\u{e9}{};{}\n", i % 2, 2 * i + 1))
        .collect();
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let folder = Folder::new().with("t.csv", latin1(&format!("x;c;y\n{rows}")));
    folder.fails("fit t.csv --encoding utf-8", 1, &["line 2", "--encoding"]);
    folder.ok(&format!("fit t.csv {SMALL} -o m"));
    let [ambiguous, plain] = ["12,500", "12,5"]
        .map(|x| folder.pipe("predict m -", &latin1(&format!("x;c\n{x};caf\u{e9}0\n"))));
    assert!(
        ambiguous.numbers() == plain.numbers()
            && ambiguous
                .err
                .lines()
                .all(|line| line.contains("windows-1252")),
        "{ambiguous:?}"
    );
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn published_files_train_and_predict_with_a_target_and_a_task() {
    let published = public_data("as-published");
    let folder = Folder::new();
    for line in std::fs::read_to_string(published.join("manifest.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [file, target, task, rows, columns, ..] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        folder.write(file, std::fs::read(published.join(file)).unwrap());
        let report = folder.json(&format!("inspect {file}"));
        assert_eq!(
            [
                report["rows"].to_string(),
                report["columns"].as_array().unwrap().len().to_string()
            ],
            [rows, columns],
            "{file}"
        );
        folder.ok(&format!("fit {file} --target {target} --task {task} -o m"));
        assert_eq!(
            (folder.ok(&format!("predict m {file}")).out.lines().count() - 1).to_string(),
            rows,
            "{file}"
        );
    }
}

#[test]
#[ignore = "needs FERRELM_DATA"]
fn benchmark_tables_train_and_predict() {
    let tables = public_data("tables");
    let folder = Folder::new();
    let paths = std::fs::read_dir(tables)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "csv")) {
        folder.write("t.csv", std::fs::read(&path).unwrap());
        let (fit, n_rows) = (
            folder.json(&format!("fit t.csv {SMALL} -o m")),
            folder.text("t.csv").lines().count() - 1,
        );
        assert_eq!(
            [
                number(&fit["rows"]) as usize,
                folder.ok("predict m t.csv").out.lines().count() - 1
            ],
            [n_rows; 2],
            "{path:?}"
        );
    }
}

#[test]
fn dates_may_be_saved_in_another_order_than_in_training() {
    let rows: String = (1..=28)
        .map(|day| format!("2024-03-{day:02},{day}.5\n"))
        .collect();
    let folder = Folder::new()
        .with("t.csv", format!("day,y\n{rows}"))
        .with("iso.csv", "day\n2024-03-02\n")
        .with("excel.csv", "day\n02/03/2024\n");
    folder.ok(&format!("fit t.csv {SMALL} -o m"));
    folder.fails("predict m excel.csv", 1, &["line 2", "--date-order"]);
    assert_eq!(
        folder.ok("predict m excel.csv --date-order dmy").out,
        folder.ok("predict m iso.csv").out
    );
}
