//! The rows that a model predicts worst.

use ferrelm_table::records::Field;

use super::evidence::{Miss, Scored};
use super::input::inputs;
use super::page::{Cell, Page, clipped};
use super::words::{numbers, percent};
use crate::metrics::Metrics;
use crate::model::Output;
use crate::{Explainer, Result};

const REASONS: usize = 3;

pub(super) fn write(page: &mut Page, scored: &Scored<'_>, explainer: &Explainer<'_>) -> Result<()> {
    page.heading("Rows");
    page.paragraph("The rows that it predicts worst, with the columns that moved each prediction most. A wrong target in the data shows up here too.");
    let lines = scored
        .worst
        .iter()
        .map(|miss| worst_row(scored, explainer, miss));
    page.table(
        &["Row", "Actual", "Predicted", "Main reasons"],
        lines.collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}

fn worst_row(scored: &Scored<'_>, explainer: &Explainer<'_>, miss: &Miss) -> Result<Vec<Cell>> {
    let (model, actual) = (scored.model, miss.record.targets[(0, 0)]);
    let (outputs, why) = (
        model.output(&Output::Values, &miss.record)?.into_vec(),
        explainer.of_records(&miss.record)?,
    );
    let (actual, predicted) = match scored.evaluation.metrics() {
        Metrics::Classes(metrics) => {
            let class = model.decide(&outputs);
            let said = format!(
                "{} ({})",
                clipped(&model.labels()[class]),
                percent(outputs[class])
            );
            (
                Cell::name(&metrics.labels()[actual as usize]),
                Cell::Text(said),
            )
        }
        Metrics::Numbers(_) => numbers([actual, outputs[0]]).map(Cell::Number).into(),
    };
    let (names, inputs) = (explainer.columns(), inputs(model));
    let reason = |at: usize| {
        let cell = match inputs[at].field {
            Field::Number { .. } => inputs[at]
                .spelled(&inputs[at].values(&miss.record))
                .concat()
                .into(),
            _ => miss.frame.text(0, scored.sources[at]),
        };
        format!(
            "{} is {}",
            clipped(names[at]),
            if cell.is_empty() {
                "missing".into()
            } else {
                clipped(&cell)
            }
        )
    };
    let reasons = Vec::from_iter(why.top(0, REASONS).into_iter().map(reason)).join("; ");
    let place = miss.frame.place(0, 0);
    let place = format!(
        "{} {}",
        if place.has_lines() { "line" } else { "row" },
        place.line().unwrap_or(0)
    );
    Ok(vec![
        Cell::Text(place),
        actual,
        predicted,
        Cell::Prose(reasons),
    ])
}
