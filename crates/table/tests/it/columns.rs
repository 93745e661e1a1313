use ferrelm_table::{
    Column, ColumnOptions, DateOrder, Error, Kind, Profile, ReadOptions, Role, Task,
};

use crate::support::{csv, open, profile, refused};

/// A table with `cell` in its first column, then a number and a label.
fn around(name: &str, cell: impl Fn(usize) -> String) -> String {
    csv(&format!("{name},x,y"), 60, |i| {
        format!("{},{}.5,{}", cell(i), i * 7 % 13, ["a", "b"][i % 2])
    })
}

fn first(name: &str, cell: impl Fn(usize) -> String) -> Column {
    profile(around(name, cell), &ColumnOptions::new())
        .unwrap()
        .columns()[0]
        .clone()
}

#[test]
fn columns_are_recognised() {
    let shuffled = |i: usize| (i * 37 % 61 + 1000).to_string();
    for (column, kind, role) in [
        (
            first("n", |i| (i + 1).to_string()),
            Kind::Index,
            Role::Unused,
        ),
        (first("", shuffled), Kind::Index, Role::Unused),
        (
            first("PassengerId", shuffled),
            Kind::Identifier,
            Role::Unused,
        ),
        (first("paid", shuffled), Kind::Number, Role::Input),
        (
            first("year", |i| (1960 + i).to_string()),
            Kind::Number,
            Role::Input,
        ),
        (
            first("store_id", |i| (i % 3).to_string()),
            Kind::Number,
            Role::Input,
        ),
        (
            first("code", |i| format!("K{i}")),
            Kind::Identifier,
            Role::Unused,
        ),
        (
            first("remark", |i| format!("seen on visit number {i}")),
            Kind::Text,
            Role::Unused,
        ),
        (first("k", |_| "7".into()), Kind::Constant, Role::Unused),
        (first("e", |_| "NA".into()), Kind::Empty, Role::Unused),
        (
            first("sign", |i| ["+", "-", "None"][i % 3].into()),
            Kind::Category,
            Role::Input,
        ),
        (
            first("day", |i| format!("2024-03-{:02}", i % 28 + 1)),
            Kind::Date,
            Role::Input,
        ),
    ] {
        assert_eq!((column.kind(), column.role()), (kind, role), "{column:?}");
    }
    assert_eq!(
        first("doors", |i| ["2", "4", "more"][i % 3].into()).levels(),
        ["2", "4", "more"]
    );
    assert_eq!(
        first("v", |i| if i % 4 == 0 {
            "-".into()
        } else {
            format!("{i}.5")
        })
        .n_missing(),
        15
    );
}

#[test]
fn a_counter_is_kept_if_it_is_the_only_input_or_is_asked_for() {
    let alone = profile(
        csv("t,y", 30, |i| format!("{i},{}.5", i * i)),
        &ColumnOptions::new(),
    );
    let asked = profile(
        around("t", |i| i.to_string()),
        &ColumnOptions::new().numeric(["t"]),
    );
    for profile in [alone, asked] {
        assert_eq!(profile.unwrap().columns()[0].role(), Role::Input);
    }
}

#[test]
fn a_stray_word_is_an_error_with_its_line() {
    for (at, word, cause) in [(40, "12..5", "not a number"), (0, "oops", "not a number")] {
        let table = around("price", |i| {
            if i == at {
                word.into()
            } else {
                format!("{i}.25")
            }
        });
        refused(
            &table,
            &[&format!("line {}, column \"price\"", at + 2), word, cause],
        );
        assert!(
            profile(&table, &ColumnOptions::new().ignore(["price"]))
                .unwrap()
                .encoder()
                .is_ok()
        );
        assert!(
            profile(&table, &ColumnOptions::new().categorical(["1"]))
                .unwrap()
                .encoder()
                .is_ok()
        );
    }
    refused(
        csv("oops,2,a", 20, |i| format!("{i}.5,{},a", i % 3)),
        &["line 1", "--header yes"],
    );
    refused(
        csv("x,y", 40, |i| {
            format!(
                "{i}.5,{}",
                if i == 9 {
                    "?!".into()
                } else {
                    (i % 3).to_string()
                }
            )
        }),
        &["line 11", "--task classify"],
    );
    refused(
        around("mass", |i| {
            format!("{i}.5 {}", if i == 1 { "g" } else { "kg" })
        }),
        &["line 3", "unit"],
    );
    refused(
        around("day", |i| {
            format!("2024-02-{}", if i == 5 { 31 } else { 10 + i % 9 })
        }),
        &["line 7", "not a date"],
    );
}

#[test]
fn every_way_to_write_a_date_gives_the_same_inputs() {
    let inputs = |spell: &dyn Fn(usize) -> String, options: &ReadOptions| {
        let mut table = open(
            around("day", |i| format!("\"{}\"", spell(i % 28 + 1))),
            options,
        )
        .unwrap();
        let encoder = Profile::new(&mut table, &ColumnOptions::new())
            .unwrap()
            .encoder()
            .unwrap();
        encoder
            .encode_row([("day", spell(2).as_str()), ("x", "0")])
            .unwrap()
    };
    let options = ReadOptions::new();
    let iso = inputs(&|d| format!("2024-03-{d:02}"), &options);
    // 2 March 2024 is 54 years, 13 of them leap years, and 61 days after the start of 1970.
    assert_eq!(iso[0], f64::from(54 * 365 + 13 + 61));
    for pattern in [
        "D/03/2024",
        "3/D/24",
        "D.3.2024",
        "2024/3/D",
        "D Mar 2024",
        "March D, 2024",
        "D-Mar-24",
        "2024-03-DT01:00:00+01:00",
        "3/D/2024 12:00 AM",
    ] {
        assert_eq!(
            inputs(&|d| pattern.replace('D', &d.to_string()), &options),
            iso,
            "{pattern}"
        );
    }
    let ambiguous = |d: usize| format!("{:02}/03/2024", d % 12);
    refused(
        around("day", |i| ambiguous(i % 9 + 1)),
        &["line 2", "--date-order"],
    );
    assert_eq!(
        inputs(
            &|d| ambiguous(d % 9 + 12 * 9).replace("00/", "01/"),
            &options.date_order(DateOrder::Dmy)
        ),
        iso
    );
}

#[test]
fn months_and_times_of_day_are_dates_only_if_every_cell_is_one() {
    let elapsed = |cell: fn(usize) -> String, text: &str| {
        let encoder = profile(around("t", cell), &ColumnOptions::new())
            .unwrap()
            .encoder()
            .unwrap();
        encoder.encode_row([("t", text), ("x", "0")]).unwrap()[0]
    };
    assert_eq!(
        elapsed(|i| format!("20{:02}-{:02}", i % 20, i % 12 + 1), "Feb 1970"),
        31.0
    );
    assert_eq!(
        elapsed(|i| format!("{}:{:02}", i % 24, i % 60), "6:00 PM"),
        0.75
    );
    let seasons = first("t", |i| format!("20{:02}-{:02}", i % 13, i % 13 + 1));
    assert_eq!(seasons.kind(), Kind::Category);
}

#[test]
fn a_mistyped_name_gets_the_nearest() {
    let error = profile("tenure,y\n1,2\n", &ColumnOptions::new().targets(["tenrue"])).unwrap_err();
    assert!(
        error
            .help()
            .unwrap()
            .starts_with("the nearest name is \"tenure\"")
    );
}

#[test]
fn levels_are_capped() {
    let table = around("c", |i| format!("L{}", if i < 40 { i % 2 } else { i / 4 }));
    let encoder = profile(table, &ColumnOptions::new().max_levels(2))
        .unwrap()
        .encoder()
        .unwrap();
    assert_eq!(encoder.input_names(), ["c=L0", "c=L1", "c (other)", "x"]);
}

#[test]
fn a_target_is_classes_or_numbers() {
    let with = |label: &dyn Fn(usize) -> String, options: &ColumnOptions| {
        profile(csv("x,y", 60, |i| format!("{i}.5,{}", label(i))), options).unwrap()
    };
    let options = ColumnOptions::new();
    let few = with(&|i| ["10", "+2", "-1", "007", "NA"][i % 5].into(), &options);
    assert_eq!(few.encoder().unwrap().labels(), ["-1", "+2", "007", "10"]);
    assert_eq!((few.n_rows(), few.n_dropped()), (48, 12));
    assert!(few.notes()[0].to_string().contains("--task regress"));
    assert_eq!(
        with(&|i| ["-", "+"][i % 2].into(), &options)
            .encoder()
            .unwrap()
            .labels(),
        ["+", "-"]
    );
    assert_eq!(
        with(&|i| (i * 3).to_string(), &options).task(),
        Some(Task::Regress)
    );
    assert_eq!(
        with(&|i| (i % 3).to_string(), &options.task(Task::Regress)).task(),
        Some(Task::Regress)
    );
}

#[test]
fn unfit_targets_are_refused() {
    refused("x,y\n1,a\n2,a\n", &["only one class"]);
    refused("x,y\n1,\n2,NA\n", &["missing in every row"]);
    refused("y\na\nb\na\n", &["one column"]);
    refused(
        csv("x,y", 300, |i| format!("1.{i},user{i}")),
        &["300 different values", "--target"],
    );
    let many = csv("x,y", 100_000, |i| format!("1,{i}.5"));
    assert!(matches!(
        profile(many, &ColumnOptions::new().task(Task::Classify)),
        Err(Error::Limit { .. })
    ));
    let unknown = profile("x,y\n1,2\n", &ColumnOptions::new().targets(["z"])).unwrap_err();
    assert_eq!(unknown.help(), Some("the columns are \"x\", \"y\""));
}

#[test]
fn an_encoder_keeps_no_level_of_under_three_rows_and_no_extreme_value() {
    let name = |i: usize| {
        ["Rare", "Twice", "Twice", "Three", "Three", "Three"]
            .get(i)
            .unwrap_or(&"Many")
    };
    let table = csv("name,pay,y", 30, |i| {
        format!("{},{}.5,{}.5", name(i), 1000 + i * i, i % 7)
    });
    let described = profile(table, &ColumnOptions::new()).unwrap();
    assert_eq!(described.columns()[1].reason(), "from 1000.5 to 1841.5");
    let encoder = described.encoder().unwrap();
    assert_eq!(encoder.columns()[0].levels(), ["Many", "Three"]);
    let saved = serde_json::to_string(&encoder).unwrap();
    assert!(
        ["Rare", "Twice", "1000.5", "1841.5"]
            .iter()
            .all(|cell| !saved.contains(cell))
    );
}
