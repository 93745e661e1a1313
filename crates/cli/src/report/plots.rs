//! The panels that commands draw.

use ferrelm::{
    Model,
    learn::Family,
    metrics::{ClassMetrics, Metrics, TargetMetrics},
};
use ferrelm_plot::{Figure, Panel, Series};

/// The most columns, classes and targets that a figure has room for.
const MAX_BARS: usize = 15;
const MAX_CLASSES: usize = 40;
const MAX_TARGETS: usize = 9;

pub(crate) fn svg(title: impl Into<String>, panels: impl IntoIterator<Item = Panel>) -> String {
    panels
        .into_iter()
        .fold(Figure::new(title), Figure::panel)
        .to_svg()
}

/// The input columns, most important first.
pub(crate) fn ranked(model: &Model) -> Vec<(&str, f64)> {
    let mut importances: Vec<_> = model.importances().collect();
    importances.sort_by(|a, b| b.1.total_cmp(&a.1));
    importances
}

/// The steps of the solve, if there is a curve to draw, and the most important columns.
pub(crate) fn of_model(model: &Model) -> Vec<Panel> {
    let steps = model.predictor().report().steps();
    let curve = |name, norm: fn(&ferrelm::ncelm::Step) -> f64| {
        Series::line(
            name,
            steps
                .iter()
                .zip(1..)
                .map(|(step, i)| (f64::from(i), norm(step))),
        )
        .markers()
    };
    let convergence = Panel::new("Convergence")
        .axes("iteration", "size of the step")
        .log_y();
    let convergence = convergence
        .series(curve("L1 norm", |step| step.l1))
        .series(curve("L2 norm", |step| step.l2));
    let has_curve = model.predictor().choices().model == Family::Ncelm
        && steps.iter().any(|step| step.l1 > 0.0);
    let importances = Panel::bars(
        "Most important columns",
        ranked(model).into_iter().take(MAX_BARS),
    )
    .axes("share", "");
    has_curve
        .then_some(convergence)
        .into_iter()
        .chain([importances])
        .collect()
}

pub(crate) fn of_scores(metrics: &Metrics) -> Vec<Panel> {
    match metrics {
        Metrics::Classes(scores) => vec![confusion(scores), reliability(scores)],
        Metrics::Numbers(scores) => scores
            .targets()
            .iter()
            .take(MAX_TARGETS)
            .map(predicted_against_actual)
            .collect(),
        _ => Vec::new(),
    }
}

fn confusion(scores: &ClassMetrics) -> Panel {
    let mut classes: Vec<usize> = (0..scores.labels().len()).collect();
    classes.sort_by_cached_key(|&class| std::cmp::Reverse(scores.support(class)));
    let of = if classes.len() > MAX_CLASSES {
        format!(" of the {MAX_CLASSES} largest classes")
    } else {
        String::new()
    };
    classes.truncate(MAX_CLASSES);
    classes.sort_unstable();
    let labels = || classes.iter().map(|&class| &scores.labels()[class]);
    let counts = classes.iter().flat_map(|&actual| {
        classes
            .iter()
            .map(move |&predicted| scores.count(actual, predicted) as f64)
    });
    Panel::heat_map(
        format!("Confusion{of} (accuracy {:.3})", scores.accuracy()),
        labels(),
        labels(),
        counts,
    )
    .axes("predicted", "actual")
}

fn reliability(scores: &ClassMetrics) -> Panel {
    // Wilson's 95% interval, since a bin may hold only a few rows.
    let band = scores.bins().map(|bin| {
        let (p, k) = (bin.accuracy(), 1.96_f64.powi(2) / bin.n_rows() as f64);
        let half = (k * p * (1.0 - p) + k * k / 4.0).sqrt();
        (
            (p + k / 2.0 - half) / (1.0 + k),
            (p + k / 2.0 + half) / (1.0 + k),
        )
    });
    Panel::new(format!(
        "Reliability (calibration error {:.3})",
        scores.calibration_error()
    ))
    .axes("probability of the predicted class", "share that was right")
    .series(
        Series::points(
            "rows by probability, with 95% range",
            scores.bins().map(|bin| (bin.confidence(), bin.accuracy())),
        )
        .band(band)
        .style(0, 0),
    )
    .series(perfect(0.0, 1.0))
}

fn predicted_against_actual(target: &TargetMetrics) -> Panel {
    let (low, high) = target.points().iter().fold(
        (f64::INFINITY, f64::NEG_INFINITY),
        |(low, high), &(actual, _)| (low.min(actual), high.max(actual)),
    );
    Panel::new(format!("{} (R² {:.3})", target.name(), target.r2()))
        .axes("actual", "predicted")
        .series(Series::points("rows", target.points().iter().copied()))
        .series(perfect(low, high))
}

fn perfect(low: f64, high: f64) -> Series {
    Series::line("perfect", [(low, low), (high, high)]).style(1, 1)
}
