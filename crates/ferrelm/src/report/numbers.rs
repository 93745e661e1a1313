//! The charts of a regression.

use ferrelm_plot::{Panel, Series};

use super::evidence::Evidence;
use super::page::Page;
use super::{mean, number};
use crate::Result;
use crate::metrics::NumberMetrics;

const MOST_POINTS: usize = 800;
const COVERAGE_ROWS: usize = 4000;
const LEVELS: [f64; 5] = [0.5, 0.65, 0.8, 0.9, 0.95];

pub(super) fn write(
    page: &mut Page,
    evidence: &Evidence<'_>,
    metrics: &NumberMetrics,
) -> Result<()> {
    let (actual, name) = (evidence.sample.targets.view().col(0), evidence.target());
    let mut pairs = Vec::from_iter(evidence.predictions.view().col(0).zip(actual));
    let shown = pairs[..pairs.len().min(MOST_POINTS)].to_vec();
    let ends = shown
        .iter()
        .fold([f64::MAX, f64::MIN], |[low, high], pair| {
            [low.min(pair.0), high.max(pair.0)]
        });
    let against = Panel::new("Predicted against actual")
        .axes(format!("predicted {name}"), format!("actual {name}"))
        .series(Series::points("", shown.iter().copied()).style(0, 0))
        .series(Series::line("", ends.map(|end| (end, end))).style(1, 0));

    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let means = pairs.chunks(pairs.len().div_ceil(12).max(20));
    let means = means.map(|bin| {
        (
            mean(bin.iter().map(|it| it.0)),
            mean(bin.iter().map(|it| it.1 - it.0)),
        )
    });
    let residuals = Panel::new("Residuals")
        .axes(format!("predicted {name}"), "actual less predicted")
        .series(
            Series::points(
                "",
                shown
                    .iter()
                    .map(|&(predicted, actual)| (predicted, actual - predicted)),
            )
            .style(0, 0),
        )
        .series(Series::line("", means).style(1, 0))
        .h_line(0.0, "");

    let (rows, model) = (evidence.some_rows(COVERAGE_ROWS), evidence.model);
    let covered = |level| {
        let ends = (model.predictor()).bounds(model.encoder().schema(), &rows, Some(level), &[])?;
        let (low, high) = (&ends[0], &ends[1]);
        let is_inside = |i| f64::from((low[(i, 0)]..=high[(i, 0)]).contains(&rows.targets[(i, 0)]));
        Ok((
            100.0 * level,
            100.0 * mean((0..rows.n_rows()).map(is_inside)),
        ))
    };
    let coverage = Panel::new("Coverage of the intervals")
        .axes("% of the rows that it should cover", "% that it covers")
        .series(Series::line("", [(45.0, 45.0), (100.0, 100.0)]).style(6, 2))
        .series(
            Series::line(
                "",
                LEVELS
                    .map(covered)
                    .into_iter()
                    .collect::<Result<Vec<_>>>()?,
            )
            .markers()
            .style(0, 0),
        );

    let target = &metrics.targets()[0];
    page.charts([
        (against, format!("Each point is one of {} rows. A perfect model would put them all on the line.", shown.len())),
        (
            residuals,
            format!(
                "The line is the mean miss. Where it is above 0, the model predicts too little. Over all rows it predicts {} against an actual {}.",
                number(target.predicted_mean()),
                number(target.actual_mean())
            ),
        ),
        (
            coverage,
            format!(
                "Below the diagonal, the model is surer than it should be. Its {:.0}% intervals are {} wide on average.",
                100.0 * metrics.level(),
                number(target.interval_width())
            ),
        ),
    ]);
    Ok(())
}
