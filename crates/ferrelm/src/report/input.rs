//! A model's columns, as the page reads and names them.

use ferrelm_table::Column;
use ferrelm_table::records::{Field, Records};

use super::page::clipped;
use crate::Model;
use crate::model::{apart, date};

/// One of the model's input columns.
#[derive(Clone, Copy)]
pub(super) struct InputColumn<'a> {
    pub column: &'a Column,
    pub field: Field,
    /// Among the values, or the sparse positions.
    pub at: usize,
}

pub(super) fn inputs(model: &Model) -> Vec<InputColumn<'_>> {
    let places = model
        .encoder()
        .inputs()
        .zip(model.encoder().schema().places());
    places
        .map(|((column, _), (field, at))| InputColumn { column, field, at })
        .collect()
}

/// The first target, which the charts of numbers are about.
pub(super) fn target(model: &Model) -> String {
    clipped(model.encoder().targets().next().map_or("", Column::name))
}

impl InputColumn<'_> {
    /// Its value in each row. Those of a text mean nothing.
    pub(super) fn values(&self, records: &Records) -> Vec<f64> {
        let entry = |i| {
            records
                .sparse
                .row(i)
                .iter()
                .find(|entry| entry.0 as usize == self.at)
                .map_or(0.0, |entry| entry.1)
        };
        match self.field.is_sparse() {
            true => (0..records.n_rows()).map(entry).collect(),
            false => records.values.view().col(self.at).collect(),
        }
    }

    /// Whether a value is outside the order of the others: missing, a special code or a level.
    pub(super) fn stands_alone(&self, value: f64) -> bool {
        value.is_nan()
            || self.column.constraint().special.contains(&value)
            || matches!(self.field, Field::Category { .. })
    }

    /// Some of its values, for people to read and tell apart.
    pub(super) fn spelled(&self, values: &[f64]) -> Vec<String> {
        let levels = self.column.levels();
        let spelled = |(&value, number): (&f64, String)| match self.field {
            _ if value.is_nan() => "missing".into(),
            Field::Category { .. } if value < 0.0 => "a level that training did not have".into(),
            _ if let Some(level) = levels.get(value.round() as usize) => clipped(level),
            Field::Category { .. } => "a rare level".into(),
            Field::Date { .. } => date(value),
            // A year or a postcode must not be rounded.
            _ if value.fract() == 0.0 && value.abs() < 1e15 => value.to_string(),
            _ => number,
        };
        values.iter().zip(apart(values)).map(spelled).collect()
    }
}
