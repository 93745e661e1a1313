//! Scores, as text.

use ferrelm::{
    Evaluation,
    metrics::{Metrics, NumberMetrics},
};

use super::classes;
use crate::terminal::{columns, counted, short};
use ferrelm::front::apart;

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
        ("auc" | "ks" | "rmse" | "mae", ..) => key.to_uppercase(),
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

fn main_scores(metrics: &Metrics) -> impl Iterator<Item = (&'static str, f64)> {
    const MAIN: [&str; 6] = ["accuracy", "log_loss", "auc", "rmse", "r2", "deviance"];
    (metrics.named().into_iter())
        .filter(|(key, _)| MAIN.contains(key) && title(key, metrics).is_some())
}

/// The main scores in one line.
pub(crate) fn line(metrics: &Metrics) -> String {
    let main = main_scores(metrics).filter(|it| !it.1.is_nan());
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
    let tables = std::iter::once(summary(evaluation)).chain(
        details
            .into_iter()
            .chain([deciles(metrics), by(evaluation)])
            .flatten(),
    );
    tables.collect::<Vec<_>>().join("\n\n")
}

/// Each score, with its interval, its spread between the folds and that of the baseline.
fn summary(evaluation: &Evaluation) -> String {
    let (metrics, spread) = (evaluation.metrics(), evaluation.spread());
    let baseline = evaluation.baseline().map(Metrics::named);
    let mut head = vec![
        counted(metrics.n_rows(), "row"),
        "model".into(),
        "95% interval".into(),
    ];
    head.extend(spread.first().map(|_| "sd of folds".into()));
    head.extend(baseline.iter().map(|_| "baseline".into()));
    let all = metrics
        .named()
        .into_iter()
        .zip(evaluation.intervals())
        .enumerate();
    let rows = all.filter_map(|(at, ((key, score), (_, [low, high])))| {
        let mut row = vec![
            title(key, metrics).filter(|_| !score.is_nan())?,
            figure(key, score),
        ];
        row.push(format!("{} to {}", figure(key, low), figure(key, high)));
        row.extend(
            (spread
                .get(at)
                .into_iter()
                .chain(baseline.iter().map(|it| &it[at])))
            .map(|it| figure(key, it.1)),
        );
        Some(row)
    });
    columns("<>>>>", std::iter::once(head).chain(rows))
}

fn deciles(metrics: &Metrics) -> Option<String> {
    let head = ["decile", "rows", "predicted", "actual", "captured"].map(String::from);
    let deciles = Some(metrics.deciles()).filter(|it| it.len() > 1)?;
    let rows = deciles.iter().zip(1..).map(|(it, k): (_, usize)| {
        let means = apart(&[it.predicted, it.actual]);
        [
            k.to_string(),
            it.rows.to_string(),
            means[0].clone(),
            means[1].clone(),
            figure("coverage", it.captured),
        ]
    });
    Some(columns("<>>>>", std::iter::once(head).chain(rows)))
}

/// The main scores for each value of the column.
fn by(evaluation: &Evaluation) -> Option<String> {
    let (name, metrics) = (evaluation.by_column()?, evaluation.metrics());
    let titles = main_scores(metrics).map(|(key, _)| title(key, metrics).unwrap_or_default());
    let head = [name.into(), "rows".into()]
        .into_iter()
        .chain(titles)
        .collect();
    let row = |(value, own): &(String, Evaluation)| {
        let value = if value.is_empty() { "(missing)" } else { value };
        let scores = main_scores(own.metrics()).map(|(key, score)| figure(key, score));
        Vec::from_iter(
            [value.into(), own.metrics().n_rows().to_string()]
                .into_iter()
                .chain(scores),
        )
    };
    Some(columns(
        "<>>>>",
        std::iter::once(head).chain(evaluation.by().iter().map(row)),
    ))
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
        let means = apart(&[target.actual_mean(), target.predicted_mean()]);
        [
            target.name().into(),
            means[0].clone(),
            means[1].clone(),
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
