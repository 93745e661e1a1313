//! One cell, as the text that means what the spreadsheet shows.

use std::sync::Arc;

use calamine::{Data, ExcelDateTime};

use crate::{Decimal, date, number};

/// What a number format makes of a cell, beyond what calamine tells.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    Plain,
    Percent,
    /// A time of day, with no date.
    Clock,
}

impl Shown {
    pub(super) fn of(format: &str) -> Self {
        // Quotes hold literal text, and brackets a colour or a locale.
        let mut symbols =
            String::from_iter(format.split(['"', '[', ']']).step_by(2)).to_lowercase();
        symbols = symbols.replace("\\%", "");
        if symbols.contains('%') {
            Self::Percent
        } else if symbols.contains(['h', 's']) && !symbols.contains(['d', 'y']) {
            Self::Clock
        } else {
            Self::Plain
        }
    }
}

#[derive(Clone)]
pub(super) enum Value {
    Number(f64),
    Percent(f64),
    Text(Arc<str>),
    /// A date, a time, a boolean or an error.
    Spelled(Arc<str>),
    /// A formula with no saved value.
    Uncalculated,
}

fn iso_seconds(text: &str) -> Option<f64> {
    Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64())
}

impl Value {
    /// `None` for a blank cell.
    pub(super) fn of(cell: &Data, shown: Shown) -> Option<Self> {
        let spelled = |text: String| Self::Spelled(text.into());
        Some(match cell {
            Data::Empty => return None,
            Data::String(text) if text.trim().is_empty() => return None,
            Data::String(text) => Self::Text(text.as_str().into()),
            Data::Float(value) if shown == Shown::Percent => Self::Percent(*value),
            Data::Float(value) => Self::Number(*value),
            Data::DateTime(moment) => spelled(spell_moment(moment, shown)),
            Data::DurationIso(text) => spelled(match iso_seconds(text) {
                Some(seconds) if shown == Shown::Clock => clock((seconds * 1e3).round() as i64),
                Some(seconds) => spell_duration(seconds),
                None => text.clone(),
            }),
            Data::Int(_) | Data::Bool(_) | Data::Error(_) | Data::DateTimeIso(_) => {
                spelled(cell.to_string())
            }
        })
    }

    /// Where the format is not known. A sum of times may pass midnight, and no one has dates in January 1900.
    pub(super) fn could_be_clock(cell: &Data) -> bool {
        match cell {
            Data::DateTime(moment) => moment.as_f64() < 2.0,
            Data::DurationIso(text) => {
                iso_seconds(text).is_some_and(|seconds| (0.0..86_400.0).contains(&seconds))
            }
            _ => false,
        }
    }

    /// Appends it as a field of CSV.
    pub(super) fn write(&self, decimal: Option<Decimal>, line: &mut String) {
        let (mut buffer, is_comma) = (zmij::Buffer::new(), decimal == Some(Decimal::Comma));
        let marked = |digits: String| {
            if is_comma {
                digits.replace('.', ",")
            } else {
                digits
            }
        };
        let text = match self {
            Self::Number(value) if is_comma || (1e15..1e21).contains(&value.abs()) => {
                marked(value.to_string())
            }
            Self::Number(value) => return line.push_str(number::spell(*value, &mut buffer)),
            // The exponent is shifted in the text, since 0.07 times 100 is not 7.
            Self::Percent(value) => marked(format!(
                "{}%",
                format!("{value}e2").parse().unwrap_or(f64::NAN)
            )),
            // A line break would put the lines out of step with the rows.
            Self::Text(text) | Self::Spelled(text) => text
                .replace('"', "\"\"")
                .replace("\r\n", " ")
                .replace(['\r', '\n'], " "),
            Self::Uncalculated => "NA".into(),
        };
        line.extend(["\"", &text, "\""]);
    }
}

fn spell_moment(moment: &ExcelDateTime, shown: Shown) -> String {
    let days = moment.as_f64();
    if moment.is_duration() {
        return spell_duration(days * 86_400.0);
    }
    // A whole date may also be shown as its time alone.
    if (0.0..if shown == Shown::Clock { 366.0 } else { 1.0 }).contains(&days) {
        return clock((days * 86_400_000.0).round() as i64 % 86_400_000);
    }
    // Excel shows nothing for a date past the year 9999, or before its calendar.
    let parts = (0.0..2_958_466.0)
        .contains(&days)
        .then(|| moment.to_ymd_hms_milli());
    let civil = parts.and_then(|(year, month, day, hour, minute, second, milli)| {
        let [month, day, hour, minute, second] =
            [month, day, hour, minute, second].map(u8::cast_signed);
        jiff::civil::DateTime::new(
            year.cast_signed(),
            month,
            day,
            hour,
            minute,
            second,
            i32::from(milli) * 1_000_000,
        )
        .ok()
    });
    civil.map_or_else(|| days.to_string(), date::spell)
}

/// As pandas writes it.
fn spell_duration(seconds: f64) -> String {
    let milliseconds = (seconds * 1e3).round() as i64;
    format!(
        "{} days {}",
        milliseconds.div_euclid(86_400_000),
        clock(milliseconds.rem_euclid(86_400_000))
    )
}

fn clock(milliseconds: i64) -> String {
    (jiff::civil::Time::midnight() + jiff::SignedDuration::from_millis(milliseconds)).to_string()
}
