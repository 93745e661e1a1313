//! The features that later rows add for the rules.

use forest::Targets;
use linalg_core::Matrix;
use records::{Field, Records, Schema};

use super::effects::{PARTS, cross_fit};
use super::fit::{KEY_WIDTH, MOST_COLUMNS};
use super::key::{Table, columns};
use super::plain::NAMED_LEVELS;
use super::{Feature, Features, Residuals, Row, select};
use crate::{Result, Splitter, check_size};

impl Features {
    /// Takes a `schema` whose categories have further levels after their own. The older features
    /// take those as unseen, and a new one names the first of them.
    pub(crate) fn add_levels(&mut self, schema: &Schema) -> Result<()> {
        check_size(
            "values of the schema",
            self.schema.n_values(),
            schema.n_values(),
        )?;
        for ((old, at), new) in self.schema.places().zip(schema.fields()) {
            if let (Field::Category { levels: known, .. }, Field::Category { levels, .. }) =
                (old, *new)
                && levels > known
            {
                let number = |level: usize| (level + 1).saturating_sub(known) as f32;
                self.levels.push(self.rules.len());
                self.rules.push(Feature::Lookup {
                    at,
                    numbers: (0..levels.min(known + NAMED_LEVELS)).map(number).collect(),
                    unseen: 0.0,
                    missing: 0.0,
                });
            }
        }
        self.schema = schema.clone();
        Ok(())
    }

    /// The rows with no later level that is named by a feature after the first `n_read`.
    pub(crate) fn with_known_levels(&self, records: &Records, n_read: usize) -> Vec<usize> {
        let fields = self.schema.fields().iter();
        let n_categories = fields
            .filter(|it| matches!(it, Field::Category { .. }))
            .count();
        let is_known = |&i: &usize| {
            let row = Row {
                values: records.values.row(i),
                entries: &[],
                statistics: &[],
            };
            let later = self
                .levels
                .iter()
                .skip(n_categories)
                .filter(|&&at| at >= n_read);
            later.map(|&at| &self.rules[at]).all(|it| it.of(row) == 0.0)
        };
        (0..records.n_rows()).filter(is_known).collect()
    }
}

/// The keys whose rows share what these `scores` missed: each one's table, and the effects that the rows themselves get.
pub(crate) fn effects(
    features: &Features,
    (records, targets): (&Records, &Targets),
    scores: &[f32],
    splitter: &Splitter,
) -> Result<Vec<(Table, Matrix)>> {
    let mut columns = columns(&features.schema, records);
    columns.retain(|column| features.restraint.is_free(column.part.at));
    columns.sort_by_key(|column| !column.is_category);
    columns.truncate(MOST_COLUMNS);
    let (parts, residuals) = (
        splitter.parts(PARTS),
        Residuals::new(targets, scores, KEY_WIDTH)?,
    );
    Ok(cross_fit(
        &select::keys(&columns, &parts, &residuals),
        &parts,
        &residuals,
    ))
}
