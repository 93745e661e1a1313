//! Scores, as text and as JSON.

use ferrelm::{
    Evaluation,
    metrics::{Metrics, NumberMetrics},
};
use serde_json::{Value, json};

use super::classes;
use crate::terminal::{columns, counted, short};

/// The confusion matrix of more classes is given only for the main scores.
const MAX_BRIEF_CLASSES: usize = 100;

pub(crate) fn json(evaluation: &Evaluation) -> Value {
    let mut value = metrics_json(evaluation.metrics(), usize::MAX);
    value["baseline"] = evaluation.baseline().map(brief_json).into();
    if !evaluation.folds().is_empty() {
        value["spread"] = evaluation.spread().into_iter().collect();
        value["fold_scores"] = evaluation.folds().iter().map(named_json).collect();
    }
    value
}

pub(crate) fn brief_json(metrics: &Metrics) -> Value {
    metrics_json(metrics, MAX_BRIEF_CLASSES)
}

fn named_json(metrics: &Metrics) -> Value {
    let rows = ("rows", json!(metrics.n_rows()));
    let scores = metrics
        .named()
        .into_iter()
        .map(|(key, it)| (key, json!(it)));
    std::iter::once(rows).chain(scores).collect()
}

fn metrics_json(metrics: &Metrics, max_classes: usize) -> Value {
    let mut value = named_json(metrics);
    match metrics {
        Metrics::Classes(scores) => {
            let classes = 0..scores.labels().len();
            let row = |actual| {
                let counts = classes
                    .clone()
                    .map(|predicted| scores.count(actual, predicted));
                counts.collect::<Value>()
            };
            let cuts = classes::cuts(scores).into_iter().map(|cut| {
                json!({
                    "threshold": cut.threshold,
                    "rows": cut.n_rows,
                    "precision": cut.precision,
                    "recall": cut.recall,
                })
            });
            value["task"] = json!("classify");
            value["classes"] = json!(scores.labels());
            value["positive"] = json!(scores.positive().map(|class| &scores.labels()[class]));
            value["confusion"] = (classes.len() <= max_classes)
                .then(|| classes.clone().map(row).collect::<Value>())
                .into();
            value["thresholds"] = cuts.collect();
        }
        Metrics::Numbers(scores) => {
            let targets = scores.targets().iter().map(|target| {
                json!({
                    "name": target.name(),
                    "rmse": target.rmse(),
                    "mae": target.mae(),
                    "r2": target.r2(),
                    "deviance": target.deviance(),
                    "coverage": target.coverage(),
                    "interval_width": target.interval_width(),
                    "actual_mean": target.actual_mean(),
                    "predicted_mean": target.predicted_mean(),
                })
            });
            value["task"] = json!("regress");
            value["deviance_power"] = json!(scores.deviance_power());
            value["interval_level"] = json!(scores.level());
            value["targets"] = targets.collect();
        }
        _ => {}
    }
    value
}

/// What people call a score, if it is worth showing to them.
fn title(key: &str, metrics: &Metrics) -> Option<String> {
    let (positive, power, level) = match metrics {
        Metrics::Classes(scores) => (scores.positive().map(|it| &scores.labels()[it]), 0.0, 0.0),
        Metrics::Numbers(scores) => (None, scores.deviance_power(), scores.level()),
        _ => return None,
    };
    Some(match (key, positive, power) {
        ("confidence", ..) | ("deviance", _, 0.0) => return None,
        ("deviance", _, 1.0) => "Poisson deviance".into(),
        ("deviance", ..) => format!("Tweedie deviance ({})", short(power)),
        ("average_precision", Some(label), _) => format!("average precision of {label}"),
        ("coverage", ..) => format!("in {}% interval", 100.0 * level),
        ("r2", ..) => "R²".into(),
        ("auc" | "rmse" | "mae", ..) => key.to_uppercase(),
        _ => key.replace('_', " "),
    })
}

fn figure(key: &str, score: f64) -> String {
    match key {
        _ if score.is_nan() => String::new(),
        "rmse" | "mae" | "deviance" => short(score),
        "coverage" => format!("{:.1}%", 100.0 * score),
        _ if score.abs() >= 1e4 => short(score),
        _ => format!("{score:.4}"),
    }
}

/// The main scores in one line.
pub(crate) fn line(metrics: &Metrics) -> String {
    const MAIN: [&str; 6] = ["accuracy", "log_loss", "auc", "rmse", "r2", "deviance"];
    let main = metrics.named().into_iter();
    let main = main.filter(|(key, score)| MAIN.contains(key) && !score.is_nan());
    let worded = |(key, score)| Some(format!("{} {}", title(key, metrics)?, figure(key, score)));
    let scores: Vec<_> = main.filter_map(worded).collect();
    format!(
        "{}, on {}",
        scores.join(", "),
        counted(metrics.n_rows(), "row")
    )
}

pub(crate) fn text(evaluation: &Evaluation) -> String {
    let metrics = evaluation.metrics();
    let details = match metrics {
        Metrics::Classes(scores) => [classes::confusion(scores), classes::thresholds(scores)],
        Metrics::Numbers(scores) => [Some(targets(scores)), None],
        _ => [None, None],
    };
    let tables = std::iter::once(summary(evaluation)).chain(details.into_iter().flatten());
    tables.collect::<Vec<_>>().join("\n\n")
}

/// Each score, with its spread between the folds and that of the baseline.
fn summary(evaluation: &Evaluation) -> String {
    let metrics = evaluation.metrics();
    let mut sides = vec![("model", metrics.named())];
    sides.extend([("sd of folds", evaluation.spread())]);
    sides.extend(evaluation.baseline().map(|it| ("baseline", it.named())));
    sides.retain(|(_, scores)| !scores.is_empty());
    let head = sides.iter().map(|(name, _)| name.to_string());
    let head = std::iter::once(counted(metrics.n_rows(), "row")).chain(head);
    let rows = sides[0]
        .1
        .iter()
        .enumerate()
        .filter_map(|(at, &(key, score))| {
            let figures = sides.iter().map(|(_, scores)| figure(key, scores[at].1));
            let title = title(key, metrics).filter(|_| !score.is_nan())?;
            Some(std::iter::once(title).chain(figures).collect::<Vec<_>>())
        });
    columns("<>>>", std::iter::once(head.collect()).chain(rows))
}

fn targets(scores: &NumberMetrics) -> String {
    let head = [
        "target",
        "mean",
        "mean predicted",
        "RMSE",
        "R²",
        "in interval",
        "its width",
    ];
    let rows = scores.targets().iter().map(|target| {
        [
            target.name().into(),
            short(target.actual_mean()),
            short(target.predicted_mean()),
            short(target.rmse()),
            figure("r2", target.r2()),
            figure("coverage", target.coverage()),
            short(target.interval_width()),
        ]
    });
    columns(
        "<>>>>>>",
        std::iter::once(head.map(String::from)).chain(rows),
    )
}
