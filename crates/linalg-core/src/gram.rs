use crate::kernels::BLOCK_COLS;
use crate::parallel::Parallel;
use crate::{Error, Matrix, MatrixView, Real, Result};

/// Multiply-adds below which one thread does the whole sum.
const PARALLEL_WORK: usize = 1 << 22;

/// The Gram matrix `x'x`. One triangle is computed, and mirrored.
pub fn gram(x: MatrixView<'_>) -> Matrix {
    let mut sum = Gram::new(x.n_cols());
    sum.add(&[x]);
    sum.to_matrix()
}

/// A sum of Gram matrices `x'x`, which computes and stores one triangle.
///
/// Blocks may be `f32`: their products are then formed in `f32`, a few hundred rows at a time, and
/// summed in `f64`.
#[derive(Clone, Debug)]
pub struct Gram {
    /// Bands of columns, each from its diagonal entry down. One task owns each.
    bands: Vec<Matrix>,
    n: usize,
}

impl Gram {
    /// The sum of no blocks.
    pub fn new(n_cols: usize) -> Self {
        // Narrow bands share a small matrix between threads; wide ones reuse more of each load.
        let width = (n_cols / 6).next_multiple_of(16).clamp(32, BLOCK_COLS);
        let band = |start| Matrix::zeros(n_cols - start, width.min(n_cols - start));
        Self {
            bands: (0..n_cols).step_by(width).map(band).collect(),
            n: n_cols,
        }
    }

    /// Adds `x'x` for each block `x`, in parallel. Column-major blocks are the fastest.
    pub fn update<T: Real>(&mut self, blocks: &[MatrixView<'_, T>]) -> Result<()> {
        blocks
            .iter()
            .try_for_each(|x| Error::check_size("columns of a block", self.n, x.n_cols()))?;
        self.add(blocks);
        Ok(())
    }

    fn add<T: Real>(&mut self, blocks: &[MatrixView<'_, T>]) {
        let n = self.n;
        let add_to = |band: &mut Matrix| {
            let start = n - band.n_rows();
            for x in blocks {
                let across = x.cols(start..start + band.n_cols());
                T::add_into(band.view_mut(), x.cols(start..n).t(), across, true);
            }
        };
        let rows: usize = blocks.iter().map(|x| x.n_rows()).sum();
        if rows.saturating_mul(n * n) < PARALLEL_WORK {
            self.bands.iter_mut().for_each(add_to);
        } else {
            // The tallest band is first, which balances the threads.
            self.bands.iter_mut().par_each_in_order(add_to);
        }
    }

    /// Continues from a symmetric matrix, reading its lower triangle.
    pub fn from_matrix(sum: MatrixView<'_>) -> Result<Self> {
        let n = sum.n_rows();
        Error::check_size("columns of a square matrix", n, sum.n_cols())?;
        let mut gram = Self::new(n);
        for band in &mut gram.bands {
            let (start, width) = (n - band.n_rows(), band.n_cols());
            band.view_mut()
                .assign(sum.rows(start..n).cols(start..start + width));
        }
        Ok(gram)
    }

    /// Multiplies the sum by `factor`.
    pub fn scale(&mut self, factor: f64) {
        for band in &mut self.bands {
            crate::vectorized(
                #[inline(always)]
                || band.as_mut_slice().iter_mut().for_each(|v| *v *= factor),
            );
        }
    }

    /// The whole symmetric matrix.
    pub fn to_matrix(&self) -> Matrix {
        let mut whole = Matrix::zeros(self.n, self.n);
        for band in &self.bands {
            let start = self.n - band.n_rows();
            whole
                .view_mut()
                .rows(start..self.n)
                .cols(start..start + band.n_cols())
                .assign(band.view());
        }
        mirror_lower(&mut whole);
        whole
    }
}

/// Copies the lower triangle of a square matrix over the upper one.
pub(crate) fn mirror_lower(matrix: &mut Matrix) {
    const BAND: usize = 16;
    let n = matrix.n_rows();
    let data = matrix.as_mut_slice();
    for start in (0..n).step_by(BAND) {
        for j in 0..n.min(start + BAND) {
            for i in start.max(j + 1)..n.min(start + BAND) {
                data[j * n + i] = data[i * n + j];
            }
        }
    }
}
