//! The older formats of a model of a table.

use rmpv::Value;

use super::{Steps, add, map};

pub(super) const STEPS: Steps = [from_1, |_| ()];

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
