//! Splits text into records and fields.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::short_number;
use crate::number::{is_long_code, is_padded};
use memchr::memchr_iter;

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub(super) delimiter: u8,
    /// ARFF also quotes with `'`, escapes with a backslash, and keeps a record on one line.
    pub(super) arff: bool,
}

impl Dialect {
    pub(super) fn new(delimiter: u8) -> Self {
        Self {
            delimiter,
            arff: false,
        }
    }

    #[inline]
    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.delimiter != b'\t')
    }

    #[inline]
    fn ends_field(self, byte: u8) -> bool {
        byte == self.delimiter
            || byte == b'\n'
            || byte == b'\r'
            || (byte == b'\t' && self.delimiter == b' ')
    }

    /// Whether a field starts after `before`. Anywhere else a quote is a character like any other.
    pub(super) fn starts_field(self, before: &[u8]) -> bool {
        let last = before
            .iter()
            .rev()
            .find(|&&byte| self.ends_field(byte) || !self.is_padding(byte));
        last.is_none_or(|&byte| self.ends_field(byte))
    }

    pub(super) fn closing_quote(self, bytes: &[u8], opening: usize) -> Option<usize> {
        let quote = bytes[opening];
        let mut at = opening + 1;
        loop {
            let rest = bytes.get(at..)?;
            at += if self.arff {
                memchr2(quote, b'\\', rest)?
            } else {
                memchr(quote, rest)?
            };
            if bytes[at] == quote && bytes.get(at + 1) != Some(&quote) {
                return Some(at);
            }
            at += 2;
        }
    }

    fn unescaped(self, text: &str, quote: char) -> Cow<'_, str> {
        let escapes = |c: char| c == quote || (self.arff && c == '\\');
        if !text.contains(escapes) {
            return text.into();
        }
        let mut chars = text.chars();
        std::iter::from_fn(|| match chars.next()? {
            c if escapes(c) => chars.next().map(|escaped| match escaped {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            }),
            c => Some(c),
        })
        .collect()
    }
}

/// Why a field cannot be read.
#[derive(Clone, Copy, Debug)]
pub(super) enum BadQuote {
    Unclosed,
    TextAfter,
}

impl BadQuote {
    pub(super) fn at(self, place: &crate::Place) -> crate::Error {
        let cause = match self {
            Self::Unclosed => "a quote is opened and never closed",
            Self::TextAfter => "a quoted field goes on after its closing quote",
        };
        place.invalid(
            cause,
            "quote the whole field, and write each quote inside it twice",
        )
    }
}

pub(super) struct Fields<'a> {
    text: &'a str,
    dialect: Dialect,
    pub(super) offset: usize,
    pub(super) line: u64,
    /// Whether the record has another field.
    pub(super) in_record: bool,
}

impl<'a> Fields<'a> {
    pub(super) fn new(text: &'a str, dialect: Dialect, line: u64) -> Self {
        Self {
            text,
            dialect,
            offset: 0,
            line,
            in_record: false,
        }
    }

    /// Starts the next record, if there is one.
    #[inline]
    pub(super) fn next_record(&mut self) -> bool {
        self.in_record = self.offset < self.text.len();
        self.in_record
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    #[inline]
    fn skip_padding(&mut self) {
        while self
            .text
            .as_bytes()
            .get(self.offset)
            .is_some_and(|&byte| self.dialect.is_padding(byte))
        {
            self.offset += 1;
        }
    }

    /// Passes over the delimiter or line end at which a field has stopped.
    #[inline]
    fn end_field(&mut self) {
        let bytes = self.text.as_bytes();
        if self.dialect.delimiter == b' ' {
            self.skip_padding();
        }
        match bytes.get(self.offset) {
            None => self.in_record = false,
            Some(b'\n' | b'\r') => {
                self.offset += 1 + usize::from(bytes[self.offset..].starts_with(b"\r\n"));
                self.line += 1;
                self.in_record = false;
            }
            Some(_) => self.offset += usize::from(self.dialect.delimiter != b' '),
        }
    }

    /// Takes the next field if it is a plain finite number: the short cut that makes reading fast.
    #[inline]
    pub(super) fn plain_number(&mut self) -> Option<f64> {
        let rest = &self.text.as_bytes()[self.offset..];
        if is_padded(rest) {
            return None;
        }
        let (number, len) =
            short_number::parse(rest).or_else(|| fast_float2::parse_partial(rest).ok())?;
        if !number.is_finite()
            || is_long_code(&rest[..len])
            || rest
                .get(len)
                .is_some_and(|&byte| !self.dialect.ends_field(byte))
        {
            return None;
        }
        self.offset += len;
        self.end_field();
        Some(number)
    }

    /// The next field, without its quotes and the space around it.
    pub(super) fn field(&mut self) -> Result<Cow<'a, str>, BadQuote> {
        self.skip_padding();
        let (bytes, start) = (self.text.as_bytes(), self.offset);
        let field = match bytes.get(start) {
            Some(&quote) if quote == b'"' || (quote == b'\'' && self.dialect.arff) => {
                let closing = self
                    .dialect
                    .closing_quote(bytes, start)
                    .ok_or(BadQuote::Unclosed)?;
                self.offset = closing + 1;
                if self.dialect.delimiter != b' ' {
                    self.skip_padding();
                }
                if bytes
                    .get(self.offset)
                    .is_some_and(|&byte| !self.dialect.ends_field(byte))
                {
                    return Err(BadQuote::TextAfter);
                }
                let inside = &self.text[start + 1..closing];
                if inside.contains(['\n', '\r']) {
                    self.line += count_lines(inside.as_bytes()) as u64;
                }
                self.dialect.unescaped(inside.trim(), quote.into())
            }
            _ => {
                self.offset += bytes[start..]
                    .iter()
                    .take_while(|&&byte| !self.dialect.ends_field(byte))
                    .count();
                self.text[start..self.offset].trim().into()
            }
        };
        self.end_field();
        Ok(field)
    }

    /// The rest of the record's fields, but no more than `most`.
    pub(super) fn record(&mut self, most: usize) -> Result<Vec<Cow<'a, str>>, BadQuote> {
        let mut fields = Vec::new();
        while self.in_record && fields.len() < most {
            fields.push(self.field()?);
        }
        Ok(fields)
    }

    /// Passes over the rest of the line, whatever is in it.
    pub(super) fn skip_line(&mut self) {
        self.offset += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
        self.end_field();
    }
}

/// The number of line ends of any kind.
pub(super) fn count_lines(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}
