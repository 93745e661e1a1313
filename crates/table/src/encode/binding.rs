use std::collections::BTreeMap;

use linalg_core::Matrix;

use super::{Coding, Encoder, batch::Batch, roles, value::Given};
use crate::{
    Frame, Header, Note, Place, Result, Role, error::quoted, frame::Slot, header::Declared,
    note::Respelling, records::Records, unit::Unit,
};

/// An [`Encoder`] matched to the columns of one table. It counts the surprises that it meets.
#[derive(Debug)]
pub struct Binding<'a> {
    encoder: &'a Encoder,
    /// For each of the encoder's columns, its index in the table.
    found: Vec<Option<usize>>,
    /// For each input column, its index in the table.
    sources: Vec<usize>,
    /// The inputs that have a column in [`Records::values`].
    dense: Vec<Dense>,
    /// The inputs of free text.
    worded: Vec<usize>,
    /// For each column of the table, the sparse number that it is. Empty if there are none.
    sparse: Vec<Option<u32>>,
    entries: Vec<(u32, f64)>,
    /// For the inputs that are written otherwise than in training: how, and the first such line.
    respelled: BTreeMap<usize, (Respelling, Place)>,
    n_cols: usize,
    by_position: bool,
    /// For each input column: cells with a new level, and cells that are missing for the first time.
    surprises: Vec<(usize, usize)>,
    first_unseen: Option<String>,
}

#[derive(Clone, Copy, Debug)]
struct Dense {
    input: usize,
    col: usize,
    /// Whether a bare number there is its value, with nothing to check.
    is_plain: bool,
}

impl Encoder {
    /// Makes `table` keep the spelling of the cells that the inputs need it of, such as levels `1.1` and `1.10`.
    pub fn bind_table(&self, table: &mut crate::Table) -> Result<Binding<'_>> {
        let binding = self.bind(table.header())?;
        for (input, &col) in self.inputs.iter().zip(&binding.sources) {
            if input.coding.needs_spelling() {
                table.keep_spelling(col);
            }
        }
        Ok(binding)
    }

    /// Matches the input columns to those of `header` by name. Other columns may come and go.
    ///
    /// If either table has no names, columns match by position: there must be as many as in
    /// training, with or without the targets, or just the inputs.
    pub fn bind(&self, header: &Header) -> Result<Binding<'_>> {
        let columns = self.columns();
        let by_position = !(self.stored.named && header.has_names());
        let found = if by_position {
            self.positions(header)?
        } else {
            self.matches(header)
        };
        let source = |input: &super::InputColumn| {
            found[input.col].ok_or_else(|| header.missing(&columns[input.col].name))
        };
        let sources: Vec<usize> = self.inputs.iter().map(source).collect::<Result<_>>()?;
        let (mut dense, mut worded, mut sparse) = (Vec::new(), Vec::new(), Vec::new());
        for (input, &col) in sources.iter().enumerate() {
            let is_duration = header.declared[col] == Declared::Durations;
            let is_plain = match &self.inputs[input].coding {
                Coding::Words { .. } => {
                    worded.push(input);
                    continue;
                }
                Coding::Sparse => {
                    sparse.resize(header.n_cols(), None);
                    sparse[col] = Some(input as u32);
                    continue;
                }
                Coding::Number {
                    unit: Some(Unit::Seconds),
                    ..
                } => is_duration,
                Coding::Number { unit, .. } => !is_duration && *unit != Some(Unit::Percent),
                Coding::Category { .. } | Coding::Ranks { .. } | Coding::Date { .. } => false,
            };
            dense.push(Dense {
                input,
                col,
                is_plain,
            });
        }
        Ok(Binding {
            encoder: self,
            sources,
            dense,
            worded,
            sparse,
            entries: Vec::new(),
            respelled: BTreeMap::new(),
            found,
            n_cols: header.n_cols(),
            by_position: by_position && (self.stored.named || header.has_names()),
            surprises: vec![(0, 0); self.inputs.len()],
            first_unseen: None,
        })
    }
}

impl Binding<'_> {
    /// The indices of the target columns in the table. It is an error if one is not there.
    pub fn targets(&self, header: &Header) -> Result<Vec<usize>> {
        self.encoder
            .stored
            .targets
            .iter()
            .map(|&col| self.required(col, header))
            .collect()
    }

    /// The index in the table of the column that had `role` in training, which must then be there.
    pub(super) fn required_for(&self, role: Role, header: &Header) -> Result<Option<usize>> {
        self.encoder
            .with_role(role)
            .map(|col| self.required(col, header))
            .transpose()
    }

    /// The columns of the exposure and of the offset, which must be there if training had them.
    pub(super) fn known(&self, header: &Header) -> Result<Vec<(Role, usize)>> {
        let with_column = |role| {
            Some(
                self.required_for(role, header)
                    .transpose()?
                    .map(|col| (role, col)),
            )
        };
        Role::KNOWN.into_iter().filter_map(with_column).collect()
    }

    /// The index in the table of the column of weights, if training had one and it is there.
    pub fn weight_column(&self) -> Option<usize> {
        self.found[self.encoder.with_role(Role::Weight)?]
    }

    /// The index in the table of one of the encoder's columns, if it is there.
    pub fn position(&self, col: usize) -> Option<usize> {
        self.found[col]
    }

    /// For each input column, its index in the table.
    pub fn sources(&self) -> impl ExactSizeIterator<Item = usize> {
        self.sources.iter().copied()
    }

    fn required(&self, col: usize, header: &Header) -> Result<usize> {
        self.found[col].ok_or_else(|| header.missing(&self.encoder.columns()[col].name))
    }

    /// The rows of `frame` that have a value in any of `targets`.
    pub fn rows_with_target(&self, frame: &Frame, targets: &[usize]) -> Vec<usize> {
        (0..frame.n_rows())
            .filter(|&row| {
                !roles::lacks_target(frame, row, targets, self.encoder.has_numeric_targets)
            })
            .collect()
    }

    /// These rows of `frame`, which must have the columns that were bound: their inputs, and their exposures and offsets if training had them.
    ///
    /// Panics if a row is out of range.
    pub fn records(
        &mut self,
        frame: &Frame,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Result<Records> {
        let known = self.known(frame.header())?;
        if frame.n_cols() != self.n_cols {
            return Err(frame.header().place.invalid(
                "these are not the columns that were bound",
                "bind the encoder to this header",
            ));
        }
        let n_values = self.encoder.schema.n_values();
        if rows.len() == 0 {
            return Ok(Records::new(Matrix::zeros(0, n_values)));
        }
        let mut batch = Batch::default();
        batch.values.reserve_exact(rows.len() * n_values);
        for row in rows {
            self.push_inputs(frame, row, &mut batch)?;
            for &(role, col) in &known {
                batch.known(role).push(roles::known(role, frame, row, col)?);
            }
        }
        Ok(batch.into_records())
    }

    /// Starts a row of `batch`.
    #[inline]
    pub(super) fn push_inputs(
        &mut self,
        frame: &Frame,
        row: usize,
        batch: &mut Batch,
    ) -> Result<()> {
        for index in 0..self.dense.len() {
            let Dense {
                input,
                col,
                is_plain,
            } = self.dense[index];
            let slot = frame.slot(row, col);
            batch.values.push(match slot.as_number() {
                Some(number) if is_plain => number,
                _ => self.value(input, frame, row, slot)?,
            });
        }
        if self.encoder.schema.n_sparse() > 0 {
            self.find_entries(frame, row)?;
            batch.sparse.push(self.entries.iter().copied());
        }
        batch.n_rows += 1;
        Ok(())
    }

    /// The work grows with the cells that the frame holds, and not with its columns.
    fn find_entries(&mut self, frame: &Frame, row: usize) -> Result<()> {
        self.entries.clear();
        let (slots, cols) = frame.row(row);
        for (at, &slot) in slots.iter().enumerate().take(self.sparse.len()) {
            let Some(input) = self.sparse[cols.map_or(at, |cols| cols[at] as usize)] else {
                continue;
            };
            let value = match slot.as_number() {
                Some(number) => number,
                None => self.value(input as usize, frame, row, slot)?,
            };
            if value != 0.0 && !value.is_nan() {
                self.entries
                    .push((self.encoder.inputs[input as usize].place as u32, value));
            }
        }
        for &input in &self.worded {
            let col = self.sources[input];
            if frame.cell(row, col) != crate::Cell::Missing {
                self.encoder.inputs[input].count_terms(&frame.text(row, col), &mut self.entries);
            }
        }
        self.entries.sort_unstable_by_key(|entry| entry.0);
        Ok(())
    }

    fn value(&mut self, index: usize, frame: &Frame, row: usize, slot: Slot) -> Result<f64> {
        let (input, surprises) = (&self.encoder.inputs[index], &mut self.surprises[index]);
        let (header, col) = (frame.header(), self.sources[index]);
        let given = Given::of(frame, slot, col);
        let value = input
            .value(given)
            .map_err(|(cause, help)| frame.place(row, col).invalid(cause, help))?;
        if let Some(how) = input.respelling(given).filter(|_| !value.is_nan()) {
            self.respelled
                .entry(index)
                .or_insert_with(|| (how, header.place.at_line(frame.lines[row])));
        }
        if input.is_unseen(given, value) {
            surprises.0 += 1;
            self.first_unseen.get_or_insert_with(|| {
                format!(
                    "{} at {}",
                    quoted(&frame.text(row, col)),
                    frame.place(row, col)
                )
            });
        } else if value.is_nan() && !input.coding.has_flag() {
            surprises.1 += 1;
        }
        Ok(value)
    }

    pub(super) fn reset(&mut self) {
        self.surprises.fill((0, 0));
        self.respelled.clear();
    }

    /// What the user should know about the rows encoded so far.
    pub fn notes(&self) -> Vec<Note> {
        let tally = |count: fn(&(usize, usize)) -> usize| {
            let met = self
                .encoder
                .inputs()
                .zip(&self.surprises)
                .filter(|(_, surprises)| count(surprises) > 0);
            let columns: Vec<String> = met.map(|((column, _), _)| column.name().into()).collect();
            (!columns.is_empty()).then(|| (self.surprises.iter().map(count).sum(), columns))
        };
        let respelled = self
            .respelled
            .iter()
            .map(|(&input, (how, place))| Note::Respelled {
                column: self.encoder.columns()[self.encoder.inputs[input].col]
                    .name
                    .clone(),
                how: *how,
                first: place.to_string(),
            });
        let first = self.first_unseen.clone().unwrap_or_default();
        [
            self.by_position.then_some(Note::ByPosition),
            tally(|counts| counts.0).map(|(cells, columns)| Note::UnseenLevels {
                cells,
                columns,
                first,
            }),
            tally(|counts| counts.1).map(|(cells, columns)| Note::NewGaps { cells, columns }),
        ]
        .into_iter()
        .flatten()
        .chain(respelled)
        .collect()
    }
}
