//! How the columns differ from training, how each was read, and the notes.

use ferrelm_table::Role;

use super::evidence::Evidence;
use super::page::{Cell, Page};
use super::{grouped, percent};
use crate::model::{Drift, Seen};

const MOST_DRIFTS: usize = 12;
const MOST_COLUMNS: usize = 300;

pub(super) fn write_drift(page: &mut Page, evidence: &Evidence<'_>) {
    let columns = evidence.watch.as_ref().map(|watch| watch.columns());
    let Some(columns) = columns.filter(|columns| !columns.is_empty()) else {
        return page.paragraph(match columns {
            None => "The model did not keep a summary of its training rows, so drift cannot be measured. A new fit keeps one.",
            Some(_) => "Drift is not measured for free text and sparse columns, which are all that this model reads.",
        });
    };
    let mut found = Vec::from_iter(columns.iter().map(|seen| (seen, seen.drift(columns.len()))));
    found.sort_by(|a, b| {
        (a.1.is_empty().cmp(&b.1.is_empty())).then(b.0.distance().total_cmp(&a.0.distance()))
    });
    page.lead(&match found.iter().filter(|(_, drift)| !drift.is_empty()).count() {
        0 => "No column differs from training by more than chance, and by enough to matter.".into(),
        count => format!(
            "{count} of {} columns {} unlike training. The model may be less reliable on such rows.",
            columns.len(),
            if count == 1 { "is" } else { "are" }
        ),
    });
    page.table(
        &["Column", "Spread", "Moved", "Finding"],
        found
            .iter()
            .take(MOST_DRIFTS)
            .map(|(seen, drift)| drift_line(seen, drift)),
    );
    page.aside(
        "Grey bars are the training rows and blue bars these rows, by tenths of training or by level. “Moved” is the share \
         of the rows that would have to change for the two to match. The columns that differ most are listed.",
    );
}

fn drift_line(seen: &Seen<'_>, drift: &[Drift]) -> Vec<Cell> {
    let n_values = seen.counts.iter().sum::<usize>() as f64;
    let shares = seen.training.shares.iter().zip(&seen.counts);
    let of_rows = |count: usize| percent(count as f64 / seen.n_rows() as f64);
    let finding = |drift: &Drift| match *drift {
        Drift::Moved(_) => "Its values have shifted.".into(),
        Drift::OutOfRange(count) => {
            format!("Far outside the range of training: {}.", super::rows(count))
        }
        Drift::UnseenLevels(count) => format!(
            "With a level that training did not have: {}.",
            super::rows(count)
        ),
        Drift::Gaps(count) => format!(
            "Missing: {}, against {} in training.",
            of_rows(count),
            percent(seen.training.missing)
        ),
    };
    vec![
        Cell::name(seen.column.name()),
        Cell::Shares(
            shares
                .map(|(&share, &count)| [share, count as f64 / n_values])
                .collect(),
        ),
        Cell::Number(percent(if n_values > 0.0 {
            seen.distance()
        } else {
            f64::NAN
        })),
        Cell::Prose(match drift {
            [] => "Nothing of note.".into(),
            _ => Vec::from_iter(drift.iter().map(finding)).join(" "),
        }),
    ]
}

pub(super) fn write_reading(page: &mut Page, evidence: &Evidence<'_>) {
    let (model, mut columns) = (
        evidence.model,
        Vec::from_iter(evidence.model.encoder().columns()),
    );
    page.heading("How each column was read in training");
    let count = columns.len();
    if count > MOST_COLUMNS {
        columns.sort_by_key(|column| column.role() == Role::Input);
    }
    page.table(
        &["Column", "Kind", "Use", "Missing", "Decision"],
        columns.iter().take(MOST_COLUMNS).map(|column| {
            vec![
                Cell::name(column.name()),
                Cell::Text(column.kind().to_string()),
                Cell::Text(column.role().to_string()),
                Cell::Number(grouped(column.n_missing())),
                Cell::Prose(column.reason().into()),
            ]
        }),
    );
    if count > MOST_COLUMNS {
        page.aside(&format!(
            "There are {} more columns.",
            grouped(count - MOST_COLUMNS)
        ));
    }

    let choices = model.predictor().choices();
    page.heading("The fit");
    page.paragraph(&format!(
        "An extreme learning machine of {} rules and {} other neurons, under the {} loss. This page is by ferrelm {}.",
        grouped(choices.rules),
        grouped(if choices.smooth_share > 0.0 { model.predictor().n_neurons() } else { 0 }),
        choices.loss,
        env!("CARGO_PKG_VERSION")
    ));
    if model.missed_tolerance() {
        page.warning("The fit stopped before it had converged.");
    }
    match model.notes() {
        [] if model.summary().is_none() => {
            page.paragraph("The model did not keep the notes of its fit.")
        }
        [] => page.paragraph("The fit had no notes."),
        notes => page.list(notes),
    }
    if !evidence.evaluation.notes().is_empty() {
        page.heading("Notes on these rows");
        page.list(evidence.evaluation.notes());
    }
}
