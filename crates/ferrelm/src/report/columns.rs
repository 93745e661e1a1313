//! How each column was read, and the notes.

use ferrelm_table::Role;

use super::evidence::Evidence;
use super::page::{Cell, Page, clipped};
use super::words::grouped;
use crate::learn::Family;

const MOST_COLUMNS: usize = 300;

pub(super) fn write(page: &mut Page, evidence: &Evidence<'_>) {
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
    if model.encoder().takes_a_side() {
        page.aside(&format!(
            "Directions and offsets are about {}.",
            clipped(&model.constrained_output())
        ));
    }
    if count > MOST_COLUMNS {
        page.aside(&format!(
            "There are {} more columns.",
            grouped(count - MOST_COLUMNS)
        ));
    }

    let choices = model.predictor().choices();
    page.heading("The fit");
    let members = Vec::from_iter(model.predictor().ensemble().iter().map(|it| &*it.name));
    let kind = match choices.model {
        Family::Additive => format!("An additive model of {} scores", grouped(choices.rules)),
        _ => format!("An extreme learning machine ({})", members.join(", ")),
    };
    page.paragraph(&format!(
        "{kind}, under the {} loss. This page is by ferrelm {}.",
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
    if !evidence.notes.is_empty() {
        page.heading("Notes on these rows");
        page.list(&evidence.notes);
    }
}
