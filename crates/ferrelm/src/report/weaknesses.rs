//! The segments and the rows where a model does worst.

use std::collections::BTreeMap;

use ferrelm_table::Task;
use ferrelm_table::records::Field;

use super::evidence::{Evidence, InputColumn, Miss};
use super::page::{Cell, Page, clipped};
use super::{grouped, mean, number, percent, rows};
use crate::metrics::Metrics;
use crate::model::Output;
use crate::{Explainer, Result};

const MOST_SEGMENTS: usize = 8;
/// Of a wide table, the most important columns are searched.
const MOST_COLUMNS: usize = 300;
const LEAST_ROWS: usize = 20;
/// The parts that the range of a number is cut into.
const PARTS: usize = 5;
/// The chance that some segment is listed although the errors do not depend on any column.
const FALSE_ALARMS: f64 = 0.01;
const REASONS: usize = 3;

pub(super) fn write(
    page: &mut Page,
    evidence: &Evidence<'_>,
    explainer: &Explainer<'_>,
) -> Result<()> {
    page.heading("Segments");
    segments(page, evidence);
    page.heading("Rows");
    page.paragraph("The rows that it predicts worst, with the columns that moved each prediction most. A wrong target in the data shows up here too.");
    let lines = evidence
        .worst
        .iter()
        .map(|miss| worst_row(evidence, explainer, miss));
    page.table(
        &["Row", "Actual", "Predicted", "Main reasons"],
        lines.collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}

/// The rows of the sample in each of a column's segments, under its name.
fn cut(input: InputColumn<'_>, values: &[f64]) -> Vec<(String, Vec<usize>)> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    sorted.sort_by(f64::total_cmp);
    let edges =
        Vec::from_iter((1..PARTS).filter_map(|k| sorted.get(k * sorted.len() / PARTS).copied()));
    let mut parts = BTreeMap::<i64, Vec<usize>>::new();
    for (row, &value) in values.iter().enumerate() {
        let part = match input.field {
            _ if value.is_nan() => i64::MAX,
            Field::Category { .. } => value as i64,
            _ => edges.partition_point(|&edge| edge < value) as i64,
        };
        parts.entry(part).or_default().push(row);
    }
    let named = |rows: Vec<usize>| {
        let [low, high] = [f64::min, f64::max]
            .map(|end| input.spelled(rows.iter().map(|&row| values[row]).fold(f64::NAN, end)));
        let range = if low == high {
            low
        } else {
            format!("{low} to {high}")
        };
        (format!("{} is {range}", clipped(input.column.name())), rows)
    };
    parts
        .into_values()
        .filter(|rows| rows.len() >= LEAST_ROWS.max(values.len() / 200))
        .map(named)
        .collect()
}

fn segments(page: &mut Page, evidence: &Evidence<'_>) {
    let (model, actual) = (
        evidence.model,
        Vec::from_iter(evidence.sample.targets.view().col(0)),
    );
    let is_classes = model.task() == Task::Classify;
    let error = |(all, &actual): (&[f64], &f64)| match is_classes {
        true => f64::from(model.decide(all) != actual as usize),
        false => (all[0] - actual).abs(),
    };
    let errors = Vec::from_iter(evidence.predictions.iter_rows().zip(&actual).map(error));
    let overall = mean(errors.iter().copied());

    let mut inputs = Vec::from_iter(evidence.inputs().into_iter().zip(model.importances()));
    inputs.retain(|(input, _)| !matches!(input.field, Field::Words { .. }));
    inputs.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    let cuts = inputs
        .iter()
        .take(MOST_COLUMNS)
        .map(|&(input, _)| cut(input, &input.values(&evidence.sample)));
    let cuts = Vec::from_iter(cuts);
    // Of so many normal deviates, one passes this with about that chance.
    let deviations =
        (2.0 * (cuts.iter().map(Vec::len).sum::<usize>() as f64 / FALSE_ALARMS / 10.0).ln()).sqrt();
    let spread = |errors: &mut dyn Iterator<Item = f64>| {
        mean(errors.map(|error| (error / overall - 1.0).powi(2))).sqrt()
    };
    let all_spread = spread(&mut errors.iter().copied());
    let judged = |(name, rows): (String, Vec<usize>)| {
        let own = || rows.iter().map(|&row| errors[row]);
        let (ratio, own_mean) = (mean(own()) / overall, mean(own()));
        let noise = all_spread.max(spread(&mut own().map(|error| error - own_mean + overall)))
            / (rows.len() as f64).sqrt();
        // The least ratio that the rows leave likely.
        (ratio - deviations * noise, ratio, name, rows)
    };
    let worst_of = |cut: Vec<_>| {
        cut.into_iter()
            .map(judged)
            .filter(|it| it.0 > 1.0)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut found = Vec::from_iter(cuts.into_iter().filter_map(worst_of));
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.truncate(MOST_SEGMENTS);
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    if found.is_empty() {
        return page.paragraph(
            "No value or range of any one column has more error than chance would explain.",
        );
    }

    let (shown, heading): (fn(f64) -> String, _) = if is_classes {
        (percent, "Wrong")
    } else {
        (number, "Mean miss")
    };
    page.paragraph(&format!(
        "Each column's worst value or range, if its error is higher than chance would explain. Among all {}, {} {}.",
        rows(errors.len()),
        if is_classes { "the share that is wrong is" } else { "the mean miss is" },
        shown(overall)
    ));
    let line = |(_, ratio, name, rows): (f64, f64, String, Vec<usize>)| {
        let mut numbers = vec![
            grouped(rows.len()),
            shown(ratio * overall),
            format!("{ratio:.1}×"),
        ];
        if !is_classes {
            numbers.push(number(mean(rows.iter().map(|&row| actual[row]))));
            numbers.push(number(mean(
                rows.iter().map(|&row| evidence.predictions[(row, 0)]),
            )));
        }
        [Cell::Text(name)]
            .into_iter()
            .chain(numbers.into_iter().map(Cell::Number))
            .collect()
    };
    page.table(
        &[
            "Segment",
            "Rows",
            heading,
            "Against all",
            "Mean actual",
            "Mean predicted",
        ],
        found.into_iter().map(line),
    );
}

fn worst_row(evidence: &Evidence<'_>, explainer: &Explainer<'_>, miss: &Miss) -> Result<Vec<Cell>> {
    let (model, actual) = (evidence.model, miss.record.targets[(0, 0)]);
    let (outputs, why) = (
        model.output(&Output::Values, &miss.record)?.into_vec(),
        explainer.of_records(&miss.record)?,
    );
    let (actual, predicted) = match evidence.evaluation.metrics() {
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
        Metrics::Numbers(_) => (
            Cell::Number(number(actual)),
            Cell::Number(number(outputs[0])),
        ),
    };
    let (names, inputs) = (explainer.columns(), evidence.inputs());
    let reason = |at: usize| {
        let cell = match inputs[at].field {
            Field::Number { .. } => inputs[at]
                .spelled(inputs[at].values(&miss.record)[0])
                .into(),
            _ => miss.frame.text(0, evidence.sources[at]),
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
