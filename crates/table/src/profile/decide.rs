//! Decides what an input column holds, and how to encode it.

use super::{
    options::Plan,
    tally::{Numbers, Sighting, Tally, Words},
};
use crate::{
    DateOrder, Error, Header, Kind, Place, Result, advice,
    advice::{Advice, Setting},
    date,
    encode::{Coding, DateStyle},
    error::{counted, quoted},
    header::Declared,
    number,
    text::folded,
    unit::Unit,
    words,
};

/// Fewer rows than this cannot show that a column is a counter or an identifier.
const MIN_EVIDENCE: usize = 8;

/// Terms of one column of free text, for a learner that takes them sparse and for one that does not.
const MAX_TERMS: usize = 50_000;
const MAX_EXPANDED_TERMS: usize = 1_000;

/// What the user, or a first pass, has said that a column is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Forced {
    Nothing,
    Number,
    Category,
    Text,
    /// Whole numbers that a first pass took for codes. They are levels if they repeat.
    Codes,
}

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
            Forced::Text => return Ok(self.terms(words)),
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
                self.text(words)
            });
        }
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
            && (dates.count == filled || 10 * (dates.count - dates.n_partial) >= 8 * filled)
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

    /// Measurements such as `12.5 kg` would otherwise pass for identifiers. A few different ones are levels.
    fn quantities(&self, words: &Words) -> Result<Option<Decision>> {
        let quantities = &words.quantities;
        let Some(unit) = &quantities.unit else {
            return Ok(None);
        };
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

    fn n_missing_numbers(&self) -> usize {
        self.tally.missing + self.tally.n_placeholders()
    }

    pub(super) fn as_numbers(&self) -> Decision {
        let numbers = &self.tally.numbers;
        let unit = match self.tally.words.as_ref().map_or(0, |words| words.n_percent) {
            _ if self.header.declared[self.col] == Declared::Durations => Unit::Seconds,
            0 => Unit::Plain,
            count if count + numbers.n_zeros == numbers.count => Unit::Percent,
            _ => Unit::Mixed,
        };
        self.measured(numbers, unit)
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
            }),
        }
    }

    fn numbers(&self) -> Decision {
        let numbers = &self.tally.numbers;
        if numbers.count == 0 {
            left_out(Kind::Empty, "no values")
        } else if self.forced == Forced::Number {
            self.as_numbers()
        } else if numbers.min == numbers.max && self.n_missing_numbers() == 0 {
            left_out(Kind::Constant, "the same in every row")
        } else if self.plan.time == Some(self.col) {
            self.as_numbers()
        } else {
            self.numbering().unwrap_or_else(|| self.as_numbers())
        }
    }

    /// Whether whole numbers may be codes, by their leading zeros or the column's name.
    pub(super) fn may_be_codes(&self) -> bool {
        let numbers = &self.tally.numbers;
        let is_open = self.forced == Forced::Nothing
            && self.plan.time != Some(self.col)
            && !self.tally.counts_numbers;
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
        let is_named =
            is_postal_name(self.name()) || self.plan.compact && is_identifier_name(self.name());
        is_named && (3..numbers.sample.len()).contains(&numbers.distinct_and_median().0)
    }

    fn terms(&self, words: &Words) -> Decision {
        let most = if self.plan.compact {
            MAX_TERMS
        } else {
            MAX_EXPANDED_TERMS
        };
        let terms = words
            .vocabulary
            .as_ref()
            .map(|vocabulary| vocabulary.terms(most))
            .unwrap_or_default();
        if terms.is_empty() {
            return left_out(Kind::Text, "no word occurs in two rows");
        }
        Decision {
            kind: Kind::Text,
            reason: format!("as the counts of {} words and pairs of words", terms.len()),
            coding: Some(Coding::Words { terms }),
        }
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

    fn text(&self, words: &Words) -> Decision {
        let levels = words.levels.by_count();
        let n_words: usize = levels.iter().map(|(text, _)| words::count(text)).sum();
        let is_prose = n_words >= 4 * levels.len();
        let n_single = levels.iter().filter(|(_, count)| *count == 1).count();
        let has_evidence = words.levels.n_counted >= MIN_EVIDENCE && levels.len() > 5;
        let is_distinct = levels.is_empty()
            || has_evidence && words.levels.mostly_distinct() && !words.levels.many_repeat();
        if levels.len() == 1 && self.tally.missing == 0 && !words.levels.overflowed {
            left_out(Kind::Constant, "the same in every row")
        } else if is_prose && (is_distinct || has_evidence && 3 * n_single >= levels.len()) {
            left_out(Kind::Text, "phrases that seldom repeat")
        } else if is_distinct {
            left_out(Kind::Identifier, "most values occur once")
        } else {
            self.category(words)
        }
    }

    fn category(&self, words: &Words) -> Decision {
        let counts = words.levels.by_count();
        let mut levels: Vec<String> = counts
            .iter()
            .take(self.plan.max_levels)
            .map(|(text, _)| (*text).into())
            .collect();
        levels.sort_unstable();
        let other = words.levels.overflowed || levels.len() < counts.len();
        let mut reason = counted(counts.len(), "level");
        if other {
            let more = if words.levels.overflowed {
                " or more"
            } else {
                ""
            };
            reason = format!(
                "{reason}{more}; the {} most frequent are kept, and the rest are pooled",
                levels.len()
            );
        }
        Decision {
            kind: Kind::Category,
            reason,
            coding: Some(Coding::Category {
                levels,
                other,
                flag: self.tally.missing > 0,
            }),
        }
    }

    fn dates(&self, words: &Words) -> Result<Decision> {
        let dates = &words.dates;
        let not_a_date = |sighting| {
            let (place, text) = self.at(sighting);
            let cause = if text.is_empty() {
                "there are numbers among the dates".into()
            } else {
                format!("{} is not a date like the others", quoted(text))
            };
            place.invalid(
                cause,
                advice!["correct the cell"; "pass {}", Setting::Categorical.to(self.name()); "leave it out with {}", Setting::Ignore.to(self.name())],
            )
        };
        if dates.first_other.is_some() || self.tally.numbers.count > 0 {
            return Err(not_a_date(&dates.first_other));
        }
        if words.levels.counts.len() == 1 && self.tally.missing == 0 {
            return Ok(left_out(Kind::Constant, "the same in every row"));
        }
        let order = match (self.header.date_order, &dates.not_dmy, &dates.not_mdy) {
            (given, ..) if dates.first_by_order.is_none() => given,
            (None, None, _) if dates.n_by_order == 0 => None,
            (Some(DateOrder::Dmy), None, _) | (None, None, Some(_)) => Some(DateOrder::Dmy),
            (Some(DateOrder::Mdy), _, None) | (None, Some(_), None) => Some(DateOrder::Mdy),
            (None, None, None) => {
                let (place, text) = self.at(&dates.first_by_order);
                return Err(place.invalid(
                    format!(
                        "the date {} could have the day or the month first",
                        quoted(text)
                    ),
                    date::order_advice(),
                ));
            }
            (Some(DateOrder::Dmy), failure, _) | (Some(DateOrder::Mdy), _, failure) => {
                return Err(not_a_date(failure));
            }
            (None, not_dmy, not_mdy) => return Err(not_a_date(not_dmy.max(not_mdy))),
        };
        let (sum, how) = match order {
            Some(DateOrder::Mdy) => (dates.sum_mdy, ", month first"),
            Some(DateOrder::Dmy) => (dates.sum_dmy, ", day first"),
            None => (dates.sum_dmy, ""),
        };
        let fill = sum / dates.count as f64;
        Ok(Decision {
            kind: Kind::Date,
            reason: match (dates.has_time, dates.n_partial == dates.count) {
                (true, true) => "as the time of day".into(),
                (true, false) => format!("as elapsed time, season, weekday and time of day{how}"),
                (false, _) => format!("as elapsed time, season and weekday{how}"),
            },
            coding: Some(Coding::Date {
                order,
                fill,
                time: dates.has_time,
                flag: self.n_missing_numbers() > 0,
                style: Some(DateStyle {
                    has_offsets: match dates.n_by_offset {
                        [_, 0] => Some(false),
                        [0, _] => Some(true),
                        _ => None,
                    },
                    has_dots: dates.n_dotted > 0,
                }),
            }),
        })
    }
}

fn is_index_name(name: &str) -> bool {
    let name = folded(name);
    name.starts_with("unnamed:")
        || name.starts_with("indexlevel")
        || name == "nulldaskindex"
        || matches!(
            &*name,
            "index" | "idx" | "#" | "row" | "rowid" | "rownames" | "rownumber"
        )
}

fn is_postal_name(name: &str) -> bool {
    let name = folded(name);
    matches!(&*name, "zip" | "plz")
        || ["zipcode", "postcode", "postalcode"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// `id`, `customer_id`, `PassengerId`, `ID number` and the like, but not `acid` or `paid`.
fn is_identifier_name(name: &str) -> bool {
    let is_id = |word: &str| {
        ["id", "uid", "uuid", "guid", "identifier"]
            .iter()
            .any(|id| word.eq_ignore_ascii_case(id))
    };
    let camel_stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    name.split(|c: char| !c.is_alphanumeric()).any(is_id)
        || camel_stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}
