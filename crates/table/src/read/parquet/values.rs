//! From stored values to cells, which are those that the same table has as CSV.

use std::fmt::Write;

use num_bigint::{BigInt, BigUint};
use parquet::{
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::{DataType, Int96},
    errors::{ParquetError, Result},
};

use super::meaning::Meaning;
use crate::{Cell, Frame, date, frame::Slot, number::Syntax};

enum Value<'a> {
    Float(f64),
    Whole(i128),
    Bytes(&'a [u8]),
}

/// Puts one column's values into a frame.
pub(super) struct Filler<'a> {
    pub(super) frame: &'a mut Frame,
    pub(super) syntax: &'a Syntax,
    pub(super) col: usize,
    pub(super) meaning: Meaning,
    /// The definition level of a value that is not null.
    pub(super) present: i16,
    pub(super) verbatim: bool,
}

impl Filler<'_> {
    pub(super) fn read(&mut self, reader: &mut ColumnReader) -> Result<()> {
        use ColumnReader::*;
        let is_unsigned = self.meaning == Meaning::Unsigned;
        match reader {
            BoolColumnReader(r) => {
                self.fill(r, |&v| Value::Bytes(if v { b"true" } else { b"false" }))
            }
            Int32ColumnReader(r) if is_unsigned => {
                self.fill(r, |v| Value::Whole(v.cast_unsigned().into()))
            }
            Int64ColumnReader(r) if is_unsigned => {
                self.fill(r, |v| Value::Whole(v.cast_unsigned().into()))
            }
            Int32ColumnReader(r) => self.fill(r, |&v| Value::Whole(v.into())),
            Int64ColumnReader(r) => self.fill(r, |&v| Value::Whole(v.into())),
            Int96ColumnReader(r) => self.fill(r, |v| Value::Whole(nanoseconds(v))),
            FloatColumnReader(r) => self.fill(r, |&v| Value::Float(v.into())),
            DoubleColumnReader(r) => self.fill(r, |&v| Value::Float(v)),
            ByteArrayColumnReader(r) => self.fill(r, |v| Value::Bytes(v.data())),
            FixedLenByteArrayColumnReader(r) => self.fill(r, |v| Value::Bytes(v.data())),
        }
    }

    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> Value<'_>,
    ) -> Result<()> {
        let (rows, n_cols, present) = (self.frame.n_rows(), self.frame.n_cols(), self.present);
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        if reader
            .read_records(rows, Some(&mut levels), None, &mut values)?
            .0
            != rows
        {
            return Err(ParquetError::EOF(
                "a column is shorter than its row group".into(),
            ));
        }
        let filled = (0..rows).filter(|&row| present == 0 || levels.get(row) == Some(&present));
        for (row, value) in filled.zip(&values) {
            self.frame.slots[row * n_cols + self.col] = self.slot(convert(value), row);
        }
        Ok(())
    }

    #[inline]
    fn slot(&mut self, value: Value<'_>, row: usize) -> Slot {
        match (value, self.meaning) {
            (Value::Float(number), _) => self.frame.store_float(number),
            // pandas' missing period.
            (Value::Whole(count), Meaning::Months { .. } | Meaning::Days { .. })
                if count == i64::MIN.into() =>
            {
                Slot::MISSING
            }
            (Value::Whole(count), Meaning::Months { months, offset }) => {
                let month = count * i128::from(months) + i128::from(offset);
                let year =
                    Some(1970 + month.div_euclid(12)).filter(|year| (0..10_000).contains(year));
                self.date(
                    year.map(|year| format!("{year:04}-{:02}-01", month.rem_euclid(12) + 1)),
                    row,
                )
            }
            (Value::Whole(count), Meaning::Days { days, offset }) => {
                let day = count * i128::from(days) + i128::from(offset);
                self.date(
                    date::after_epoch(day * 86_400_000_000_000).map(date::spell),
                    row,
                )
            }
            (Value::Bytes(bytes), Meaning::Interval)
                if let ([months, days, milliseconds], []) = bytes.as_chunks() =>
            {
                let [months, days, milliseconds] =
                    [months, days, milliseconds].map(|part| f64::from(u32::from_le_bytes(*part)));
                // A month is 30 days, as DuckDB counts it.
                Slot::number((30.0 * months + days) * 86_400.0 + milliseconds / 1e3)
            }
            (Value::Bytes(bytes @ &[_, ..]), Meaning::Wide { is_signed }) if bytes.len() <= 16 => {
                self.text(&match is_signed {
                    true => BigInt::from_signed_bytes_le(bytes).to_string(),
                    false => BigUint::from_bytes_le(bytes).to_string(),
                })
            }
            (Value::Whole(ticks), Meaning::Moment { tick, is_utc }) => {
                let spell = |moment| {
                    if is_utc {
                        format!("{moment}Z")
                    } else {
                        date::spell(moment)
                    }
                };
                self.date(date::after_epoch(ticks * i128::from(tick)).map(spell), row)
            }
            (Value::Whole(ticks), Meaning::TimeOfDay { tick }) => self.date(
                date::after_epoch(ticks * i128::from(tick)).map(|moment| moment.time().to_string()),
                row,
            ),
            (Value::Whole(ticks), Meaning::Duration { tick }) => {
                // Whole seconds apart, so that the unit cannot change the rounding.
                let nanoseconds = ticks * i128::from(tick);
                Slot::number(
                    (nanoseconds / 1_000_000_000) as f64
                        + (nanoseconds % 1_000_000_000) as f64 / 1e9,
                )
            }
            (Value::Whole(whole), Meaning::Decimal { scale }) => {
                self.decimal(&whole.to_string(), scale)
            }
            (Value::Whole(whole), _) if self.verbatim => self.text(&whole.to_string()),
            (Value::Whole(whole), _) => self.frame.store_whole(whole, false),
            (Value::Bytes(&[low, high]), Meaning::Half) => self
                .frame
                .store_float(half::f16::from_le_bytes([low, high]).into()),
            (Value::Bytes(bytes @ &[_, ..]), Meaning::Decimal { scale }) if bytes.len() <= 256 => {
                self.decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale)
            }
            (Value::Bytes(bytes), Meaning::Uuid) => self.word(&hex(bytes, &[4, 6, 8, 10])),
            (Value::Bytes(bytes), _) => match str::from_utf8(bytes) {
                Ok(text) => self.text(text.trim()),
                Err(_) => self.word(&hex(bytes, &[])),
            },
        }
    }

    fn text(&mut self, text: &str) -> Slot {
        self.frame
            .store(self.syntax.string(text), text, self.verbatim)
    }

    fn word(&mut self, text: &str) -> Slot {
        self.frame.store(Cell::Text(text), text, true)
    }

    fn date(&mut self, spelled: Option<String>, row: usize) -> Slot {
        match spelled {
            Some(text) => self.text(&text),
            None => self.frame.store_fault(row, self.col, |place| {
                place.invalid(
                    "the date is out of range",
                    "correct the value, or make it null",
                )
            }),
        }
    }

    /// Through text, so that it rounds as the same number in a CSV file does.
    fn decimal(&mut self, unscaled: &str, scale: i32) -> Slot {
        if scale == 0 {
            return self.text(unscaled);
        }
        let number: f64 = format!("{unscaled}e{}", -i64::from(scale))
            .parse()
            .unwrap_or(f64::NAN);
        if !(self.verbatim && number.is_finite() && (0..1_000).contains(&scale)) {
            return self.frame.store_float(number);
        }
        let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
        let mut text = format!("{sign}{digits:0>width$}", width = scale as usize + 1);
        if scale > 0 {
            text.insert(text.len() - scale as usize, '.');
        }
        self.frame.store(Cell::Number(number), &text, true)
    }
}

/// Since 1970, from the nanoseconds of the day and its Julian number.
fn nanoseconds(time: &Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|at| time.data()[at]);
    let of_day = (u64::from(high) << 32 | u64::from(low)).cast_signed();
    (i128::from(day.cast_signed()) - 2_440_588) * 86_400_000_000_000 + i128::from(of_day)
}

/// With a dash before each of `dashes`.
fn hex(bytes: &[u8], dashes: &[usize]) -> String {
    let mut text = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        _ = write!(
            text,
            "{}{byte:02x}",
            if dashes.contains(&at) { "-" } else { "" }
        );
    }
    text
}
