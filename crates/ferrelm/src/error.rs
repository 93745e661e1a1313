use std::io;

use ferrelm_table::advice::{Advice, Terms};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was refused. [`Error::help`] gives the way out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table cannot be read, or does not fit the model.
    #[error(transparent)]
    Table(ferrelm_table::Error),
    /// A matrix has the wrong shape or a value that is not finite.
    #[error(transparent)]
    Linalg(linalg_core::Error),
    /// The numbers cannot be fitted.
    #[error(transparent)]
    Fit(elm::Error),
    /// A file cannot be read or written.
    #[error("{name}: {error}")]
    #[non_exhaustive]
    Io {
        /// The file.
        name: String,
        /// What the system said.
        error: io::Error,
    },
    /// A model file is damaged, foreign, of another kind, or from a newer release.
    #[error("{name}: {cause}")]
    #[non_exhaustive]
    ModelFile {
        /// The file.
        name: String,
        /// What is wrong with it.
        cause: String,
        /// What to do about it.
        help: &'static str,
    },
    /// The model cannot do what was asked, or the data does not allow it.
    #[error("{cause}")]
    #[non_exhaustive]
    Unsuitable {
        /// Why not.
        cause: String,
        /// What to do about it.
        advice: Advice,
    },
    /// An option has a value that no data could satisfy.
    #[error("{0}")]
    Options(String),
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn unsuitable(cause: impl Into<String>, advice: impl Into<Advice>) -> Self {
        Self::Unsuitable {
            cause: cause.into(),
            advice: advice.into(),
        }
    }

    /// The help in a front end's own terms. It is empty if that has no way out.
    pub fn help_in(&self, terms: Terms<'_>) -> String {
        let advice = match self {
            Self::Table(error) => error.advice(),
            Self::Unsuitable { advice, .. } => Some(advice),
            _ => None,
        };
        advice.map_or_else(
            || self.help().unwrap_or("").into(),
            |advice| advice.worded(terms),
        )
    }

    /// What the user can do about it, in terms of the command line's options.
    pub fn help(&self) -> Option<&str> {
        match self {
            Self::Table(error) => error.help(),
            Self::ModelFile { help, .. } => Some(help),
            Self::Unsuitable { advice, .. } => Some(advice.as_str()),
            _ => None,
        }
    }
}

impl From<ferrelm_table::Error> for Error {
    fn from(error: ferrelm_table::Error) -> Self {
        match error {
            ferrelm_table::Error::Cancelled => Self::Cancelled,
            ferrelm_table::Error::Options(cause) => Self::Options(cause),
            other => Self::Table(other),
        }
    }
}

/// A table's own error comes back out of the row source that carried it.
impl From<linalg_core::Error> for Error {
    fn from(error: linalg_core::Error) -> Self {
        match error {
            linalg_core::Error::Source(source) => match source.downcast::<ferrelm_table::Error>() {
                Ok(error) => (*error).into(),
                Err(source) => Self::Linalg(linalg_core::Error::Source(source)),
            },
            other => Self::Linalg(other),
        }
    }
}

impl From<elm::Error> for Error {
    fn from(error: elm::Error) -> Self {
        match error {
            elm::Error::Data(error) => error.into(),
            elm::Error::Cancelled => Self::Cancelled,
            elm::Error::Parameter { .. } | elm::Error::Name { .. } => {
                Self::Options(error.to_string())
            }
            other => Self::Fit(other),
        }
    }
}

impl From<learn::Error> for Error {
    fn from(error: learn::Error) -> Self {
        match error {
            learn::Error::Fit(error) => error.into(),
            learn::Error::Unsuitable { cause, advice } => Self::Unsuitable { cause, advice },
            learn::Error::Options(cause) => Self::Options(cause),
        }
    }
}
