//! Drives the text formats: chunks are cut in order, parsed in parallel, and handed out in order.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use linalg_core::parallel::{self, Parallel};

use super::delimited::Parsed;
use super::{
    arff::{Arff, is_arff},
    chunks::{Chunk, Chunker, LIVE_LINES},
    decode::Detected,
    delimited::Delimited,
    jsonl::{Jsonl, is_jsonl},
    libsvm::{Libsvm, is_libsvm},
    stream::{NOT_A_TABLE, Stream},
};
use crate::{
    Error, Format, Frame, Header, Input, Layout, Note, ReadOptions, Result, advice,
    advice::Setting, options::Need, text::folded,
};

/// Chunks parsed at once.
const GROUP: usize = 16;

/// Cells in a frame of a sparse format, where a short line can be a very long row.
const SPARSE_CELLS: usize = 1 << 16;

enum Parser {
    Delimited(Delimited),
    Arff(Arff),
    Libsvm(Libsvm),
    Jsonl(Jsonl),
}

pub(super) struct TextRows {
    chunker: Chunker,
    parser: Parser,
    /// Cut while the group before was being parsed.
    ahead: Vec<Result<Chunk>>,
    ready: VecDeque<Parsed>,
    consumed: Arc<AtomicU64>,
    size: Option<u64>,
    /// The lines of empty rows, which keep their place only if a row with values follows.
    held_empty: VecDeque<Range<u64>>,
    n_short_empty: usize,
    /// Faults of cells that were found before the rows were.
    faults: Vec<(usize, Error)>,
    detected: Detected,
}

impl TextRows {
    pub(super) fn open(
        stream: Stream,
        input: &Input,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Result<(Self, Header, Layout)> {
        let (mut consumed, mut size) = (stream.consumed.clone(), input.size());
        let (mut chunker, detected) = stream.into_text(input, options)?;
        chunker.live_lines = 1;
        chunker.live_lines = lines_to_await(chunker.sample()?, options);
        let sample = chunker.sample()?;
        refuse_binary(sample, &input.place())?;
        let format = match options.format {
            Some(format) => format,
            None if is_jsonl(sample) => Format::Jsonl,
            None if is_arff(sample) => Format::Arff,
            None if options.delimiter.is_none() && is_libsvm(sample) => Format::Libsvm,
            None if is_markup(sample) => {
                return Err(input.place().invalid(
                    "this looks like JSON, HTML or XML, and not a table",
                    advice!["export it as CSV or as JSON Lines"; "pass {} if it is one", Setting::Format.to("csv")],
                ));
            }
            None => Format::Csv,
        };
        let (parser, header, layout) = match format {
            Format::Arff => {
                let (arff, header) = Arff::open(&mut chunker, options)?;
                (
                    Parser::Arff(arff),
                    header,
                    Layout::new(format, true, options),
                )
            }
            Format::Libsvm | Format::Jsonl if size.is_none() => {
                let copy = input.spooled(chunker.into_stream())?;
                let options = ReadOptions {
                    encoding: Some("utf-8".into()),
                    skip_lines: 0,
                    ..options.clone().format(format)
                };
                return Self::open(Stream::open(&copy)?, &copy, &options, notes);
            }
            Format::Libsvm | Format::Jsonl => {
                let (parser, header) = if format == Format::Jsonl {
                    Jsonl::scan(chunker, options).map(|it| (Parser::Jsonl(it.0), it.1))
                } else {
                    Libsvm::scan(chunker, options, notes).map(|it| (Parser::Libsvm(it.0), it.1))
                }?;
                let stream = Stream::open(input)?;
                (consumed, size) = (stream.consumed.clone(), input.size());
                (chunker, _) = stream.into_text(input, options)?;
                let layout = Layout::new(format, format == Format::Jsonl, options);
                (parser, header, layout)
            }
            _ => {
                let (delimited, header, layout) =
                    Delimited::open(&mut chunker, options, true, notes)?;
                (Parser::Delimited(delimited), header, layout)
            }
        };
        let rows = Self::new(chunker, parser, consumed, size);
        Ok((Self { detected, ..rows }, header, layout))
    }

    /// The rows of a sheet, read as those of the CSV file that it would be exported as.
    #[cfg(feature = "excel")]
    pub(super) fn of_sheet(
        sheet: super::workbook::Export,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Result<(Self, Header, Layout)> {
        let mut chunker = sheet.text;
        let as_written = ReadOptions {
            decimal: sheet.decimal,
            ..options.clone().delimiter(',')
        };
        let (delimited, header, found) = Delimited::open(&mut chunker, &as_written, false, notes)?;
        let layout = Layout {
            has_units: found.has_units,
            ..Layout::new(Format::Excel, found.header, options)
        };
        let faults = super::workbook::formula_faults(&sheet.uncalculated, chunker.line, &header);
        let rows = Self::new(chunker, Parser::Delimited(delimited), Arc::default(), None);
        Ok((Self { faults, ..rows }, header, layout))
    }

    fn new(chunker: Chunker, parser: Parser, consumed: Arc<AtomicU64>, size: Option<u64>) -> Self {
        Self {
            chunker,
            parser,
            ahead: Vec::new(),
            ready: VecDeque::new(),
            consumed,
            size,
            held_empty: VecDeque::new(),
            n_short_empty: 0,
            faults: Vec::new(),
            detected: Detected::default(),
        }
    }

    pub(super) fn notes(&self, header: &Header) -> impl Iterator<Item = Note> {
        // Blank lines at the end of one column are nothing to speak of.
        let held = self.held_empty.iter().filter(|_| header.n_cols() > 1);
        let count = self.n_short_empty
            + held
                .map(|lines| (lines.end - lines.start) as usize)
                .sum::<usize>();
        (count > 0)
            .then_some(Note::EmptyRows { count })
            .into_iter()
            .chain(
                self.legacy_encoding()
                    .map(|name| Note::Encoding { name: name.into() }),
            )
    }

    /// The encoding that was detected, unless it is one of Unicode's.
    pub(super) fn legacy_encoding(&self) -> Option<&'static str> {
        let found = self.detected.get()?.output_encoding();
        (found != encoding_rs::UTF_8).then(|| found.name())
    }

    /// The next rows of the chunks that are parsed.
    fn next_ready(&mut self, header: &Arc<Header>) -> Result<Option<Frame>> {
        while let Some(parsed) = self.ready.front_mut() {
            if parsed.frame.n_rows() > 0 {
                let mut frame = Frame::empty(header.clone());
                while let Some(lines) = self
                    .held_empty
                    .front_mut()
                    .filter(|_| frame.slots.len() < SPARSE_CELLS)
                {
                    match lines.next() {
                        Some(line) => frame.push_empty_row(line),
                        None => _ = self.held_empty.pop_front(),
                    }
                }
                if frame.n_rows() == 0 {
                    std::mem::swap(&mut frame, &mut parsed.frame);
                }
                return Ok(Some(frame));
            }
            for line in parsed.last_empty.drain(..) {
                match self.held_empty.back_mut() {
                    Some(lines) if lines.end == line => lines.end += 1,
                    _ => self.held_empty.push_back(line..line + 1),
                }
            }
            self.n_short_empty += parsed.n_short_empty;

            if let Some(fault) = self.ready.pop_front().and_then(|parsed| parsed.fault) {
                return Err(fault);
            }
        }
        Ok(None)
    }

    pub(super) fn progress(&self) -> (u64, Option<u64>) {
        (self.consumed.load(Ordering::Relaxed), self.size)
    }

    pub(super) fn next(
        &mut self,
        header: &Arc<Header>,
        verbatim: &[bool],
    ) -> Result<Option<Frame>> {
        loop {
            if let Some(mut frame) = self.next_ready(header)? {
                frame.faults.extend_from_slice(&self.faults);
                return Ok(Some(frame));
            }
            let Self {
                chunker,
                parser,
                ahead,
                ..
            } = self;
            let parse = |chunk: Result<Chunk>| parser.parse(chunk, header, verbatim);
            if chunker.live {
                match parser.cut(chunker, header) {
                    Some(chunk) => self.ready.push_back(parse(chunk)),
                    None => return Ok(None),
                }
                continue;
            }
            // Very wide rows make large chunks, so fewer of them are held.
            let group = (GROUP * SPARSE_CELLS / parser.row_cells(header)).clamp(2, GROUP);
            let mut cut = || {
                let mut failed = false;
                let chunks = std::iter::from_fn(|| {
                    if failed {
                        None
                    } else {
                        parser
                            .cut(chunker, header)
                            .inspect(|chunk| failed = chunk.is_err())
                    }
                });
                chunks.take(group).collect::<Vec<_>>()
            };
            let chunks = if ahead.is_empty() {
                cut()
            } else {
                std::mem::take(ahead)
            };
            if chunks.is_empty() {
                return Ok(None);
            }
            (*ahead, self.ready) =
                parallel::join(cut, || chunks.into_iter().par_map(parse).collect());
        }
    }
}

impl Parser {
    /// The cells that even the shortest line makes a frame hold.
    fn row_cells(&self, header: &Header) -> usize {
        match self {
            _ if !header.is_sparse => header.n_cols(),
            Self::Arff(arff) => arff.with_defaults.len().max(1),
            _ => 1,
        }
    }

    fn cut(&self, chunker: &mut Chunker, header: &Header) -> Option<Result<Chunk>> {
        match self {
            Self::Delimited(delimited) => chunker.next(Some(delimited.dialect), usize::MAX),
            Self::Arff(_) | Self::Libsvm(_) | Self::Jsonl(_) => {
                chunker.next(None, (SPARSE_CELLS / self.row_cells(header)).max(1))
            }
        }
        .transpose()
    }

    fn parse(&self, chunk: Result<Chunk>, header: &Arc<Header>, verbatim: &[bool]) -> Parsed {
        let attempt = |chunk: &Result<Chunk>| {
            let mut parsed = Parsed {
                frame: Frame::empty(header.clone()),
                last_empty: Vec::new(),
                n_short_empty: 0,
                fault: None,
            };
            let outcome = chunk
                .as_ref()
                .map_err(Error::clone)
                .and_then(|chunk| match self {
                    Self::Delimited(delimited) => delimited.parse(chunk, &mut parsed, verbatim),
                    Self::Jsonl(jsonl) => jsonl.parse(chunk, &mut parsed.frame, verbatim),
                    Self::Arff(arff) => arff.parse(chunk, &mut parsed.frame, verbatim),
                    Self::Libsvm(libsvm) => libsvm.parse(chunk, &mut parsed.frame, verbatim),
                });
            parsed.frame.drop_partial_row();
            Parsed {
                fault: outcome.err(),
                ..parsed
            }
        };
        match (attempt(&chunk), chunk) {
            (
                Parsed {
                    fault: Some(fault), ..
                },
                Ok(mut chunk),
            ) if chunk.text(&header.place).is_err() => {
                chunk.keep_valid_lines();
                Parsed {
                    fault: Some(fault),
                    ..attempt(&Ok(chunk))
                }
            }
            (parsed, _) => parsed,
        }
    }
}

/// The lines of a pipe that show its layout. If it starts as a model's table did, its first row is the last of them.
fn lines_to_await(sample: &str, options: &ReadOptions) -> usize {
    let first = folded(sample.lines().next().unwrap_or(""));
    let needed =
        (options.usual_names.iter().zip(&*options.needs)).filter(|it| *it.1 != Need::Nothing);
    let n_named = needed
        .clone()
        .take(20)
        .filter(|it| first.contains(&folded(it.0)))
        .count();
    match &options.usual {
        Some(usual) if usual.has_units == Some(true) => LIVE_LINES,
        Some(usual) if !usual.header && !first.contains(char::is_alphabetic) => 1,
        Some(_) if 2 * n_named >= needed.take(20).count().max(1) => 2,
        _ => LIVE_LINES,
    }
}

/// Any bytes are text in some encoding, but no table has zeros in its first line.
fn refuse_binary(sample: &str, place: &crate::Place) -> Result<()> {
    let (what, help) = match sample.lines().next() {
        Some(line) if line.contains("\0ustar") => ("a tar archive", "unpack it".into()),
        Some(line) if line.contains('\0') => {
            let [little, big] = ["utf-16le", "utf-16be"].map(|label| Setting::Encoding.to(label));
            let help = advice!["for UTF-16, pass {} or {}", little, big];
            ("binary, or UTF-16 with no byte-order mark", help)
        }
        _ => return Ok(()),
    };
    Err(place.invalid(format!("{NOT_A_TABLE} {what}"), help))
}

fn is_markup(sample: &str) -> bool {
    let start: String = sample
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(9)
        .flat_map(char::to_lowercase)
        .collect();
    ["{\"", "[{", "[[", "<!doctype", "<html", "<?xml"]
        .iter()
        .any(|opening| start.starts_with(opening))
}
