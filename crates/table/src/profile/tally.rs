//! What one pass learns about a column, in bounded memory.

use super::vocabulary::Vocabulary;
use crate::{
    Cell, Decimal,
    date::{self, Reading},
    number,
    text::composed,
    unit::{self, Unit},
};

/// Different texts counted in one column; later ones are only counted as a whole.
pub(super) const MAX_LEVELS: usize = 50_000;

/// Room for the texts of one column, so that long ones cannot crowd out the other columns.
const COLUMN_BYTES: usize = 8 << 20;

/// A text, and the line it is on.
pub(super) type Sighting = Option<(u64, String)>;

#[derive(Debug)]
pub(super) struct Tally {
    pub(super) numbers: Numbers,
    pub(super) missing: usize,
    /// Whether numbers are counted among the levels too.
    pub(super) counts_numbers: bool,
    pub(super) words: Option<Box<Words>>,
}

#[derive(Clone, Debug)]
pub(super) struct Numbers {
    pub(super) count: usize,
    pub(super) n_zeros: usize,
    pub(super) sum: f64,
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) last: f64,
    pub(super) all_whole: bool,
    pub(super) rising: bool,
    /// The first few, for as long as all are whole.
    pub(super) sample: Vec<f64>,
}

#[derive(Debug, Default)]
pub(super) struct Words {
    /// Cells of text, other than placeholders such as `-`.
    pub(super) count: usize,
    pub(super) placeholders: usize,
    pub(super) first: Sighting,
    pub(super) levels: Levels,
    pub(super) dates: Dates,
    pub(super) quantities: Quantities,
    pub(super) vocabulary: Option<Vocabulary>,
    pub(super) n_percent: usize,
    /// The most digits of a number that starts with a needless zero.
    pub(super) padded_width: usize,
}

/// The texts that are numbers with the unit of the first.
#[derive(Debug, Default)]
pub(super) struct Quantities {
    pub(super) unit: Option<Unit>,
    pub(super) numbers: Numbers,
    pub(super) first_other: Sighting,
}

#[derive(Debug, Default)]
pub(super) struct Levels {
    /// For each text in composed form and with plain spaces, its count and how it was first spelled if that differs.
    pub(super) counts: foldhash::HashMap<Box<str>, (usize, Option<Box<str>>)>,
    /// The sum of the counts.
    pub(super) n_counted: usize,
    bytes: usize,
    pub(super) overflowed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Dates {
    pub(super) count: usize,
    /// Those that are only a month or a time of day.
    pub(super) n_partial: usize,
    pub(super) first_other: Sighting,
    /// The first date that needs an order, and the first that each order cannot read.
    pub(super) first_by_order: Sighting,
    pub(super) not_dmy: Sighting,
    pub(super) not_mdy: Sighting,
    pub(super) sum_dmy: f64,
    pub(super) sum_mdy: f64,
    pub(super) has_time: bool,
    pub(super) n_dotted: usize,
    /// Dates that need an order and have no dots.
    pub(super) n_by_order: usize,
    /// Times without and with an offset.
    pub(super) n_by_offset: [usize; 2],
}

/// What all columns share: their memory, and the decimal mark.
pub(super) struct Shared {
    decimal: Option<Decimal>,
    pub(super) sample_len: usize,
    level_bytes: usize,
    max_levels: usize,
}

impl Shared {
    pub(super) fn new(header: &crate::Header, max_levels: usize) -> Self {
        Self {
            decimal: header.decimal,
            sample_len: (1_000_000 / header.n_cols()).clamp(1, 2_000),
            level_bytes: 64 << 20,
            max_levels,
        }
    }
}

impl Tally {
    pub(super) fn new(counts_numbers: bool) -> Self {
        Self {
            numbers: Numbers::default(),
            missing: 0,
            counts_numbers,
            words: None,
        }
    }

    /// `spelling` is the cell as it was typed, if that is kept.
    pub(super) fn add(
        &mut self,
        cell: Cell<'_>,
        spelling: Option<&str>,
        line: u64,
        shared: &mut Shared,
    ) {
        let mut buffer = zmij::Buffer::new();
        let text = match cell {
            Cell::Missing => return self.missing += 1,
            Cell::Number(value) => {
                self.numbers.add(value, shared.sample_len);
                if let Some(text) = spelling.filter(|text| number::says_more(text)) {
                    let words = self.words.get_or_insert_default();
                    words.n_percent += usize::from(number::is_percent(text) && value != 0.0);
                    if text.bytes().all(|byte| byte.is_ascii_digit()) {
                        words.padded_width = words.padded_width.max(text.len());
                    }
                }
                if !self.counts_numbers {
                    return;
                }
                spelling.unwrap_or_else(|| number::spell(value, &mut buffer))
            }
            Cell::Text(text) => {
                self.add_word(text, line, shared.decimal);
                text
            }
        };
        let words = self.words.get_or_insert_default();
        words.levels.add(text, 1, shared);
        if let Some(vocabulary) = &mut words.vocabulary {
            vocabulary.add(text);
        }
    }

    /// Counts the cells of `n_rows` that a sparse frame left out.
    pub(super) fn add_zeros(&mut self, n_rows: usize, shared: &mut Shared) {
        let count =
            n_rows - (self.numbers.count + self.missing + self.n_words() + self.n_placeholders());
        if count == 0 {
            return;
        }
        let numbers = &mut self.numbers;
        (numbers.count, numbers.n_zeros) = (numbers.count + count, numbers.n_zeros + count);
        (numbers.min, numbers.max) = (numbers.min.min(0.0), numbers.max.max(0.0));
        // With more than one, the column neither counts nor names the rows.
        if count > 1 {
            (numbers.rising, numbers.sample) = (false, Vec::new());
        }
        if self.counts_numbers {
            self.words
                .get_or_insert_default()
                .levels
                .add("0", count, shared);
        }
    }

    fn add_word(&mut self, text: &str, line: u64, decimal: Option<Decimal>) {
        let words = self.words.get_or_insert_default();
        if number::is_placeholder(text) {
            words.placeholders += 1;
            return;
        }
        words.count += 1;
        sight(&mut words.first, line, text);
        // A column that begins with this many other texts is not one of dates.
        if words.count < 100 + 2 * words.dates.count {
            words.dates.add(text, line);
        }
        if words.count < 100 + 2 * words.quantities.numbers.count {
            words.quantities.add(text, line, decimal);
        }
    }

    pub(super) fn n_words(&self) -> usize {
        self.words.as_ref().map_or(0, |words| words.count)
    }

    pub(super) fn n_placeholders(&self) -> usize {
        self.words.as_ref().map_or(0, |words| words.placeholders)
    }
}

fn sight(first: &mut Sighting, line: u64, text: &str) {
    first.get_or_insert_with(|| (line, text.to_owned()));
}

impl Quantities {
    fn add(&mut self, text: &str, line: u64, decimal: Option<Decimal>) {
        match unit::quantity(text, decimal) {
            Some((value, unit)) if *self.unit.get_or_insert_with(|| unit.clone()) == unit => {
                self.numbers.add(value, 0)
            }
            _ => sight(&mut self.first_other, line, text),
        }
    }
}

impl Default for Numbers {
    fn default() -> Self {
        Self {
            count: 0,
            n_zeros: 0,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            last: f64::NEG_INFINITY,
            all_whole: true,
            rising: true,
            sample: Vec::new(),
        }
    }
}

impl Numbers {
    /// The count, sum and range of both.
    pub(super) fn joined(&self, other: &Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn add(&mut self, value: f64, sample_len: usize) {
        self.count += 1;
        self.n_zeros += usize::from(value == 0.0);
        self.sum += value;
        // No NaN comes here, and comparisons are faster than `f64::min`.
        self.min = if value < self.min { value } else { self.min };
        self.max = if value > self.max { value } else { self.max };
        if self.all_whole {
            self.all_whole = value as i64 as f64 == value;
            self.rising &= value > self.last;
            if self.sample.len() < sample_len {
                self.sample.push(value);
            }
        }
        self.last = value;
    }

    /// Clamped, since the sum can round past the range or overflow.
    pub(super) fn mean(&self) -> f64 {
        if self.count == 0 {
            0.0
        } else {
            (self.sum / self.count as f64).clamp(self.min, self.max)
        }
    }

    /// The number of different values in the sample, and its median.
    pub(super) fn distinct_and_median(&self) -> (usize, f64) {
        let mut sorted = self.sample.clone();
        sorted.sort_by(f64::total_cmp);
        (
            sorted.chunk_by(|a, b| a == b).count(),
            sorted.get(sorted.len() / 2).copied().unwrap_or(0.0),
        )
    }
}

impl Levels {
    fn add(&mut self, text: &str, times: usize, shared: &mut Shared) {
        let mut key = composed(text);
        if key.contains('\u{a0}') {
            key = key.replace('\u{a0}', " ").into();
        }

        if let Some((count, _)) = self.counts.get_mut(&*key) {
            *count += times;
            self.n_counted += times;
            return;
        }
        // Every column has room for a few short levels, however many columns there are.
        let cost = if self.counts.len() < 16 && text.len() <= 64 {
            0
        } else {
            text.len() + 80
        };
        if self.counts.len() < shared.max_levels
            && cost <= shared.level_bytes.min(COLUMN_BYTES - self.bytes)
        {
            self.bytes += cost;
            self.n_counted += times;
            shared.level_bytes -= cost;
            self.counts
                .insert((*key).into(), (times, (key != text).then(|| text.into())));
        } else {
            self.overflowed = true;
        }
    }

    /// Most frequent first, and in order of text among equals.
    pub(super) fn by_count(&self) -> Vec<(&str, usize)> {
        let mut levels: Vec<_> = self
            .counts
            .iter()
            .map(|(key, (count, spelling))| (spelling.as_deref().unwrap_or(key), *count))
            .collect();
        levels.sort_unstable_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
        levels
    }

    /// Whether enough texts come back, in enough rows, to learn from, though the rest occur once.
    pub(super) fn many_repeat(&self) -> bool {
        let n_single = self
            .counts
            .values()
            .filter(|(count, _)| *count == 1)
            .count();
        self.counts.len() - n_single >= 300 && 10 * n_single <= 6 * self.n_counted
    }

    /// Whether the counted texts occur less than twice on average.
    pub(super) fn mostly_distinct(&self) -> bool {
        2 * self.counts.len() > self.n_counted
    }
}

impl Dates {
    fn add(&mut self, text: &str, line: u64) {
        let (dmy, mdy) = match date::parse(text) {
            None => return sight(&mut self.first_other, line, text),
            Some(Reading::Certain(days)) => (Some(days), Some(days)),
            Some(Reading::Partial(days)) => {
                self.n_partial += 1;
                (Some(days), Some(days))
            }
            Some(Reading::ByOrder { dmy, mdy }) => {
                self.n_by_order += 1;
                sight(&mut self.first_by_order, line, text);
                (dmy, mdy)
            }
            Some(Reading::Dotted { dmy, mdy }) => {
                self.n_dotted += 1;
                sight(&mut self.first_by_order, line, text);
                (dmy, mdy)
            }
        };
        self.count += 1;
        if let Some(has_offset) = date::has_offset(text) {
            self.n_by_offset[usize::from(has_offset)] += 1;
        }
        self.has_time |= dmy.or(mdy).is_some_and(|days| days.fract() != 0.0);
        for (days, sum, failure) in [
            (dmy, &mut self.sum_dmy, &mut self.not_dmy),
            (mdy, &mut self.sum_mdy, &mut self.not_mdy),
        ] {
            match days {
                Some(days) => *sum += days,
                None => sight(failure, line, text),
            }
        }
    }
}
