//! Each column's share in the variance of the columns' parts in the scores.

use linalg_core::{Matrix, Moments};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use records::{Field, Records, Schema};

use super::parts::Parts;
use crate::Result;
use crate::budget::Budget;
use crate::ensemble::Ensemble;
use crate::inputs::IMPORTANCE_ROWS;
use crate::rows::spread;

const BACKGROUND_ROWS: usize = 16;
/// Past this many parts, the rows are fewer.
const MOST_PARTS: usize = 1 << 21;

/// For each input of the `schema`, over some of these rows. The inputs of one column are alike.
pub(crate) fn importances(
    ensemble: &Ensemble,
    schema: &Schema,
    rows: &Records,
    budget: Budget,
) -> Result<Vec<f64>> {
    let some = |count| rows.select(&spread(rows.n_rows(), count));
    let (parts, n_columns) = (
        Parts::new(ensemble, schema, &some(BACKGROUND_ROWS))?,
        schema.fields().len(),
    );
    let most_rows = budget.for_side_work(IMPORTANCE_ROWS);
    let rows = some((MOST_PARTS / n_columns).clamp(BACKGROUND_ROWS, most_rows));
    // A random sum of the scores has, on average, the sum of their variances as its own.
    let (mut rng, width) = (ChaCha8Rng::seed_from_u64(0), ensemble.intercepts.len());
    let signs = Matrix::from_fn(rows.n_rows(), width, |_, j| {
        if j == 0 || rng.random() { 1.0 } else { -1.0 }
    });
    let mut moments = Moments::new(n_columns);
    moments.update(parts.along(&parts.prepare(&rows)?, &signs)?.view())?;
    let total = moments.squares().iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let of_column = |(field, square): (&Field, &f64)| {
        vec![square / total / field.n_inputs() as f64; field.n_inputs()]
    };
    Ok(schema
        .fields()
        .iter()
        .zip(moments.squares())
        .flat_map(of_column)
        .collect())
}
