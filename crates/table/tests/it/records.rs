//! The compact form, and the columns that are not inputs.

use ferrelm_table::{
    Cell, ColumnOptions, Frame, Kind, Role, group_hash,
    records::{Field, UNSEEN},
};

use crate::support::{csv, frame, message, profile, records, table, thrice};

const CLAIMS: &str = "age,car,claims,day,who,years\n30,van,0,13/01/1970,007,1\n,bus,2,02/01/1970,7,0.5\n\
    50,van,,01/01/1970,8,1\n40,van,1,01/02/1970,7.0,2\n";

fn roles() -> ColumnOptions {
    ColumnOptions::new()
        .group("who")
        .time("day")
        .exposure("years")
}

#[test]
fn records_hold_a_value_for_each_column_and_each_role() {
    let (encoder, all) = records(&mut table(thrice(CLAIMS)), &roles());
    let all = all.select(&[0, 1, 2]);
    let found: Vec<_> = encoder
        .columns()
        .iter()
        .map(|column| column.role())
        .collect();
    let (input, target) = (Role::Input, Role::Target);
    assert_eq!(
        found,
        [input, input, target, input, Role::Group, Role::Exposure]
    );
    assert_eq!(
        format!("{:?}", all.values.as_slice()),
        "[30.0, 1.0, 12.0, NaN, 0.0, 1.0, 40.0, 1.0, 31.0]"
    );
    assert_eq!(all.targets.as_slice(), [0.0, 2.0, 1.0]);
    assert_eq!(
        (all.times, all.exposures),
        (vec![12.0, 1.0, 31.0], vec![1.0, 0.5, 2.0])
    );
    assert_eq!(all.groups, ["007", "7", "7"].map(group_hash));
    assert_ne!(all.groups[0], all.groups[1]);
}

#[test]
fn prediction_needs_the_exposure_and_not_the_group() {
    let (encoder, _) = records(&mut table(thrice(CLAIMS)), &roles());
    let rows = frame("age,car,day,years\n20,cab,1970-01-03,4\n");
    let found = encoder
        .bind(rows.header())
        .unwrap()
        .records(&rows, 0..1)
        .unwrap();
    assert_eq!(found.values.as_slice(), [20.0, UNSEEN, 2.0]);
    assert_eq!(found.exposures, [4.0]);
    let named = [
        ("age", Cell::Number(20.0)),
        ("car", "cab".into()),
        ("day", "1970-01-03".into()),
        ("years", "4".into()),
    ];
    assert_eq!(encoder.record(named, None).unwrap(), found);
    assert!(encoder.record(named[..3].to_vec(), None).is_err());
    let rows = frame("age,car,day\n20,van,1970-01-03\n");
    let error = encoder
        .bind(rows.header())
        .unwrap()
        .records(&rows, 0..1)
        .unwrap_err();
    assert!(message(&error).contains("no column \"years\""));
}

#[test]
fn a_cell_that_cannot_serve_its_role_is_named() {
    for (from, to, parts) in [
        ("02/01/1970", "", ["line 3", "\"day\"", "time is missing"]),
        (
            "02/01/1970",
            "soon",
            ["line 3", "\"day\"", "neither a number nor a date"],
        ),
        (",7,", ",,", ["line 3", "\"who\"", "group is missing"]),
        ("0.5", "0", ["line 3", "\"years\"", "above zero"]),
        ("0.5", "NA", ["line 3", "\"years\"", "exposure is missing"]),
        ("bus,2", "bus,-2", ["line 3", "\"claims\"", "negative"]),
    ] {
        let error = profile(CLAIMS.replace(from, to), &roles())
            .unwrap()
            .encoder()
            .unwrap_err();
        assert!(
            parts.iter().all(|part| message(&error).contains(part)),
            "{error}"
        );
    }
    for weight in ["1e300", "-1", ""] {
        let options = ColumnOptions::new().weight("years").targets(["claims"]);
        let error = profile(CLAIMS.replace("0.5", weight), &options)
            .unwrap()
            .encoder()
            .unwrap_err();
        assert!(
            error
                .to_string()
                .contains("line 3, column \"years\": a weight")
        );
    }
}

#[test]
fn a_counter_that_is_the_time_stays_an_input_unless_it_is_ignored() {
    let text = csv("x,y,t", 30, |i| format!("{}.5,{},{i}", i % 7, i % 2));
    let (encoder, all) = records(&mut table(&text), &ColumnOptions::new().time("t"));
    assert_eq!(encoder.input_names(), ["x", "t"]);
    let (encoder, ignored) = records(
        &mut table(&text),
        &ColumnOptions::new().time("t").ignore(["t"]),
    );
    assert_eq!(encoder.input_names(), ["x"]);
    assert_eq!((ignored.times[29], ignored.times), (29.0, all.times));
}

#[test]
fn a_group_is_the_same_from_a_file_and_a_frame() {
    let options = ColumnOptions::new().group("g");
    let of_file = records(
        &mut table("g,x,y\n1.0,1,1\n2.50,3,2\n10000000000000000,2,4\n"),
        &options,
    );
    let frame = Frame::builder()
        .numbers("g", [1.0, 2.5, 1e16])
        .numbers("x", [1.0, 3.0, 2.0])
        .numbers("y", [1.0, 2.0, 4.0]);
    assert_eq!(
        records(&mut frame.build().unwrap().into(), &options).1,
        of_file.1
    );
    assert_eq!(
        group_hash("2024-01-31 10:00:00"),
        group_hash("2024-01-31T10:00")
    );
    assert_ne!(
        group_hash("9007199254740992"),
        group_hash("9007199254740993")
    );
}

#[test]
fn thousands_of_repeated_levels_are_a_category() {
    let text = csv("shop,name,y", 45_000, |i| {
        format!("s{},n{i},{}", i % 15_000, i % 2)
    });
    let (encoder, _) = records(&mut table(&text), &ColumnOptions::new().compact(true));
    let category = |levels, other| {
        [Field::Category {
            levels,
            other,
            flag: false,
        }]
    };
    assert_eq!(encoder.schema().fields(), category(15_000, false));
    assert_eq!(encoder.columns()[1].kind(), Kind::Identifier);
    let (encoder, _) = records(&mut table(&text), &ColumnOptions::new());
    assert_eq!(encoder.schema().fields(), category(100, true));
}

#[test]
fn a_filter_streams_some_rows_of_a_file() {
    let mut file = table(csv("x,y", 50_000, |i| format!("{}.5,{i}.5", i % 9))).cache(0);
    file.keep_rows(Some((0..50_000).map(|i| i % 3 == 1).collect()));
    let expected: Vec<f64> = (1..50_000).step_by(3).map(|i| f64::from(i) + 0.5).collect();
    assert_eq!(
        records(&mut file, &ColumnOptions::new())
            .1
            .targets
            .as_slice(),
        expected
    );
    file.keep_rows(None);
    assert_eq!(file.to_frame().unwrap().n_rows(), 50_000);
    let (encoder, _) = records(&mut table(CLAIMS), &roles());
    assert_eq!(
        encoder.positions_with_target(&mut table(CLAIMS)).unwrap(),
        [0, 1, 3]
    );
}
