//! What a model records about how each input column is encoded.

use serde::{Deserialize, Serialize};

use crate::{DateOrder, date::Numbered, number, records::Field, unit::Unit, words::Splitter};

/// How a column is encoded. With `flag`, a last input is 1 where the cell is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Coding {
    /// The number, or `fill`.
    Number {
        fill: f64,
        flag: bool,
        /// Unknown for a matrix.
        unit: Option<Unit>,
        /// What minus and plus infinity count as: numbers at or past all those of training.
        ends: Option<[f64; 2]>,
    },
    /// One input for each level and, with `other`, one for all the rest.
    Category {
        levels: Vec<String>,
        other: bool,
        flag: bool,
    },
    /// The position of an ordered level, or the middle one. An unseen level counts as missing.
    Ranks { levels: Vec<String>, flag: bool },
    /// Days since 1970 or `fill`, then the sine and cosine of each cycle.
    Date {
        order: Option<DateOrder>,
        fill: f64,
        time: bool,
        flag: bool,
        style: Option<DateStyle>,
        /// Where the hundred years of two digits start.
        first_year: i16,
        /// How numbers stood for the dates, if they did.
        numbered: Option<Numbered>,
    },
    /// A number that is mostly zero, and is zero if it is missing.
    Sparse,
    /// The count of each term.
    Words {
        terms: Vec<String>,
        splitter: Splitter,
    },
}

/// How the dates in training were written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DateStyle {
    /// Whether they had offsets from UTC; `None` if only some had.
    pub(crate) has_offsets: Option<bool>,
    pub(crate) has_dots: bool,
}

impl Coding {
    pub(crate) fn field(&self) -> Field {
        match *self {
            Self::Sparse => Field::Sparse,
            Self::Words { ref terms, .. } => Field::Words { terms: terms.len() },
            Self::Number { fill, flag, .. } => Field::Number { fill, flag },
            Self::Category {
                ref levels,
                other,
                flag,
            } => Field::Category {
                levels: levels.len(),
                other,
                flag,
            },
            Self::Ranks { ref levels, flag } => Field::Number {
                fill: (levels.len() / 2) as f64,
                flag,
            },
            Self::Date {
                fill, time, flag, ..
            } => Field::Date { fill, time, flag },
        }
    }

    pub(super) fn is_finite(&self) -> bool {
        match self {
            Self::Number { fill, ends, .. } => {
                (ends.iter().flatten().chain([fill])).all(|it| it.is_finite())
            }
            Self::Date { fill, .. } => fill.is_finite(),
            _ => true,
        }
    }

    pub(crate) fn levels(&self) -> &[String] {
        match self {
            Self::Category { levels, .. } | Self::Ranks { levels, .. } => levels,
            _ => &[],
        }
    }

    /// The levels or the terms.
    pub(crate) fn texts(&self) -> &[String] {
        match self {
            Self::Words { terms, .. } => terms,
            _ => self.levels(),
        }
    }

    /// Whether some level would be lost if its cell were read as a number or as missing.
    pub(crate) fn needs_spelling(&self) -> bool {
        let is_at_risk =
            |level: &String| number::is_missing(level) || number::is_number_somewhere(level);
        matches!(
            self,
            Self::Words {
                splitter: Splitter::Items(_),
                ..
            }
        ) || self.levels().iter().any(is_at_risk)
    }

    pub(crate) fn has_flag(&self) -> bool {
        self.field().has_flag()
    }

    pub(super) fn input_names(&self, column: &str) -> Vec<String> {
        let mut names = match self {
            Self::Number { .. } | Self::Ranks { .. } | Self::Sparse => vec![column.to_owned()],
            Self::Words { terms, .. } => terms
                .iter()
                .map(|term| format!("{column}: {term}"))
                .collect(),
            Self::Category { levels, other, .. } => {
                let levels = levels.iter().map(|level| format!("{column}={level}"));
                levels
                    .chain(other.then(|| format!("{column} (other)")))
                    .collect()
            }
            Self::Date { time, .. } => {
                let cycles = ["year", "week", "day"]
                    .into_iter()
                    .take(2 + usize::from(*time));
                let waves = cycles
                    .flat_map(|cycle| ["sin", "cos"].map(|f| format!("{column} ({cycle} {f})")));
                std::iter::once(column.to_owned()).chain(waves).collect()
            }
        };
        names.extend(self.has_flag().then(|| format!("{column} (missing)")));
        names
    }
}
