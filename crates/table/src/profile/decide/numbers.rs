//! Columns of numbers: quantities with their unit, or else counters and codes.

use linalg_core::LEAST_AVERAGED;

use super::{Decision, Evidence, Forced, MIN_EVIDENCE, left_out};
use crate::names::{is_identifier_name, is_index_name, is_postal_name, is_subject_name};
use crate::{
    Kind, Result, advice,
    advice::Setting,
    encode::Coding,
    error::quoted,
    header::Declared,
    number,
    profile::tally::{Numbers, Words},
    unit::Unit,
};

impl Evidence<'_> {
    /// Measurements such as `12.5 kg` would otherwise pass for identifiers. A few different ones are levels.
    pub(super) fn quantities(&self, words: &Words) -> Result<Option<Decision>> {
        let quantities = &words.quantities;
        let Some(unit) = &quantities.unit else {
            return Ok(None);
        };
        if *unit == Unit::Plain {
            // Beside `2-`, `2+` is a grade.
            let are_grades = self.tally.numbers.min < 0.0
                && words
                    .first
                    .as_ref()
                    .is_some_and(|first| first.1.ends_with('+'));
            let are_bounds =
                quantities.first_other.is_none() && !are_grades && self.tally.numbers.count > 0;
            return Ok(are_bounds.then(|| self.as_numbers()));
        }
        let are_many = words.levels.counts.len() > 12
            || *unit == Unit::Seconds
            || self.forced == Forced::Number;
        if !are_many
            || 10 * quantities.numbers.count < 9 * words.count
            || words.count < self.tally.numbers.count
        {
            return Ok(None);
        }
        if quantities.first_other.is_some() {
            let (place, text) = self.at(&quantities.first_other);
            return Err(place.invalid(
                format!(
                    "{} is not a number with the unit of the others",
                    quoted(text)
                ),
                advice!["correct the cell"; "pass {}", Setting::Categorical.to(self.name())],
            ));
        }
        Ok(Some(self.measured(
            &quantities.numbers.joined(&self.tally.numbers),
            unit.clone(),
        )))
    }

    pub(super) fn n_missing_numbers(&self) -> usize {
        self.tally.missing + self.tally.n_placeholders()
    }

    pub(in crate::profile) fn as_numbers(&self) -> Decision {
        let numbers = &self.tally.numbers;
        let unit = match self.tally.words.as_ref().map_or(0, |words| words.n_percent) {
            _ if self.header.declared[self.col] == Declared::Durations => Unit::Seconds,
            0 => Unit::Plain,
            count if count + numbers.n_zeros == numbers.count => Unit::Percent,
            _ => Unit::Mixed,
        };
        match self
            .tally
            .words
            .as_ref()
            .filter(|words| words.quantities.unit == Some(Unit::Plain))
        {
            Some(words) => self.measured(&numbers.joined(&words.quantities.numbers), unit),
            None => self.measured(numbers, unit),
        }
    }

    /// Bare numbers beside `12%` are fractions only if they are of that size.
    pub(super) fn check_percent_signs(&self, words: &Words) -> Result<()> {
        let numbers = &self.tally.numbers;
        let largest = numbers.max.max(-numbers.min);
        if words.n_percent == 0 || largest <= (10.0 * words.largest_percent).max(1.0) {
            return Ok(());
        }
        Err(self.header.place.in_column(self.name()).invalid(
            format!(
                "some numbers have a per cent sign, and {largest} without one would be {}%",
                100.0 * largest
            ),
            "give every number the sign, or none",
        ))
    }

    fn measured(&self, numbers: &Numbers, unit: Unit) -> Decision {
        let spell = |value| number::spell(value, &mut zmij::Buffer::new()).to_owned();
        let word = match &unit {
            Unit::Seconds => " seconds".into(),
            Unit::Word(word) => format!(" {}", word.escape_debug()),
            _ => String::new(),
        };
        Decision {
            kind: Kind::Number,
            reason: format!(
                "from {} to {}{word}",
                spell(numbers.min),
                spell(numbers.max)
            ),
            coding: Some(Coding::Number {
                fill: numbers.mean(),
                flag: self.n_missing_numbers() > 0,
                unit: Some(unit),
                ends: Some(numbers.ends()),
            }),
        }
    }

    pub(super) fn numbers(&self) -> Decision {
        let numbers = &self.tally.numbers;
        if numbers.count == 0 {
            left_out(Kind::Empty, "no values")
        } else if numbers.count < LEAST_AVERAGED.min(self.n_missing_numbers()) {
            left_out(Kind::Empty, "under three values")
        } else if self.forced == Forced::Number {
            self.as_numbers()
        } else if numbers.min == numbers.max
            && self.n_missing_numbers() == 0
            && !self.plan.more_to_come
        {
            left_out(Kind::Constant, "the same in every row")
        } else if let Some(dates) = self.numbered_dates() {
            dates
        } else if self.is_in_order() {
            self.as_numbers()
        } else {
            self.numbering().unwrap_or_else(|| self.as_numbers())
        }
    }

    /// Whether the user has said that the order of its values means something.
    fn is_in_order(&self) -> bool {
        self.plan.time == Some(self.col) || self.plan.directions[self.col] != 0
    }

    /// Whether whole numbers may be codes, by their leading zeros or the column's name.
    pub(in crate::profile) fn may_be_codes(&self) -> bool {
        let numbers = &self.tally.numbers;
        let is_open =
            self.forced == Forced::Nothing && !self.is_in_order() && !self.tally.counts_numbers;
        if is_open
            && self.tally.n_words() == 0
            && self
                .tally
                .words
                .as_ref()
                .is_some_and(|words| words.has_long_codes)
        {
            return true;
        }
        if !is_open
            || self.tally.n_words() > 0
            || !numbers.all_whole
            || numbers.rising
            || numbers.min < 0.0
            || numbers.min >= numbers.max
        {
            return false;
        }
        // Months and hours are padded to two digits.
        let width = self
            .tally
            .words
            .as_ref()
            .map_or(0, |words| words.padded_width);
        if width >= 3 && numbers.max.log10() < width as f64 {
            return true;
        }
        let fewest = match self.name() {
            name if is_postal_name(name) || self.plan.compact && is_identifier_name(name) => 3,
            // A few different numbers under `household` may be its size.
            name if self.plan.compact && is_subject_name(name) => 20,
            _ => return false,
        };
        (fewest..numbers.sample.len()).contains(&numbers.distinct_and_median().0)
    }

    /// Whether whole numbers only number or name the rows.
    fn numbering(&self) -> Option<Decision> {
        let numbers = &self.tally.numbers;
        if !numbers.all_whole || numbers.min < 0.0 {
            return None;
        }
        let n = numbers.count.max(self.plan.sampled_from) as f64;
        let step = n / numbers.count as f64;
        let has_evidence =
            numbers.count >= MIN_EVIDENCE && 10 * self.tally.missing <= numbers.count;
        // Gaps are allowed, so that a fold or a filtered table is judged as the whole one is.
        if has_evidence
            && numbers.rising
            && numbers.min <= (n / 4.0).min(20.0 * step)
            && numbers.max <= 2.5 * n
        {
            return Some(left_out(Kind::Index, "it counts the rows"));
        }
        let is_unnamed = !self.header.named[self.col];
        let is_index =
            is_index_name(self.name()) || (is_unnamed && self.col == 0 && self.header.has_names());
        let is_candidate =
            is_index || is_identifier_name(self.name()) || (is_unnamed && self.col < 3);
        let (distinct, median) = is_candidate.then(|| numbers.distinct_and_median())?;
        let share = distinct as f64 / numbers.sample.len() as f64;
        if is_index && (share > 0.9 || self.name().starts_with("__")) {
            Some(left_out(Kind::Index, "it numbers the rows"))
        } else if has_evidence && !is_unnamed && share > 0.5 {
            Some(left_out(
                Kind::Identifier,
                "named as one, and most values occur once",
            ))
        } else if has_evidence
            && is_unnamed
            && self.header.place.has_lines()
            && share > 0.9
            && median >= 1e5
        {
            Some(left_out(
                Kind::Identifier,
                "long whole numbers that seldom repeat",
            ))
        } else {
            None
        }
    }
}
