use std::ops::ControlFlow;

use linalg_core::{Block, Matrix, RowSource, SourceError};

use super::{Encoder, TableRecords};
use crate::{
    Result, Table, Task,
    records::{RecordSource, Records},
};

impl Encoder {
    /// The rows of `table` that have a target, as inputs, outputs and weights.
    ///
    /// `n_rows` is their number, from [`Profile::n_rows`](crate::Profile::n_rows) or
    /// [`Survey::n_rows`](crate::Survey::n_rows).
    pub fn rows<'a>(&'a self, table: &'a mut Table, n_rows: usize) -> Result<EncodedRows<'a>> {
        // About 16 MB, or more if rows are so wide that products would slow down.
        let block_rows = ((2 << 20) / (self.n_inputs() + self.n_outputs())).clamp(16, 8192);
        Ok(EncodedRows {
            encoder: self,
            records: TableRecords::new(self, table, n_rows, block_rows)?,
        })
    }
}

/// A table as a [`RowSource`]. A class is one output that is 1 among zeros.
///
/// Its blocks depend on the encoder alone, so the same rows give the same blocks in any format.
/// A fault comes back as this crate's [`Error`](crate::Error), boxed.
#[derive(Debug)]
pub struct EncodedRows<'a> {
    encoder: &'a Encoder,
    records: TableRecords<'a>,
}

impl EncodedRows<'_> {
    /// What the user should know about the rows of the last pass.
    pub fn notes(&self) -> Vec<String> {
        self.records.binding().notes()
    }

    /// The same with their facts.
    #[doc(hidden)]
    pub fn typed_notes(&self) -> Vec<crate::Note> {
        self.records.binding().typed_notes()
    }
}

fn show(
    encoder: &Encoder,
    records: &Records,
    visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
) -> linalg_core::Result<ControlFlow<()>> {
    let x = encoder.schema().expand(records);
    let y = match encoder.task() {
        Task::Regress => records.targets.clone(),
        Task::Classify => Matrix::from_fn(records.n_rows(), encoder.n_outputs(), |row, class| {
            f64::from(records.targets.row(row)[0] == class as f64)
        }),
    };
    let mut block = Block::new(x.view(), y.view())?;
    if !records.weights.is_empty() {
        block = block.weighted(&records.weights)?;
    }
    Ok(visit(block))
}

impl RowSource for EncodedRows<'_> {
    fn n_rows(&self) -> usize {
        self.records.n_rows()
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
        let mut outcome = Ok(());
        self.records.read(&mut |records| {
            show(self.encoder, records, visit).unwrap_or_else(|error| {
                outcome = Err(error.into());
                ControlFlow::Break(())
            })
        })?;
        outcome
    }
}
