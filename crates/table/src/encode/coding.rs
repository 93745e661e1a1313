//! From a cell to its one value, which [`Field::expand`] turns into inputs.

use serde::{Deserialize, Serialize};

use crate::{
    Cell, DateOrder,
    advice::Advice,
    date::{self, Reading},
    error::quoted,
    number,
    records::{Field, UNSEEN},
    text::Lookup,
};

/// How a column is encoded. With `flag`, a last input is 1 where the cell is missing.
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

impl Coding {
    pub(crate) fn field(&self) -> Field {
        match *self {
            Self::Number { fill, flag } => Field::Number { fill, flag },
            Self::Category {
                ref levels,
                other,
                flag,
            } => Field::Category {
                levels: levels.len(),
                other,
                flag,
            },
            Self::Date {
                fill, time, flag, ..
            } => Field::Date { fill, time, flag },
        }
    }

    pub(crate) fn has_flag(&self) -> bool {
        self.field().has_flag()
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

    /// The value of `cell`, which is NaN if it is missing. A `date_order` overrides that of training.
    /// The error is a cause and a help.
    pub(super) fn value(
        &self,
        cell: Cell<'_>,
        lookup: &Lookup,
        date_order: Option<DateOrder>,
    ) -> Result<f64, (String, Advice)> {
        Ok(match (self, cell) {
            (_, Cell::Number(number)) if !number.is_finite() => {
                return Err(number::explain(&number.to_string(), ""));
            }
            (Self::Number { .. }, Cell::Number(number)) => number,
            (Self::Category { levels, other, .. }, Cell::Number(_) | Cell::Text(_)) => {
                let level = match cell {
                    Cell::Number(number) => {
                        lookup.find(number::spell(number, &mut zmij::Buffer::new()))
                    }
                    Cell::Text(text) if *other => lookup.exact(text),
                    Cell::Text(text) => lookup.find(text),
                    Cell::Missing => None,
                };
                level
                    .or(other.then_some(levels.len()))
                    .map_or(UNSEEN, |level| level as f64)
            }
            (Self::Number { .. }, Cell::Text(text)) if !number::is_placeholder(text) => {
                number::truth(text).ok_or_else(|| number::explain(text, "leave it empty"))?
            }
            (Self::Date { order, .. }, Cell::Text(text)) if !number::is_placeholder(text) => {
                let reading = date::parse(text);
                reading
                    .and_then(|reading| reading.days(date_order.or(*order)))
                    .ok_or_else(|| not_a_date(text, reading))?
            }
            (Self::Date { .. }, Cell::Number(number)) => {
                return Err(not_a_date(&number.to_string(), None));
            }
            _ => f64::NAN,
        })
    }
}

fn not_a_date(text: &str, reading: Option<Reading>) -> (String, Advice) {
    let (cause, help) = match reading {
        Some(_) => (
            "is not written as the dates in training were",
            date::order_advice(),
        ),
        None => (
            "is not a date",
            "write it as year-month-day, as in 2024-01-31".into(),
        ),
    };
    (format!("{} {cause}", quoted(text)), help)
}
