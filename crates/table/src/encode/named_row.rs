//! One row, given as names and values.

use super::{Coding, Column, Encoder, batch::Batch, roles, value::Given};
use crate::{
    Cell, Input, Layout, Place, ReadOptions, Requests, Result, Role, header::Declared,
    number::Syntax, records::Records,
};

fn place() -> Place {
    Place::new("the row", false)
}

impl Encoder {
    /// The inputs of one row, given as names and values in any order.
    ///
    /// Text is read as a cell of a file is, with a decimal point. Names that are not inputs are
    /// passed over, and an input that is not given is an error.
    pub fn encode_row<'a, N: AsRef<str>, V: Into<Cell<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Vec<f64>> {
        let records = self.inputs_of(&self.arranged(row))?.into_records();
        Ok(self.schema.expand(&records).into_vec())
    }

    /// As [`Encoder::encode_row`], in the compact form and with any exposure and offset. What was
    /// missing in a file of this `layout` is missing here.
    pub fn record<'a, N: AsRef<str>, V: Into<Cell<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
        layout: Option<&Layout>,
    ) -> Result<Records> {
        let mut cells = self.arranged(row);
        if let Some(syntax) = layout
            .map(Syntax::of)
            .filter(|syntax| syntax.missing_markers.is_some())
        {
            let marked = syntax.marked();
            for cell in cells.iter_mut().flatten() {
                let is_marked =
                    matches!(parsed(*cell), Cell::Number(number) if marked.contains(&number));
                if is_marked
                    || matches!(*cell, Cell::Text(text) if syntax.cell(text.trim()) == Cell::Missing)
                {
                    *cell = Cell::Missing;
                }
            }
        }
        let mut batch = self.inputs_of(&cells)?;
        for role in Role::KNOWN {
            let Some(col) = self.with_role(role) else {
                continue;
            };
            let number = match parsed(self.given(&cells, col)?) {
                Cell::Number(number) => roles::checked(role, Some(number)),
                Cell::Missing => roles::checked(role, None),
                Cell::Text(_) => Err(format!("an {role} must be a number")),
            };
            let place = || place().in_column(self.columns()[col].name());
            batch
                .known(role)
                .push(number.map_err(|cause| place().invalid(cause, "correct the value"))?);
        }
        Ok(batch.into_records())
    }

    /// Opens JSON Lines for the columns that it predicts from. A line may leave out those where training had gaps.
    ///
    /// `None` if `options` name another format, or if a file shows one. A pipe cannot be asked, as its first line may be a bad one.
    pub fn requests(&self, input: &Input, options: &ReadOptions) -> Result<Option<Requests>> {
        let is_needed = |it: &&Column| it.role == Role::Input || Role::KNOWN.contains(&it.role);
        let key = |column: &Column| {
            let field = column.coding.as_ref().map(Coding::field);
            let is_optional = field.is_some_and(|it| it.has_flag() || it.is_sparse());
            (column.name.clone(), is_optional)
        };
        let keys = self.columns().iter().filter(is_needed).map(key).collect();
        Requests::open(input, options, keys, self.has_names())
    }

    /// The value given for each column.
    fn arranged<'a, N: AsRef<str>, V: Into<Cell<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Vec<Option<Cell<'a>>> {
        let mut cells = vec![None; self.columns().len()];
        for (name, value) in row {
            if let Some(col) = self.names.exact(name.as_ref()) {
                cells[col] = Some(value.into());
            } else if let Some(col) = self.names.find(name.as_ref()) {
                cells[col].get_or_insert(value.into());
            }
        }
        cells
    }

    fn given<'a>(&self, cells: &[Option<Cell<'a>>], col: usize) -> Result<Cell<'a>> {
        cells[col].ok_or_else(|| {
            place().missing_column(
                self.columns()[col].name(),
                "give it a value, or Cell::Missing",
            )
        })
    }

    fn inputs_of(&self, cells: &[Option<Cell<'_>>]) -> Result<Batch> {
        let mut batch = Batch::default();
        let mut entries = Vec::new();
        for input in &self.inputs {
            let cell = self.given(cells, input.col)?;
            let spelling = match cell {
                Cell::Text(text) => Some(text.trim()),
                _ => None,
            };
            if let Coding::Words { .. } = input.coding {
                match parsed(cell) {
                    Cell::Number(number) => input.count_terms(&number.to_string(), &mut entries),
                    Cell::Text(text) => input.count_terms(text, &mut entries),
                    Cell::Missing => {}
                }
                continue;
            }
            let given = Given {
                cell: match cell {
                    Cell::Text(text) if input.texts.exact(text).is_some() => cell,
                    cell => parsed(cell),
                },
                spelling,
                declared: Declared::Nothing,
                decimal: None,
                date_order: None,
            };
            let value = input.value(given).map_err(|(cause, help)| {
                place()
                    .in_column(self.columns()[input.col].name())
                    .invalid(cause, help)
            })?;
            match input.coding {
                Coding::Sparse if value == 0.0 || value.is_nan() => {}
                Coding::Sparse => entries.push((input.place as u32, value)),
                _ => batch.values.push(value),
            }
        }
        if self.schema.n_sparse() > 0 {
            batch.sparse.push(entries);
        }
        batch.n_rows = 1;
        Ok(batch)
    }
}

fn parsed(cell: Cell<'_>) -> Cell<'_> {
    match cell {
        Cell::Text(text) => Syntax::default().cell(text.trim()),
        cell => cell,
    }
}
