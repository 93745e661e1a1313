//! Drives the text formats: chunks are cut in order, parsed in parallel, and handed out in order.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use rayon::prelude::*;

use super::{
    Parsed,
    arff::{Arff, is_arff},
    chunks::{Chunk, Chunker},
    delimited::Delimited,
    libsvm::{Libsvm, is_libsvm},
    stream::Stream,
};
use crate::{
    Format, Frame, Header, Input, Layout, Note, ReadOptions, Result, advice, advice::Setting,
};

/// Chunks parsed at once.
const GROUP: usize = 16;

/// Cells in a frame of a sparse format, where a short line can be a very long row.
const SPARSE_CELLS: usize = 1 << 16;

enum Parser {
    Delimited(Delimited),
    Arff(Arff),
    Libsvm(Libsvm),
}

pub(super) struct TextRows {
    chunker: Chunker,
    parser: Parser,
    /// Cut while the group before was being parsed.
    ahead: Vec<Result<Chunk>>,
    ready: VecDeque<Result<Parsed>>,
    consumed: Arc<AtomicU64>,
    size: Option<u64>,
    pub(super) empty_rows: usize,
}

impl TextRows {
    pub(super) fn open(
        stream: Stream,
        input: &Input,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Result<(Self, Header, Layout)> {
        let (mut consumed, mut size) = (stream.consumed.clone(), input.size());
        let mut chunker = stream.into_text(input, options)?;
        let sample = chunker.sample()?;
        let format = match options.format {
            Some(format) => format,
            None if is_arff(sample) => Format::Arff,
            None if options.delimiter.is_none() && is_libsvm(sample) => Format::Libsvm,
            None if is_markup(sample) => {
                return Err(input.place().invalid(
                    "this looks like JSON, HTML or XML, and not a table",
                    advice!["export it as CSV"; "pass {} if it is one", Setting::Format.to("csv")],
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
            Format::Libsvm if size.is_none() => {
                let copy = input.spooled(chunker.into_stream())?;
                let options = ReadOptions {
                    encoding: None,
                    skip_lines: 0,
                    ..options.clone().format(format)
                };
                return Self::open(Stream::open(&copy)?, &copy, &options, notes);
            }
            Format::Libsvm => {
                let (libsvm, header) = Libsvm::scan(chunker, options)?;
                let stream = Stream::open(input)?;
                (consumed, size) = (stream.consumed.clone(), input.size());
                chunker = stream.into_text(input, options)?;
                (
                    Parser::Libsvm(libsvm),
                    header,
                    Layout::new(format, false, options),
                )
            }
            _ => {
                let (delimited, header, layout) = Delimited::open(&mut chunker, options, notes)?;
                (Parser::Delimited(delimited), header, layout)
            }
        };
        Ok((
            Self {
                chunker,
                parser,
                ahead: Vec::new(),
                ready: VecDeque::new(),
                consumed,
                size,
                empty_rows: 0,
            },
            header,
            layout,
        ))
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
            while let Some(parsed) = self.ready.pop_front().transpose()? {
                self.empty_rows += parsed.empty_rows;
                if parsed.frame.n_rows() > 0 {
                    return Ok(Some(parsed.frame));
                }
            }
            let Self {
                chunker,
                parser,
                ahead,
                ..
            } = self;
            let parse = |chunk: Result<Chunk>| parser.parse(&chunk?, header, verbatim);
            if chunker.live {
                match parser.cut(chunker, header) {
                    Some(chunk) => self.ready.push_back(parse(chunk)),
                    None => return Ok(None),
                }
                continue;
            }
            // Very wide rows make large chunks, so fewer of them are held.
            let group = (GROUP * SPARSE_CELLS / header.n_cols()).clamp(2, GROUP);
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
            (*ahead, self.ready) = rayon::join(cut, || {
                chunks.into_par_iter().with_max_len(1).map(parse).collect()
            });
        }
    }
}

impl Parser {
    fn cut(&self, chunker: &mut Chunker, header: &Header) -> Option<Result<Chunk>> {
        match self {
            Self::Delimited(delimited) => chunker.next(Some(delimited.dialect), usize::MAX),
            Self::Arff(_) | Self::Libsvm(_) => {
                chunker.next(None, (SPARSE_CELLS / header.n_cols()).max(1))
            }
        }
        .transpose()
    }

    fn parse(&self, chunk: &Chunk, header: &Arc<Header>, verbatim: &[bool]) -> Result<Parsed> {
        let frame = match self {
            Self::Delimited(delimited) => return delimited.parse(chunk, header, verbatim),
            Self::Arff(arff) => arff.parse(chunk, header, verbatim)?,
            Self::Libsvm(libsvm) => libsvm.parse(chunk, header, verbatim)?,
        };
        Ok(Parsed {
            frame,
            empty_rows: 0,
        })
    }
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
