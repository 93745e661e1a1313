//! From bytes to text, and files that change.

use std::io::Write;

use ferrelm_table::{ColumnOptions, Input, ReadOptions, Table};
use flate2::write::GzEncoder;

use crate::support::{csv, frame, message, open, predicted, read, refused, thrice};

fn encoded(text: &str, label: &str) -> Vec<u8> {
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
    encoding.encode(text).0.into_owned()
}

fn towns(names: [&str; 3]) -> String {
    csv("town,y", 30, |i| format!("{},{i}.5", names[i % 3]))
}

#[test]
fn an_encoding_needs_no_option() {
    for (label, names) in [
        ("windows-1252", ["Zürich", "Genève", "São Paulo"]),
        ("windows-1252", ["£5-£10", "£10-£20", "£20 or more"]),
        ("windows-1251", ["Москва", "Новгород", "Самара"]),
        ("shift_jis", ["とうきょう", "大阪の町", "ソウル"]),
    ] {
        assert_eq!(read(encoded(&towns(names), label)), read(towns(names)));
    }
}

#[test]
fn a_bad_byte_in_utf8_is_reported() {
    let damaged = [
        towns(["Zürich", "Genève", "Bern"]).as_bytes(),
        b"Z\xc3rich,1\n",
    ]
    .concat();
    refused(damaged, &["line 32", "not UTF-8"]);
}

#[test]
fn the_first_accent_may_come_late() {
    let text = csv("town,y", 100_000, |i| {
        format!("{},{i}", if i < 99_999 { "Bern" } else { "Zürich" })
    });
    assert_eq!(
        frame(encoded(&text, "windows-1252")).text(99_999, 0),
        "Zürich"
    );
}

#[test]
fn new_rows_have_their_own_encoding() {
    let training = encoded(&towns(["Bern", "Genève", "Zürich"]), "windows-1252");
    let new = "town,y\nGenève,1\n";
    for new in [new.as_bytes().to_vec(), encoded(new, "windows-1252")] {
        assert_eq!(
            predicted(&training, &ColumnOptions::new(), new).unwrap().0,
            [1.0]
        );
    }
}

#[test]
fn zeros_may_follow_a_gzip_member() {
    let member = |text: &str| {
        let mut packed = GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(text.as_bytes()).unwrap();
        [packed.finish().unwrap(), vec![0; 700]].concat()
    };
    assert_eq!(
        read([member("a,b\n1,2\n"), member("3,4\n")].concat()),
        "a|b / 1 2 / 3 4"
    );
}

#[test]
fn other_formats_are_refused_by_name() {
    let tar = [
        &b"d.csv"[..],
        &[0; 252],
        b"ustar",
        &[0; 250],
        thrice("a,b\n1,2\n").as_bytes(),
    ]
    .concat();
    refused(tar, &["tar archive"]);
    refused(b"SQLite format 3\0", &["SQLite"]);
    refused(b"ARROW1\0\0", &["Feather"]);
    refused(b"a\0,\0b\0\n\0", &["UTF-16"]);
}

#[test]
fn every_pass_reads_one_version_of_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, next) = (folder.path().join("d.csv"), folder.path().join("next"));
    let streamed = || {
        std::fs::write(&path, "a,b\n1,2\n").unwrap();
        let mut table = Table::open(&Input::path(&path), &ReadOptions::new())
            .unwrap()
            .cache(0);
        table.to_frame().unwrap();
        table
    };
    let mut table = streamed();
    std::fs::write(&next, "a,b\n7,8\n").unwrap();
    std::fs::rename(&next, &path).unwrap();
    assert_eq!(table.to_frame().unwrap().text(0, 0), "1");

    let mut table = streamed();
    std::fs::write(&path, "a,b\n70,8\n").unwrap();
    assert!(message(&table.to_frame().unwrap_err()).contains("changed"));
}

#[test]
fn a_byte_order_mark_overrules_the_option() {
    let options = ReadOptions::new().encoding("windows-1252");
    let mut table = open("\u{feff}é,b\n1,2\n", &options).unwrap();
    assert_eq!(table.to_frame().unwrap().header().names()[0], "é");
}
