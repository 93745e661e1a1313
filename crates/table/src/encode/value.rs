//! From a cell to its one value, which [`Field::expand`](crate::records::Field::expand) turns into inputs.

use super::{Coding, DateStyle, InputColumn};
use crate::{
    Cell, DateOrder, Decimal, Frame,
    advice::Advice,
    date::{self, Form, Numbered},
    error::quoted,
    frame::Slot,
    header::Declared,
    note::Respelling,
    number,
    records::UNSEEN,
    unit::{self, Unit},
};

/// A cell, with all that its table says about it.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub(super) cell: Cell<'a>,
    pub(super) spelling: Option<&'a str>,
    pub(super) declared: Declared,
    pub(super) decimal: Option<Decimal>,
    /// Overrides the order in training.
    pub(super) date_order: Option<DateOrder>,
}

impl<'a> Given<'a> {
    /// The cell in a `slot` of column `col`.
    #[inline]
    pub(super) fn of(frame: &'a Frame, slot: Slot, col: usize) -> Self {
        let header = frame.header();
        Self {
            cell: frame.value(slot),
            spelling: frame.spelling(slot),
            declared: header.declared[col],
            decimal: header.decimal,
            date_order: header.date_order,
        }
    }
}

/// A cause, and the way out.
pub(super) type Fault = (String, Advice);

impl InputColumn {
    /// The value of a cell, which is NaN if it is missing. Free text has [`InputColumn::count_terms`] instead.
    pub(super) fn value(&self, given: Given<'_>) -> Result<f64, Fault> {
        match (&self.coding, given.cell) {
            (Coding::Category { levels, other, .. }, _) => {
                Ok(self.level(given, other.then_some(levels.len())))
            }
            (Coding::Ranks { .. }, _) => Ok(match self.level(given, None) {
                UNSEEN => f64::NAN,
                rank => rank,
            }),
            (_, Cell::Missing) => Ok(f64::NAN),
            (_, Cell::Text(text)) if number::is_placeholder(text) => Ok(f64::NAN),
            (
                Coding::Date {
                    order,
                    style,
                    first_year,
                    ..
                },
                Cell::Text(text),
            ) => days(text, given.date_order, (*order, *first_year), *style),
            (Coding::Date { numbered, .. }, Cell::Number(number)) => {
                let is_serial = Numbered::SERIALS.contains(&number);
                let usual = if is_serial {
                    Numbered::Serial
                } else {
                    Numbered::Digits(8)
                };
                (numbered.unwrap_or(usual).days(number))
                    .ok_or_else(|| not_a_date(&number.to_string()))
            }
            (
                Coding::Number {
                    unit, ends, fill, ..
                },
                Cell::Number(number),
            ) => {
                check_percent(given, number, unit.as_ref(), *fill, *ends)?;
                finite(number, *ends)
            }
            (Coding::Number { unit, ends, .. }, Cell::Text(text)) => {
                finite(measure(text, unit.as_ref(), given.decimal)?, *ends)
            }
            (_, Cell::Number(number)) => finite(number, None),
            (_, Cell::Text(text)) => finite(measure(text, None, None)?, None),
        }
    }

    fn level(&self, given: Given<'_>, other: Option<usize>) -> f64 {
        let texts = &self.texts;
        let level = match given.cell {
            // A CSV file has no way to write the level NA but as NA.
            Cell::Missing => {
                let marker = given.spelling.filter(|text| number::is_missing(text));
                return marker
                    .and_then(|text| texts.exact(text))
                    .map_or(f64::NAN, |level| level as f64);
            }
            Cell::Number(number) => {
                given
                    .spelling
                    .and_then(|text| texts.exact(text))
                    .or_else(|| {
                        texts
                            .find(number::spell(number, &mut zmij::Buffer::new()))
                            .or_else(|| match number {
                                0.0 => texts.find("false"),
                                1.0 => texts.find("true"),
                                _ => None,
                            })
                    })
            }
            Cell::Text(text) => match texts.exact(text) {
                // The training file must then have had it as its mark of a gap.
                None if given.declared == Declared::Strings && number::is_missing(text) => {
                    return f64::NAN;
                }
                None if other.is_none() => texts
                    .find(text)
                    .or_else(|| texts.find(&number::truth(text)?.to_string())),
                level => level,
            },
        };
        level.or(other).map_or(UNSEEN, |level| level as f64)
    }

    /// Whether the cell, which has this `value`, is a level that training did not have.
    pub(super) fn is_unseen(&self, given: Given<'_>, value: f64) -> bool {
        match self.coding {
            Coding::Category { .. } => value == UNSEEN,
            Coding::Ranks { .. } => value.is_nan() && self.level(given, None) == UNSEEN,
            _ => false,
        }
    }

    /// Adds the position and the count of each known term of `text`, in order.
    pub(super) fn count_terms(&self, text: &str, entries: &mut Vec<(u32, f64)>) {
        let mut found = Vec::new();
        if let Coding::Words { splitter, .. } = self.coding {
            splitter.for_each_term(text, |term| found.extend(self.texts.exact(term)));
        }
        found.sort_unstable();
        let runs = found.chunk_by(|a, b| a == b);
        entries.extend(runs.map(|run| ((self.place + run[0]) as u32, run.len() as f64)));
    }

    /// How a cell that has a value is written otherwise than in training, if that may change its meaning.
    pub(super) fn respelling(&self, given: Given<'_>) -> Option<Respelling> {
        let is_duration = given.declared == Declared::Durations;
        match (&self.coding, given.cell) {
            (
                Coding::Number {
                    unit: Some(unit), ..
                },
                Cell::Number(number),
            ) if number != 0.0 => match (unit, given.spelling.is_some_and(number::is_percent)) {
                (Unit::Seconds, _) => (!is_duration).then_some(Respelling::DurationGone),
                _ if is_duration => Some(Respelling::DurationCame),
                (Unit::Percent, false) => Some(Respelling::PercentGone),
                (Unit::Plain | Unit::Word(_), true) => Some(Respelling::PercentCame),
                _ => None,
            },
            (
                Coding::Date {
                    style: Some(style), ..
                },
                Cell::Text(text),
            ) => match (style.has_offsets?, date::has_offset(text).unwrap_or(false)) {
                (true, false) => Some(Respelling::OffsetGone),
                (false, true) => Some(Respelling::OffsetCame),
                _ => None,
            },
            _ => None,
        }
    }
}

fn finite(number: f64, ends: Option<[f64; 2]>) -> Result<f64, Fault> {
    match ends {
        _ if number.is_finite() => Ok(number),
        Some(ends) if !number.is_nan() => Ok(ends[usize::from(number > 0.0)]),
        _ => Err(number::explain(&number.to_string(), "")),
    }
}

/// `12%` is 0.12. Where only one of training and this cell has the sign, the bare numbers may be fractions or
/// per cent, and their size tells: a fraction is read, and anything else is refused.
fn check_percent(
    given: Given<'_>,
    number: f64,
    unit: Option<&Unit>,
    mean: f64,
    ends: Option<[f64; 2]>,
) -> Result<(), Fault> {
    let (Some(unit), Some([low, high])) = (unit, ends) else {
        return Ok(());
    };
    let (cause, help) = match (unit, given.spelling.filter(|text| number::is_percent(text))) {
        (Unit::Percent, None) if number.abs() > 2.0 * low.abs().max(high.abs()) => (
            format!(
                "training had per cent signs, and {number} without one would be {}%",
                100.0 * number
            ),
            "add the sign, or give a fraction such as 0.12 for 12%",
        ),
        (Unit::Plain, Some(text))
            if number != 0.0 && mean.abs() > (10.0 * number.abs()).max(1.0) =>
        {
            (
                format!(
                    "training had no per cent signs, and {} would be {number}, far below its numbers",
                    quoted(text)
                ),
                "remove the sign",
            )
        }
        _ => return Ok(()),
    };
    Err((cause, help.into()))
}

/// A text in a column of numbers.
fn measure(text: &str, unit: Option<&Unit>, decimal: Option<Decimal>) -> Result<f64, Fault> {
    let another = |trained: String| {
        (
            format!(
                "{} is not in the unit of training, which was {trained}",
                quoted(text)
            ),
            "convert it".into(),
        )
    };
    match (unit::quantity(text, decimal), unit) {
        (Some((number, found)), _) if found == Unit::Plain || Some(&found) == unit => Ok(number),
        (Some(_), Some(Unit::Word(word))) => Err(another(quoted(word))),
        (_, Some(Unit::Seconds)) => unit::clock_seconds(text)
            .ok_or_else(|| another("a duration such as 0 days 01:30:00".into())),
        _ => number::truth(text).ok_or_else(|| number::explain(text, "leave it empty")),
    }
}

fn days(
    text: &str,
    asked: Option<DateOrder>,
    (trained, first_year): (Option<DateOrder>, i16),
    style: Option<DateStyle>,
) -> Result<f64, Fault> {
    let reading = date::parse(text).ok_or_else(|| not_a_date(text))?;
    let [dmy, mdy] =
        [DateOrder::Dmy, DateOrder::Mdy].map(|order| reading.days(Some(order), first_year));
    let days = match (reading.form, style.map(|style| style.has_dots)) {
        _ if asked.is_some() => reading.days(asked, first_year),
        (Form::Dotted, None) => dmy,
        // Training had the month first, and dots usually go with the day first.
        (Form::Dotted, Some(false)) if trained == Some(DateOrder::Mdy) => {
            dmy.xor(mdy).or(dmy.filter(|_| dmy == mdy))
        }
        _ => reading.days(trained, first_year),
    };
    days.ok_or_else(|| {
        (
            format!(
                "{} is not written as the dates in training were",
                quoted(text)
            ),
            date::order_advice(),
        )
    })
}

fn not_a_date(text: &str) -> Fault {
    (
        format!("{} is not a date", quoted(text)),
        "write it as year-month-day, as in 2024-01-31".into(),
    )
}
