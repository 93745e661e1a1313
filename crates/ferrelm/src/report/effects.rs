//! The columns that matter most, and what each does to the prediction.

use ferrelm_plot::{Panel, Series};
use ferrelm_table::Task;
use ferrelm_table::records::{Field, Records, SparseRows};
use linalg_core::Observer;

use super::evidence::{Evidence, InputColumn};
use super::page::{Cell, Chart, Page, clipped};
use super::{mean, number, percent, rows};
use crate::model::Output;
use crate::{Explainer, Result};

const EXPLAINED_ROWS: usize = 500;
const MOST_BARS: usize = 15;
const MOST_CURVES: usize = 6;
/// The rows that a curve is the mean of, and the values or levels that they are given.
const CURVE_ROWS: usize = 200;
const MOST_VALUES: usize = 25;
const MOST_LEVELS: usize = 10;
const MOST_CLASSES: usize = 5;
/// Positive values get a log axis if the greatest is this many times the median.
const TAIL: f64 = 10.0;

pub(super) fn write(
    page: &mut Page,
    evidence: &Evidence<'_>,
    explainer: &Explainer<'_>,
    observer: &dyn Observer,
) -> Result<()> {
    let (inputs, explained) = (
        evidence.inputs(),
        evidence.some_rows(EXPLAINED_ROWS.min(explainer.most_rows())),
    );
    let why = explainer.of_records(&explained)?;
    let size = |(at, &input)| {
        (
            input,
            mean(why.contributions().view().col(at).map(f64::abs)),
        )
    };
    let mut ranked = Vec::from_iter(inputs.iter().enumerate().map(size));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (total, largest) = (ranked.iter().map(|it| it.1).sum::<f64>(), ranked[0].1);

    let is_classes = evidence.model.task() == Task::Classify;
    let moved = match explainer.output() {
        _ if !is_classes => format!("the predicted {}", evidence.target()),
        Some(class) => format!(
            "the probability of “{}”",
            clipped(&evidence.model.labels()[class])
        ),
        None => "the probability of the predicted class".into(),
    };
    page.heading("Importances");
    page.paragraph(&format!(
        "How far each column moves {moved}, up or down, on average."
    ));
    page.table(
        &["Column", "Mean effect", "Share", ""],
        ranked.iter().take(MOST_BARS).map(|&(input, size)| {
            let effect = if is_classes {
                format!("{:.1} points", 100.0 * size)
            } else {
                number(size)
            };
            vec![
                Cell::name(input.column.name()),
                Cell::Number(effect),
                Cell::Number(percent(size / total)),
                Cell::Bar(size / largest),
            ]
        }),
    );
    let rest = match ranked.get(MOST_BARS..).filter(|rest| !rest.is_empty()) {
        Some(rest) => format!(
            " The other {} have {} in all.",
            rest.len(),
            percent(rest.iter().map(|it| it.1).sum::<f64>() / total)
        ),
        None => String::new(),
    };
    let caution = explainer
        .caution()
        .map_or(String::new(), |it| format!(" Note that {it}."));
    page.aside(&format!(
        "From the contributions that explain {}.{rest}{caution}",
        rows(explained.n_rows())
    ));

    page.heading("Effect of each leading column");
    page.paragraph(
        "The mean prediction when one column is set to a value, and the others are left as they are. It shows what \
         the model has learned, which need not be a cause. Free text has no such curve.",
    );
    let leading = ranked
        .iter()
        .filter(|(input, size)| *size > 0.0 && !matches!(input.field, Field::Words { .. }));
    let charts = leading
        .take(MOST_CURVES)
        .enumerate()
        .map(|(k, &(input, _))| {
            elm::Error::check_progress(observer, "curves", k, MOST_CURVES)?;
            curve(evidence, input)
        });
    page.charts(charts.collect::<Result<Vec<_>>>()?);
    Ok(())
}

/// The same rows, with `value` in one column.
fn with_value(rows: &Records, input: InputColumn<'_>, value: f64) -> Records {
    let mut changed = rows.clone();
    if input.field.is_sparse() {
        changed.sparse = SparseRows::default();
        for i in 0..rows.n_rows() {
            let others = rows
                .sparse
                .row(i)
                .iter()
                .copied()
                .filter(|entry| entry.0 as usize != input.at);
            let mut entries =
                Vec::from_iter(others.chain((value != 0.0).then_some((input.at as u32, value))));
            entries.sort_by_key(|entry| entry.0);
            changed.sparse.push(entries);
        }
    } else {
        (0..rows.n_rows()).for_each(|i| changed.values.row_mut(i)[input.at] = value);
    }
    changed
}

/// The most frequent levels, or values that are spread as the rows are. NaN is last, if there are gaps.
fn grid(input: InputColumn<'_>, mut values: Vec<f64>) -> Vec<f64> {
    let has_gaps = values.iter().any(|value| value.is_nan());
    values.retain(|value| !value.is_nan());
    values.sort_by(f64::total_cmp);
    let mut runs = Vec::from_iter(values.chunk_by(|a, b| a == b));
    if matches!(input.field, Field::Category { .. }) {
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.truncate(MOST_LEVELS);
    } else if runs.len() > MOST_VALUES {
        // One value that most rows have must not take all the points.
        let most = values.len().div_ceil(MOST_VALUES).min(runs.len());
        let spread = Vec::from_iter(
            runs.iter()
                .flat_map(|&run| std::iter::repeat_n(run, run.len().min(most))),
        );
        runs = (0..MOST_VALUES)
            .map(|k| spread[(2 * k + 1) * spread.len() / (2 * MOST_VALUES)])
            .collect();
        runs.dedup_by_key(|run| run[0]);
    }
    runs.iter()
        .map(|run| run[0])
        .chain(has_gaps.then_some(f64::NAN))
        .collect()
}

fn curve(evidence: &Evidence<'_>, input: InputColumn<'_>) -> Result<Chart> {
    let (model, rows) = (evidence.model, evidence.some_rows(CURVE_ROWS));
    let (outputs, names, unit) = match model.task() {
        Task::Classify => {
            let classes = evidence.shown_classes(MOST_CLASSES);
            let names =
                Vec::from_iter(classes.iter().map(|&class| clipped(&model.labels()[class])));
            (classes, names, "mean probability".into())
        }
        _ => (
            vec![0],
            vec![String::new()],
            format!("mean predicted {}", evidence.target()),
        ),
    };
    let point = |value: f64| {
        let predictions = model.output(&Output::Values, &with_value(&rows, input, value))?;
        Ok((
            value,
            Vec::from_iter(outputs.iter().map(|&j| mean(predictions.view().col(j)))),
        ))
    };
    let mut points = grid(input, input.values(&evidence.sample))
        .into_iter()
        .map(point)
        .collect::<Result<Vec<_>>>()?;
    let title = clipped(input.column.name());
    let levels = match input.field {
        Field::Category { levels, .. } => Some(levels),
        _ => (points.len() <= 2).then_some(0),
    };
    if let Some(levels) = levels {
        points.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
        let spelled = points.iter().map(|point| input.spelled(point.0));
        let panel = match &names[..] {
            [name] => {
                let unit = if name.is_empty() {
                    unit
                } else {
                    format!("{unit} of {name}")
                };
                Panel::bars(title, spelled.zip(points.iter().map(|point| point.1[0])))
                    .axes(unit, "")
            }
            _ => {
                let percents = points
                    .iter()
                    .flat_map(|point| point.1.iter().map(|share| (100.0 * share).round()));
                Panel::heat_map(title, spelled, names, percents)
                    .axes("mean probability of each class, %", "")
            }
        };
        let caption =
            (levels > MOST_LEVELS).then(|| format!("The most frequent of its {levels} levels."));
        return Ok((panel, caption.unwrap_or_default()));
    }
    let caption = match points.pop_if(|point| point.0.is_nan()) {
        Some((_, means)) => {
            let each = names
                .iter()
                .zip(means)
                .map(|(name, mean)| format!("{name} {}", number(mean)));
            format!(
                "Where it is missing: {}.",
                Vec::from_iter(each).join(", ").trim()
            )
        }
        None => String::new(),
    };
    let (start, axis) = match (input.field, points.first()) {
        (Field::Date { .. }, Some(first)) => (
            first.0.floor(),
            format!("days since {}", input.spelled(first.0)),
        ),
        _ => (0.0, title.clone()),
    };
    let line = |(k, name): (usize, &String)| {
        let line = Series::line(
            name,
            points.iter().map(|point| (point.0 - start, point.1[k])),
        )
        .style(k, 0);
        line.markers()
    };
    let panel = names
        .iter()
        .enumerate()
        .map(line)
        .fold(Panel::new(title).axes(axis, unit), Panel::series);
    // A long tail would squeeze most of the rows into a corner.
    let has_tail = points
        .first()
        .zip(points.last())
        .is_some_and(|(first, last)| {
            first.0 > start && last.0 - start > TAIL * (points[points.len() / 2].0 - start)
        });
    Ok((if has_tail { panel.log_x() } else { panel }, caption))
}
