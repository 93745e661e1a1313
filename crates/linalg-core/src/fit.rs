//! What the learners share: one error, and the checks that give it.

use crate::{MatrixView, Observer, Progress};

/// The result of a fit or a prediction.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a fit or a prediction was refused. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A wrong shape, a number that is not finite, or a source that failed.
    #[error(transparent)]
    Data(#[from] crate::Error),
    /// A parameter outside its range.
    #[error("{name} must be {must_be}, found {value}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// Its range, in words.
        must_be: &'static str,
        /// The value given.
        value: f64,
    },
    /// A name that is not one of the choices.
    #[error("unknown {what} {name:?}: choose from {choices}")]
    Name {
        /// What was being named.
        what: &'static str,
        /// The name given.
        name: String,
        /// The names that exist.
        choices: &'static str,
    },
    /// A number whose square could overflow.
    #[error("{what}, row {row}, column {col}: {value:e} is too large; scale it to below {limit:e}")]
    TooLarge {
        /// The matrix that holds it.
        what: &'static str,
        /// Its row.
        row: usize,
        /// Its column.
        col: usize,
        /// The value.
        value: f64,
        /// The largest magnitude allowed at this precision.
        limit: f64,
    },
    /// A label that is not below the number of classes.
    #[error("row {row}: label {label} is not one of the {classes} classes")]
    Label {
        /// The row.
        row: usize,
        /// Its label.
        label: usize,
        /// The number of classes.
        classes: usize,
    },
    /// A row of class targets that does not add up to 1.
    #[error("row {row}: the targets of the classes add up to {sum}, and not to 1")]
    Shares {
        /// The row.
        row: usize,
        /// Its sum.
        sum: f64,
    },
    /// A solve that has no report to say so in did not converge.
    #[error(
        "the solver did not converge: after {steps} steps its residual is {residual:.1e}; lower the penalty, or use the accelerated solver with more steps"
    )]
    NotConverged {
        /// The steps taken.
        steps: usize,
        /// The relative residual after them.
        residual: f64,
    },
    /// There is nothing to fit.
    #[error("there are no rows, or none with a weight above zero")]
    NoRows,
    /// Statistics of different hidden layers cannot be added.
    #[error("the statistics come from different hidden layers")]
    DifferentLayers,
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// `Ok` if `valid`, and otherwise [`Error::Parameter`].
    pub fn check_parameter(
        name: &'static str,
        must_be: &'static str,
        value: f64,
        valid: bool,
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

    /// Tells `observer` that `done` of `total` units are finished, and returns
    /// [`Error::Cancelled`] if it asks to stop.
    pub fn check_progress(
        observer: &dyn Observer,
        stage: &'static str,
        done: usize,
        total: usize,
    ) -> Result<()> {
        let answer = observer.progress(Progress::new(stage, done as u64, Some(total as u64)));
        if answer.is_break() {
            Err(Self::Cancelled)
        } else {
            Ok(())
        }
    }
}

/// `Ok` if `found` is `expected`.
pub fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    Ok(crate::Error::check_size(what, expected, found)?)
}

/// `Ok` if the parameter is above zero, and finite.
pub fn check_positive(name: &'static str, value: f64) -> Result<()> {
    Error::check_parameter(
        name,
        "positive and finite",
        value,
        value.is_normal() && value > 0.0,
    )
}

/// Refuses a number whose square could overflow a sum of type `T`.
pub fn check_magnitude<T: crate::elementary::Elementary>(
    what: &'static str,
    values: MatrixView<'_>,
) -> Result<()> {
    let Some((row, col)) = values.position(|v| v.abs() > T::LIMIT) else {
        return Ok(());
    };
    Err(Error::TooLarge {
        what,
        row,
        col,
        value: values[(row, col)],
        limit: T::LIMIT,
    })
}
