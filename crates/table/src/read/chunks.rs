//! Cuts a stream of text into pieces of whole records, which can then be parsed in parallel.

use std::io::{self, Read};

use memchr::{memchr, memchr2_iter, memrchr2};

use super::fields::Dialect;
use super::fields::count_lines;
use crate::{Error, Place, Result, advice, advice::Setting, limits};

/// Small enough that a chunk and its cells stay in a core's cache.
const CHUNK_BYTES: usize = 256 << 10;

pub(super) const LIVE_LINES: usize = 4;

pub(super) struct Chunk {
    bytes: Vec<u8>,
    pub(super) first_line: u64,
    pub(super) n_lines: usize,
}

impl Chunk {
    pub(super) fn text(&self, place: &Place) -> Result<&str> {
        utf8(&self.bytes, self.first_line, place)
    }

    /// Cuts off everything from the first line that is not UTF-8.
    pub(super) fn keep_valid_lines(&mut self) {
        if let Err(error) = str::from_utf8(&self.bytes) {
            let valid = &self.bytes[..error.valid_up_to()];
            self.bytes
                .truncate(memrchr2(b'\n', b'\r', valid).map_or(0, |at| at + 1));
        }
    }
}

fn utf8<'a>(bytes: &'a [u8], first_line: u64, place: &Place) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = first_line + count_lines(&bytes[..error.valid_up_to()]) as u64;
        place.at_line(line).invalid(
            "the text is not UTF-8",
            advice!["name its encoding, as in {}", Setting::Encoding.to("windows-1252"); "save it as UTF-8"],
        )
    })
}

/// The offset after each line end.
fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| !bytes[at..].starts_with(b"\r\n"))
        .map(|at| at + 1)
}

pub(super) struct Chunker {
    stream: Box<dyn Read + Send>,
    pub(super) place: Place,
    /// Bytes that are read; those before `start` are already handed out.
    buffer: Vec<u8>,
    start: usize,
    ended: bool,
    /// Why no more can be read. It is reported once the whole records before it are handed out.
    failure: Option<Error>,
    /// Whether the last byte handed out was a CR, whose LF may be yet to come.
    after_return: bool,
    pub(super) line: u64,
    /// A pipe may never end, so rows are handed out as soon as they arrive.
    pub(super) live: bool,
    /// The lines of a pipe that make a sample.
    pub(super) live_lines: usize,
}

impl Chunker {
    pub(super) fn new(stream: Box<dyn Read + Send>, place: Place, live: bool) -> Self {
        Self {
            stream,
            place,
            buffer: Vec::new(),
            start: 0,
            ended: false,
            failure: None,
            after_return: false,
            line: 1,
            live,
            live_lines: LIVE_LINES,
        }
    }

    fn pending(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    fn read_more(&mut self) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.buffer.drain(..self.start);
        self.start = 0;
        let held = self.buffer.len();
        // Doubling keeps the search for the end of a very long line linear.
        // Holding no more than the longest line and its end makes the limit exact.
        let wanted = CHUNK_BYTES.max(held).min(limits::LINE_BYTES + 1 - held);
        let read = if self.live && held < CHUNK_BYTES {
            self.buffer.resize(held + (64 << 10), 0);
            let read = loop {
                match self.stream.read(&mut self.buffer[held..]) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    other => break other,
                }
            };
            self.buffer.truncate(held + *read.as_ref().unwrap_or(&0));
            read
        } else {
            self.buffer.reserve(wanted);
            (&mut self.stream)
                .take(wanted as u64)
                .read_to_end(&mut self.buffer)
        };
        match read {
            Ok(len) => self.ended = len == 0,
            Err(error) => self.failure = Some(self.place.io(error)),
        }
        if self.after_return && !self.buffer.is_empty() {
            self.start = usize::from(self.buffer[0] == b'\n');
            self.after_return = false;
        }
        Ok(())
    }

    fn too_long(&self) -> Error {
        self.place.at_line(self.line).limit(
            format!(
                "the line is longer than the limit of {} MB",
                limits::LINE_BYTES >> 20
            ),
            "look for a quote that is never closed, and check that the file is a table",
        )
    }

    /// The first whole lines, which stay to be read: enough to tell the layout from.
    pub(super) fn sample(&mut self) -> Result<&str> {
        loop {
            let bytes = self.pending();
            let lines = bytes
                .split(|b| matches!(b, b'\n' | b'\r'))
                .rev()
                .skip(1)
                .filter(|line| !line.is_empty())
                .take(50)
                .count();
            let enough = (self.live && lines >= self.live_lines)
                || (lines >= 50 && bytes.len() >= CHUNK_BYTES / 2)
                || (lines >= 3 && bytes.len() >= 8 << 20);
            if self.ended || enough || (lines > 0 && bytes.len() > limits::LINE_BYTES) {
                break;
            }
            if bytes.len() > limits::LINE_BYTES {
                return Err(self.too_long());
            }
            self.read_more()?;
        }
        let bytes = self.pending();
        let end = if self.ended {
            bytes.len()
        } else {
            memrchr2(b'\n', b'\r', bytes).map_or(0, |at| at + 1)
        };
        utf8(&bytes[..end], self.line, &self.place)
    }

    /// Passes over the first `len` bytes of the sample, and returns the number of lines in them.
    pub(super) fn skip(&mut self, len: usize) -> usize {
        let lines = count_lines(&self.pending()[..len]);
        self.line += lines as u64;
        self.start += len;
        self.after_return =
            len > 0 && self.start == self.buffer.len() && self.buffer.ends_with(b"\r");
        lines
    }

    /// The next whole records. Quotes may hold line ends if there is a `dialect`; if there is none,
    /// there are at most `max_lines`.
    pub(super) fn next(
        &mut self,
        dialect: Option<Dialect>,
        max_lines: usize,
    ) -> Result<Option<Chunk>> {
        loop {
            let bytes = self.pending();
            let all = Some(bytes.len()).filter(|&len| self.ended && len > 0);
            let end = match dialect {
                Some(dialect) => all.or_else(|| last_record_end(bytes, dialect)),
                None => line_ends(bytes).take(max_lines).last().or(all),
            };
            if let Some(end) = end {
                let (bytes, first_line) = (bytes[..end].to_vec(), self.line);
                return Ok(Some(Chunk {
                    bytes,
                    first_line,
                    n_lines: self.skip(end) + 1,
                }));
            }
            if self.ended {
                return Ok(None);
            }
            if bytes.len() > limits::LINE_BYTES {
                return Err(self.too_long());
            }
            self.read_more()?;
        }
    }

    /// Everything that is not yet handed out.
    pub(super) fn into_stream(mut self) -> impl Read {
        io::Cursor::new(self.buffer.split_off(self.start)).chain(self.stream)
    }
}

/// The offset after the last line end that is outside quotes.
fn last_record_end(bytes: &[u8], dialect: Dialect) -> Option<usize> {
    let (mut end, mut outside_from, mut at) = (None, 0, 0);
    let last_in =
        |from: usize, to: usize| memrchr2(b'\n', b'\r', &bytes[from..to]).map(|i| from + i + 1);
    while let Some(quote) = memchr(b'"', &bytes[at..]).map(|i| at + i) {
        at = quote + 1;
        if dialect.starts_field(&bytes[..quote]) {
            end = last_in(outside_from, quote).or(end);
            match dialect.closing_quote(bytes, quote) {
                Some(closing) => (outside_from, at) = (closing + 1, closing + 1),
                None => return end,
            }
        }
    }
    last_in(outside_from, bytes.len()).or(end)
}
