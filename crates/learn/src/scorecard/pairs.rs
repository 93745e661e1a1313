//! Finds the pairs of columns that explain most of what a sum of single columns leaves.

use std::collections::BTreeMap;

use forest::{Binned, Bins, Forest};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer, axpy, dot};
use records::{Field, Records};

use super::Axis;
use crate::Result;
use crate::features::{Features, Residuals, Subject};
use crate::objective::Objective;
use crate::rows::spread;

/// The rows and the subjects that are screened, and the scores of a row that count.
const MOST_ROWS: usize = 20_000;
const MOST_SUBJECTS: usize = 48;
const MOST_SCORES: usize = 3;
/// A category with more levels would make a table that no one reads.
const MOST_LEVELS: usize = 64;
/// A pair is tried with so many cells a side.
const FINENESSES: [usize; 3] = [2, 4, 12];
/// A cell's mean is shrunk as by so many rows.
const SHRINKAGE: f64 = 5.0;
/// A pair must stand this many deviations above chance.
const LEAST_DEVIATIONS: f64 = 2.0;

/// A subject, with the number of its cells and that of each row.
type Side = (Subject, usize, Vec<usize>);

struct Pair<'a> {
    sides: [&'a Side; 2],
    gain: f64,
}

impl Pair<'_> {
    fn cell(&self, row: usize) -> usize {
        self.sides[0].2[row] * self.sides[1].1 + self.sides[1].2[row]
    }

    /// For each cell, its weight, the sum of the squares of its rows' pulls, and the sum of each of those pulls.
    fn sums(&self, residuals: &Residuals) -> Matrix {
        let mut sums = Matrix::zeros(self.sides[0].1 * self.sides[1].1, 2 + residuals.width());
        for (i, pulls) in residuals.pulls.iter_rows().enumerate() {
            let (own, of_pulls) = sums.row_mut(self.cell(i)).split_at_mut(2);
            axpy(1.0, &[residuals.weights[i], dot(pulls, pulls)], own);
            axpy(1.0, pulls, of_pulls);
        }
        sums
    }

    /// The squared error that its cells' means would remove from new rows, less what chance could give.
    fn scored(self, residuals: &Residuals) -> Self {
        let (mut gain, mut variance) = (0.0, 0.0);
        for cell in self.sums(residuals).iter_rows() {
            gain += (dot(&cell[2..], &cell[2..]) - cell[1]) / (cell[0] + SHRINKAGE);
            variance += 2.0 * (cell[1] / (cell[0] + SHRINKAGE)).powi(2);
        }
        Self {
            gain: gain - LEAST_DEVIATIONS * variance.sqrt(),
            ..self
        }
    }

    fn explain(&self, residuals: &mut Residuals) {
        let sums = self.sums(residuals);
        let mean = |i, j| sums[(self.cell(i), 2 + j)] / (sums[(self.cell(i), 0)] + SHRINKAGE);
        residuals.subtract(
            1.0,
            &Matrix::from_fn(residuals.weights.len(), residuals.width(), mean),
        );
    }
}

/// At most `count`, of columns that have no direction. `plain` has no pairs yet.
pub(crate) fn select(
    plain: &Features,
    records: &Records,
    objective: &Objective,
    count: usize,
    observer: &dyn Observer,
) -> Result<Vec<[Subject; 2]>> {
    if count == 0 || plain.rules.is_empty() {
        return Ok(Vec::new());
    }
    let records = records.select(&spread(records.n_rows(), MOST_ROWS));
    let (x, targets) = (
        plain.matrix(&plain.rules, &records, None),
        objective.targets(&records)?,
    );
    let binned = Binned::new(&Bins::fit(x.view(), 128), &plain.levels, x.view())?
        .with_constraints(plain.constraints())?;
    let singles = Forest::params()
        .trees(300)
        .leaves(4)
        .rate(0.25)
        .input_share(1.0);
    let singles = singles.grow((&binned, &targets), observer)?;

    let mut gains = BTreeMap::new();
    for (feature, gain) in plain.rules.iter().zip(singles.forest().gains()) {
        *gains.entry(plain.subject(feature)).or_insert(0.0) += gain;
    }
    let may_pair = |&(subject, _): &(Subject, f64)| match (subject, plain.field(subject)) {
        (_, Some(Field::Category { levels, .. })) => levels <= MOST_LEVELS,
        (Subject::Value(at), _) => plain.restraint.is_free(at),
        _ => true,
    };
    let mut subjects = Vec::from_iter(gains.into_iter().filter(may_pair));
    linalg_core::sort_by(&mut subjects, |it| -it.1);
    subjects.truncate(MOST_SUBJECTS);
    let sides = FINENESSES.map(|most| {
        Vec::from_iter(subjects.iter().map(|&(subject, _)| {
            let values = plain.values(subject, &records);
            let axis = Axis::fit(plain, subject, &values, most);
            (
                subject,
                axis.n_cells(),
                values.iter().map(|&it| axis.cell(it)).collect(),
            )
        }))
    });

    let residuals = Residuals::new(&targets, singles.scores(), MOST_SCORES)?;
    let best = |[a, b]: [usize; 2]| {
        let all = sides.iter().map(|sides| Pair {
            sides: [&sides[a], &sides[b]],
            gain: 0.0,
        });
        all.map(|it| it.scored(&residuals))
            .max_by(|a, b| a.gain.total_cmp(&b.gain))
    };
    let all = (0..subjects.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
    let found = all.par_map(best).flatten().collect();
    let taken = residuals.take_best(
        found,
        |it| it.gain,
        (0.0, count),
        Pair::scored,
        Pair::explain,
    );
    let in_order = |pair: &Pair<'_>| {
        let [a, b] = pair.sides.map(|side| side.0);
        [a.min(b), a.max(b)]
    };
    Ok(taken.iter().map(in_order).collect())
}
