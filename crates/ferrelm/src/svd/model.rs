use std::path::Path;

use csvd::{Analysis, CrossSvd, Gaps, Triplets};
use ferrelm_table::advice::Setting;
use ferrelm_table::advice::quoted;
use ferrelm_table::{ReadOptions, advice};
use linalg_core::{LEAST_AVERAGED, MatrixView, Observer};
use serde::{Deserialize, Serialize};

use super::calendar;
use super::columns::Columns;
use super::{Missing, Side, explain, unsuitable};
use crate::{Error, ModelFile, ModelKind, OutputFile, Result};

/// How the rows were paired.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Habits {
    pub(super) key: Option<String>,
    pub(super) lag: i32,
    pub(super) missing: Missing,
    /// The last `|lag|` rows of the leading side, whose partners have not come yet. They are never saved.
    pub(super) waiting: Vec<f64>,
    /// The key at each position, if the scores depend on the position.
    pub(super) keys: Vec<String>,
    /// The position in time of each row, if the scores depend on it and the rows had gaps.
    pub(super) positions: Vec<usize>,
    /// For a side that was a field, its dimensions in the order in which the names of its columns list them.
    pub(super) dimensions: [Vec<String>; 2],
}

impl Habits {
    /// Those of rows that came as matrices.
    fn of(analysis: &Analysis) -> Self {
        let drops = analysis.options().gaps == Some(Gaps::Drop);
        Self {
            missing: if drops { Missing::Drop } else { Missing::Error },
            ..Self::default()
        }
    }

    /// The position in time of the row with this number, from the first that was fitted.
    pub(super) fn position(&self, row: i64) -> i64 {
        let known = (row.max(0) as usize).min(self.positions.len().saturating_sub(1));
        let absent = self
            .positions
            .get(known)
            .map_or(0, |position| position.saturating_sub(known));
        row.saturating_add(absent as i64)
    }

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

/// As [`explain`], with the name of the column that has a fill value.
fn named(error: csvd::Error, columns: &[Columns; 2]) -> Error {
    if let csvd::Error::FillValue { in_y, col, value } = error
        && let Some(name) = columns[usize::from(in_y)].names.get(col)
    {
        let side = if in_y { Side::Y } else { Side::X }.name();
        let value = if value.abs() < 1e15 {
            value.to_string()
        } else {
            format!("{value:e}")
        };
        return unsuitable(
            format!(
                "{value} looks like a fill value, in the column {name} of {side}, and would make a false mode",
                name = quoted(name)
            ),
            advice![
                "if it means missing, pass it to {} with {}", Setting::Na, Setting::Missing.to("drop");
                "make such cells NaN";
                "pass {} if it is data", Setting::KeepFillValues
            ],
        );
    }
    explain(error)
}

impl SvdModel {
    /// The model of a state that was fed matrices, with a name for each column.
    pub fn new(state: CrossSvd, x_names: Vec<String>, y_names: Vec<String>) -> Result<Self> {
        let habits = Habits::of(&state.analysis());
        Self::assemble(state, [x_names, y_names].map(Columns::named), habits)
    }

    /// The model of an analysis of two matrices, with a name for each column, and the rows' times in `days` or as the `labels` of a file, if they have any.
    pub fn of_matrices(
        analysis: &Analysis,
        rows: [MatrixView<'_>; 2],
        (days, labels): (&[f64], &[String]),
        names: [Vec<String>; 2],
        observer: &dyn Observer,
    ) -> Result<Self> {
        let dated = calendar::dated(labels.iter(), None).filter(|_| !labels.is_empty());
        let days = dated.as_ref().map_or(days, |dated| &dated.1);
        Self::of_rows(
            analysis,
            rows,
            days,
            names.map(Columns::named),
            Habits::of(analysis),
            observer,
        )
    }

    pub(super) fn of_rows(
        analysis: &Analysis,
        rows: [MatrixView<'_>; 2],
        days: &[f64],
        columns: [Columns; 2],
        mut habits: Habits,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let positions = match analysis.options().needs_order() {
            Some(_) => {
                let options = analysis.options();
                // The shuffles of a test need no direction.
                if options.lag != 0 || options.lags.is_some() || options.baseline().is_some() {
                    calendar::check_forwards(days)?;
                }
                calendar::positions(days, options.period)
            }
            None => Vec::new(),
        };
        let (state, triplets) = (analysis.fit_at(rows[0], rows[1], &positions, observer))
            .map_err(|error| named(error, &columns))?;
        habits.lag = analysis.options().lag;
        if analysis.options().baseline().is_some() {
            habits.positions = positions;
        }
        let ((leader, lag), n_rows) = (habits.leader(), rows[0].n_rows());
        habits.waiting = rows[leader]
            .rows(n_rows - lag..n_rows)
            .to_matrix()
            .into_vec();
        Ok(Self {
            state,
            triplets,
            columns,
            habits,
        }
        .checked()?)
    }

    pub(super) fn assemble(state: CrossSvd, columns: [Columns; 2], habits: Habits) -> Result<Self> {
        let triplets = state.triplets().map_err(|error| named(error, &columns))?;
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
        if !self.habits.waiting.is_empty() {
            check(
                "cells kept for the lag",
                lag.saturating_mul(widths[leader]),
                self.habits.waiting.len(),
            )?;
        }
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

    /// The content of a model file, which holds no row. It is an error if the model's means are of
    /// fewer than three rows, since they would give those away.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        // Forgetting by F leaves (1 + F) / (1 - F) rows' worth of weights (Kish).
        let forget = self.state.forget();
        let averaged = ((1.0 + forget) / (1.0 - forget)) as u64;
        if averaged.min(self.triplets.fewest_averaged()) < LEAST_AVERAGED as u64 {
            return Err(unsuitable(
                "the model cannot be saved: its means are of fewer than 3 rows, and would give them away",
                "fit at least 3 rows, and 3 in each phase of a cycle, with a forgetting factor of at least 0.5",
            ));
        }
        let stored = Stored {
            state: self.state.without_rows().map_err(explain)?,
            triplets: &self.triplets,
            columns: &self.columns,
            pairing: Habits {
                waiting: Vec::new(),
                ..self.habits.clone()
            },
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

    /// Keeps each mode's sign as it was in an earlier report of the same streams.
    pub fn align_with(&mut self, earlier: &Triplets) {
        self.triplets.align_with(earlier);
    }

    /// What a missing cell does.
    pub fn missing(&self) -> Missing {
        self.habits.missing
    }

    pub(super) fn left_out(&self, side: Side) -> &[usize] {
        [self.triplets.x_left_out(), self.triplets.y_left_out()][side as usize]
    }

    /// The names of one side's columns.
    pub fn names(&self, side: Side) -> &[String] {
        &self.columns[side as usize].names
    }

    /// The position in the trend and the cycle of the row with this number, from the first that was fitted.
    pub fn position(&self, row: i64) -> i64 {
        self.habits.position(row)
    }

    /// The number of rows that a trend or a cycle was fitted on, with those that were dropped or found no partner.
    pub fn n_positions(&self) -> u64 {
        let unpaired = self.state.n_dropped() + u64::from(self.habits.lag.unsigned_abs());
        match self.habits.positions.len() {
            0 => self.triplets.n_rows() + unpaired,
            count => count as u64,
        }
    }

    /// For each side that was a field, its dimensions in the order in which the names of its columns list them.
    pub fn dimensions(&self) -> &[Vec<String>; 2] {
        &self.habits.dimensions
    }

    /// The same model, which saves these.
    pub fn with_dimensions(mut self, dimensions: [Vec<String>; 2]) -> Self {
        self.habits.dimensions = dimensions;
        self
    }

    /// How many rows later y was taken than x.
    pub fn lag(&self) -> i32 {
        self.habits.lag
    }

    /// `given`, with whatever a file leaves in doubt settled as it was for this side's own table.
    pub fn read_options(&self, side: Side, given: &ReadOptions) -> ReadOptions {
        self.columns[side as usize].read_options(given)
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
