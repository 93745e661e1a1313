use std::ops::ControlFlow;

use ferrelm_table::records::RecordSource;
use ferrelm_table::{Cell, ColumnOptions, Encoder, Error, Frame, Profile, ReadOptions, Table};

use crate::support::{csv, frame, message, open, profile, thrice};

const TRAINING: &str = "age,city,w,y\n10,Oslo,1,b\n,Zürich,2,a\n20,Oslo,0.5,a\n99,Rome,1,\n";

fn encoder() -> Encoder {
    profile(thrice(TRAINING), &ColumnOptions::new().weight("w"))
        .unwrap()
        .encoder()
        .unwrap()
}

fn encode(content: &str) -> Result<(Vec<f64>, Vec<String>), Error> {
    let (encoder, frame) = (encoder(), frame(content));
    let mut binding = encoder.bind(frame.header())?;
    Ok((
        encoder
            .schema()
            .expand(&binding.records(&frame, 0..frame.n_rows())?)
            .into_vec(),
        binding.notes().iter().map(ToString::to_string).collect(),
    ))
}

/// The inputs, targets and weights of each block.
fn blocks(encoder: &Encoder, table: &mut Table, n_rows: usize) -> Vec<[Vec<f64>; 3]> {
    let mut blocks = Vec::new();
    let mut rows = encoder.records(table, n_rows).unwrap();
    rows.read(&mut |block| {
        blocks.push([
            encoder.schema().expand(block).into_vec(),
            block.targets.as_slice().into(),
            block.weights.clone(),
        ]);
        ControlFlow::Continue(())
    })
    .unwrap();
    blocks
}

#[test]
fn rows_become_inputs_targets_and_weights() {
    let x = vec![
        10.0, 0.0, 1.0, 0.0, 15.0, 1.0, 0.0, 1.0, 20.0, 0.0, 1.0, 0.0,
    ];
    let expected = [x, vec![1.0, 0.0, 0.0], vec![1.0, 2.0, 0.5]];
    assert_eq!(
        blocks(
            &encoder(),
            &mut open(TRAINING, &ReadOptions::new()).unwrap(),
            3
        ),
        [expected]
    );
}

#[test]
fn a_frame_from_columns_is_treated_as_its_file_is() {
    let frame = Frame::builder()
        .numbers("age", [10.0, f64::NAN, 20.0, 99.0])
        .texts("city", ["Oslo", "Zürich", "Oslo", "Rome"].map(Some))
        .numbers("w", [1.0, 2.0, 0.5, 1.0])
        .texts("y", [Some("b"), Some("a"), Some("a"), None])
        .build();
    let profile = Profile::new(
        &mut frame.unwrap().select_rows((0..12).map(|i| i % 4)).into(),
        &ColumnOptions::new().weight("w"),
    )
    .unwrap();
    assert_eq!(profile.encoder().unwrap(), encoder());
}

#[test]
fn blocks_do_not_depend_on_the_file_or_the_cache() {
    let text = csv("x,y", 40_000, |i| format!("{}.25,{}", i % 101, i % 3));
    let encoder = profile(&text, &ColumnOptions::new())
        .unwrap()
        .encoder()
        .unwrap();
    let cached = blocks(&encoder, &mut frame(&text).into(), 40_000);
    let padded = text.replace(',', "  ;  ");
    assert!(
        cached.len() > 1
            && cached
                == blocks(
                    &encoder,
                    &mut open(padded, &ReadOptions::new()).unwrap().cache(0),
                    40_000
                )
    );
}

#[test]
fn columns_are_matched_by_name() {
    let expected = (vec![30.0, 0.0, 0.0, 1.0], vec![]);
    for content in [
        "age,city\n30,Zürich\n",
        "extra,City , AGE\n1,zürich,30\n",
        "age,city\n30,Zu\u{308}rich\n",
    ] {
        assert_eq!(encode(content).unwrap(), expected, "{content}");
    }
    assert_eq!(encode("30,Zürich\n").unwrap().0, expected.0);
    assert_eq!(
        encoder()
            .encode_row([("city", "Zürich"), ("age", "30")])
            .unwrap(),
        expected.0
    );
    assert!(message(&encode("age,town\n30,Oslo\n").unwrap_err()).contains("no column \"city\""));
    assert!(
        message(&encoder().encode_row([("age", 30.0)]).unwrap_err()).contains("no column \"city\"")
    );
    let age = |age| encoder().encode_row([("age", Cell::Number(age)), ("city", Cell::Missing)]);
    assert!(age(f64::INFINITY).unwrap()[0].is_finite() && age(f64::NAN).is_err());
}

#[test]
fn unseen_categories_get_one_note() {
    let (x, notes) = encode("age,city\n1,Lima\n2,Bern\n").unwrap();
    assert_eq!(x, [1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0]);
    assert!(
        matches!(notes.as_slice(), [note] if note.contains("2 cells in \"city\"") && note.contains("Lima"))
    );
}

#[test]
fn a_survey_finds_new_classes() {
    let mut table = open(
        "age,city,w,y\n1,Oslo,1,d\n1,Oslo,1,a\n1,Oslo,1,c\n1,Oslo,1,?\n",
        &ReadOptions::new(),
    )
    .unwrap();
    let survey = encoder().survey(&mut table).unwrap();
    assert_eq!((survey.n_rows(), survey.n_dropped()), (3, 1));
    assert_eq!(survey.new_labels(), ["c", "d"]);
}

#[test]
fn deserialising_validates() {
    let json = serde_json::to_string(&encoder()).unwrap();
    assert_eq!(serde_json::from_str::<Encoder>(&json).unwrap(), encoder());
    for (from, to) in [
        ("\"targets\":[3]", "\"targets\":[9]"),
        ("[\"a\",\"b\"]", "[\"a\",\"a\"]"),
        ("\"weight\"", "\"input\""),
        ("\"classify\"", "\"regress\""),
    ] {
        assert!(
            json.contains(from)
                && serde_json::from_str::<Encoder>(&json.replace(from, to)).is_err(),
            "{to}"
        );
    }
}
