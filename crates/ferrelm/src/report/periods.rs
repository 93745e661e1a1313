//! The errors in each period of time.

use std::collections::BTreeMap;

use ferrelm_table::records::Field;
use jiff::Timestamp;

use super::evidence::Scored;
use super::input::{InputColumn, inputs};
use super::page::{Page, clipped};
use super::slices::{self, Slice};

const MOST_PERIODS: usize = 31;
/// The periods of a time that is a plain number.
const SPANS: usize = 12;
/// Hours, days, weeks, months and years, as they are written. Their names sort in their order.
const CALENDAR: [(&str, &str); 5] = [
    ("Hour", "%F %H:00"),
    ("Day", "%F"),
    ("Week", "%G-W%V"),
    ("Month", "%Y-%m"),
    ("Year", "%Y"),
];

/// By the column of time or, if there is none, by the first date.
pub(super) fn write(page: &mut Page, scored: &Scored<'_>) {
    let (inputs, clock) = (inputs(scored.model), scored.model.encoder().time_column());
    let clock = inputs
        .iter()
        .find(|it| clock.is_some_and(|clock| clock.name() == it.column.name()));
    let Some(&input) = clock.or(inputs
        .iter()
        .find(|it| matches!(it.field, Field::Date { .. })))
    else {
        return;
    };
    let mut times = Vec::from_iter(input.values(&scored.sample).into_iter().zip(scored.rows()));
    times.retain(|it| !it.0.is_nan());
    linalg_core::sort_by(&mut times, |it| it.0);
    let (heading, periods) =
        by_calendar(input, &times).unwrap_or_else(|| ("Period", by_count(input, &times)));
    if periods.len() > 1 {
        page.heading("Periods");
        page.paragraph(&format!(
            "The errors by {}. {}",
            clipped(input.column.name()),
            scored.overall()
        ));
        slices::write(page, scored, heading, periods);
    }
}

/// The shortest periods of which there are not too many.
fn by_calendar(
    input: InputColumn<'_>,
    times: &[(f64, usize)],
) -> Option<(&'static str, Vec<Slice>)> {
    let Field::Date {
        time: has_hours, ..
    } = input.field
    else {
        return None;
    };
    CALENDAR[usize::from(!has_hours)..]
        .iter()
        .find_map(|&(heading, format)| {
            let mut periods = BTreeMap::<String, Vec<usize>>::new();
            for &(days, row) in times {
                let time = Timestamp::from_second((days * 86_400.0).round() as i64).ok()?;
                periods
                    .entry(time.strftime(format).to_string())
                    .or_default()
                    .push(row);
                if periods.len() > MOST_PERIODS {
                    return None;
                }
            }
            Some((heading, periods.into_iter().collect()))
        })
}

/// Spans of about as many rows. `times` ascend.
fn by_count(input: InputColumn<'_>, times: &[(f64, usize)]) -> Vec<Slice> {
    let span = |time: f64| SPANS * times.partition_point(|it| it.0 < time) / times.len();
    let slice = |rows: &[(f64, usize)]| {
        let mut ends = input.spelled(&[rows[0].0, rows[rows.len() - 1].0]);
        ends.dedup();
        (ends.join(" to "), rows.iter().map(|it| it.1).collect())
    };
    times
        .chunk_by(|a, b| span(a.0) == span(b.0))
        .map(slice)
        .collect()
}
