//! Files that NumPy and pyarrow wrote: see `tests/files/make.py`.

use ferrelm_table::ReadOptions;

use crate::support::{file, open, read, refused, shown};

#[test]
fn npy_of_any_type_and_order() {
    for name in ["f8.npy", "fortran-big-f4.npy", "f2.npy"] {
        assert_eq!(
            read(file(name)),
            "column_1|column_2|column_3 / 1.5 -2 _ / 4 0.25 6",
            "{name}"
        );
    }
    assert!(read(file("images-i2.npy")).ends_with("column_4 / -4 -3 -2 -1 / 0 1 2 3"));
    assert_eq!(read(file("records.npy")), "n|s|b / 200 [né] 1");
}

#[test]
fn npy_that_lies_or_is_pickled_is_refused() {
    let whole = file("f8.npy");
    refused(&whole[..whole.len() - 1], &["declares 2 rows"]);
    let at = whole
        .windows(6)
        .position(|bytes| bytes == b"(2, 3)")
        .unwrap();
    for (shape, cause) in [
        ("(4000000000, 3), }", "declares"),
        ("(2, 4000000000), }", "limit"),
        ("(9999999999, 9999999999), }", "too large"),
    ] {
        let mut lying = whole.clone();
        lying[at..at + shape.len()].copy_from_slice(shape.as_bytes());
        refused(lying, &[cause]);
    }
    refused(file("objects.npy"), &["not supported"]);
}

#[test]
fn parquet_with_any_usual_codec() {
    let cells = "x|n|s|b|price|day|at / 1.5 4000000000 [a] [true] -1.1 [2024-01-31] [2024-01-31T12:30:00] / _ 2 _ [false] _ _ _ / 3 _ [né] _ 2.25 _ _";
    for codec in ["snappy", "gzip", "zstd", "lz4"] {
        assert_eq!(read(file(&format!("{codec}.parquet"))), cells, "{codec}");
    }
    refused(file("lists.parquet"), &["\"v\"", "lists"]);
    refused(&file("snappy.parquet")[..500], &["Parquet"]);
}

#[test]
fn missing_markers_apply_to_every_format() {
    let options = ReadOptions::new().missing_markers(["1.50", "a"]);
    for (content, start) in [
        (file("fortran-big-f4.npy"), "/ _ -2 _ /"),
        (file("snappy.parquet"), "/ _ 4000000000 _ "),
        (b"x,y\n1.5,a\n15e-1,2\n".into(), "/ _ _ / _ 2"),
        (
            b"@relation r\n@attribute x real\n@attribute s {a,b}\n@data\n1.5,a\n".into(),
            "/ _ _",
        ),
        (b"1 1:1.5 2:3\n".into(), "/ 1 _ 3"),
    ] {
        let text = shown(&open(content, &options).unwrap().to_frame().unwrap());
        assert!(text.contains(start), "{text}");
    }
}
