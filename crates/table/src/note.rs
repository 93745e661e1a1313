//! What the user should know about how a table was read and encoded.

use serde::{Deserialize, Serialize};

use crate::{
    Kind, Task, advice,
    advice::{Advice, Notice, Setting},
    error::{counted, listed, quoted},
};

/// A note with its facts. It displays as a sentence.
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
    Codes {
        columns: Vec<String>,
    },
    Words {
        columns: Vec<String>,
    },
    MixedPercent {
        columns: Vec<String>,
    },
    MixedOffsets {
        columns: Vec<String>,
    },
    /// `first` is the place of the first such cell.
    Respelled {
        column: String,
        how: Respelling,
        first: String,
    },
    /// Totals, headers that come again and footnotes, of which the first is on `line`.
    Asides {
        count: usize,
        line: u64,
    },
    EmptyRowsKept {
        count: usize,
        line: u64,
    },
    Encoding {
        name: String,
    },
    Bounds {
        columns: Vec<String>,
    },
    Tags {
        columns: Vec<String>,
    },
    Merged {
        columns: Vec<String>,
    },
    /// A LIBSVM file whose indices start at `here`, unlike those of training.
    IndexBase {
        here: usize,
    },
    FirstSheet {
        read: String,
        others: Vec<String>,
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

/// How a column is written otherwise than in training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Respelling {
    PercentGone,
    PercentCame,
    DurationGone,
    DurationCame,
    OffsetGone,
    OffsetCame,
}

impl Respelling {
    /// The change, and the way out.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::PercentGone => (
                "had per cent signs in training and has bare numbers here, which are read as fractions: 0.12 is 12%",
                "if they are per cent, add the sign",
            ),
            Self::PercentCame => (
                "had bare numbers in training and has per cent signs here, so 12% is read as 0.12",
                "if training had 12 for 12%, remove the sign",
            ),
            Self::DurationGone => (
                "had durations in training and has bare numbers here, which are read as seconds",
                "if they are in another unit, convert them",
            ),
            Self::DurationCame => (
                "had bare numbers in training and has durations here, which are read as seconds",
                "if training had another unit, convert them to it",
            ),
            Self::OffsetGone => (
                "had times with a time zone in training and has none here, so they are read as UTC",
                "if they are local times, add their offset",
            ),
            Self::OffsetCame => (
                "had times with no time zone in training and has one here, so they are converted to UTC",
                "if training had local times, remove the offset",
            ),
        }
    }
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
                format!("skipped line {line}, a row of units or labels below the header")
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
                    Kind::Category => "levels of under three rows each".into(),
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
            Self::Codes { columns } => format!(
                "taken as categories, since their numbers are codes: {}",
                listed(columns)
            ),
            Self::Words { columns } => format!("read as free text: {}", listed(columns)),
            Self::MixedPercent { columns } => format!(
                "only some numbers have a per cent sign in {}, where 12% is 0.12 and 12 is 12",
                listed(columns)
            ),
            Self::MixedOffsets { columns } => format!(
                "only some times have a time zone in {}, and the others are read as UTC",
                listed(columns)
            ),
            Self::Respelled { column, how, first } => format!(
                "column {} {} (first at {first})",
                quoted(column),
                how.words().0
            ),
            Self::Asides { count, line } => format!(
                "skipped {} of totals, names or notes, from line {line}",
                counted(*count, "row")
            ),
            Self::EmptyRowsKept { count, line } => format!(
                "kept the place of {} with every cell empty, from line {line}",
                counted(*count, "row")
            ),
            Self::Merged { columns } => format!(
                "spellings such as Yes and yes, or 1 and 1.0, count as one in {}",
                listed(columns)
            ),
            Self::Encoding { name } => format!("read the text as {name}"),
            Self::Bounds { columns } => format!(
                "bounds such as <1 and infinities are read as numbers that keep their order in {}",
                listed(columns)
            ),
            Self::Tags { columns } => format!(
                "read as lists, whose items count one by one: {}",
                listed(columns)
            ),
            Self::IndexBase { here } => format!(
                "the indices seem to start at {here} here and at {} in training, and are matched as they are written",
                usize::from(*here == 0)
            ),
            Self::FirstSheet { read, others } => format!(
                "read the sheet {}, and not {}",
                quoted(read),
                listed(others)
            ),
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
            } => advice!["{} or {} keeps it", Setting::Text, Categorical],
            Self::Pooled { .. } => advice!["{} keeps more", MaxLevels],
            Self::Codes { .. } => advice!["{} keeps them as numbers", Numeric],
            Self::Words { .. } => advice!["{} leaves it out", Setting::Ignore],
            Self::Respelled { how, .. } => how.words().1.into(),
            Self::Encoding { .. } => advice!["{} names another", Setting::Encoding],
            Self::Tags { .. } => advice!["{} keeps each cell whole", Categorical],
            Self::IndexBase { .. } => {
                "if so, every feature is one place off: write the file with the base of training"
                    .into()
            }
            Self::FirstSheet { .. } => advice!["{} names another", Setting::Sheet],
            _ => Advice::default(),
        }
    }
}

/// In the command line's terms.
impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.worded(&advice::flags))
    }
}
