//! How a column is read, spelled out for a program that cannot call this crate.

use std::collections::BTreeMap;

use super::{Coding, Encoder, InputColumn, value::Given};
use crate::{Cell, Layout, Numbered, header::Declared, number, unit::Unit, words::Splitter};

/// The widest column of fixed width whose padding is listed.
const MOST_PADDED: usize = 64;

/// What turns the cells of an input column into their values.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Rule {
    /// An infinity counts as one of the `ends`.
    Number {
        unit: String,
        ends: Option<[f64; 2]>,
    },
    Date(Option<Numbered>),
    /// The usual strings for each level, with its position; NaN is missing.
    Levels(BTreeMap<String, f64>),
    /// For each term, a pattern in RE2's syntax that a cell matches if it has that term.
    Items(Vec<String>),
    /// Words and their pairs, which no pattern counts.
    Text,
}

impl Encoder {
    /// The rule of each input column, if the training file had this `layout`.
    pub fn rules(&self, layout: Option<&Layout>) -> Vec<Rule> {
        let syntax = layout.map(number::Syntax::of).unwrap_or_default();
        let rule = |input: &InputColumn| match &input.coding {
            Coding::Number { unit, ends, .. } => Rule::Number {
                unit: match unit {
                    Some(Unit::Percent | Unit::Mixed) => "a fraction, such as 0.12 for 12%".into(),
                    Some(Unit::Seconds) => "a number of seconds".into(),
                    Some(Unit::Word(word)) => format!("a number of {word}"),
                    Some(Unit::Plain) | None => "a number".into(),
                },
                ends: *ends,
            },
            Coding::Sparse => Rule::Number {
                unit: "a number".into(),
                ends: None,
            },
            Coding::Date { numbered, .. } => Rule::Date(*numbered),
            Coding::Category { levels, .. } | Coding::Ranks { levels, .. } => {
                Rule::Levels(input.spellings(levels, &syntax))
            }
            Coding::Words {
                terms,
                splitter: Splitter::Items(separator),
            } => Rule::Items(
                terms
                    .iter()
                    .map(|item| crate::words::item_pattern(item, *separator))
                    .collect(),
            ),
            Coding::Words { .. } => Rule::Text,
        };
        self.inputs.iter().map(rule).collect()
    }
}

impl InputColumn {
    /// Each string is read as a file's cell would be, so the two cannot disagree.
    fn spellings(&self, levels: &[String], syntax: &number::Syntax) -> BTreeMap<String, f64> {
        let width = levels.iter().map(|level| level.chars().count()).max();
        let width = width.unwrap_or(0).min(MOST_PADDED);
        let mut texts = Vec::from(number::MARKERS.map(String::from));
        texts.extend(syntax.missing_markers.iter().flatten().cloned());
        let marked = syntax.marked();
        let mut numbers = marked.clone();
        for level in levels {
            let lower = level.to_lowercase();
            let capitalised = String::from_iter(
                level
                    .to_uppercase()
                    .chars()
                    .take(1)
                    .chain(lower.chars().skip(1)),
            );
            texts.extend([
                level.clone(),
                format!("{level} "),
                format!(" {level}"),
                format!("{level:width$}"),
            ]);
            texts.extend([level.to_uppercase(), lower, capitalised]);
            numbers.extend(number::parse(level, syntax.decimal).or(number::truth(level)));
        }
        for number in numbers {
            texts.extend([
                number.to_string(),
                format!("{number:?}"),
                f64::from(number as f32).to_string(),
            ]);
        }
        texts.extend(["true", "True", "TRUE", "false", "False", "FALSE"].map(String::from));
        let read = |text: String| {
            let trimmed = text.trim();
            let cell = match (syntax.cell(trimmed), number::parse(trimmed, None)) {
                _ if self.texts.exact(&text).is_some() => Cell::Text(&text),
                (_, Some(number)) if marked.contains(&number) => Cell::Missing,
                (Cell::Text(_), Some(number)) => Cell::Number(number),
                (cell, _) => cell,
            };
            let given = Given {
                cell,
                spelling: Some(trimmed),
                declared: Declared::Nothing,
                decimal: None,
                date_order: None,
            };
            let value = self.value(given).ok()?;
            Some((text, value))
        };
        texts.into_iter().filter_map(read).collect()
    }
}
