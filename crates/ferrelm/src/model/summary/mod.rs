//! What a model remembers of its training rows: enough for a baseline, and to tell when new rows differ.

mod background;
mod collect;
mod columns;
mod distribution;
mod drift;
mod further;
mod predictions;
mod reference;
mod shift;
mod watch;

use background::Background;
pub(crate) use collect::Summarising;
pub use distribution::{Bins, Distribution};
use ferrelm_table::{Encoder, records::Records};
pub(crate) use reference::Reference;
use serde::{Deserialize, Serialize};
pub use watch::{Seen, Watch};

use crate::{Error, Result, learn::Predictor};
use distribution::mix;

/// The training rows in brief. Rows of weight zero do not count.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    n_rows: usize,
    /// The sum of each row's weight times its exposure.
    mass: f64,
    means: Vec<f64>,
    /// For each output, the predictions less the targets, summed over all rows or some thousands.
    #[serde(default)]
    excess: Vec<f64>,
    /// For each output, the baseline's own part of an offset.
    #[serde(default)]
    offset_shifts: Vec<f64>,
    columns: Vec<Distribution>,
    #[serde(default)]
    predictions: Option<Distribution>,
    background: Background,
}

impl Summary {
    /// The share of each class, or the mean of each target for an exposure of 1.
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    /// The mean of each row's weight times its exposure.
    pub(super) fn mean_weight(&self) -> f64 {
        Some(self.mass / self.n_rows as f64)
            .filter(|it| it.is_normal())
            .unwrap_or(1.0)
    }

    /// The share of each class or the mean of each target, for a row with this offset.
    pub(crate) fn baseline(&self, predictor: &Predictor, offset: Option<f64>) -> Vec<f64> {
        let of_output = |(j, &mean): (usize, &f64)| match offset.zip(self.offset_shifts.get(j)) {
            Some((offset, shift)) => predictor.with_offset(mean, j, offset + shift),
            None => mean,
        };
        self.means.iter().enumerate().map(of_output).collect()
    }

    /// The means of the predictions. Rows that were not predicted count with their targets.
    pub(crate) fn mean_predictions(&self) -> Vec<f64> {
        let excess = self.excess.iter().chain(std::iter::repeat(&0.0));
        Vec::from_iter(
            self.means
                .iter()
                .zip(excess)
                .map(|(mean, excess)| mean + excess / self.mass),
        )
    }

    /// One for each column of [`Records::values`], and then for any exposure and offset.
    pub fn columns(&self) -> &[Distribution] {
        &self.columns
    }

    /// Some rows that are spread as those of training were.
    pub fn background(&self) -> Records {
        self.background.records()
    }

    pub(super) fn watch<'a>(&'a self, encoder: &'a Encoder) -> Watch<'a> {
        Watch::new(encoder, &self.columns, self.predictions.as_ref())
    }

    pub(super) fn validate(&self, encoder: &Encoder) -> Result<()> {
        let schema = encoder.schema();
        let fits = self.means.len() == encoder.n_outputs()
            && self.columns.len() >= schema.n_values()
            && self
                .columns
                .iter()
                .chain(&self.predictions)
                .all(Distribution::is_valid)
            && self.background.fits(schema);
        let cause = "the summary of the training rows does not fit the columns";
        fits.then_some(()).ok_or(Error::Options(cause.into()))
    }

    /// The same with other classes: class `j` is the old class `from[j]`, or a new one.
    pub(super) fn with_classes(mut self, from: &[Option<usize>]) -> Self {
        let share = |old: &Option<usize>| old.map_or(0.0, |old| self.means[old]);
        self.means = from.iter().map(share).collect();
        (self.predictions, self.excess) = (None, Vec::new());
        self
    }

    /// That of the rows of both, which have the same columns and classes. Its own have faded to a share `kept`.
    pub(super) fn merged(&self, other: &Self, kept: f64) -> Self {
        let n_rows = ((self.n_rows as f64 * kept) as usize).saturating_add(other.n_rows);
        let mass = self.mass * kept + other.mass;
        let part = other.n_rows as f64 / n_rows.max(1) as f64;
        let means = self.means.iter().zip(&other.means);
        let columns = self.columns.iter().zip(&other.columns);
        Self {
            n_rows,
            mass,
            means: means.map(|(&a, &b)| mix(a, b, other.mass / mass)).collect(),
            columns: columns.map(|(a, b)| a.merged(b, part)).collect(),
            excess: Vec::new(),
            offset_shifts: self.offset_shifts.clone(),
            predictions: self.predictions.clone(),
            background: self.background.merged(&other.background, part),
        }
    }
}
