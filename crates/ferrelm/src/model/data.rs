use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use ferrelm_table::{Frame, Input, ReadOptions, Table};
use linalg_core::{Observer, Silent};

use super::Model;
use crate::Result;

/// Rows to fit on or to predict for. A path, an [`Input`] and a [`Frame`] each convert into it.
#[derive(Clone)]
#[must_use]
pub struct Data {
    rows: Rows,
    options: ReadOptions,
    pub(super) memory: Option<usize>,
    pub(super) observer: Arc<dyn Observer + Send>,
}

#[derive(Clone, Debug)]
enum Rows {
    File(Input),
    Frame(Frame),
}

/// How often a table will be read.
#[derive(Clone, Copy)]
pub(super) enum Passes {
    One,
    Many,
}

impl Data {
    /// How to read a file. What is not set is found from its content.
    pub fn options(self, options: ReadOptions) -> Self {
        Self { options, ..self }
    }

    /// The bytes that all work on these rows should stay within. It changes the way and not the
    /// result, and takes the place of the learner's own [budget](crate::learn::Params::memory).
    pub fn memory(self, bytes: usize) -> Self {
        Self {
            memory: Some(bytes),
            ..self
        }
    }

    /// The learner's half of the budget. An eighth is for parsed rows, and the rest for the sample
    /// that choices are made on and for the blocks in flight.
    pub(super) fn learner_memory(&self) -> Option<usize> {
        self.memory.map(|bytes| bytes / 2)
    }

    /// Watches all work on these rows, and may cancel it.
    pub fn observer(self, observer: impl Observer + Send + 'static) -> Self {
        Self {
            observer: Arc::new(observer),
            ..self
        }
    }

    fn new(rows: Rows) -> Self {
        Self {
            rows,
            options: ReadOptions::new(),
            memory: None,
            observer: Arc::new(Silent),
        }
    }

    /// Opens the table, as the training table of `model` was read if there is one.
    pub(super) fn open(self, model: Option<&Model>, passes: Passes) -> Result<Table> {
        let input = match self.rows {
            Rows::Frame(frame) => {
                let mut table = Table::from(frame);
                table.read_like(model.and_then(Model::layout));
                return Ok(table);
            }
            Rows::File(input) => input,
        };
        let options = match model {
            Some(model) => self.options.like(model.layout(), model.encoder()),
            None => self.options,
        };
        let table = match (passes, self.memory) {
            (Passes::One, _) => Table::open_once(&input, &options)?,
            (Passes::Many, None) => Table::open(&input, &options)?,
            (Passes::Many, Some(bytes)) => Table::open(&input, &options)?.cache(bytes / 8),
        };
        Ok(table.observer(self.observer))
    }
}

impl From<Input> for Data {
    fn from(input: Input) -> Self {
        Self::new(Rows::File(input))
    }
}

impl From<Frame> for Data {
    fn from(frame: Frame) -> Self {
        Self::new(Rows::Frame(frame))
    }
}

impl From<&Path> for Data {
    fn from(path: &Path) -> Self {
        Input::path(path).into()
    }
}

impl From<&PathBuf> for Data {
    fn from(path: &PathBuf) -> Self {
        Input::path(path).into()
    }
}

impl From<PathBuf> for Data {
    fn from(path: PathBuf) -> Self {
        Input::path(path).into()
    }
}

impl From<&str> for Data {
    /// The file at this path.
    fn from(path: &str) -> Self {
        Input::path(path).into()
    }
}

impl From<&String> for Data {
    /// The file at this path.
    fn from(path: &String) -> Self {
        Input::path(path).into()
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data")
            .field("rows", &self.rows)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
