//! JSON Lines: a flat object on each line. A key that a line lacks is a missing cell.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::chunks::{Chunk, Chunker};
use crate::{
    Cell, Frame, Header, Place, ReadOptions, Result, advice, advice::Setting, frame::Slot,
    header::Declared, number::Syntax, text::Lookup,
};

/// The keys of one line in their order, with their values as they were written.
pub(super) struct Object<'a>(pub(super) Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

impl<'a> Object<'a> {
    pub(super) fn parse(text: &'a str, place: &Place, line: u64) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| {
            let cause = error.to_string().replace("line 1 column", "byte");
            place.at_line(line).invalid(
                format!("this is not a JSON object: {cause}"),
                advice!["write one object on each line, with null and not NaN for a gap"; "pass {} if this is not JSON Lines", Setting::Format],
            )
        })
    }
}

/// Whether most of the first lines are objects.
pub(super) fn is_jsonl(sample: &str) -> bool {
    let lines = Vec::from_iter(
        sample
            .split(['\n', '\r'])
            .filter(|it| !it.trim().is_empty())
            .take(20),
    );
    let objects = (lines.iter()).filter(|line| serde_json::from_str::<Object<'_>>(line).is_ok());
    2 * objects.count() >= lines.len().max(1)
}

pub(super) fn header(place: Place, names: Vec<String>) -> Result<Header> {
    let mut header = Header::new(place, names)?;
    header.declared.fill(Declared::Strings);
    Ok(header)
}

pub(super) struct Jsonl {
    /// Finds the column of a key.
    keys: Lookup,
    syntax: Syntax,
}

impl Jsonl {
    pub(super) fn new(keys: &[String], options: &ReadOptions) -> Self {
        Self {
            keys: Lookup::new(keys),
            syntax: Syntax::given(options),
        }
    }

    /// Reads the whole of `chunker`, since any line may bring a new key.
    pub(super) fn scan(mut chunker: Chunker, options: &ReadOptions) -> Result<(Self, Header)> {
        let (place, mut seen) = (chunker.place.clone(), Lookup::default());
        // For each key, the lines that end with it.
        let (mut keys, mut endings) = (Vec::new(), Vec::new());
        while let Some(chunk) = chunker.next(None, usize::MAX)? {
            for (line, text) in super::lines(&chunk, &place)?.filter(|it| !it.1.is_empty()) {
                let mut last = None;
                for (key, _) in Object::parse(text, &place, line)?.0 {
                    if seen.exact(&key).is_none() {
                        Header::check_width(&place.at_line(line), keys.len() + 1)?;
                        seen.insert(&key, keys.len());
                        keys.push(key.clone());
                        endings.push(0_u64);
                    }
                    last = seen.exact(&key);
                }
                last.into_iter().for_each(|col| endings[col] += 1);
            }
        }
        let (parser, mut header) = (Self::new(&keys, options), header(place, keys)?);
        header.default_target = (0..endings.len())
            .max_by_key(|&col| endings[col])
            .unwrap_or(0);
        Ok((parser, header))
    }

    pub(super) fn parse(&self, chunk: &Chunk, frame: &mut Frame, verbatim: &[bool]) -> Result<()> {
        let place = frame.header().place.clone();
        for (line, text) in super::lines(chunk, &place)?.filter(|it| !it.1.is_empty()) {
            self.push(&Object::parse(text, &place, line)?, line, frame, verbatim)?;
        }
        Ok(())
    }

    /// Adds a row. Tells for each column whether the object has its key.
    pub(super) fn push(
        &self,
        object: &Object<'_>,
        line: u64,
        frame: &mut Frame,
        verbatim: &[bool],
    ) -> Result<Vec<bool>> {
        let (row, mut slots) = (frame.n_rows(), vec![None; frame.n_cols()]);
        frame.lines.push(line);
        for (key, value) in &object.0 {
            let Some(col) = self.keys.find(key) else {
                continue;
            };
            let slot = self.store(value.get(), frame, verbatim[col]);
            let slot = slot.unwrap_or_else(|| {
                frame.store_fault(row, col, |place| {
                    let cause = "the value is not a number, a valid text, true, false or null";
                    place.invalid(cause, "give each part of it a key of its own")
                })
            });
            if slots[col].replace(slot).is_some() {
                let place = frame.place(row, col);
                return Err(place.invalid("the key is given twice", "remove one"));
            }
        }
        (frame.slots).extend(slots.iter().map(|slot| slot.unwrap_or(Slot::MISSING)));
        Ok(slots.iter().map(Option::is_some).collect())
    }

    fn store(&self, json: &str, frame: &mut Frame, verbatim: bool) -> Option<Slot> {
        Some(match json.as_bytes().first()? {
            b'{' | b'[' => return None,
            b'n' => frame.store(Cell::Missing, "", verbatim),
            b'"' => {
                let text: String = serde_json::from_str(json).ok()?;
                frame.store(self.syntax.string(text.trim()), text.trim(), verbatim)
            }
            _ => frame.store(Syntax::default().cell(json), json, verbatim),
        })
    }
}
