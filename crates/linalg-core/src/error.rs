/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A slice does not have the length that its shape needs.
    #[error("{len} numbers cannot fill a {rows} x {cols} matrix")]
    Length {
        /// Numbers given.
        len: usize,
        /// Rows asked for.
        rows: usize,
        /// Columns asked for.
        cols: usize,
    },
    /// A dimension does not match.
    #[error("{what}: expected {expected}, found {found}")]
    Shape {
        /// The dimension, such as "columns of x".
        what: &'static str,
        /// Its right size.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// A row that is not as long as the first.
    #[error("row {row} has {found} numbers, and row 0 has {expected}")]
    Ragged {
        /// The row.
        row: usize,
        /// The length of the first.
        expected: usize,
        /// Its own.
        found: usize,
    },
    /// A NaN or an infinity.
    #[error("{what}, row {row}, column {col}: {value} is not a finite number")]
    NonFinite {
        /// The matrix that holds it.
        what: &'static str,
        /// Its row.
        row: usize,
        /// Its column.
        col: usize,
        /// The value.
        value: f64,
    },
    /// A row weight that is negative or not finite.
    #[error("row {row}: a weight must be finite and not negative, found {value}")]
    Weight {
        /// The row.
        row: usize,
        /// Its weight.
        value: f64,
    },
    /// A forgetting factor outside (0, 1].
    #[error("the forgetting factor must be above 0 and at most 1, found {0}")]
    Forget(f64),
    /// A matrix that had to be positive definite is not, to working precision.
    #[error("the matrix is not positive definite")]
    NotPositiveDefinite,
    /// An eigenvalue or singular value iteration did not finish.
    #[error("the decomposition did not converge")]
    NoConvergence,
    /// A [`RowSource`](crate::RowSource) could not deliver its rows.
    #[error(transparent)]
    Source(SourceError),
}

impl Error {
    /// `Ok` if `found` is `expected`, and otherwise [`Error::Shape`].
    pub fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found {
            Ok(())
        } else {
            Err(Self::Shape {
                what,
                expected,
                found,
            })
        }
    }
}

/// Why a [`RowSource`](crate::RowSource) failed. It comes back unchanged inside [`Error::Source`].
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;
