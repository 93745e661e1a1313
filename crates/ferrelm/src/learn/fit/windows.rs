//! The rows beyond the sample, dealt at random into windows that are binned one at a time.

use std::collections::HashSet;

use ferrelm_table::records::Records;
use linalg_core::Matrix;

use super::encoded::{Context, Encoded};
use crate::Result;
use crate::learn::budget::Budget;
use crate::learn::rules::Labelled;
use crate::learn::source::Source;

pub(super) struct Windows<'a> {
    context: &'a Context<'a>,
    encoded: &'a Encoded,
    /// The groups that are held out, which no window may have.
    held_groups: HashSet<u64>,
    pub count: usize,
}

impl<'a> Windows<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        encoded: &'a Encoded,
        held_groups: &[u64],
        budget: Budget,
    ) -> Self {
        let rows = budget.window_rows(encoded.features.rules.len(), context.objective.n_scores());
        let count = (context.sample.n_rows - context.sample.positions.len()).div_ceil(rows);
        Self {
            context,
            encoded,
            held_groups: held_groups.iter().copied().collect(),
            count,
        }
    }

    /// Window `at`, in one pass over the source, unless it is empty.
    pub(super) fn read(&self, source: &mut Source<'_>, at: usize) -> Result<Option<Labelled>> {
        let (
            Context {
                sample, objective, ..
            },
            features,
        ) = (self.context, &self.encoded.features);
        let mut binned = self
            .encoded
            .rules
            .0
            .like(Matrix::zeros(0, features.rules.len()).view())?;
        let (mut y, mut weights) = (Matrix::zeros(0, objective.units.len()), Vec::new());
        let mut sampled = sample.positions.iter().peekable();
        source.each(|start, records: &Records| {
            // Multiples of the golden ratio spread evenly, and follow no period of the rows.
            let window = |row: usize| {
                (((row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * self.count as u64) >> 32
            };
            let is_wanted = |&i: &usize| {
                sampled.next_if_eq(&&(start + i)).is_none()
                    && window(start + i) == at as u64
                    && records.weight(i) > 0.0
                    && records
                        .groups
                        .get(i)
                        .is_none_or(|group| !self.held_groups.contains(group))
            };
            let records =
                records.select(&(0..records.n_rows()).filter(is_wanted).collect::<Vec<_>>());
            binned.append(features.matrix(&features.rules, &records, None).view())?;
            weights.extend(objective.weights(&records));
            Ok(y.append_rows(objective.outputs(&records).view())?)
        })?;
        (!weights.is_empty())
            .then(|| Ok((binned, objective.targets_of(&y, &weights)?)))
            .transpose()
    }
}
