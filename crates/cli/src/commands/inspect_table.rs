//! `inspect DATA`: every decision that `fit` would make about a table.

use std::sync::Arc;

use ferrelm::{
    Error, Model,
    table::{self, Input, Profile, Table},
};
use serde_json::{Value, json};

use crate::files;
use crate::{
    failure::Result,
    progress::Bar,
    report::table::{add_layout, column_json, columns_text, layout_text},
    table_args::{ColumnArgs, ReadArgs},
    terminal::{self, counted},
};

pub(super) fn run(input: &Input, read: &ReadArgs, columns: &ColumnArgs, as_json: bool) -> Result {
    let mut table = Table::open(input, &read.options())?.observer(Arc::new(Bar));
    let mut notes = Vec::new();
    let mut profile_with = |options| Model::params().columns(options).profile(&mut table);
    let profile = match profile_with(columns.options()) {
        // The last column may well not be the target, and should not then decide which rows are described.
        tried
            if columns.target.is_none()
                && tried
                    .as_ref()
                    .is_ok_and(|profile| 2 * profile.n_dropped() > profile.n_rows())
                || is_unusable_default(&tried, columns) =>
        {
            notes.push("the last column does not suit as a target; name one with --target".into());
            profile_with(columns.options().targets([""; 0]))?
        }
        tried => tried?,
    };
    let encoder = profile.encoder();
    if let (Err(fault), Ok(()), true) = (&encoder, profile.check_inputs(), notes.is_empty()) {
        notes.push(format!("`fit` would refuse this table: {fault}"));
    }
    let of_table = table.notes().iter().chain(profile.notes());
    let notes = Vec::from_iter(of_table.map(ToString::to_string).chain(notes));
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
        files::print(report)?;
    } else {
        let layout = table.layout().map(layout_text).unwrap_or_default();
        files::print(format_args!(
            "{}, {}; {layout}\n",
            counted(n_rows, "row"),
            counted(profile.columns().len(), "column")
        ))?;
        files::print(columns_text(profile.columns()))?;
    }
    terminal::notes(notes);
    Ok(profile.check_inputs()?)
}

fn is_unusable_default(tried: &ferrelm::Result<Profile>, columns: &ColumnArgs) -> bool {
    columns.target.is_none()
        && matches!(tried, Err(Error::Table(table::Error::Limit { place, .. })) if place.column().is_some())
}
