//! A model as JSON, and as text for people.

use ferrelm::{
    Matrix,
    csvd::{Method, Route},
    svd::{Note, Side, SvdModel},
};
use serde_json::{Value, json};

use crate::terminal::{columns, counted, short};

/// The columns named for each side of each mode.
const NAMED: usize = 5;

/// The method as `--method` spells it, after `auto` has chosen, and as a phrase.
fn method(model: &SvdModel) -> (&'static str, String) {
    let (method, route) = (model.state().method(), model.triplets().route());
    let name = method.name();
    match (method, route) {
        (Method::Running(_), Route::Rule) => {
            (name, format!("the {name} rule on the running matrix"))
        }
        (Method::PerSample(_), Route::Rule) => (name, format!("the {name} rule, per sample")),
        (Method::Running(_) | Method::PerSample(_), _) => (
            name,
            "exact, as there are too few rows to start a rule".into(),
        ),
        (_, Route::Tracked) => ("track", "tracked".into()),
        (_, Route::Rows) => ("exact", "exact, through the rows' side".into()),
        (_, Route::Iterated) => ("exact", "exact, by reading the rows again".into()),
        _ => ("exact", "exact".into()),
    }
}

pub(super) fn vectors(model: &SvdModel, side: Side) -> &Matrix {
    match side {
        Side::X => model.triplets().left(),
        Side::Y => model.triplets().right(),
    }
}

/// A side's homogeneous patterns, and its heterogeneous ones.
pub(super) fn patterns(model: &SvdModel, side: Side) -> [Option<&Matrix>; 2] {
    let triplets = model.triplets();
    match side {
        Side::X => [triplets.x_homogeneous(), triplets.x_heterogeneous()],
        Side::Y => [triplets.y_homogeneous(), triplets.y_heterogeneous()],
    }
}

/// Whether the model was fitted with `--patterns`.
pub(super) fn has_patterns(model: &SvdModel) -> bool {
    model.state().analysis().options().patterns
}

/// The rows of `values` whose entries for a mode are the largest, from the largest down.
pub(super) fn strongest(values: &Matrix, mode: usize, count: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..values.n_rows()).collect();
    rows.sort_by(|&a, &b| values[(b, mode)].abs().total_cmp(&values[(a, mode)].abs()));
    rows.truncate(count);
    rows
}

/// The notes that are worth giving before a stream ends.
pub(super) fn notes_on_cells(model: &SvdModel) -> Vec<String> {
    let notes = model.notes();
    (notes.iter())
        .filter(|note| matches!(note, Note::LeftOut { .. }))
        .map(Note::to_string)
        .collect()
}

/// A list for each mode.
fn lists(matrix: &Matrix) -> Value {
    matrix
        .t()
        .to_matrix()
        .iter_rows()
        .map(Value::from)
        .collect()
}

pub(super) fn json(model: &SvdModel, with_patterns: bool) -> Value {
    let (triplets, state, analysis) = (model.triplets(), model.state(), model.state().analysis());
    let options = analysis.options();
    let named =
        |side, cols: &[usize]| Vec::from_iter(cols.iter().map(|&col| &model.names(side)[col]));
    let mut value = json!({
        "kind": "svd",
        "method": method(model).0,
        "route": triplets.route(),
        "rows": triplets.n_rows(),
        "params": {
            "center": state.is_centered(), "standardize": state.is_standardized(), "forget": state.forget(),
            "lag": model.lag(), "detrend": options.detrend, "period": options.period,
            "whiten": options.whiten, "pca": options.pca, "rotate": options.rotation,
        },
        "singular_values": triplets.values(),
        "squared_covariance_fractions": triplets.squared_covariance_fractions(),
        "score_correlations": triplets.score_correlations(),
        "rank_looks_small": triplets.rank_looks_small(),
        "x_columns": model.names(Side::X),
        "y_columns": model.names(Side::Y),
        "left_out": { "x": named(Side::X, triplets.x_left_out()), "y": named(Side::Y, triplets.y_left_out()) },
        "left": lists(triplets.left()),
        "right": lists(triplets.right()),
    });
    for (side, name) in [(Side::X, "x"), (Side::Y, "y")]
        .into_iter()
        .filter(|_| with_patterns)
    {
        for (kind, pattern) in ["homogeneous", "heterogeneous"]
            .into_iter()
            .zip(patterns(model, side))
        {
            value[format!("{name}_{kind}")] = pattern.map(lists).into();
        }
    }
    if let Some(p_values) = triplets.p_values() {
        value["p_values"] = p_values.into();
        value["params"]["permutations"] = options.permutations.into();
        value["params"]["block"] = triplets.block().into();
    }
    if let Some(lags) = triplets.lags() {
        let entry =
            |(lag, values): &(i32, Vec<f64>)| json!({ "lag": lag, "singular_values": values });
        value["lags"] = lags.iter().map(entry).collect();
    }
    value
}

/// What was done to the rows, in a few words each.
fn settings(model: &SvdModel) -> String {
    let (state, analysis) = (model.state(), model.state().analysis());
    let options = analysis.options();
    let details = [
        Some(
            if state.is_centered() {
                "centred"
            } else {
                "not centred"
            }
            .to_owned(),
        ),
        options.detrend.then(|| "detrended".into()),
        options.period.map(|rows| format!("less a cycle of {rows}")),
        state.is_standardized().then(|| "standardised".into()),
        options
            .weights
            .iter()
            .any(Option::is_some)
            .then(|| "weighted".into()),
        options
            .pca
            .map(|count| counted(count, "principal component")),
        (options.whiten > 0.0).then(|| format!("whitened by {}", options.whiten)),
        options.rotation.map(|_| "rotated by varimax".into()),
        (state.forget() < 1.0).then(|| format!("forgetting {}", state.forget())),
        (model.lag() != 0).then(|| format!("lag {}", model.lag())),
    ];
    details.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The columns that load most on a mode, with x beside y.
fn loadings(model: &SvdModel, mode: usize, with_patterns: bool) -> String {
    let sides = [(Side::X, "  x"), (Side::Y, "  y")].map(|(side, name)| {
        let cells = |(place, col): (usize, usize)| {
            let known = patterns(model, side)
                .into_iter()
                .flatten()
                .filter(|_| with_patterns);
            let correlations: Vec<_> = known
                .map(|pattern| format!("{:+.2}", pattern[(col, mode)]))
                .collect();
            let loading = format!("{:+.3}", vectors(model, side)[(col, mode)]);
            [
                if place == 0 { name } else { "" }.to_owned(),
                if correlations.is_empty() {
                    loading
                } else {
                    format!("{loading} ({})", correlations.join(" "))
                },
                model.names(side)[col].clone(),
            ]
        };
        Vec::from_iter(
            strongest(vectors(model, side), mode, NAMED)
                .into_iter()
                .enumerate()
                .map(cells),
        )
    });
    let row = |row: usize| {
        sides
            .each_ref()
            .map(|side| side.get(row).cloned().unwrap_or_default())
            .concat()
    };
    columns("<><<><", (0..sides[0].len().max(sides[1].len())).map(row))
}

pub(super) fn summary(model: &SvdModel, with_patterns: bool) -> String {
    let triplets = model.triplets();
    let is_rotated = model.state().analysis().options().rotation.is_some();
    let mut text = format!(
        "{} of {} x {} columns, {}\nmethod: {}",
        counted(triplets.n_rows() as usize, "row"),
        model.names(Side::X).len(),
        model.names(Side::Y).len(),
        settings(model),
        method(model).1,
    );
    if with_patterns && triplets.x_homogeneous().is_some() {
        text += "\nin brackets: the column's correlation with its own side's score, and with the other side's";
    }
    if let Some(block) = triplets.block().filter(|&block| block > 1) {
        text += &format!("\nshuffled in blocks of {block} rows");
    }
    if let Some(p_values) = triplets.p_values().filter(|_| is_rotated) {
        let listed: Vec<_> = p_values.iter().map(|&p| short(p)).collect();
        text += &format!(
            "\np-values of the modes before rotation: {}",
            listed.join(", ")
        );
    }
    for (mode, &value) in triplets.values().iter().enumerate() {
        text += &format!("\n\nmode {}: singular value {}", mode + 1, short(value));
        if let Some(fractions) = triplets.squared_covariance_fractions() {
            text += &format!(
                ", {:.1}% of the squared covariance",
                100.0 * fractions[mode]
            );
        }
        if let Some(correlations) = triplets.score_correlations() {
            text += &format!(", score correlation {:.2}", correlations[mode]);
        }
        if let Some(p_values) = triplets.p_values().filter(|_| !is_rotated) {
            let verdict = if p_values[mode] > 0.05 {
                ", which may be chance"
            } else {
                ""
            };
            text += &format!(", p = {}{verdict}", short(p_values[mode]));
        }
        text += &format!("\n{}", loadings(model, mode, with_patterns));
    }
    if let Some(lags) = triplets.lags() {
        let k = triplets.values().len();
        let header = Vec::from_iter(
            ["lag".into()]
                .into_iter()
                .chain((1..=k).map(|mode| format!("mode {mode}"))),
        );
        let row = |(lag, values): &(i32, Vec<f64>)| {
            Vec::from_iter(
                [lag.to_string()]
                    .into_iter()
                    .chain(values.iter().map(|&value| short(value))),
            )
        };
        let rows = [header].into_iter().chain(lags.iter().map(row));
        text += &format!("\n\n{}", columns(&">".repeat(k + 1), rows));
    }
    text
}
