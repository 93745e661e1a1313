//! Who trains and who is scored: shuffled, by group, or by time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use records::advice;
use records::advice::Setting;

use super::rows::shuffled;
use super::unsuitable;
use crate::Result;

/// The most folds that a fit makes its choices on.
pub(crate) const FOLDS: usize = 5;
/// For each so many rows that should be held out, one should be outside the commonest class.
const ROWS_PER_EVENT: usize = 30;
/// Groups and times can make folds lopsided. One that trains on a smaller share of the rows says little about a fit on all.
const LEAST_TRAINED: f64 = 0.125;
/// Such folds together must hold out this share of the rows, or so many.
const LEAST_HELD: (f64, usize) = (0.05, 500);

/// One in so many of `n_rows` is held out. Long tables can tell as much from a smaller share.
pub(crate) fn parts_of(n_rows: usize) -> usize {
    FOLDS.max(n_rows.isqrt() / 40)
}

/// Deals rows into folds.
#[derive(Clone, Debug)]
pub struct Splitter {
    groups: Vec<u64>,
    times: Vec<f64>,
    classes: Vec<usize>,
    /// Equal for rows that are copies of each other. It may be empty.
    copies: Vec<u64>,
    /// Whether each class starts at the first fold, and not where the last one ended.
    restarts: bool,
    seed: u64,
    /// The rows that take part, shuffled.
    order: Vec<usize>,
}

/// The folds. With groups a fold scores one part of them, and trains on the others. With times it
/// scores one span, and trains on the earlier ones. With both, both hold.
#[derive(Clone, Debug)]
pub struct Split {
    count: usize,
    /// For each row. Either may be empty.
    parts: Vec<u32>,
    spans: Vec<u32>,
    order: Vec<usize>,
}

/// The rows of one fold.
#[derive(Clone, Debug)]
pub(crate) struct Sides {
    pub train: Vec<usize>,
    pub held: Vec<usize>,
}

impl Splitter {
    /// `classes` has an entry for each row, and is all 0 for numbers. `groups` and `times` may be empty.
    pub fn new(groups: &[u64], times: &[f64], classes: &[usize], seed: u64) -> Self {
        Self {
            groups: groups.to_vec(),
            times: times.to_vec(),
            classes: classes.to_vec(),
            copies: Vec::new(),
            restarts: false,
            seed,
            order: shuffled(classes.len(), seed),
        }
    }

    /// Keeps the rows that have one key in one fold.
    pub fn with_copies(self, copies: Vec<u64>) -> Self {
        Self { copies, ..self }
    }

    /// Deals in the order of the rows, and starts each class at the first fold.
    pub fn unshuffled(mut self) -> Self {
        self.order.sort_unstable();
        Self {
            restarts: true,
            ..self
        }
    }

    /// Leaves out all but `rows` rows, at random.
    pub(crate) fn thinned(mut self, rows: usize) -> Self {
        self.order.truncate(rows);
        self
    }

    /// `count` folds, each with rows on both sides.
    pub fn folds(&self, count: usize) -> Result<Split> {
        if count <= self.order.len()
            && let split = self.deal(count)
            && (0..count).all(|fold| split.has_both_sides(fold))
        {
            return Ok(split);
        }
        let what = match (self.groups.is_empty(), self.times.is_empty()) {
            (true, true) => "rows",
            (false, true) => "groups",
            (true, false) => "distinct times",
            (false, false) => "groups and distinct times",
        };
        Err(unsuitable(
            format!("there are too few {what} to fill {count} folds"),
            advice!["lower {}", Setting::Folds; "check the columns of {} and {}", Setting::Group, Setting::Time],
        ))
    }

    /// The folds of a fit's own choices: as many of `parts` folds as it takes to hold out
    /// `held_rows`, with enough rare rows among them. Of folds in time the latest come first.
    pub(crate) fn choosing(&self, parts: usize, held_rows: usize) -> Result<Vec<Sides>> {
        if self.order.len() == 1 {
            return Ok(vec![Sides {
                train: self.order.clone(),
                held: self.order.clone(),
            }]);
        }
        let (split, mut folds, mut held, mut events) = (self.deal(parts), Vec::new(), 0, 0);
        let mut counts = vec![0.0; self.classes.iter().max().map_or(0, |last| last + 1)];
        self.classes.iter().for_each(|&class| counts[class] += 1.0);
        let commonest = (counts.len() > 1).then(|| elm::largest(&counts));
        let is_event = |row: &&usize| Some(self.classes[**row]) != commonest;
        let share = |share: f64| match self.groups.is_empty() && self.times.is_empty() {
            true => 1,
            false => ((share * self.order.len() as f64) as usize).max(1),
        };
        let (least_trained, least_held) =
            (share(LEAST_TRAINED), share(LEAST_HELD.0).min(LEAST_HELD.1));
        for at in 0..parts {
            let fold = if self.times.is_empty() {
                at
            } else {
                parts - 1 - at
            };
            if (held < held_rows.max(least_held) || events < held_rows / ROWS_PER_EVENT)
                && let sides = split.sides(fold)
                && sides.train.len() >= least_trained
                && !sides.held.is_empty()
            {
                let keys: HashSet<_> = sides
                    .held
                    .iter()
                    .filter_map(|&row| self.copies.get(row))
                    .collect();
                held += if keys.is_empty() {
                    sides.held.len()
                } else {
                    keys.len()
                };
                events += sides.held.iter().filter(is_event).count();
                folds.push(sides);
            }
        }
        if held < least_held {
            return Err(unsuitable(
                "too few rows can be held out, since all or nearly all share one group or one time",
                advice!["check the column of {}, or leave that out", Setting::Group; "check that of {}", Setting::Time],
            ));
        }
        Ok(folds)
    }

    /// For each row one of `count` parts, for statistics that are fitted on the other parts. A
    /// group, or else a span of time, is not divided.
    pub(crate) fn parts(&self, count: usize) -> Vec<u32> {
        match (self.groups.is_empty(), self.times.is_empty()) {
            (true, true) => self.by_class(count).0,
            (true, false) => self.by_time(count),
            (false, _) => self.by_group(count),
        }
    }

    fn deal(&self, count: usize) -> Split {
        let spans = self.by_time(count + 1);
        let (parts, order) = if self.groups.is_empty() && self.times.is_empty() {
            self.by_class(count)
        } else {
            (self.by_group(count), self.order.clone())
        };
        Split {
            count,
            parts,
            spans,
            order,
        }
    }

    fn by_class(&self, count: usize) -> (Vec<u32>, Vec<usize>) {
        let (mut parts, mut order) = (vec![0; self.classes.len()], self.order.clone());
        order.sort_by_key(|&row| self.classes[row]);
        let (mut turn, mut class, mut dealt) = (0, 0, HashMap::new());
        for &row in &order {
            if std::mem::replace(&mut class, self.classes[row]) != class && self.restarts {
                turn = 0;
            }
            let mut next = || {
                turn += 1;
                ((turn - 1) % count) as u32
            };
            parts[row] = match self.copies.get(row) {
                Some(key) => *dealt.entry(key).or_insert_with(next),
                None => next(),
            };
        }
        (parts, order)
    }

    /// Each group goes to the part with the fewest rows so far, the largest groups first.
    fn by_group(&self, count: usize) -> Vec<u32> {
        let mut sizes = BTreeMap::new();
        for &group in self.order.iter().filter_map(|&row| self.groups.get(row)) {
            *sizes.entry(group).or_insert(0) += 1;
        }
        let mut groups: Vec<(u64, usize)> = sizes.into_iter().collect();
        groups.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
        groups.sort_by_key(|group| Reverse(group.1));
        let (mut filled, mut part_of) = (vec![0; count], BTreeMap::new());
        for (group, size) in groups {
            let part = (0..count).min_by_key(|&part| filled[part]).unwrap_or(0);
            filled[part] += size;
            part_of.insert(group, part as u32);
        }
        self.groups
            .iter()
            .map(|group| part_of.get(group).copied().unwrap_or(0))
            .collect()
    }

    /// Spans of about equal rows. Rows of one time share a span, and no span is empty while times are left.
    fn by_time(&self, count: usize) -> Vec<u32> {
        let mut sorted: Vec<f64> = self
            .order
            .iter()
            .filter_map(|&row| self.times.get(row).copied())
            .collect();
        linalg_core::sort(&mut sorted);
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        let (mut starts, mut before) = (Vec::new(), 0);
        for (at, run) in runs.iter().enumerate() {
            let left = count - 1 - starts.len();
            let is_due = (2 * before + run.len()) * count > 2 * (starts.len() + 1) * sorted.len();
            if at > 0 && left > 0 && (is_due || runs.len() - at <= left) {
                starts.push(run[0]);
            }
            before += run.len();
        }
        self.times
            .iter()
            .map(|time| starts.partition_point(|start| start <= time) as u32)
            .collect()
    }
}

impl Split {
    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether the model of `fold` learns from `row`.
    pub fn trains(&self, fold: usize, row: usize) -> bool {
        self.parts
            .get(row)
            .is_none_or(|&part| part as usize != fold)
            && self
                .spans
                .get(row)
                .is_none_or(|&span| span as usize <= fold)
    }

    /// Whether the model of `fold` is scored on `row`.
    pub fn scores(&self, fold: usize, row: usize) -> bool {
        self.parts
            .get(row)
            .is_none_or(|&part| part as usize == fold)
            && self
                .spans
                .get(row)
                .is_none_or(|&span| span as usize == fold + 1)
    }

    fn has_both_sides(&self, fold: usize) -> bool {
        self.order.iter().any(|&row| self.trains(fold, row))
            && self.order.iter().any(|&row| self.scores(fold, row))
    }

    fn sides(&self, fold: usize) -> Sides {
        let side = |is_on: fn(&Self, usize, usize) -> bool| {
            self.order
                .iter()
                .copied()
                .filter(|&row| is_on(self, fold, row))
                .collect()
        };
        Sides {
            train: side(Self::trains),
            held: side(Self::scores),
        }
    }
}
