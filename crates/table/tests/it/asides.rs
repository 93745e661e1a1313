//! The rows are the data's rows, whatever stands among them.

use ferrelm_table::{ColumnOptions, Frame, Profile, Table};

use crate::support::{csv, message, read, refused, table};

const HEADER: &str = "shop,units,price,sales";

fn numbers(i: usize) -> [f64; 3] {
    [
        (i * 7 % 11) as f64,
        2.25 + (i * 5 % 13) as f64,
        100.5 + (i * 37 % 41) as f64,
    ]
}

fn rows(range: std::ops::Range<usize>) -> String {
    let row = |i: usize| {
        format!(
            "s{},{}\n",
            i / 10,
            numbers(i).map(|it| it.to_string()).join(",")
        )
    };
    range.map(row).collect()
}

/// The sums of these rows, over `divisor`.
fn total(label: &str, range: std::ops::Range<usize>, divisor: f64) -> String {
    let sums = [0, 1, 2].map(|col| range.clone().map(|i| numbers(i)[col]).sum::<f64>() / divisor);
    format!("{label},{:.2},{:.2},{:.2}\n", sums[0], sums[1], sums[2])
}

#[test]
fn totals_names_and_notes_are_not_rows() {
    let groups = |label: &dyn Fn(usize) -> String, from: usize, to: usize| {
        String::from_iter(
            (from..to)
                .map(|k| rows(10 * k..10 * k + 10) + &total(&label(k), 10 * k..10 * k + 10, 1.0)),
        )
    };
    let named = |k| format!("s{k} Total");
    let bodies = [
        rows(0..40) + &total("Total", 0..40, 1.0),
        rows(0..40)
            + ",,,\n"
            + &total("TOTAL:", 0..40, 1.0)
            + &total("Average", 0..40, 40.0)
            + ",,,\nBy the head office,,,\n",
        groups(&named, 0, 4) + &total("Grand Total", 0..40, 1.0),
        groups(&named, 0, 2)
            + &total("Total north", 0..20, 1.0)
            + &groups(&named, 2, 4)
            + &total("Total south", 20..40, 1.0)
            + &total("All", 0..40, 1.0),
        groups(&|_| "Yhteensä".into(), 0, 4) + &total("", 0..40, 1.0),
        rows(0..20) + HEADER + "\n" + &rows(20..40),
        rows(0..40) + "\nSource: head office, 2024\n",
        rows(0..40) + "\"Note: in euros\",,,\n(40 rows)\n",
    ];
    let clean = read(format!("{HEADER}\n{}", rows(0..40)));
    for body in bodies {
        assert_eq!(read(format!("{HEADER}\n{body}")), clean, "{body}");
    }
}

#[test]
fn a_level_named_total_and_numbers_that_double_are_rows() {
    let oil = csv("firm,year,price", 60, |i| {
        format!(
            "{},2020,{}.5",
            ["Shell", "BP", "Total", "Average"][i % 4],
            i * 7 % 23
        )
    });
    let doubling = csv("a,b,c", 30, |i| format!("{0},{0},{0}", 1_u64 << i));
    let knees =
        "surgery,sex,pain,y\nPartial,F,2,1\nTotal,M,2,1\nNone,M,1,1\nTotal,F,5,3\n".to_owned();
    let new = crate::support::predicted(
        &oil,
        &ColumnOptions::new(),
        "firm,year,price\nShell,2020,1.5\nBP,2020,2.25\nTotal,2020,3.75\n",
    );
    assert_eq!(new.unwrap().0.len(), 3);
    for (content, n_rows) in [(oil, 60), (doubling, 30), (knees, 4)] {
        assert_eq!(table(content).to_frame().unwrap().n_rows(), n_rows);
    }
}

#[test]
fn a_total_that_cannot_be_skipped_is_refused() {
    refused(
        format!("{HEADER}\n{}{}", total("Total", 0..40, 1.0), rows(0..40)),
        &["line 2", "totals"],
    );
    let pivot = String::from_iter(
        (0..4).map(|k| total("region", 10 * k..10 * k + 10, 1.0) + &rows(10 * k..10 * k + 10)),
    );
    refused(
        format!("{HEADER}\n{pivot}{}", total("Grand Total", 0..40, 1.0)),
        &["line 46", "totals"],
    );

    let with_sum = |col: usize| {
        (0..20)
            .map(move |i| numbers(i)[col])
            .chain([(0..20).map(|i| numbers(i)[col]).sum()])
    };
    let frame = Frame::builder()
        .numbers("price", with_sum(1))
        .numbers("sales", with_sum(2));
    let profile = Profile::new(
        &mut Table::from(frame.build().unwrap()),
        &ColumnOptions::new(),
    );
    assert!(message(&profile.unwrap().encoder().unwrap_err()).contains("row 21"));
}

#[test]
fn loggers_agencies_and_surveys_have_their_own_tops() {
    let body = |delimiter: &str| {
        csv("", 12, |i| {
            format!("2024-05-{:02},{i},{}.5", i + 1, i * 7 % 5)
        })[1..]
            .replace(',', delimiter)
    };
    let tops = [
        (
            "\"TOA5\",\"north\",\"CR1000\"\n\"time\",\"n\",\"y\"\n\"TS\",\"RN\",\"degC\"\n\"\",\"\",\"Avg\"\n",
            ",",
        ),
        (
            "# one two\n# three four\n#\ntime\tn\ty\n20d\t14n\t14n\n",
            "\t",
        ),
        (
            "time,n,y\nStart Date,How many?,How much?\n\"{\"\"ImportId\"\":\"\"t\"\"}\",\"{\"\"ImportId\"\":\"\"n\"\"}\",\"{\"\"ImportId\"\":\"\"y\"\"}\"\n",
            ",",
        ),
        (&("# a b\n".repeat(30) + "time;n;y\n"), ";"),
    ];
    for (top, delimiter) in tops {
        assert_eq!(
            read(top.to_owned() + &body(delimiter)),
            read("time,n,y\n".to_owned() + &body(",")),
            "{top}"
        );
    }
}

#[test]
fn stray_quotes_are_refused_and_a_text_of_several_lines_is_not() {
    refused(
        "a,item,b\n1,lamp,2\n3,\"big,4\n5,lamp,NA\n7,tv 42\",8\n",
        &["line 3", "line 5", "quote"],
    );
    assert_eq!(
        read("n,address\n1,\"12 Main St\nSalem, OR\"\n2,x\n"),
        "n|address / 1 [12 Main St\nSalem, OR] / 2 [x]"
    );
}
