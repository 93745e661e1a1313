//! Which features a monotone or an additive model may have, and what its trees must obey.

use std::collections::BTreeMap;

use records::{Field, PERIODS, Records, Schema};

use super::feature::CYCLES;
use super::{Feature, Features, Row};
use crate::Params;

/// What one table of an additive model is a function of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// The value at this position of a record.
    Value(usize),
    /// How far that date is through one of the [`PERIODS`], from 0 to 1. A week starts on Monday.
    Cycle(usize, usize),
    /// The sparse entry at this position.
    Entry(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Restraint {
    /// For each value, the way that the scores must go along it. Empty if all are free.
    directions: Vec<i8>,
    pub is_additive: bool,
    pub pairs: Vec<[Subject; 2]>,
}

impl Restraint {
    pub(crate) fn new(schema: &Schema, params: &Params) -> Self {
        let fields = schema.fields().iter().zip(&params.constraints);
        let values = fields.filter(|it| params.is_monotone() && !it.0.is_sparse());
        Self {
            directions: values
                .map(|it| it.1.direction.signum() * params.sign())
                .collect(),
            is_additive: params.is_additive(),
            pairs: Vec::new(),
        }
    }

    /// Whether a value may go into features that keep no order.
    pub(crate) fn is_free(&self, at: usize) -> bool {
        self.directions
            .get(at)
            .is_none_or(|&direction| direction == 0)
    }

    pub(crate) fn is_none(&self) -> bool {
        self.directions.is_empty() && !self.is_additive
    }
}

impl Features {
    pub(super) fn direction(&self, feature: &Feature) -> i8 {
        match feature {
            Feature::Value { at, .. } => self.restraint.directions.get(*at).copied().unwrap_or(0),
            _ => 0,
        }
    }

    /// That of a feature of an additive model, where each reads one column.
    pub(crate) fn subject(&self, feature: &Feature) -> Subject {
        match *feature {
            Feature::Phase { at, period, .. } | Feature::Wave { at, period, .. } => {
                Subject::Cycle(at, PERIODS.iter().position(|&it| it == period).unwrap_or(0))
            }
            Feature::Entry { position, .. } => Subject::Entry(position),
            Feature::Statistics(ref positions) => {
                let mut owners = self
                    .tables
                    .iter()
                    .flat_map(|it| std::iter::repeat_n(it, it.width));
                Subject::Value(
                    owners
                        .nth(positions[0])
                        .map_or(0, |table| table.parts[0].at),
                )
            }
            _ => Subject::Value(feature.value().unwrap_or(0)),
        }
    }

    /// The feature that is the subject itself.
    pub(crate) fn of_subject(&self, subject: Subject) -> Feature {
        match subject {
            Subject::Value(at) => Feature::plain(at, None),
            Subject::Cycle(at, k) => Feature::Phase {
                at,
                period: CYCLES[k].0,
                shift: CYCLES[k].1,
            },
            Subject::Entry(position) => {
                let is_own = |it: &&Feature| matches!(**it, Feature::Entry { position: its, .. } if its == position);
                (self.rules.iter().find(is_own).cloned()).unwrap_or(Feature::Entry {
                    position,
                    is_term: false,
                })
            }
        }
    }

    /// That of a subject which is a whole column.
    pub(crate) fn field(&self, subject: Subject) -> Option<Field> {
        let mut places = self.schema.places().filter(|it| !it.0.is_sparse());
        places
            .find(|it| subject == Subject::Value(it.1))
            .map(|it| it.0)
    }

    /// A subject's value in each row.
    pub(crate) fn values(&self, subject: Subject, records: &Records) -> Vec<f64> {
        let feature = self.of_subject(subject);
        let row = |i| Row {
            values: records.values.row(i),
            entries: records.sparse.row(i),
            statistics: &[],
        };
        (0..records.n_rows()).map(|i| feature.of(row(i))).collect()
    }

    /// The same for the trees on `rules`.
    pub(crate) fn constraints(&self) -> forest::Constraints {
        let mut firsts = BTreeMap::new();
        let rules = self
            .rules
            .iter()
            .enumerate()
            .filter(|_| self.restraint.is_additive);
        let terms = rules
            .map(|(k, it)| *firsts.entry(self.subject(it)).or_insert(k))
            .collect();
        let pair = |[a, b]: &[Subject; 2]| Some([*firsts.get(a)?, *firsts.get(b)?]);
        forest::Constraints {
            directions: self.rules.iter().map(|it| self.direction(it)).collect(),
            terms,
            pairs: self.restraint.pairs.iter().filter_map(pair).collect(),
        }
    }
}
