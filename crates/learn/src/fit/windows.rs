//! The rows beyond the sample, dealt at random into windows that are binned one at a time.

use std::collections::HashSet;

use forest::Binned;
use linalg_core::Matrix;
use records::Records;

use super::encoded::{Context, Encoded};
use crate::Result;
use crate::budget::Budget;
use crate::rules::Labelled;
use crate::source::Source;

pub(super) struct Windows<'a> {
    context: &'a Context<'a>,
    encoded: &'a Encoded,
    /// Of the rows that are held out, whose groups and copies no window may have.
    held_kin: HashSet<u64>,
    pub count: usize,
}

struct Gathered {
    binned: Binned,
    y: Matrix,
    weights: Vec<f64>,
}

impl<'a> Windows<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        encoded: &'a Encoded,
        held: Option<&Records>,
        budget: Budget,
    ) -> Self {
        let rows = budget.window_rows(encoded.features.rules.len(), context.objective.n_scores());
        let count = (context.sample.n_rows - context.sample.positions.len()).div_ceil(rows);
        Self {
            context,
            encoded,
            held_kin: held
                .into_iter()
                .flat_map(|held| context.sample.kin(held))
                .collect(),
            count,
        }
    }

    /// Window `at`, in one pass over the source, unless it is empty.
    pub(super) fn read(&self, source: &mut Source<'_>, at: usize) -> Result<Option<Labelled>> {
        let width = self.encoded.features.rules.len();
        let mut rows = Gathered {
            binned: self.encoded.rules.0.like(Matrix::zeros(0, width).view())?,
            y: Matrix::zeros(0, self.context.objective.units.len()),
            weights: Vec::new(),
        };
        self.gather(source, at, &mut rows)?;
        (!rows.weights.is_empty())
            .then(|| self.labelled(rows))
            .transpose()
    }

    /// The rows that are already encoded, which are `train` of the sample, and then the first window.
    pub(super) fn read_after(&self, train: &[usize], source: &mut Source<'_>) -> Result<Labelled> {
        let mut rows = {
            let (records, objective) = (
                self.context.sample.records.select(train),
                self.context.objective,
            );
            Gathered {
                binned: self.encoded.rules.0.clone(),
                y: objective.outputs(&records),
                weights: objective.weights(&records),
            }
        };
        self.gather(source, 0, &mut rows)?;
        self.labelled(rows)
    }

    fn labelled(&self, rows: Gathered) -> Result<Labelled> {
        Ok((
            rows.binned,
            self.context.objective.targets_of(&rows.y, &rows.weights)?,
        ))
    }

    fn gather(&self, source: &mut Source<'_>, at: usize, rows: &mut Gathered) -> Result<()> {
        let Context {
            sample, objective, ..
        } = self.context;
        let (features, Gathered { binned, y, weights }) = (&self.encoded.features, rows);
        let mut sampled = sample.positions.iter().peekable();
        source.each(|start, records: &Records| {
            // Multiples of the golden ratio spread evenly, and follow no period of the rows.
            let window = |row: usize| {
                (((row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * self.count as u64) >> 32
            };
            let kin = if self.held_kin.is_empty() {
                Vec::new()
            } else {
                sample.kin(records)
            };
            let is_wanted = |&i: &usize| {
                sampled.next_if_eq(&&(start + i)).is_none()
                    && window(start + i) == at as u64
                    && records.weight(i) > 0.0
                    && sample.fences.admit(records.targets.row(i))
                    && kin.get(i).is_none_or(|kin| !self.held_kin.contains(kin))
            };
            let records =
                records.select(&(0..records.n_rows()).filter(is_wanted).collect::<Vec<_>>());
            binned.append(features.matrix(&features.rules, &records, None).view())?;
            weights.extend(objective.weights(&records));
            Ok(y.append_rows(objective.outputs(&records).view())?)
        })
    }
}
