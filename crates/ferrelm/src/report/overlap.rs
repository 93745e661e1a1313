//! Whether the scored rows are those that the model was trained on.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use ferrelm_table::Task;
use ferrelm_table::records::{Field, Records};

use crate::Model;

/// The rows whose twins are counted, to learn how often rows are alike by nature.
const PROBES: usize = 2000;

pub(super) struct Overlap<'a> {
    model: &'a Model,
    /// The fingerprints of the training rows that the model kept, and of the first scored rows.
    kept: Vec<u64>,
    probes: Vec<u64>,
    /// The scored rows that have each of those.
    counts: HashMap<u64, usize>,
    n_rows: usize,
    /// Of each value, the sum and the count.
    sums: Vec<(f64, f64)>,
    /// Of the first target or of being the first class, and of the exposures.
    target: (f64, f64),
}

fn fingerprint(records: &Records, row: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    let entries = records
        .sparse
        .row(row)
        .iter()
        .flat_map(|&(at, value)| [f64::from(at), value]);
    for value in records.values.row(row).iter().copied().chain(entries) {
        hasher.write_u64(if value.is_nan() {
            1
        } else {
            (value + 0.0).to_bits()
        });
    }
    hasher.finish()
}

impl<'a> Overlap<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let rows = model.summary().map(|summary| summary.background());
        let kept = Vec::from_iter(
            rows.iter()
                .flat_map(|rows| (0..rows.n_rows()).map(|i| fingerprint(rows, i))),
        );
        Self {
            model,
            counts: kept.iter().map(|&print| (print, 0)).collect(),
            kept,
            probes: Vec::new(),
            n_rows: 0,
            sums: vec![(0.0, 0.0); model.encoder().schema().n_values()],
            target: (0.0, 0.0),
        }
    }

    pub(super) fn add(&mut self, records: &Records) {
        for i in 0..records.n_rows() {
            let (print, actual) = (fingerprint(records, i), records.targets[(i, 0)]);
            if self.probes.len() < PROBES {
                self.probes.push(print);
                self.counts.entry(print).or_insert(0);
            }
            self.counts.entry(print).and_modify(|count| *count += 1);
            for (sum, value) in self
                .sums
                .iter_mut()
                .zip(records.values.row(i))
                .filter(|it| !it.1.is_nan())
            {
                *sum = (sum.0 + value, sum.1 + 1.0);
            }
            self.target.0 += if self.model.task() == Task::Classify {
                f64::from(actual == 0.0)
            } else {
                actual
            };
            self.target.1 += records.exposure(i);
        }
        self.n_rows += records.n_rows();
    }

    /// Whether there are as many rows as in training, and every mean that the model remembers is theirs too.
    fn has_training_means(&self) -> bool {
        let fields = self
            .model
            .encoder()
            .schema()
            .fields()
            .iter()
            .filter(|field| !field.is_sparse());
        let means = fields
            .zip(&self.sums)
            .filter_map(|(field, &sums)| match *field {
                Field::Number { fill, .. } => Some((fill, sums)),
                _ => None,
            });
        let target = self
            .model
            .summary()
            .map(|summary| (summary.means()[0], self.target));
        let means = Vec::from_iter(means.chain(target));
        let is_same = |&(mean, (sum, count)): &(f64, (f64, f64))| {
            (sum / count - mean).abs() <= 1e-9 * mean.abs() + 1e-12
        };
        // One mean alone could be the same by design, as the share of a class is in two halves of a table.
        let needed = if self.model.summary().is_some() { 2 } else { 1 };
        self.n_rows == self.model.n_rows() && means.len() >= needed && means.iter().all(is_same)
    }

    pub(super) fn warning(&self) -> Option<String> {
        let having = |prints: &[u64], least| {
            prints
                .iter()
                .filter(|print| self.counts[print] >= least)
                .count()
        };
        // A fresh training row would have a twin among the scored rows about as often as they have among themselves.
        let chance = (having(&self.probes, 2) + 1) as f64 / (self.probes.len() + 1) as f64;
        let (found, expected) = (having(&self.kept, 1), chance * self.kept.len() as f64);
        let sign = if found as f64 > expected + 4.0 * (expected * (1.0 - chance)).sqrt() + 2.0 {
            format!(
                "{found} of the {} training rows that the model kept are among them",
                self.kept.len()
            )
        } else if self.has_training_means() {
            "they are as many, and have the same means".into()
        } else {
            return None;
        };
        Some(format!(
            "These rows look like the training rows themselves: {sign}. A model does better on rows that it \
             has seen, so these scores flatter it. Score it on rows that were kept out of training."
        ))
    }
}
