use std::fmt;

use serde::{Deserialize, Serialize};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Quantities.
    Number,
    /// A set of levels.
    Category,
    /// Dates, with or without a time.
    Date,
    /// One value in every row.
    Constant,
    /// No value in any row.
    Empty,
    /// The number of the row.
    Index,
    /// A name or code for the row.
    Identifier,
    /// Free text.
    Text,
    /// Values that do not belong together, such as a word among numbers.
    Mixed,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Number => "number",
            Self::Category => "category",
            Self::Date => "date",
            Self::Constant => "constant",
            Self::Empty => "empty",
            Self::Index => "index",
            Self::Identifier => "identifier",
            Self::Text => "text",
            Self::Mixed => "mixed",
        })
    }
}
