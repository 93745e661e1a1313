//! Decides what an input column holds, and how to encode it.

mod dates;
mod numbers;
mod texts;

use super::options::Forced;
use super::sighting::Sighting;
use super::{
    options::Plan,
    tally::{Tally, Words},
};
use crate::{
    Error, Header, Kind, Place, Result, advice,
    advice::{Advice, Setting},
    encode::Coding,
    header::Declared,
    number,
};

/// Fewer rows than this cannot show that a column is a counter or an identifier.
const MIN_EVIDENCE: usize = 8;

pub(super) struct Decision {
    pub(super) kind: Kind,
    pub(super) reason: String,
    /// `None` for a column that is left out.
    pub(super) coding: Option<Coding>,
}

fn left_out(kind: Kind, reason: impl Into<String>) -> Decision {
    Decision {
        kind,
        reason: reason.into(),
        coding: None,
    }
}

pub(super) struct Evidence<'a> {
    pub(super) header: &'a Header,
    pub(super) col: usize,
    pub(super) tally: &'a Tally,
    pub(super) forced: Forced,
    pub(super) plan: &'a Plan,
}

impl Evidence<'_> {
    fn name(&self) -> &str {
        &self.header.names()[self.col]
    }

    fn at<'s>(&self, sighting: &'s Sighting) -> (Place, &'s str) {
        let place = self.header.place.in_column(self.name());
        sighting
            .as_ref()
            .map_or((place.clone(), ""), |(line, text)| {
                (place.at_line(*line), text)
            })
    }

    pub(super) fn stray_word(&self, words: &Words, otherwise: Advice) -> Error {
        let (place, text) = self.at(&words.first);
        let (cause, mut help) = number::explain(text, otherwise);
        if !self.header.has_names() && place.line() == Some(1) {
            help = help.and(advice![
                "if this line is a header, pass {}",
                Setting::Header.to("yes")
            ]);
        }
        place.invalid(cause, help)
    }

    pub(super) fn decide(&self) -> Result<Decision> {
        let (tally, numbers) = (self.tally, &self.tally.numbers);
        let is_declared =
            self.header.declared[self.col] == Declared::Category && self.forced != Forced::Number;
        let Some(words) = tally.words.as_deref() else {
            return Ok(self.numbers());
        };
        match self.forced {
            Forced::Category => return Ok(self.category(words)),
            Forced::Text | Forced::Items(_) => return Ok(self.terms(words)),
            Forced::Codes if !words.levels.mostly_distinct() || words.levels.many_repeat() => {
                return Ok(self.category(words));
            }
            _ => {}
        }
        if is_declared {
            let is_flag = words
                .levels
                .counts
                .keys()
                .all(|level| matches!(&**level, "0" | "1"));
            return Ok(if is_flag && numbers.min < numbers.max {
                Decision {
                    kind: Kind::Category,
                    ..self.as_numbers()
                }
            } else {
                let plain = self.text(words);
                let ranks = self.ranks(words).filter(|_| plain.kind == Kind::Category);
                ranks.unwrap_or(plain)
            });
        }
        self.check_percent_signs(words)?;
        if words.count == 0 && (numbers.count > 0 || self.forced == Forced::Number) {
            return Ok(self.numbers());
        }
        if let Some(decision) = self.quantities(words)? {
            return Ok(decision);
        }
        let stray = || {
            self.stray_word(
                words,
                advice!["pass {}", Setting::Categorical.to(self.name())],
            )
        };
        let filled = words.count + numbers.count;
        if self.forced == Forced::Number || self.are_misread_numbers(words) {
            return Err(stray());
        }
        // Codes and scores can look like months or times of day, so those count only if every cell is one.
        let dates = &words.dates;
        if dates.count > 0
            && (dates.count == filled || 10 * (dates.count - dates.n_doubtful) >= 8 * filled)
        {
            return self.dates(words);
        }
        if words.count > numbers.count || numbers.count == 0 {
            return Ok(self.text(words));
        }
        // Words among numbers are a fault, unless they are so regular that the numbers are codes too.
        let (distinct, _) = numbers.distinct_and_median();
        let is_regular = numbers.all_whole && words.count >= 3 && 10 * words.count >= filled;
        if is_regular && distinct <= 12 && !words.levels.mostly_distinct() {
            Ok(self.category(words))
        } else if is_regular
            && words.count >= MIN_EVIDENCE
            && words.levels.mostly_distinct()
            && 2 * distinct > numbers.sample.len()
        {
            Ok(left_out(Kind::Identifier, "codes that mostly occur once"))
        } else {
            Err(stray())
        }
    }

    /// Whether the words are numbers with another decimal mark.
    pub(super) fn are_misread_numbers(&self, words: &Words) -> bool {
        let mut texts = words
            .levels
            .counts
            .keys()
            .filter(|text| !number::is_placeholder(text));
        words.count > 0 && texts.all(|text| number::is_number_somewhere(text))
    }
}
