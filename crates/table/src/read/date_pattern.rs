//! The patterns of Java's `SimpleDateFormat`, in which ARFF declares its dates.

use jiff::fmt::strtime;

use crate::{date, options::Typing};

pub(super) struct DatePattern {
    /// The same pattern for `strptime`.
    format: String,
    /// Whether it has a zone, which may be letters such as `CET`.
    has_zone: bool,
    /// Where the hundred years of two digits start, if the year is written so.
    first_year: Option<i16>,
}

impl DatePattern {
    /// `None` for no pattern, or one with a rare letter. The dates are then read as any text is.
    pub(super) fn new(declared: &str, typing: Typing) -> Option<Self> {
        let unquoted = |quote| declared.strip_prefix(quote)?.strip_suffix(quote);
        let pattern = unquoted('"')
            .or_else(|| unquoted('\''))
            .unwrap_or(declared)
            .replace("\\'", "'");
        let mut format = String::new();
        // Every other piece is in quotes, and stands for itself.
        for (piece, is_literal) in pattern.split('\'').zip([false, true].into_iter().cycle()) {
            let chars: Vec<char> = piece.chars().collect();
            for run in chars.chunk_by(|a, b| a == b && a.is_ascii_alphabetic() && !is_literal) {
                match run[0] {
                    '%' => format.push_str("%%"),
                    letter if letter.is_ascii_alphabetic() && !is_literal => {
                        let is_basic = !matches!(letter, 'z' | 'X')
                            && (letter != 'S' || format.ends_with('.'));
                        let directive = directive(letter, run.len())
                            .filter(|_| is_basic || typing == Typing::Full)?;
                        format.push_str(directive);
                    }
                    other => format.push(other),
                }
            }
        }
        let first_year = if typing == Typing::Full {
            date::FIRST_YEAR
        } else {
            1969
        };
        format.contains(['Y', 'y']).then(|| Self {
            has_zone: format.contains("%z"),
            first_year: format.contains("%y").then_some(first_year),
            format,
        })
    }

    /// A date in this pattern, as ISO 8601.
    pub(super) fn to_iso(&self, text: &str) -> Option<String> {
        let mut parts = strtime::parse(&self.format, self.with_plain_offset(text)).ok()?;
        if let Some((first, year)) = self.first_year.zip(parts.year()) {
            parts
                .set_year(Some(first + (year - first).rem_euclid(100)))
                .ok()?;
        }
        if parts.day_of_year().is_none() {
            parts.set_month(parts.month().or(Some(1))).ok()?;
            parts.set_day(parts.day().or(Some(1))).ok()?;
        }
        let moment = parts.to_datetime().ok()?;
        Some(match parts.offset() {
            Some(offset) => format!("{moment}{offset}"),
            None => date::spell(moment),
        })
    }

    /// `text` with its zone as `+0100`.
    fn with_plain_offset(&self, text: &str) -> String {
        let starts = text
            .char_indices()
            .map(|(at, _)| at)
            .filter(|&at| self.has_zone && text[..at].contains(':'));
        let mut zones = starts.filter_map(|at| {
            let zone = text[at..].split(' ').next()?;
            Some((at, zone.len(), date::offset_minutes(zone)?))
        });
        let Some((at, len, minutes)) = zones.next() else {
            return text.into();
        };
        let (sign, size) = (if minutes < 0 { '-' } else { '+' }, minutes.abs());
        format!(
            "{}{sign}{:02}{:02}{}",
            &text[..at],
            size / 60,
            size % 60,
            &text[at + len..]
        )
    }
}

fn directive(letter: char, count: usize) -> Option<&'static str> {
    Some(match (letter, count) {
        ('y', 2) => "%y",
        ('y', _) => "%Y",
        ('M', 1 | 2) => "%m",
        ('M', 3) => "%b",
        ('M', _) => "%B",
        ('d', _) => "%d",
        ('D', _) => "%j",
        ('E', ..=3) => "%a",
        ('E', _) => "%A",
        ('H', _) => "%H",
        ('h', _) => "%I",
        ('a', _) => "%p",
        ('m', _) => "%M",
        ('s', _) => "%S",
        ('S', _) => "%f",
        ('Z' | 'z' | 'X', _) => "%z",
        _ => return None,
    })
}
