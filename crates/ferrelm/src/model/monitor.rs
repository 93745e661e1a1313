//! Whether a table that needs no target is still like the rows of training.

use ferrelm_table::advice;
use ferrelm_table::advice::Setting;
use serde::Serialize;

use super::summary::Reference;
use super::{Batches, Data, Model, Note, Output, Watch};
use crate::{Error, Result};

/// How some rows differ from those of training, or from other rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The number of rows.
    pub rows: usize,
    /// The population stability index of the predictions, if the model knows those of training.
    pub score_psi: Option<f64>,
    /// The inputs but for free text and sparse columns, and any exposure and offset.
    pub columns: Vec<ColumnDrift>,
    /// What else the user should know of the table.
    #[serde(skip)]
    pub notes: Vec<Note>,
}

/// How one column differs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnDrift {
    /// Its name.
    pub name: String,
    /// The population stability index.
    pub psi: f64,
    /// Whether it differs by more than chance, and by enough to matter.
    pub drifted: bool,
    /// What stands out, in words. A few odd rows do, and are not drift.
    pub finding: Option<String>,
}

impl Drift {
    pub(crate) fn of(watch: &Watch<'_>, rows: usize) -> Self {
        let column = |seen: &super::Seen<'_>| {
            let (drifted, finding) = seen.verdict(watch.columns().len());
            ColumnDrift {
                name: seen.column.name().into(),
                psi: seen.psi(),
                drifted,
                finding,
            }
        };
        Self {
            rows,
            score_psi: watch.predictions().map(super::Seen::psi),
            columns: watch.columns().iter().map(column).collect(),
            notes: Vec::new(),
        }
    }
}

impl Model {
    /// Compares a table with the training rows. It needs no target, and a file of any length is streamed.
    pub fn drift(&self, data: impl Into<Data>) -> Result<Drift> {
        self.drift_on(self.batches(data)?, None)
    }

    /// The same for a table that is open, and with the rows of any `reference` in the place of those of training.
    pub fn drift_on(&self, batches: Batches<'_>, reference: Option<Batches<'_>>) -> Result<Drift> {
        let summed = |batches: Batches<'_>| {
            let mut reference = Reference::new(self);
            batches.watched_by(None, |_, _, records| reference.add(records).map(|()| None))?;
            reference.distributions()
        };
        let reference = reference.map(summed).transpose()?;
        let own = reference
            .as_ref()
            .map(|it| Watch::new(&self.encoder, &it.0, Some(&it.1)));
        let mut watch = own.or_else(|| self.watch()).ok_or_else(|| {
            Error::unsuitable(
                "the model did not keep a summary of its training rows",
                advice!["pass those rows as {}", Setting::Reference],
            )
        })?;
        let mut rows = 0;
        let notes = batches.watched_by(Some(&mut watch), |_, _, records| {
            rows += records.n_rows();
            self.output(&Output::Values, records).map(Some)
        })?;
        if rows == 0 {
            return Err(elm::Error::NoRows.into());
        }
        Ok(Drift {
            notes,
            ..Drift::of(&watch, rows)
        })
    }
}
