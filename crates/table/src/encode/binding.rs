use linalg_core::Matrix;

use super::{Coding, Encoder, column::Outcome, lacks_target};
use crate::{
    Frame, Header, Result, Role,
    error::{counted, listed, quoted},
};

/// An [`Encoder`] matched to the columns of one table. It counts the surprises that it meets.
#[derive(Debug)]
pub struct Binding<'a> {
    encoder: &'a Encoder,
    /// For each of the encoder's columns, its index in the table.
    found: Vec<Option<usize>>,
    /// For each input column, its index in the table.
    sources: Vec<usize>,
    n_cols: usize,
    by_position: bool,
    /// For each input column: cells with a new level, and cells that are missing for the first time.
    surprises: Vec<(usize, usize)>,
    first_unseen: Option<String>,
}

impl Encoder {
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
        let sources = self
            .inputs
            .iter()
            .map(|input| found[input.col].ok_or_else(|| header.missing(&columns[input.col].name)));
        Ok(Binding {
            encoder: self,
            sources: sources.collect::<Result<_>>()?,
            found,
            n_cols: header.n_cols(),
            by_position: by_position && (self.stored.named || header.has_names()),
            surprises: vec![(0, 0); self.inputs.len()],
            first_unseen: None,
        })
    }

    fn matches(&self, header: &Header) -> Vec<Option<usize>> {
        let find = |(col, name): (usize, &str)| {
            // A column that is exactly another of ours cannot stand in for this one.
            let alike = || {
                header
                    .lookup()
                    .find(name)
                    .filter(|&found| self.names.find(&header.names()[found]) == Some(col))
            };
            header.lookup().exact(name).or_else(alike)
        };
        self.columns()
            .iter()
            .map(|column| column.name())
            .enumerate()
            .map(find)
            .collect()
    }

    fn positions(&self, header: &Header) -> Result<Vec<Option<usize>>> {
        let absent: [&[Role]; 4] = [
            &[],
            &[Role::Target],
            &[Role::Target, Role::Weight],
            &[Role::Target, Role::Weight, Role::Unused],
        ];
        for absent in absent {
            let mut next = 0..;
            let found: Vec<_> = self
                .columns()
                .iter()
                .map(|column| {
                    if absent.contains(&column.role) {
                        None
                    } else {
                        next.next()
                    }
                })
                .collect();
            if next.start == header.n_cols() {
                return Ok(found);
            }
        }
        let (n_cols, n_targets) = (self.columns().len(), self.stored.targets.len());
        Err(header.place.invalid(
            format!(
                "it has {}, and the model expects {n_cols}, or {} without the target",
                counted(header.n_cols(), "column"),
                n_cols - n_targets
            ),
            if self.stored.named {
                "add a header, so that columns are matched by name"
            } else {
                "the training table had no header, so give the same columns in the same order"
            },
        ))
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

    pub(super) fn weight(&self, header: &Header) -> Result<Option<usize>> {
        self.encoder
            .columns()
            .iter()
            .position(|column| column.role == Role::Weight)
            .map(|col| self.required(col, header))
            .transpose()
    }

    fn required(&self, col: usize, header: &Header) -> Result<usize> {
        self.found[col].ok_or_else(|| header.missing(&self.encoder.columns()[col].name))
    }

    /// The rows of `frame` that have a value in each of `targets`.
    pub fn rows_with_target(&self, frame: &Frame, targets: &[usize]) -> Vec<usize> {
        (0..frame.n_rows())
            .filter(|&row| !lacks_target(frame, row, targets, Some(self.encoder.task())))
            .collect()
    }

    /// The inputs of these rows of `frame`, which must have the columns that were bound.
    ///
    /// Panics if a row is out of range.
    pub fn encode(
        &mut self,
        frame: &Frame,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Result<Matrix> {
        if frame.n_cols() != self.n_cols {
            return Err(frame.header().place.invalid(
                "these are not the columns that were bound",
                "bind the encoder to this header",
            ));
        }
        let mut x = Matrix::zeros(rows.len(), self.encoder.n_inputs());
        for (i, row) in rows.enumerate() {
            self.encode_row(frame, row, x.row_mut(i))?;
        }
        Ok(x)
    }

    /// Writes over the zeros in `out`.
    #[inline]
    pub(super) fn encode_row(&mut self, frame: &Frame, row: usize, out: &mut [f64]) -> Result<()> {
        let slots = frame.row(row);
        for ((input, &col), surprises) in self
            .encoder
            .inputs
            .iter()
            .zip(&self.sources)
            .zip(&mut self.surprises)
        {
            if let (Coding::Number { .. }, Some(number)) = (&input.coding, slots[col].as_number()) {
                out[input.range.start] = number;
                continue;
            }
            match input.coding.encode(
                frame.value(slots[col]),
                &input.levels,
                frame.header().date_order,
                &mut out[input.range.clone()],
            ) {
                Ok(Outcome::Known) => {}
                Ok(Outcome::NewlyMissing) => surprises.1 += 1,
                Ok(Outcome::Unseen) => {
                    surprises.0 += 1;
                    self.first_unseen.get_or_insert_with(|| {
                        format!(
                            "{} at {}",
                            quoted(&frame.text(row, col)),
                            frame.place(row, col)
                        )
                    });
                }
                Err((cause, help)) => return Err(frame.place(row, col).invalid(cause, help)),
            }
        }
        Ok(())
    }

    pub(super) fn reset(&mut self) {
        self.surprises.fill((0, 0));
    }

    /// What the user should know about the rows encoded so far.
    pub fn notes(&self) -> Vec<String> {
        let tell = |count: fn(&(usize, usize)) -> usize| {
            let columns = self
                .encoder
                .inputs()
                .zip(&self.surprises)
                .filter(|(_, surprises)| count(surprises) > 0);
            let names: Vec<_> = columns.map(|((column, _), _)| column.name()).collect();
            (!names.is_empty()).then(|| {
                format!(
                    "{} in {}",
                    counted(self.surprises.iter().map(count).sum(), "cell"),
                    listed(&names)
                )
            })
        };
        let first = self.first_unseen.as_deref().unwrap_or("");
        [
            self.by_position.then(|| "columns are matched by position, since only one of the two tables has names".into()),
            tell(|counts| counts.0).map(|cells| format!("unseen categories count as none of the known ones: {cells}; the first is {first}")),
            tell(|counts| counts.1).map(|cells| format!("values are missing where training had none, and are filled in: {cells}")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
