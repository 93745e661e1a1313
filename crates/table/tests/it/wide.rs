//! Inputs that are never expanded: sparse numbers and free text.

use ferrelm_table::{Cell, ColumnOptions, Frame, Kind, Role, limits, records::Field};

use crate::support::{csv, profile, records, refused, table};

const N_COLS: usize = 1_500;

/// The ascending entries of a row. The first column is never zero.
fn entries(row: usize) -> Vec<(usize, f64)> {
    let cols = (0..N_COLS).filter(|col| {
        *col == 0 || (col * 7 + row * 13).is_multiple_of(100) || (*col, row) == (N_COLS - 1, 0)
    });
    cols.map(|col| (col, ((col + row) % 5) as f64 + 0.5))
        .collect()
}

#[test]
fn sparse_rows_are_the_same_from_every_format_and_expand_to_the_matrix() {
    let n_rows = 120;
    let dense = |row: usize| {
        let mut values = vec![0.0; N_COLS];
        entries(row)
            .iter()
            .for_each(|&(col, value)| values[col] = value);
        values
    };
    let pairs = |row, mark: &str, between: &str| {
        entries(row)
            .iter()
            .map(|(col, value)| format!("{}{mark}{value}", col + 1))
            .collect::<Vec<_>>()
            .join(between)
    };
    let libsvm = csv("# rows", n_rows, |i| format!("{i} {}", pairs(i, ":", " ")));
    let attributes = csv("@relation r", N_COLS + 1, |col| {
        format!("@attribute a{col} real")
    });
    let arff = attributes
        + &csv("@data", n_rows, |i| {
            format!("{{0 {i}, {}}}", pairs(i, " ", ", "))
        });
    let text = csv("", n_rows, |i| {
        dense(i)
            .iter()
            .fold(i.to_string(), |line, value| format!("{line},{value}"))
    });
    let (mut starts, mut cells) = (vec![0], Vec::new());
    for row in 0..n_rows {
        cells.extend(entries(row).iter().map(|&(col, value)| (col as u32, value)));
        starts.push(cells.len());
    }
    let (indices, values) = cells.into_iter().unzip();
    let frame = Frame::builder()
        .numbers("", (0..n_rows).map(|i| i as f64))
        .sparse(N_COLS, starts, indices, values);

    let options = ColumnOptions::new().targets(["1"]).compact(true);
    let (encoder, expected) = records(&mut table(&libsvm), &options);
    assert_eq!(
        (encoder.schema().n_values(), encoder.schema().n_sparse()),
        (1, N_COLS - 1)
    );
    assert_eq!(
        encoder.schema().expand(&expected).into_vec(),
        (0..n_rows).flat_map(dense).collect::<Vec<_>>()
    );
    for mut other in [table(arff), table(text), frame.build().unwrap().into()] {
        assert_eq!(records(&mut other, &options).1, expected);
    }
    let (plain, all) = records(&mut table(libsvm), &options.compact(false));
    assert_eq!(
        (plain.schema().n_sparse(), all.values),
        (0, encoder.schema().expand(&expected))
    );
}

#[test]
fn a_narrow_sparse_file_stays_plain_numbers() {
    let text = csv("# rows", 200, |i| format!("{i} {}:1", 1 + i % 100));
    let (encoder, _) = records(&mut table(text), &ColumnOptions::new().compact(true));
    assert_eq!(
        (encoder.schema().n_values(), encoder.schema().n_sparse()),
        (100, 0)
    );
}

#[test]
fn sparse_parts_that_do_not_fit_are_refused() {
    for (starts, indices) in [
        ([0, 2], [1, 0]),
        ([0, 2], [0, 3]),
        ([0, 3], [0, 1]),
        ([2, 0], [0, 1]),
    ] {
        let frame = Frame::builder().sparse(3, starts.into(), indices.into(), vec![1.0, 2.0]);
        assert!(frame.build().unwrap_err().to_string().contains("row 1"));
    }
}

#[test]
fn the_largest_libsvm_index_is_the_stated_one() {
    let rows = |index| format!("1 1:1\n2 {index}:1\n");
    assert_eq!(
        table(rows(limits::COLUMNS)).header().n_cols(),
        limits::COLUMNS + 1
    );
    refused(rows(limits::COLUMNS + 1), &["line 2", "limit"]);
}

fn reviews() -> String {
    csv("review,x,y", 30, |i| {
        format!(
            "\"{}, visit no{i} 好吃\",{},{}",
            ["Not good", "GOOD, good"][i % 2],
            i % 7,
            i % 2
        )
    })
}

#[test]
fn free_text_becomes_the_counts_of_its_words_and_pairs() {
    let (encoder, all) = records(&mut table(reviews()), &ColumnOptions::new().compact(true));
    let terms = [
        "good",
        "good good",
        "good visit",
        "not",
        "not good",
        "visit",
        "吃",
        "好",
        "好 吃",
    ];
    assert_eq!(encoder.columns()[0].terms(), terms);
    assert_eq!(encoder.schema().fields()[0], Field::Words { terms: 9 });
    assert_eq!(
        all.sparse.row(1)[..4],
        [(0, 2.0), (1, 1.0), (2, 1.0), (5, 1.0)]
    );
    let row = |review| {
        encoder
            .encode_row([("review", review), ("x", Cell::Number(3.0))])
            .unwrap()
    };
    assert_eq!(
        row("never seen; NOT... good".into()),
        [1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 3.0]
    );
    assert_eq!(row(Cell::Missing)[..9], [0.0; 9]);
    let saved = serde_json::to_string(&encoder).unwrap();
    assert_eq!(
        serde_json::from_str::<ferrelm_table::Encoder>(&saved).unwrap(),
        encoder
    );
}

#[test]
fn a_learner_that_expands_its_inputs_gets_text_only_on_request() {
    let first = |options| profile(reviews(), &options).unwrap().columns()[0].clone();
    let (left, asked) = (
        first(ColumnOptions::new()),
        first(ColumnOptions::new().text(["review"])),
    );
    assert_eq!((left.kind(), left.role()), (Kind::Text, Role::Unused));
    assert_eq!((asked.role(), asked.n_inputs()), (Role::Input, 9));
}

#[test]
fn common_terms_outlast_a_flood_of_rare_ones() {
    let text = csv("t,y", 6_000, |i| {
        (0..40).fold("very good".into(), |text: String, j| {
            format!("{text} w{i}x{j}")
        }) + &format!(",{}", i % 2)
    });
    let profile = profile(text, &ColumnOptions::new().compact(true)).unwrap();
    assert_eq!(profile.columns()[0].terms(), ["good", "very", "very good"]);
}
