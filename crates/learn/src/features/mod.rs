//! From records to the numbers that rules and smooth neurons read.

mod constructed;
mod effects;
mod feature;
mod fit;
mod key;
mod later;
mod plain;
mod residuals;
mod restraint;
mod season;
mod select;
mod sets;
mod terms;
mod wholes;

pub(crate) use feature::{Feature, Operation, Row};
pub(crate) use fit::{Fitted, Groundwork, Sought};
use forest::{Binned, Bins};
pub(crate) use key::Table;
#[cfg(feature = "onnx")]
pub(crate) use key::{Rounding, SINGLE_LIMIT};
pub(crate) use later::effects;
use linalg_core::Matrix;
use linalg_core::parallel::Parallel;
use records::{Records, Schema};
pub(crate) use residuals::Residuals;
pub(crate) use restraint::Restraint;
pub use restraint::Subject;
use serde::{Deserialize, Serialize};
pub(crate) use terms::Terms;
pub(crate) use wholes::Whole;

use crate::Result;

/// Rows in one task.
const BAND: usize = 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Features {
    pub schema: Schema,
    /// What the rules read. It starts with the features that read no target.
    pub rules: Vec<Feature>,
    /// The positions in `rules` of those that name levels.
    pub levels: Vec<usize>,
    /// What the smooth neurons read, before scaling. None is ever missing.
    pub smooth: Vec<Feature>,
    /// A row's statistics are those of each table, and then those of the terms.
    pub tables: Vec<Table>,
    pub terms: Option<Terms>,
    /// Only a fit needs it.
    #[serde(skip)]
    pub restraint: Restraint,
}

impl Features {
    fn add(&mut self, feature: Feature) {
        self.rules.push(feature.clone());
        self.smooth.push(feature);
    }

    /// Replaces `out` with the statistics of a new row.
    pub(crate) fn look_up(&self, values: &[f64], entries: &[(u32, f64)], out: &mut Vec<f64>) {
        out.clear();
        self.tables
            .iter()
            .for_each(|table| table.look_up(values, out));
        self.terms
            .iter()
            .for_each(|terms| terms.look_up(entries, out));
    }

    fn n_statistics(&self) -> usize {
        self.tables
            .iter()
            .map(|table| table.width)
            .chain(self.terms.iter().map(|terms| terms.width))
            .sum()
    }

    /// The statistics of new rows.
    pub(crate) fn statistics(&self, records: &Records) -> Matrix {
        let (mut all, mut row) = (
            Matrix::zeros(records.n_rows(), self.n_statistics()),
            Vec::new(),
        );
        for i in 0..records.n_rows() {
            self.look_up(records.values.row(i), records.sparse.row(i), &mut row);
            all.row_mut(i).copy_from_slice(&row);
        }
        all
    }

    /// One expanded row, in the room that is given.
    pub(crate) fn row<'a>(
        &self,
        x: &[f64],
        values: &'a mut Vec<f64>,
        entries: &'a mut Vec<(u32, f64)>,
        statistics: &'a mut Vec<f64>,
    ) -> Row<'a> {
        values.clear();
        entries.clear();
        self.schema.compact_row(x, values, entries);
        self.look_up(values, entries, statistics);
        Row {
            values,
            entries,
            statistics,
        }
    }

    /// The `features` of each row. The rows that it was fitted on must bring their `own` statistics.
    pub(crate) fn matrix(
        &self,
        features: &[Feature],
        records: &Records,
        own: Option<&[Matrix]>,
    ) -> Matrix {
        let mut x = Matrix::zeros(records.n_rows(), features.len());
        let bands = x
            .as_mut_slice()
            .chunks_mut(BAND * features.len().max(1))
            .enumerate();
        bands.par_each(|(band, rows)| {
            let statistics = &mut Vec::new();
            for (i, out) in (band * BAND..).zip(rows.chunks_mut(features.len())) {
                let (values, entries) = (records.values.row(i), records.sparse.row(i));
                match own {
                    Some(own) => {
                        statistics.clear();
                        own.iter().for_each(|block| statistics.extend(block.row(i)));
                    }
                    None => self.look_up(values, entries, statistics),
                }
                let row = Row {
                    values,
                    entries,
                    statistics,
                };
                out.iter_mut()
                    .zip(features)
                    .for_each(|(out, feature)| *out = feature.of(row));
            }
        });
        x
    }

    /// No rows yet, for rules in these `bins` of the first of their features.
    pub(crate) fn binned(&self, bins: &Bins) -> Result<Binned> {
        let is_constructed = |it: &Feature| matches!(it, Feature::Constructed { .. });
        let n_plain = self
            .rules
            .iter()
            .take_while(|it| !is_constructed(it))
            .count();
        let binned = Binned::new(bins, &self.levels, Matrix::zeros(0, bins.n_inputs()).view())?;
        let mut constraints = self.constraints();
        constraints.directions.truncate(bins.n_inputs());
        Ok(binned.with_extras(n_plain).with_constraints(constraints)?)
    }

    /// Checks what was loaded, and some `others` that read it.
    pub(crate) fn validate(&self, others: &[Feature]) -> Result<()> {
        let n_values = self.schema.n_values();
        let are_tables_valid = self.tables.iter().all(|table| table.is_valid(n_values))
            && self
                .terms
                .iter()
                .all(|terms| terms.is_valid(self.schema.n_sparse()));
        let has_value = |feature: &Feature| feature.value().is_some_and(|at| at < n_values);
        let is_valid = |feature: &Feature| match feature {
            Feature::Statistics(positions) => positions.iter().all(|&at| at < self.n_statistics()),
            Feature::Entry { position, .. } => (*position as usize) < self.schema.n_sparse(),
            Feature::Constructed { operands, .. } => operands.iter().all(has_value),
            other => has_value(other),
        };
        let names_levels = |&at: &usize| matches!(self.rules.get(at), Some(Feature::Lookup { .. }));
        let valid = are_tables_valid
            && self.levels.iter().all(names_levels)
            && self
                .rules
                .iter()
                .chain(&self.smooth)
                .chain(others)
                .all(is_valid);
        Ok(elm::Error::check_parameter(
            "the features",
            "consistent",
            f64::NAN,
            valid,
        )?)
    }
}
