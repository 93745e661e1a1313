//! The confusion matrix and the curves of a classifier.

use ferrelm_plot::{Panel, Series};

use super::evidence::Evidence;
use super::page::{Cell, Chart, Page, clipped};
use super::{mean, percent};
use crate::metrics::ClassMetrics;

const MOST_CLASSES: usize = 20;
const MOST_CURVES: usize = 6;
/// A curve gets a point when it has moved this far.
const LEAST_STEP: f64 = 0.004;

pub(super) fn write(page: &mut Page, evidence: &Evidence<'_>, metrics: &ClassMetrics) {
    let classes = evidence.shown_classes(MOST_CURVES);
    let [roc, precision] = curves(evidence, &classes);
    page.charts([roc, precision, calibration(evidence, metrics.positive())]);
    if classes.len() > 1 && classes.len() < evidence.model.labels().len() {
        page.aside(&format!(
            "The curves are of the {} most frequent classes, each against the rest.",
            classes.len()
        ));
    }
    confusion(page, metrics);
}

fn confusion(page: &mut Page, metrics: &ClassMetrics) {
    let (labels, mut classes) = (metrics.labels(), Vec::from_iter(0..metrics.labels().len()));
    classes.sort_by_cached_key(|&class| std::cmp::Reverse(metrics.support(class)));
    classes.truncate(MOST_CLASSES);
    classes.sort_unstable();
    page.heading("Confusion matrix");
    page.paragraph(
        "A line for each actual class, and a column for what the model said. Recall is the share of a class that it \
         finds. Precision is how often it is right when it names that class.",
    );
    let line = |&actual: &usize| {
        let (support, right) = (
            metrics.support(actual) as f64,
            metrics.count(actual, actual) as f64,
        );
        let named: usize = (0..labels.len())
            .map(|other| metrics.count(other, actual))
            .sum();
        let counts = classes.iter().map(|&said| {
            let count = metrics.count(actual, said);
            Cell::Count(count, count as f64 / support, said == actual)
        });
        let shares =
            [right / support, right / named as f64].map(|share| Cell::Number(percent(share)));
        [Cell::name(&labels[actual])]
            .into_iter()
            .chain(counts)
            .chain(shares)
            .collect()
    };
    let header = ["Actual"]
        .into_iter()
        .chain(classes.iter().map(|&class| &*labels[class]));
    page.table(
        &Vec::from_iter(header.chain(["Recall", "Precision"])),
        classes.iter().map(line),
    );
    if classes.len() < labels.len() {
        page.aside(&format!(
            "These are the {MOST_CLASSES} most frequent of {} classes.",
            labels.len()
        ));
    }
}

/// For each row of the sample, the probability of `class` and whether the row is of it.
fn guesses(evidence: &Evidence<'_>, class: impl Fn(&[f64]) -> usize) -> Vec<(f64, bool)> {
    let rows = evidence
        .predictions
        .iter_rows()
        .zip(evidence.sample.targets.view().col(0));
    let mut guesses =
        Vec::from_iter(rows.map(|(all, actual)| (all[class(all)], class(all) == actual as usize)));
    guesses.sort_by(|a, b| b.0.total_cmp(&a.0));
    guesses
}

fn thinned(points: impl Iterator<Item = (f64, f64)> + Clone) -> Vec<(f64, f64)> {
    let (last, mut points) = (points.clone().last(), Vec::from_iter(points));
    points.dedup_by(|next, kept| (next.0 - kept.0).hypot(next.1 - kept.1) < LEAST_STEP);
    points.extend(last);
    points
}

fn diagonal() -> Series {
    Series::line("", [(0.0, 0.0), (1.0, 1.0)]).style(6, 2)
}

fn curves(evidence: &Evidence<'_>, classes: &[usize]) -> [Chart; 2] {
    let square = |title| Panel::new(title).x_range(0.0, 1.0).y_range(0.0, 1.02);
    let mut roc = square("ROC curve").axes(
        "share of the other rows that are flagged",
        "share of the class that is found",
    );
    let mut precision = square("Precision and recall").axes(
        "share of the class that is found",
        "share of the flags that are right",
    );
    for (colour, &class) in classes.iter().enumerate() {
        // The rows of the class, and all rows, down to each probability.
        let (guesses, mut counts) = (guesses(evidence, |_| class), Vec::new());
        for tie in guesses.chunk_by(|a, b| a.0 == b.0) {
            let (hits, all) = counts.last().copied().unwrap_or((0.0, 0.0));
            counts.push((
                hits + tie.iter().filter(|it| it.1).count() as f64,
                all + tie.len() as f64,
            ));
        }
        let (n_hits, n_rows) = counts.last().copied().unwrap_or_default();
        if n_hits == 0.0 {
            continue;
        }
        let line = |points| {
            Series::line(clipped(&evidence.model.labels()[class]), points).style(colour, 0)
        };
        let rates = counts
            .iter()
            .map(|&(hits, all)| ((all - hits) / (n_rows - n_hits), hits / n_hits));
        roc = roc.series(line(thinned([(0.0, 0.0)].into_iter().chain(rates))));
        precision = precision.series(line(thinned(
            counts
                .iter()
                .map(|&(hits, all)| (hits / n_hits, hits / all)),
        )));
    }
    [
        (roc.series(diagonal()), "Each threshold trades finding a class against false alarms. The top left corner is perfect, and the diagonal is guessing.".into()),
        (precision, "To find more of a class, the model must flag rows that it is less sure of. The top right corner is perfect.".into()),
    ]
}

fn calibration(evidence: &Evidence<'_>, positive: Option<usize>) -> Chart {
    let guesses = guesses(evidence, |all| {
        positive.unwrap_or_else(|| elm::largest(all))
    });
    let tenth = |guess: &(f64, bool)| (10.0 * guess.0).min(9.0) as usize;
    let bins = guesses
        .chunk_by(|a, b| tenth(a) == tenth(b))
        .rev()
        .map(|bin| {
            // Wilson's 95% interval.
            let (share, k) = (
                mean(bin.iter().map(|it| f64::from(it.1))),
                1.96f64.powi(2) / bin.len() as f64,
            );
            let half = (k * share * (1.0 - share) + k * k / 4.0).sqrt();
            let ends = (
                (share + k / 2.0 - half) / (1.0 + k),
                (share + k / 2.0 + half) / (1.0 + k),
            );
            ((mean(bin.iter().map(|it| it.0)), share), ends)
        });
    let (points, band): (Vec<_>, Vec<_>) = bins.unzip();
    let name = positive.map_or("the likeliest class".into(), |class| {
        clipped(&evidence.model.labels()[class])
    });
    let panel =
        Panel::new("Calibration").axes("probability that the model gave", "share that came true");
    let panel = panel
        .x_range(0.0, 1.0)
        .y_range(0.0, 1.02)
        .series(diagonal());
    (
        panel.series(Series::points(name, points).band(band).style(0, 0)),
        "On the diagonal, a probability of 70% comes true 70% of the time. The bars show what chance alone could do.".into(),
    )
}
