//! What one pass learns about a column, in bounded memory.

use crate::{
    Cell,
    date::{self, Reading},
    number,
    text::composed,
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

#[derive(Debug)]
pub(super) struct Numbers {
    pub(super) count: usize,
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
}

#[derive(Debug, Default)]
pub(super) struct Levels {
    /// For each text in composed form, its count and how it was first spelled if that differs.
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
}

/// Memory that all columns share.
pub(super) struct Budget {
    pub(super) sample_len: usize,
    level_bytes: usize,
    max_levels: usize,
}

impl Budget {
    pub(super) fn new(n_cols: usize, max_levels: usize) -> Self {
        Self {
            sample_len: (1_000_000 / n_cols).clamp(1, 2_000),
            level_bytes: 64 << 20,
            max_levels,
        }
    }
}

impl Tally {
    pub(super) fn new(counts_numbers: bool) -> Self {
        let numbers = Numbers {
            count: 0,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            last: f64::NEG_INFINITY,
            all_whole: true,
            rising: true,
            sample: Vec::new(),
        };
        Self {
            numbers,
            missing: 0,
            counts_numbers,
            words: None,
        }
    }

    pub(super) fn add(&mut self, cell: Cell<'_>, line: u64, budget: &mut Budget) {
        match cell {
            Cell::Missing => self.missing += 1,
            Cell::Number(value) => {
                self.numbers.add(value, budget.sample_len);
                if self.counts_numbers {
                    self.levels()
                        .add(number::spell(value, &mut zmij::Buffer::new()), budget);
                }
            }
            Cell::Text(text) => {
                self.add_word(text, line);
                self.levels().add(text, budget);
            }
        }
    }

    /// As [`Tally::add`], but the level is the cell's own `spelling`.
    pub(super) fn add_label(
        &mut self,
        cell: Cell<'_>,
        spelling: &str,
        line: u64,
        budget: &mut Budget,
    ) {
        match cell {
            Cell::Number(value) => self.numbers.add(value, budget.sample_len),
            Cell::Text(text) => self.add_word(text, line),
            Cell::Missing => {}
        }
        self.levels().add(spelling, budget);
    }

    fn add_word(&mut self, text: &str, line: u64) {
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
    }

    fn levels(&mut self) -> &mut Levels {
        &mut self.words.get_or_insert_default().levels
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

impl Numbers {
    #[inline]
    pub(super) fn add(&mut self, value: f64, sample_len: usize) {
        self.count += 1;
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
    fn add(&mut self, text: &str, budget: &mut Budget) {
        let key = composed(text);

        if let Some((count, _)) = self.counts.get_mut(&*key) {
            *count += 1;
            self.n_counted += 1;
            return;
        }
        // Every column has room for a few short levels, however many columns there are.
        let cost = if self.counts.len() < 16 && text.len() <= 64 {
            0
        } else {
            text.len() + 80
        };
        if self.counts.len() < budget.max_levels
            && cost <= budget.level_bytes.min(COLUMN_BYTES - self.bytes)
        {
            self.bytes += cost;
            self.n_counted += 1;
            budget.level_bytes -= cost;
            self.counts
                .insert((*key).into(), (1, (key != text).then(|| text.into())));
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
                sight(&mut self.first_by_order, line, text);
                (dmy, mdy)
            }
        };
        self.count += 1;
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
