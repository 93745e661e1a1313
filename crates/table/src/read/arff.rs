//! Weka's ARFF, dense and sparse.

use super::{
    chunks::{Chunk, Chunker},
    date_pattern::DatePattern,
    fields::{Dialect, Fields},
};
use crate::{
    Cell, Frame, Header, Place, ReadOptions, Result, advice,
    advice::{Advice, Setting},
    error::{counted, quoted},
    frame::Slot,
    header::{Declared, WIDE},
    number,
    options::Typing,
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
    Date(DatePattern),
    /// The first value stands for every one that a sparse row leaves out.
    Nominal {
        first: String,
        values: foldhash::HashSet<String>,
    },
}

pub(super) struct Arff {
    attributes: Vec<Attribute>,
    /// The columns in which a value that a sparse row leaves out is not zero.
    pub(super) with_defaults: Vec<usize>,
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
                let (name, attribute) =
                    attribute(uncommented(declaration), &here, options.typing())?;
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
        header.is_sparse = header.n_cols() > WIDE;
        let has_default = |&col: &usize| match &attributes[col] {
            Attribute::Numeric => false,
            Attribute::Nominal { first, .. } => first != "0",
            _ => true,
        };
        Ok((
            Self {
                with_defaults: (0..attributes.len()).filter(has_default).collect(),
                attributes,
                syntax: number::Syntax::given(options),
            },
            header,
        ))
    }

    pub(super) fn parse(&self, chunk: &Chunk, frame: &mut Frame, verbatim: &[bool]) -> Result<()> {
        let (place, mut entries) = (frame.header().place.clone(), Vec::new());
        for (line, text) in super::lines(chunk, &place)?.filter(|(_, text)| is_content(text)) {
            frame.lines.push(line);
            let text = uncommented(text);
            match text.strip_prefix('{') {
                Some(text) => self.sparse_row(text, frame, verbatim, &mut entries)?,
                None => self.dense_row(text, frame, verbatim, &mut entries)?,
            }
            frame.push_entries(&mut entries);
        }
        Ok(())
    }

    fn dense_row(
        &self,
        text: &str,
        frame: &mut Frame,
        verbatim: &[bool],
        entries: &mut Vec<(u32, Slot)>,
    ) -> Result<()> {
        // Weka parts values by white space too.
        let fits = |values: &Vec<_>| values.len() == self.attributes.len();
        let parted_by = |delimiter| split(text, delimiter, &here(frame));
        let values = match parted_by(b',') {
            Ok(values) if fits(&values) => values,
            by_commas => [b'\t', b' ']
                .into_iter()
                .filter_map(|delimiter| parted_by(delimiter).ok())
                .find(|values| fits(values) && !values.iter().any(|value| value.ends_with(',')))
                .map_or(by_commas, Ok)?,
        };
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
            entries.push((col as u32, self.store(value, col, frame, verbatim[col])));
        }
        Ok(())
    }

    fn sparse_row(
        &self,
        text: &str,
        frame: &mut Frame,
        verbatim: &[bool],
        entries: &mut Vec<(u32, Slot)>,
    ) -> Result<()> {
        let place = here(frame);
        let mut rest = text
            .strip_suffix('}')
            .ok_or_else(|| place.invalid("the sparse row has no closing brace", help()))?
            .trim();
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
            entries.push((col as u32, self.store(&value, col, frame, verbatim[col])));
            rest = fields.rest().trim_start();
        }
        // Of a column's entries the last one counts, and its default only if it has none.
        entries.reverse();
        for &col in &self.with_defaults {
            entries.push((
                col as u32,
                match &self.attributes[col] {
                    Attribute::Nominal { first, .. } => store_level(first, frame),
                    _ => Slot::MISSING,
                },
            ));
        }
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        Ok(())
    }

    fn store(&self, text: &str, col: usize, frame: &mut Frame, verbatim: bool) -> Slot {
        let mut markers = self.syntax.missing_markers.iter().flatten();
        let (cause, help) = match &self.attributes[col] {
            _ if markers.any(|marker| marker == text) => {
                return frame.store(Cell::Missing, text, verbatim);
            }
            Attribute::Nominal { values, .. } if values.contains(text) => {
                return store_level(text, frame);
            }
            _ if text == "?" || text.is_empty() => {
                return frame.store(Cell::Missing, text, verbatim);
            }
            Attribute::Nominal { .. } => (
                format!("{} is not among the declared values", quoted(text)),
                "correct the cell, or add the value to its @attribute line".into(),
            ),
            Attribute::Text => return frame.store(word_or_number(text), text, verbatim),
            Attribute::Date(pattern) => match pattern.to_iso(text) {
                Some(iso) => return frame.store(Cell::Text(&iso), &iso, true),
                None => (
                    format!("{} is not a date in the declared format", quoted(text)),
                    "correct the cell, or the format on its @attribute line".into(),
                ),
            },
            Attribute::Numeric => match self.syntax.cell(text) {
                Cell::Text(_) if number::bound(text, None).is_none() => {
                    number::explain(text, "write ? for a missing value")
                }
                cell => return frame.store(cell, text, verbatim),
            },
        };
        frame.store_fault(frame.n_rows() - 1, col, |place| place.invalid(cause, help))
    }
}

/// A level keeps its spelling, which a flag of 0 or 1 does not need.
fn store_level(text: &str, frame: &mut Frame) -> Slot {
    frame.store(word_or_number(text), text, !matches!(text, "0" | "1"))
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

fn split<'a>(
    text: &'a str,
    delimiter: u8,
    place: &Place,
) -> Result<Vec<std::borrow::Cow<'a, str>>> {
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

fn attribute(declaration: &str, place: &Place, typing: Typing) -> Result<(String, Attribute)> {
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
        let mut values = split(list, b',', place)?;
        if values.len() == 1 && list.contains('\t') {
            values = split(list, b'\t', place)?;
        }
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
    } else if let Some(pattern) = after_keyword(kind, "date")
        .filter(|_| typing > Typing::Bare)
        .and_then(|pattern| DatePattern::new(pattern, typing))
    {
        Attribute::Date(pattern)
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
