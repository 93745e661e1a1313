//! A column means at prediction what it meant in training.

use ferrelm_table::{ColumnOptions, DateOrder, Frame, Kind, Profile, ReadOptions, Task};

use crate::support::{csv, message, open, predicted, profile, read, records, refused, table};

fn column(cell: impl Fn(usize) -> String) -> String {
    csv("v,y", 40, |i| format!("{},{i}.5", cell(i)))
}

/// The values of `cells` and the notes on them.
fn after(training: &str, cells: &[&str]) -> (Vec<f64>, String) {
    let new = csv("v,y", cells.len(), |i| format!("{},1", cells[i]));
    predicted(training, &ColumnOptions::new(), new).unwrap()
}

fn refusal(training: &str, cell: &str) -> String {
    message(&predicted(training, &ColumnOptions::new(), format!("v,y\n{cell},1\n")).unwrap_err())
}

#[test]
fn a_per_cent_sign_that_comes_or_goes_is_a_fraction_or_is_refused() {
    let (signed, bare) = (
        column(|i| format!("{}%", i * 7 % 30)),
        column(|i| format!("{}", i * 7 % 30)),
    );
    assert_eq!(
        after(&signed, &["12%", "0"]),
        (vec![0.12, 0.0], String::new())
    );
    let fractions = column(|i| format!("{}", (i * 7 % 30) as f64 / 100.0));
    assert_eq!(after(&signed, &["0.12"]).0, [0.12]);
    assert_eq!(after(&fractions, &["12%"]).0, [0.12]);
    assert!(refusal(&signed, "12").contains("would be 1200%"));
    assert!(refusal(&bare, "12%").contains("remove the sign"));
    refused(signed.replace("\n7%", "\n7"), &["\"v\"", "700%"]);
    assert!(
        profile(signed.replace("\n7%", "\n0.07"), &ColumnOptions::new())
            .unwrap()
            .encoder()
            .is_ok()
    );
}

#[test]
fn a_time_zone_that_comes_or_goes_is_told() {
    let times =
        |offset: &'static str| column(move |i| format!("1970-01-{:02} 06:00{offset}", 1 + i % 28));
    let same_instant = ["1970-01-02 06:00+06:00", "1970-01-02T00:00:00Z"];
    assert_eq!(
        after(&times("-08:00"), &same_instant),
        (vec![1.0, 1.0], String::new())
    );
    assert!(
        after(&times("-08:00"), &["1970-01-02 06:00"])
            .1
            .contains("with a time zone in training")
    );
    assert!(
        after(&times(""), &same_instant)
            .1
            .contains("with no time zone in training")
    );
    assert_eq!(
        after(&times(""), &["1970-01-02"]),
        (vec![1.0], String::new())
    );
}

#[test]
fn numbers_with_one_unit_are_numbers_in_that_unit() {
    let minutes = column(|i| format!("{} min", 80 + i * 7 % 50));
    assert_eq!(
        after(&minutes, &["142 min", "90min", "75"]),
        (vec![142.0, 90.0, 75.0], String::new())
    );
    assert!(refusal(&minutes, "2 h").contains("which was \"min\""));
    refused(
        minutes.replace("\n87 min", "\n2 h"),
        &["line 3", "\"2 h\"", "unit of the others"],
    );
    let terms = column(|i| format!("{} months", 12 + i % 2 * 24));
    assert_eq!(
        profile(terms, &ColumnOptions::new()).unwrap().columns()[0].kind(),
        Kind::Category
    );
}

#[test]
fn durations_are_seconds_in_every_spelling() {
    let spans = column(|i| format!("{} days 01:30:00", i % 3));
    let cells = [
        "0 days 00:01:30.5",
        "-1 days +23:00:00",
        "\"1 day, 0:00:01\"",
        "26:00:00",
    ];
    assert_eq!(
        after(&spans, &cells),
        (vec![90.5, -3600.0, 86_401.0, 93_600.0], String::new())
    );
    assert!(
        after(&spans, &["90"])
            .1
            .contains("had durations in training")
    );
    let (encoder, _) = records(&mut table(&spans), &ColumnOptions::new());
    let frame = Frame::builder().durations("v", [90.0]).build().unwrap();
    let mut binding = encoder.bind(frame.header()).unwrap();
    assert_eq!(
        binding.records(&frame, 0..1).unwrap().values.into_vec(),
        [90.0]
    );
    assert!(binding.notes().is_empty());
}

#[test]
fn levels_that_are_equal_only_as_numbers_stay_apart() {
    let versions = column(|i| ["1.1", "1.10", "2"][i % 3].into());
    let found = predicted(
        versions,
        &ColumnOptions::new().categorical(["v"]),
        "v\n1.10\n1.1\n2.0\n",
    );
    assert_eq!(found.unwrap(), (vec![1.0, 0.0, 2.0], String::new()));
    let frame = Frame::builder()
        .categories("v", ["007", "7", "NA"].map(Some).repeat(3))
        .numbers("y", [0.5, 1.5, 2.5].repeat(3));
    let (encoder, all) = records(&mut frame.build().unwrap().into(), &ColumnOptions::new());
    assert_eq!(all.values.as_slice(), [0.0, 1.0, 2.0].repeat(3));
    assert_eq!(encoder.encode_row([("v", "007")]).unwrap(), [1.0, 0.0, 0.0]);
    let mut file = open("v\nNA\n7\n", &ReadOptions::new().like(None, &encoder)).unwrap();
    let rows = file.to_frame().unwrap();
    let found = encoder
        .bind(rows.header())
        .unwrap()
        .records(&rows, 0..2)
        .unwrap();
    assert_eq!(found.values.as_slice(), [2.0, 1.0]);
}

#[test]
fn codes_are_categories_and_padded_months_are_not() {
    let kind = |text: String| profile(text, &ColumnOptions::new()).unwrap().columns()[0].kind();
    let codes = column(|i| ["02134", "10001", "00501"][i % 3].into());
    assert_eq!(
        after(&codes, &["02134", "2134", "10001"]).0,
        [1.0, 1.0, 2.0]
    );
    let named = column(|i| format!("9410{}", i % 5));
    assert_eq!(
        [kind(named.replace("v,", "Zip Code,")), kind(named)],
        [Kind::Category, Kind::Number]
    );
    assert_eq!(kind(column(|i| format!("{:02}", 1 + i % 12))), Kind::Number);
    assert_eq!(
        kind(column(|i| format!("{:04}", i * 37 % 101))),
        Kind::Number
    );
}

#[test]
fn booleans_mean_the_same_as_words_and_as_numbers() {
    let words = column(|i| ["False", "True"][i % 2].into());
    assert_eq!(
        after(&words, &["1", "0", "TRUE"]),
        (vec![1.0, 0.0, 1.0], String::new())
    );
    assert_eq!(
        after(&column(|i| format!("{}", i % 2)), &["True", "false"]).0,
        [1.0, 0.0]
    );
    let frame = Frame::builder()
        .booleans("v", (0..40).map(|i| Some(i % 2 == 1)))
        .numbers("y", (0..40).map(|i| f64::from(i) + 0.5));
    let options = ColumnOptions::new();
    assert_eq!(
        records(&mut frame.build().unwrap().into(), &options).1,
        records(&mut table(words), &options).1
    );
}

#[test]
fn the_order_of_dotted_dates_is_kept() {
    let firsts = column(|i| format!("{:02}.01.1970", 1 + i % 12));
    assert_eq!(after(&firsts, &["02.01.1970"]).0, [1.0]);
    let mut asked = open(&firsts, &ReadOptions::new().date_order(DateOrder::Mdy)).unwrap();
    let (encoder, all) = records(&mut asked, &ColumnOptions::new());
    assert_eq!(
        [
            all.values.row(1)[0],
            encoder.encode_row([("v", "02.01.1970")]).unwrap()[0]
        ],
        [31.0; 2]
    );
    let american = column(|i| format!("01/{:02}/1970", 1 + i % 28));
    assert_eq!(after(&american, &["13.01.1970"]).0, [12.0]);
    assert!(refusal(&american, "02.01.1970").contains("--date-order"));
}

#[test]
fn months_far_dates_and_accounts_are_read() {
    let months = column(|i| ["Jan-70", "Feb-70"][i % 2].into());
    assert_eq!(
        after(&months, &["Feb-70", "9999-12-31"]).0,
        [31.0, 2_932_896.0]
    );
    assert_eq!(read("a;b\n$(1,234.50);($2.25)\n"), "a|b / -1234.5 -2.25");
}

#[test]
fn a_placeholder_in_a_numeric_target_is_a_gap() {
    for mark in ["-", ".", "None", "n.a."] {
        for (task, n_values) in [(Task::Regress, 39), (Task::Classify, 2)] {
            let target = |i: usize| {
                if i == 3 {
                    mark.into()
                } else {
                    (i % n_values).to_string()
                }
            };
            let mut file = table(csv("x,y", 40, |i| format!("{}.5,{}", i % 7, target(i))));
            let (encoder, all) = records(&mut file, &ColumnOptions::new());
            assert_eq!((encoder.task(), all.n_rows()), (task, 39));
            assert_eq!(encoder.survey(&mut file).unwrap().n_dropped(), 1);
        }
    }
    let mut signs = table(csv("x,y", 40, |i| {
        format!("{}.5,{}", i % 7, ["+", "-"][i % 2])
    }));
    assert_eq!(
        Profile::new(&mut signs, &ColumnOptions::new())
            .unwrap()
            .n_rows(),
        40
    );
}

#[test]
fn arff_dates_follow_their_declared_format() {
    let arff = |format: &str, cell: &str| {
        format!("@relation r\n@attribute d date {format}\n@attribute y real\n@data\n{cell} 1\n")
    };
    for (format, cell, iso) in [
        ("\"yy/MM/dd\"", "21/02/03", "2021-02-03"),
        ("yyyyMMdd", "20210203", "2021-02-03"),
        ("'MMM yyyy'", "'Feb 2021'", "2021-02-01"),
        (
            "\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"",
            "2021-02-03T04:05:06.500+0100",
            "2021-02-03T04:05:06.5+01",
        ),
        (
            "\"M/d/yyyy h:mm a\"",
            "\"2/3/2021 4:05 PM\"",
            "2021-02-03T16:05:00",
        ),
    ] {
        assert_eq!(read(arff(format, cell)), format!("d|y / [{iso}] 1"));
    }
    refused(
        arff("yyyy-MM-dd", "3/2/2021"),
        &["line 5", "declared format"],
    );
}

#[test]
fn libsvm_with_another_base_or_several_labels_is_told() {
    let rows = |base: usize| {
        csv("# rows", 9, |i| {
            format!("{i}.5 {base}:{} {}:{}", i % 2, base + 1, i % 3)
        })
    };
    let told = |from, to| {
        predicted(rows(from), &ColumnOptions::new(), rows(to))
            .unwrap()
            .1
    };
    assert!(told(1, 0).contains("start at 0 here") && told(0, 1).contains("start at 1 here"));
    assert_eq!([told(0, 0), told(1, 1)], ["", ""]);
    refused("1 1:1 2:1\n2,3 1:2 2:1\n", &["line 2", "multi-label"]);
}

#[test]
fn a_space_that_does_not_break_is_a_space() {
    let cities = column(|i| ["New York", "Oslo", "New\u{a0}York"][i % 3].into());
    assert_eq!(
        after(&cities, &["New\u{a0}York", "New York", "Oslo"]),
        (vec![0.0, 0.0, 1.0], String::new())
    );
}

#[test]
fn a_level_is_still_known_after_single_precision() {
    let prices = column(|i| ["5.9", "0.1", "19.99"][i % 3].into());
    let new = format!("v\n{}\n{}\n", f64::from(5.9f32), f64::from(19.99f32));
    let found = predicted(prices, &ColumnOptions::new().categorical(["v"]), new);
    assert_eq!(found.unwrap(), (vec![2.0, 1.0], String::new()));
}
