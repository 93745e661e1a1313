use std::{f64::consts::TAU, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    Cell, DateOrder,
    date::{self, Reading},
    error::quoted,
    number,
    text::Lookup,
};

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

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Predicted from.
    Input,
    /// Predicted.
    Target,
    /// The weight of each row.
    Weight,
    /// Left out.
    Unused,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Input => "input",
            Self::Target => "target",
            Self::Weight => "weight",
            Self::Unused => "unused",
        })
    }
}

/// One column, and what was decided about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) role: Role,
    pub(crate) missing: usize,
    pub(crate) reason: String,
    /// There is one exactly if the role is [`Role::Input`].
    pub(crate) coding: Option<Coding>,
}

impl Column {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What it is used for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The number of its cells that were missing.
    pub fn n_missing(&self) -> usize {
        self.missing
    }

    /// The decision in a few words, for people to read.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The levels that have an input of their own, if it is an input of categories.
    pub fn levels(&self) -> &[String] {
        match &self.coding {
            Some(Coding::Category { levels, .. }) => levels,
            _ => &[],
        }
    }

    /// The number of inputs that it is encoded as.
    pub fn n_inputs(&self) -> usize {
        self.coding.as_ref().map_or(0, Coding::n_inputs)
    }
}

/// How a cell becomes inputs. With `flag`, a last input is 1 where the cell is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Coding {
    /// The number, or `fill`.
    Number { fill: f64, flag: bool },
    /// One input for each level and, with `other`, one for all the rest.
    Category {
        levels: Vec<String>,
        other: bool,
        flag: bool,
    },
    /// Days since 1970 or `fill`, then the sine and cosine of each cycle.
    Date {
        order: Option<DateOrder>,
        fill: f64,
        time: bool,
        flag: bool,
    },
}

/// The year, the week and the day, in days.
const CYCLES: [(&str, f64); 3] = [("year", 365.2425), ("week", 7.0), ("day", 1.0)];

/// How a cell was encoded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Known,
    /// A level that training did not have.
    Unseen,
    /// Missing, in a column that was complete in training.
    NewlyMissing,
}

impl Coding {
    pub(crate) fn has_flag(&self) -> bool {
        let (Self::Number { flag, .. } | Self::Category { flag, .. } | Self::Date { flag, .. }) =
            self;
        *flag
    }

    fn n_inputs(&self) -> usize {
        let values = match self {
            Self::Number { .. } => 1,
            Self::Category { levels, other, .. } => levels.len() + usize::from(*other),
            Self::Date { time, .. } => 5 + 2 * usize::from(*time),
        };
        values + usize::from(self.has_flag())
    }

    pub(super) fn input_names(&self, column: &str) -> Vec<String> {
        let mut names = match self {
            Self::Number { .. } => vec![column.to_owned()],
            Self::Category { levels, other, .. } => {
                let levels = levels.iter().map(|level| format!("{column}={level}"));
                levels
                    .chain(other.then(|| format!("{column} (other)")))
                    .collect()
            }
            Self::Date { time, .. } => {
                let cycles = CYCLES[..2 + usize::from(*time)]
                    .iter()
                    .flat_map(|(cycle, _)| {
                        ["sin", "cos"].map(|f| format!("{column} ({cycle} {f})"))
                    });
                std::iter::once(column.to_owned()).chain(cycles).collect()
            }
        };
        names.extend(self.has_flag().then(|| format!("{column} (missing)")));
        names
    }

    /// Writes the inputs of `cell` over the zeros in `out`. A `date_order` overrides that of training.
    /// The error is a cause and a help.
    pub(super) fn encode(
        &self,
        cell: Cell<'_>,
        lookup: &Lookup,
        date_order: Option<DateOrder>,
        out: &mut [f64],
    ) -> Result<Outcome, (String, String)> {
        match (self, cell) {
            (_, Cell::Number(number)) if !number.is_finite() => {
                return Err(number::explain(&number.to_string(), ""));
            }
            (Self::Number { .. }, Cell::Number(number)) => out[0] = number,
            (Self::Category { levels, other, .. }, Cell::Number(_) | Cell::Text(_)) => {
                let level = match cell {
                    Cell::Number(number) => {
                        lookup.find(number::spell(number, &mut zmij::Buffer::new()))
                    }
                    Cell::Text(text) if *other => lookup.exact(text),
                    Cell::Text(text) => lookup.find(text),
                    Cell::Missing => None,
                };
                match level.or(other.then_some(levels.len())) {
                    Some(level) => out[level] = 1.0,
                    None => return Ok(Outcome::Unseen),
                }
            }
            (Self::Number { .. }, Cell::Text(text)) if !number::is_placeholder(text) => {
                // A column that was given as booleans is written to a file as these words.
                let mut words = ["false", "true"].into_iter();
                let truth = words.position(|word| text.eq_ignore_ascii_case(word));
                out[0] = truth.ok_or_else(|| number::explain(text, "leave it empty"))? as f64;
            }
            (Self::Date { order, time, .. }, Cell::Text(text)) if !number::is_placeholder(text) => {
                let reading = date::parse(text);
                let days = reading
                    .and_then(|reading| reading.days(date_order.or(*order)))
                    .ok_or_else(|| not_a_date(text, reading))?;
                out[0] = days;
                for (pair, (_, period)) in out[1..]
                    .chunks_mut(2)
                    .zip(&CYCLES[..2 + usize::from(*time)])
                {
                    (pair[0], pair[1]) = (TAU * (days / period).fract()).sin_cos();
                }
            }
            (Self::Date { .. }, Cell::Number(number)) => {
                return Err(not_a_date(&number.to_string(), None));
            }
            _ => {
                if let Self::Number { fill, .. } | Self::Date { fill, .. } = self {
                    out[0] = *fill;
                }
                if !self.has_flag() {
                    return Ok(Outcome::NewlyMissing);
                }
                out[out.len() - 1] = 1.0;
            }
        }
        Ok(Outcome::Known)
    }
}

fn not_a_date(text: &str, reading: Option<Reading>) -> (String, String) {
    let (cause, help) = match reading {
        Some(_) => (
            "is not written as the dates in training were",
            "pass --date-order dmy or --date-order mdy",
        ),
        None => (
            "is not a date",
            "write it as year-month-day, as in 2024-01-31",
        ),
    };
    (format!("{} {cause}", quoted(text)), help.into())
}
