//! The rows that are held in memory, and what one pass learns of the rest.

use std::collections::{BTreeMap, HashSet};

use linalg_core::mean_around;
use records::advice::Setting;
use records::{Records, Schema, advice};

use super::budget::Budget;
use super::outliers::{END_ROWS, Slips, Weights, check_fill_values};
use super::rows::{Rows, spread};
use super::source::{self, Source, class_of};
use super::split::{FOLDS, Sides};
use super::{Copies, Effort, Fences, Splitter, Task};
use crate::{Result, unsuitable};
use elm::scaling::UNBOUNDED;
use linalg_core::Extremes;

/// A table with no more distinct rows than this is put in a canonical form.
pub(crate) const FEW_DISTINCT: usize = 32;
const MOST_COPIES: f64 = 20.0;
/// A target piles up at an end if this share of the rows, and so many, lie within that share of its range from it.
const PILE: (f64, usize, f64) = (0.01, 5, 0.001);

/// The rows, of `n_rows` with `n_values` cells each, from which a plan is chosen.
pub fn sample_positions(n_rows: usize, n_values: usize, effort: Option<Effort>) -> Vec<usize> {
    let budget = super::Params {
        effort,
        ..Default::default()
    }
    .budget();
    spread(n_rows, budget.lone_sample_rows(n_values))
}

/// Each learner has its own scores and derivatives.
const OUTPUT_CELLS: usize = 2;

/// The cells that a blend holds of a row.
pub(crate) fn cells(n_values: usize, n_sparse: usize, n_outputs: usize) -> usize {
    /// Stands for the entries of a sparse row, which are not known yet.
    const SPARSE_CELLS: usize = 32;
    n_values + n_sparse.min(SPARSE_CELLS) + OUTPUT_CELLS * n_outputs + 4
}

/// What all rows show of one target or class.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    /// The weight of the class.
    pub total: f64,
    pub is_whole: bool,
    extremes: Extremes,
    weights: Weights,
}

pub(crate) struct Sample {
    pub schema: Schema,
    pub task: Task,
    /// Every weight is above zero, and every target within the fences.
    pub records: Records,
    /// The rows of the source that were drawn.
    pub positions: Vec<usize>,
    /// The rows of the source.
    pub n_rows: usize,
    pub tallies: Vec<Tally>,
    pub fences: Fences,
    pub slips: Vec<Slips>,
    copies: Option<Copies>,
}

impl Sample {
    /// Holds the rows at `positions`. If it `screens` them, wild targets are left out, and fill values and wild weights refused.
    pub(crate) fn collect(
        source: &mut Source<'_>,
        task: Task,
        positions: Vec<usize>,
        screens: bool,
    ) -> Result<Self> {
        let (n_rows, n_outputs) = (source.rows().n_rows(), source.rows().n_outputs());
        let (mut wanted, mut held) = (positions.iter().peekable(), None::<Records>);
        let mut tallies = vec![
            Tally {
                total: 0.0,
                is_whole: true,
                extremes: Extremes::new(END_ROWS),
                weights: Weights::default()
            };
            n_outputs
        ];
        source.each(|start, records| {
            let mut picked = Vec::new();
            for i in 0..records.n_rows() {
                let weight = records.weight(i);
                let is_wanted = wanted.next_if_eq(&&(start + i)).is_some();
                if weight == 0.0 {
                    continue;
                }
                picked.extend(is_wanted.then_some(i));
                if task == Task::Classify {
                    let tally = &mut tallies[class_of(records, i, n_outputs)];
                    tally.total += weight;
                    tally.weights.add(weight);
                } else {
                    tallies[0].weights.add(weight);
                    for (tally, &y) in tallies.iter_mut().zip(records.targets.row(i)) {
                        tally.extremes.add(y);
                        tally.is_whole &= y.fract() == 0.0;
                    }
                }
            }
            Ok(held
                .get_or_insert_with(|| records.select(&[]))
                .append(&records.select(&picked))?)
        })?;
        if source.n_incomplete() == n_rows.max(1) {
            return Err(unsuitable(
                "no row has all the targets, which a resumable, reduced or distributed fit needs",
                advice!["fit one target at a time"; "leave out {} and {}", Setting::Resumable, Setting::Reduce],
            ));
        }
        let mut records = held
            .filter(|held| held.n_rows() > 0)
            .ok_or(elm::Error::NoRows)?;
        let (mut fences, mut slips) = Default::default();
        if screens {
            tallies.iter().try_for_each(|tally| tally.weights.check())?;
        }
        if screens && task == Task::Regress {
            let extremes = Vec::from_iter(tallies.iter().map(|tally| &tally.extremes));
            (fences, slips) = Fences::find(&records, &extremes, n_rows);
            if !slips.is_empty() {
                let is_admitted = |&i: &usize| fences.admit(records.targets.row(i));
                records =
                    records.select(&Vec::from_iter((0..records.n_rows()).filter(is_admitted)));
            }
            check_fill_values(&records)?;
        }
        let records = canonical(&records).unwrap_or(records);
        Ok(Self {
            schema: source.schema(),
            task,
            copies: Copies::find(&records),
            records,
            positions,
            n_rows,
            tallies,
            fences,
            slips,
        })
    }

    /// The least and the greatest values of a target in all rows that are learned from, each from the outside in.
    fn ends(&self, target: usize) -> [Vec<f64>; 2] {
        self.tallies[target].extremes.ends().map(|mut end| {
            end.retain(|&value| self.fences.admit_one(target, value));
            end
        })
    }

    /// The least value of any target.
    pub(crate) fn least(&self) -> f64 {
        (0..self.n_outputs())
            .filter_map(|j| self.ends(j)[0].first().copied())
            .fold(f64::INFINITY, f64::min)
    }

    /// For each number its floor and its ceiling: an end at which rows pile up, or else 0 if none is negative.
    pub(crate) fn bounds(&self) -> Vec<[f64; 2]> {
        let of_target = |j: usize| {
            let ends = self.ends(j);
            let range = ends.each_ref().map(|end| mean_around(end, 0));
            let is_pile = |end: f64| {
                let is_near = |y: &f64| (y - end).abs() <= PILE.2 * range[1] - PILE.2 * range[0];
                let count = self.records.targets.view().col(j).filter(is_near).count();
                self.records.exposures.is_empty()
                    && count >= PILE.1.max((PILE.0 * self.len() as f64) as usize)
            };
            let mut bounds = [0, 1].map(|end| {
                if is_pile(range[end]) {
                    range[end]
                } else {
                    UNBOUNDED[end]
                }
            });
            // Skewed amounts crowd towards their least without piling up on it.
            if ends[0][0] >= 0.0 && (ends[0][0] < range[0] || bounds[0] < 0.0) {
                bounds[0] = 0.0;
            }
            bounds
        };
        (0..self.n_outputs())
            .filter(|_| self.task == Task::Regress)
            .map(of_target)
            .collect()
    }

    /// The rows that `budget` lets a fit of this source hold.
    pub(crate) fn size(source: &mut Source<'_>, budget: Budget, is_blend: bool) -> usize {
        let (schema, n_outputs) = (source.schema(), source.rows().n_outputs());
        if is_blend {
            budget.sample_rows(cells(schema.n_values(), schema.n_sparse(), n_outputs))
        } else {
            budget.lone_sample_rows(schema.n_inputs() + OUTPUT_CELLS * n_outputs)
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.records.n_rows()
    }

    /// Whether it stands for the whole source.
    pub(crate) fn is_whole(&self) -> bool {
        self.positions.len() == self.n_rows
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.tallies.len()
    }

    /// The weight of each class in the whole source.
    pub(crate) fn totals(&self) -> Vec<f64> {
        self.tallies.iter().map(|tally| tally.total).collect()
    }

    /// Its rows as plain numbers.
    pub(crate) fn expanded(&self) -> Rows {
        source::expand(&self.schema, &self.records, self.task, self.n_outputs())
    }

    /// For each of `records` what it shares with the rows that a split keeps with it. Empty if it keeps none.
    pub(crate) fn kin(&self, records: &Records) -> Vec<u64> {
        self.copies
            .as_ref()
            .map_or_else(|| records.groups.clone(), |copies| copies.keys(records, 0))
    }

    /// Whether only copies must stay together in a split, and it holds all of those.
    pub(crate) fn knows_all_copies(&self) -> bool {
        let Records { groups, times, .. } = &self.records;
        groups.is_empty() && times.is_empty() && (self.copies.is_none() || self.is_whole())
    }

    /// Forgets the groups and the times if no rows can be held out by them.
    pub(crate) fn make_splittable(&mut self, seed: u64) {
        if (self.splitter(&self.records, seed).choosing(FOLDS, 1)).is_err() {
            self.records.groups.clear();
            self.records.times.clear();
            self.copies = Copies::find(&self.records);
        }
    }

    /// Deals `records`, which are some of its own.
    pub(crate) fn splitter(&self, records: &Records, seed: u64) -> Splitter {
        self.splitter_by(records, seed, |copies| copies.keys(records, 0))
    }

    /// Deals all its rows, and parts most of the copies if later rows may be copies too.
    pub(crate) fn splitter_with_repeats(&self, seed: u64) -> Splitter {
        self.splitter_by(&self.records, seed, |it| {
            it.keys_with_repeats(&self.records)
        })
    }

    fn splitter_by(
        &self,
        records: &Records,
        seed: u64,
        keys: impl Fn(&Copies) -> Vec<u64>,
    ) -> Splitter {
        let (n_rows, is_event) = (records.n_rows(), |i: &usize| {
            records.targets[(*i, 0)] != 0.0
        });
        // Rare events are dealt as a class, so that every fold has its share of them.
        let are_rare = 2 * (0..n_rows).filter(is_event).count() < n_rows;
        let class = |i| match self.task {
            Task::Classify => class_of(records, i, self.n_outputs()),
            _ => usize::from(are_rare && is_event(&i)),
        };
        let classes: Vec<usize> = (0..n_rows).map(class).collect();
        Splitter::new(&records.groups, &records.times, &classes, seed)
            .with_copies(self.copies.as_ref().map(keys).unwrap_or_default())
    }

    /// For each held-out row of each fold, whether no copy of it trains there.
    pub(crate) fn are_new(&self, folds: &[Sides]) -> Vec<bool> {
        let keys = (self.copies.as_ref()).map_or_else(Vec::new, |it| it.keys(&self.records, 0));
        let of_fold = |Sides { train, held }: &Sides| {
            let known = HashSet::<_>::from_iter(train.iter().filter_map(|&i| keys.get(i)));
            Vec::from_iter(
                held.iter()
                    .map(|&i| keys.get(i).is_none_or(|it| !known.contains(it))),
            )
        };
        folds.iter().flat_map(of_fold).collect()
    }
}

/// With few distinct rows: those rows, sorted, in copies of about unit weight. Every choice is then
/// the same for any order, and for a weight as for as many repeats, which at this size would
/// otherwise decide the model.
fn canonical(records: &Records) -> Option<Records> {
    let mut distinct = BTreeMap::new();
    for i in 0..records.n_rows() {
        let entries = records
            .sparse
            .row(i)
            .iter()
            .flat_map(|entry| [entry.0.into(), entry.1]);
        let cells = records
            .values
            .row(i)
            .iter()
            .chain(records.targets.row(i))
            .copied()
            .chain(entries);
        let cells = cells.chain(
            [&records.times, &records.exposures, &records.offsets]
                .into_iter()
                .filter_map(|part| part.get(i).copied()),
        );
        let bits: Vec<u64> = cells
            .map(f64::to_bits)
            .chain(records.groups.get(i).copied())
            .collect();
        distinct.entry(bits).or_insert((i, 0.0)).1 += records.weight(i);
        if distinct.len() > FEW_DISTINCT {
            return None;
        }
    }
    let (mut rows, mut weights) = (Vec::new(), Vec::new());
    for (row, weight) in distinct.into_values() {
        let copies = f64::min(weight.ceil(), MOST_COPIES);
        rows.extend(std::iter::repeat_n(row, copies as usize));
        weights.resize(rows.len(), weight / copies);
    }
    Some(Records {
        weights,
        ..records.select(&rows)
    })
}
