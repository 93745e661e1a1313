//! Every row keeps its place, and none is lost without a word.

use std::io::Write;

use ferrelm_table::{ColumnOptions, Input, ReadOptions, Reader, limits};

use crate::support::{csv, frame, message, open, predicted, read};

#[test]
fn an_empty_row_keeps_its_place_unless_only_such_rows_follow() {
    assert_eq!(read("a,b\n1,2\n,\n\n3,4\n,\n,\n"), "a|b / 1 2 / _ _ / 3 4");
    assert_eq!(read("v\n1\n\n\"\"\n3\n\n\n"), "v / 1 / _ / _ / 3");
    assert_eq!(read("v\r\r\n1\r\r\n3\r\r\n"), "v / 1 / 3");
    // The gap spans several chunks.
    let gap = frame(format!("a,b\n1,2\n{}3,4\n{0}", ",\n".repeat(400_000)));
    assert_eq!(
        (gap.n_rows(), gap.place(300_000, 0).line()),
        (400_002, Some(300_002))
    );
}

#[test]
fn a_row_of_words_is_not_taken_for_units_at_prediction() {
    let training = csv("a,b,y", 9, |i| format!("{}.5,{}.5,{i}.5", i % 2, i % 3));
    let with = |first: &str| {
        predicted(
            &training,
            &ColumnOptions::new(),
            format!("a,b\n{first}\n1,2\n3,4\n"),
        )
    };
    assert!(message(&with("unknown,unknown").unwrap_err()).contains("line 2"));
    assert_eq!(with("kg,(years)").unwrap().0, [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn the_rows_before_a_bad_line_come_first() {
    let good = csv("a,b", 40_000, |i| format!("{i},{i}"));
    let mut cut = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    cut.write_all(good.as_bytes()).unwrap();
    cut.flush().unwrap();
    let ending = |bad: &[u8]| [good.as_bytes(), bad, b"\n1,2\n"].concat();
    let libsvm = "1 1:2\n".repeat(40_000);
    for content in [
        ending(b"1,2,3"),
        ending(b"1,\"2\"x"),
        [&b"\xef\xbb\xbf"[..], &ending(b"1,\xff")].concat(),
        cut.get_ref().clone(),
        (libsvm.clone() + "1 1:x\n").into(),
        (libsvm + "1 1:1 1:2\n").into(),
    ] {
        let mut reader = Reader::open(&Input::bytes("t", content), &ReadOptions::new()).unwrap();
        let mut n_rows = 0;
        while let Ok(frame) = reader.next_frame() {
            n_rows += frame.expect("the fault is reported").n_rows();
        }
        assert_eq!(n_rows, 40_000);
    }
}

#[test]
fn the_limit_on_a_line_is_exact() {
    let options = ReadOptions::new().delimiter(',').header(true);
    let with = |len: usize| {
        let text = format!(
            "a,k\n{}1,{}\n2,u\n",
            "1,u\n".repeat(70_000),
            "x".repeat(len - 2)
        );
        open(text, &options)
            .unwrap()
            .cache(0)
            .try_for_each(|_| Ok(()))
    };
    assert!(with(limits::LINE_BYTES).is_ok());
    assert!(
        message(&with(limits::LINE_BYTES + 1).unwrap_err())
            .contains("line 70002: the line is longer")
    );
}
