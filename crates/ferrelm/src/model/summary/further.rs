//! The summary of a model that goes on learning.

use std::ops::ControlFlow;

use ferrelm_table::records::{InMemory, RecordSource};
use linalg_core::LEAST_AVERAGED;

use super::Summarising;
use crate::{Model, Result};

/// Rows that came one or two at a time are summarised when they are so many.
const GATHERED_ROWS: usize = 100;

impl Model {
    /// Takes the rows of `source` into the summary. One of a row or two would give them away.
    pub(in crate::model) fn summarise(&mut self, source: &mut dyn RecordSource) -> Result<()> {
        if source.n_rows() >= LEAST_AVERAGED {
            return self.summarise_now(source);
        }
        let held = &mut self.memo.unsummarised;
        let read = source.read(&mut |records| {
            // The rows of one model have the same parts.
            drop(
                held.get_or_insert_with(|| records.select(&[]))
                    .append(records),
            );
            ControlFlow::Continue(())
        });
        read.map_err(linalg_core::Error::Source)?;
        match held.take_if(|it| it.n_rows() >= GATHERED_ROWS) {
            Some(records) => {
                let (schema, n_outputs) = (self.encoder.schema().clone(), self.encoder.n_outputs());
                self.summarise_now(&mut InMemory {
                    schema,
                    records,
                    n_outputs,
                })
            }
            None => Ok(()),
        }
    }

    fn summarise_now(&mut self, source: &mut dyn RecordSource) -> Result<()> {
        let forget = self.predictor.choices().forget.unwrap_or(1.0);
        let kept = forget.powf(source.n_rows() as f64);
        let rows = Summarising::new(source, &self.encoder).within(&self.predictor.fences);
        let theirs = rows.summary(self.summary(), &self.predictor)?;
        if let Some((ours, theirs)) = self.memo.summary.as_mut().zip(theirs) {
            *ours = ours.merged(&theirs, kept);
        }
        Ok(())
    }
}
