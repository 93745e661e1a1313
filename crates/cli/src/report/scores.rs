//! Scores, as text and as JSON.

use ferrelm::metrics::{ClassMetrics, Metrics, NumberMetrics};
use serde_json::{Value, json};

use crate::terminal::{columns, short};

/// A confusion matrix of more classes does not fit a terminal.
const MAX_SHOWN_CLASSES: usize = 15;

pub(crate) fn json(metrics: &Metrics) -> Value {
    match metrics {
        Metrics::Classes(scores) => {
            let classes = 0..scores.labels().len();
            let row = |actual| {
                classes
                    .clone()
                    .map(|predicted| scores.count(actual, predicted))
                    .collect::<Value>()
            };
            json!({
                "task": "classify",
                "rows": scores.n_rows(),
                "accuracy": scores.accuracy(),
                "balanced_accuracy": scores.balanced_accuracy(),
                "log_loss": scores.log_loss(),
                "confidence": scores.confidence(),
                "calibration_error": scores.calibration_error(),
                "classes": scores.labels(),
                "confusion": classes.clone().map(row).collect::<Value>(),
            })
        }
        Metrics::Numbers(scores) => {
            let targets = scores.targets().iter().map(|target| {
                json!({
                    "name": target.name(),
                    "rmse": target.rmse(),
                    "mae": target.mae(),
                    "r2": target.r2(),
                    "coverage": target.coverage(),
                    "interval_width": target.interval_width(),
                })
            });
            json!({
                "task": "regress",
                "rows": scores.n_rows(),
                "rmse": scores.rmse(),
                "mae": scores.mae(),
                "r2": scores.r2(),
                "interval_level": scores.level(),
                "coverage": scores.coverage(),
                "targets": targets.collect::<Value>(),
            })
        }
        _ => json!({ "rows": metrics.n_rows() }),
    }
}

pub(crate) fn text(metrics: &Metrics) -> String {
    match metrics {
        Metrics::Classes(scores) => classes_text(scores),
        Metrics::Numbers(scores) => numbers_text(scores),
        _ => format!("score {}", metrics.score()),
    }
}

fn classes_text(scores: &ClassMetrics) -> String {
    let figures = [
        ("accuracy", scores.accuracy()),
        ("balanced accuracy", scores.balanced_accuracy()),
        ("log loss", scores.log_loss()),
        ("calibration error", scores.calibration_error()),
    ];
    let figures = figures.map(|(name, value)| [name.into(), format!("{value:.4}")]);
    let summary = columns(
        "<<",
        std::iter::once(["rows".into(), scores.n_rows().to_string()]).chain(figures),
    );
    let labels = scores.labels();
    if labels.len() > MAX_SHOWN_CLASSES {
        return summary;
    }
    // Long labels head the columns by their number.
    let is_numbered = labels.iter().any(|label| label.chars().count() > 10);
    let heads = labels.iter().zip(1..).map(|(label, i)| {
        if is_numbered {
            format!("({i})")
        } else {
            label.clone()
        }
    });
    let head = std::iter::once("actual \\ predicted".into())
        .chain(heads)
        .chain(["recall".into()])
        .collect();
    let row = |(actual, label): (usize, &String)| {
        let name = if is_numbered {
            format!("({}) {label}", actual + 1)
        } else {
            label.clone()
        };
        let counts = (0..labels.len()).map(|predicted| scores.count(actual, predicted).to_string());
        std::iter::once(name)
            .chain(counts)
            .chain(scores.recall(actual).map(|recall| format!("{recall:.3}")))
            .collect::<Vec<_>>()
    };
    let confusion = columns(
        &format!("<{}", ">".repeat(labels.len() + 1)),
        std::iter::once(head).chain(labels.iter().enumerate().map(row)),
    );
    format!("{summary}\n\n{confusion}")
}

fn numbers_text(scores: &NumberMetrics) -> String {
    let head = [
        "target",
        "rows",
        "RMSE",
        "MAE",
        "R²",
        &format!("in {}% interval", 100.0 * scores.level()),
        "its width",
    ]
    .map(String::from);
    let rows = scores.targets().iter().map(|target| {
        let covered = format!("{:.1}%", 100.0 * target.coverage());
        [
            target.name().into(),
            scores.n_rows().to_string(),
            short(target.rmse()),
            short(target.mae()),
            format!("{:.4}", target.r2()),
            covered,
            short(target.interval_width()),
        ]
    });
    columns("<>>>>>>", std::iter::once(head).chain(rows))
}
