//! The product `B H'WH` without the Gram matrix: two products with each tile while it is in cache.

use std::ops::Range;

use linalg_core::parallel::{self, Parallel};
use linalg_core::{Block, Matrix, MatrixView, MatrixViewMut, Store, add_product, axpy, dot, gemm};

use crate::float::{Float, SLACK, aligned_start};
use crate::layer::TILE_ROWS;
use crate::tiles::{self};
use crate::{Error, HiddenLayer, Precision, Result, Statistics};
use linalg_core::fit::check_size;

/// The most partial sums. It is fixed, so that the bits do not depend on the threads.
const PANELS: usize = 32;

/// The hidden outputs of several layers on one block of rows, kept for repeated products.
#[derive(Clone, Debug)]
pub struct HiddenOutputs(Kept);

#[derive(Clone, Debug)]
enum Kept {
    F64(Vec<Part<f64>>),
    Mixed(Vec<Part<f32>>),
}

/// The tiles of one layer.
#[derive(Clone, Debug)]
struct Part<T> {
    buffer: Vec<T>,
    tiles: Range<usize>,
    neurons: usize,
    shift: Vec<f64>,
}

impl HiddenOutputs {
    /// Adds `block` to each of `statistics`, in parallel, and keeps the hidden outputs, in the
    /// precision of the first. An error changes nothing.
    pub fn keep(statistics: &mut [Statistics], block: Block<'_>) -> Result<Self> {
        fn parts<T: Float>(
            statistics: &mut [Statistics],
            block: Block<'_>,
        ) -> Result<Vec<Part<T>>> {
            let part = |statistics: &mut Statistics| {
                let len = statistics.shift().len() * block.n_rows();
                let mut buffer = vec![T::ZERO; len + SLACK];
                let tiles = aligned_start(&buffer)..aligned_start(&buffer) + len;
                statistics.add(block, Some(&mut buffer[tiles.clone()]))?;
                Ok(Part {
                    buffer,
                    tiles,
                    neurons: statistics.layer().n_neurons(),
                    shift: statistics.shift().to_vec(),
                })
            };
            statistics.iter_mut().par_map(part).collect()
        }
        Error::check_parameter(
            "the number of layers",
            "at least 1",
            0.0,
            !statistics.is_empty(),
        )?;
        statistics[0].check(block)?;
        statistics
            .iter()
            .try_for_each(|statistics| statistics.check_shape(block))?;
        Ok(Self(match statistics[0].arithmetic() {
            Precision::F64 => Kept::F64(parts(statistics, block)?),
            Precision::Mixed => Kept::Mixed(parts(statistics, block)?),
        }))
    }

    /// `weights H'WH`, where `H` is the layers side by side, less `centre` from each row.
    pub fn scatter(&self, centre: &[f64], weights: MatrixView<'_>) -> Result<Matrix> {
        match &self.0 {
            Kept::F64(parts) => scatter_kept(parts, centre, weights),
            Kept::Mixed(parts) => scatter_kept(parts, centre, weights),
        }
    }
}

impl HiddenLayer {
    /// `weights H'WH` on the rows of `block`, less `centre` from each row of `H`, which is computed
    /// a tile at a time and not kept. The results of several blocks add up.
    pub fn scatter(
        &self,
        block: Block<'_>,
        centre: &[f64],
        weights: MatrixView<'_>,
        precision: Precision,
    ) -> Result<Matrix> {
        check_size("columns of x", self.n_inputs(), block.x().n_cols())?;
        match precision {
            Precision::F64 => self.scatter_in::<f64>(block, centre, weights),
            Precision::Mixed => self.scatter_in::<f32>(block, centre, weights),
        }
    }

    fn scatter_in<T: Float>(
        &self,
        block: Block<'_>,
        centre: &[f64],
        weights: MatrixView<'_>,
    ) -> Result<Matrix> {
        tiles::check_block::<T>(block)?;
        check_size("length of the centre", self.n_neurons(), centre.len())?;
        let shift = [centre, &[0.0]].concat();
        let sweep = Sweep::<T>::new(&[centre], centre, weights)?;
        let blocks: Vec<_> = block.chunks(TILE_ROWS).collect();
        sweep.over(blocks.len(), |panel, sum| {
            let mut tile = Vec::new();
            blocks[panel].iter().try_for_each(|&rows| {
                tile.resize(shift.len() * rows.n_rows(), T::ZERO);
                tiles::fill(self, &shift, rows, &mut tile)?;
                sweep.add_tile(&tiles::views(&tile, shift.len())?, sum)
            })
        })
    }
}

fn scatter_kept<T: Float>(
    parts: &[Part<T>],
    centre: &[f64],
    weights: MatrixView<'_>,
) -> Result<Matrix> {
    let shifts: Vec<_> = parts
        .iter()
        .map(|part| &part.shift[..part.neurons])
        .collect();
    let sweep = Sweep::<T>::new(&shifts, centre, weights)?;
    let tiles = parts
        .iter()
        .map(|part| tiles::views(&part.buffer[part.tiles.clone()], part.shift.len()))
        .collect::<Result<Vec<_>>>()?;
    sweep.over(tiles[0].len(), |mut panel, sum| {
        panel.try_for_each(|index| {
            sweep.add_tile(
                &tiles.iter().map(|tiles| tiles[index]).collect::<Vec<_>>(),
                sum,
            )
        })
    })
}

/// A tile holds `h - shift` and a constant, so `h - centre` is `(h - shift) - offset`, and the
/// offsets become one more weight, on the constant.
struct Sweep<T> {
    /// Each layer's columns of `weights`.
    layers: Vec<Range<usize>>,
    weights: Matrix<T>,
    offsets: Vec<f64>,
    constants: Vec<T>,
}

impl<T: Float> Sweep<T> {
    fn new(shifts: &[&[f64]], centre: &[f64], weights: MatrixView<'_>) -> Result<Self> {
        let shift = shifts.concat();
        check_size("length of the centre", shift.len(), centre.len())?;
        check_size("columns of the weights", shift.len(), weights.n_cols())?;
        let offsets: Vec<f64> = centre
            .iter()
            .zip(shift)
            .map(|(centre, shift)| centre - shift)
            .collect();
        let constants = weights
            .to_matrix()
            .iter_rows()
            .map(|row| T::from_f64(-dot(row, &offsets)))
            .collect();
        let layers = shifts
            .iter()
            .scan(0, |end, shift| {
                Some(std::mem::replace(end, *end + shift.len())..*end)
            })
            .collect();
        Ok(Self {
            layers,
            weights: weights.convert(),
            offsets,
            constants,
        })
    }

    /// Adds `F [H', 1]` for one tile of each layer, where `F = B H`.
    fn add_tile(&self, tiles: &[MatrixView<'_, T>], sum: &mut Matrix) -> Result<()> {
        let (outputs, rows) = (self.weights.n_rows(), tiles[0].n_cols());
        T::with_scratch(outputs * rows, |fitted| {
            self.add_through(
                tiles,
                MatrixViewMut::from_row_major(fitted, outputs, rows)?,
                sum,
            )
        })
    }

    fn add_through(
        &self,
        tiles: &[MatrixView<'_, T>],
        mut fitted: MatrixViewMut<'_, T>,
        sum: &mut Matrix,
    ) -> Result<()> {
        let width = self.offsets.len();
        let roots = tiles[0].rows(self.layers[0].end..self.layers[0].end + 1);
        gemm(
            fitted.view_mut(),
            Store::Replace,
            MatrixView::from_col(&self.constants),
            roots,
        )?;
        for (tile, neurons) in tiles.iter().zip(&self.layers) {
            gemm(
                fitted.view_mut(),
                Store::Add,
                self.weights.view().cols(neurons.clone()),
                tile.rows(0..neurons.len()),
            )?;
        }
        // Backwards, to meet the tiles that are still in cache first.
        for (tile, neurons) in tiles.iter().zip(&self.layers).rev() {
            add_product(
                sum.view_mut().cols(neurons.clone()),
                fitted.view(),
                tile.rows(0..neurons.len()).t(),
            )?;
        }
        Ok(add_product(
            sum.view_mut().cols(width..width + 1),
            fitted.view(),
            roots.t(),
        )?)
    }

    /// Runs `add_panel` on ranges of the tiles in parallel, and sums them in a fixed tree.
    fn over(
        &self,
        tiles: usize,
        add_panel: impl Fn(Range<usize>, &mut Matrix) -> Result<()> + Sync,
    ) -> Result<Matrix> {
        fn tree(
            range: Range<usize>,
            leaf: usize,
            panel: &(impl Fn(Range<usize>) -> Result<Matrix> + Sync),
        ) -> Result<Matrix> {
            if range.len() <= leaf {
                return panel(range);
            }
            let middle = range.start + range.len() / 2;
            let (left, right) = parallel::join(
                || tree(range.start..middle, leaf, panel),
                || tree(middle..range.end, leaf, panel),
            );
            let mut sum = left?;
            axpy(1.0, right?.as_slice(), sum.as_mut_slice());
            Ok(sum)
        }
        let (outputs, width) = (self.weights.n_rows(), self.offsets.len());
        let sum = tree(0..tiles, tiles.div_ceil(PANELS), &|panel| {
            let mut sum = Matrix::zeros(outputs, width + 1);
            add_panel(panel, &mut sum).map(|()| sum)
        })?;
        let mut centred = sum.view().cols(0..width).to_matrix();
        (0..outputs).for_each(|j| axpy(-sum[(j, width)], &self.offsets, centred.row_mut(j)));
        Ok(centred)
    }
}
