//! What the numbers of a column count, as far as their spelling or their format says.

use serde::{Deserialize, Serialize};

use crate::{Decimal, number};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Plain,
    /// Written as `12%`, and held as 0.12.
    Percent,
    /// Some with a per cent sign, and some without.
    Mixed,
    /// Durations.
    Seconds,
    /// The same word after each, as in `142 min`.
    Word(Box<str>),
}

/// A number in a text: a [bound](number::bound), `142 min`, or a duration as pandas and Python write it.
pub(crate) fn quantity(text: &str, decimal: Option<Decimal>) -> Option<(f64, Unit)> {
    if let Some(number) = number::bound(text, decimal) {
        return Some((number, Unit::Plain));
    }
    if let Some(seconds) = days_and_clock(text) {
        return Some((seconds, Unit::Seconds));
    }
    let word = text.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.,".contains(c));
    let digits = &text[..text.len() - word.len()];
    let word = word.trim_start();
    // A power may end it, as in m2.
    let stem = word
        .strip_suffix(['2', '3'])
        .filter(|stem| stem.ends_with('m'))
        .unwrap_or(word);
    if !(1..=8).contains(&word.len()) || stem.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let number = number::parse(digits, decimal.or_else(|| number::proven_mark(digits)))?;
    Some((number, Unit::Word(word.into())))
}

/// `-1 days +23:00:00` or `1 day, 2:03:04`, in seconds.
fn days_and_clock(text: &str) -> Option<f64> {
    let (days, rest) = text.split_once(" day")?;
    let clock = rest.trim_start_matches(['s', ',', ' ', '+']);
    let seconds = if clock.is_empty() {
        0.0
    } else {
        clock_seconds(clock)?
    };
    Some(f64::from(days.parse::<i32>().ok()?) * 86_400.0 + seconds)
}

/// `26:03:04.5`, in seconds.
pub(crate) fn clock_seconds(text: &str) -> Option<f64> {
    let (hours, rest) = text.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let minutes =
        f64::from(hours.parse::<u32>().ok()?) * 60.0 + f64::from(minutes.parse::<u8>().ok()?);
    Some(
        minutes * 60.0
            + seconds
                .parse()
                .ok()
                .filter(|s: &f64| (0.0..61.0).contains(s))?,
    )
}
