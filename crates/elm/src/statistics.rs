use linalg_core::elementary::Elementary;
use linalg_core::{Block, Gram, Matrix, MatrixView, Observer, RowSource, axpy};

use crate::float::Float;
use crate::layer::TILE_ROWS;
use crate::tiles::{self};
use crate::{Elm, Error, HiddenLayer, NormalEquations, Precision, Result};
use linalg_core::fit::check_size;

/// The most neurons and outputs together: a Gram matrix of 34 GB.
const MOST_LINES: usize = 1 << 16;
/// Hidden outputs computed between two Gram updates: few enough to stay in the last-level cache.
const GROUP_VALUES: usize = 1 << 19;

/// The sums over rows from which an ELM is solved. Their size does not depend on the rows.
///
/// ```
/// use elm::{Activation, Block, HiddenLayer, Matrix};
///
/// let x = Matrix::from_fn(100, 2, |i, j| ((i * (j + 2)) as f64).sin());
/// let y = Matrix::from_fn(100, 1, |i, _| x[(i, 0)] * x[(i, 1)]);
/// let rows = Block::new(&x, &y)?;
///
/// let layer = HiddenLayer::random(2, 30, Activation::Tanh, 0, 0)?;
/// let (mut here, mut there) = (layer.statistics(1)?, layer.statistics(1)?);
/// here.update(rows.rows(0..60))?;
/// there.update(rows.rows(60..100))?;
/// here.merge(&there)?;
/// let model = here.solve(1e6)?;
/// assert!((model.predict(&x)?[(3, 0)] - y[(3, 0)]).abs() < 0.01);
/// # Ok::<(), elm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "Stored", try_from = "Stored")
)]
pub struct Statistics {
    layer: HiddenLayer,
    precision: Precision,
    n_rows: u64,
    /// Rows whose products were rounded to `f32`.
    rounded_rows: u64,
    /// `[h0, 0, y0]`, taken from the first rows.
    shift: Vec<f64>,
    /// The sum of `z z'`.
    sums: Gram,
}

impl Statistics {
    pub(crate) fn new(layer: HiddenLayer, n_outputs: usize) -> Result<Self> {
        Error::check_parameter("the number of outputs", "at least 1", 0.0, n_outputs > 0)?;
        let lines = layer.n_neurons().saturating_add(n_outputs);
        Error::check_parameter(
            "neurons plus outputs",
            "at most 65536",
            lines as f64,
            lines <= MOST_LINES,
        )?;
        let (shift, sums) = (vec![0.0; lines + 1], Gram::new(lines + 1));
        Ok(Self {
            layer,
            precision: Precision::F64,
            n_rows: 0,
            rounded_rows: 0,
            shift,
            sums,
        })
    }

    /// Sets the arithmetic of later updates.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The hidden layer.
    pub fn layer(&self) -> &HiddenLayer {
        &self.layer
    }

    /// The number of rows added so far.
    pub fn n_rows(&self) -> u64 {
        self.n_rows
    }

    /// The number of targets.
    pub fn n_outputs(&self) -> usize {
        self.shift.len() - self.layer.n_neurons() - 1
    }

    pub(crate) fn shift(&self) -> &[f64] {
        &self.shift
    }

    pub(crate) fn sums(&self) -> &Gram {
        &self.sums
    }

    pub(crate) fn arithmetic(&self) -> Precision {
        self.precision
    }

    /// Adds rows, in parallel. An error changes nothing.
    pub fn update(&mut self, block: Block<'_>) -> Result<()> {
        self.check(block)?;
        self.add_checked(block)
    }

    /// Adds rows in their order, each of which multiplies the weight of all before it by `forget`. An error changes nothing.
    pub fn update_fading(&mut self, block: Block<'_>, forget: f64) -> Result<()> {
        self.check(block)?;
        let rows = block.n_rows();
        self.forget(forget)?;
        self.sums.scale(forget.powf(rows as f64 - 1.0));
        if forget == 1.0 {
            return self.add_checked(block);
        }
        let weight = |i| block.weight(i) * forget.powf((rows - 1 - i) as f64);
        self.add_checked(block.weighted(&Vec::from_iter((0..rows).map(weight)))?)
    }

    fn add_checked(&mut self, block: Block<'_>) -> Result<()> {
        match self.precision {
            Precision::F64 => self.add::<f64>(block, None),
            Precision::Mixed => self.add::<f32>(block, None),
        }
    }

    /// Adds every row of `source`. After an error, some of them may have been added.
    pub fn update_from(
        &mut self,
        source: &mut dyn RowSource,
        observer: &dyn Observer,
    ) -> Result<()> {
        let (mut done, total) = (0, source.n_rows());
        let step = 16 * self.group_rows();
        source.try_for_each(|block| {
            self.check(block)?;
            block.chunks(step).try_for_each(|rows| {
                Error::check_progress(observer, "training", done, total)?;
                done += rows.n_rows();
                self.add_checked(rows)
            })
        })
    }

    pub(crate) fn check_shape(&self, block: Block<'_>) -> Result<()> {
        check_size("columns of x", self.layer.n_inputs(), block.x().n_cols())?;
        check_size("columns of y", self.n_outputs(), block.y().n_cols())
    }

    pub(crate) fn check(&self, block: Block<'_>) -> Result<()> {
        self.check_shape(block)?;
        match self.precision {
            Precision::F64 => tiles::check_block::<f64>(block),
            Precision::Mixed => tiles::check_block::<f32>(block),
        }
    }

    fn group_rows(&self) -> usize {
        (GROUP_VALUES / (TILE_ROWS * self.shift.len()))
            .max(4)
            .next_multiple_of(2)
            * TILE_ROWS
    }

    /// Adds checked rows, leaving all their tiles in `kept` if that is given.
    pub(crate) fn add<T: Float>(&mut self, block: Block<'_>, kept: Option<&mut [T]>) -> Result<()> {
        if self.n_rows == 0 && block.n_rows() > 0 {
            self.shift = self.mean_of_first(block)?;
        }
        let (lines, group_rows) = (self.shift.len(), self.group_rows());
        let mut scratch = vec![
            T::ZERO;
            if kept.is_some() {
                0
            } else {
                lines * group_rows.min(block.n_rows())
            }
        ];
        let (buffer, stride) =
            kept.map_or((&mut scratch[..], 0), |kept| (kept, lines * group_rows));
        for (index, group) in block.chunks(group_rows).enumerate() {
            let buffer = &mut buffer[index * stride..][..lines * group.n_rows()];
            tiles::fill_all(&self.layer, &self.shift, group, buffer)?;
            self.sums.update(
                &tiles::views(buffer, lines)?
                    .into_iter()
                    .map(MatrixView::t)
                    .collect::<Vec<_>>(),
            )?;
        }
        self.n_rows += block.n_rows() as u64;
        if size_of::<T>() < size_of::<f64>() {
            self.rounded_rows += block.n_rows() as u64;
        }
        Ok(())
    }

    fn mean_of_first(&self, block: Block<'_>) -> Result<Vec<f64>> {
        let first = block.rows(0..block.n_rows().min(32));
        let (rows, zeros) = (first.n_rows(), vec![0.0; self.shift.len()]);
        let mut tile = vec![0.0; zeros.len() * rows];
        tiles::fill(
            &self.layer,
            &zeros,
            Block::new(first.x(), first.y())?,
            &mut tile,
        )?;
        // Rounded so that either precision subtracts the same number.
        let round = |mean: f64| {
            if mean.abs() < f32::LIMIT {
                f64::from(mean as f32)
            } else {
                mean
            }
        };
        let mut mean: Vec<f64> = tile
            .chunks(rows)
            .map(|line| round(line.iter().sum::<f64>() / rows as f64))
            .collect();
        mean[self.layer.n_neurons()] = 0.0;
        Ok(mean)
    }

    /// Adds the rows that `other` has seen. An error changes nothing.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.layer != other.layer {
            return Err(Error::DifferentLayers);
        }
        check_size(
            "outputs of the statistics to merge",
            self.n_outputs(),
            other.n_outputs(),
        )?;
        if self.n_rows == 0 {
            self.shift.clone_from(&other.shift);
        }
        let mut sums = other.sums.to_matrix();
        let offset: Vec<f64> = other
            .shift
            .iter()
            .zip(&self.shift)
            .map(|(theirs, ours)| theirs - ours)
            .collect();
        translate(&mut sums, self.layer.n_neurons(), &offset);
        axpy(1.0, self.sums.to_matrix().as_slice(), sums.as_mut_slice());
        self.sums = Gram::from_matrix(sums.view())?;
        self.n_rows = self.n_rows.saturating_add(other.n_rows);
        self.rounded_rows = self.rounded_rows.saturating_add(other.rounded_rows);
        Ok(())
    }

    /// Multiplies the weight of every row so far by `factor`, in (0, 1].
    pub fn forget(&mut self, factor: f64) -> Result<()> {
        if !(factor > 0.0 && factor <= 1.0) {
            return Err(linalg_core::Error::Forget(factor).into());
        }
        if factor < 1.0 {
            self.sums.scale(factor);
        }
        Ok(())
    }

    /// The same statistics with other outputs: output `j` is the old output `from[j]`, or for
    /// `None` one that was zero on every row so far, such as a class that had not been seen.
    pub fn with_outputs(&self, from: &[Option<usize>]) -> Result<Self> {
        let neurons = Vec::from_iter((0..self.layer.n_neurons()).map(Some));
        self.rearranged(self.layer.clone(), &neurons, from)
    }

    /// The same for another layer: its neuron `k` gave every row so far what the old neuron `from[k]` did, or for `None` zero.
    pub fn with_layer(&self, layer: HiddenLayer, from: &[Option<usize>]) -> Result<Self> {
        check_size("neurons of the layer", from.len(), layer.n_neurons())?;
        self.rearranged(
            layer,
            from,
            &Vec::from_iter((0..self.n_outputs()).map(Some)),
        )
    }

    fn rearranged(
        &self,
        layer: HiddenLayer,
        neurons: &[Option<usize>],
        outputs: &[Option<usize>],
    ) -> Result<Self> {
        let constant = self.layer.n_neurons();
        for (from, count) in [(neurons, constant), (outputs, self.n_outputs())] {
            let last = from.iter().flatten().max();
            let value = last.map_or(0.0, |&last| last as f64);
            let is_valid = last.is_none_or(|&last| last < count);
            Error::check_parameter("a position", "below their number", value, is_valid)?;
        }
        Self::new(layer.clone(), outputs.len())?;
        let outputs = outputs.iter().map(|old| old.map(|old| constant + 1 + old));
        let lines = Vec::from_iter(
            neurons
                .iter()
                .copied()
                .chain([Some(constant)])
                .chain(outputs),
        );
        let old = self.sums.to_matrix();
        let sums = Matrix::from_fn(lines.len(), lines.len(), |i, j| {
            lines[i].zip(lines[j]).map_or(0.0, |at| old[at])
        });
        let shift = lines
            .iter()
            .map(|line| line.map_or(0.0, |line| self.shift[line]))
            .collect();
        Ok(Self {
            layer,
            shift,
            sums: Gram::from_matrix(sums.view())?,
            ..*self
        })
    }

    /// The normal equations, about the weighted means if there is an `intercept`.
    pub fn equations(&self, intercept: bool) -> Result<NormalEquations> {
        let (mut sums, constant) = (self.sums.to_matrix(), self.layer.n_neurons());
        let weight = sums[(constant, constant)];
        if weight <= 0.0 {
            return Err(Error::NoRows);
        }
        // Rounding errors of the tiles are independent, so they average out.
        let spread: f64 = (0..constant).map(|i| sums[(i, i)]).sum();
        let rounded_tiles = self.rounded_rows.div_ceil(TILE_ROWS as u64) as f64;
        let rounding = if rounded_tiles > 0.0 {
            spread / (constant as f64 * rounded_tiles).sqrt()
        } else {
            0.0
        };

        let mut offset = if intercept {
            sums.row(constant).iter().map(|sum| -sum / weight).collect()
        } else {
            self.shift.clone()
        };
        offset[constant] = 0.0;
        translate(&mut sums, constant, &offset);
        let centre = self
            .shift
            .iter()
            .zip(&offset)
            .map(|(shift, offset)| shift - offset)
            .collect();
        NormalEquations::new(
            self.layer.clone(),
            sums,
            centre,
            f64::from(f32::EPSILON) * rounding,
            intercept,
        )
    }

    /// The ELM with an intercept and the regularisation `c`.
    pub fn solve(&self, c: f64) -> Result<Elm> {
        self.equations(true)?.solve(c)
    }
}

/// Turns the sums of `z z'` into those of `(z + offset)(z + offset)'`, where `z[constant]` is 1.
fn translate(sums: &mut Matrix, constant: usize, offset: &[f64]) {
    // S + a d' + d a' + W d d' = S + m d' + d m', with a the sum of z and m = a + W d / 2.
    let mut midway = sums.row(constant).to_vec();
    axpy(sums[(constant, constant)] / 2.0, offset, &mut midway);
    for i in 0..offset.len() {
        for ((sum, d), m) in sums.row_mut(i).iter_mut().zip(offset).zip(&midway) {
            *sum += midway[i] * d + offset[i] * m;
        }
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Stored {
    layer: HiddenLayer,
    precision: Precision,
    n_rows: u64,
    rounded_rows: u64,
    shift: Vec<f64>,
    /// The lower triangle, row after row, as one row.
    sums: Matrix,
}

#[cfg(feature = "serde")]
impl From<Statistics> for Stored {
    fn from(
        Statistics {
            layer,
            precision,
            n_rows,
            rounded_rows,
            shift,
            sums,
        }: Statistics,
    ) -> Self {
        let lower: Vec<f64> = sums
            .to_matrix()
            .iter_rows()
            .enumerate()
            .flat_map(|(i, row)| &row[..=i])
            .copied()
            .collect();
        Self {
            layer,
            precision,
            n_rows,
            rounded_rows,
            shift,
            sums: MatrixView::from_row(&lower).to_matrix(),
        }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for Statistics {
    type Error = Error;
    fn try_from(
        Stored {
            layer,
            precision,
            n_rows,
            rounded_rows,
            shift,
            sums,
        }: Stored,
    ) -> Result<Self> {
        let (lines, lower) = (shift.len(), sums.as_slice());
        check_size(
            "stored sums",
            lines.saturating_mul(lines + 1) / 2,
            lower.len(),
        )?;
        MatrixView::from_col(&shift).check_finite("the stored means")?;
        let empty = Self::new(
            layer.clone(),
            lines.saturating_sub(layer.n_neurons()).saturating_sub(1),
        )?;
        Error::check_parameter(
            "the stored row count",
            "below 2^63",
            n_rows as f64,
            n_rows.max(rounded_rows) < 1 << 63,
        )?;
        let sums = Matrix::from_fn(lines, lines, |i, j| {
            if j <= i {
                lower[i * (i + 1) / 2 + j]
            } else {
                0.0
            }
        });
        Ok(Self {
            precision,
            n_rows,
            rounded_rows,
            shift,
            sums: Gram::from_matrix(sums.view())?,
            ..empty
        })
    }
}

impl HiddenLayer {
    /// Empty statistics of this layer, for `n_outputs` targets.
    pub fn statistics(&self, n_outputs: usize) -> Result<Statistics> {
        Statistics::new(self.clone(), n_outputs)
    }
}
