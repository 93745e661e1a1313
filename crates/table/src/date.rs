//! Dates, with an optional time, as days since 1970.

use jiff::civil::{Date, DateTime};

use crate::{
    DateOrder, advice,
    advice::{Advice, Setting},
};

const DAY: f64 = 86_400.0;
const EPOCH: Date = Date::constant(1970, 1, 1);

/// What a text means as a date. Only a numeric day and month before the year leave a choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Certain(f64),
    /// A month, as its first day, or a time of day, on 1 January 1970.
    Partial(f64),
    ByOrder {
        dmy: Option<f64>,
        mdy: Option<f64>,
    },
    /// With dots, which put the day first unless something says otherwise.
    Dotted {
        dmy: Option<f64>,
        mdy: Option<f64>,
    },
}

impl Reading {
    pub(crate) fn days(self, order: Option<DateOrder>) -> Option<f64> {
        match self {
            Self::Certain(days) | Self::Partial(days) => Some(days),
            Self::ByOrder { dmy, mdy } => match order? {
                DateOrder::Dmy => dmy,
                DateOrder::Mdy => mdy,
            },
            Self::Dotted { mdy, .. } if order == Some(DateOrder::Mdy) => mdy,
            Self::Dotted { dmy, .. } => dmy,
        }
    }
}

/// Reads a whole date, a month such as `2024-01`, `Jan 2024` or `Jan-24`, or a time such as `13:45`.
pub(crate) fn parse(text: &str) -> Option<Reading> {
    if !(4..=48).contains(&text.len()) {
        return None;
    }
    whole_date(text).or_else(|| partial_date(text).map(Reading::Partial))
}

/// The days since 1970 of a date whose day and month, where that is in doubt, are in `order`.
pub fn days_since_1970(text: &str, order: DateOrder) -> Option<f64> {
    parse(text)?.days(Some(order))
}

pub(crate) fn order_advice() -> Advice {
    advice![
        "pass {} or {}",
        Setting::DateOrder.to("dmy"),
        Setting::DateOrder.to("mdy")
    ]
}

fn partial_date(text: &str) -> Option<f64> {
    let (first, rest) = token(text)?;
    let (second, end) = token(rest.get(1..)?)?;
    match (first.len(), rest.as_bytes()[0], second.len(), end) {
        (1 | 2, b':', 2, _) => time_of_day(text),
        (4, b'-', 2, "") => days(first.parse().ok()?, second.parse().ok()?, 1),
        (_, b' ' | b'-', 4, "") => days(second.parse().ok()?, month_named(first)?, 1),
        (_, b'-', 2, "") => days(full_year(second.parse().ok()?), month_named(first)?, 1),
        _ => None,
    }
}

fn days(year: i16, month: i8, day: i8) -> Option<f64> {
    Some(
        Date::new(year, month, day)
            .ok()?
            .duration_since(EPOCH)
            .as_secs() as f64
            / DAY,
    )
}

/// POSIX's rule for a year of two digits.
fn full_year(year: i16) -> i16 {
    year + if year < 69 { 2000 } else { 1900 }
}

/// Whether a date has an offset from UTC, if it has a time at all.
pub(crate) fn has_offset(text: &str) -> Option<bool> {
    let (_, clock) = text.split_once(':')?;
    Some(clock.contains(['+', '-', 'Z', 'U', 'G']))
}

/// Reads `2024-01-31`, `31/01/2024`, `31 Jan 2024`, `Jan 31, 2024` and the like, then a time.
fn whole_date(text: &str) -> Option<Reading> {
    let (first, rest) = token(text)?;
    let separator = rest.chars().next().filter(|c| "-/. ".contains(*c))?;
    let (second, rest) = token(rest[1..].trim_start())?;
    let (third, rest) = token(rest.strip_prefix([separator, ','])?.trim_start())?;
    let time = match rest {
        "" => 0.0,
        _ => time_of_day(rest.strip_prefix(['T', ' ', ','])?.trim_start())?,
    };
    let on = |year: &str, month: Option<i8>, day: &str| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            // Dotted and spaced triples of small numbers are more often codes.
            (2, year) if "/-".contains(separator) => full_year(year),
            _ => return None,
        };
        Some(days(year, month?, day.parse().ok()?)? + time)
    };
    if let Some(month) = month_named(first) {
        on(third, Some(month), second).map(Reading::Certain)
    } else if first.len() == 4 && separator != ' ' {
        on(first, month_named(second).or(second.parse().ok()), third).map(Reading::Certain)
    } else if let Some(month) = month_named(second) {
        on(third, Some(month), first).map(Reading::Certain)
    } else {
        let dmy = on(third, second.parse().ok(), first);
        let mdy = on(third, first.parse().ok(), second);
        match (separator, dmy.or(mdy)) {
            (' ', _) | (_, None) => None,
            ('.', _) => Some(Reading::Dotted { dmy, mdy }),
            _ => Some(Reading::ByOrder { dmy, mdy }),
        }
    }
}

/// A run of digits or of letters, and what follows it.
fn token(text: &str) -> Option<(&str, &str)> {
    let of_digits = text.bytes().next()?.is_ascii_digit();
    let len = text
        .bytes()
        .take_while(|b| {
            if of_digits {
                b.is_ascii_digit()
            } else {
                b.is_ascii_alphabetic()
            }
        })
        .count();
    (len > 0).then(|| text.split_at(len))
}

fn month_named(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let begins = |month: &&str| {
        word.len() >= 3
            && month
                .get(..word.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    MONTHS.iter().position(begins).map(|index| index as i8 + 1)
}

/// The part of a day that `13:45:10.5+01:00` or `1:45 PM` is, in UTC if there is an offset.
fn time_of_day(text: &str) -> Option<f64> {
    let (clock, suffix) = text.split_at(
        text.find(|c: char| !(c.is_ascii_digit() || ":.".contains(c)))
            .unwrap_or(text.len()),
    );
    let mut parts = clock.splitn(3, ':');
    let hour = parts.next()?.parse::<u8>().ok().filter(|hour| *hour < 24)?;
    let minute = parts
        .next()?
        .parse::<u8>()
        .ok()
        .filter(|minute| *minute < 60)?;
    let second = parts
        .next()
        .map_or(Some(0.0), |s| s.parse::<f64>().ok())
        .filter(|s| *s < 61.0)?;
    let (hour, offset) = match suffix.trim_start() {
        "" | "Z" | "UTC" | "GMT" => (hour, 0.0),
        "AM" | "am" => (hour % 12, 0.0),
        "PM" | "pm" => (hour % 12 + 12, 0.0),
        offset => (hour, offset_minutes(offset)?),
    };
    Some(((f64::from(hour) * 60.0 + f64::from(minute) - offset) * 60.0 + second) / DAY)
}

fn offset_minutes(text: &str) -> Option<f64> {
    let digits = text.strip_prefix(['+', '-'])?;
    let hours: u8 = digits.get(..2)?.parse().ok()?;
    let minutes: u8 = match digits[2..].trim_start_matches(':') {
        "" => 0,
        minutes => minutes.parse().ok()?,
    };
    let size = f64::from(hours) * 60.0 + f64::from(minutes);
    Some(if text.starts_with('-') { -size } else { size })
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
