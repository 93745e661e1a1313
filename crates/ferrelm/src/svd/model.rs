use std::path::Path;

use csvd::{CrossSvd, Triplets};
use ferrelm_table::{Frame, Header, ReadOptions};
use linalg_core::Matrix;
use serde::{Deserialize, Serialize};

use super::columns::{Columns, numbers};
use super::{Missing, Side, explain};
use crate::{Error, ModelFile, ModelKind, OutputFile, Result};

/// How the rows were paired.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Habits {
    pub(super) key: Option<String>,
    pub(super) lag: i32,
    pub(super) missing: Missing,
    /// The last `|lag|` rows of the leading side, whose partners have not come yet.
    pub(super) waiting: Vec<f64>,
}

impl Habits {
    /// The side whose rows wait for later rows of the other, and for how many.
    pub(super) fn leader(&self) -> (usize, usize) {
        (usize::from(self.lag < 0), self.lag.unsigned_abs() as usize)
    }
}

/// The triplets of two streams, the names of their columns, and the state from which more rows carry on.
#[derive(Clone, Debug)]
pub struct SvdModel {
    state: CrossSvd,
    triplets: Triplets,
    pub(super) columns: [Columns; 2],
    pub(super) habits: Habits,
}

/// The body of the file. The triplets are kept so that loading needs no decomposition.
#[derive(Serialize, Deserialize)]
struct Stored<S, T, C, H> {
    state: S,
    triplets: T,
    columns: C,
    pairing: H,
}

impl SvdModel {
    /// The model of a state that was fed matrices, with a name for each column.
    pub fn new(state: CrossSvd, x_names: Vec<String>, y_names: Vec<String>) -> Result<Self> {
        Self::assemble(
            state,
            [x_names, y_names].map(Columns::named),
            Habits::default(),
        )
    }

    pub(super) fn assemble(state: CrossSvd, columns: [Columns; 2], habits: Habits) -> Result<Self> {
        let triplets = state.triplets().map_err(explain)?;
        Ok(Self {
            state,
            triplets,
            columns,
            habits,
        }
        .checked()?)
    }

    fn checked(self) -> linalg_core::Result<Self> {
        let check = linalg_core::Error::check_size;
        let widths = [self.state.x_cols(), self.state.y_cols()];
        for (side, vectors) in [self.triplets.left(), self.triplets.right()]
            .into_iter()
            .enumerate()
        {
            check(
                "names of columns",
                widths[side],
                self.columns[side].names.len(),
            )?;
            check(
                "entries of a singular vector",
                widths[side],
                vectors.n_rows(),
            )?;
        }
        let (leader, lag) = self.habits.leader();
        check(
            "cells kept for the lag",
            lag.saturating_mul(widths[leader]),
            self.habits.waiting.len(),
        )?;
        Ok(self)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::try_from(&ModelFile::open(path)?)
    }

    /// Reads the content of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::try_from(&ModelFile::read("the model", bytes)?)
    }

    /// The content of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let stored = Stored {
            state: &self.state,
            triplets: &self.triplets,
            columns: &self.columns,
            pairing: &self.habits,
        };
        crate::file::encode(ModelKind::Svd, &stored)
    }

    /// Writes its model file, replacing an old one only when the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::write(path, self.to_bytes()?)
    }

    /// The singular triplets.
    pub fn triplets(&self) -> &Triplets {
        &self.triplets
    }

    /// The state, of which a copy can take more rows.
    pub fn state(&self) -> &CrossSvd {
        &self.state
    }

    /// The names of one side's columns.
    pub fn names(&self, side: Side) -> &[String] {
        &self.columns[side as usize].names
    }

    /// How many rows later y was taken than x.
    pub fn lag(&self) -> i32 {
        self.habits.lag
    }

    /// `given`, with whatever a file leaves in doubt settled as it was for this side's own table.
    pub fn read_options(&self, side: Side, given: &ReadOptions) -> ReadOptions {
        self.columns[side as usize].read_options(given)
    }

    /// Finds one side's columns in a table, to score its rows.
    pub fn scorer(&self, side: Side, header: &Header) -> Result<Scorer<'_>> {
        Ok(Scorer {
            model: self,
            side,
            cols: self.columns[side as usize].find(header)?,
            n_cols: header.n_cols(),
        })
    }
}

impl TryFrom<&ModelFile> for SvdModel {
    type Error = Error;

    fn try_from(file: &ModelFile) -> Result<Self> {
        let Stored {
            state,
            triplets,
            columns,
            pairing,
        } = file.decode(ModelKind::Svd)?;
        Ok(Self {
            state,
            triplets,
            columns,
            habits: pairing,
        }
        .checked()?)
    }
}

/// Projects the rows of one table on the modes of an [`SvdModel`].
#[derive(Debug)]
pub struct Scorer<'a> {
    model: &'a SvdModel,
    side: Side,
    cols: Vec<usize>,
    n_cols: usize,
}

impl Scorer<'_> {
    /// A row of scores for each row. If the model dropped rows with missing cells, such a row's scores are NaN.
    pub fn transform(&self, frame: &Frame) -> Result<Matrix> {
        linalg_core::Error::check_size("columns of the table", self.n_cols, frame.n_cols())?;
        let mut rows = numbers(frame, &self.cols, self.model.habits.missing)?;
        let holed: Vec<usize> = (0..rows.n_rows())
            .filter(|&i| rows.row(i).iter().any(|v| v.is_nan()))
            .collect();
        holed.iter().for_each(|&i| rows.row_mut(i).fill(0.0));
        let scores = match self.side {
            Side::X => self.model.triplets.transform_x(&rows),
            Side::Y => self.model.triplets.transform_y(&rows),
        };
        let mut scores = scores.map_err(explain)?;
        holed.iter().for_each(|&i| scores.row_mut(i).fill(f64::NAN));
        Ok(scores)
    }
}
