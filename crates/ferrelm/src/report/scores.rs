//! The scores beside those of the baseline, in plain words.

use super::evidence::Evidence;
use super::page::{Cell, Page, clipped};
use super::{mean, number, percent};
use crate::metrics::{ClassMetrics, Metrics, NumberMetrics};

/// The most targets that get a sentence.
const MOST_TARGETS: usize = 5;

/// A score's name, those of the model and of the baseline, and its meaning.
type Line = (&'static str, [String; 2], String);

pub(super) fn write(page: &mut Page, evidence: &Evidence<'_>) {
    let (baseline, is_known) = (
        evidence.evaluation.baseline(),
        evidence.model.summary().is_some(),
    );
    let (lines, guess) = match evidence.evaluation.metrics() {
        Metrics::Classes(metrics) => (
            of_classes(page, metrics, baseline),
            "the shares of the classes",
        ),
        Metrics::Numbers(metrics) => (of_numbers(page, evidence, metrics, baseline), "the mean"),
    };
    let row = |(name, [ours, theirs], meaning): Line| {
        vec![
            Cell::Text(name.into()),
            Cell::Number(ours),
            Cell::Number(theirs),
            Cell::Prose(meaning),
        ]
    };
    page.table(
        &["Score", "Model", "Baseline", "What it means"],
        lines.into_iter().map(row),
    );
    page.aside(&format!(
        "The baseline looks at no column, and gives every row {guess} {}.",
        if is_known {
            "in training"
        } else {
            "in these rows, since the model did not keep those of training"
        }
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

fn of_classes(page: &mut Page, metrics: &ClassMetrics, baseline: Option<&Metrics>) -> Vec<Line> {
    let shares = (0..metrics.labels().len()).map(|class| metrics.share(class));
    let present = Vec::from_iter(shares.clone().filter(|&share| share > 0.0));
    let [accuracy, balanced, log_loss] = match baseline {
        Some(Metrics::Classes(it)) => [it.accuracy(), it.balanced_accuracy(), it.log_loss()],
        _ => [
            shares.fold(0.0, f64::max),
            1.0 / present.len() as f64,
            present.iter().map(|share| -share * share.ln()).sum(),
        ],
    };
    page.lead(&format!(
        "The model is right on {} of the rows, where always naming the commonest class is right on {}. \
         The error of its probabilities is {} that of the baseline.",
        percent(metrics.accuracy()),
        percent(accuracy),
        verdict(metrics.log_loss(), log_loss)
    ));
    let mut lines = vec![
        (
            "Accuracy",
            [metrics.accuracy(), accuracy].map(percent),
            "The share of the rows whose class it names.".into(),
        ),
        (
            "Balanced accuracy",
            [metrics.balanced_accuracy(), balanced].map(percent),
            "The same, with every class counting alike, however rare.".into(),
        ),
        (
            "Log loss",
            [metrics.log_loss(), log_loss].map(number),
            "The error of the probabilities. Lower is better, and being sure and wrong costs most."
                .into(),
        ),
    ];
    if let Some(class) = metrics.positive() {
        let (label, share) = (clipped(&metrics.labels()[class]), metrics.share(class));
        lines.extend([
            (
                "AUC",
                [metrics.auc(), 0.5].map(number),
                format!("How often a row of “{label}” is ranked above another row."),
            ),
            (
                "Average precision",
                [metrics.average_precision(), share].map(number),
                format!("How many of the rows that it ranks highest are “{label}”, on average."),
            ),
        ]);
    }
    lines
}

fn of_numbers(
    page: &mut Page,
    evidence: &Evidence<'_>,
    metrics: &NumberMetrics,
    baseline: Option<&Metrics>,
) -> Vec<Line> {
    let baseline = match baseline {
        Some(Metrics::Numbers(it)) => Some(it),
        _ => None,
    };
    // The baseline's root mean square error, mean absolute error and R² for one target.
    let guessed = |j: usize| match baseline.map(|it| &it.targets()[j]) {
        Some(it) => [it.rmse(), it.mae(), it.r2()],
        None => {
            let (target, actual) = (&metrics.targets()[j], evidence.sample.targets.view().col(j));
            let gaps = actual
                .filter(|value| !value.is_nan())
                .map(|value| value - target.actual_mean());
            [
                mean(gaps.clone().map(|gap| gap * gap)).sqrt(),
                mean(gaps.map(f64::abs)),
                0.0,
            ]
        }
    };
    let scored = (metrics.targets().iter().enumerate()).filter(|it| !it.1.actual_mean().is_nan());
    for (j, target) in scored.take(MOST_TARGETS) {
        page.lead(&format!(
            "On average the model misses {} by {}, where always guessing the mean misses by {}. \
             Its root mean square error is {} that of the baseline.",
            clipped(target.name()),
            number(target.mae()),
            number(guessed(j)[1]),
            verdict(target.rmse(), guessed(j)[0])
        ));
    }
    if metrics.targets().len() > 1 {
        page.paragraph(&format!(
            "The rest of this page is about the first target, {}.",
            evidence.target()
        ));
    }
    let (target, [rmse, mae, r2]) = (&metrics.targets()[0], guessed(0));
    let mut lines = vec![
        (
            "Mean absolute error",
            [target.mae(), mae].map(number),
            "The size of a miss, on average, in the target's unit.".into(),
        ),
        (
            "Root mean square error",
            [target.rmse(), rmse].map(number),
            "The same, with large misses counting for more.".into(),
        ),
        (
            "R²",
            [target.r2(), r2].map(|r2| {
                if r2.abs() < 1e3 {
                    format!("{r2:.3}").replace("-0.000", "0.000")
                } else {
                    number(r2)
                }
            }),
            "The share of the variation that it accounts for. 1 is perfect.".into(),
        ),
        (
            "Coverage",
            [target.coverage(), f64::NAN].map(percent),
            format!(
                "The rows that lie inside their {:.0}% intervals.",
                100.0 * metrics.level()
            ),
        ),
    ];
    if metrics.deviance_power() > 0.0 {
        let theirs = baseline.map_or(f64::NAN, |it| it.targets()[0].deviance());
        lines.push((
            "Deviance",
            [target.deviance(), theirs].map(number),
            "The error that suits counts and amounts. Lower is better.".into(),
        ));
    }
    lines
}
