//! The patterns of Java's `SimpleDateFormat`, in which ARFF declares its dates.

use jiff::fmt::strtime;

use crate::date;

pub(super) struct DatePattern {
    /// The same pattern for `strptime`.
    format: String,
}

impl DatePattern {
    /// `None` for no pattern, or one with a rare letter. The dates are then read as any text is.
    pub(super) fn new(declared: &str) -> Option<Self> {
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
                        let directive = directive(letter, run.len())?;
                        if letter == 'S' {
                            format.truncate(format.strip_suffix('.')?.len());
                        }
                        format.push_str(directive);
                    }
                    other => format.push(other),
                }
            }
        }
        format.contains(['Y', 'y']).then_some(Self { format })
    }

    /// A date in this pattern, as ISO 8601.
    pub(super) fn to_iso(&self, text: &str) -> Option<String> {
        let mut parts = strtime::parse(&self.format, text).ok()?;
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
        ('S', _) => "%.f",
        ('Z', _) => "%z",
        _ => return None,
    })
}
