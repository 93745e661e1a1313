//! Cells mean what their author meant.

use ferrelm_table::{ColumnOptions, Kind};
use jiff::{
    ToSpan,
    civil::{Date, date},
};

use crate::support::{csv, predicted, profile, read, records, refused, table};

fn column(n: usize, cell: impl Fn(usize) -> String) -> String {
    csv("v,y", n, |i| format!("\"{}\",{i}.5", cell(i)))
}

/// The value of the first column in each row.
fn values(content: &str) -> Vec<f64> {
    let found = records(&mut table(content), &ColumnOptions::new()).1;
    found.values.view().col(0).collect()
}

fn first(content: &str) -> ferrelm_table::Column {
    let options = ColumnOptions::new().compact(true);
    profile(content, &options).unwrap().columns()[0].clone()
}

fn days(day: Date) -> f64 {
    (day - date(1970, 1, 1)).get_days().into()
}

#[test]
fn a_date_is_the_same_in_every_spelling() {
    let day = |i: usize| date(2023, 11, 20) + (3 * i as i64).days();
    let expected = Vec::from_iter((0..60).map(|i| days(day(i))));
    for format in [
        "%Y%m%d",
        "%Y%m%d0000",
        "%Y%m%d000000",
        "%Y%m%dT000000Z",
        "%d%b%Y",
        "%d%b%Y:00:00:00",
        "%Y年%m月%d日",
        "%Y년 %-m월 %-d일",
        "%y/%m/%d",
        "%d/%m/%y",
        "%m/%d/%y",
        "%d.%m.%y",
        "%B %-dth, %Y",
        "%A, %d %b %Y",
        "%a %b %d 01:00:00 CET %Y",
        "%Y-%m-%d 00:00:00,000",
    ] {
        assert_eq!(
            values(&column(60, |i| day(i).strftime(format).to_string())),
            expected,
            "{format}"
        );
    }
    let serial = column(60, |i| (expected[i] + 25_569.0).to_string());
    assert_eq!(values(&serial.replacen('v', "OrderDate", 1)), expected);
    assert_eq!(
        first(&serial.replacen('v', "sales_to_date", 1)).kind(),
        Kind::Number
    );

    let quarter = |i: usize| date(2001, 1, 1) + (3 * i as i64).months();
    for format in ["%Y %b", "%Y%m", "%m/%Y", "%YM%m", "%YQ%q", "Q%q %Y"] {
        let found = values(&column(30, |i| quarter(i).strftime(format).to_string()));
        assert_eq!(
            found,
            Vec::from_iter((0..30).map(|i| days(quarter(i)))),
            "{format}"
        );
    }
}

#[test]
fn short_years_stay_together() {
    for first_year in [1931, 1950, 1985, 2020] {
        let day = |i: usize| date(first_year + (i * 7 % 40) as i16, 3, 13 + (i * 5 % 17) as i8);
        let found = values(&column(80, |i| day(i).strftime("%d/%m/%y").to_string()));
        assert_eq!(
            found,
            Vec::from_iter((0..80).map(|i| days(day(i)))),
            "{first_year}"
        );
    }
    refused(
        column(12, |i| format!("23/01/{}", 13 + i * 5 % 12)),
        &["year first or last", "ymd"],
    );
}

#[test]
fn a_date_of_zeros_is_missing() {
    for (zero, format) in [
        ("0000-00-00", "%F"),
        ("0000-00-00 00:00:00", "%F"),
        ("00000000", "%Y%m%d"),
    ] {
        let day = |i: usize| date(2024, 1, 1 + i as i8);
        let found = values(&column(30, |i| {
            if i % 3 == 0 {
                zero.into()
            } else {
                day(i).strftime(format).to_string()
            }
        }));
        assert!(found[0].is_nan() && found[1] == days(day(1)), "{zero}");
    }
}

#[test]
fn bounds_and_infinities_keep_their_order() {
    let cells = ["-inf", "<1", "1", "2", "20", ">20", "30", "Infinity"];
    let found = values(&column(32, |i| cells[i % 8].into()));
    assert!(
        found[..8].is_sorted_by(|a, b| a < b) && found.iter().all(|it| it.is_finite()),
        "{found:?}"
    );
    let later = predicted(
        column(32, |i| (i * 7 % 10).to_string()),
        &ColumnOptions::new(),
        "v,y\ninf,1\n",
    );
    assert!(later.unwrap().0[0] > 9.0);
    assert_eq!(
        first(&column(30, |i| ["<=50K", ">50K"][i % 2].into())).kind(),
        Kind::Category
    );
}

#[test]
fn a_minus_may_follow_and_digits_may_be_wide() {
    assert_eq!(
        read("a;b;c\n26.42-;1,200.50-;１２．５\n"),
        "a|b|c / -26.42 -1200.5 12.5"
    );
}

#[test]
fn codes_keep_all_their_digits() {
    let codes = column(60, |i| (1_234_567_890_123_456_001 + i * 7 % 5).to_string());
    assert_eq!(first(&codes).levels().len(), 5);
    assert_eq!(values(&codes)[..5], [0.0, 2.0, 4.0, 1.0, 3.0]);
    let nanoseconds = column(60, |i| format!("{}000000000", 1_700_000_000 + i % 5));
    assert_eq!(first(&nanoseconds).kind(), Kind::Number);
}

#[test]
fn spellings_of_one_class_are_one_class() {
    let classes = |labels: &[&str]| {
        let content = csv("a,y", 60, |i| {
            format!("{}.5,{}", i * 7 % 11, labels[i % labels.len()])
        });
        let (encoder, _) = records(&mut table(content), &ColumnOptions::new());
        encoder.labels().join(" ")
    };
    assert_eq!(classes(&["1", "1", "1.0", "0", "0", "0.00"]), "0 1");
    assert_eq!(classes(&["Yes", "Yes", "yes", "No", "No", "NO"]), "No Yes");
    assert_eq!(classes(&["Y", "Y", "y", "N"]), "N Y");
    assert_eq!(classes(&["AA", "Aa", "aa"]), "AA Aa aa");
    assert_eq!(
        classes(&["AaBb", "aabb", "AABB", "Cc"]),
        "AABB AaBb Cc aabb"
    );
    assert_eq!(classes(&["Mb", "MB", "Gb"]), "Gb MB Mb");
    assert_eq!(classes(&["a", "A", "b", "B"]), "A B a b");
}

#[test]
fn lists_and_short_titles_count_item_by_item() {
    let boxes = ["bus", "car pool", "ferry", "tram"];
    let ticked = |i: usize| {
        Vec::from_iter(
            (0..4)
                .filter(|k| (1 + i % 15) >> k & 1 == 1)
                .map(|k| boxes[k]),
        )
    };
    for separator in [";", "|", ", "] {
        assert_eq!(
            first(&column(90, |i| ticked(i).join(separator))).terms(),
            boxes
        );
    }
    let listed = column(90, |i| format!("['{}']", ticked(i).join("', '")));
    assert_eq!(first(&listed).terms(), boxes);
    let titles = column(90, |i| {
        format!(
            "{} {} mk{i}",
            ["Red", "oak"][i % 2],
            ["lamp", "chair", "table"][i % 3]
        )
    });
    assert_eq!(
        first(&titles).terms(),
        ["chair", "lamp", "oak", "red", "table"]
    );
    let places = column(90, |i| {
        format!("town {}, {}", i % 6, ["OR", "ME", "WA", "NY", "TX"][i % 5])
    });
    assert_eq!(first(&places).kind(), Kind::Category);
    assert_eq!(
        first(&column(90, |i| format!("INV {}", 7000 + i))).kind(),
        Kind::Identifier
    );
}

#[test]
fn emoji_and_thai_are_words() {
    let terms = |text: &str| {
        first(&column(20, |i| format!("{text} {i}x")))
            .terms()
            .to_vec()
    };
    assert!(terms("what a day😍👍🏽").contains(&"😍".into()));
    assert!(terms("อาหารอร่อยมากบริการดี").contains(&"อ ร่".into()));
    assert!(terms("यह बहुत अच्छा था").contains(&"अच्छा".into()));
}

#[test]
fn numbered_subjects_are_levels() {
    let numbered = column(200, |i| (1 + i * 7 % 40).to_string());
    assert_eq!(
        first(&numbered.replacen('v', "subject", 1)).levels().len(),
        40
    );
}

#[test]
fn one_row_is_too_few() {
    refused("a,b,y\n1,2,3.5\n", &["one row"]);
}
