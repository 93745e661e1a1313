//! The ways in which people and programs write a date.

use super::clock::time_of_day;
use super::reading::{Form, Reading, days, full_year};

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
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Reads a whole date, a month such as `2024-01` or `Jan-24`, a quarter, or a time such as `13:45`.
pub(crate) fn parse(text: &str) -> Option<Reading> {
    if !(4..=48).contains(&text.len()) {
        return None;
    }
    if !text.is_ascii() && text.contains(['年', '년']) {
        let plain = text
            .replace("년 ", "-")
            .replace("월 ", "-")
            .replace(['年', '月', '년', '월'], "-");
        return parse(
            plain
                .replace(['日', '일'], " ")
                .trim_end_matches(['-', ' ']),
        );
    }
    let text = match token(text)? {
        (word, rest) if named(word, &WEEKDAYS).is_some() => rest.trim_start_matches([',', ' ']),
        _ => text,
    };
    whole_date(text)
        .or_else(|| partial_date(text))
        .or_else(|| year_last(text))
}

fn partial_date(text: &str) -> Option<Reading> {
    let (first, rest) = token(text)?;
    let (separator, rest) = separator(rest);
    let (second, end) = token(rest)?;
    let quarter = |digit: &str| {
        digit
            .parse::<i8>()
            .ok()
            .filter(|q| (1..=4).contains(q))
            .map(|q| 3 * q - 2)
    };
    let (year, month) = match (first.len(), separator, second.len(), end) {
        (1 | 2, ":", 2, _) => return Some(Reading::one(time_of_day(text)?, Form::Partial, false)),
        (4, "-" | "/", 2, "") if is_digits(first) => (first, second.parse().ok()),
        (2, "/" | "-", 4, "") if is_digits(first) => (second, first.parse().ok()),
        (4, "" | "-" | " ", 1, _) if second == "Q" => (first, quarter(end)),
        (4, "", 1, _) if second == "M" && end.len() == 2 => (first, end.parse().ok()),
        (1, "", 1, _) if first == "Q" && end.len() == 5 => (end.get(1..)?, quarter(second)),
        (4, " " | "-", _, "") if is_digits(first) => (first, named(second, &MONTHS)),
        (_, " " | "-" | "", 4, "") | (_, "-", 2, "") => (second, named(first, &MONTHS)),
        _ => return None,
    };
    let days = days(full_year(year)?, month?, 1)?;
    Some(Reading::one(days, Form::Partial, year.len() == 2))
}

/// Reads `2024-01-31`, `31/01/2024`, `31JAN2024`, `Jan 31st, 2024` and the like, then a time.
fn whole_date(text: &str) -> Option<Reading> {
    let (first, rest) = token(text)?;
    if first.len() == 8 && is_digits(first) {
        return basic_date(first, rest.strip_prefix(['T', ' '])?);
    }
    let (between, rest) = separator(without_ordinal(rest));
    let (second, rest) = token(rest)?;
    let (again, rest) = separator(without_ordinal(rest));
    let (third, rest) = token(rest)?;
    let time = match rest {
        "" => 0.0,
        _ => time_of_day(rest.strip_prefix(['T', ' ', ',', ':'])?.trim_start())?,
    };
    let on = |year: &str, month: Option<i8>, day: &str| {
        Some(days(full_year(year)?, month?, day.parse().ok()?)? + time)
    };
    let certain = |year, month, day| {
        Some(Reading::one(
            on(year, month, day)?,
            Form::Certain,
            year.len() == 2,
        ))
    };
    let month = named(second, &MONTHS);
    if between == ":" || again == ":" {
        None
    } else if let month @ Some(_) = named(first, &MONTHS) {
        certain(third, month, second)
    } else if first.len() == 4
        && (month.is_some() || between == again && !matches!(between, " " | "" | ","))
    {
        certain(first, month.or(second.parse().ok()), third)
    } else if month.is_some() {
        certain(third, month, first)
    } else {
        let is_padded = [first, second, third].iter().all(|part| part.len() == 2);
        let form = match between {
            "/" | "-" if between == again => Form::Numeric,
            // A triple of small numbers with dots is more often a version.
            "." if between == again && (third.len() == 4 || is_padded) => Form::Dotted,
            _ => return None,
        };
        let by_order = [
            on(third, second.parse().ok(), first),
            on(third, first.parse().ok(), second),
            on(first, second.parse().ok(), third).filter(|_| third.len() <= 2),
        ];
        let has_short_year = third.len() <= 2;
        (by_order != [None; 3]).then_some(Reading {
            by_order,
            form,
            has_short_year,
        })
    }
}

/// ISO 8601 with no separators, as in `20240131T134500Z`.
fn basic_date(date: &str, time: &str) -> Option<Reading> {
    let time = match token(time)? {
        (digits, rest) if digits.len() == 6 => time_of_day(&format!(
            "{}:{}:{}{rest}",
            &digits[..2],
            &digits[2..4],
            &digits[4..]
        )),
        _ => time_of_day(time),
    };
    let days = super::Numbered::Digits(8).days(date.parse().ok()?)?;
    Some(Reading::one(days + time?, Form::Certain, false))
}

/// `Jan 31 13:45:00 UTC 2024`, as C and Java write it.
fn year_last(text: &str) -> Option<Reading> {
    let (rest, year) = text
        .rsplit_once(' ')
        .filter(|(rest, year)| year.len() == 4 && rest.contains(':'))?;
    let (month, rest) = rest.split_once(' ')?;
    let (day, time) = rest.trim_start().split_once(' ')?;
    whole_date(&format!("{month} {day} {year} {time}"))
}

fn is_digits(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

/// A run of digits or of letters, and what follows it.
fn token(text: &str) -> Option<(&str, &str)> {
    let is_alike = if is_digits(text) {
        u8::is_ascii_digit
    } else {
        u8::is_ascii_alphabetic
    };
    let len = text.bytes().take_while(is_alike).count();
    (len > 0).then(|| text.split_at(len))
}

/// The mark that `text` starts with, which may be none, and the rest without its spaces.
fn separator(text: &str) -> (&str, &str) {
    let (mark, rest) = text.split_at(usize::from(
        text.starts_with(['-', '/', '.', ' ', ',', ':']),
    ));
    (mark, rest.trim_start())
}

fn without_ordinal(text: &str) -> &str {
    let mut rests = ["st", "nd", "rd", "th"].into_iter();
    rests.find_map(|end| text.strip_prefix(end)).unwrap_or(text)
}

/// The position, from 1, of the name that three or more letters begin.
fn named(word: &str, names: &[&str]) -> Option<i8> {
    if word.len() < 3 || is_digits(word) {
        return None;
    }
    let begins = |name: &&str| {
        name.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    names.iter().position(begins).map(|index| index as i8 + 1)
}
