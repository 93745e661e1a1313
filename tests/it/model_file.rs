//! A model file that lies, and has a right checksum, is refused or harmless.
//!
//! `FERRELM_FUZZ_CASES` turns the random tests into a longer search.

use std::panic::catch_unwind;

use ferrelm::{
    Model, ModelFile,
    csvd::{CrossSvd, Method, rules::Rule},
    learn::{Effort, Family, Params, Parts, Preset},
    svd::{Missing, Pairing, Pairs, SvdModel},
    table::{Input, ReadOptions},
};
use rand::{RngExt, seq::IndexedRandom};
use rmpv::Value;

use crate::support::{csv, drawn, fast, fit, normal, rng, rows};

const HEADER_BYTES: usize = 24;

fn table(classes: bool) -> Input {
    let row = |a: f64, b: f64| {
        let y = if classes {
            (a > b).to_string()
        } else {
            (a * b).to_string()
        };
        format!(
            "{a},{},{},2024-01-{:02},{y}",
            if a > 0.8 {
                String::new()
            } else {
                b.to_string()
            },
            b > 0.0,
            (15.0 + 9.0 * a) as u8
        )
    };
    csv("a,b,c,day,y", &rows(1, 40, row))
}

/// The file of each sort of model, and a table for it.
fn samples() -> Vec<(Vec<u8>, Input)> {
    let small = Params::new().neurons(3).resumable(true);
    let sorts = [
        (small.clone().learners(2), true),
        (small.clone().model(Family::Elm).reduce(1), false),
        (small.learners(2).preset(Preset::Paper), false),
        (
            Params::new()
                .effort(Effort::Fast)
                .learners(2)
                .neurons(3)
                .parts(Parts::Both),
            false,
        ),
    ];
    sorts
        .into_iter()
        .map(|(params, classes)| {
            (
                fit(params, table(classes)).to_bytes().unwrap(),
                table(classes),
            )
        })
        .chain(
            [
                Method::Exact,
                Method::Track,
                Method::PerSample(Rule::Kaiser),
            ]
            .map(|method| {
                let pairing = Pairing::new()
                    .x(["a", "b"])
                    .y(["y"])
                    .lag(1)
                    .missing(Missing::Drop);
                let pairs =
                    Pairs::open(&table(false), None, &ReadOptions::new(), &pairing).unwrap();
                let state = pairs.start(CrossSvd::params().method(method)).unwrap();
                (
                    finish(pairs, state).unwrap().to_bytes().unwrap(),
                    table(false),
                )
            }),
        )
        .collect()
}

fn finish(mut pairs: Pairs, mut state: CrossSvd) -> Option<SvdModel> {
    while let Some((x, y)) = pairs.next_batch(usize::MAX).ok()? {
        state.update(&x, &y).ok()?;
    }
    pairs.model(state).ok()
}

fn body(file: &[u8]) -> &[u8] {
    &file[HEADER_BYTES..file.len() - 4]
}

/// The file of docs/model-file.md around `body`, of the same kind as `like`.
fn sealed(body: &[u8], like: &[u8]) -> Vec<u8> {
    let mut file = [
        b"\x89FERRELM\x03\0\0\0",
        &like[12..16],
        &(body.len() as u64).to_le_bytes()[..],
        body,
    ]
    .concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    file
}

/// Loads `bytes` and uses the model in every way. Returns whether that went without a panic.
fn is_harmless(bytes: &[u8], table: &Input) -> bool {
    let exercise = || {
        let file = ModelFile::read("m", bytes).unwrap();
        if let Ok(model) = SvdModel::try_from(&file) {
            let pairs = Pairs::resume(&model, table, None, &ReadOptions::new(), &Pairing::new());
            let _ = pairs.map(|pairs| finish(pairs, model.state().clone()));
        }
        let Ok(model) = Model::try_from(&file) else {
            return;
        };
        let _ = (
            model.evaluate(table.clone()),
            model.importances().count(),
            model.predictor().half_widths(0.5),
        );
        let _ = model.predict_row([("a", "1"), ("b", ""), ("c", "true"), ("day", "2024-01-01")]);
        // A file may ask for any number of steps, which is slow and not a fault.
        if model.predictor().choices().max_iter <= 1000 {
            let _ = (model.update(table.clone()), model.merge(&model));
        }
    };
    catch_unwind(exercise).is_ok()
}

/// Each way to replace one value under `value` by a lie, with where and what it is.
fn lies(value: &Value) -> Vec<(String, Value)> {
    let own: Vec<Value> = match value {
        Value::Integer(n) => [
            0,
            n.as_u64().unwrap_or(0).wrapping_add(1),
            4_000_000_000,
            u64::MAX,
        ]
        .map(Value::from)
        .into(),
        Value::F64(_) => [0.0, -1.0, 1e308, f64::NAN].map(Value::from).into(),
        Value::F32(_) => [-1.0, f32::MAX, f32::NAN].map(Value::from).into(),
        Value::Boolean(flag) => vec![(!flag).into()],
        Value::Binary(bytes) => vec![
            Value::Binary(Vec::new()),
            Value::Binary(vec![0; bytes.len()]),
            Value::Binary(vec![0x7f; bytes.len()]),
        ],
        Value::Array(items) => [
            &items[..0],
            items.get(1..).unwrap_or(&[]),
            &[&items[..], &items[..]].concat(),
        ]
        .map(|items| Value::Array(items.into()))
        .into(),
        _ => Vec::new(),
    };
    let mut lies: Vec<_> = own
        .into_iter()
        .chain([Value::Nil])
        .map(|lie| (format!(" = {:.40}", lie.to_string()), lie))
        .collect();
    match value {
        Value::Array(items) => {
            for (i, item) in items.iter().enumerate().take(5) {
                let with = |lie| Value::Array([&items[..i], &[lie], &items[i + 1..]].concat());
                lies.extend(
                    self::lies(item)
                        .into_iter()
                        .map(|(path, lie)| (format!("[{i}]{path}"), with(lie))),
                );
            }
        }
        Value::Map(fields) => {
            for (i, (name, item)) in fields.iter().enumerate() {
                let with = |lie| {
                    Value::Map([&fields[..i], &[(name.clone(), lie)], &fields[i + 1..]].concat())
                };
                lies.extend(
                    self::lies(item)
                        .into_iter()
                        .map(|(path, lie)| (format!(".{name}{path}"), with(lie))),
                );
            }
        }
        _ => {}
    }
    lies
}

#[test]
fn the_layout_is_as_documented_and_loading_changes_no_byte() {
    for (file, _) in samples() {
        assert!(sealed(body(&file), &file) == file);
        let read = ModelFile::read("m", &file[..]).unwrap();
        let again = match file[12] {
            1 => Model::try_from(&read).unwrap().to_bytes(),
            _ => SvdModel::try_from(&read).unwrap().to_bytes(),
        };
        assert!(again.unwrap() == file);
    }
}

#[test]
fn a_lie_in_any_one_field_is_harmless() {
    let mut harmful = Vec::new();
    for (file, table) in samples() {
        for (what, model) in lies(&rmpv::decode::read_value(&mut body(&file)).unwrap()) {
            let mut bytes = Vec::new();
            rmpv::encode::write_value(&mut bytes, &model).unwrap();
            harmful.extend((!is_harmless(&sealed(&bytes, &file), &table)).then_some(what));
        }
    }
    assert!(harmful.is_empty(), "{harmful:#?}");
}

#[test]
fn a_lie_about_the_pieces_is_harmless() {
    let rows = drawn(0, 30, |i, rng| format!("{i}.5,{}", i as f64 + normal(rng)));
    let table = csv("a,y", &rows);
    let file = fit(fast().parts(Parts::Smooth), table.clone())
        .to_bytes()
        .unwrap();
    let mut lies = lies(&rmpv::decode::read_value(&mut body(&file)).unwrap());
    lies.retain(|(what, _)| what.contains("pieces"));
    assert!(lies.len() > 100);
    for (what, model) in lies {
        let mut bytes = Vec::new();
        rmpv::encode::write_value(&mut bytes, &model).unwrap();
        assert!(is_harmless(&sealed(&bytes, &file), &table), "{what}");
    }
}

#[test]
fn random_damage_is_harmless() {
    let samples = samples();
    for seed in 0..std::env::var("FERRELM_FUZZ_CASES").map_or(1000, |cases| cases.parse().unwrap())
    {
        let mut rng = rng(seed);
        let (file, table) = samples.choose(&mut rng).unwrap();
        let mut bytes = body(file).to_vec();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..bytes.len());
            // Small counts, and the markers of 32-bit lengths.
            bytes[at] = *[rng.random(), bytes[at] ^ 1, 0, 0xc6, 0xdd, 0xdf]
                .choose(&mut rng)
                .unwrap();
        }
        assert!(is_harmless(&sealed(&bytes, file), table), "seed {seed}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nested = [&b"\x81\xa1x"[..], &vec![0x91; 1_000_000], &[0]].concat();
    assert!(
        Model::from_bytes(&sealed(&nested, &samples()[0].0))
            .unwrap_err()
            .to_string()
            .contains("depth")
    );
}
