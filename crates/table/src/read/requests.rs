//! JSON Lines that are each to be answered at once, whether good or bad.

use std::{fmt, sync::Arc};

use super::chunks::Chunker;
use super::jsonl::{self, Jsonl, Object};
use super::stream::Stream;
use crate::{Format, Frame, Header, Input, ReadOptions, Result, number::Syntax, text::Lookup};

/// Reads JSON Lines for a model, one line at a time. A bad line does not end it.
pub struct Requests {
    chunker: Chunker,
    parser: Jsonl,
    header: Arc<Header>,
    /// For each column, whether a line may leave it out.
    are_optional: Vec<bool>,
    marked: Vec<f64>,
}

/// One line.
#[derive(Debug)]
pub struct Request {
    /// Its number, from 1.
    pub line: u64,
    /// As JSON, the value of each key that was to be kept, if the line has it.
    pub kept: Vec<Option<String>>,
    /// Its one row, or what is wrong with it.
    pub row: Result<Frame>,
}

impl Requests {
    /// Each of the `columns` is a name, and whether a line may leave it out.
    pub(crate) fn open(
        input: &Input,
        options: &ReadOptions,
        columns: Vec<(String, bool)>,
        are_named: bool,
    ) -> Result<Option<Self>> {
        let is_jsonl = || {
            let text = Stream::open(input).and_then(|it| it.into_text(input, options));
            text.is_ok_and(|(mut chunker, _)| chunker.sample().is_ok_and(jsonl::is_jsonl))
        };
        if !(options.format).map_or_else(|| input.is_pipe() || is_jsonl(), |it| it == Format::Jsonl)
        {
            return Ok(None);
        }
        let mut options = options.clone();
        // One bad byte must not change how all later lines are read.
        options.encoding.get_or_insert_with(|| "utf-8".into());
        let (names, are_optional): (Vec<_>, _) = columns.into_iter().unzip();
        let parser = Jsonl::new(&names, &options);
        let mut header = jsonl::header(input.place(), names)?;
        header.date_order = options.date_order;
        header.named.fill(are_named);
        Ok(Some(Self {
            chunker: Stream::open(input)?.into_text(input, &options)?.0,
            parser,
            header: Arc::new(header),
            are_optional,
            marked: Syntax::given(&options).marked(),
        }))
    }

    /// The columns of each row.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next line, with its values of the keys to `keep`. A blank one counts only in a pipe, whose writer may wait for an answer.
    pub fn next(&mut self, keep: &[String]) -> Result<Option<Request>> {
        while let Some(chunk) = self.chunker.next(None, 1)? {
            let (place, line) = (&self.header.place, chunk.first_line);
            let text = chunk.text(place).map(str::trim);
            if !self.chunker.live && matches!(text, Ok("")) {
                continue;
            }
            let object = text.and_then(|text| Object::parse(text, place, line));
            let entries = object.as_ref().map_or(&[][..], |it| &it.0);
            let keys = Lookup::new(entries.iter().map(|it| &it.0));
            let kept = |key: &String| Some(entries[keys.find(key)?].1.get().to_owned());
            return Ok(Some(Request {
                line,
                kept: keep.iter().map(kept).collect(),
                row: object.and_then(|object| self.row(&object, line)),
            }));
        }
        Ok(None)
    }

    fn row(&self, object: &Object<'_>, line: u64) -> Result<Frame> {
        let (mut frame, n_cols) = (Frame::empty(self.header.clone()), self.header.n_cols());
        let given = (self.parser).push(object, line, &mut frame, &vec![true; n_cols])?;
        if let Some(col) = (0..n_cols).find(|&col| !(given[col] || self.are_optional[col])) {
            let cause = "the line lacks this key, and the model needs it";
            return Err((frame.place(0, col)).invalid(cause, "give it a value, or null"));
        }
        frame.blank(&self.marked);
        match frame.faults.pop() {
            Some((_, fault)) => Err(fault),
            None => Ok(frame),
        }
    }
}

impl fmt::Debug for Requests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Requests").finish_non_exhaustive()
    }
}
