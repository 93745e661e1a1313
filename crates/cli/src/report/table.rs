//! How a table is read, as text and as JSON.

use ferrelm::table::{Column, Layout, Role};
use serde_json::{Value, json};

use crate::{table_args::delimiter_name, terminal};

pub(crate) fn column_json(column: &Column) -> Value {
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
    if !column.constraint().is_free() {
        value["constraint"] = json!(column.constraint());
    }
    value
}

pub(crate) fn add_layout(report: &mut Value, layout: Option<&Layout>) {
    report["format"] = json!(layout.map(Layout::format));
    report["delimiter"] = json!(layout.and_then(Layout::delimiter));
    report["decimal"] = json!(layout.and_then(Layout::decimal));
    report["header"] = json!(layout.map(Layout::has_header));
    report["encoding"] = json!(layout.and_then(Layout::encoding));
}

pub(crate) fn layout_text(layout: &Layout) -> String {
    let parts = [
        Some(
            layout
                .delimiter()
                .map_or(layout.format().to_string(), |delimiter| {
                    format!("delimiter {}", delimiter_name(delimiter))
                }),
        ),
        layout.decimal().map(|decimal| format!("decimal {decimal}")),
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

pub(crate) fn columns_text(columns: &[Column]) -> String {
    let head = ["", "column", "kind", "use", "missing", ""].map(String::from);
    let rows = columns.iter().zip(1_usize..).map(|(column, position)| {
        let role = if column.role() == Role::Unused {
            "left out".into()
        } else {
            column.role().to_string()
        };
        [
            position.to_string(),
            column.name().into(),
            column.kind().to_string(),
            role,
            column.n_missing().to_string(),
            column.reason().into(),
        ]
    });
    terminal::columns("><<<><", std::iter::once(head).chain(rows))
}
