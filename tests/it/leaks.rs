//! A model file, and its export, give away no row.

use ferrelm::learn::{Family, Params};
use ferrelm::table::ColumnOptions;
use rand::RngExt;
use rmpv::Value;

use crate::support::{csv, drawn, fast, fit, normal, rng, with};

/// Every run of numbers in a MessagePack tree, from arrays and from the entries of matrices. Any other number is a run of one.
fn runs(value: &Value, found: &mut Vec<Vec<f64>>) {
    match value {
        Value::Binary(bytes) => found.push(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&it| f64::from_le_bytes(it))
                .collect(),
        ),
        Value::Array(items) if items.iter().all(Value::is_number) => {
            found.push(items.iter().filter_map(Value::as_f64).collect())
        }
        Value::Array(items) => items.iter().for_each(|item| runs(item, found)),
        Value::Map(fields) => fields.iter().for_each(|field| runs(&field.1, found)),
        other => found.extend(other.as_f64().map(|number| vec![number])),
    }
}

fn runs_of(file: &[u8]) -> Vec<Vec<f64>> {
    let mut found = Vec::new();
    runs(
        &rmpv::decode::read_value(&mut &file[24..]).unwrap(),
        &mut found,
    );
    found
}

fn has_text(file: &[u8], text: &str) -> bool {
    file.windows(text.len())
        .any(|bytes| bytes == text.as_bytes())
}

fn lines(cells: &[Vec<f64>]) -> Vec<String> {
    Vec::from_iter(
        cells
            .iter()
            .map(|row| Vec::from_iter(row.iter().map(f64::to_string)).join(",")),
    )
}

#[test]
fn no_cell_is_in_the_file_as_a_number_or_as_text_or_between_two_edges() {
    for (n_rows, params) in [
        (30, fast()),
        (60, fast()),
        (600, fast()),
        (90, Params::new()),
        (200, fast().resumable(true)),
        (80, fast().model(Family::Additive).pairs(1)),
    ] {
        let mut rng = rng(n_rows as u64);
        let mut cells = Vec::from_iter((0..n_rows).map(|_| {
            let [a, b, c, noise] = [(); 4].map(|()| normal(&mut rng));
            vec![a, b.exp(), c, a + b + 0.3 * noise]
        }));
        (cells[3][2], cells[5][3]) = (12_345.678, 9_876.543);
        let file = fit(params, csv("a,b,c,y", &lines(&cells)))
            .to_bytes()
            .unwrap();
        let mut held = runs_of(&file).concat();
        held.sort_by(f64::total_cmp);
        let is_held = |value: f64| {
            let above = held.partition_point(|&other| other < value - 1e-12 * value.abs());
            held.get(above)
                .is_some_and(|&other| other <= value + 1e-12 * value.abs())
        };
        for j in 0..4 {
            let mut column = Vec::from_iter(cells.iter().map(|row| row[j]));
            column.sort_by(f64::total_cmp);
            assert!(
                column
                    .iter()
                    .all(|&cell| !is_held(cell) && !has_text(&file, &cell.to_string())),
                "{n_rows}"
            );
            assert!(
                column
                    .windows(2)
                    .all(|pair| !is_held(pair[0].midpoint(pair[1]))),
                "{n_rows}"
            );
        }
        assert!(!has_text(&file, "1.235e4") && !has_text(&file, "9877"));
    }
}

#[test]
fn no_neuron_has_the_signs_of_a_row_unless_it_is_a_kernel_which_says_so() {
    const WIDTH: usize = 48;
    let mut rng = rng(0);
    let cells = Vec::from_iter((0..300).map(|_| {
        let sign = |is_up: bool| if is_up { 1.0 } else { -1.0 };
        let mut row =
            Vec::from_iter((0..WIDTH).map(|_| sign(rng.random()) * rng.random_range(0.5..1.5)));
        row.push(row.iter().map(|x| x + x * x).sum());
        row
    }));
    let header = Vec::from_iter((0..=WIDTH).map(|j| format!("x{j}"))).join(",");
    let signs =
        |run: &[f64]| Vec::from_iter(run[..WIDTH].iter().map(|&x| (x > 0.0) == (run[0] > 0.0)));
    let rows = std::collections::HashSet::<_>::from_iter(cells.iter().map(|row| signs(row)));
    for family in [Family::Ncelm, Family::Elm, Family::Kernel] {
        let model = fit(fast().model(family), csv(&header, &lines(&cells)));
        let runs = runs_of(&model.to_bytes().unwrap());
        let has_row = runs
            .iter()
            .flat_map(|run| run.windows(WIDTH))
            .any(|run| rows.contains(&signs(run)));

        assert_eq!(
            [has_row, model.disclosure().is_some()],
            [family == Family::Kernel; 2],
            "{family}"
        );
    }
}

#[test]
fn a_rare_name_or_word_is_not_in_the_file_and_does_not_carry_its_target() {
    let rows = drawn(0, 660, |i, rng| {
        let (name, word) = match i {
            ..600 => (format!("Common{}", i % 30), "usual".into()),
            _ => (format!("Rare{}", i / 2), format!("secret{}", i / 2)),
        };
        let pay = 30.0 + (i % 30) as f64 + 5.0 * normal(rng);
        format!("{name},a {word} note of kind {},{}.5,{pay}", i % 4, i % 7)
    });
    for params in [fast(), Params::new().resumable(true).neurons(20)] {
        let options = with(params).columns(ColumnOptions::new().text(["note"]));
        let model = options
            .fit(csv("name,note,x,pay", &rows))
            .unwrap()
            .into_model();
        let file = model.to_bytes().unwrap();
        assert!(has_text(&file, "Common7") && has_text(&file, "usual"));
        assert!(!has_text(&file, "Rare") && !has_text(&file, "secret"));
        let ask = |name, note| {
            model
                .predict_row([("name", name), ("note", note), ("x", "1.5")])
                .unwrap()
        };
        assert_eq!(ask("Rare310", "a secret310"), ask("Nobody", "a"));
    }
}

#[test]
fn the_background_is_spread_as_the_rows_are() {
    let rows = drawn(0, 2000, |_, rng| {
        let (a, kind) = (normal(rng), ["x", "y", "y", "z"][rng.random_range(0..4)]);
        let gap = if rng.random_bool(0.2) {
            String::new()
        } else {
            normal(rng).to_string()
        };
        format!("{a},{},{kind},{gap},{}", a + 0.3 * normal(rng), a * a)
    });
    let model = fit(fast().neurons(5), csv("a,b,kind,gap,y", &rows));
    let background = model.summary().unwrap().background().values;
    let mean = |of: fn(&[f64]) -> f64| background.iter_rows().map(of).sum::<f64>() / 100.0;
    assert!((mean(|row| row[0] * row[0]) - 1.0).abs() < 0.1);
    assert!((mean(|row| row[0] * row[1]) - 1.0).abs() < 0.1);
    assert!((mean(|row| f64::from(row[2] == 1.0)) - 0.5).abs() < 0.04);
    assert!((mean(|row| f64::from(row[3].is_nan())) - 0.2).abs() < 0.04);
}
