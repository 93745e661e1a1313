//! LIBSVM's `label index:value ...`, in which zeros are left out.

use std::sync::Arc;

use super::chunks::{Chunk, Chunker};
use crate::{
    Cell, Format, Frame, Header, Place, ReadOptions, Result, advice,
    advice::{Advice, Setting},
    error::quoted,
    frame::Slot,
    limits,
    number::Syntax,
};

fn help() -> Advice {
    advice!["a line is a label and then index:value pairs"]
        .and(advice!["pass {} if this is not LIBSVM", Setting::Format])
}

pub(super) struct Libsvm {
    /// 0 or 1: both are in use.
    first_index: usize,
    syntax: Syntax,
}

/// The label of a line, if it has one, and its pairs.
fn tokens(line: &str) -> (Option<&str>, impl Iterator<Item = &str>) {
    let content = line.split('#').next().unwrap_or("");
    let mut tokens = content
        .split_ascii_whitespace()
        .filter(|token| !token.starts_with("qid:"))
        .peekable();
    (tokens.next_if(|token| !token.contains(':')), tokens)
}

fn is_content(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('#')
}

fn pair(token: &str) -> Option<(u128, &str)> {
    let (index, value) = token.split_once(':')?;
    Some((index.parse().ok()?, value))
}

pub(super) fn is_libsvm(sample: &str) -> bool {
    let lines = sample
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| is_content(line))
        .take(20);
    let (mut pairs, mut others) = (0, 0);
    for (row, line) in lines.enumerate() {
        let (label, tokens) = tokens(line);
        // A header or a date here means a table with times of day in it.
        if label.is_some_and(|label| {
            label.contains([';', '/']) || label.matches('-').count() > 1 && label.len() >= 8
        }) {
            return false;
        }
        let before = pairs;
        for token in tokens {
            let is_pair = pair(token).is_some_and(|(_, value)| !value.contains([':', ',']));
            *(if is_pair { &mut pairs } else { &mut others }) += 1;
        }
        if row == 0
            && pairs == before
            && (others > 0 || label.is_some_and(|label| label.contains(',')))
        {
            return false;
        }
    }
    pairs > 4 * others
}

impl Libsvm {
    /// Reads the whole of `chunker`, since only the largest index tells the number of columns.
    pub(super) fn scan(mut chunker: Chunker, options: &ReadOptions) -> Result<(Self, Header)> {
        let place = chunker.place.clone();
        // A file for prediction may lack the last columns of the training file, or its column 0.
        let usual = options
            .usual
            .iter()
            .filter(|layout| layout.format == Format::Libsvm)
            .flat_map(|_| &options.usual_names);
        let usual = usual.filter_map(|name| name.strip_prefix('f')?.parse::<usize>().ok());
        let (mut least, mut most) = usual.fold((1, 0), |(least, most), index| {
            (index.min(least), index.max(most))
        });
        while let Some(chunk) = chunker.next(None, usize::MAX)? {
            for (line, text) in super::lines(&chunk, &place)? {
                for token in tokens(text).1 {
                    let (index, _) = checked_pair(token, &place, line)?;
                    (least, most) = (least.min(index), most.max(index));
                }
            }
        }
        Header::check_width(&place, most)?;
        let names =
            std::iter::once("label".into()).chain((least..=most).map(|index| format!("f{index}")));
        let mut header = Header::new(place, names.collect())?;
        header.default_target = 0;
        Ok((
            Self {
                first_index: least,
                syntax: Syntax::given(options),
            },
            header,
        ))
    }

    pub(super) fn parse(
        &self,
        chunk: &Chunk,
        header: &Arc<Header>,
        verbatim: &[bool],
    ) -> Result<Frame> {
        let syntax = &self.syntax;
        let mut frame = Frame::empty(header.clone());
        let mut last_seen_on = vec![0; header.n_cols()];
        for (line, text) in super::lines(chunk, &header.place)?.filter(|(_, text)| is_content(text))
        {
            let (row, start) = (frame.n_rows(), frame.slots.len());
            frame.lines.push(line);
            frame.slots.resize(start + header.n_cols(), Slot::ZERO);
            let (label, pairs) = tokens(text);
            let label = label.unwrap_or("");
            frame.slots[start] = frame.store(syntax.cell(label), label, verbatim[0]);
            for token in pairs {
                let (index, value) = checked_pair(token, &header.place, line)?;
                let col = (index + 1 - self.first_index).min(header.n_cols());
                if col == 0 || col == header.n_cols() {
                    return Err(crate::table::changed(&header.place));
                }
                if std::mem::replace(&mut last_seen_on[col], line) == line {
                    return Err(frame
                        .place(row, col)
                        .invalid(format!("index {index} is given twice"), help()));
                }
                let cell = syntax.cell(value);
                if value.is_empty() || matches!(cell, Cell::Text(_)) {
                    return Err(frame
                        .place(row, col)
                        .invalid(format!("{} is not a finite number", quoted(value)), help()));
                }
                frame.slots[start + col] = frame.store(cell, value, verbatim[col]);
            }
        }
        Ok(frame)
    }
}

fn checked_pair<'a>(token: &'a str, place: &Place, line: u64) -> Result<(usize, &'a str)> {
    match pair(token) {
        Some((index, value)) if index < limits::COLUMNS as u128 => Ok((index as usize, value)),
        Some((index, _)) => Err(place.at_line(line).limit(
            format!(
                "index {index} is past the limit of {} columns",
                limits::COLUMNS
            ),
            "number the features from 1 with no gaps, or hash them into fewer columns",
        )),
        None => Err(place
            .at_line(line)
            .invalid(format!("{} is not index:value", quoted(token)), help())),
    }
}
