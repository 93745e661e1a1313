//! Writes a blend of additive learners down as tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use elm::parts::{Node, Trees};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, axpy};
use records::{Field, Records, UNSEEN};

use super::draft::Draft;
use super::{Axis, Tables};
use crate::Result;
use crate::ensemble::Ensemble;
use crate::features::{Feature, Features, Row, Subject};
use crate::inputs::{Inputs, View};
use crate::objective::Objective;
use crate::pieces::Pieces;
use crate::rows::spread;
use crate::scaling::Scaling;

/// The rows that weigh the cells.
const MOST_ROWS: usize = 200_000;
/// The cells of a side of a pair, before any are merged.
const PAIRED_CELLS: usize = 48;
/// Two ranges become one if that adds less than this share of the whole loss, plus the loss of so many rows.
const NEGLIGIBLE: (f64, f64) = (1e-5, 0.03);
/// Scores are rounded to the power of ten below this share of their unit, or of the error if that is less.
const ROUNDING: f64 = 1e-3;

/// The scores of a blend, apart by the subjects that they depend on.
struct Parts<'a> {
    features: &'a Features,
    pieces: &'a Pieces,
    trees: Trees,
    roots: BTreeMap<Vec<Subject>, Vec<Node>>,
    /// A row for each piece.
    slopes: Matrix,
    /// The subject of each feature of the rules, and of each piece.
    subjects: [Vec<Subject>; 2],
    base: Vec<f64>,
}

/// The cells of one subject.
struct Side {
    subject: Subject,
    axis: Axis,
    /// The cell of each row, and the weight of each cell.
    rows: Vec<usize>,
    weights: Vec<f64>,
    /// For a typical value of each cell: the subject's own features of the rules, and what its pieces add to the scores.
    features: Vec<Vec<(usize, f64)>>,
    of_pieces: Vec<Vec<f64>>,
}

impl<'a> Parts<'a> {
    fn new(ensemble: &'a Ensemble, features: &'a Features) -> Result<Self> {
        let (pieces, mut base) = (&ensemble.inputs.pieces, ensemble.intercepts.clone());
        let (mut trees, mut slopes) =
            (Trees::default(), Matrix::zeros(pieces.of.len(), base.len()));
        // The forests have become one, of weight 1, and any other term is linear in the pieces.
        for (weight, view, neurons) in ensemble.neurons()? {
            axpy(weight, &neurons.constants, &mut base);
            for group in &neurons.groups {
                axpy(
                    weight,
                    group.weights.t().to_matrix().as_slice(),
                    slopes.as_mut_slice(),
                );
            }
            if view == View::Unscaled {
                trees = neurons.trees;
            }
        }
        let of_rules = Vec::from_iter(features.rules.iter().map(|it| features.subject(it)));
        let of_pieces = pieces
            .of
            .iter()
            .map(|&at| features.subject(&pieces.features[at]));
        let mut roots = BTreeMap::<_, Vec<_>>::new();
        for &root in &trees.roots {
            let mut read = Vec::from_iter(trees.inputs(root).into_iter().map(|at| of_rules[at]));
            read.sort_unstable();
            read.dedup();
            roots.entry(read).or_default().push(root);
        }
        Ok(Self {
            features,
            pieces,
            trees,
            roots,
            slopes,
            subjects: [of_rules, of_pieces.collect()],
            base,
        })
    }

    fn side(&self, subject: Subject, most: usize, records: &Records, curvatures: &[f64]) -> Side {
        let (all, values) = (self.features, self.features.values(subject, records));
        let axis = Axis::fit(all, subject, &values, most);
        let rows = Vec::from_iter(values.iter().map(|&value| axis.cell(value)));
        let (mut weights, mut typical) =
            (vec![0.0; axis.n_cells()], vec![f64::NAN; axis.n_cells()]);
        for ((&cell, &value), &curvature) in rows.iter().zip(&values).zip(curvatures) {
            let weight = curvature.max(1e-12);
            weights[cell] += weight;
            let before = if typical[cell].is_nan() {
                value
            } else {
                typical[cell]
            };
            typical[cell] = before + weight / weights[cell] * (value - before);
        }
        typical[1..axis.first_range()].copy_from_slice(&axis.singles);
        if let Some(Field::Category { levels, other, .. }) = all.field(subject) {
            typical[axis.first_range()] = if other { levels as f64 } else { UNSEEN };
        }

        let own = self
            .subjects
            .each_ref()
            .map(|all| Vec::from_iter((0..all.len()).filter(|&k| all[k] == subject)));
        let (mut values, mut statistics, raw) = (
            vec![f64::NAN; all.schema.n_values()],
            Vec::new(),
            all.of_subject(subject),
        );
        let of_cell = |&value: &f64| {
            let mut entries = Vec::new();
            match raw {
                Feature::Entry { position, .. } => {
                    entries.extend((value.abs() > 0.0).then_some((position, value)))
                }
                Feature::Phase { at, period, shift } => values[at] = value * period - shift,
                _ => values[raw.value().unwrap_or(0)] = value,
            }
            all.look_up(&values, &entries, &mut statistics);
            let (row, mut scores) = (
                Row {
                    values: &values,
                    entries: &entries,
                    statistics: &statistics,
                },
                vec![0.0; self.base.len()],
            );
            for &k in &own[1] {
                let piece =
                    self.pieces.columns[k].apply(self.pieces.features[self.pieces.of[k]].of(row));
                axpy(piece, self.slopes.row(k), &mut scores);
            }
            (
                own[0].iter().map(|&k| (k, all.rules[k].of(row))).collect(),
                scores,
            )
        };
        let (features, of_pieces) = typical.iter().map(of_cell).unzip();
        Side {
            subject,
            axis,
            rows,
            weights,
            features,
            of_pieces,
        }
    }

    /// What the trees of just these subjects give in one cell of each.
    fn of_trees(&self, cells: &[(&Side, usize)]) -> Vec<f64> {
        let (mut x, mut scores) = (
            vec![0.0; self.subjects[0].len()],
            vec![0.0; self.base.len()],
        );
        let mut subjects = Vec::from_iter(cells.iter().map(|it| it.0.subject));
        subjects.sort_unstable();
        (cells.iter().flat_map(|&(side, cell)| &side.features[cell]))
            .for_each(|&(k, value)| x[k] = value);
        for &root in self.roots.get(&subjects).into_iter().flatten() {
            (scores.iter_mut().zip(self.trees.of_row(root, &x)))
                .for_each(|(sum, &it)| *sum += f64::from(it));
        }
        scores
    }

    /// The mean, over the cells of `other`, of what a pair's trees give in each cell of `side`.
    fn margin(&self, side: &Side, other: &Side) -> Vec<Vec<f64>> {
        let total: f64 = other.weights.iter().sum();
        let of_cell = |a: usize| {
            let mut mean = vec![0.0; self.base.len()];
            for (b, weight) in other.weights.iter().enumerate().filter(|it| *it.1 > 0.0) {
                axpy(
                    weight / total,
                    &self.of_trees(&[(side, a), (other, b)]),
                    &mut mean,
                );
            }
            mean
        };
        (0..side.weights.len()).par_map(of_cell).collect()
    }

    /// A column's table has the margins of its pairs, so that a pair's has only what the two add together.
    fn drafts(&self, records: &Records, curvatures: &[f64]) -> Vec<Draft> {
        let paired = self.features.restraint.pairs.iter();
        let pairs = Vec::from_iter(
            paired.map(|pair| pair.map(|it| self.side(it, PAIRED_CELLS, records, curvatures))),
        );
        let single = |subject: Subject| {
            let side = self.side(subject, usize::MAX, records, curvatures);
            let partners = pairs
                .iter()
                .flat_map(|[a, b]| [[a, b], [b, a]])
                .filter(|it| it[0].subject == subject);
            let margins = Vec::from_iter(partners.map(|[_, other]| self.margin(&side, other)));
            Draft::new(vec![(subject, side.axis.clone())], |cell, _| {
                let mut scores = self.of_trees(&[(&side, cell)]);
                (margins.iter().chain([&side.of_pieces]))
                    .for_each(|part| axpy(1.0, &part[cell], &mut scores));
                (side.weights[cell], scores)
            })
        };
        let pair = |[a, b]: &[Side; 2]| {
            let mut weights = Matrix::<f64>::zeros(a.weights.len(), b.weights.len());
            (curvatures.iter().enumerate())
                .for_each(|(i, it)| weights[(a.rows[i], b.rows[i])] += it);
            let margins = [self.margin(a, b), self.margin(b, a)];
            Draft::new(
                [a, b].map(|it| (it.subject, it.axis.clone())).into(),
                |i, j| {
                    let mut scores = self.of_trees(&[(a, i), (b, j)]);
                    axpy(-1.0, &margins[0][i], &mut scores);
                    axpy(-1.0, &margins[1][j], &mut scores);
                    (weights[(i, j)], scores)
                },
            )
        };
        let mut subjects = self.subjects.concat();
        subjects.sort_unstable_by_key(|&subject| match subject {
            Subject::Value(at) | Subject::Cycle(at, _) => (at, subject),
            Subject::Entry(_) => (usize::MAX, subject),
        });
        subjects.dedup();
        subjects
            .into_iter()
            .par_map(single)
            .chain(pairs.iter().map(pair))
            .collect()
    }
}

/// Replaces the terms of `ensemble`, whose features started as the `plain` ones. Gives the number of cells.
pub(crate) fn condense(
    ensemble: &mut Ensemble,
    plain: &Features,
    records: &Records,
    objective: &Objective,
) -> Result<usize> {
    let records = records.select(&spread(records.n_rows(), MOST_ROWS));
    let (targets, scores) = (
        objective.targets(&records)?,
        ensemble.scores(&records)?.view().convert().into_vec(),
    );
    let (loss, n_rows) = (targets.total_loss(&scores), records.n_rows() as f64);
    let step = |j: usize| {
        let unit = ensemble.ending.score_unit(j);
        let error = (2.0 * loss / n_rows).sqrt().clamp(ROUNDING, 1.0);
        10f64.powf((ROUNDING * error * unit).log10().floor()) / unit
    };
    let steps = Vec::from_iter((0..ensemble.intercepts.len()).map(step));

    let features = ensemble.inputs.features.as_ref().unwrap_or(plain);
    let parts = Parts::new(ensemble, features)?;
    let (mut base, mut rules) = (parts.of_trees(&[]), plain.rules.clone());
    axpy(1.0, &parts.base, &mut base);
    let mut drafts = parts.drafts(&records, &targets.as_squares(&scores).1);
    (drafts.iter_mut())
        .par_each(|draft| draft.merge(loss * (NEGLIGIBLE.0 + NEGLIGIBLE.1 / n_rows)));
    // The intervals read the plain features, so those stay first.
    let mut inputs = BTreeMap::new();
    let mut input = |subject| {
        *inputs.entry(subject).or_insert_with(|| {
            rules.push(features.of_subject(subject));
            rules.len() - 1
        })
    };
    let tables = Vec::from_iter(
        drafts
            .into_iter()
            .filter_map(|it| it.finish(&mut base, &steps, &mut input)),
    );
    let n_cells = tables.iter().map(|table| table.scores.n_rows()).sum();
    ensemble.terms = vec![(
        1.0,
        Arc::new(Tables {
            shape: (rules.len(), base.len()),
            tables,
        }),
    )];
    ensemble.intercepts = base;
    ensemble.inputs = Inputs {
        later_levels: Vec::new(),
        features: Some(Features {
            rules,
            smooth: Vec::new(),
            ..plain.clone()
        }),
        scaling: Scaling {
            inputs: Vec::new(),
            modes: None,
        },
        pieces: Pieces::default(),
    };
    Ok(n_cells)
}
