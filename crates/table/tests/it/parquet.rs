//! Parquet's types, checksums and folders, in files that `tests/files/make.py` wrote.

use std::{fs, path::Path};

use ferrelm_table::{ColumnOptions, Input, Kind, Layout, Profile, ReadOptions, Role, Table};

use crate::support::{
    file, message, open, predicted, profile, read, refused, shown, table, thrice,
};

#[test]
fn typed_columns_are_the_cells_that_csv_has_for_them() {
    let key = "ff000000-0000-0000-0000-000000000000";
    let cells = format!(
        "s|ns|zoned|clock|end|country|level|wide|big|key / 5400 5400 [2024-01-31T10:30:00Z] [12:30:00] [9999-12-31] [NA] 1.1 7 \
         10000000000000000000 [{key}] / -86400 -86400 _ _ [0001-01-01] _ 1.1 -0.5 _ _"
    );
    assert_eq!(read(file("typed.parquet")), cells);
    assert_eq!(
        read(file("spark.parquet")),
        "at / [9999-12-31T23:59:59.999999Z] / [2024-01-31T12:30:00Z]"
    );
    let mut typed = table(file("typed.parquet"));
    typed.keep_spelling(6);
    let rows = typed.to_frame().unwrap().select_rows([0, 1].repeat(3));
    let described =
        Profile::new(&mut rows.into(), &ColumnOptions::new().targets(["wide"])).unwrap();
    assert_eq!(described.columns()[6].levels(), ["1.1", "1.10"]);
    assert_eq!(
        (
            described.columns()[5].levels(),
            described.columns()[5].n_missing()
        ),
        (&["NA".to_owned()][..], 3)
    );
}

#[test]
fn a_string_that_was_a_gap_in_training_is_one_at_prediction() {
    let training = thrice("country,y\nDE,0.5\nNA,1.5\nFR,2.5\n");
    let (values, notes) =
        predicted(training, &ColumnOptions::new(), file("typed.parquet")).unwrap();
    assert!(values[0].is_nan() && notes.is_empty());
}

#[test]
fn a_layout_that_does_not_follow_types_gets_durations_as_counts() {
    let saved = r#"{"format":"parquet","header":true,"typing":"bare"}"#;
    let layout: Layout = serde_json::from_str(saved).unwrap();
    let mut old = open(
        file("typed.parquet"),
        &ReadOptions::new().like_columns(&layout, ["s"]),
    )
    .unwrap();
    assert!(
        shown(&old.to_frame().unwrap())
            .contains("/ 5400 5400000000000 [2024-01-31T10:30:00] 45000000000 ")
    );
}

#[test]
fn kept_keys_are_whole() {
    let mut keys = table(file("typed.parquet"));
    [7, 8].into_iter().for_each(|col| keys.keep_spelling(col));
    let frame = keys.to_frame().unwrap();
    assert_eq!(frame.text(0, 8), "10000000000000000001");
    assert_eq!(frame.text(1, 7), format!("-0.5{}", "0".repeat(37)));
}

#[test]
fn the_index_of_pandas_is_not_the_target_and_checksums_are_verified() {
    let mut bytes = file("indexed.parquet");
    let described = profile(&bytes, &ColumnOptions::new()).unwrap();
    assert_eq!(
        (described.columns()[1].role(), described.columns()[2].kind()),
        (Role::Target, Kind::Date)
    );
    let at = bytes
        .windows(8)
        .position(|value| value == 2.5_f64.to_le_bytes())
        .unwrap();
    bytes[at + 7] ^= 0x80;
    refused(bytes, &["\"x\"", "checksum"]);
}

#[test]
fn a_column_that_is_not_needed_cannot_be_at_fault() {
    let ignoring = |columns: &str| ColumnOptions::new().ignore([columns]);
    let error = profile(file("faulty.parquet"), &ignoring("ratio")).unwrap_err();
    assert!(message(&error).contains("column \"tags\""));
    let found = predicted(
        file("faulty.parquet"),
        &ignoring("tags,ratio"),
        file("faulty.parquet"),
    );
    assert_eq!(found.unwrap().0, [1.25, 2.5, 4.0]);
    let extra = predicted(
        "x,y\n1,0.5\n2,1.5\n",
        &ColumnOptions::new(),
        file("faulty.parquet"),
    );
    assert_eq!(extra.unwrap().0, [1.25, 2.5, 4.0]);
}

fn folder(path: &Path) -> ferrelm_table::Result<Table> {
    Table::open(&Input::path(path), &ReadOptions::new())
}

#[test]
fn a_partitioned_folder_is_one_table_with_its_keys() {
    let mut parts = folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/parts"))
        .unwrap()
        .cache(0);
    assert_eq!(
        shown(&parts.to_frame().unwrap()),
        "x|y|shop|month / 2.5 1.5 _ 1 / 4 2 [a b] 9 / 1.25 0.5 [a b] 10"
    );
    assert_eq!(
        Profile::new(&mut parts, &ColumnOptions::new())
            .unwrap()
            .columns()[1]
            .role(),
        Role::Target
    );
}

#[test]
fn a_folder_that_is_not_one_table_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &[u8]| fs::write(scratch.path().join(name), content).unwrap();
    let refusal = || {
        message(
            &folder(scratch.path())
                .and_then(|mut table| table.to_frame())
                .unwrap_err(),
        )
    };
    write("_SUCCESS", b"");
    assert!(refusal().contains("no Parquet file"));
    write("a.parquet", &file("snappy.parquet"));
    write("b.parquet", &file("indexed.parquet"));
    assert!(refusal().contains("b.parquet: it has no column \"n\""));
    write("b.parquet", &file("snappy.parquet")[..500]);
    assert!(refusal().contains("b.parquet: the Parquet file cannot be read"));
    write("_delta_log", b"");
    assert!(refusal().contains("Delta"));
}
