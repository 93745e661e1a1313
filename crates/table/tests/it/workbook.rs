//! A workbook that openpyxl wrote: see `tests/files/make.py`.

use ferrelm_table::{ColumnOptions, Profile, ReadOptions};

use crate::support::{file, message, open, refused, shown, table};

#[test]
fn the_first_sheet_with_a_table_is_read_below_its_title() {
    let mut book = table(file("book.xlsx"));
    let frame = book.to_frame().unwrap();
    let cells = "day|shop, name|open|wait|at|sold / [2024-01-31] [the \"One\"] [true] [0 days 01:30:00] [12:30:00] 0.1 / _ _ _ _ _ _ / \
        [2024-01-31T12:30:00] 7 [false] [1 days 02:00:00] _ 10000000000000000";
    assert_eq!(shown(&frame), cells);
    assert_eq!(
        frame.place(2, 0).to_string(),
        r#"t, sheet "Sales", row 7, column "day""#
    );
    let notes = crate::support::text_of(book.notes());
    assert!(
        [
            "\"Sales\", and not \"Cover\", \"Empty\", \"Other\"",
            "--sheet",
            "Sales by day"
        ]
        .iter()
        .all(|part| notes.contains(part)),
        "{notes}"
    );
}

#[test]
fn a_sheet_is_chosen_by_name_or_position() {
    let sheet = |name| open(file("book.xlsx"), &ReadOptions::new().sheet(name));
    for name in ["Other", "other", "4"] {
        let error = Profile::new(&mut sheet(name).unwrap(), &ColumnOptions::new())
            .unwrap()
            .encoder()
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "t, sheet \"Other\", row 4, column \"b\": \"#DIV/0!\" is not a number"
        );
    }
    assert!(
        message(&sheet("6").unwrap_err())
            .contains("the sheets are \"Cover\", \"Empty\", \"Sales\", \"Other\"")
    );
    assert!(message(&sheet("Empty").unwrap_err()).contains("no rows"));
    refused(&file("book.xlsx")[..900], &["damaged"]);
}

#[test]
fn numbers_stored_as_text_show_their_decimal_mark() {
    let mut sheet = open(file("book.xlsx"), &ReadOptions::new().sheet("Commas")).unwrap();
    assert_eq!(
        shown(&sheet.to_frame().unwrap()),
        "a|b / 1.5 2.25 / 1234 0.125"
    );
}
