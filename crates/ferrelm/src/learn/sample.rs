//! The rows that are held in memory, and what one pass learns of the rest.

use std::collections::BTreeMap;

use ferrelm_table::records::{Records, Schema};

use super::budget::Budget;
use super::rows::{Rows, spread};
use super::source::{self, Source, class_of};
use super::{Effort, Splitter, Task};
use crate::Result;

/// A table with no more distinct rows than this is put in a canonical form.
pub(super) const FEW_DISTINCT: usize = 32;
const MOST_COPIES: f64 = 20.0;

/// The rows, of `n_rows` with `n_values` cells each, from which a plan is chosen.
#[doc(hidden)]
pub fn sample_positions(n_rows: usize, n_values: usize, effort: Option<Effort>) -> Vec<usize> {
    let budget = super::Params {
        effort,
        ..Default::default()
    }
    .budget();
    spread(n_rows, budget.lone_sample_rows(n_values))
}

/// What all rows show of one target or class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tally {
    /// The weighted sum.
    pub total: f64,
    pub least: f64,
    pub is_whole: bool,
}

pub(super) struct Sample {
    pub schema: Schema,
    pub task: Task,
    /// Every weight is above zero.
    pub records: Records,
    /// The rows of the source that were drawn.
    pub positions: Vec<usize>,
    /// The rows of the source.
    pub n_rows: usize,
    pub tallies: Vec<Tally>,
}

impl Sample {
    /// Draws at most `count` rows.
    pub(super) fn collect(source: &mut Source<'_>, task: Task, count: usize) -> Result<Self> {
        let (n_rows, n_outputs) = (source.rows().n_rows(), source.rows().n_outputs());
        let positions = spread(n_rows, count);
        let (mut wanted, mut held) = (positions.iter().peekable(), None::<Records>);
        let mut tallies = vec![
            Tally {
                total: 0.0,
                least: f64::INFINITY,
                is_whole: true
            };
            n_outputs
        ];
        source.each(|start, records| {
            let mut picked = Vec::new();
            for i in 0..records.n_rows() {
                let weight = records.weight(i);
                if wanted.next_if_eq(&&(start + i)).is_some() && weight > 0.0 {
                    picked.push(i);
                }
                if task == Task::Classify {
                    tallies[class_of(records, i, n_outputs)].total += weight;
                } else if weight > 0.0 {
                    for (tally, &y) in tallies.iter_mut().zip(records.targets.row(i)) {
                        tally.total += weight * y;
                        tally.least = tally.least.min(y);
                        tally.is_whole &= y.fract() == 0.0;
                    }
                }
            }
            Ok(held
                .get_or_insert_with(|| records.select(&[]))
                .append(&records.select(&picked))?)
        })?;
        let records = held
            .filter(|held| held.n_rows() > 0)
            .ok_or(elm::Error::NoRows)?;
        Ok(Self {
            schema: source.schema(),
            task,
            records: canonical(&records).unwrap_or(records),
            positions,
            n_rows,
            tallies,
        })
    }

    /// The rows that `budget` lets a fit of this source hold.
    pub(super) fn size(source: &mut Source<'_>, budget: Budget, is_joined: bool) -> usize {
        /// Stands for the entries of a sparse row, which are not known yet.
        const SPARSE_CELLS: usize = 32;
        let (schema, n_outputs) = (source.schema(), source.rows().n_outputs());
        if is_joined {
            budget.sample_rows(
                schema.n_values() + schema.n_sparse().min(SPARSE_CELLS) + n_outputs + 4,
            )
        } else {
            budget.lone_sample_rows(schema.n_inputs() + n_outputs)
        }
    }

    pub(super) fn len(&self) -> usize {
        self.records.n_rows()
    }

    /// Whether it stands for the whole source.
    pub(super) fn is_whole(&self) -> bool {
        self.positions.len() == self.n_rows
    }

    pub(super) fn n_outputs(&self) -> usize {
        self.tallies.len()
    }

    /// The weighted sum of each target, or the weight of each class, over the whole source.
    pub(super) fn totals(&self) -> Vec<f64> {
        self.tallies.iter().map(|tally| tally.total).collect()
    }

    /// Its rows as plain numbers.
    pub(super) fn expanded(&self) -> Rows {
        source::expand(&self.schema, &self.records, self.task, self.n_outputs())
    }

    /// Deals `records`, which are some of its own.
    pub(super) fn splitter(&self, records: &Records, seed: u64) -> Splitter {
        let class = |i| match self.task {
            Task::Classify => class_of(records, i, self.n_outputs()),
            _ => 0,
        };
        let classes: Vec<usize> = (0..records.n_rows()).map(class).collect();
        Splitter::new(&records.groups, &records.times, &classes, seed)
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
            [&records.times, &records.exposures]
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
