//! From an input to its bytes, and from bytes to UTF-8.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs::Encoding;
use flate2::bufread::GzDecoder;

use super::chunks::Chunker;
use super::decode::{Detected, Detecting, decoded};
use crate::{Error, Format, Input, Place, ReadOptions, Result};

const PEEKED: u64 = 6;

pub(super) const NOT_A_TABLE: &str = "this is not a table that can be read: it is";

const GRIDDED_HELP: &str = "open it with xarray and give the fields to ferrelm.CrossSVD in Python, or write a field as a \
    table with a row for each time and a column for each cell; docs/mca.md has an example";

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

/// The members of a gzip file, one after another. Zeros may pad them, as gzip itself allows.
struct Members<R>(Option<GzDecoder<BufReader<R>>>);

impl<R: Read> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let len = member.read(buffer)?;
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            let rest = member.get_mut();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            let has_more = !rest.buffer().is_empty();
            let ended = self.0.take().filter(|_| has_more);
            self.0 = ended.map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// A pipe's first line may be all that it has for now, and no format's mark has a line end within it.
fn peek(bytes: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Box<dyn Read + Send>)> {
    let (mut start, mut bytes) = (Vec::new(), BufReader::new(bytes));
    (&mut bytes).take(PEEKED).read_until(b'\n', &mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

impl Stream {
    pub(super) fn open(input: &Input) -> Result<Self> {
        let open = || {
            let consumed = Arc::new(AtomicU64::new(0));
            let (mut start, mut bytes) = peek(Counting(input.open()?, consumed.clone()))?;
            let compressed = start.starts_with(b"\x1f\x8b");
            if compressed {
                (start, bytes) = peek(Members(Some(GzDecoder::new(BufReader::new(bytes)))))?;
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
            b"ARROW1" | [b'F', b'E', b'A', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
                ("a Feather or Arrow file", "write it as Parquet")
            }
            b"SQLite" => (
                "a SQLite database",
                "export a table as CSV, as sqlite3 -header -csv does",
            ),
            [0x80, 2..=5, ..] => ("a Python pickle", "write it as Parquet"),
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
    pub(super) fn into_text(
        self,
        input: &Input,
        options: &ReadOptions,
    ) -> Result<(Chunker, Detected)> {
        let named = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::Options(format!(
                    "{label:?} is not a known encoding; try windows-1252, shift_jis or utf-16le"
                ))
            })
        };
        let (text, detected): (Box<dyn Read + Send>, _) = match &options.encoding {
            // The decoder would wait for three bytes to tell that there is no byte-order mark.
            Some(label) if named(label)? == encoding_rs::UTF_8 && self.start.is_ascii() => {
                (self.bytes, Detected::default())
            }
            Some(label) => (decoded(self.bytes, named(label)?), Detected::default()),
            None => {
                // A few new rows tell less about their encoding than the training file did.
                let usual = options
                    .usual
                    .as_ref()
                    .and_then(|usual| named(usual.encoding()?).ok());
                let legacy = usual.filter(|&usual| usual.output_encoding() != encoding_rs::UTF_8);
                let text = Detecting::new(self.bytes, legacy);
                let detected = text.detected.clone();
                (Box::new(text), detected)
            }
        };
        let mut chunker = Chunker::new(text, input.place(), input.size().is_none());
        for _ in 0..options.skip_lines {
            if chunker.next(None, 1)?.is_none() {
                break;
            }
        }
        Ok((chunker, detected))
    }
}
