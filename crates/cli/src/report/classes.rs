//! The tables that follow the scores of classes.

use ferrelm::metrics::{ClassMetrics, Cut};

use crate::terminal::columns;

/// A confusion matrix of more classes does not fit a terminal.
const MAX_SHOWN_CLASSES: usize = 15;

const THRESHOLDS: [f64; 16] = [
    0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95,
];

pub(super) fn cuts(scores: &ClassMetrics) -> Vec<Cut> {
    scores.cuts(&THRESHOLDS)
}

/// Precision and recall by threshold, without those that pick no rows or no more than the next.
pub(super) fn thresholds(scores: &ClassMetrics) -> Option<String> {
    let (label, mut cuts) = (&scores.labels()[scores.positive()?], cuts(scores));
    cuts.retain(|cut| cut.n_rows > 0);
    // Below the highest threshold that finds the whole class, there are only more false alarms.
    let first = cuts.iter().rposition(|cut| cut.recall == 1.0);
    cuts.drain(..first.unwrap_or(0));
    cuts.reverse();
    cuts.dedup_by_key(|cut| cut.n_rows);
    let head = [
        &format!("threshold for {label}"),
        "rows",
        "precision",
        "recall",
    ]
    .map(String::from);
    let rows = cuts.iter().rev().map(|cut| {
        [
            cut.threshold.to_string(),
            cut.n_rows.to_string(),
            format!("{:.3}", cut.precision),
            format!("{:.3}", cut.recall),
        ]
    });
    (!cuts.is_empty()).then(|| columns("<>>>", std::iter::once(head).chain(rows)))
}

pub(super) fn confusion(scores: &ClassMetrics) -> Option<String> {
    let labels = scores.labels();
    if labels.len() > MAX_SHOWN_CLASSES {
        return None;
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
    Some(columns(
        &format!("<{}", ">".repeat(labels.len() + 1)),
        std::iter::once(head).chain(labels.iter().enumerate().map(row)),
    ))
}
