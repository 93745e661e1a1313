use std::{fmt, io, sync::Arc};

use crate::advice::Advice;
pub(crate) use crate::advice::quoted;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where in a table something is: `sales.csv, line 812, column "price"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    source: Arc<str>,
    line: Option<u64>,
    /// Text has lines; binary formats and frames have only rows.
    has_lines: bool,
    column: Option<Box<str>>,
}

impl Place {
    pub(crate) fn new(source: &str, has_lines: bool) -> Self {
        Self {
            source: source.into(),
            line: None,
            has_lines,
            column: None,
        }
    }

    pub(crate) fn at_line(&self, line: u64) -> Self {
        Self {
            line: Some(line),
            ..self.clone()
        }
    }

    pub(crate) fn in_column(&self, name: &str) -> Self {
        Self {
            column: Some(name.into()),
            ..self.clone()
        }
    }

    /// Whether [`line`](Self::line) counts lines of text, and not rows.
    pub fn has_lines(&self) -> bool {
        self.has_lines
    }

    /// The name of the file or frame.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line of a text file, or the row of anything else, from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The name of the column.
    pub fn column(&self) -> Option<&str> {
        self.column.as_deref()
    }

    pub(crate) fn invalid(&self, cause: impl Into<String>, advice: impl Into<Advice>) -> Error {
        let advice = Arc::new(advice.into());
        Error::Invalid {
            place: self.clone(),
            cause: cause.into(),
            advice,
        }
    }

    pub(crate) fn limit(&self, cause: impl Into<String>, advice: impl Into<Advice>) -> Error {
        let advice = Arc::new(advice.into());
        Error::Limit {
            place: self.clone(),
            cause: cause.into(),
            advice,
        }
    }

    pub(crate) fn missing_column(
        &self,
        name: impl Into<String>,
        advice: impl Into<Advice>,
    ) -> Error {
        let advice = Arc::new(advice.into());
        Error::MissingColumn {
            place: self.clone(),
            name: name.into(),
            advice,
        }
    }

    pub(crate) fn io(&self, error: io::Error) -> Error {
        Error::Io {
            place: self.clone(),
            error: Arc::new(error),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        if let Some(line) = self.line {
            write!(
                f,
                ", {} {line}",
                if self.has_lines { "line" } else { "row" }
            )?;
        }
        match &self.column {
            Some(name) => write!(f, ", column {}", quoted(name)),
            None => Ok(()),
        }
    }
}

/// Why a table was refused. [`Error::help`] gives the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be read.
    #[error("{place}: {error}")]
    #[non_exhaustive]
    Io {
        /// The input.
        place: Place,
        /// What the system said.
        error: Arc<io::Error>,
    },
    /// The content is wrong or ambiguous.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// Where.
        place: Place,
        /// What is wrong.
        cause: String,
        /// What to do about it.
        advice: Arc<Advice>,
    },
    /// The content is past one of the [limits](crate::limits).
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Limit {
        /// Where.
        place: Place,
        /// Which limit.
        cause: String,
        /// What to do about it.
        advice: Arc<Advice>,
    },
    /// A column that is needed is not there.
    #[error("{place}: there is no column {}", quoted(name))]
    #[non_exhaustive]
    MissingColumn {
        /// The table.
        place: Place,
        /// The name or position asked for.
        name: String,
        /// The columns that are there.
        advice: Arc<Advice>,
    },
    /// An option has a value that no table could satisfy.
    #[error("{0}")]
    Options(String),
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// What the user can do about it, in terms of the command line's options.
    pub fn help(&self) -> Option<&str> {
        self.advice().map(Advice::as_str)
    }

    /// The help, for a front end to word in its own terms.
    pub fn advice(&self) -> Option<&Advice> {
        match self {
            Self::Invalid { advice, .. }
            | Self::Limit { advice, .. }
            | Self::MissingColumn { advice, .. } => Some(advice),
            _ => None,
        }
    }

    /// Where the fault is.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Io { place, .. }
            | Self::Invalid { place, .. }
            | Self::Limit { place, .. }
            | Self::MissingColumn { place, .. } => Some(place),
            Self::Options(_) | Self::Cancelled => None,
        }
    }
}

/// The first few of `names`, for a message.
pub(crate) fn listed<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names
        .iter()
        .take(SHOWN)
        .map(|name| quoted(name.as_ref()))
        .collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 row" or "2 rows".
pub(crate) fn counted(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub(crate) fn changed(place: &Place) -> Error {
    place.invalid(
        "the file changed while it was being read",
        "wait until it is written, or work on a copy",
    )
}

pub(crate) fn no_rows(place: &Place) -> Error {
    place.invalid(
        "there are no rows of data: the table is empty",
        "check that this is the right file, and that it was saved in full",
    )
}
