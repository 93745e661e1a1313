//! Quantiles and intervals of a predictor.

use linalg_core::Matrix;
use records::advice;
use records::advice::Setting;
use records::{Records, Schema};

use super::calibration::Calibration;
use super::joined::Ask;
use super::{Predictor, unsuitable};
use crate::Result;

fn check_level(name: &'static str, level: f64) -> Result<()> {
    Ok(elm::Error::check_parameter(
        name,
        "between 0 and 1",
        level,
        level > 0.0 && level < 1.0,
    )?)
}

impl Predictor {
    fn calibration(&self) -> &Calibration {
        let joined = self.joined.as_ref();
        (joined.and_then(|joined| joined.link.calibration.as_ref()))
            .unwrap_or(&self.recipe.calibration)
    }

    /// Refuses a bound that only this `share` of rows should pass, unless the fit held out enough rows to have met one.
    pub fn check_tail(&self, share: f64) -> Result<()> {
        match *self.calibration() {
            Calibration::Classes { .. } => Err(unsuitable(
                "classes have no intervals or quantiles",
                advice!["ask for probabilities, with {}", Setting::Proba],
            )),
            Calibration::Errors { n_rows, .. } if share * (n_rows as f64 + 1.0) < 1.0 - 1e-9 => {
                Err(unsuitable(
                    format!(
                        "the fit held out {n_rows} rows, too few for an interval or a quantile that only one row in {:.0} should pass",
                        1.0 / share
                    ),
                    advice!["ask for a less extreme level"; "fit on more rows"; "fit with a higher {}", Setting::Effort],
                ))
            }
            Calibration::Errors { .. } => Ok(()),
        }
    }

    /// For each target, the one distance from the prediction within which a share `level` of new
    /// rows fall. It is conformal, from errors on rows that a fit did not see.
    pub fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        check_level("an interval's level", level)?;
        self.check_tail(1.0 - level)?;
        Ok(self.error_sizes(level))
    }

    fn error_sizes(&self, level: f64) -> Vec<f64> {
        let scaled = self.calibration().half_widths(level).unwrap_or_default();
        let units = &self.recipe.scaling.targets;
        scaled
            .iter()
            .zip(units)
            .map(|(width, unit)| width * unit.scale)
            .collect()
    }

    /// The low and the high ends of an interval for each row of `x`, within which a share `level` of new rows fall.
    pub fn intervals<'a>(
        &self,
        x: impl Into<linalg_core::MatrixView<'a>>,
        level: f64,
    ) -> Result<(Matrix, Matrix)> {
        let (schema, records) = self.compact(x.into())?;
        self.interval_records(&schema, &records, level)
    }

    /// For each of `levels`, the values below which that share of rows like each row of `x` fall. They never cross.
    pub fn quantiles<'a>(
        &self,
        x: impl Into<linalg_core::MatrixView<'a>>,
        levels: &[f64],
    ) -> Result<Vec<Matrix>> {
        let (schema, records) = self.compact(x.into())?;
        self.quantile_records(&schema, &records, levels)
    }

    fn compact(&self, x: linalg_core::MatrixView<'_>) -> Result<(Schema, Records)> {
        let schema = self.recipe.features.as_ref().map_or_else(
            || Schema::plain(self.n_inputs()),
            |features| features.schema.clone(),
        );
        x.check_finite("x")?;
        let records = schema.compact(x)?;
        Ok((schema, records))
    }

    /// As [`quantiles`](Self::quantiles).
    pub fn quantile_records(
        &self,
        schema: &Schema,
        records: &Records,
        levels: &[f64],
    ) -> Result<Vec<Matrix>> {
        for &level in levels {
            check_level("a quantile", level)?;
            self.check_tail(level.min(1.0 - level))?;
        }
        self.answer(
            schema,
            records,
            &levels
                .iter()
                .map(|&level| Ask::Quantile(level))
                .collect::<Vec<_>>(),
        )
    }

    /// As [`intervals`](Self::intervals).
    pub fn interval_records(
        &self,
        schema: &Schema,
        records: &Records,
        level: f64,
    ) -> Result<(Matrix, Matrix)> {
        check_level("an interval's level", level)?;
        self.check_tail(1.0 - level)?;
        let mut ends = self.answer(schema, records, &[Ask::Low(level), Ask::High(level)])?;
        Ok((ends.swap_remove(0), ends.swap_remove(0)))
    }

    fn answer(&self, schema: &Schema, records: &Records, asks: &[Ask]) -> Result<Vec<Matrix>> {
        let predictions = self.predict_records(schema, records)?;
        if let Some((joined, network)) = self.whole() {
            let own = (!self.reads(schema))
                .then(|| network.features.compact(schema.expand(records).view()))
                .transpose()?;
            return joined.answer(network, own.as_ref().unwrap_or(records), &predictions, asks);
        }
        // An NCELM that stands alone has only the sizes of its errors.
        let symmetric = |ask: &Ask| {
            let signed = match *ask {
                Ask::Quantile(level) => 2.0 * level - 1.0,
                Ask::Low(level) => -level,
                Ask::High(level) => level,
            };
            let widths = if signed == 0.0 {
                vec![0.0; self.n_outputs()]
            } else {
                self.error_sizes(signed.abs())
            };
            Matrix::from_fn(predictions.n_rows(), widths.len(), |i, j| {
                predictions[(i, j)] + widths[j].copysign(signed)
            })
        };
        Ok(asks.iter().map(symmetric).collect())
    }
}
