//! The features that hold nothing of the targets.

use linalg_core::{LEAST_AVERAGED, mean};
use records::{Constraint, Field, Records, Schema};

use super::feature::CYCLES;
use super::season::has_season;
use super::{Feature, Features, Restraint};
use crate::Params;

/// The levels of a column that rules can name.
pub(super) const NAMED_LEVELS: usize = 250;
/// The levels of a column that get an input of the smooth neurons, and the rows that each needs.
const INDICATED_LEVELS: usize = 32;
pub(super) const INDICATED_ROWS: usize = 5;
/// With more levels than this, their frequency is a feature too.
const FEW_LEVELS: usize = 16;

impl Features {
    /// `has_rules` says whether the model may have any.
    pub(crate) fn plain(
        schema: &Schema,
        records: &Records,
        params: &Params,
        has_rules: bool,
    ) -> Self {
        let mut plain = Self {
            schema: schema.clone(),
            rules: Vec::new(),
            levels: Vec::new(),
            smooth: Vec::new(),
            tables: Vec::new(),
            terms: None,
            restraint: Restraint::new(schema, params),
        };
        let free = Constraint::default();
        for (k, (field, at)) in schema.places().enumerate() {
            let constraint = params.constraints.get(k).unwrap_or(&free);
            match field {
                Field::Number { fill, flag } => {
                    plain.add_number(at, fill, flag, constraint, records)
                }
                Field::Date { fill, flag, .. } if constraint.direction != 0 => {
                    plain.add_number(at, fill, flag, constraint, records)
                }
                Field::Date { fill, time, flag } => {
                    plain.add_number(at, fill, flag, &free, records);
                    let span = plain.add_cycles(at, &CYCLES[..2 + usize::from(time)], records);
                    // The date fixes the season, so a later one brings a pair that training never had,
                    // where smooth neurons run away. So they get only one of the two, and the rules both.
                    if has_rules && span > CYCLES[0].0 {
                        let has_season = has_season(records, at);
                        plain.smooth.retain(|feature| match *feature {
                            Feature::Value { at: its, .. } => its != at || !has_season,
                            Feature::Wave {
                                at: its, period, ..
                            } => its != at || period != CYCLES[0].0 || has_season,
                            _ => true,
                        });
                    }
                }
                Field::Category {
                    levels,
                    other,
                    flag,
                } => plain.add_category(at, levels + usize::from(other), flag, records),
                Field::Sparse | Field::Words { .. } => {}
            }
        }
        plain
    }

    /// Whether the smooth neurons get the season of a date, and not the date.
    pub(crate) fn leaves_a_trend_to_rules(&self) -> bool {
        let is_read = |at: usize| {
            self.smooth
                .iter()
                .any(|it| matches!(*it, Feature::Value { at: its, .. } if its == at))
        };
        self.schema
            .places()
            .any(|(field, at)| matches!(field, Field::Date { .. }) && !is_read(at))
    }

    pub(super) fn is_date(&self, at: usize) -> bool {
        (self.schema.places()).any(|it| matches!(it.0, Field::Date { .. }) && it.1 == at)
    }

    fn add_number(
        &mut self,
        at: usize,
        mut fill: f64,
        flag: bool,
        constraint: &Constraint,
        records: &Records,
    ) {
        let (special, values) = (&constraint.special, records.values.view().col(at));
        let seen = Vec::from_iter(
            special
                .iter()
                .filter(|&&code| values.clone().any(|it| it == code)),
        );
        if !seen.is_empty() {
            let ordinary =
                Vec::from_iter(values.filter(|it| !(it.is_nan() || special.contains(it))));
            fill = if ordinary.len() < LEAST_AVERAGED {
                0.0
            } else {
                mean(&ordinary)
            };
        }
        let value = |fill| Feature::Value {
            at,
            fill,
            special: special.clone(),
        };
        // Where training had no gaps, no rule has learned a side for them.
        self.rules.push(value((!flag).then_some(fill)));
        self.smooth.push(value(Some(fill)));
        self.smooth.extend(flag.then_some(Feature::Missing { at }));
        // A test of the value must follow its direction, and a gap need not.
        self.rules
            .extend((flag && constraint.direction != 0).then_some(Feature::Missing { at }));
        (seen.into_iter()).for_each(|&code| self.add(Feature::Code { at, code }));
    }

    /// Gives the span of the dates.
    fn add_cycles(&mut self, at: usize, cycles: &[(f64, f64)], records: &Records) -> f64 {
        let days = records.values.view().col(at);
        let span = days.clone().fold(f64::MIN, f64::max) - days.fold(f64::MAX, f64::min);
        // Within one period, the phase tells no more than the date does, and later dates would bring new ones.
        for &(period, shift) in cycles.iter().filter(|cycle| span > cycle.0) {
            self.rules.push(Feature::Phase { at, period, shift });
            self.smooth
                .extend([0.0, period / 4.0].map(|shift| Feature::Wave { at, period, shift }));
        }
        span
    }

    fn add_category(&mut self, at: usize, levels: usize, flag: bool, records: &Records) {
        let (mut counts, mut n_missing) = (vec![0; levels], 0);
        for level in records.values.view().col(at) {
            n_missing += usize::from(level.is_nan());
            if level >= 0.0 {
                counts[level as usize] += 1;
            }
        }
        let mut frequent: Vec<usize> = (0..levels).filter(|&level| counts[level] > 0).collect();
        frequent.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
        let common = |most: usize, rows: usize| {
            let mut common: Vec<usize> = frequent
                .iter()
                .copied()
                .take(most)
                .filter(|&level| counts[level] >= rows)
                .collect();
            common.sort_unstable();
            common
        };

        // Levels keep their order, which often means something. The rest share 0.
        let mut numbers = vec![0.0; levels];
        let named = common(
            NAMED_LEVELS,
            if levels > FEW_LEVELS {
                INDICATED_ROWS
            } else {
                1
            },
        );
        named
            .iter()
            .zip(1u8..)
            .for_each(|(&level, rank)| numbers[level] = f32::from(rank));
        self.levels.push(self.rules.len());
        self.rules.push(Feature::Lookup {
            at,
            numbers,
            unseen: 0.0,
            missing: -f32::from(flag),
        });

        let indicated = common(
            INDICATED_LEVELS,
            if levels > FEW_LEVELS {
                INDICATED_ROWS.max(records.n_rows() / 100)
            } else {
                1
            },
        );
        self.smooth.extend(
            indicated
                .into_iter()
                .map(|level| Feature::Level { at, level }),
        );
        self.smooth.extend(flag.then_some(Feature::Missing { at }));
        if levels > FEW_LEVELS {
            // A level that was seen once is like one that was never seen.
            let log = |count: usize| (count.max(1) as f32).ln();
            let numbers = counts.into_iter().map(log).collect();
            let frequency = Feature::Lookup {
                at,
                numbers,
                unseen: 0.0,
                missing: if flag { log(n_missing) } else { 0.0 },
            };
            self.rules.push(frequency.clone());
            self.smooth.push(frequency);
        }
    }
}
