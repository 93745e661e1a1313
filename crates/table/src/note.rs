//! What the user should know about how a table was read and encoded.

use serde::{Deserialize, Serialize};

use crate::{
    Kind, Task, advice,
    advice::{Advice, Notice, Setting},
    error::{counted, listed, quoted},
};

/// A note with its facts. It is not part of the promised interface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Note {
    TitleRows {
        count: usize,
        first: String,
    },
    UnitsRow {
        line: u64,
    },
    HeaderOfNumbers {
        line: u64,
    },
    PointIsDecimal {
        cell: String,
    },
    EmptyRows {
        count: usize,
    },
    TaskGuessed {
        column: String,
        reason: String,
        other: Option<Task>,
    },
    NoTarget {
        rows: usize,
    },
    LeftOut {
        kind: Kind,
        columns: Vec<String>,
    },
    Filled {
        columns: Vec<String>,
    },
    Pooled {
        columns: Vec<String>,
    },
    Lookalikes {
        column: String,
        a: String,
        b: String,
    },
    MixedLevels {
        columns: Vec<String>,
    },
    ByPosition,
    /// `first` is the cell and its place.
    UnseenLevels {
        cells: usize,
        columns: Vec<String>,
        first: String,
    },
    NewGaps {
        cells: usize,
        columns: Vec<String>,
    },
}

impl Notice for Note {
    fn fact(&self) -> String {
        match self {
            Self::TitleRows { count, first } => {
                format!(
                    "skipped {} above the table, from {}",
                    counted(*count, "title row"),
                    quoted(first)
                )
            }
            Self::UnitsRow { line } => {
                format!("skipped line {line}, a row of units below the header")
            }
            Self::HeaderOfNumbers { line } => {
                format!("line {line} is taken as a header of numbers")
            }
            Self::PointIsDecimal { cell } => {
                format!("the point in {} is read as a decimal mark", quoted(cell))
            }
            Self::EmptyRows { count } => {
                format!("skipped {} with every cell empty", counted(*count, "row"))
            }
            Self::TaskGuessed { column, reason, .. } => {
                format!("the target {} is taken as {reason}", quoted(column))
            }
            Self::NoTarget { rows } => format!("dropped {} with no target", counted(*rows, "row")),
            Self::LeftOut { kind, columns } => {
                let what = match kind {
                    Kind::Index => "a row index".into(),
                    Kind::Identifier => "an identifier".into(),
                    Kind::Text => "free text".into(),
                    kind => kind.to_string(),
                };
                format!("left out as {what}: {}", listed(columns))
            }
            Self::Filled { columns } => format!(
                "missing values are filled in and flagged in {}",
                listed(columns)
            ),
            Self::Pooled { columns } => format!("rare levels are pooled in {}", listed(columns)),
            Self::Lookalikes { column, a, b } => {
                let [column, a, b] = [column, a, b].map(|text| quoted(text));
                format!("column {column} has both {a} and {b}, which are kept apart")
            }
            Self::MixedLevels { columns } => {
                format!(
                    "taken as categories, since they mix numbers and words: {}",
                    listed(columns)
                )
            }
            Self::ByPosition => {
                "columns are matched by position, since only one of the two tables has names".into()
            }
            Self::UnseenLevels {
                cells,
                columns,
                first,
            } => format!(
                "unseen categories count as none of the known ones: {} in {}; the first is {first}",
                counted(*cells, "cell"),
                listed(columns)
            ),
            Self::NewGaps { cells, columns } => format!(
                "values are missing where training had none, and are filled in: {} in {}",
                counted(*cells, "cell"),
                listed(columns)
            ),
        }
    }

    fn advice(&self) -> Advice {
        use Setting::{Categorical, Decimal, Header, MaxLevels, Numeric};
        match self {
            Self::HeaderOfNumbers { .. } => advice!["pass {} if it is data", Header.to("no")],
            Self::PointIsDecimal { .. } => {
                advice!["if it separates thousands, pass {}", Decimal.to("comma")]
            }
            Self::TaskGuessed {
                other: Some(task), ..
            } => advice!["{} overrides that", Setting::Task.to(task)],
            Self::LeftOut {
                kind: Kind::Index, ..
            } => advice!["{} keeps it", Numeric],
            Self::LeftOut {
                kind: Kind::Identifier,
                ..
            } => advice!["{} or {} keeps it", Numeric, Categorical],
            Self::LeftOut {
                kind: Kind::Text, ..
            } => advice!["{} keeps it", Categorical],
            Self::Pooled { .. } => advice!["{} keeps more", MaxLevels],
            _ => Advice::default(),
        }
    }
}

/// Notes, and the same in the command line's words for the functions that lend those out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    pub(crate) typed: Vec<Note>,
    pub(crate) worded: Vec<String>,
}

impl From<Vec<Note>> for Notes {
    fn from(typed: Vec<Note>) -> Self {
        Self {
            worded: advice::in_flags(&typed),
            typed,
        }
    }
}
