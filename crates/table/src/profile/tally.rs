//! What one pass learns about a column, in bounded memory.

use super::sighting::{Sighting, sight};
use super::{dates::Dates, vocabulary::Vocabulary};
use crate::{
    Cell, Decimal, number,
    text::{composed, respellings},
    unit::{self, Unit},
};

/// Room for the texts of one column, so that long ones cannot crowd out the other columns.
const COLUMN_BYTES: usize = 8 << 20;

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
    /// The three largest numbers with their sign changed, and as they are, in ascending order.
    extremes: [[f64; 3]; 2],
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
    pub(super) largest_percent: f64,
    /// Whether a whole number has more digits than a double holds, other than the zeros of a fine unit of time.
    pub(super) has_long_codes: bool,
    /// The most digits of a number that starts with a needless zero.
    pub(super) padded_width: usize,
}

/// The texts that are numbers with the unit of the first.
#[derive(Debug, Default)]
pub(super) struct Quantities {
    pub(super) unit: Option<Unit>,
    pub(super) numbers: Numbers,
    pub(super) n_infinite: usize,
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
    pub(super) has_respellings: bool,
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
                    if number::is_percent(text) && value != 0.0 {
                        words.n_percent += 1;
                        words.largest_percent = words.largest_percent.max(value.abs());
                    }
                    words.has_long_codes |=
                        number::is_long_code(text.as_bytes()) && !text.ends_with("000");
                    if number::is_padded(text.as_bytes())
                        && text.bytes().all(|byte| byte.is_ascii_digit())
                    {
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
        (0..count.min(3)).for_each(|_| numbers.widen(0.0));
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
        if words.count < 100 + 2 * words.quantities.count() {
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

impl Quantities {
    pub(super) fn count(&self) -> usize {
        self.numbers.count + self.n_infinite
    }

    fn add(&mut self, text: &str, line: u64, decimal: Option<Decimal>) {
        match unit::quantity(text, decimal) {
            Some((value, unit)) if *self.unit.get_or_insert_with(|| unit.clone()) == unit => {
                match value.is_finite() {
                    true => self.numbers.add(value, 0),
                    false => self.n_infinite += 1,
                }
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
            extremes: [[f64::NEG_INFINITY; 3]; 2],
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
        let mut both = Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            ..self.clone()
        };
        for (ours, theirs) in both.extremes.iter_mut().zip(other.extremes) {
            theirs
                .into_iter()
                .for_each(|value| keep_largest(ours, value));
        }
        both
    }

    #[inline]
    fn widen(&mut self, value: f64) {
        if -value > self.extremes[0][0] || value > self.extremes[1][0] {
            (self.min, self.max) = (self.min.min(value), self.max.max(value));
            keep_largest(&mut self.extremes[0], -value);
            keep_largest(&mut self.extremes[1], value);
        }
    }

    /// Numbers at or past the least and the greatest that give no row away: the mean, moved by the summed distances
    /// of the three numbers at that end.
    pub(super) fn ends(&self) -> [f64; 2] {
        let mean = self.mean();
        let end = |side: usize, sign: f64| {
            let reach: f64 = self.extremes[side]
                .iter()
                .map(|value| (value - sign * mean).abs())
                .filter(|it| it.is_finite())
                .sum();
            let reach = if reach > 0.0 {
                reach
            } else {
                mean.abs().max(1.0)
            };
            (mean + sign * reach).clamp(f64::MIN, f64::MAX)
        };
        [end(0, -1.0), end(1, 1.0)]
    }

    #[inline]
    pub(super) fn add(&mut self, value: f64, sample_len: usize) {
        self.count += 1;
        self.n_zeros += usize::from(value == 0.0);
        self.sum += value;
        self.widen(value);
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
        linalg_core::sort(&mut sorted);
        (
            sorted.chunk_by(|a, b| a == b).count(),
            sorted.get(sorted.len() / 2).copied().unwrap_or(0.0),
        )
    }
}

fn keep_largest(largest: &mut [f64; 3], value: f64) {
    let [least, middle, most] = *largest;
    *largest = [
        least.max(value.min(middle)),
        middle.max(value.min(most)),
        most.max(value),
    ];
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

    /// Counts each text that is only another spelling under the commonest of them.
    pub(super) fn merge_respellings(&mut self) {
        let mut texts = Vec::from_iter(
            self.counts
                .iter()
                .map(|(text, (count, _))| (std::cmp::Reverse(*count), text.clone())),
        );
        texts.sort_unstable();
        let texts = Vec::from_iter(texts.into_iter().map(|(_, text)| text));
        for same in respellings(&texts) {
            self.has_respellings = true;
            let others = same[1..]
                .iter()
                .filter_map(|&at| self.counts.remove(&texts[at]));
            let n_others: usize = others.map(|other| other.0).sum();
            self.counts
                .entry(texts[same[0]].clone())
                .and_modify(|level| level.0 += n_others);
        }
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
