//! Rust's errors as Python's exceptions.

use std::io;

use ferrelm::{Error, csvd, elm, linalg_core, table};
use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyValueError};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// An exception that `?` can make from the error of any crate.
#[derive(Debug)]
pub(crate) struct Failure(PyErr);

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

/// The command line's flags in advice, and what stands for them here.
const FLAGS: [(&str, &str); 8] = [
    ("pass --categorical", "give the dtype category to"),
    ("--numeric or --categorical", "--categorical"),
    ("--categorical keeps", "the dtype category keeps"),
    ("--neurons", "n_neurons"),
    ("--learners", "n_learners"),
    ("--resumable", "resumable=True"),
    ("--memory", "memory"),
    ("--reduce", "reduce"),
];

/// Advice in Python's terms. A clause about a flag that has no counterpart is left out.
pub(crate) fn without_flags(advice: &str) -> String {
    let advice = FLAGS
        .iter()
        .fold(advice.to_owned(), |advice, (flag, ours)| {
            advice.replace(flag, ours)
        });
    let has_flag = |clause: &&str| clause.split(' ').any(|word| word.starts_with("--"));
    let parts = advice.split("; ").map(|part| {
        part.split(", or ")
            .filter(|clause| !has_flag(clause))
            .collect::<Vec<_>>()
            .join(", or ")
    });
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("; ")
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = match error
            .help()
            .map(without_flags)
            .filter(|help| !help.is_empty())
        {
            Some(help) => format!("{error}; {help}"),
            None => error.to_string(),
        };
        Self(match error {
            Error::Io { name, error, .. } => match error.raw_os_error().filter(|_| cfg!(unix)) {
                Some(code) => PyOSError::new_err((code, error.kind().to_string(), name)),
                None => io::Error::new(error.kind(), message).into(),
            },
            Error::Linalg(linalg_core::Error::Source(source)) => source
                .downcast::<PyErr>()
                .map_or_else(|_| PyValueError::new_err(message), |raised| *raised),
            _ => PyValueError::new_err(message),
        })
    }
}

macro_rules! convert {
    ($($error:ty),+ => $how:expr) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                $how(error).into()
            }
        }
    )+};
}

convert!(elm::Error, linalg_core::Error, table::Error => Error::from);
convert!(csvd::Error, numpy::AsSliceError, rmp_serde::decode::Error, rmp_serde::encode::Error => invalid);

pub(crate) fn invalid(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
