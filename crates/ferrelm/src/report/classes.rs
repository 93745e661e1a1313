//! The threshold and the curves of a classifier.

use ferrelm_plot::{Panel, Series};

use super::confusion::{self, worst_classes};
use super::evidence::Scored;
use super::page::{Cell, Chart, Page, clipped};
use super::words::{grouped, keyed, number, percent};
use crate::Model;
use crate::metrics::{ClassMetrics, Cut};

const MOST_CURVES: usize = 4;
/// A curve gets a point when it has moved this far.
const LEAST_STEP: f64 = 0.004;

pub(super) fn write(page: &mut Page, scored: &Scored<'_>, metrics: &ClassMetrics) {
    let (model, threshold) = (scored.model, threshold(scored.model));
    page.paragraph(&match (model.positive(), threshold) {
        (Some(label), Some(at)) => format!(
            "The threshold is {}: a row is called “{}” from that probability up.",
            number(at),
            clipped(label)
        ),
        _ if model.predictor().choices().balanced => {
            "There is no threshold: a row gets the class that is most above its share in training."
                .into()
        }
        _ => "There is no threshold: a row gets its likeliest class.".into(),
    });
    let mut classes = metrics
        .positive()
        .map_or_else(|| worst_classes(metrics, MOST_CURVES), |class| vec![class]);
    classes.retain(|&class| class < model.labels().len());
    let [roc, precision] = curves(scored, &classes);
    page.charts([roc, precision, calibration(scored, metrics.positive())]);
    if metrics.positive().is_none() && classes.len() < model.labels().len() {
        page.aside("The curves are of the classes with the lowest recall, each against the rest.");
    }
    confusion::write(page, metrics);
    thresholds(page, metrics, threshold);
}

/// The probability from which the positive class is named, if one number says that.
fn threshold(model: &Model) -> Option<f64> {
    let class = model.positive_class().filter(|_| model.labels().len() == 2);
    model.threshold().or(class.map(|class| {
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..60 {
            let p = f64::midpoint(low, high);
            let is_named = model.decide(&if class == 0 {
                [p, 1.0 - p]
            } else {
                [1.0 - p, p]
            }) == class;
            *(if is_named { &mut high } else { &mut low }) = p;
        }
        number(high).parse().unwrap_or(high)
    }))
}

fn thresholds(page: &mut Page, metrics: &ClassMetrics, in_use: Option<f64>) {
    let mut cuts = metrics.cuts(in_use.as_slice());
    cuts.extend(
        metrics
            .telling_cuts()
            .into_iter()
            .filter(|cut| Some(cut.threshold) != in_use),
    );
    linalg_core::sort_by(&mut cuts, |it| it.threshold);
    let Some(class) = metrics.positive().filter(|_| !cuts.is_empty()) else {
        return;
    };
    page.heading("Thresholds");
    page.paragraph(&format!(
        "What each threshold for “{}” would do. False alarms are the share of the other rows that are flagged.",
        clipped(&metrics.labels()[class])
    ));
    let line = |cut: &Cut| {
        let name = format!(
            "{}{}",
            cut.threshold,
            if Some(cut.threshold) == in_use {
                " (in use)"
            } else {
                ""
            }
        );
        let shares = [cut.precision, cut.recall, cut.false_alarms].map(percent);
        [Cell::Text(name), Cell::Number(grouped(cut.n_rows))]
            .into_iter()
            .chain(shares.map(Cell::Number))
            .collect()
    };
    page.table(
        &[
            "Threshold",
            "Rows flagged",
            "Precision",
            "Recall",
            "False alarms",
        ],
        cuts.iter().map(line),
    );
}

struct Guess {
    row: usize,
    probability: f64,
    is_hit: bool,
}

/// For each row of the sample, the probability of `class` and whether the row is of it. The surest come first.
fn guesses(scored: &Scored<'_>, class: impl Fn(&[f64]) -> usize) -> Vec<Guess> {
    let guess = |(row, all): (usize, &[f64])| Guess {
        row,
        probability: all[class(all)],
        is_hit: class(all) == scored.actual(row) as usize,
    };
    let mut guesses = Vec::from_iter(scored.predictions.iter_rows().enumerate().map(guess));
    linalg_core::sort_by(&mut guesses, |it| -it.probability);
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

fn curves(scored: &Scored<'_>, classes: &[usize]) -> [Chart; 2] {
    let square = || Panel::new("").x_range(0.0, 1.0).y_range(0.0, 1.02);
    let mut roc = square().axes(
        "share of the other rows that are flagged",
        "share of the class that is found",
    );
    let mut precision = square().axes(
        "share of the class that is found",
        "share of the flags that are right",
    );
    let (names, key) = keyed(classes.iter().map(|&class| &scored.model.labels()[class]));
    for (k, &class) in classes.iter().enumerate() {
        // The weight of the class, and of all rows, down to each probability.
        let (guesses, mut counts) = (guesses(scored, |_| class), Vec::new());
        for tie in guesses.chunk_by(|a, b| a.probability == b.probability) {
            let add = |(hits, all): (f64, f64), it: &Guess| {
                let weight = scored.sample.weight(it.row);
                (hits + weight * f64::from(it.is_hit), all + weight)
            };
            counts.push(
                tie.iter()
                    .fold(counts.last().copied().unwrap_or_default(), add),
            );
        }
        let (n_hits, n_rows) = counts.last().copied().unwrap_or_default();
        if n_hits == 0.0 {
            continue;
        }
        let line = |points| Series::line(&names[k], points).style(k, k);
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
        Chart::new(
            "ROC curve",
            roc.series(diagonal()),
            format!(
                "Each threshold trades finding a class against false alarms. The top left corner is perfect, and the diagonal is guessing.{key}"
            ),
        ),
        Chart::new(
            "Precision and recall",
            precision,
            format!(
                "To find more of a class, the model must flag rows that it is less sure of. The top right corner is perfect.{key}"
            ),
        ),
    ]
}

fn calibration(scored: &Scored<'_>, positive: Option<usize>) -> Chart {
    let guesses = guesses(scored, |all| positive.unwrap_or_else(|| elm::largest(all)));
    let tenth = |guess: &Guess| (10.0 * guess.probability).min(9.0) as usize;
    let point = |bin: &[Guess]| {
        let weights = Vec::from_iter(bin.iter().map(|it| scored.sample.weight(it.row)));
        let total: f64 = weights.iter().sum();
        let mean = |value: fn(&Guess) -> f64| {
            bin.iter()
                .zip(&weights)
                .map(|(it, weight)| value(it) * weight / total)
                .sum::<f64>()
        };
        // Wilson's 95% interval, at the effective number of rows.
        let (share, k) = (
            mean(|it| it.is_hit.into()).min(1.0),
            (1.96 * linalg_core::norm(&weights) / total).powi(2),
        );
        let half = (k * share * (1.0 - share) + k * k / 4.0).sqrt();
        let ends = (
            (share + k / 2.0 - half) / (1.0 + k),
            (share + k / 2.0 + half) / (1.0 + k),
        );
        ((mean(|it| it.probability), share), ends)
    };
    let (points, band): (Vec<_>, Vec<_>) = guesses
        .chunk_by(|a, b| tenth(a) == tenth(b))
        .rev()
        .map(point)
        .unzip();
    let name = positive.map_or("the likeliest class".into(), |class| {
        format!("“{}”", clipped(&scored.model.labels()[class]))
    });
    let panel = Panel::new("").axes("probability that the model gave", "share that came true");
    let panel = panel
        .x_range(0.0, 1.0)
        .y_range(0.0, 1.02)
        .series(diagonal());
    Chart::new(
        "Calibration",
        panel.series(Series::points("", points).band(band).style(0, 0)),
        format!(
            "On the diagonal, a probability of 70% for {name} comes true 70% of the time. The bars show what chance alone could do."
        ),
    )
}
