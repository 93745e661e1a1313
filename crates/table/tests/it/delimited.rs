use std::io::Write;

use ferrelm_table::{Cell, CsvWriter, Decimal, Error, Input, ReadOptions, Reader, limits};

use crate::support::{csv, frame, open, read, refused, shown};

const CLEAN: &str = "size,mass,kind\n1.5,1200,a b\n-2,,c\n3.25,7,a b\n";
const CELLS: &str = "size|mass|kind / 1.5 1200 [a b] / -2 _ [c] / 3.25 7 [a b]";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let texts = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n \n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ", "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', ";").replace('.', ",").replace("1200", "1.200"),
        CLEAN.replace("1200", "\"1,200\"").replace("-2", "(2)"),
        CLEAN.replace("1200", "$1 200").replace("-2", "\u{2212}2").replace("1.5", "150%"),
        CLEAN.replace("1.5", "\"1,5\"").replace("3.25", "\"3,25\""),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace(",,", ",?,"),
        format!("\u{feff}{CLEAN},,\n,,\n"),
        format!("sep=,\n{CLEAN}"),
        format!("Sales, by size\n\n{CLEAN}"),
        format!("Sales,,\nExported,today,\n,,\n{CLEAN}"),
        format!("# made by hand\n# second, third, fourth line\n{CLEAN}"),
        format!("# {CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("measures,,labels\n{CLEAN}"),
        CLEAN.replace("kind\n", "kind\ncm,kg,\n"),
        " size  mass kind\n  1.5  1200 \"a b\"\n   -2 \t  NA c \n 3.25     7 \"a b\"\n".into(),
        "\"size\", \"mass\",\"kind\"\n\"1.5\",\"1200\",\"a b\"\n\"-2\",\"\",\"c\"\n\"3.25\",\"7\",\"a b\" \n".into(),
    ];
    for bytes in texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16, gzip.finish().unwrap()])
    {
        assert_eq!(read(&bytes), CELLS, "{:?}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_header_is_told_from_data() {
    for (text, cells) in [
        ("1,2\n3,4\n", "column_1|column_2 / 1 2 / 3 4"),
        ("a,b\nx,y\nx,z\n", "a|b / [x] [y] / [x] [z]"),
        (
            "x,y\nx,z\nw,y\n",
            "column_1|column_2 / [x] [y] / [x] [z] / [w] [y]",
        ),
        (
            "0,1,2\n0.5,0.1,0.3\n0.7,0.2,0.4\n",
            "0|1|2 / 0.5 0.1 0.3 / 0.7 0.2 0.4",
        ),
        (
            "400,410,420,fat\n3,1,2,9\n5,4,6,8\n",
            "400|410|420|fat / 3 1 2 9 / 5 4 6 8",
        ),
        (
            "\"a\" \"b\"\n\"r1\" 1 2\n\"r2\" 3 4\n",
            "column_1|a|b / [r1] 1 2 / [r2] 3 4",
        ),
        ("a,a,,a_2\n1,2,3,4\n", "a|a_3|column_3|a_2 / 1 2 3 4"),
        ("x\n1,5\n2,25\n3,5\n", "x / 1.5 / 2.25 / 3.5"),
        (
            "1,5;2,5\n3,5;4,5\n",
            "column_1|column_2 / 1.5 2.5 / 3.5 4.5",
        ),
        (
            "a 12:30\nb 13:45\na 1:15\nc d\n",
            "column_1|column_2 / [a] [12:30] / [b] [13:45] / [a] [1:15] / [c] [d]",
        ),
    ] {
        assert_eq!(read(text), cells, "{text:?}");
    }
}

#[test]
fn faults_name_their_line() {
    refused("", &["empty"]);
    refused("\n \n", &["empty"]);
    refused("a,b\n", &["no rows"]);
    refused(
        "a,b,c\n1,2\n3,4,x\n5,6,y\n",
        &["line 2", "2 fields", "3 columns"],
    );
    refused("a,b\n1,x\n2,y,z\n3,x\n", &["line 3", "3 fields"]);
    refused("a,b\n1,2,x\n3,4,y\n5,6,x\n", &["line 2", "3 fields"]);
    refused("1,2\n3,4,x\n5,6,y\n7,8,x\n", &["line 2", "3 fields"]);
    refused("a,b\n1,\"x\ny\"\n2,\"z\n3,w\n", &["line 4", "never closed"]);
    refused(
        b"\xef\xbb\xbfa,b\n1,x\n2,caf\xe9\n",
        &["line 3", "--encoding"],
    );
    refused(
        "a,b\n\"1,234\",x\n\"2,345\",y\n",
        &["line 2", "\"1,234\"", "--decimal"],
    );
    refused("PK\x03\x04....", &["xlsx"]);
    refused("[{\"a\": 1}]\n", &["JSON"]);
    refused(b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b", &["t: "]);
}

#[test]
fn options_override_what_is_found() {
    let with = |bytes: &[u8], options: ReadOptions| {
        shown(&open(bytes, &options).unwrap().to_frame().unwrap())
    };
    let new = ReadOptions::new;
    assert_eq!(
        with(b"a,b\n1,caf\xe9\n", new().encoding("latin1")),
        "a|b / 1 [café]"
    );
    assert_eq!(
        with(b"a;b\n1.234;2\n", new().decimal(Decimal::Comma)),
        "a|b / 1234 2"
    );
    assert_eq!(with(b"5,7\n1,2\n", new().header(true)), "5|7 / 1 2");
    assert_eq!(
        with(b"a,b\n1,2\n", new().header(false)),
        "column_1|column_2 / [a] [b] / 1 2"
    );
    assert_eq!(
        with(b"a,b\nNA,-999\n", new().missing_markers(["-999"])),
        "a|b / [NA] _"
    );
    assert_eq!(
        with(b"1~2\na~b\n3~4\n", new().delimiter('~').skip_lines(1)),
        "a|b / 3 4"
    );
}

#[test]
fn line_numbers_and_quoted_line_ends_survive_the_cuts_between_chunks() {
    let n = 60_000;
    let text = csv("i,note,x", n, |i| {
        format!("{i},\"say \"\"{i}\"\",\r\nthen\",{i}.5\r")
    });
    let mut reader = Reader::open(&Input::bytes("t", text), &ReadOptions::new()).unwrap();
    let (mut i, mut batches) = (0, 0);
    while let Some(frame) = reader.next_frame().unwrap() {
        for row in 0..frame.n_rows() {
            assert_eq!(
                frame.cell(row, 1),
                Cell::Text(&format!("say \"{i}\",\r\nthen"))
            );
            assert_eq!(frame.cell(row, 2), Cell::Number(i as f64 + 0.5));
            assert_eq!(frame.place(row, 0).line(), Some(2 + 2 * i as u64));
            i += 1;
        }
        batches += 1;
    }
    assert!(i == n && batches > 4);
}

#[test]
fn fifty_thousand_columns_are_read() {
    let line = |cell: &dyn Fn(usize) -> String| (0..50_000).map(cell).collect::<Vec<_>>().join(",");
    let frame = frame(csv(&line(&|j| format!("g{j}")), 8, |i| {
        line(&|j| format!("{}.5", (i * j) % 97))
    }));
    assert_eq!((frame.n_rows(), frame.n_cols()), (8, 50_000));
    assert_eq!(
        frame.cell(7, 49_999),
        Cell::Number((7 * 49_999 % 97) as f64 + 0.5)
    );
}

#[test]
fn a_line_or_a_width_past_the_limit_is_refused() {
    for content in [
        vec![b'x'; limits::LINE_BYTES + 2],
        b"1,".repeat(limits::COLUMNS + 5),
    ] {
        assert!(matches!(
            open(content, &ReadOptions::new()),
            Err(Error::Limit { .. })
        ));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn rows_come_from_a_pipe_that_is_still_open() {
    use std::os::fd::AsRawFd;
    let (source, mut sink) = std::io::pipe().unwrap();
    sink.write_all(b"x,y\r\n1,2\r\n3,4\r\n5,6\r").unwrap();
    let input = Input::path(format!("/dev/fd/{}", source.as_raw_fd()));
    let mut reader = Reader::open(&input, &ReadOptions::new()).unwrap();
    assert_eq!(
        shown(&reader.next_frame().unwrap().unwrap()),
        "x|y / 1 2 / 3 4 / 5 6"
    );
    sink.write_all(b"\n7,8\r\n9,").unwrap();
    let frame = reader.next_frame().unwrap().unwrap();
    assert_eq!(
        (shown(&frame).as_str(), frame.place(0, 0).line()),
        ("x|y / 7 8", Some(5))
    );
}

#[test]
fn formulas_are_written_as_text() {
    let written = |verbatim| {
        let mut bytes = Vec::new();
        let mut csv = CsvWriter::new(&mut bytes).verbatim(verbatim);
        for text in [
            "=A1", "@x", "-1+2", "+a,\"b\"", "-inf", "+1", "-2.5e3", "-", "<=50K",
        ] {
            csv.text(text).unwrap();
        }
        csv.flush().unwrap();
        let guarded = csv.n_guarded();
        drop(csv);
        (String::from_utf8(bytes).unwrap(), guarded)
    };
    let guarded = "'=A1,'@x,'-1+2,\"'+a,\"\"b\"\"\",'-inf,+1,-2.5e3,-,<=50K";
    assert_eq!(written(false), (guarded.into(), 5));
    assert_eq!(written(true), (guarded.replace('\'', ""), 0));
}

#[test]
fn a_row_of_units_may_have_dashes_for_none() {
    assert_eq!(
        read("a,b,c\n-,-,$\n1,2,3\n4,5,6\n7,8,9\n"),
        "a|b|c / 1 2 3 / 4 5 6 / 7 8 9"
    );
}

#[test]
fn text_in_memory_has_thousands_separators_only_where_they_are_certain() {
    let cells = ["1,210.5", "1,210,500", "1,210", "1.210,5"].map(Some);
    let frame = ferrelm_table::Frame::builder()
        .texts("t", cells)
        .build()
        .unwrap();
    assert_eq!(shown(&frame), "t / 1210.5 / 1210500 / [1,210] / [1.210,5]");
}
