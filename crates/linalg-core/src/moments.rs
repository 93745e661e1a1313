use crate::{Error, MatrixView, Result};

/// The mean and spread of each column, gathered block by block; stable at large offsets.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    rows: u64,
    mean: Vec<f64>,
    squares: Vec<f64>,
}

impl Moments {
    /// Moments of no rows.
    pub fn new(n_cols: usize) -> Self {
        Self {
            rows: 0,
            mean: vec![0.0; n_cols],
            squares: vec![0.0; n_cols],
        }
    }

    /// The number of rows seen.
    pub fn n_rows(&self) -> u64 {
        self.rows
    }

    /// The mean of each column.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The sum of squared deviations from the mean, for each column.
    pub fn squares(&self) -> &[f64] {
        &self.squares
    }

    /// Adds rows.
    pub fn update(&mut self, x: MatrixView<'_>) -> Result<()> {
        Error::check_size("columns of x", self.mean.len(), x.n_cols())?;
        x.check_finite("x")?;
        // Welford's recurrence: a constant column gets a spread of exactly zero.
        let mut row = vec![0.0; x.n_cols()];
        for i in 0..x.n_rows() {
            self.rows += 1;
            let share = 1.0 / self.rows as f64;
            row.iter_mut().zip(x.row(i)).for_each(|(to, v)| *to = v);
            for ((v, mean), squares) in row.iter().zip(&mut self.mean).zip(&mut self.squares) {
                let step = v - *mean;
                *mean += step * share;
                *squares += step * (v - *mean);
            }
        }
        Ok(())
    }
}
