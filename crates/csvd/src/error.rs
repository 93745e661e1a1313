use crate::DataError;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A wrong shape or a cell that is not finite.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A parameter outside its range.
    #[error("{name} must be {must_be}, found {value}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// What it may be.
        must_be: &'static str,
        /// What it is.
        value: f64,
    },
    /// More modes were asked for than the narrower stream has columns.
    #[error(
        "cannot find {modes} modes: x has {x_cols} columns and y has {y_cols}, so there are at most {}",
        x_cols.min(y_cols)
    )]
    TooManyModes {
        /// Modes asked for.
        modes: usize,
        /// Columns of x.
        x_cols: usize,
        /// Columns of y.
        y_cols: usize,
    },
    /// The method needs the whole cross-covariance, which is too large to hold.
    #[error("the {x_cols} x {y_cols} cross-covariance is too large to hold; track it instead")]
    TooLarge {
        /// Columns of x.
        x_cols: usize,
        /// Columns of y.
        y_cols: usize,
    },
    /// Triplets were asked for before any row was given.
    #[error("there are no rows")]
    NoRows,
    /// The cells are finite, but their products are not.
    #[error("the values are too large to multiply; scale them to below 1e150")]
    Overflow,
    /// A learning rule left the finite range. Its state is the one before that step.
    #[error("the learning rule diverged at step {step}, in mode {mode}")]
    Diverged {
        /// The step, from 1.
        step: u64,
        /// The mode, from 1.
        mode: usize,
    },
    /// Two states cannot be merged, for the reason given.
    #[error("cannot merge: {0}")]
    Merge(&'static str),
    /// Two settings cannot go together.
    #[error("{0}")]
    Conflict(&'static str),
    /// The named setting of an [`Analysis`](crate::Analysis) cannot work in one pass.
    #[error("{0} cannot work in one pass here: it needs all the rows at once")]
    NeedsRows(&'static str),
    /// There are too few rows for what was asked.
    #[error("there are too few rows: {0}")]
    TooFewRows(&'static str),
    /// A column is missing in all the rows of one batch or shard, and not in another.
    #[error("{side}, column {col}: it is NaN in some rows, and has a value in others")]
    PartlyEmpty {
        /// "x" or "y".
        side: &'static str,
        /// The column.
        col: usize,
    },
    /// A column holds a code for a missing value, such as -999, far outside its other values.
    #[error("{}, column {col}: {value} looks like a fill value", if *in_y { "y" } else { "x" })]
    FillValue {
        /// Whether it is a column of y, and not of x.
        in_y: bool,
        /// The column.
        col: usize,
        /// The code.
        value: f64,
    },
    /// Rows that were read again were fewer than at first.
    #[error("the rows changed while they were being read again")]
    RowsChanged,
    /// Reading the rows again did not settle the triplets.
    #[error("the modes have not converged after {passes} passes over the rows")]
    NotConverged {
        /// The passes that were made.
        passes: usize,
    },
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn check_parameter(
        valid: bool,
        name: &'static str,
        must_be: &'static str,
        value: f64,
    ) -> Result<()> {
        if valid {
            Ok(())
        } else {
            Err(Self::Parameter {
                name,
                must_be,
                value,
            })
        }
    }
}

pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    Ok(DataError::check_size(what, expected, found)?)
}
