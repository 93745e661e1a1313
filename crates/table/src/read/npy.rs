//! NumPy's `.npy`: a vector, a matrix, images (one a row), or a record array.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    sync::Arc,
};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use crate::{Frame, Header, Place, ReadOptions, Result, frame::Slot, number::Syntax};

const HELP: &str = "save an array of numbers or strings with numpy.save";

/// One value's type, and where it is in a row.
#[derive(Clone, Copy)]
struct Field {
    kind: TypeChar,
    size: usize,
    big_endian: bool,
    offset: usize,
}

pub(super) struct Npy {
    file: File,
    syntax: Syntax,
    fields: Vec<Field>,
    row_bytes: usize,
    data_start: u64,
    column_major: bool,
    n_rows: u64,
    next_row: u64,
}

impl Npy {
    pub(super) fn open(
        mut file: File,
        place: Place,
        options: &ReadOptions,
    ) -> Result<(Self, Header)> {
        let damaged = |cause: &dyn std::fmt::Display| {
            place.invalid(format!("this is not a whole .npy file: {cause}"), HELP)
        };
        let mut start = Vec::new();
        (&mut file)
            .take(1 << 20)
            .read_to_end(&mut start)
            .map_err(|error| place.io(error))?;
        let (dictionary, data_start) = dictionary(&start).map_err(|cause| damaged(&cause))?;
        // npyz reads every header as UTF-8, which only that of version 3 is.
        let len = (dictionary.len() as u32).to_le_bytes();
        let restated = [&b"\x93NUMPY\x03\0"[..], &len, dictionary.as_bytes()].concat();
        let npy = NpyHeader::from_reader(&restated[..]).map_err(|error| damaged(&error))?;
        let (&n_rows, inner) = npy
            .shape()
            .split_first()
            .ok_or_else(|| place.invalid("the array is a single value", HELP))?;
        let column_major = npy.order() == Order::Fortran && !inner.is_empty();

        let (mut names, types): (Vec<String>, Vec<TypeStr>) = match npy.dtype() {
            DType::Plain(kind) if !(column_major && inner.len() > 1) => {
                let n_cols = inner
                    .iter()
                    .fold(1_usize, |n, &len| n.saturating_mul(len as usize));
                Header::check_width(&place, n_cols)?;
                vec![(String::new(), kind); n_cols].into_iter().unzip()
            }
            DType::Record(fields) if inner.is_empty() => {
                let plain = fields.into_iter().map(|field| match field.dtype {
                    DType::Plain(kind) => Ok((field.name, kind)),
                    _ => Err(place
                        .in_column(&field.name)
                        .invalid("nested fields are not supported", HELP)),
                });
                plain.collect::<Result<_>>()?
            }
            _ => {
                return Err(place.invalid(
                    "the array's shape is not that of a table",
                    "reshape it to rows and columns",
                ));
            }
        };
        let (mut fields, mut row_bytes) = (Vec::new(), 0_usize);
        // An aligned record has nameless gaps between its fields.
        let is_gap = |kind: &TypeStr, name: &String| {
            kind.type_char() == TypeChar::RawData && name.is_empty() && inner.is_empty()
        };
        for (kind, name) in types.iter().zip(&names) {
            if is_gap(kind, name) {
                row_bytes = row_bytes.saturating_add(kind.num_bytes().unwrap_or(usize::MAX));
                continue;
            }
            let size = supported_size(kind).ok_or_else(|| {
                place.invalid(format!("values of type {kind} are not supported"), HELP)
            })?;
            fields.push(Field {
                kind: kind.type_char(),
                size,
                big_endian: kind.endianness() == Endianness::Big,
                offset: row_bytes,
            });
            row_bytes = row_bytes.saturating_add(size);
        }
        let held = file
            .metadata()
            .map_err(|error| place.io(error))?
            .len()
            .saturating_sub(data_start);
        if n_rows
            .max(1)
            .checked_mul(row_bytes as u64)
            .is_none_or(|needed| needed > held)
            && n_rows > 0
        {
            return Err(damaged(&format_args!(
                "it declares {n_rows} rows of {row_bytes} bytes, and holds {held} bytes"
            )));
        }
        let mut kinds = types.iter();
        names.retain(|name| kinds.next().is_some_and(|kind| !is_gap(kind, name)));
        let header = Header::new(place, names)?;
        Ok((
            Self {
                file,
                syntax: Syntax::given(options),
                fields,
                row_bytes,
                data_start,
                column_major,
                n_rows,
                next_row: 0,
            },
            header,
        ))
    }

    pub(super) fn progress(&self) -> (u64, Option<u64>) {
        (self.next_row, Some(self.n_rows))
    }

    pub(super) fn next(
        &mut self,
        header: &Arc<Header>,
        verbatim: &[bool],
    ) -> Result<Option<Frame>> {
        let rows = (self.n_rows - self.next_row)
            .min(((4 << 20) / self.row_bytes.max(8 * self.fields.len())).max(1) as u64)
            as usize;
        if rows == 0 {
            return Ok(None);
        }
        let bytes = self
            .read_rows(rows)
            .map_err(|error| header.place.io(error))?;
        let mut frame = Frame::empty(header.clone());
        frame.slots.reserve_exact(rows * self.fields.len());
        for row in 0..rows {
            self.next_row += 1;
            frame.lines.push(self.next_row);
            for (col, field) in self.fields.iter().enumerate() {
                let at = if self.column_major {
                    field.offset * rows + row * field.size
                } else {
                    row * self.row_bytes + field.offset
                };
                let slot = field.store(
                    &bytes[at..at + field.size],
                    &self.syntax,
                    &mut frame,
                    row,
                    col,
                    verbatim[col],
                );
                frame.slots.push(slot);
            }
        }
        Ok(Some(frame))
    }

    /// The next `rows` rows, in the file's own order.
    fn read_rows(&mut self, rows: usize) -> std::io::Result<Vec<u8>> {
        let mut bytes = vec![0; rows * self.row_bytes];
        let run = if self.column_major {
            self.fields[0].size
        } else {
            self.row_bytes
        };
        for (index, piece) in bytes.chunks_mut(rows * run).enumerate() {
            self.file.seek(SeekFrom::Start(
                self.data_start + (index as u64 * self.n_rows + self.next_row) * run as u64,
            ))?;
            self.file.read_exact(piece)?;
        }
        Ok(bytes)
    }
}

/// The text of the header, and where the data starts.
///
/// npyz trusts the header: it allocates the length declared, multiplies the shape unchecked, and
/// takes time exponential in the depth of brackets.
fn dictionary(start: &[u8]) -> Result<(String, u64), &'static str> {
    let (len, rest) = match start.get(6..) {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err("its header is cut short"),
    };
    let bytes = rest
        .get(..len as usize)
        .ok_or("its header is cut short or too long")?;
    let text = match start[6] {
        1 | 2 => encoding_rs::mem::decode_latin1(bytes),
        3 => String::from_utf8_lossy(bytes),
        _ => return Err("its version is not known"),
    };
    let mut depth = 0_u32;
    for c in text.chars() {
        depth = (depth + u32::from("([{".contains(c))).saturating_sub(")]}".contains(c).into());
        if depth > 6 {
            return Err("its header is nested too deeply");
        }
    }
    let shape = text
        .rsplit("shape")
        .next()
        .unwrap_or("")
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty());
    let size = shape
        .map(|part| part.parse::<u64>().ok())
        .try_fold(1_u64, |size, len| size.checked_mul(len?.max(1)));
    size.ok_or("its shape is too large")?;
    Ok((
        text.trim().into(),
        (start.len() - rest.len() + bytes.len()) as u64,
    ))
}

fn supported_size(kind: &TypeStr) -> Option<usize> {
    let size = kind.num_bytes().filter(|&size| size > 0)?;
    match kind.type_char() {
        TypeChar::Bool | TypeChar::Int | TypeChar::Uint if size <= 8 => Some(size),
        TypeChar::Float if [2, 4, 8].contains(&size) => Some(size),
        TypeChar::UnicodeStr | TypeChar::ByteStr => Some(size),
        _ => None,
    }
}

impl Field {
    #[inline]
    fn bits(&self, bytes: &[u8]) -> u64 {
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        match (self.big_endian, <[u8; 8]>::try_from(bytes)) {
            (false, Ok(word)) => u64::from_le_bytes(word),
            (false, Err(_)) => bytes.iter().rev().fold(0, shift_in),
            (true, _) => bytes.iter().fold(0, shift_in),
        }
    }

    #[inline]
    fn store(
        &self,
        bytes: &[u8],
        syntax: &Syntax,
        frame: &mut Frame,
        row: usize,
        col: usize,
        verbatim: bool,
    ) -> Slot {
        let whole = match (self.kind, self.size) {
            (TypeChar::Float, 8) => {
                return frame.store_float(f64::from_bits(self.bits(bytes)));
            }
            (TypeChar::Float, 4) => {
                return frame.store_float(f32::from_bits(self.bits(bytes) as u32).into());
            }
            (TypeChar::Float, _) => {
                return frame.store_float(half::f16::from_bits(self.bits(bytes) as u16).into());
            }
            (TypeChar::Int, size) => {
                i128::from((self.bits(bytes) << (64 - 8 * size)) as i64 >> (64 - 8 * size))
            }
            (TypeChar::Uint | TypeChar::Bool, _) => self.bits(bytes).into(),
            (kind, _) => {
                let text: String = match kind {
                    TypeChar::ByteStr => match str::from_utf8(bytes) {
                        Ok(text) => text.into(),
                        Err(_) => {
                            return frame.store_fault(row, col, |place| {
                                place.invalid(
                                    "the bytes are not UTF-8",
                                    "decode them before saving, with numpy.char.decode",
                                )
                            });
                        }
                    },
                    _ => bytes
                        .chunks(4)
                        .map(|unit| char::from_u32(self.bits(unit) as u32).unwrap_or('\u{fffd}'))
                        .collect(),
                };
                let text = text.trim_end_matches('\0').trim();
                return frame.store(syntax.cell(text), text, verbatim);
            }
        };
        frame.store_whole(whole, verbatim)
    }
}
