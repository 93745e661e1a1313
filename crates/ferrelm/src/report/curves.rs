//! What each leading column does to the prediction: its partial dependence.

use ferrelm_plot::{Panel, Series};
use ferrelm_table::Task;
use ferrelm_table::records::{Field, Records, SparseRows};
use linalg_core::Observer;

use super::evidence::{Evidence, first};
use super::input::{InputColumn, target};
use super::page::{Cell, Chart, Drawing, Page, clipped};
use super::words::{keyed, percent};
use crate::Result;
use crate::model::{Output, apart, date};

const MOST_CURVES: usize = 6;
/// The rows that a curve is the mean of, and the values or levels that they are given.
const CURVE_ROWS: usize = 200;
const MOST_VALUES: usize = 25;
const MOST_LEVELS: usize = 10;
const MOST_CLASSES: usize = 4;
/// Positive values get a log axis if the greatest is this many times the median.
const TAIL: f64 = 10.0;
/// A date is moved by whole years, weeks or days, of which it must span so many. At single
/// moments, a short cycle would show as a long one that is not there.
const CYCLES: [(f64, f64); 3] = [(364.0, 6.0), (7.0, 3.0), (1.0, 3.0)];

/// A value, and the mean of each output that is shown.
type Point = (f64, Vec<f64>);

pub(super) fn write(
    page: &mut Page,
    evidence: &Evidence<'_>,
    ranked: &[InputColumn<'_>],
    observer: &dyn Observer,
) -> Result<()> {
    page.heading("Effect of each leading column");
    page.paragraph(
        "The mean prediction when one column is set to a value, and the others are left as they are. It shows what \
         the model has learned, which need not be a cause. Free text has no such curve.",
    );
    let leading = ranked
        .iter()
        .filter(|input| !matches!(input.field, Field::Words { .. }));
    // One scale for all, so that a slight effect looks slight.
    let mut scale = [f64::NAN; 2];
    let charts = leading.take(MOST_CURVES).enumerate().map(|(k, &input)| {
        elm::Error::check_progress(observer, "curves", k, MOST_CURVES)?;
        chart(evidence, input, &mut scale)
    });
    let mut charts = charts.collect::<Result<Vec<_>>>()?;
    let margin = 0.05 * (scale[1] - scale[0]);
    for chart in charts.iter_mut().filter(|_| margin > 0.0) {
        if let Drawing::Panel(panel) = &mut chart.drawing {
            **panel = panel.clone().y_range(scale[0] - margin, scale[1] + margin);
        }
    }
    page.charts(charts);
    Ok(())
}

/// The same rows, with `value` in one column. With a `cycle`, each keeps its place in that.
fn with_value(rows: &Records, input: InputColumn<'_>, value: f64, cycle: Option<f64>) -> Records {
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
        for i in 0..rows.n_rows() {
            let own = &mut changed.values.row_mut(i)[input.at];
            *own = cycle.filter(|_| !own.is_nan()).map_or(value, |cycle| {
                *own + cycle * ((value - *own) / cycle).round()
            });
        }
    }
    changed
}

/// The most frequent levels, or values that are spread as the rows are. Then any codes and gaps.
fn grid(input: InputColumn<'_>, mut values: Vec<f64>) -> Vec<f64> {
    let special = &input.column.constraint().special;
    let mut others = Vec::from_iter(special.iter().copied().filter(|code| values.contains(code)));
    others.extend(values.iter().find(|value| value.is_nan()));
    values.retain(|value| !(value.is_nan() || special.contains(value)));
    linalg_core::sort(&mut values);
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
    runs.iter().map(|run| run[0]).chain(others).collect()
}

/// The positive class or the commonest ones, or the first target.
fn shown_outputs(evidence: &Evidence<'_>) -> Vec<usize> {
    let model = evidence.model;
    let mut outputs = Vec::from_iter(0..model.labels().len().max(1));
    if let Some(shares) = model.summary().map(|summary| summary.means()) {
        linalg_core::sort_by(&mut outputs, |&it| -shares[it]);
    }
    outputs.truncate(MOST_CLASSES);
    model.positive_class().map_or(outputs, |class| vec![class])
}

/// `scale` is widened to its means.
fn chart(evidence: &Evidence<'_>, input: InputColumn<'_>, scale: &mut [f64; 2]) -> Result<Chart> {
    let (model, rows, outputs) = (
        evidence.model,
        first(&evidence.sample, CURVE_ROWS),
        shown_outputs(evidence),
    );
    let mut values = grid(input, input.values(&evidence.sample));
    let [low, high] = [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
    let cycle = CYCLES.iter().find(|(days, count)| {
        matches!(input.field, Field::Date { .. }) && high - low > days * count
    });
    let cycle = cycle.map(|it| it.0);
    // Each row then moves by up to half a cycle, and must stay among the dates.
    values.retain(|value| {
        cycle.is_none_or(|cycle| value.is_nan() || (value - low).min(high - value) >= cycle / 2.0)
    });
    let point = |&value: &f64| {
        let predictions = model.output(&Output::Values, &with_value(&rows, input, value, cycle))?;
        let mean = |&j: &usize| predictions.view().col(j).sum::<f64>() / rows.n_rows() as f64;
        Ok((value, outputs.iter().map(mean).collect()))
    };
    let points = values.iter().map(point).collect::<Result<Vec<Point>>>()?;
    (points.iter().flat_map(|point| &point.1))
        .for_each(|&it| *scale = [scale[0].min(it), scale[1].max(it)]);

    let are_classes = model.task() == Task::Classify;
    let (names, key) = keyed(
        outputs
            .iter()
            .filter_map(|&class| model.labels().get(class)),
    );
    let shown = |means: &[f64]| {
        if are_classes {
            means.iter().map(|&it| percent(it)).collect()
        } else {
            apart(means)
        }
    };
    let mut caption = match &outputs[..] {
        _ if !are_classes => format!("The mean predicted {}.", target(model)),
        &[class] => format!(
            "The mean probability of “{}”.",
            clipped(&model.labels()[class])
        ),
        _ => format!("The mean probability of the commonest classes.{key}"),
    };
    let (alone, ordered): (Vec<_>, Vec<_>) =
        points.iter().partition(|point| input.stands_alone(point.0));
    let drawing = if ordered.len() <= 2 {
        if matches!(input.field, Field::Category { levels, .. } if levels > MOST_LEVELS) {
            caption += " These are its most frequent levels.";
        }
        table(input, points, &names, shown)
    } else {
        for (value, means) in alone {
            caption += &format!(
                " Where it is {}: {}.",
                input.spelled(&[*value])[0],
                shown(means).join(", ")
            );
        }
        Drawing::Panel(lines(input, &ordered, &names).into())
    };
    Ok(Chart {
        title: clipped(input.column.name()),
        drawing,
        caption,
    })
}

fn table(
    input: InputColumn<'_>,
    mut points: Vec<Point>,
    names: &[String],
    shown: impl Fn(&[f64]) -> Vec<String>,
) -> Drawing {
    linalg_core::sort_by(&mut points, |it| -it.1[0]);
    let firsts = Vec::from_iter(points.iter().map(|point| point.1[0]));
    let [low, high] = [f64::min, f64::max].map(|end| firsts.iter().copied().fold(0.0, end));
    let spelled = input.spelled(&Vec::from_iter(points.iter().map(|point| point.0)));
    let line = |((value, first), (_, means)): ((String, String), &Point)| match means[..] {
        [mean] => vec![
            Cell::Text(value),
            Cell::Number(first),
            Cell::Bar((mean - low) / (high - low)),
        ],
        _ => {
            let shaded = shown(means)
                .into_iter()
                .zip(means)
                .map(|(text, &share)| Cell::Shaded(text, share, true));
            [Cell::Text(value)].into_iter().chain(shaded).collect()
        }
    };
    let lines = spelled
        .into_iter()
        .zip(shown(&firsts))
        .zip(&points)
        .map(line);
    let heads = if names.len() > 1 {
        names.to_vec()
    } else {
        vec!["Mean".into(), String::new()]
    };
    Drawing::Table([vec!["Value".into()], heads].concat(), lines.collect())
}

fn lines(input: InputColumn<'_>, points: &[&Point], names: &[String]) -> Panel {
    let (start, axis) = match input.field {
        Field::Date { .. } => (
            points[0].0.floor(),
            format!("days since {}", date(points[0].0.floor())),
        ),
        _ => (0.0, String::new()),
    };
    let line = |k: usize| {
        let name = names
            .get(k)
            .filter(|_| names.len() > 1)
            .map_or("", String::as_str);
        Series::line(
            name,
            points.iter().map(|point| (point.0 - start, point.1[k])),
        )
        .style(k, k)
        .markers()
    };
    let panel = (0..points[0].1.len())
        .map(line)
        .fold(Panel::new("").axes(axis, ""), Panel::series);
    // A long tail would squeeze most of the rows into a corner.
    let [first, middle, last] =
        [0, points.len() / 2, points.len() - 1].map(|at| points[at].0 - start);
    if first > 0.0 && last > TAIL * middle {
        panel.log_x()
    } else {
        panel
    }
}
