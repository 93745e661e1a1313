//! Apache Parquet with flat columns.

use std::{
    fs::File,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};

use crate::{Frame, Header, Place, ReadOptions, Result, date, frame::Slot, number::Syntax};

pub(super) struct Parquet {
    file: SerializedFileReader<File>,
    syntax: Syntax,
    meanings: Vec<Meaning>,
    columns: Vec<ColumnReader>,
    next_group: usize,
    left_in_group: usize,
    rows_read: u64,
}

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Half,
    Decimal {
        scale: i32,
    },
    /// A time since 1970, of which `units` make `microseconds`.
    Time {
        microseconds: i128,
        units: i128,
    },
}

enum Value<'a> {
    Float(f64),
    Whole(i128),
    Text(&'a [u8]),
}

/// Runs a call into the parquet crate, which panics on some damaged files.
fn guarded<T>(place: &Place, call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is damaged".into(),
    };
    Err(place.invalid(
        format!("the Parquet file cannot be read: {cause}"),
        "write it again, compressed with snappy, gzip, zstd or lz4",
    ))
}

impl Parquet {
    pub(super) fn open(file: File, place: Place, options: &ReadOptions) -> Result<(Self, Header)> {
        let file = guarded(&place, || SerializedFileReader::new(file))?;
        let columns = file.metadata().file_metadata().schema_descr().columns();
        if let Some(nested) = columns.iter().find(|column| column.max_rep_level() > 0) {
            let name = nested.path().parts().first().map_or("", String::as_str);
            return Err(place.in_column(name).invalid(
                "it holds lists",
                "spread each list over columns of its own, or drop the column",
            ));
        }
        let header = Header::new(
            place,
            columns
                .iter()
                .map(|column| column.path().string())
                .collect(),
        )?;
        let meanings = columns.iter().map(|column| meaning(column)).collect();
        Ok((
            Self {
                file,
                syntax: Syntax::given(options),
                meanings,
                columns: Vec::new(),
                next_group: 0,
                left_in_group: 0,
                rows_read: 0,
            },
            header,
        ))
    }

    pub(super) fn progress(&self) -> (u64, Option<u64>) {
        (
            self.rows_read,
            self.file
                .metadata()
                .file_metadata()
                .num_rows()
                .try_into()
                .ok(),
        )
    }

    pub(super) fn next(
        &mut self,
        header: &Arc<Header>,
        verbatim: &[bool],
    ) -> Result<Option<Frame>> {
        while self.left_in_group == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            (self.columns, self.left_in_group) = guarded(&header.place, || {
                let group = self.file.get_row_group(self.next_group)?;
                let columns = (0..header.n_cols()).map(|col| group.get_column_reader(col));
                Ok((
                    columns.collect::<Result<_, _>>()?,
                    group.metadata().num_rows().try_into()?,
                ))
            })?;
            self.next_group += 1;
        }
        let rows = self
            .left_in_group
            .min(((1 << 17) / header.n_cols()).max(16));
        let mut frame = Frame::empty(header.clone());
        frame
            .lines
            .extend((1..=rows as u64).map(|row| self.rows_read + row));
        frame.slots.resize(rows * header.n_cols(), Slot::MISSING);
        let schema = self.file.metadata().file_metadata().schema_descr();
        for (col, (reader, &meaning)) in self.columns.iter_mut().zip(&self.meanings).enumerate() {
            let mut out = Filler {
                frame: &mut frame,
                syntax: &self.syntax,
                col,
                meaning,
                present: schema.column(col).max_def_level(),
                verbatim: verbatim[col],
            };
            let unsigned = matches!(meaning, Meaning::Unsigned);
            match reader {
                ColumnReader::BoolColumnReader(r) => {
                    out.fill(r, |&v| Value::Text(if v { b"true" } else { b"false" }))
                }
                ColumnReader::Int32ColumnReader(r) => out.fill(r, |&v| {
                    Value::Whole(if unsigned {
                        (v as u32).into()
                    } else {
                        v.into()
                    })
                }),
                ColumnReader::Int64ColumnReader(r) => out.fill(r, |&v| {
                    Value::Whole(if unsigned {
                        (v as u64).into()
                    } else {
                        v.into()
                    })
                }),
                ColumnReader::Int96ColumnReader(r) => {
                    out.fill(r, |v| Value::Whole(v.to_micros().into()))
                }
                ColumnReader::FloatColumnReader(r) => out.fill(r, |&v| Value::Float(v.into())),
                ColumnReader::DoubleColumnReader(r) => out.fill(r, |&v| Value::Float(v)),
                ColumnReader::ByteArrayColumnReader(r) => {
                    out.fill(r, |v| from_bytes(v.data(), meaning))
                }
                ColumnReader::FixedLenByteArrayColumnReader(r) => {
                    out.fill(r, |v| from_bytes(v.data(), meaning))
                }
            }?;
        }
        self.left_in_group -= rows;
        self.rows_read += rows as u64;
        Ok(Some(frame))
    }
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    let time = |microseconds, units| Meaning::Time {
        microseconds,
        units,
    };
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::DECIMAL, _) => Meaning::Decimal {
            scale: column.type_scale(),
        },
        (ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Meaning::Unsigned,
        (ConvertedType::DATE, _) => time(86_400_000_000, 1),
        (ConvertedType::TIMESTAMP_MILLIS, _) => time(1000, 1),
        (ConvertedType::TIMESTAMP_MICROS, _) => time(1, 1),
        (_, Some(LogicalType::Timestamp(stamp))) => match stamp.unit {
            TimeUnit::MILLIS => time(1000, 1),
            TimeUnit::MICROS => time(1, 1),
            TimeUnit::NANOS => time(1, 1000),
        },
        (_, Some(LogicalType::Float16)) => Meaning::Half,
        _ if column.physical_type() == parquet::basic::Type::INT96 => time(1, 1),
        _ => Meaning::Plain,
    }
}

fn from_bytes(bytes: &[u8], meaning: Meaning) -> Value<'_> {
    match (meaning, bytes) {
        (Meaning::Half, &[low, high]) => {
            Value::Float(super::half_float(u16::from_le_bytes([low, high])))
        }
        // Big-endian two's complement.
        (Meaning::Decimal { .. }, [first, rest @ ..]) => {
            Value::Whole(rest.iter().fold(i128::from(*first as i8), |n, &byte| {
                n << 8 | i128::from(byte)
            }))
        }
        _ => Value::Text(bytes),
    }
}

/// Puts one column's values into a frame.
struct Filler<'a> {
    frame: &'a mut Frame,
    syntax: &'a Syntax,
    col: usize,
    meaning: Meaning,
    /// The definition level of a value that is not null.
    present: i16,
    verbatim: bool,
}

impl Filler<'_> {
    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> Value<'_>,
    ) -> Result<()> {
        let (rows, n_cols) = (self.frame.n_rows(), self.frame.n_cols());
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        guarded(&self.frame.header().place, || {
            match reader.read_records(rows, Some(&mut levels), None, &mut values)? {
                (read, ..) if read == rows => Ok(()),
                _ => Err(ParquetError::EOF(
                    "a column is shorter than its row group".into(),
                )),
            }
        })?;
        let present = self.present;
        let filled = (0..rows).filter(|&row| present == 0 || levels.get(row) == Some(&present));
        for (row, value) in filled.zip(&values) {
            self.frame.slots[row * n_cols + self.col] = self.slot(convert(value), row)?;
        }
        Ok(())
    }

    #[inline]
    fn slot(&mut self, value: Value<'_>, row: usize) -> Result<Slot> {
        let text = match (value, self.meaning) {
            (Value::Float(number), _) => return self.frame.checked(number, row, self.col),
            (
                Value::Whole(whole),
                Meaning::Time {
                    microseconds,
                    units,
                },
            ) => {
                let spelled = i64::try_from(whole * microseconds / units)
                    .ok()
                    .and_then(date::spell);
                spelled
                    .ok_or_else(|| {
                        self.frame.place(row, self.col).invalid(
                            "the date is out of range",
                            "correct the value, or make it null",
                        )
                    })?
                    .into()
            }
            (Value::Whole(whole), Meaning::Decimal { scale }) => {
                // Through text, so that it rounds as the same number in a CSV file does.
                let number = format!("{whole}e{}", -i64::from(scale))
                    .parse()
                    .unwrap_or(f64::NAN);
                return self.frame.checked(number, row, self.col);
            }
            (Value::Whole(whole), _) if self.verbatim => whole.to_string().into(),
            (Value::Whole(whole), _) => return Ok(Slot::number(whole as f64)),
            (Value::Text(bytes), _) => String::from_utf8_lossy(bytes),
        };
        let text = text.trim();
        Ok(self
            .frame
            .store(self.syntax.cell(text), text, self.verbatim))
    }
}
