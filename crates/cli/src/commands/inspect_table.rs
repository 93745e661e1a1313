//! `inspect DATA`: every decision that `fit` would make about a table.

use std::sync::Arc;

use ferrelm::table::{Column, Input, Layout, Profile, Role, Table};
use serde_json::{Value, json};

use crate::{
    failure::Result,
    progress::Bar,
    table_args::{ColumnArgs, ReadArgs, delimiter_name},
    terminal::{self, counted},
};

pub(super) fn run(input: &Input, read: &ReadArgs, columns: &ColumnArgs, as_json: bool) -> Result {
    let mut table = Table::open(input, &read.options())?.observer(Arc::new(Bar));
    let mut notes = Vec::new();
    let profile = match Profile::new(&mut table, &columns.options()) {
        // The last column may well not be the target, and should not then decide which rows are described.
        tried
            if columns.target.is_none()
                && tried
                    .as_ref()
                    .is_ok_and(|profile| 2 * profile.n_dropped() > profile.n_rows())
                || is_unusable_default(&tried, columns) =>
        {
            notes.push("the last column does not suit as a target; name one with --target".into());
            Profile::new(&mut table, &columns.options().targets([""; 0]))?
        }
        tried => tried?,
    };
    let encoder = profile.encoder();
    if let (Err(fault), Ok(()), true) = (&encoder, profile.check_inputs(), notes.is_empty()) {
        notes.push(format!("`fit` would refuse this table: {fault}"));
    }
    let notes = [table.notes(), profile.notes(), &notes].concat();
    let n_rows = profile.n_rows() + profile.n_dropped();
    if as_json {
        let mut report = json!({
            "rows": n_rows,
            "rows_without_target": profile.n_dropped(),
            "columns": profile.columns().iter().map(column_json).collect::<Value>(),
            "task": profile.task(),
            "classes": encoder.as_ref().map(|encoder| encoder.labels()).unwrap_or(&[]),
        });
        add_layout(&mut report, table.layout());
        report["notes"] = json!(notes);
        terminal::print(report)?;
    } else {
        let layout = table.layout().map(layout_text).unwrap_or_default();
        terminal::print(format_args!(
            "{}, {}; {layout}\n",
            counted(n_rows, "row"),
            counted(profile.columns().len(), "column")
        ))?;
        terminal::print(columns_text(profile.columns()))?;
    }
    terminal::notes(notes);
    Ok(profile.check_inputs()?)
}

fn is_unusable_default(tried: &ferrelm::table::Result<Profile>, columns: &ColumnArgs) -> bool {
    columns.target.is_none()
        && matches!(tried, Err(ferrelm::table::Error::Limit { place, .. }) if place.column().is_some())
}

pub(super) fn column_json(column: &Column) -> Value {
    let mut value = json!({
        "name": column.name(),
        "kind": column.kind(),
        "missing": column.n_missing(),
        "role": column.role(),
        "reason": column.reason(),
        "inputs": column.n_inputs(),
    });
    if !column.levels().is_empty() {
        value["levels"] = json!(column.levels());
    }
    value
}

pub(super) fn add_layout(report: &mut Value, layout: Option<&Layout>) {
    report["format"] = json!(layout.map(Layout::format));
    report["delimiter"] = json!(layout.and_then(Layout::delimiter));
    report["decimal"] = json!(layout.and_then(Layout::decimal));
    report["header"] = json!(layout.map(Layout::has_header));
    report["encoding"] = json!(layout.and_then(Layout::encoding));
}

pub(super) fn layout_text(layout: &Layout) -> String {
    let parts = [
        Some(
            layout
                .delimiter()
                .map_or(layout.format().name().into(), |delimiter| {
                    format!("delimiter {}", delimiter_name(delimiter))
                }),
        ),
        layout
            .decimal()
            .map(|decimal| format!("decimal {}", decimal.name())),
        layout.delimiter().map(|_| {
            if layout.has_header() {
                "with a header"
            } else {
                "no header"
            }
            .into()
        }),
        layout
            .encoding()
            .map(|encoding| format!("encoding {}", terminal::printable(encoding))),
    ];
    parts
        .into_iter()
        .flatten()
        .collect::<Vec<String>>()
        .join(", ")
}

pub(super) fn columns_text(columns: &[Column]) -> String {
    let head = ["", "column", "kind", "use", "missing", ""].map(String::from);
    let rows = columns.iter().zip(1_usize..).map(|(column, position)| {
        let role = if column.role() == Role::Unused {
            "left out"
        } else {
            column.role().name()
        };
        [
            position.to_string(),
            column.name().into(),
            column.kind().name().into(),
            role.into(),
            column.n_missing().to_string(),
            column.reason().into(),
        ]
    });
    terminal::columns("><<<><", std::iter::once(head).chain(rows))
}
