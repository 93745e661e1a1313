//! The older formats of a model of a table.

use rmpv::Value;

use super::{Steps, add, all, map, name_typing};

pub(super) const STEPS: Steps = [from_1, from_2];

/// Format 1 held an NCELM alone, and nothing about its rows.
fn from_1(model: &mut Value) {
    add(model, "layout", "follows_types", false);
    add(model, "predictor.recipe.choices", "loss", "squared");
    add(model, "predictor.recipe.choices", "rules", 0);
    add(model, "predictor.recipe.choices", "smooth_share", 1.0);
    add(model, "predictor.recipe.scaling.inputs.*", "stretch", 1.0);
    add(model, "predictor.recipe.scaling.targets.*", "stretch", 1.0);
    let memo = map([
        ("notes", Value::Array(Vec::new())),
        ("decision", map([])),
        ("not_negative", false.into()),
    ]);
    add(model, "", "memo", memo);
}

/// Format 2 had no limits and no ceilings, matched numbers exactly, had other rules for short years and words, and kept the error of every held-out row.
fn from_2(model: &mut Value) {
    name_typing(model, "layout");
    add(model, "encoder.columns.*.coding.date", "first_year", 1969);
    add(model, "encoder.clock", "first_year", 1969);
    add(model, "encoder.columns.*.coding.words", "splitter", "runs");
    let between = |low: f64| Value::from_iter([low, f64::MAX]);
    add(
        model,
        "predictor.recipe.scaling.inputs.*",
        "limits",
        between(f64::MIN),
    );
    add(
        model,
        "predictor.recipe.scaling.targets.*",
        "limits",
        between(f64::MIN),
    );
    for part in all(model, "predictor.recipe.features.tables.*.parts.*") {
        let rounding = if part["by_day"] == true.into() {
            "day"
        } else {
            "exact"
        };
        add(part, "", "rounding", rounding);
    }
    for owner in ["recipe", "joined.link"] {
        for errors in all(model, &format!("predictor.{owner}.calibration.errors")) {
            *errors = map([
                ("n_rows", errors["cols"].clone()),
                ("sizes", errors.clone()),
            ]);
        }
    }
    for link in all(model, "predictor.joined.link") {
        let floor = |never_negative: &Value| {
            if *never_negative == true.into() {
                0.0
            } else {
                f64::MIN
            }
        };
        let bounds = Value::from_iter(items(&link["never_negative"]).map(floor).map(between));
        add(link, "", "bounds", bounds);
    }
    for spread in all(model, "predictor.joined.spreads.*") {
        let errors = items(&spread["bands"]).flat_map(|band| items(&band["errors"]));
        let mut pooled = Vec::from_iter(errors.filter_map(Value::as_f64));
        linalg_core::sort(&mut pooled);
        add(spread, "", "pooled", Value::from_iter(pooled));
        add(spread, "", "zero_limit", f64::MAX);
        add(spread, "", "unseen", Value::Array(Vec::new()));
    }
    for predictor in all(model, "predictor") {
        *predictor = as_ensemble(predictor);
    }
}

/// Format 2 held an NCELM, to which a default model joined a forest and a readout.
fn as_ensemble(old: &mut Value) -> Value {
    let (is_joined, has_readout) = (old["joined"].is_map(), old["joined"]["readout"].is_map());
    let (choices, calibration) = (take(old, "recipe.choices"), take(old, "recipe.calibration"));
    let (units, is_classes) = (
        take(old, "recipe.scaling.targets"),
        calibration["classes"].is_map(),
    );
    let zeros = |like: &Value| Value::from_iter(items(like).map(|_| 0.0));
    let member = |name: &Value, share: f64| map([("name", name.clone()), ("share", share.into())]);
    let outputs = Value::from_iter(0..items(&units).count());

    let (mut network, mut ending) = (map([]), map([("units", units.clone())]));
    add(
        &mut ending,
        "",
        "task",
        if is_classes { "classify" } else { "regress" },
    );
    add(&mut ending, "", "loss", choices["loss"].clone());
    add(&mut ending, "", "are_rows_weighted", !is_joined);
    for field in [
        "link.bounds",
        "link.calibration",
        "class_weights",
        "spreads",
        "has_exposure",
    ] {
        if is_joined {
            add(
                &mut ending,
                "",
                field.trim_start_matches("link."),
                take(old, &format!("joined.{field}")),
            );
        }
    }
    // What is still missing is that of an NCELM alone.
    let numbers = items(&units).filter(|_| !is_classes);
    add(
        &mut ending,
        "",
        "bounds",
        Value::from_iter(numbers.map(|_| Value::from_iter([f64::MIN, f64::MAX]))),
    );
    add(
        &mut ending,
        "",
        "class_weights",
        take(old, "recipe.scaling.class_weights"),
    );
    add(&mut ending, "", "spreads", Value::Array(Vec::new()));
    add(&mut ending, "", "has_exposure", false);
    add(
        if is_joined { &mut network } else { &mut ending },
        "",
        "calibration",
        calibration,
    );

    let intercepts = if is_joined {
        take(old, "joined.intercepts")
    } else {
        zeros(&units)
    };
    let is_rescaled =
        choices["model"] == "ncelm".into() && (choices["preset"].is_nil() || !is_classes);
    let output = if has_readout {
        let readout = [
            ("weights", take(old, "joined.readout")),
            ("intercepts", zeros(&intercepts)),
        ];
        map([("readout", map(readout))])
    } else {
        Value::from(if is_rescaled { "rescaled" } else { "raw" })
    };
    add(&mut network, "", "ncelm", take(old, "network"));
    add(&mut network, "", "report", take(old, "report"));
    add(&mut network, "", "output", output);
    // An NCELM with no share still serves `transform` and `--like`.
    let weight = f64::from(has_readout || !is_joined);
    let terms = [
        (1.0, "forest", take(old, "joined.forest")),
        (weight, "network", network),
    ];
    let terms = terms.into_iter().filter(|term| term.2.is_map());
    let terms =
        terms.map(|(weight, kind, term)| Value::Array(vec![weight.into(), map([(kind, term)])]));

    let share = choices["smooth_share"].as_f64().unwrap_or(1.0);
    let members = [(&"rules".into(), 1.0 - share), (&choices["model"], share)];
    let members = Value::from_iter(
        members
            .into_iter()
            .filter(|it| it.1 > 0.0)
            .map(|it| member(it.0, it.1)),
    );
    let pieces = ["features", "of", "columns"].map(|field| (field, Value::Array(Vec::new())));
    let inputs = map([
        ("features", take(old, "recipe.features")),
        ("scaling", take(old, "recipe.scaling")),
        ("pieces", map(pieces)),
    ]);
    let ensemble = map([
        ("outputs", outputs),
        ("inputs", inputs),
        ("terms", Value::from_iter(terms)),
        ("intercepts", intercepts),
        ("ending", ending),
    ]);
    map([
        ("choices", choices),
        ("ensembles", Value::Array(vec![ensemble])),
        ("members", members),
        ("importances", take(old, "recipe.importances")),
        ("statistics", take(old, "statistics")),
    ])
}

/// Moves the value at `path` out. Nil if there is none.
fn take(tree: &mut Value, path: &str) -> Value {
    (all(tree, path).pop()).map_or(Value::Nil, |value| std::mem::replace(value, Value::Nil))
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
