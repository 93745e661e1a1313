//! Weka's ARFF, dense and sparse.

use std::sync::Arc;

use super::{
    chunks::{Chunk, Chunker},
    fields::{Dialect, Fields},
};
use crate::{
    Cell, Frame, Header, Place, ReadOptions, Result, advice,
    advice::{Advice, Setting},
    error::{counted, quoted},
    frame::Slot,
    header::Declared,
    number,
};

const DIALECT: Dialect = Dialect {
    delimiter: b',',
    arff: true,
};

fn help() -> Advice {
    advice!["correct the line"; "pass {} if this is not ARFF", Setting::Format]
}

enum Attribute {
    Numeric,
    Text,
    /// The first value stands for every one that a sparse row leaves out.
    Nominal {
        first: String,
        values: foldhash::HashSet<String>,
    },
}

pub(super) struct Arff {
    attributes: Vec<Attribute>,
    syntax: number::Syntax,
}

pub(super) fn is_arff(sample: &str) -> bool {
    let mut lines = sample
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| is_content(line));
    lines.next().is_some_and(|line| {
        after_keyword(line, "@relation")
            .or(after_keyword(line, "@attribute"))
            .is_some()
    })
}

fn is_content(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('%')
}

fn after_keyword<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start
        .eq_ignore_ascii_case(keyword)
        .then(|| rest.trim_start())
}

/// `line` up to a `%` outside quotes.
fn uncommented(line: &str) -> &str {
    let mut at = 0;
    while let Some(found) = line[at..].find(['%', '\'', '"']).map(|i| at + i) {
        if line.as_bytes()[found] != b'%' {
            at = DIALECT
                .closing_quote(line.as_bytes(), found)
                .unwrap_or(found)
                + 1;
        } else if line[..found].ends_with([' ', '\t']) {
            return line[..found].trim_end();
        } else {
            at = found + 1;
        }
    }
    line
}

impl Arff {
    /// Reads the declarations, and leaves `chunker` at the first row of data.
    pub(super) fn open(chunker: &mut Chunker, options: &ReadOptions) -> Result<(Self, Header)> {
        let place = chunker.place.clone();
        let (mut names, mut attributes) = (Vec::new(), Vec::new());
        loop {
            let chunk = chunker
                .next(None, 1)?
                .ok_or_else(|| place.invalid("there is no @data line", help()))?;
            let line = chunk.text(&place)?.trim();
            let here = place.at_line(chunk.first_line);
            if let Some(declaration) = after_keyword(line, "@attribute") {
                let (name, attribute) = attribute(uncommented(declaration), &here)?;
                names.push(name);
                attributes.push(attribute);
                Header::check_width(&here, names.len())?;
            } else if after_keyword(line, "@data").is_some() {
                break;
            } else if is_content(line) && !line.starts_with('@') {
                return Err(here.invalid(
                    format!("expected @attribute or @data, found {}", quoted(line)),
                    help(),
                ));
            }
        }
        let mut header = Header::new(place, names)?;
        for (declared, attribute) in header.declared.iter_mut().zip(&attributes) {
            if matches!(attribute, Attribute::Nominal { .. }) {
                *declared = Declared::Category;
            }
        }
        Ok((
            Self {
                attributes,
                syntax: number::Syntax::given(options),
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
        let mut frame = Frame::empty(header.clone());
        for (line, text) in super::lines(chunk, &header.place)?.filter(|(_, text)| is_content(text))
        {
            frame.lines.push(line);
            let text = uncommented(text);
            match text.strip_prefix('{') {
                Some(entries) => self.sparse_row(entries, &mut frame, verbatim)?,
                None => self.dense_row(text, &mut frame, verbatim)?,
            }
        }
        Ok(frame)
    }

    fn dense_row(&self, text: &str, frame: &mut Frame, verbatim: &[bool]) -> Result<()> {
        let values = split(text, &here(frame))?;
        if values.len() != self.attributes.len() {
            let cause = format!(
                "the row has {}, and {} are declared",
                counted(values.len(), "value"),
                self.attributes.len()
            );
            let is_weighted = values.last().is_some_and(|value| value.starts_with('{'));
            return Err(
                here(frame).invalid(cause, if is_weighted { weight_help() } else { help() })
            );
        }
        for (col, value) in values.iter().enumerate() {
            let slot = self.store(value, col, frame, verbatim[col])?;
            frame.slots.push(slot);
        }
        Ok(())
    }

    fn sparse_row(&self, entries: &str, frame: &mut Frame, verbatim: &[bool]) -> Result<()> {
        let place = here(frame);
        let mut rest = entries
            .strip_suffix('}')
            .ok_or_else(|| place.invalid("the sparse row has no closing brace", help()))?
            .trim();
        let start = frame.slots.len();
        for (col, attribute) in self.attributes.iter().enumerate() {
            let slot = match attribute {
                Attribute::Numeric => Slot::ZERO,
                Attribute::Text => Slot::MISSING,
                Attribute::Nominal { first, .. } => {
                    frame.store(word_or_number(first), first, verbatim[col])
                }
            };
            frame.slots.push(slot);
        }
        while !rest.is_empty() {
            let (index, after) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
            let col = index
                .parse()
                .ok()
                .filter(|&col: &usize| col < self.attributes.len() && !after.is_empty())
                .ok_or_else(|| {
                    let cause = format!(
                        "expected an index below {} and a value, found {}",
                        self.attributes.len(),
                        quoted(rest)
                    );
                    place.invalid(
                        cause,
                        if rest.starts_with('{') {
                            weight_help()
                        } else {
                            help()
                        },
                    )
                })?;
            let mut fields = Fields::new(after, DIALECT, 1);
            let value = fields.field().map_err(|bad| bad.at(&place))?;
            frame.slots[start + col] = self.store(&value, col, frame, verbatim[col])?;
            rest = fields.rest().trim_start();
        }
        Ok(())
    }

    fn store(&self, text: &str, col: usize, frame: &mut Frame, verbatim: bool) -> Result<Slot> {
        let place = |frame: &Frame| frame.place(frame.n_rows() - 1, col);
        let cell = match &self.attributes[col] {
            _ if self
                .syntax
                .missing_markers
                .iter()
                .flatten()
                .any(|marker| marker == text) =>
            {
                Cell::Missing
            }
            Attribute::Nominal { values, .. } if values.contains(text) => word_or_number(text),
            _ if text == "?" || text.is_empty() => Cell::Missing,
            Attribute::Nominal { .. } => {
                return Err(place(frame).invalid(
                    format!("{} is not among the declared values", quoted(text)),
                    "correct the cell, or add the value to its @attribute line",
                ));
            }
            Attribute::Text => word_or_number(text),
            Attribute::Numeric => match self.syntax.cell(text) {
                Cell::Text(_) => {
                    let (cause, help) = number::explain(text, "write ? for a missing value");
                    return Err(place(frame).invalid(cause, help));
                }
                cell => cell,
            },
        };
        Ok(frame.store(cell, text, verbatim))
    }
}

fn weight_help() -> Advice {
    advice![
        "weights in braces are not read: make them an attribute, and pass {}",
        Setting::Weight
    ]
}

fn here(frame: &Frame) -> Place {
    frame
        .header()
        .place
        .at_line(frame.lines[frame.n_rows() - 1])
}

fn word_or_number(text: &str) -> Cell<'_> {
    number::parse(text, None).map_or(Cell::Text(text), Cell::Number)
}

/// Values between commas or, on a line that has none, between spaces.
fn split<'a>(text: &'a str, place: &Place) -> Result<Vec<std::borrow::Cow<'a, str>>> {
    let delimiter = if text.contains(',') || !text.contains('\t') {
        b','
    } else {
        b'\t'
    };
    let mut fields = Fields::new(
        text,
        Dialect {
            delimiter,
            ..DIALECT
        },
        1,
    );
    fields.next_record();
    fields
        .record(crate::limits::COLUMNS + 1)
        .map_err(|bad| bad.at(place))
}

fn attribute(declaration: &str, place: &Place) -> Result<(String, Attribute)> {
    let name_end = if declaration.starts_with(['\'', '"']) {
        DIALECT
            .closing_quote(declaration.as_bytes(), 0)
            .map(|closing| closing + 1)
    } else {
        declaration.find([' ', '\t', '{'])
    };
    let (name, kind) = declaration.split_at(
        name_end.ok_or_else(|| place.invalid("the attribute needs a name and a type", help()))?,
    );
    let name = Fields::new(
        name,
        Dialect {
            delimiter: b' ',
            ..DIALECT
        },
        1,
    )
    .field()
    .map_err(|bad| bad.at(place))?;
    let kind = kind.trim();
    let is = |keywords: &[&str]| {
        keywords
            .iter()
            .any(|keyword| after_keyword(kind, keyword).is_some())
    };
    let attribute = if let Some(list) = kind
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
    {
        let values = split(list, place)?;
        let first = values
            .first()
            .map(|value| value.to_string())
            .unwrap_or_default();
        Attribute::Nominal {
            first,
            values: values.into_iter().map(String::from).collect(),
        }
    } else if is(&["numeric", "real", "integer"]) {
        Attribute::Numeric
    } else if is(&["string", "date"]) {
        Attribute::Text
    } else {
        let help = "use numeric, string, date or a list of values in braces";
        return Err(place.invalid(
            format!("the attribute type {} is not supported", quoted(kind)),
            help,
        ));
    };
    Ok((name.into(), attribute))
}
