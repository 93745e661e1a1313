//! Rows in the form that training sums them.
//!
//! A row becomes `z = sqrt(w) [h - h0, 1, y - y0]`, so one Gram matrix holds every sum that a ridge
//! solve needs. The shift `(h0, y0)` is near the mean, which keeps the digits that centring would
//! otherwise cancel.

use linalg_core::fit::check_magnitude;
use linalg_core::parallel::Parallel;
use linalg_core::{Block, MatrixView, MatrixViewMut};

use crate::float::Float;
use crate::layer::TILE_ROWS;
use crate::{HiddenLayer, Result};

/// Refuses rows whose sums could overflow, before anything is changed.
pub(crate) fn check_block<T: Float>(block: Block<'_>) -> Result<()> {
    check_magnitude::<T>("x", block.x())?;
    check_magnitude::<T>("y", block.y())?;
    check_magnitude::<T>(
        "the weights",
        MatrixView::from_col(block.weights().unwrap_or_default()),
    )
}

/// Writes a line for each entry of `z`, and a column for each row of `block`. `shift` has the
/// layout of `z`; one that ends after the constant leaves out the targets.
pub(crate) fn fill<T: Float>(
    layer: &HiddenLayer,
    shift: &[f64],
    block: Block<'_>,
    tile: &mut [T],
) -> Result<()> {
    let (rows, neurons) = (block.n_rows(), layer.n_neurons());
    let (hidden, rest) = tile.split_at_mut(neurons * rows);
    layer.forward(block.x().t().convert::<T>().view(), hidden)?;
    let (ones, targets) = rest.split_at_mut(rows);
    ones.fill(T::ONE);
    let outputs = shift.len() - neurons - 1;
    MatrixViewMut::from_row_major(targets, outputs, rows)?
        .copy_from(block.y().cols(0..outputs).t())?;

    let roots: Option<Vec<T>> = block
        .weights()
        .map(|w| w.iter().map(|w| T::from_f64(w.sqrt())).collect());
    linalg_core::vectorized(
        #[inline(always)]
        || {
            for (line, &shift) in tile.chunks_exact_mut(rows).zip(shift) {
                let shift = T::from_f64(shift);
                match &roots {
                    None => line.iter_mut().for_each(|z| *z -= shift),
                    Some(roots) => line
                        .iter_mut()
                        .zip(roots)
                        .for_each(|(z, &root)| *z = (*z - shift) * root),
                }
            }
        },
    );
    Ok(())
}

/// Fills the tiles of `block` one after another in `buffer`, in parallel.
pub(crate) fn fill_all<T: Float>(
    layer: &HiddenLayer,
    shift: &[f64],
    block: Block<'_>,
    buffer: &mut [T],
) -> Result<()> {
    let tiles = buffer
        .chunks_mut(TILE_ROWS * shift.len())
        .zip(block.chunks(TILE_ROWS));
    tiles
        .par_try(|(tile, rows)| fill(layer, shift, rows, tile))
        .map(drop)
}

/// The tiles in a buffer that [`fill_all`] wrote, each with `lines` lines.
pub(crate) fn views<T: Float>(buffer: &[T], lines: usize) -> Result<Vec<MatrixView<'_, T>>> {
    buffer
        .chunks(TILE_ROWS * lines)
        .map(|tile| Ok(MatrixView::from_row_major(tile, lines, tile.len() / lines)?))
        .collect()
}
