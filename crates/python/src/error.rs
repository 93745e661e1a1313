//! Rust's errors as Python's exceptions.

use std::io;

use ferrelm::table::advice::{Mention, Setting, quoted};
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

/// Python's words for a setting that advice names, if it has the setting.
pub(crate) fn terms(mention: &Mention) -> Option<String> {
    let (name, is_list) = match mention.setting {
        Setting::Categorical => ("categorical", true),
        Setting::Numeric => ("numeric", true),
        Setting::Text => ("text", true),
        Setting::Group => ("groups", false),
        Setting::Time => ("time", false),
        Setting::Exposure => ("exposure", false),
        Setting::Offset => ("offset", false),
        Setting::By => ("by", false),
        Setting::Reference => ("reference", false),
        Setting::MaxLevels => ("max_levels", false),
        Setting::Loss => ("loss", false),
        Setting::Effort => ("effort", false),
        Setting::Neurons => ("n_neurons", false),
        Setting::Learners => ("n_learners", false),
        Setting::Memory => ("memory", false),
        Setting::Reduce => ("reduce", false),
        Setting::Positive => ("positive", false),
        Setting::Precision => ("precision", false),
        Setting::Weight => ("sample_weight", false),
        Setting::Threshold => ("threshold", false),
        Setting::Method => ("method", false),
        Setting::Modes => ("n_components", false),
        Setting::WorkingRank => ("working_rank", false),
        Setting::Missing => ("missing", false),
        Setting::Lag => ("lag", false),
        Setting::Pca => ("pca", false),
        Setting::Block => ("block", false),
        Setting::Model if mention.value.as_deref() == Some("additive") => {
            return Some("AdditiveClassifier or AdditiveRegressor".into());
        }
        Setting::Patterns => return Some("patterns=True".into()),
        Setting::KeepFillValues => return Some("keep_fill_values=True".into()),
        Setting::Balanced => return Some("class_weight=\"balanced\"".into()),
        Setting::Resumable => return Some("resumable=True".into()),
        _ => return None,
    };
    Some(match &mention.value {
        None => format!("{name}="),
        Some(column) if is_list => format!("{name}=[{}]", quoted(column)),
        Some(column)
            if matches!(
                mention.setting,
                Setting::Group | Setting::Time | Setting::Exposure
            ) =>
        {
            format!("{name}=X[{}]", quoted(column))
        }
        Some(number) if number.parse::<f64>().is_ok() => format!("{name}={number}"),
        Some(word) => format!("{name}={word:?}"),
    })
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = match error.help_in(&terms) {
            help if help.is_empty() => error.to_string(),
            help => format!("{error}; {help}"),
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

convert!(elm::Error, ferrelm::learn::Error, linalg_core::Error, table::Error => Error::from);
convert!(csvd::Error, numpy::AsSliceError, rmp_serde::decode::Error, rmp_serde::encode::Error => invalid);

pub(crate) fn invalid(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
