//! How the fixed point is sought, and how its products are formed.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// How the fixed point of the map is sought.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Solver {
    /// Steps damped by `1 / (1 + coupling)`, with Anderson acceleration. Its convergence is measured
    /// and not proved, so read the report: learners of a few neurons can defeat it at a strong coupling.
    #[default]
    Accelerated,
    /// The paper's `B <- T(B)`. It falls into a cycle once the coupling is above about 1.
    Picard,
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Accelerated => "accelerated",
            Self::Picard => "picard",
        })
    }
}

impl FromStr for Solver {
    type Err = Error;
    fn from_str(name: &str) -> Result<Self> {
        let found = [Self::Accelerated, Self::Picard]
            .into_iter()
            .find(|s| s.to_string() == name);
        found.ok_or_else(|| Error::Name {
            what: "solver",
            name: name.into(),
            choices: "accelerated, picard",
        })
    }
}

/// How each iteration gets every `H_s'F`. All ways give the same answer, to rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Way {
    /// Keep all hidden outputs. Memory grows with rows times neurons.
    KeepHidden,
    /// Sum the Gram matrix of all neurons in one pass. Memory grows with the square of the neurons.
    CrossGram,
    /// Read the rows again in every iteration. Only each learner's own factor is kept.
    ReadAgain,
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::KeepHidden => "kept hidden outputs",
            Self::CrossGram => "cross-Gram",
            Self::ReadAgain => "read again",
        })
    }
}
