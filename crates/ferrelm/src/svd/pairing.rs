use serde::{Deserialize, Serialize};

/// One of the two streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first, which has the left vectors.
    X,
    /// The second, which has the right vectors.
    Y,
}

impl Side {
    pub(super) fn name(self) -> &'static str {
        ["x", "y"][self as usize]
    }
}

/// What a missing cell does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Missing {
    /// It is an error that names the cell.
    #[default]
    Error,
    /// Its pair of rows is left out and counted.
    Drop,
}

/// Which columns make each side, and which rows belong together.
///
/// A column is a name, a position from 1, or a range such as `3-7`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pairing {
    pub(super) columns: [Option<Vec<String>>; 2],
    pub(super) ignore: Vec<String>,
    pub(super) key: Option<String>,
    pub(super) label: Option<String>,
    pub(super) lag: Option<i32>,
    pub(super) missing: Option<Missing>,
}

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl Pairing {
    /// Every column, and rows paired by position.
    pub fn new() -> Self {
        Self::default()
    }

    /// The columns of x. In a single table the default is those that y does not have.
    pub fn x(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns[0] = Some(strings(columns));
        self
    }

    /// The columns of y. In a single table the default is those that x does not have.
    pub fn y(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns[1] = Some(strings(columns));
        self
    }

    /// Columns to leave out of whichever table has them.
    pub fn ignore(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            ignore: strings(columns),
            ..self
        }
    }

    /// Pairs the rows of two tables by the text of this column, in the order of x. All of y is held in memory.
    ///
    /// Where the order matters, as for a lag, x is held too, and the rows are put in the order of the key.
    pub fn key(self, column: impl Into<String>) -> Self {
        Self {
            key: Some(column.into()),
            ..self
        }
    }

    /// The column of x's table, such as a time stamp, that gives [`Pairs::last_key`](super::Pairs::last_key). It is not data.
    pub fn label(self, column: impl Into<String>) -> Self {
        Self {
            label: Some(column.into()),
            ..self
        }
    }

    /// Pairs row `t` of x with row `t + lag` of y. Rows are counted before dropping any. With a key
    /// they are counted in its order, and a key that only one table has keeps its place.
    pub fn lag(self, lag: i32) -> Self {
        Self {
            lag: Some(lag),
            ..self
        }
    }

    /// What a missing cell does.
    pub fn missing(self, missing: Missing) -> Self {
        Self {
            missing: Some(missing),
            ..self
        }
    }
}
