//! JSON Lines on their way through a model, one at a time.

use ferrelm_table::{Input, ReadOptions, Requests};

use super::{Model, Note, Output, batches::notes_of, batches::show};
use crate::{Error, Result};

/// The answers to JSON Lines, each made as soon as its line has come.
#[derive(Debug)]
pub struct Answers<'a> {
    model: &'a Model,
    requests: Requests,
}

/// The answer to one line.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The number of the line, from 1.
    pub line: u64,
    /// As JSON, the value of each key that was to be kept, if the line has it.
    pub kept: Vec<Option<String>>,
    /// The outputs, or what is wrong with the line.
    pub values: Result<Vec<f64>>,
}

impl Model {
    /// Opens JSON Lines. `None` if the input is in [another format](ferrelm_table::Encoder::requests).
    pub fn answers(&self, input: &Input, options: ReadOptions) -> Result<Option<Answers<'_>>> {
        let options = options.like(self.layout(), &self.encoder);
        let requests = self.encoder.requests(input, &options)?;
        Ok(requests.map(|requests| Answers {
            model: self,
            requests,
        }))
    }
}

impl Answers<'_> {
    /// Gives `visit` the `output` for every line, and returns what the user should know about the rows.
    pub fn try_for_each<E: From<Error>>(
        mut self,
        output: &Output,
        keep: &[String],
        mut visit: impl FnMut(Answer) -> Result<(), E>,
    ) -> Result<Vec<Note>, E> {
        let (model, mut watch) = (self.model, self.model.watch());
        let mut binding = (model.encoder.bind(self.requests.header())).map_err(Error::from)?;
        while let Some(request) = self.requests.next(keep).map_err(Error::from)? {
            let values = request.row.map_err(Error::from).and_then(|frame| {
                let records = binding.records(&frame, 0..1)?;
                (watch.iter_mut()).for_each(|it| show(it, &records, &binding, &frame, 0));
                Ok(model.output(output, &records)?.into_vec())
            });
            visit(Answer {
                line: request.line,
                kept: request.kept,
                values,
            })?;
        }
        let mut notes = notes_of(&[], &binding, watch.is_some());
        notes.extend(watch.iter().flat_map(|it| it.notes()));
        Ok(notes)
    }
}
