//! A model as JSON, and as text for people.

use ferrelm::{
    Matrix,
    csvd::{Method, Route},
    svd::{Side, SvdModel},
};
use serde_json::{Value, json};

use super::args::rule_name;
use crate::terminal::{columns, counted, short};

/// The columns named for each side of each mode.
const NAMED: usize = 5;

/// The method as `--method` spells it, after `auto` has chosen, and as a phrase.
fn method(model: &SvdModel) -> (&'static str, String) {
    match (model.state().method(), model.triplets().route()) {
        (Method::Running(rule), Route::Rule) => (
            rule_name(rule),
            format!("the {} rule on the running matrix", rule_name(rule)),
        ),
        (Method::PerSample(rule), Route::Rule) => (
            rule_name(rule),
            format!("the {} rule, per sample", rule_name(rule)),
        ),
        (Method::Running(rule) | Method::PerSample(rule), _) => (
            rule_name(rule),
            "exact, as there are too few rows to start a rule".into(),
        ),
        (_, Route::Tracked) => ("track", "tracked".into()),
        (_, Route::Rows) => ("exact", "exact, through the rows' side".into()),
        _ => ("exact", "exact".into()),
    }
}

pub(super) fn vectors(model: &SvdModel, side: Side) -> &Matrix {
    match side {
        Side::X => model.triplets().left(),
        Side::Y => model.triplets().right(),
    }
}

/// The names and loadings of the columns that load most on a mode, largest first.
pub(super) fn strongest(
    model: &SvdModel,
    side: Side,
    mode: usize,
    count: usize,
) -> Vec<(&str, f64)> {
    let mut loadings: Vec<_> = model
        .names(side)
        .iter()
        .map(String::as_str)
        .zip(vectors(model, side).view().col(mode))
        .collect();
    loadings.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    loadings.truncate(count);
    loadings
}

/// Whether the columns were centred and standardised, and the forgetting factor.
fn settings(model: &SvdModel) -> (bool, bool, f64) {
    let state = model.state();
    (state.is_centered(), state.is_standardized(), state.forget())
}

pub(super) fn json(model: &SvdModel) -> Value {
    let (triplets, (center, standardize, forget)) = (model.triplets(), settings(model));
    let lists = |side| {
        vectors(model, side)
            .t()
            .to_matrix()
            .iter_rows()
            .map(Value::from)
            .collect::<Value>()
    };
    json!({
        "kind": "svd",
        "method": method(model).0,
        "route": triplets.route(),
        "rows": triplets.n_rows(),
        "params": { "center": center, "standardize": standardize, "forget": forget, "lag": model.lag() },
        "singular_values": triplets.values(),
        "squared_covariance_fractions": triplets.squared_covariance_fractions(),
        "rank_looks_small": triplets.rank_looks_small(),
        "x_columns": model.names(Side::X),
        "y_columns": model.names(Side::Y),
        "left": lists(Side::X),
        "right": lists(Side::Y),
    })
}

pub(super) fn summary(model: &SvdModel) -> String {
    let (triplets, (center, standardize, forget)) = (model.triplets(), settings(model));
    let details = [
        Some(if center { "centred" } else { "not centred" }.to_owned()),
        standardize.then(|| "standardised".into()),
        (forget < 1.0).then(|| format!("forgetting {forget}")),
        (model.lag() != 0).then(|| format!("lag {}", model.lag())),
    ];
    let mut text = format!(
        "{} of {} x {} columns, {}\nmethod: {}",
        counted(triplets.n_rows() as usize, "row"),
        model.names(Side::X).len(),
        model.names(Side::Y).len(),
        details.into_iter().flatten().collect::<Vec<_>>().join(", "),
        method(model).1,
    );
    for (mode, &value) in triplets.values().iter().enumerate() {
        text += &format!("\n\nmode {}: singular value {}", mode + 1, short(value));
        if let Some(fractions) = triplets.squared_covariance_fractions() {
            text += &format!(
                ", {:.1}% of the squared covariance",
                100.0 * fractions[mode]
            );
        }
        let sides = [Side::X, Side::Y].map(|side| strongest(model, side, mode, NAMED));
        let cells = |row: usize, side: usize| match sides[side].get(row) {
            Some((name, loading)) => [
                if row == 0 { ["  x", "  y"][side] } else { "" }.into(),
                format!("{loading:+.3}"),
                (*name).into(),
            ],
            None => [""; 3].map(String::from),
        };
        let rows = (0..sides[0].len().max(sides[1].len()))
            .map(|row| [cells(row, 0), cells(row, 1)].concat());
        text += &format!("\n{}", columns("<><<><", rows));
    }
    text
}
