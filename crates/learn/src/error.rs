use records::advice::Advice;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a fit or a prediction was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A learner refused the numbers or a parameter, a source failed, or the observer asked to stop.
    #[error(transparent)]
    Fit(#[from] elm::Error),
    /// The model cannot do what was asked, or the data does not allow it.
    #[error("{cause}")]
    Unsuitable {
        /// Why not.
        cause: String,
        /// What to do about it.
        advice: Advice,
    },
    /// Options that no data could satisfy together.
    #[error("{0}")]
    Options(String),
}

impl Error {
    /// What the user can do about it, in terms of the command line's options.
    pub fn help(&self) -> Option<&str> {
        match self {
            Self::Unsuitable { advice, .. } => Some(advice.as_str()),
            _ => None,
        }
    }
}

impl From<linalg_core::Error> for Error {
    fn from(error: linalg_core::Error) -> Self {
        Self::Fit(error.into())
    }
}

pub(crate) fn unsuitable(cause: impl Into<String>, advice: impl Into<Advice>) -> Error {
    Error::Unsuitable {
        cause: cause.into(),
        advice: advice.into(),
    }
}

pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    Ok(linalg_core::fit::check_size(what, expected, found)?)
}
