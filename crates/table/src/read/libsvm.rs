//! LIBSVM's `label index:value ...`, in which zeros are left out.

use super::chunks::{Chunk, Chunker};
use crate::{
    Cell, Format, Frame, Header, Note, Place, ReadOptions, Result, advice,
    advice::{Advice, Setting},
    error::quoted,
    header::WIDE,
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
    pub(super) fn scan(
        mut chunker: Chunker,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Result<(Self, Header)> {
        let place = chunker.place.clone();
        let widen =
            |(least, most): (usize, usize), index: usize| (index.min(least), index.max(most));
        let mut found = (1, 0);
        while let Some(chunk) = chunker.next(None, usize::MAX)? {
            for (line, text) in super::lines(&chunk, &place)? {
                for token in tokens(text).1 {
                    found = widen(found, checked_pair(token, &place, line)?.0);
                }
            }
        }
        // A file for prediction may lack the last columns of the training file, or its column 0.
        let is_like_libsvm = options
            .usual
            .as_ref()
            .is_some_and(|layout| layout.format == Format::Libsvm);
        let indices = options
            .usual_names
            .iter()
            .filter(|_| is_like_libsvm)
            .filter_map(|name| name.strip_prefix('f')?.parse().ok());
        let usual = indices.fold((1, 0), widen);
        let is_shifted = match (usual.0, found.0) {
            (1, 0) => found.1 < usual.1,
            (0, 1) => found.1 > usual.1,
            _ => false,
        };
        if is_like_libsvm && is_shifted {
            notes.push(Note::IndexBase { here: found.0 });
        }
        let (least, most) = (found.0.min(usual.0), found.1.max(usual.1));
        Header::check_width(&place, (most + 1 - least).min(limits::COLUMNS))?;
        let names =
            std::iter::once("label".into()).chain((least..=most).map(|index| format!("f{index}")));
        let mut header = Header::of_any_width(place, names.collect());
        (header.default_target, header.is_sparse) = (0, header.n_cols() > WIDE);
        Ok((
            Self {
                first_index: least,
                syntax: Syntax::given(options),
            },
            header,
        ))
    }

    pub(super) fn parse(&self, chunk: &Chunk, frame: &mut Frame, verbatim: &[bool]) -> Result<()> {
        let (syntax, header) = (&self.syntax, frame.shared_header().clone());
        let mut entries = Vec::new();
        for (line, text) in super::lines(chunk, &header.place)?.filter(|(_, text)| is_content(text))
        {
            let row = frame.n_rows();
            frame.lines.push(line);
            let (label, pairs) = tokens(text);
            let label = label.unwrap_or("");
            entries.push((
                0,
                match syntax.cell(label) {
                    Cell::Text(_) if label.contains(',') => frame.store_fault(row, 0, |place| {
                        place.invalid(
                format!("{} is several labels, and multi-label LIBSVM is not read", quoted(label)),
                "write one file for each label, with 1 where a row has it and 0 elsewhere",
            )
                    }),
                    cell => frame.store(cell, label, verbatim[0]),
                },
            ));
            for token in pairs {
                let (index, value) = checked_pair(token, &header.place, line)?;
                let col = (index + 1).saturating_sub(self.first_index);
                if col == 0 || col >= header.n_cols() {
                    return Err(crate::error::changed(&header.place));
                }
                let cell = syntax.cell(value);
                let slot = if value.is_empty() || matches!(cell, Cell::Text(_)) {
                    frame.store_fault(row, col, |place| {
                        place.invalid(format!("{} is not a finite number", quoted(value)), help())
                    })
                } else {
                    frame.store(cell, value, verbatim[col])
                };
                entries.push((col as u32, slot));
            }
            entries.sort_unstable_by_key(|entry| entry.0);
            if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let col = pair[0].0 as usize;
                return Err(frame.place(row, col).invalid(
                    format!("index {} is given twice", col + self.first_index - 1),
                    help(),
                ));
            }
            frame.push_entries(&mut entries);
        }
        Ok(())
    }
}

fn checked_pair<'a>(token: &'a str, place: &Place, line: u64) -> Result<(usize, &'a str)> {
    match pair(token) {
        Some((index, value)) if index <= limits::COLUMNS as u128 => Ok((index as usize, value)),
        Some((index, _)) => Err(place.at_line(line).limit(
            format!("index {index} is past the limit of {}", limits::COLUMNS),
            "number the features from 1 with no gaps, or hash them into fewer columns",
        )),
        None => Err(place
            .at_line(line)
            .invalid(format!("{} is not index:value", quoted(token)), help())),
    }
}
