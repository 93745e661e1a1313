//! The charts of a regression.

use ferrelm_plot::{Panel, Series};

use super::evidence::{Scored, first};
use super::page::{Chart, Page};
use super::words::{number, numbers};
use crate::Result;
use crate::metrics::NumberMetrics;

const MOST_POINTS: usize = 800;
const COVERAGE_ROWS: usize = 4000;
const LEVELS: [f64; 5] = [0.5, 0.65, 0.8, 0.9, 0.95];

pub(super) fn write(page: &mut Page, scored: &Scored<'_>, metrics: &NumberMetrics) -> Result<()> {
    let predicted = |i: usize| scored.predictions[(i, 0)];
    let residual = |i: usize| scored.actual(i) - predicted(i);
    let shown = || scored.rows().take(MOST_POINTS);
    let ends = [f64::min, f64::max].map(|end| shown().map(predicted).fold(f64::NAN, end));
    let against = Panel::new("")
        .axes("predicted", "actual")
        .series(Series::points("", shown().map(|i| (predicted(i), scored.actual(i)))).style(0, 0))
        .series(Series::line("", ends.map(|end| (end, end))).style(1, 0));

    let mut order = Vec::from_iter(scored.rows());
    linalg_core::sort_by(&mut order, |&it| predicted(it));
    let bins = order.chunks(order.len().div_ceil(12).max(20));
    let means = bins.map(|bin| {
        (
            scored.mean(bin.iter().copied(), predicted),
            scored.mean(bin.iter().copied(), residual),
        )
    });
    let residuals = Panel::new("")
        .axes("predicted", "actual less predicted")
        .series(Series::points("", shown().map(|i| (predicted(i), residual(i)))).style(0, 0))
        .series(Series::line("", means).style(1, 0))
        .h_line(0.0, "");

    let target = &metrics.targets()[0];
    let [predicted, actual] = numbers([target.predicted_mean(), target.actual_mean()]);
    let charts = [
        Chart::new(
            "Predicted against actual",
            against,
            format!(
                "Each point is one of {} rows. A perfect model would put them all on the line.",
                shown().len()
            ),
        ),
        Chart::new(
            "Residuals",
            residuals,
            format!(
                "The line is the mean miss. Where it is above 0, the model predicts too little. Over all rows it predicts {predicted} against an actual {actual}."
            ),
        ),
    ];
    page.charts(charts.into_iter().chain(coverage(scored, metrics)?));
    Ok(())
}

/// `None` if the fit held out too few rows for intervals.
fn coverage(scored: &Scored<'_>, metrics: &NumberMetrics) -> Result<Option<Chart>> {
    let (rows, predictor) = (
        first(&scored.sample, COVERAGE_ROWS),
        scored.model.predictor(),
    );
    let covered = |level| {
        let ends = predictor.bounds(scored.model.encoder().schema(), &rows, Some(level), &[])?;
        let is_inside =
            |i| f64::from((ends[0][(i, 0)]..=ends[1][(i, 0)]).contains(&scored.actual(i)));
        Ok((
            100.0 * level,
            100.0 * scored.mean(0..rows.n_rows(), is_inside),
        ))
    };
    let levels = LEVELS
        .into_iter()
        .filter(|&level| predictor.check_bounds(Some(level), &[]).is_ok());
    let panel = Panel::new("")
        .axes("% of the rows that it should cover", "% that it covers")
        .series(Series::line("", [(45.0, 45.0), (100.0, 100.0)]).style(6, 2))
        .series(
            Series::line("", levels.map(covered).collect::<Result<Vec<_>>>()?)
                .markers()
                .style(0, 0),
        );
    let width = metrics.targets()[0].interval_width();
    let caption = format!(
        "Below the diagonal, the model is surer than it should be. Its {:.0}% intervals are {} wide on average.",
        100.0 * metrics.level(),
        number(width)
    );
    Ok((!width.is_nan()).then(|| Chart::new("Coverage of the intervals", panel, caption)))
}
