//! `inspect MODEL`, for a model of a table.

use ferrelm::Model;
use serde_json::{Value, json};

use crate::files;
use crate::{
    failure::Result,
    report::{self, plots::ranked, table},
    terminal,
};

pub(super) fn run(model: &Model, as_json: bool) -> Result {
    let columns = model.encoder().columns();
    if as_json {
        let mut value = report::model::json(model);
        value["importances"] = ranked(model)
            .into_iter()
            .map(|(name, share)| json!({ "name": name, "importance": share }))
            .collect();
        value["columns"] = columns.iter().map(table::column_json).collect::<Value>();
        value["notes"] = json!(model.notes());
        table::add_layout(&mut value, model.layout());
        return files::print(value);
    }
    let summary = report::model::text(
        model,
        model
            .layout()
            .map(|layout| ["read as".into(), table::layout_text(layout)]),
    );
    let importances = ranked(model);
    let bar = |share: f64| "#".repeat(((30.0 * share / importances[0].1).round() as usize).min(30));
    let rows = importances
        .iter()
        .map(|&(name, share)| [name.into(), format!("{share:.3}"), bar(share)]);
    let importances = terminal::columns(
        "<><",
        std::iter::once(["column", "importance", ""].map(String::from)).chain(rows),
    );
    files::print(format_args!(
        "{summary}\n\n{}\n\n{importances}",
        table::columns_text(columns)
    ))
}
