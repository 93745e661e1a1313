//! The tables that follow the scores of classes.

use ferrelm::metrics::ClassMetrics;

use crate::terminal::columns;

/// A confusion matrix of more classes does not fit a terminal.
const MAX_SHOWN_CLASSES: usize = 15;

/// Precision and recall by threshold.
pub(super) fn thresholds(scores: &ClassMetrics) -> Option<String> {
    let (label, cuts) = (&scores.labels()[scores.positive()?], scores.telling_cuts());
    let head = [
        &format!("threshold for {label}"),
        "rows",
        "precision",
        "recall",
    ]
    .map(String::from);
    let rows = cuts.iter().map(|cut| {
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
