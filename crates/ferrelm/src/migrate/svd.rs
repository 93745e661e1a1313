//! The older formats of an svd model.

use rmpv::Value;

use super::{Steps, add, all, map};

pub(super) const STEPS: Steps = [from_1, from_2];

/// Format 1 has the bare triplets, with no analysis.
fn from_1(tree: &mut Value) {
    let (none, pair) = (
        || Value::Array(Vec::new()),
        |item: Value| Value::Array(vec![item; 2]),
    );
    let options = map([
        ("correlations", false.into()),
        ("patterns", false.into()),
        ("live", false.into()),
        ("weights", pair(Value::Nil)),
        ("whiten", 0.0.into()),
        ("detrend", false.into()),
        ("permutations", 0.into()),
        ("lag", 0.into()),
    ]);
    add(tree, "state.plan", "options", options);
    let screen = [
        ("empty", pair(none())),
        ("dropped", 0.into()),
        ("values", pair(none())),
    ];
    add(tree, "state", "screen", map(screen));
    let findings = [
        ("lag", 0.into()),
        ("void_modes", 0.into()),
        ("cautions", none()),
    ];
    add(tree, "triplets", "findings", map(findings));
    add(tree, "triplets.x", "empty", none());
    add(tree, "triplets.y", "empty", none());
    add(tree, "columns.*.origin.layout", "follows_types", false);
    add(tree, "pairing", "keys", none());
}

/// Format 2 holds rows as they came, takes fill values as data, and shuffles single rows unless told otherwise.
fn from_2(tree: &mut Value) {
    super::name_typing(tree, "columns.*.origin.layout");
    let none = || Value::Array(Vec::new());
    add(tree, "pairing", "positions", none());
    add(tree, "pairing", "dimensions", vec![none(), none()]);
    add(tree, "state.engine.rows", "is_pooled", false);
    add(tree, "state.engine.tracked.pending", "is_pooled", false);
    add(tree, "state.engine.tracked", "converged", false);

    let is_fill = |caution: &Value| caution["fill_value"].is_map();
    let mut had_fill = false;
    if let [Value::Array(cautions)] = &mut all(tree, "triplets.findings.cautions")[..] {
        had_fill = cautions.iter().any(is_fill);
        cautions.retain(|caution| !is_fill(caution));
    }
    add(tree, "state.plan.options", "keep_fill_values", had_fill);

    if tree["triplets"]["findings"]["p_values"].is_array() {
        let block = tree["state"]["plan"]["options"]["block"]
            .as_u64()
            .unwrap_or(1);
        add(tree, "triplets.findings", "block", block);
    }
    let rows = tree["triplets"]["rows"].as_u64().unwrap_or(0);
    let period = tree["state"]["plan"]["options"]["period"]
        .as_u64()
        .unwrap_or(1);
    for baseline in ["triplets.x.baseline", "triplets.y.baseline"] {
        add(tree, baseline, "fewest", rows / period.max(1));
    }
}
