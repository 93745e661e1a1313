use std::{fmt, str::FromStr};

use linalg_core::fit::Error;
use serde::{Deserialize, Serialize};

/// What is predicted: classes or numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// One class for each row.
    Classify,
    /// One or more numbers for each row.
    Regress,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Classify => "classify",
            Self::Regress => "regress",
        })
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "classify" | "classification" => Ok(Self::Classify),
            "regress" | "regression" => Ok(Self::Regress),
            _ => Err(Error::Name {
                what: "task",
                name: name.into(),
                choices: "classify, regress",
            }),
        }
    }
}
