use std::ops::ControlFlow;

use linalg_core::{Block, MatrixView, RowSource, SourceError};

use super::{Binding, Encoder, lacks_target, sort_labels};
use crate::{Error, Frame, Result, Table, Task, limits, table::changed, text::Lookup};

/// What a pass over further rows found.
#[derive(Clone, Debug)]
pub struct Survey {
    n_rows: usize,
    n_dropped: usize,
    new_labels: Vec<String>,
}

impl Survey {
    /// The number of rows that have a target.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of rows that have none.
    pub fn n_dropped(&self) -> usize {
        self.n_dropped
    }

    /// The classes that the encoder does not have, in order.
    pub fn new_labels(&self) -> &[String] {
        &self.new_labels
    }
}

impl Encoder {
    /// Counts the rows of a table other than the one profiled, and finds its new classes.
    pub fn survey(&self, table: &mut Table) -> Result<Survey> {
        let targets = self.bind(table.header())?.targets(table.header())?;
        let label = (self.task() == Task::Classify).then(|| targets[0]);
        label.inspect(|&col| table.keep_spelling(col));
        let mut survey = Survey {
            n_rows: 0,
            n_dropped: 0,
            new_labels: Vec::new(),
        };
        let mut new = Lookup::default();
        table.try_for_each(|frame| {
            for row in 0..frame.n_rows() {
                if lacks_target(frame, row, &targets, Some(self.task())) {
                    survey.n_dropped += 1;
                    continue;
                }
                survey.n_rows += 1;
                let Some(col) = label else { continue };
                let text = frame.text(row, col);
                if new.exact(&text).or_else(|| self.class_of(&text)).is_none() {
                    if self.labels().len() + new.len() >= limits::CLASSES {
                        return Err(frame.place(row, col).limit(
                            format!("there are more than {} classes", limits::CLASSES),
                            "check that this column holds the labels",
                        ));
                    }
                    new.insert(&text, 0);
                    survey.new_labels.push(text.into());
                }
            }
            Ok(())
        })?;
        if survey.n_rows == 0 {
            return Err(table.header().place.invalid(
                "there are no rows with a target",
                "check that this is the right file",
            ));
        }
        sort_labels(&mut survey.new_labels);
        Ok(survey)
    }

    /// The rows of `table` that have a target, as inputs, outputs and weights.
    ///
    /// `n_rows` is their number, from [`Profile::n_rows`](crate::Profile::n_rows) or [`Survey::n_rows`].
    pub fn rows<'a>(&'a self, table: &'a mut Table, n_rows: usize) -> Result<EncodedRows<'a>> {
        let binding = self.bind(table.header())?;
        let (targets, weight) = (
            binding.targets(table.header())?,
            binding.weight(table.header())?,
        );
        if self.task() == Task::Classify {
            table.keep_spelling(targets[0]);
        }
        Ok(EncodedRows {
            encoder: self,
            table,
            binding,
            targets,
            weight,
            n_rows,
        })
    }
}

/// A table as a [`RowSource`]. A class is one output that is 1 among zeros.
///
/// Its blocks depend on the encoder alone, so the same rows give the same blocks in any format.
/// A fault comes back as this crate's [`Error`], boxed.
#[derive(Debug)]
pub struct EncodedRows<'a> {
    encoder: &'a Encoder,
    table: &'a mut Table,
    binding: Binding<'a>,
    targets: Vec<usize>,
    weight: Option<usize>,
    n_rows: usize,
}

/// Why a pass ended early.
enum Stop {
    Asked,
    Failed(SourceError),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

#[derive(Default)]
struct Pending {
    x: Vec<f64>,
    y: Vec<f64>,
    weights: Vec<f64>,
    n_rows: usize,
}

impl Pending {
    fn send(&mut self, visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>) -> Result<(), Stop> {
        if self.n_rows == 0 {
            return Ok(());
        }
        let view = |values| {
            MatrixView::from_row_major(values, self.n_rows, <[f64]>::len(values) / self.n_rows)
        };
        let block = || {
            let block = Block::new(view(&self.x)?, view(&self.y)?)?;
            if self.weights.is_empty() {
                Ok(block)
            } else {
                block.weighted(&self.weights)
            }
        };
        let flow = visit(block().map_err(|error| Stop::Failed(error.into()))?);
        self.n_rows = 0;
        [&mut self.x, &mut self.y, &mut self.weights]
            .into_iter()
            .for_each(Vec::clear);
        if flow.is_break() {
            Err(Stop::Asked)
        } else {
            Ok(())
        }
    }
}

/// Adds `len` zeros to `values`, and returns them.
fn grow(values: &mut Vec<f64>, len: usize) -> &mut [f64] {
    let start = values.len();
    values.resize(start + len, 0.0);
    &mut values[start..]
}

fn weight_of(frame: &Frame, row: usize, col: usize) -> Result<f64> {
    let weight = frame
        .number(row, col, "name another column with --weight")?
        .filter(|weight| *weight >= 0.0);
    weight.ok_or_else(|| {
        frame.place(row, col).invalid(
            "a weight must be a number that is not negative",
            "correct the cell; 0 leaves the row out",
        )
    })
}

impl EncodedRows<'_> {
    /// What the user should know about the rows of the last pass.
    pub fn notes(&self) -> Vec<String> {
        self.binding.notes()
    }

    fn pass(&mut self, visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>) -> Result<(), Stop> {
        let Self {
            encoder,
            table,
            binding,
            targets,
            weight,
            n_rows,
        } = self;
        // About 16 MB, or more if rows are so wide that products would slow down.
        let block_rows = ((2 << 20) / (encoder.n_inputs() + encoder.n_outputs())).clamp(16, 8192);
        let (mut pending, mut seen) = (Pending::default(), 0);
        binding.reset();
        table.try_for_each(|frame| {
            for row in (0..frame.n_rows())
                .filter(|&row| !lacks_target(frame, row, targets, Some(encoder.task())))
            {
                if seen == *n_rows {
                    return Err(changed(&frame.header().place).into());
                }
                binding.encode_row(frame, row, grow(&mut pending.x, encoder.n_inputs()))?;
                let y = grow(&mut pending.y, encoder.n_outputs());
                if encoder.task() == Task::Classify {
                    y[encoder
                        .class_of(&frame.text(row, targets[0]))
                        .ok_or_else(|| changed(&frame.place(row, targets[0])))?] = 1.0;
                } else {
                    for (out, &col) in y.iter_mut().zip(&*targets) {
                        *out = frame
                            .number(row, col, "leave it empty")?
                            .unwrap_or(f64::NAN);
                    }
                }
                pending
                    .weights
                    .extend(weight.map(|col| weight_of(frame, row, col)).transpose()?);
                pending.n_rows += 1;
                seen += 1;
                if pending.n_rows == block_rows {
                    pending.send(visit)?;
                }
            }
            Ok::<_, Stop>(())
        })?;
        if seen < *n_rows {
            return Err(changed(&table.header().place).into());
        }
        pending.send(visit)
    }
}

impl RowSource for EncodedRows<'_> {
    fn n_rows(&self) -> usize {
        self.n_rows
    }

    fn n_inputs(&self) -> usize {
        self.encoder.n_inputs()
    }

    fn n_outputs(&self) -> usize {
        self.encoder.n_outputs()
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        match self.pass(visit) {
            Ok(()) | Err(Stop::Asked) => Ok(()),
            Err(Stop::Failed(error)) => Err(error),
        }
    }
}
