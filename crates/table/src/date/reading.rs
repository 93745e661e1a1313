//! The days that a date can stand for.

use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use crate::{
    DateOrder, advice,
    advice::{Advice, Setting},
};

pub(super) const DAY: f64 = 86_400.0;
pub(super) const EPOCH: Date = Date::constant(1970, 1, 1);

/// Where the hundred years of two digits start, unless a column shows otherwise. It is Java's rule, 80 years
/// back, as of 2026: fixed, so that a file means the same every year.
pub(crate) const FIRST_YEAR: i16 = 1947;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Certain,
    /// A month, as its first day, or a time of day, on 1 January 1970.
    Partial,
    /// Three numbers, in an order that the text does not tell.
    Numeric,
    /// The same with dots, which put the day first unless something says otherwise.
    Dotted,
}

/// What a text means as a date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reading {
    /// The days in each [`DateOrder`] that can read it.
    pub(crate) by_order: [Option<f64>; 3],
    pub(crate) form: Form,
    pub(crate) has_short_year: bool,
}

impl Reading {
    pub(super) fn one(days: f64, form: Form, has_short_year: bool) -> Self {
        Self {
            by_order: [Some(days); 3],
            form,
            has_short_year,
        }
    }

    /// A year of two digits is one of the hundred from `first_year`.
    pub(crate) fn days(self, order: Option<DateOrder>, first_year: i16) -> Option<f64> {
        let order = order.or((self.form != Form::Numeric).then_some(DateOrder::Dmy))?;
        let days = self.by_order[order as usize]?;
        Some(
            days + if self.has_short_year {
                century_shift(year_of(days), first_year)
            } else {
                0.0
            },
        )
    }
}

/// The days that take `year` into the hundred from `first_year`.
pub(crate) fn century_shift(year: i16, first_year: i16) -> f64 {
    -36_525.0 * (f64::from(year) - f64::from(first_year)).div_euclid(100.0)
}

pub(crate) fn year_of(days: f64) -> i16 {
    EPOCH
        .saturating_add(jiff::SignedDuration::from_hours(24 * days.floor() as i64))
        .year()
}

/// How a number stands for a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Numbered {
    /// This many of the digits `yyyymmddHHMMSS`. Zero is missing.
    Digits(u8),
    /// A spreadsheet's days.
    Serial,
}

impl Numbered {
    /// The serial number of 1 January 1970.
    pub const SERIAL_EPOCH: f64 = 25_569.0;
    /// Those from then to 2050, which may be taken for dates.
    pub(crate) const SERIALS: std::ops::Range<f64> = Self::SERIAL_EPOCH..54_790.0;

    pub(crate) fn days(self, number: f64) -> Option<f64> {
        let Self::Digits(count @ 6..=14) = self else {
            return Some(number - Self::SERIAL_EPOCH);
        };
        if number == 0.0 {
            return Some(f64::NAN);
        }
        let digits = number * 10_f64.powi(14 - i32::from(count));
        let year = (digits / 1e10).floor();
        let [month, day, hour, minute, second] =
            [1e8, 1e6, 1e4, 1e2, 1.0].map(|unit| (digits / unit).floor() % 100.0);
        let is_year = (1800.0..2200.0).contains(&year) || year == 9999.0;
        let is_time = hour <= 24.0 && minute < 60.0 && second < 61.0;
        if number.fract() != 0.0 || !is_year || !is_time {
            return None;
        }
        let date = days(
            year as i16,
            month as i8,
            if count == 6 { 1 } else { day as i8 },
        )?;
        Some(date + ((hour * 60.0 + minute) * 60.0 + second) / DAY)
    }
}

pub(crate) fn order_advice() -> Advice {
    let [dmy, mdy, ymd] = ["dmy", "mdy", "ymd"].map(|order| Setting::DateOrder.to(order));
    advice!["pass {}, {} or {}", dmy, mdy, ymd]
}

pub(super) fn days(year: i16, month: i8, day: i8) -> Option<f64> {
    let since = Date::new(year, month, day).ok()?.duration_since(EPOCH);
    Some(since.as_secs() as f64 / DAY)
}

pub(super) fn full_year(digits: &str) -> Option<i16> {
    match (digits.len(), digits.parse::<i16>().ok()?) {
        (4, year) => Some(year),
        (2, year) => Some(FIRST_YEAR + (year - FIRST_YEAR).rem_euclid(100)),
        _ => None,
    }
}

/// ISO 8601, with no time at midnight.
pub(crate) fn spell(moment: DateTime) -> String {
    moment.to_string().trim_end_matches("T00:00:00").to_owned()
}

/// The moment that binary formats store as nanoseconds since 1970.
#[cfg(feature = "parquet")]
pub(crate) fn after_epoch(nanoseconds: i128) -> Option<DateTime> {
    let since = jiff::SignedDuration::try_from_nanos_i128(nanoseconds)?;
    EPOCH
        .at(0, 0, 0, 0)
        .checked_add(since)
        .ok()
        .filter(|moment| moment.year() >= 0)
}
