//! From records to the numbers that the terms of an ensemble read.

use std::borrow::Cow;

use linalg_core::{Matrix, MatrixView};
use records::{Records, Schema};
use serde::{Deserialize, Serialize};

use crate::features::{Feature, Features, Row, Table};
use crate::pieces::Pieces;
use crate::scaling::Scaling;
use crate::{Result, check_size};

/// The rows on which inputs are ranked.
pub(crate) const IMPORTANCE_ROWS: usize = 200;

/// Which numbers a term reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    /// The features of the rules, in their own units. NaN is missing.
    Unscaled,
    /// The features of the smooth neurons, standardised and never missing.
    Scaled,
    /// Nearly the same features, cut into pieces.
    Pieces,
}

impl View {
    pub(crate) const ALL: [Self; 3] = [Self::Unscaled, Self::Scaled, Self::Pieces];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inputs {
    /// Without them, a row's values are its expanded inputs, and only those are scaled.
    pub features: Option<Features>,
    pub scaling: Scaling,
    pub pieces: Pieces,
    /// Without features: the inputs of levels that came after the first fit, ascending. Each learner ends with a neuron for each.
    #[serde(default)]
    pub later_levels: Vec<usize>,
}

impl Inputs {
    /// The width of an expanded row.
    pub(crate) fn n_inputs(&self) -> usize {
        (self.features.as_ref()).map_or(self.scaling.inputs.len(), |all| all.schema.n_inputs())
    }

    pub(crate) fn width(&self, view: View) -> usize {
        match view {
            View::Unscaled => self.features.as_ref().map_or(0, |all| all.rules.len()),
            View::Scaled => self.scaling.n_features(),
            View::Pieces => self.pieces.of.len(),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.scaling.validate()?;
        self.pieces.validate()?;
        let later = &self.later_levels;
        let known = later.iter().filter(|&&at| at < self.width(View::Scaled));
        check_size("inputs of later levels", later.len(), known.count())?;
        let n_cut = self.pieces.features.len();
        check_size("features to cut", n_cut * self.features.iter().len(), n_cut)?;
        self.features.iter().try_for_each(|all| {
            all.validate(&self.pieces.features)?;
            check_size(
                "scaled features",
                all.smooth.len(),
                self.scaling.inputs.len(),
            )
        })
    }

    /// Adds a table of statistics, and gives the rules a feature for each.
    pub(crate) fn add_table(&mut self, table: Table) {
        let Some(all) = &mut self.features else {
            return;
        };
        // Those of the terms come last, and so move up.
        let start: usize = all.tables.iter().map(|it| it.width).sum();
        let lists = [&mut all.rules, &mut all.smooth, &mut self.pieces.features];
        for feature in lists.into_iter().flatten() {
            if let Feature::Statistics(positions) = feature {
                let moved = positions.iter_mut().filter(|at| **at >= start);
                moved.for_each(|at| *at += table.width);
            }
        }
        (all.rules).extend((start..start + table.width).map(|at| Feature::Statistics(vec![at])));
        all.tables.push(table);
    }

    /// Expanded rows, as the records that it reads.
    pub(crate) fn compact(&self, x: MatrixView<'_>) -> Result<Records> {
        check_size("columns of x", self.n_inputs(), x.n_cols())?;
        x.check_finite("x")?;
        Ok(match &self.features {
            Some(all) => all.schema.compact(x)?,
            None => Records::new(x.to_matrix()),
        })
    }

    /// Records of `schema`, as those that it reads: a fit on plain numbers has a schema of its own.
    pub(crate) fn own<'r>(
        &self,
        schema: &Schema,
        records: &'r Records,
    ) -> Result<Cow<'r, Records>> {
        check_size("inputs of the records", self.n_inputs(), schema.n_inputs())?;
        Ok(match &self.features {
            Some(all) if all.schema == *schema => Cow::Borrowed(records),
            Some(_) => Cow::Owned(self.compact(schema.expand(records).view())?),
            None => Cow::Owned(Records::new(schema.expand(records))),
        })
    }

    /// What the tables of target means give each of its own records.
    pub(crate) fn statistics(&self, records: &Records) -> Matrix {
        let none = || Matrix::zeros(records.n_rows(), 0);
        (self.features.as_ref()).map_or_else(none, |all| all.statistics(records))
    }

    /// The features of the smooth neurons, before scaling.
    pub(crate) fn smooth<'r>(
        &self,
        records: &'r Records,
        statistics: Option<&[Matrix]>,
    ) -> Cow<'r, Matrix> {
        match &self.features {
            Some(all) => Cow::Owned(all.matrix(&all.smooth, records, statistics)),
            None => Cow::Borrowed(&records.values),
        }
    }

    /// The features that are cut into pieces.
    pub(crate) fn wholes(&self, records: &Records, statistics: Option<&[Matrix]>) -> Matrix {
        let none = || Matrix::zeros(records.n_rows(), 0);
        (self.features.as_ref()).map_or_else(none, |all| {
            all.matrix(&self.pieces.features, records, statistics)
        })
    }

    /// A view of its own records. Their `statistics` are looked up, unless they are given.
    pub(crate) fn view(
        &self,
        view: View,
        records: &Records,
        statistics: Option<&[Matrix]>,
    ) -> Result<Matrix> {
        match (view, &self.features) {
            (View::Scaled, _) => self
                .scaling
                .features(self.smooth(records, statistics).view()),
            (View::Pieces, _) => Ok(self.pieces.of_rows(&self.wholes(records, statistics))),
            (View::Unscaled, Some(all)) => Ok(all.matrix(&all.rules, records, statistics)),
            (View::Unscaled, None) => Ok(Matrix::zeros(records.n_rows(), 0)),
        }
    }

    /// A view of one row, in the room that is given.
    pub(crate) fn row_view<'a>(
        &self,
        view: View,
        row: Row<'a>,
        [features, scaled]: &'a mut [Vec<f64>; 2],
    ) -> Result<&'a [f64]> {
        match (view, &self.features) {
            (View::Scaled, Some(all)) => self
                .scaling
                .row_features(row.features(&all.smooth, features), scaled),
            (View::Scaled, None) => self.scaling.row_features(row.values, scaled),
            (View::Pieces, _) => {
                scaled.clear();
                scaled.extend(
                    self.pieces
                        .of_row(row.features(&self.pieces.features, features)),
                );
                Ok(scaled)
            }
            (View::Unscaled, all) => {
                Ok(row.features(all.as_ref().map_or(&[], |all| &all.rules), features))
            }
        }
    }
}
