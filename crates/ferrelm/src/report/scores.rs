//! The scores beside those of the baseline, in plain words.

use super::evidence::Scored;
use super::input::target;
use super::page::{Cell, Page, clipped};
use super::words::{grouped, number, numbers, percent, percents};
use crate::Evaluation;
use crate::metrics::{ClassMetrics, Metrics, NumberMetrics};

/// The most targets that get a sentence, and the most values of a column that get a line.
const MOST_TARGETS: usize = 5;
const MOST_VALUES: usize = 60;

/// A score of the model and of the baseline.
struct Line {
    /// As [`Metrics::named`] has it.
    key: &'static str,
    name: &'static str,
    scores: [f64; 2],
    meaning: String,
}

fn line(
    key: &'static str,
    name: &'static str,
    scores: [f64; 2],
    meaning: impl Into<String>,
) -> Line {
    Line {
        key,
        name,
        scores,
        meaning: meaning.into(),
    }
}

fn shown(key: &str, scores: [f64; 2]) -> [String; 2] {
    let fixed = scores.map(|it| format!("{it:.3}").replace("-0.000", "0.000"));
    match key {
        "accuracy" | "balanced_accuracy" | "coverage" => percents(scores),
        "r2" if fixed[0] != fixed[1] && scores.iter().all(|it| (-1e3..0.9995).contains(it)) => {
            fixed
        }
        "r2" => {
            let [a, b, _] = numbers([scores[0], scores[1], 1.0]);
            [a, b]
        }
        _ => numbers(scores),
    }
}

/// A score's interval, as text.
fn interval(evaluation: &Evaluation) -> impl Fn(&str) -> String {
    let intervals = evaluation.intervals();
    // Those of several targets are of their mean.
    let has_one = !matches!(evaluation.metrics(), Metrics::Numbers(it) if it.targets().len() > 1);
    move |key| {
        let found = intervals
            .iter()
            .find(|it| has_one && it.0 == key && !it.1[0].is_nan());
        found.map_or("n/a".into(), |it| shown(key, it.1).join(" to "))
    }
}

pub(super) fn write(page: &mut Page, scored: &Scored<'_>) {
    let (lines, guess) = match scored.evaluation.metrics() {
        Metrics::Classes(metrics) => of_classes(page, scored, metrics),
        Metrics::Numbers(metrics) => of_numbers(page, scored, metrics),
    };
    let interval = interval(&scored.evaluation);
    let row = |line: Line| {
        let [ours, theirs] = shown(line.key, line.scores).map(Cell::Number);
        vec![
            Cell::Text(line.name.into()),
            ours,
            theirs,
            Cell::Text(interval(line.key)),
            Cell::Prose(line.meaning),
        ]
    };
    page.table(
        &[
            "Score",
            "Model",
            "Baseline",
            "The model's 95% interval",
            "What it means",
        ],
        lines.into_iter().map(row),
    );
    let is_weighted = scored.sample.weights.iter().any(|&weight| weight != 1.0);
    page.aside(&format!(
        "The baseline looks at no input, and gives every row {guess}{}. The intervals take the rows as independent.{}",
        if scored.sample.offsets.is_empty() { "" } else { ", moved by its offset" },
        if is_weighted { " Shares and means on this page are weighted, and counts of rows are not." } else { "" }
    ));
}

/// How an error compares with the baseline's.
fn verdict(ours: f64, theirs: f64) -> String {
    match ours / theirs {
        ratio if ratio < 0.99 => format!("{} lower than", percent(1.0 - ratio)),
        ratio if ratio > 1.01 => "worse than".into(),
        _ => "no better than".into(),
    }
}

fn of_classes(page: &mut Page, scored: &Scored<'_>, metrics: &ClassMetrics) -> (Vec<Line>, String) {
    let shares = (0..metrics.labels().len()).map(|class| metrics.share(class));
    let (commonest, present) = (
        shares.clone().fold(0.0, f64::max),
        Vec::from_iter(shares.filter(|&share| share > 0.0)),
    );
    // Where weights or a shift made another class the commonest in training, those shares are too easy to beat.
    let (log_loss, place) = match scored.evaluation.baseline() {
        Some(Metrics::Classes(it)) if it.accuracy() > 0.95 * commonest => {
            (it.log_loss(), "training")
        }
        _ => (
            present.iter().map(|share| -share * share.ln()).sum(),
            "these rows",
        ),
    };
    let [ours, theirs] = percents([metrics.accuracy(), commonest]);
    page.lead(&format!(
        "The model is right on {ours} of the rows, where always naming the commonest class is right on {theirs}. \
         The error of its probabilities is {} that of the baseline.",
        verdict(metrics.log_loss(), log_loss)
    ));
    let mut lines = vec![
        line(
            "accuracy",
            "Accuracy",
            [metrics.accuracy(), commonest],
            "The share of the rows whose class it names.",
        ),
        line(
            "balanced_accuracy",
            "Balanced accuracy",
            [metrics.balanced_accuracy(), 1.0 / present.len() as f64],
            "The same, with every class counting alike, however rare.",
        ),
        line(
            "log_loss",
            "Log loss",
            [metrics.log_loss(), log_loss],
            "The error of the probabilities. Lower is better, and being sure and wrong costs most.",
        ),
    ];
    if let Some(class) = metrics.positive() {
        let (label, share) = (clipped(&metrics.labels()[class]), metrics.share(class));
        lines.extend([
            line("auc", "AUC", [metrics.auc(), 0.5], format!("How often a row of “{label}” is ranked above another row.")),
            line("average_precision", "Average precision", [metrics.average_precision(), share], format!("How many of the rows that it ranks highest are “{label}”, on average.")),
            line("ks", "KS", [metrics.ks(), 0.0], format!("The widest gap, at any threshold, between the shares of “{label}” and of the rest that are flagged.")),
        ]);
    }
    (
        lines,
        format!(
            "the shares that the classes have in {place}, and the commonest class of these rows"
        ),
    )
}

fn of_numbers(
    page: &mut Page,
    scored: &Scored<'_>,
    metrics: &NumberMetrics,
) -> (Vec<Line>, String) {
    let baseline = match scored.evaluation.baseline() {
        Some(Metrics::Numbers(it)) => Some(it),
        _ => None,
    };
    let sample = &scored.sample;
    // The root mean square error and the mean absolute error of a guess at one target, in proportion to each row's `size`.
    let errors = |j: usize, size: &dyn Fn(usize) -> f64| {
        let known = || scored.rows().filter(|&i| !sample.targets[(i, j)].is_nan());
        let rate = scored.mean(known(), |i| sample.targets[(i, j)]) / scored.mean(known(), size);
        let gap = |i: usize| (sample.targets[(i, j)] - rate * size(i)).abs();
        [
            scored.mean(known(), |i| gap(i).powi(2)).sqrt(),
            scored.mean(known(), gap),
        ]
    };
    let guessed = |j: usize| match baseline.map(|it| &it.targets()[j]) {
        Some(it) => [it.rmse(), it.mae(), it.r2()],
        None => {
            let [rmse, mae] = errors(j, &|i| sample.exposure(i));
            [rmse, mae, 1.0 - (rmse / errors(j, &|_| 1.0)[0]).powi(2)]
        }
    };
    let has_exposure = !sample.exposures.is_empty();
    let guess = if has_exposure {
        "the mean rate times its exposure"
    } else {
        "the mean"
    };
    let all = metrics.targets().iter().enumerate();
    for (j, target) in all
        .filter(|it| !it.1.actual_mean().is_nan())
        .take(MOST_TARGETS)
    {
        let [ours, theirs] = numbers([target.mae(), guessed(j)[1]]);
        let rival = match has_exposure {
            true => format!(
                "giving each row {guess} misses by {theirs}, and always guessing the mean misses by {}",
                number(errors(j, &|_| 1.0)[1])
            ),
            false => format!(
                "always guessing the mean{} misses by {theirs}",
                if sample.offsets.is_empty() {
                    ""
                } else {
                    ", moved by the offset,"
                }
            ),
        };
        page.lead(&format!(
            "On average the model misses {} by {ours}, where {rival}. Its root mean square error is {} that of the baseline.",
            clipped(target.name()),
            verdict(target.rmse(), guessed(j)[0])
        ));
    }
    if metrics.targets().len() > 1 {
        page.paragraph(&format!(
            "The rest of this page is about the first target, {}.",
            target(scored.model)
        ));
    }
    let (target, [rmse, mae, r2]) = (&metrics.targets()[0], guessed(0));
    let mut lines = vec![
        line(
            "mae",
            "Mean absolute error",
            [target.mae(), mae],
            "The size of a miss, on average, in the target's unit.",
        ),
        line(
            "rmse",
            "Root mean square error",
            [target.rmse(), rmse],
            "The same, with large misses counting for more.",
        ),
        line(
            "r2",
            "R²",
            [target.r2(), r2],
            "The share of the variation that it accounts for. 1 is perfect.",
        ),
        line(
            "coverage",
            "Coverage",
            [target.coverage(), f64::NAN],
            format!(
                "The rows that lie inside their {:.0}% intervals.",
                100.0 * metrics.level()
            ),
        ),
    ];
    if metrics.deviance_power() > 0.0 {
        let theirs = baseline.map_or(f64::NAN, |it| it.targets()[0].deviance());
        lines.push(line(
            "deviance",
            "Deviance",
            [target.deviance(), theirs],
            "The error that suits counts and amounts. Lower is better.",
        ));
    }
    (
        lines,
        format!(
            "{guess}, as it was in {}",
            if baseline.is_some() {
                "training"
            } else {
                "these rows"
            }
        ),
    )
}

pub(super) fn write_deciles(page: &mut Page, scored: &Scored<'_>) {
    let (deciles, positive) = (
        scored.evaluation.metrics().deciles(),
        scored.model.positive(),
    );
    if deciles.len() < 2 {
        return;
    }
    page.heading("Deciles");
    page.paragraph(&match positive {
        Some(label) => format!("The rows in tenths by their probability of “{}”, from the highest. The last column is the share of that class that is found down to there.", clipped(label)),
        None => "The rows in tenths by their prediction, from the highest. The last column is the share of the actual total down to there.".into(),
    });
    let lines = deciles.iter().zip(1..).map(|(it, k): (_, usize)| {
        let means = [it.predicted, it.actual];
        let [predicted, actual] = if positive.is_some() {
            percents(means)
        } else {
            numbers(means)
        };
        [
            k.to_string(),
            grouped(it.rows),
            predicted,
            actual,
            if it.captured.is_nan() {
                "n/a".into()
            } else {
                percent(it.captured)
            },
        ]
        .map(Cell::Number)
        .into()
    });
    page.table(
        &["Decile", "Rows", "Predicted", "Actual", "Captured"],
        lines,
    );
}

/// The scores for each value of the column that was asked for.
pub(super) fn write_by(page: &mut Page, scored: &Scored<'_>) {
    let Some(name) = scored.evaluation.by_column() else {
        return;
    };
    let keys = match scored.evaluation.metrics() {
        Metrics::Classes(_) => [
            ("log_loss", "Log loss"),
            ("accuracy", "Accuracy"),
            ("auc", "AUC"),
        ],
        Metrics::Numbers(_) => [
            ("rmse", "Root mean square error"),
            ("mae", "Mean absolute error"),
            ("r2", "R²"),
        ],
    };
    let score = |own: &Evaluation, key: &str| {
        (own.metrics().named().iter())
            .find(|it| it.0 == key)
            .map_or(f64::NAN, |it| it.1)
    };
    let mut values = Vec::from_iter(scored.evaluation.by());
    page.heading(&format!("By {}", clipped(name)));
    if values.len() > MOST_VALUES {
        page.paragraph(&format!(
            "These are the {MOST_VALUES} worst of its {} values.",
            grouped(values.len())
        ));
        values.sort_by_cached_key(|it| std::cmp::Reverse(score(&it.1, keys[0].0).to_bits()));
    }
    let line = |(value, own): &(String, Evaluation)| {
        let scores = keys.map(|(key, _)| {
            shown(key, [score(own, key), score(&scored.evaluation, key)])[0].clone()
        });
        let mut cells = vec![
            Cell::name(if value.is_empty() { "missing" } else { value }),
            Cell::Number(grouped(own.metrics().n_rows())),
        ];
        cells.extend(scores.map(Cell::Number));
        cells.insert(3, Cell::Text(interval(own)(keys[0].0)));
        cells
    };
    page.table(
        &[
            name,
            "Rows",
            keys[0].1,
            "Its 95% interval",
            keys[1].1,
            keys[2].1,
        ],
        values.into_iter().take(MOST_VALUES).map(line),
    );
}
