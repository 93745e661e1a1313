//! Numbers and missing values as people write them.

use unicode_normalization::UnicodeNormalization;

use crate::{
    Cell, Decimal, Format, Layout, ReadOptions, advice,
    advice::{Advice, Setting},
};

/// What turns the text of a cell into its value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Syntax {
    /// With `None` a point is decimal, and a number whose comma could be decimal stays text, to be asked about.
    pub(crate) decimal: Option<Decimal>,
    pub(crate) missing_markers: Option<Vec<String>>,
}

impl Syntax {
    /// For a format other than delimited text, whose decimal mark is never sought in the content.
    pub(crate) fn given(options: &ReadOptions) -> Self {
        let usual = options
            .usual
            .as_ref()
            .filter(|layout| layout.format != Format::Csv);
        Self {
            decimal: options.decimal.or(usual.and_then(|layout| layout.decimal)),
            missing_markers: options.missing_markers.clone(),
        }
    }

    pub(crate) fn of(layout: &Layout) -> Self {
        Self {
            decimal: layout.decimal,
            missing_markers: layout.missing_markers.clone(),
        }
    }

    /// The numbers that the markers stand for, in double and in single precision.
    pub(crate) fn marked(&self) -> Vec<f64> {
        (self.missing_markers.iter().flatten())
            .filter_map(|marker| parse(marker, self.decimal).or_else(|| parse(marker, None)))
            .flat_map(|number| [number, f64::from(number as f32)])
            .collect()
    }

    /// The value of a text that is already trimmed.
    pub(crate) fn cell<'a>(&self, text: &'a str) -> Cell<'a> {
        let missing = match &self.missing_markers {
            Some(markers) => text.is_empty() || markers.iter().any(|marker| marker == text),
            None => is_missing(text),
        };
        if missing {
            Cell::Missing
        } else {
            parse(text, self.decimal).map_or(Cell::Text(text), Cell::Number)
        }
    }

    /// The value of a string in a format that has nulls of its own, so that `NA` is a word.
    pub(crate) fn string<'a>(&self, text: &'a str) -> Cell<'a> {
        match self.cell(text) {
            Cell::Missing if self.missing_markers.is_none() && !text.is_empty() => Cell::Text(text),
            cell => cell,
        }
    }

    /// Whether whatever reads as a plain number is that number, so that readers may take a short cut.
    pub(crate) fn is_plain(&self) -> bool {
        self.decimal != Some(Decimal::Comma)
    }
}

/// The texts that mean a missing value, unless the user lists others.
pub(crate) const MARKERS: [&str; 15] = [
    "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "NaT", "NULL",
    "null", "\\N",
];

pub(crate) fn is_missing(text: &str) -> bool {
    text.len() <= 4 && MARKERS.contains(&text)
}

/// Texts that mean "missing" among numbers or dates, but are values in their own right among words.
pub(crate) fn is_placeholder(text: &str) -> bool {
    matches!(
        text,
        "-" | "--"
            | "."
            | ".."
            | "\u{2013}"
            | "\u{2014}"
            | "None"
            | "na"
            | "n.a."
            | "N.A."
            | "Null"
    ) || is_missing(text)
        || is_zero_date(text)
}

/// A database's `0000-00-00` or `00.00.0000`, with or without a time of zeros.
fn is_zero_date(text: &str) -> bool {
    text.len() >= 8
        && text.bytes().all(|byte| b"0-/.: T".contains(&byte))
        && text.matches(['-', '/', '.']).count() >= 2
}

/// Whether a number has a zero before its other digits, as codes do.
#[inline]
pub(crate) fn is_padded(text: &[u8]) -> bool {
    matches!(text, [b'0', b'0'..=b'9', ..])
}

/// Whether a whole number has more digits than a double is sure to hold.
#[inline]
pub(crate) fn is_long_code(text: &[u8]) -> bool {
    text.len() > 15 && text[1..].iter().all(u8::is_ascii_digit) && text[0] != b'.'
}

pub(crate) fn is_percent(text: &str) -> bool {
    text.trim_end_matches([')', '-']).ends_with('%')
}

/// Whether the spelling of a number bears on what its column means.
#[inline]
pub(crate) fn says_more(text: &str) -> bool {
    is_padded(text.as_bytes()) || is_percent(text) || is_long_code(text.as_bytes())
}

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// A finite number, plain or as a spreadsheet shows it: `1,234.5`, `$12`, `12%`, `(12)`, `−12`, `12-`.
pub(crate) fn parse(text: &str, decimal: Option<Decimal>) -> Option<f64> {
    if decimal != Some(Decimal::Comma)
        && let Ok(number) = fast_float2::parse::<f64, _>(text)
    {
        return number.is_finite().then_some(number);
    }
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    if !text.is_ascii() && text.contains(|c| ('０'..='９').contains(&c)) {
        return parse(&String::from_iter(text.nfkc()), decimal);
    }
    let (digits, negative, percent) = undecorated(text);
    let number = unsigned(digits, decimal, percent)?;
    Some(if negative { -number } else { number })
}

/// An infinity, or a value just past a bound such as `<1`, `>20` or `65+`, which so keeps its order.
pub(crate) fn bound(text: &str, decimal: Option<Decimal>) -> Option<f64> {
    let past = |digits: &str, side: f64| {
        let limit = parse(digits.trim_start(), decimal)?;
        Some(limit + side * 0.1 * if limit == 0.0 { 1.0 } else { limit.abs() })
    };
    if let Some(digits) = text.strip_prefix(['<', '≤']) {
        past(digits.trim_start_matches('='), -1.0)
    } else if let Some(digits) = text.strip_prefix(['>', '≥']).or(text.strip_suffix('+')) {
        past(digits.trim_start_matches('='), 1.0)
    } else {
        (text.replace('∞', "inf").parse().ok()).filter(|number: &f64| number.is_infinite())
    }
}

/// The digits of a number, whether it is negative, and whether it is a percentage.
fn undecorated(text: &str) -> (&str, bool, bool) {
    let bracketed = text
        .trim_start_matches(CURRENCIES)
        .trim_start()
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let text = bracketed.unwrap_or(text).trim_start_matches(CURRENCIES);
    let after_minus = text
        .strip_prefix(['-', '\u{2212}'])
        .or(text.strip_suffix('-'));
    let text = after_minus.or(text.strip_prefix('+')).unwrap_or(text);
    let before_percent = text.strip_suffix('%');
    let digits = before_percent
        .unwrap_or(text)
        .trim_matches(CURRENCIES)
        .trim();
    (
        digits,
        bracketed.is_some() || after_minus.is_some(),
        before_percent.is_some(),
    )
}

fn unsigned(digits: &str, decimal: Option<Decimal>, percent: bool) -> Option<f64> {
    let (mark, group) = match decimal {
        Some(Decimal::Comma) => (',', '.'),
        Some(Decimal::Point) => ('.', ','),
        None if digits.contains('.') || digits.matches(',').count() > 1 => ('.', ','),
        None => ('.', ' '),
    };
    let whole_end = digits.find([mark, 'e', 'E']).unwrap_or(digits.len());
    let (whole, rest) = digits.split_at(whole_end);
    let mut plain = [0; 64];
    let mut len = 0;
    let mut push = |part: &str| {
        plain
            .get_mut(len..len + part.len())?
            .copy_from_slice(part.as_bytes());
        len += part.len();
        Some(())
    };
    for (i, part) in whole
        .split([group, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'])
        .enumerate()
    {
        let grouped_in_threes = match i {
            0 => {
                part.len() == whole.len()
                    || ((1..=3).contains(&part.len()) && !part.starts_with('0'))
            }
            _ => part.len() == 3,
        };
        if !grouped_in_threes || !part.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        push(part)?;
    }
    match rest.strip_prefix(mark) {
        Some(fraction) => push(".").and_then(|()| push(fraction))?,
        None => push(rest)?,
    }
    // Shifting the exponent rounds once, so 12.3% is exactly what 0.123 is.
    if percent {
        push("e-2")?;
    }
    fast_float2::parse::<f64, _>(&plain[..len])
        .ok()
        .filter(|number| number.is_finite())
}

/// The decimal mark that `text` proves, by being a number with one mark and not with the other.
pub(crate) fn proven_mark(text: &str) -> Option<Decimal> {
    match (
        parse(text, Some(Decimal::Point)),
        parse(text, Some(Decimal::Comma)),
    ) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Whether `text` is a number with one decimal mark or the other.
pub(crate) fn is_number_somewhere(text: &str) -> bool {
    parse(text, Some(Decimal::Point))
        .or_else(|| parse(text, Some(Decimal::Comma)))
        .is_some()
}

/// Why `text` is not a number, and what to do. `otherwise` is the way out that the column's role allows.
pub(crate) fn explain(text: &str, otherwise: impl Into<Advice>) -> (String, Advice) {
    let shown = crate::error::quoted(text);
    if is_number_somewhere(text) {
        let help = advice![
            "pass {} if a point marks decimals, or {} if a comma does",
            Setting::Decimal.to("point"),
            Setting::Decimal.to("comma")
        ];
        (
            format!("{shown} is a number only with the right decimal mark and thousands separator"),
            help,
        )
    } else if fast_float2::parse::<f64, _>(text).is_ok() {
        (
            format!("{shown} is not a finite number"),
            "correct the cell, or leave it empty".into(),
        )
    } else {
        (
            format!("{shown} is not a number"),
            advice!["correct the cell"].or(otherwise),
        )
    }
}

/// The shortest text that reads back as `number`, with no `.0` after a whole one.
pub(crate) fn spell(number: f64, buffer: &mut zmij::Buffer) -> &str {
    let text = buffer.format(number + 0.0);
    text.strip_suffix(".0").unwrap_or(text)
}

/// 1 or 0 for the words that a column of booleans is written to a file as.
pub(crate) fn truth(text: &str) -> Option<f64> {
    let mut words = ["false", "true"].into_iter();
    words
        .position(|word| text.eq_ignore_ascii_case(word))
        .map(|truth| truth as f64)
}

impl Layout {
    /// The numbers that stand for a missing value.
    pub fn missing_numbers(&self) -> Vec<f64> {
        Syntax::of(self).marked()
    }
}
