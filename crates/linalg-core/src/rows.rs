use std::ops::{ControlFlow, Range};

use crate::SourceError;
use crate::{Error, MatrixView, Result};

/// Rows of inputs `x` and outputs `y`, with optional weights. They are finite and equal in number.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    x: MatrixView<'a>,
    y: MatrixView<'a>,
    weights: Option<&'a [f64]>,
}

impl<'a> Block<'a> {
    /// Pairs the rows of `x` and `y`.
    pub fn new(x: impl Into<MatrixView<'a>>, y: impl Into<MatrixView<'a>>) -> Result<Self> {
        let (x, y) = (x.into(), y.into());
        Error::check_size("rows of y", x.n_rows(), y.n_rows())?;
        x.check_finite("x")?;
        y.check_finite("y")?;
        Ok(Self {
            x,
            y,
            weights: None,
        })
    }

    /// Gives each row a weight: a row of weight 2 counts as that row twice.
    pub fn weighted(self, weights: &'a [f64]) -> Result<Self> {
        Error::check_size("number of weights", self.n_rows(), weights.len())?;
        match weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            Some(row) => Err(Error::Weight {
                row,
                value: weights[row],
            }),
            None => Ok(Self {
                weights: Some(weights),
                ..self
            }),
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The inputs.
    pub fn x(&self) -> MatrixView<'a> {
        self.x
    }

    /// The outputs.
    pub fn y(&self) -> MatrixView<'a> {
        self.y
    }

    /// The weights, if there are any.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// The weight of row `i`: 1 if there are none. Panics if it is out of range.
    #[inline]
    pub fn weight(&self, i: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[i])
    }

    /// A range of the rows. Panics if it is out of range.
    pub fn rows(&self, range: Range<usize>) -> Self {
        Self {
            x: self.x.rows(range.clone()),
            y: self.y.rows(range.clone()),
            weights: self.weights.map(|w| &w[range]),
        }
    }

    /// Consecutive pieces of at most `rows` rows (and at least one).
    pub fn chunks(self, rows: usize) -> impl ExactSizeIterator<Item = Self> {
        let rows = rows.max(1);
        (0..self.n_rows())
            .step_by(rows)
            .map(move |start| self.rows(start..self.n_rows().min(start.saturating_add(rows))))
    }
}

/// Rows that can be read many times, a block at a time. A [`Block`] is one; a file can be another.
pub trait RowSource {
    /// The number of rows in one pass.
    fn n_rows(&self) -> usize;

    /// The number of columns of `x`.
    fn n_inputs(&self) -> usize;

    /// The number of columns of `y`.
    fn n_outputs(&self) -> usize;

    /// Gives every row to `visit`, from the first, until it returns `Break`.
    ///
    /// Each pass must give the same blocks. Blocks of a few thousand rows or more are fastest.
    fn read(
        &mut self,
        visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
    ) -> Result<(), SourceError>;
}

impl dyn RowSource + '_ {
    /// One pass over the rows, which ends at the first error of the source or of `visit`.
    pub fn try_for_each<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(Block<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (inputs, outputs) = (self.n_inputs(), self.n_outputs());
        let mut checked = |block: Block<'_>| {
            Error::check_size("columns of x", inputs, block.x.n_cols())?;
            Error::check_size("columns of y", outputs, block.y.n_cols())?;
            visit(block)
        };
        let mut outcome = Ok(());
        self.read(&mut |block| {
            outcome = checked(block);
            if outcome.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })
        .map_err(Error::Source)?;
        outcome
    }
}

impl RowSource for Block<'_> {
    fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    fn n_inputs(&self) -> usize {
        self.x.n_cols()
    }

    fn n_outputs(&self) -> usize {
        self.y.n_cols()
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        let _ = visit(*self);
        Ok(())
    }
}
