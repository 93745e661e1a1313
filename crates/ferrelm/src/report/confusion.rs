//! Which classes are taken for which.

use super::page::{Cell, Page, clipped};
use super::words::{grouped, percent};
use crate::metrics::ClassMetrics;

const MOST_CLASSES: usize = 20;
/// The characters that the heads of all columns may have. Past them, the classes are numbered.
const HEAD_ROOM: usize = 60;

/// At most so many classes, in their order: those of which the least share is found.
pub(super) fn worst_classes(metrics: &ClassMetrics, most: usize) -> Vec<usize> {
    let recall = |class| metrics.recall(class).unwrap_or(2.0);
    let mut classes = Vec::from_iter(0..metrics.labels().len());
    classes.sort_by_cached_key(|&class| {
        (
            recall(class).to_bits(),
            std::cmp::Reverse(metrics.support(class)),
        )
    });
    classes.truncate(most);
    classes.sort_unstable();
    classes
}

pub(super) fn write(page: &mut Page, metrics: &ClassMetrics) {
    let (labels, classes) = (metrics.labels(), worst_classes(metrics, MOST_CLASSES));
    let has_others = classes.len() < labels.len();
    page.heading("Confusion matrix");
    page.paragraph(
        "A line for each actual class, and a column for what the model said. Recall is the share of a class that it \
         finds. Precision is how often it is right when it names that class.",
    );
    if has_others {
        page.paragraph(&format!(
            "These are the {MOST_CLASSES} classes with the lowest recall, of {}.",
            grouped(labels.len())
        ));
    }
    let longest = classes
        .iter()
        .map(|&class| labels[class].chars().count())
        .max();
    let is_numbered = longest.unwrap_or(0) * classes.len() > HEAD_ROOM;
    let line = |(&actual, k): (&usize, usize)| {
        let (support, name) = (metrics.support(actual), clipped(&labels[actual]));
        let mut counts = Vec::from_iter(
            classes
                .iter()
                .map(|&said| (metrics.count(actual, said), said == actual)),
        );
        counts.extend(
            has_others.then(|| (support - counts.iter().map(|it| it.0).sum::<usize>(), false)),
        );
        let shaded = |(count, is_right): (usize, bool)| {
            Cell::Shaded(count.to_string(), count as f64 / support as f64, is_right)
        };
        let shares = [metrics.recall(actual), metrics.precision(actual)];
        let mut cells = vec![Cell::Text(if is_numbered {
            format!("({k}) {name}")
        } else {
            name
        })];
        cells.extend(counts.into_iter().map(shaded));
        cells.extend(shares.map(|share| Cell::Number(percent(share.unwrap_or(f64::NAN)))));
        cells
    };
    let head = |(&class, k): (&usize, usize)| {
        if is_numbered {
            format!("({k})")
        } else {
            labels[class].clone()
        }
    };
    let mut header = vec!["Actual".to_owned()];
    header.extend(
        classes
            .iter()
            .zip(1..)
            .map(head)
            .chain(has_others.then(|| "Rest".into())),
    );
    header.extend(["Recall".into(), "Precision".into()]);
    page.table(&header, classes.iter().zip(1..).map(line));
}
