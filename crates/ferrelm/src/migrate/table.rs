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
        pooled.sort_by(f64::total_cmp);
        add(spread, "", "pooled", Value::from_iter(pooled));
        add(spread, "", "zero_limit", f64::MAX);
        add(spread, "", "unseen", Value::Array(Vec::new()));
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
