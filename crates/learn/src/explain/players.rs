//! Who gets the credit for each feature.
//!
//! The features of one column are one player. A feature that blends several columns is a player of its own,
//! whose credit is passed on in proportion to their parts in its change.

use std::collections::BTreeMap;

use linalg_core::Matrix;
use records::{Records, Schema};

use crate::features::{Feature, Features, Operation, Row};
use crate::inputs::Inputs;
use crate::scaling::Scaling;

/// Where the parts of a change nearly cancel, this keeps their shares of the credit bounded.
const DAMPING: f64 = 1e-3;

/// What a term of a blend depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Column(usize),
    /// The columns of the table at this position.
    Key(usize),
}

/// The terms of one blend in one row, in the order of their owners.
type Terms = Vec<(Owner, f64)>;

enum Blend<'a> {
    /// The sum of these statistics.
    Statistics(&'a [usize]),
    /// This mode of the scaled inputs.
    Mode(usize),
    /// A number that is made of these two.
    Constructed(Operation, &'a [Feature; 2]),
}

/// The user's column behind each thing that features read.
#[derive(Clone, Default)]
struct Columns {
    of_values: Vec<usize>,
    of_sparse: Vec<usize>,
    /// For each statistic, unless it is of the sparse entries.
    of_statistics: Vec<Option<Owner>>,
    /// The positions of the values that each table reads.
    of_tables: Vec<Vec<usize>>,
}

pub(super) struct Players<'a> {
    /// For each feature. The columns come first, and then the blends.
    pub of_inputs: Vec<u32>,
    columns: Vec<usize>,
    blends: Vec<Blend<'a>>,
    behind: Columns,
    /// The columns behind each input of the modes.
    behind_modes: Vec<Vec<usize>>,
    features: Option<&'a Features>,
    scaling: &'a Scaling,
}

/// The features of some rows, and what their blends are made of.
pub(super) struct Seen {
    pub x: Matrix,
    values: Matrix,
    /// For each row, those of each blend.
    terms: Vec<Vec<Terms>>,
}

impl Columns {
    fn new(features: &Features, of_inputs: &[usize]) -> Self {
        let (mut columns, mut rest) = (Self::default(), of_inputs);
        for field in features.schema.fields() {
            let own;
            (own, rest) = rest.split_at(field.n_inputs());
            if field.is_sparse() {
                columns.of_sparse.extend(own);
            } else {
                columns.of_values.push(own.first().copied().unwrap_or(0));
            }
        }
        for (at, table) in features.tables.iter().enumerate() {
            let owner = match &table.parts[..] {
                [_, _, ..] => Owner::Key(at),
                parts => Owner::Column(parts.first().map_or(0, |part| columns.of_values[part.at])),
            };
            columns
                .of_tables
                .push(table.parts.iter().map(|part| part.at).collect());
            (columns.of_statistics).extend(std::iter::repeat_n(Some(owner), table.width));
        }
        columns
    }

    /// Ascending.
    fn of(&self, feature: &Feature) -> Vec<usize> {
        let mut columns: Vec<usize> = match feature {
            Feature::Entry { position, .. } => vec![self.of_sparse[*position as usize]],
            Feature::Statistics(positions) => (positions.iter())
                .flat_map(|&at| match self.of_statistics.get(at).copied().flatten() {
                    Some(Owner::Column(column)) => vec![column],
                    Some(Owner::Key(table)) => self.of_tables[table]
                        .iter()
                        .map(|&at| self.of_values[at])
                        .collect(),
                    None => self.of_sparse.clone(),
                })
                .collect(),
            other => Vec::from_iter(other.value().map(|at| self.of_values[at])),
        };
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}

impl<'a> Players<'a> {
    /// Those of each view.
    pub(super) fn of(inputs: &'a Inputs, schema: &Schema) -> [Self; 3] {
        let fields = schema.fields().iter().enumerate();
        let of_inputs: Vec<usize> = fields
            .flat_map(|(column, field)| std::iter::repeat_n(column, field.n_inputs()))
            .collect();
        let behind = (inputs.features.as_ref())
            .map_or_else(Columns::default, |all| Columns::new(all, &of_inputs));
        let seat = |feature: &'a Feature| match (feature, &behind.of(feature)[..]) {
            (Feature::Statistics(positions), [] | [_, _, ..]) => Err(Blend::Statistics(positions)),
            (
                Feature::Constructed {
                    operation,
                    operands,
                },
                _,
            ) => Err(Blend::Constructed(*operation, operands)),
            (_, columns) => Ok(columns[0]),
        };
        let rules = inputs
            .features
            .iter()
            .flat_map(|all| &all.rules)
            .map(seat)
            .collect();
        let (smooth, behind_modes) = match (&inputs.scaling.modes, inputs.features.as_ref()) {
            (None, Some(all)) => (all.smooth.iter().map(seat).collect(), Vec::new()),
            (None, None) => (of_inputs.iter().copied().map(Ok).collect(), Vec::new()),
            (Some(modes), features) => (
                (0..modes.n_cols()).map(|k| Err(Blend::Mode(k))).collect(),
                match features {
                    Some(all) => all
                        .smooth
                        .iter()
                        .map(|feature| behind.of(feature))
                        .collect(),
                    None => of_inputs.iter().map(|&column| vec![column]).collect(),
                },
            ),
        };
        let pieces = inputs
            .pieces
            .of
            .iter()
            .map(|&at| seat(&inputs.pieces.features[at]));
        [
            (rules, Vec::new()),
            (smooth, behind_modes),
            (pieces.collect(), Vec::new()),
        ]
        .map(|(seats, behind_modes)| Self::seated(seats, behind.clone(), behind_modes, inputs))
    }

    /// `seats` has the column of each feature, or its blend.
    fn seated(
        seats: Vec<Result<usize, Blend<'a>>>,
        behind: Columns,
        behind_modes: Vec<Vec<usize>>,
        inputs: &'a Inputs,
    ) -> Self {
        let mut columns: Vec<usize> = seats.iter().flatten().copied().collect();
        columns.sort_unstable();
        columns.dedup();
        let mut blends = Vec::new();
        let player = |seat| match seat {
            Ok(column) => columns.partition_point(|&other| other < column) as u32,
            Err(blend) => {
                blends.push(blend);
                (columns.len() + blends.len() - 1) as u32
            }
        };
        Self {
            of_inputs: seats.into_iter().map(player).collect(),
            columns,
            blends,
            behind,
            behind_modes,
            features: inputs.features.as_ref(),
            scaling: &inputs.scaling,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.columns.len() + self.blends.len()
    }

    /// `x` has its features of `records`, and `smooth` those of the smooth neurons before scaling.
    pub(super) fn view(
        &self,
        x: Matrix,
        records: &Records,
        statistics: &Matrix,
        smooth: &Matrix,
    ) -> Seen {
        let terms = |i| {
            let of_blend = |blend| {
                self.terms(
                    blend,
                    records.sparse.row(i),
                    statistics.row(i),
                    smooth.row(i),
                )
            };
            self.blends.iter().map(of_blend).collect()
        };
        Seen {
            terms: (0..x.n_rows()).map(terms).collect(),
            values: records.values.clone(),
            x,
        }
    }

    fn terms(
        &self,
        blend: &Blend<'_>,
        entries: &[(u32, f64)],
        statistics: &[f64],
        smooth: &[f64],
    ) -> Terms {
        let mut sums = BTreeMap::new();
        let mut add = |owner, term: f64| *sums.entry(owner).or_insert(0.0) += term;
        match (blend, &self.scaling.modes) {
            (&Blend::Mode(k), Some(modes)) => {
                for (i, columns) in self.behind_modes.iter().enumerate() {
                    let term = self.scaling.inputs[i].apply(smooth[i]) * modes[(i, k)];
                    (columns.iter())
                        .for_each(|&at| add(Owner::Column(at), term / columns.len() as f64));
                }
            }
            (Blend::Mode(_), None) | (Blend::Constructed(..), _) => {}
            (Blend::Statistics(positions), _) => {
                let (owners, ridge) = (
                    &self.behind.of_statistics,
                    self.features.and_then(|all| all.terms.as_ref()),
                );
                for &at in *positions {
                    match (owners.get(at).copied().flatten(), ridge) {
                        (Some(owner), _) => add(owner, statistics[at]),
                        (None, Some(ridge)) => ridge.each_scaled(entries, |position, value| {
                            let weight = ridge.weights_at(position as usize)[at - owners.len()];
                            add(
                                Owner::Column(self.behind.of_sparse[position as usize]),
                                value * f64::from(weight),
                            );
                        }),
                        (None, None) => {}
                    }
                }
            }
        }
        sums.into_iter().collect()
    }

    /// Each operand's Shapley value in the change of a constructed number. Where one is not finite, it is 1 if the operand changed.
    fn changes_of(
        &self,
        operation: Operation,
        operands: &[Feature; 2],
        rows: [&[f64]; 2],
    ) -> [(Owner, f64); 2] {
        let value = |side: usize, values| {
            operands[side].of(Row {
                values,
                entries: &[],
                statistics: &[],
            })
        };
        let [[a, a0], [b, b0]] = [0, 1].map(|side| rows.map(|values| value(side, values)));
        let of = |a, b| operation.of(a, b);
        let (whole, apart) = (of(a, b) - of(a0, b0), of(a, b0) - of(a0, b));
        let mut parts = [(whole + apart) / 2.0, (whole - apart) / 2.0];
        if !(parts[0].abs() + parts[1].abs()).is_normal() {
            parts =
                [(a, a0), (b, b0)].map(|(now, before)| f64::from(now.total_cmp(&before).is_ne()));
        }
        let owner = |side: usize| {
            Owner::Column(
                operands[side]
                    .value()
                    .map_or(0, |at| self.behind.of_values[at]),
            )
        };
        [0, 1].map(|side| (owner(side), parts[side]))
    }

    /// Adds the players' `credits` for a row and a background row to the `parts` of the columns.
    pub(super) fn pass_on(
        &self,
        credits: &[f64],
        [(ours, i), (theirs, z)]: [(&Seen, usize); 2],
        parts: &mut [f64],
    ) {
        let (direct, blended) = credits.split_at(self.columns.len());
        (self.columns.iter().zip(direct)).for_each(|(&column, credit)| parts[column] += credit);
        let differs = |at: usize| {
            let (a, b) = (ours.values[(i, at)], theirs.values[(z, at)]);
            a != b && !(a.is_nan() && b.is_nan())
        };
        for (k, &credit) in blended
            .iter()
            .enumerate()
            .filter(|(_, credit)| **credit != 0.0)
        {
            let of_operands = match self.blends[k] {
                Blend::Constructed(operation, operands) => Some(self.changes_of(
                    operation,
                    operands,
                    [ours.values.row(i), theirs.values.row(z)],
                )),
                _ => None,
            };
            let changes = || {
                changes(&ours.terms[i][k], &theirs.terms[z][k])
                    .chain(of_operands.into_iter().flatten())
            };
            let (net, gross) = changes().fold((0.0, 0.0), |(net, gross), (_, change)| {
                (net + change, gross + change.abs())
            });
            for (owner, change) in changes().filter(|(_, change)| *change != 0.0) {
                // The shares add up to 1, and are `change / net` unless that is large.
                let (change, net) = (change / gross, net / gross);
                let part = credit * (change * net + DAMPING * change.abs()) / (net * net + DAMPING);
                match owner {
                    Owner::Column(column) => parts[column] += part,
                    Owner::Key(table) => {
                        let changed = self.behind.of_tables[table]
                            .iter()
                            .filter(|&&at| differs(at));
                        let count = changed.clone().count() as f64;
                        changed.for_each(|&at| parts[self.behind.of_values[at]] += part / count);
                    }
                }
            }
        }
    }
}

/// Each owner's term in `ours`, less that in `theirs`.
fn changes<'t>(ours: &'t Terms, theirs: &'t Terms) -> impl Iterator<Item = (Owner, f64)> + 't {
    let (mut ours, mut theirs) = (ours.iter().peekable(), theirs.iter().peekable());
    std::iter::from_fn(move || {
        let owner = ours
            .peek()
            .into_iter()
            .chain(theirs.peek())
            .map(|term| term.0)
            .min()?;
        let [now, before] = [&mut ours, &mut theirs].map(|terms| {
            terms
                .next_if(|term| term.0 == owner)
                .map_or(0.0, |term| term.1)
        });
        Some((owner, now - before))
    })
}
