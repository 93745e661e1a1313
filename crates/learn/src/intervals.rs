//! Quantiles and intervals of a predictor.

use linalg_core::{Matrix, MatrixView};
use records::{Records, Schema};

use crate::ending::Ask;
use crate::{Predictor, Result};
use linalg_core::AsMatrix;

impl Predictor {
    /// Refuses an interval or quantiles that it cannot give: at levels outside 0 to 1, or so far out
    /// that the fit held out too few rows to have met one.
    pub fn check_bounds(&self, interval: Option<f64>, quantiles: &[f64]) -> Result<()> {
        let interval = interval.map(|level| ("an interval's level", level, 1.0 - level));
        let quantiles =
            (quantiles.iter()).map(|&level| ("a quantile", level, level.min(1.0 - level)));
        for (name, level, tail) in interval.into_iter().chain(quantiles) {
            elm::Error::check_parameter(
                name,
                "between 0 and 1",
                level,
                level > 0.0 && level < 1.0,
            )?;
            (self.ensembles.iter()).try_for_each(|it| it.ending.check_tail(tail))?;
        }
        Ok(())
    }

    /// For each target, the one distance from the prediction within which a share `level` of new
    /// rows fall. It is conformal, from errors on rows that a fit did not see.
    pub fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        self.check_bounds(Some(level), &[])?;
        let widths = (self.ensembles.iter())
            .map(|it| MatrixView::from_row(&it.ending.half_widths(level)).to_matrix());
        Ok(self.gathered(widths.collect()).into_vec())
    }

    /// The low and the high ends of an interval for each row of `x`, within which a share `level` of new rows fall.
    pub fn intervals(&self, x: impl AsMatrix, level: f64) -> Result<(Matrix, Matrix)> {
        let (schema, records) = self.records(x.as_matrix()?.view())?;
        let mut ends = self.bounds(&schema, &records, Some(level), &[])?;
        Ok((ends.swap_remove(0), ends.swap_remove(0)))
    }

    /// For each of `levels`, the values below which that share of rows like each row of `x` fall. They never cross.
    pub fn quantiles(&self, x: impl AsMatrix, levels: &[f64]) -> Result<Vec<Matrix>> {
        let (schema, records) = self.records(x.as_matrix()?.view())?;
        self.bounds(&schema, &records, None, levels)
    }

    /// The two ends of the [interval](Self::intervals), if there is one, and then the [quantiles](Self::quantiles).
    pub fn bounds(
        &self,
        schema: &Schema,
        records: &Records,
        interval: Option<f64>,
        quantiles: &[f64],
    ) -> Result<Vec<Matrix>> {
        self.check_bounds(interval, quantiles)?;
        let ends = interval
            .into_iter()
            .flat_map(|level| [Ask::Low(level), Ask::High(level)]);
        let asks = Vec::from_iter(ends.chain(quantiles.iter().copied().map(Ask::Quantile)));
        let mut answers = self.each(schema, records, |ensemble, records| {
            ensemble.answer(records, &asks)
        })?;
        let gather = |at: usize| {
            self.gathered(
                answers
                    .iter_mut()
                    .map(|it| std::mem::take(&mut it[at]))
                    .collect(),
            )
        };
        Ok((0..asks.len()).map(gather).collect())
    }
}
