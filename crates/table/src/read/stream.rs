//! From an input to its bytes, and from bytes to UTF-8.

use std::{
    io::{self, Cursor, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::chunks::Chunker;
use crate::{Error, Format, Input, Place, ReadOptions, Result, advice, advice::Setting};

const PEEKED: u64 = 6;

const NOT_A_TABLE: &str = "this is not a table that can be read: it is";

const GRIDDED_HELP: &str = "open it with xarray and give the fields to ferrelm.CrossSVD in Python, or write a field as a \
    table with a row for each time and a column for each cell; docs/svd.md has an example";

/// The content of an input, decompressed.
pub(super) struct Stream {
    bytes: Box<dyn Read + Send>,
    start: Vec<u8>,
    #[cfg_attr(not(any(feature = "npy", feature = "parquet")), expect(dead_code))]
    compressed: bool,
    /// Bytes taken from the input so far.
    pub(super) consumed: Arc<AtomicU64>,
}

struct Counting(Box<dyn Read + Send>, Arc<AtomicU64>);

impl Read for Counting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.fetch_add(len as u64, Ordering::Relaxed);
        Ok(len)
    }
}

fn peek(mut bytes: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Box<dyn Read + Send>)> {
    let mut start = Vec::new();
    (&mut bytes).take(PEEKED).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

impl Stream {
    pub(super) fn open(input: &Input) -> Result<Self> {
        let open = || {
            let consumed = Arc::new(AtomicU64::new(0));
            let (mut start, mut bytes) = peek(Counting(input.open()?, consumed.clone()))?;
            let compressed = start.starts_with(b"\x1f\x8b");
            if compressed {
                (start, bytes) = peek(MultiGzDecoder::new(bytes))?;
            }
            Ok(Self {
                bytes,
                start,
                compressed,
                consumed,
            })
        };
        open().map_err(|error| input.place().io(error))
    }

    /// The binary format that the first bytes announce. One that is not read is an error.
    pub(super) fn binary_format(&self, place: &Place) -> Result<Option<Format>> {
        let (what, help) = match self.start.as_slice() {
            b"\x93NUMPY" => return Ok(Some(Format::Npy)),
            [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok(Some(Format::Parquet)),
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Ok(Some(Format::Excel));
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [0xfd, b'7', b'z', b'X', b'Z', ..]
            | [b'B', b'Z', b'h', _, b'1', b'A'] => (
                "compressed with something other than gzip",
                "decompress it into a pipe, and read - instead",
            ),
            [b'C', b'D', b'F', 1 | 2 | 5, ..] => ("a NetCDF file", GRIDDED_HELP),
            b"\x89HDF\r\n" => ("a NetCDF-4 or HDF5 file", GRIDDED_HELP),
            [b'G', b'R', b'I', b'B', 0..9 | 0xff, _] => ("a GRIB file", GRIDDED_HELP),
            b"\x89FERRE" => (
                "a ferrelm model",
                "give the model first and the table second",
            ),
            [_, 0, _, 0, _, 0] | [0, _, 0, _, 0, _] => {
                let [little, big] =
                    ["utf-16le", "utf-16be"].map(|label| Setting::Encoding.to(label));
                return Err(place.invalid(
                    format!("{NOT_A_TABLE} binary, or UTF-16 with no byte-order mark"),
                    advice!["for UTF-16, pass {} or {}", little, big],
                ));
            }
            _ => return Ok(None),
        };
        Err(place.invalid(format!("{NOT_A_TABLE} {what}"), help))
    }

    /// The content as a file, for formats that seek.
    #[cfg(any(feature = "npy", feature = "parquet"))]
    pub(super) fn into_file(self, input: &Input) -> Result<std::fs::File> {
        let file = || match if self.compressed { None } else { input.file()? } {
            Some(file) => Ok(file),
            None => crate::input::spool(self.bytes),
        };
        file().map_err(|error| input.place().io(error))
    }

    #[cfg(feature = "excel")]
    pub(super) fn into_bytes(mut self, input: &Input) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.bytes
            .read_to_end(&mut bytes)
            .map_err(|error| input.place().io(error))?;
        Ok(bytes)
    }

    /// The content as text, from the first line that `options` do not skip.
    pub(super) fn into_text(self, input: &Input, options: &ReadOptions) -> Result<Chunker> {
        let encoding = options.encoding.as_deref().map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .or_else(|| {
                    Encoding::for_label_no_replacement(label.replace(['-', '_'], "").as_bytes())
                })
                .ok_or_else(|| {
                    Error::Options(format!(
                        "{label:?} is not a known encoding; try windows-1252, shift_jis or utf-16le"
                    ))
                })
        });
        // UTF-8 goes through untouched, so that a bad byte is reported and not replaced.
        let encoding = encoding
            .transpose()?
            .filter(|&encoding| encoding != encoding_rs::UTF_8);
        let has_mark = Encoding::for_bom(&self.start).is_some();
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|_| !has_mark))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.bytes);
        let mut chunker = Chunker::new(Box::new(decoded), input.place(), input.size().is_none());
        for _ in 0..options.skip_lines {
            if chunker.next(None, 1)?.is_none() {
                break;
            }
        }
        Ok(chunker)
    }
}
