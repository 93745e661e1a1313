//! Background rows for a model that kept none, made up from its scaling.
//!
//! Each column has the mean and the spread, or the shares of the levels and gaps, that it had in training.
//! How the columns went together is not known, so they are shuffled apart.

use linalg_core::Matrix;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use records::{Field, Records, Schema, UNSEEN};

use crate::Result;
use crate::features::Feature;
use crate::inputs::Inputs;
use elm::scaling::Column;

const ROWS: usize = 100;

/// What the scaling says of one value.
#[derive(Clone, Default)]
struct Known {
    number: Option<Column>,
    /// Levels, or NaN for a gap, with their shares.
    shares: Vec<(f64, f64)>,
}

impl Known {
    /// The value at a quantile.
    fn at(&self, mut quantile: f64, is_category: bool) -> f64 {
        let mut left = 1.0;
        for &(value, share) in &self.shares {
            if quantile < share {
                return value;
            }
            (quantile, left) = (quantile - share, left - share);
        }
        match self.number {
            _ if is_category => UNSEEN,
            Some(column)
                if !column.soft
                    && column.scale == 1.0
                    && (0.0..=1.0).contains(&column.undo(0.0)) =>
            {
                f64::from(quantile / left < column.undo(0.0))
            }
            // Uniform, with a variance of 1.
            Some(column) => column.undo(12f64.sqrt() * (quantile / left - 0.5)),
            None => 0.0,
        }
    }
}

/// Records of the `wanted` schema. Sparse columns and texts are empty.
pub(super) fn rows(inputs: &Inputs, wanted: &Schema) -> Result<Records> {
    let schema = inputs
        .features
        .as_ref()
        .map_or(wanted, |features| &features.schema);
    let (mut known, mut columns) = (
        vec![Known::default(); schema.n_values()],
        &inputs.scaling.inputs[..],
    );
    match inputs.features.as_ref() {
        Some(features) => {
            for (feature, &column) in features.smooth.iter().zip(columns) {
                match *feature {
                    Feature::Value { at, .. } => known[at].number = Some(column),
                    Feature::Level { at, level } => {
                        known[at].shares.push((level as f64, column.undo(0.0)))
                    }
                    Feature::Missing { at } => known[at].shares.push((f64::NAN, column.undo(0.0))),
                    _ => {}
                }
            }
        }
        None => {
            for (field, at) in schema.places() {
                let own;
                (own, columns) = columns.split_at(field.n_inputs());
                let (own, flag) = own.split_at(own.len() - usize::from(field.has_flag()));
                let level = |(level, column): (usize, &Column)| (level as f64, column.undo(0.0));
                match field {
                    Field::Sparse | Field::Words { .. } => continue,
                    Field::Category { .. } => {
                        known[at].shares.extend(own.iter().enumerate().map(level))
                    }
                    _ => known[at].number = Some(own[0]),
                }
                known[at]
                    .shares
                    .extend(flag.iter().map(|column| (f64::NAN, column.undo(0.0))));
            }
        }
    }
    let (mut values, mut rng) = (
        Matrix::zeros(ROWS, known.len()),
        ChaCha8Rng::seed_from_u64(0),
    );
    let mut order: Vec<usize> = (0..ROWS).collect();
    for (field, at) in schema.places().filter(|(field, _)| !field.is_sparse()) {
        order.shuffle(&mut rng);
        for (rank, &row) in order.iter().enumerate() {
            let value = known[at].at(
                (rank as f64 + 0.5) / ROWS as f64,
                matches!(field, Field::Category { .. }),
            );
            values.row_mut(row)[at] = match field {
                Field::Date { time: false, .. } => value.round(),
                _ => value,
            };
        }
    }
    let records = Records::new(values);
    Ok(if schema == wanted {
        records
    } else {
        wanted.compact(schema.expand(&records).view())?
    })
}
