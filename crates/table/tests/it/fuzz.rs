//! Seeded property tests. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn them into a longer search.

use std::ops::ControlFlow;

use ferrelm_table::records::RecordSource;
use ferrelm_table::{Cell, ColumnOptions, CsvWriter, Profile, ReadOptions};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{
    sparse::{ARFF, LIBSVM},
    support::{csv, open},
};

fn config() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random {
        RngSeed::Fixed(1)
    } else {
        config.rng_seed
    };
    ProptestConfig {
        rng_seed,
        failure_persistence: None,
        ..config
    }
}

const PIECES: &[&str] = &[
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    "\r\n",
    "\"",
    "\"\"",
    "'",
    "\\",
    "%",
    "#",
    "# ",
    "{",
    "}",
    ":",
    "(",
    ")",
    "-",
    ".",
    "/",
    "0",
    "1",
    "12",
    "1e308",
    "-1e308",
    "4294967296",
    "a",
    "é",
    "€",
    "\u{a0}",
    "\u{feff}",
    "\0",
    "NA",
    "?",
    "inf",
    "Total",
    "2024-01-31",
    "1/2/24",
    "T12:30",
    "+01",
    "sep=",
    "@data\n",
    "@attribute ",
];

fn samples() -> Vec<Vec<u8>> {
    let messy = csv("Title\n\nid;day;v;c;y", 12, |i| {
        format!("{i};{}/1/2024 1:00;{i},5;\"c;{}\";{}", i + 10, i % 3, i % 2)
    });
    let aligned = csv("0.5  2 a", 12, |i| {
        format!(" {i}.5  {} {}", i % 5, ["a", "b"][i % 2])
    });
    let samples = [ARFF, LIBSVM, &messy, &aligned]
        .map(|text| text.as_bytes().to_vec())
        .into_iter();
    #[cfg(all(feature = "npy", feature = "parquet"))]
    let samples = samples.chain(
        [
            "f8.npy",
            "fortran-big-f4.npy",
            "records.npy",
            "snappy.parquet",
        ]
        .map(crate::support::file),
    );
    samples.collect()
}

/// Takes `bytes` as far towards training as they go. A table that is accepted must then encode.
fn exercise(bytes: &[u8]) {
    let Ok(mut table) = open(bytes, &ReadOptions::new()) else {
        return;
    };
    let Ok(profile) = Profile::new(&mut table, &ColumnOptions::new()) else {
        return;
    };
    let Ok(encoder) = profile.encoder() else {
        return;
    };
    let mut n_rows = 0;
    let mut rows = encoder.records(&mut table, profile.n_rows()).unwrap();
    rows.read(&mut |block| {
        n_rows += block.n_rows();
        ControlFlow::Continue(())
    })
    .unwrap_or_else(|error| panic!("{error}: {:?}", String::from_utf8_lossy(bytes)));
    assert_eq!(n_rows, profile.n_rows());
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_is_read_or_refused(pieces in vec(select(PIECES), 0..60)) {
        exercise(pieces.concat().as_bytes());
    }

    #[test]
    fn a_damaged_file_is_read_or_refused(mut bytes in select(samples()), edits in vec((any::<Index>(), 0..4, select(PIECES), any::<u8>()), 1..5)) {
        for (at, edit, piece, byte) in edits {
            let at = at.index(bytes.len());
            match edit {
                0 => bytes[at] = byte,
                1 => bytes[at] = piece.as_bytes()[0],
                2 => drop(bytes.splice(at..at, piece.bytes())),
                _ => drop(bytes.splice(at..bytes.len().min(at + usize::from(byte % 16)), piece.bytes())),
            }
        }
        exercise(&bytes);
    }

    #[test]
    fn what_is_written_reads_back_exactly(rows in vec((any::<u64>(), vec(select(PIECES), 0..6)), 1..12)) {
        let finite = |bits: u64| Some(f64::from_bits(bits)).filter(|number| number.is_finite()).unwrap_or(0.1);
        let rows: Vec<_> = rows.iter().map(|(bits, pieces)| (finite(*bits), format!("[{}]", pieces.concat()))).collect();
        let mut bytes = b"number,text\n".to_vec();
        let mut csv = CsvWriter::new(&mut bytes);
        for (number, text) in &rows {
            csv.number(*number).and(csv.text(text)).and(csv.end_row()).unwrap();
        }
        drop(csv);
        let frame = open(bytes, &ReadOptions::new()).unwrap().to_frame().unwrap();
        prop_assert_eq!(frame.n_rows(), rows.len());
        for (row, (number, text)) in rows.iter().enumerate() {
            prop_assert_eq!((frame.cell(row, 0), frame.cell(row, 1)), (Cell::Number(*number), Cell::Text(text)));
        }
    }
}
