//! Sums, differences, products and ratios of two columns, which explain what a model without interactions left.

use forest::{Binned, Forest, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer};

use super::effects::PARTS;
use super::residuals::Residuals;
use super::{Feature, Features, Operation};
use crate::Result;
use crate::rows::spread;

/// The rows and the columns that are screened, and the scores of a row that count.
const MOST_ROWS: usize = 8000;
const MOST_OPERANDS: usize = 64;
const MOST_SCORES: usize = 3;
/// A candidate is cut at quantiles of so many rows into so many bins. Two more are for 0 and for a gap.
const EDGE_ROWS: usize = 120;
const BINS: usize = 12;
/// Those that stand this many deviations above chance are taken, out of the best so many.
const LEAST_SCORE: f64 = 3.0;
const MOST_RESCORED: usize = 400;
const MOST_TAKEN: usize = 24;
/// The share of what one explains that is no longer there for the next. Rules gain from some overlap.
const EXPLAINED: f64 = 0.5;

/// A column, with its values in the rows that are screened.
struct Operand<'a> {
    feature: &'a Feature,
    values: Vec<f64>,
    is_date: bool,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    operation: Operation,
    operands: [&'a Operand<'a>; 2],
    score: f64,
}

impl Candidate<'_> {
    fn bins(&self) -> Vec<u8> {
        let [a, b] = self.operands.map(|it| &it.values);
        let values = (a.iter().zip(b)).map(|(&a, &b)| self.operation.of(a, b) as f32);
        let values = Vec::from_iter(values);
        let some = values.iter().step_by(values.len().div_ceil(EDGE_ROWS));
        let mut some = Vec::from_iter(some.copied().filter(|it| it.abs() > 0.0));
        some.sort_unstable_by(f32::total_cmp);
        let edges: [f32; BINS] =
            std::array::from_fn(|k| *some.get((k + 1) * some.len() / BINS).unwrap_or(&f32::NAN));
        let bin = |&value: &f32| match value.abs() > 0.0 {
            true => edges
                .iter()
                .map(|&edge| u32::from(value >= edge))
                .sum::<u32>() as u8,
            false => BINS as u8 + u8::from(value.is_nan()),
        };
        values.iter().map(bin).collect()
    }

    /// How far the residuals of different parts agree within its bins, in deviations of chance.
    /// Products within a part are left out, since its rows may share a group or a time.
    fn scored(self, parts: &[u32], residuals: &Residuals) -> Self {
        let (bins, mut sum, mut count) = (self.bins(), 0.0, 0.0);
        for j in 0..residuals.width() {
            let mut cells = [[[0.0; 2]; PARTS]; BINS + 2];
            for ((&bin, &part), pull) in bins.iter().zip(parts).zip(residuals.pulls.view().col(j)) {
                let cell = &mut cells[usize::from(bin)][part as usize];
                *cell = [cell[0] + pull, cell[1] + pull * pull];
            }
            for cells in cells {
                let total = |term: fn([f64; 2]) -> f64| cells.map(term).iter().sum::<f64>();
                let (within, squares) = (total(|it| it[0] * it[0]), total(|it| it[1]));
                if squares > 0.0 {
                    sum += (total(|it| it[0]).powi(2) - within) / squares;
                    count += 2.0;
                }
            }
        }
        Self {
            score: sum / f64::max(count, 1.0).sqrt(),
            ..self
        }
    }

    /// Takes a share of each bin's mean off the residuals.
    fn explain(&self, residuals: &mut Residuals) {
        let (bins, width) = (self.bins(), residuals.width());
        let (mut pulls, mut weights) = (vec![0.0; (BINS + 2) * width], [1.0; BINS + 2]);
        for (i, bin) in bins.iter().map(|&bin| usize::from(bin)).enumerate() {
            linalg_core::axpy(
                1.0,
                residuals.pulls.row(i),
                &mut pulls[bin * width..][..width],
            );
            weights[bin] += residuals.weights[i];
        }
        let mean = |i: usize, j: usize| {
            let bin = usize::from(bins[i]);
            pulls[bin * width + j] / weights[bin]
        };
        residuals.subtract(EXPLAINED, &Matrix::from_fn(bins.len(), width, mean));
    }
}

/// `x` has the rules' `features` of the `rows`, and `gains` tells how much each value counts.
pub(super) fn select(
    features: &Features,
    x: &Matrix,
    (binned, targets): (&Binned, &Targets),
    gains: &[f64],
    parts: &[u32],
    observer: &dyn Observer,
) -> Result<Vec<Feature>> {
    let is_number = |k: usize| x.view().col(k).any(|it| it != 0.0 && it != 1.0);
    let numbers = features.rules.iter().enumerate();
    let mut numbers = Vec::from_iter(numbers.filter_map(|(k, feature)| match *feature {
        Feature::Value { at, .. } if features.restraint.is_free(at) && is_number(k) => {
            Some((k, at))
        }
        _ => None,
    }));
    linalg_core::sort_by(&mut numbers, |it| -gains[it.1]);
    let rows = spread(x.n_rows(), MOST_ROWS);
    let operands = numbers.iter().take(MOST_OPERANDS).map(|&(k, at)| Operand {
        feature: &features.rules[k],
        values: rows.iter().map(|&i| x[(i, k)]).collect(),
        is_date: features.is_date(at),
    });

    let (binned, targets) = (binned.select(&rows), targets.select(&rows));
    let stumps = Forest::params()
        .trees(150)
        .leaves(2)
        .rate(0.3)
        .input_share(1.0);
    let stumps = stumps.grow((&binned, &targets), observer)?;
    let residuals = Residuals::new(&targets, stumps.scores(), MOST_SCORES)?;
    let parts = Vec::from_iter(rows.iter().map(|&i| parts[i]));
    Ok(best(&Vec::from_iter(operands), &parts, residuals))
}

/// The best, each for what those before it left.
fn best(operands: &[Operand<'_>], parts: &[u32], residuals: Residuals) -> Vec<Feature> {
    use Operation::{Difference, Product, Ratio, Sum};
    let with_earlier = |(at, b): (usize, _)| {
        let pairs = operands[..at].iter().map(|a| [a, b]);
        let all = pairs.flat_map(|operands| {
            let operations: &[Operation] = match operands.map(|it: &Operand<'_>| it.is_date) {
                [false, false] => &[Sum, Difference, Product, Ratio],
                [true, true] => &[Difference],
                _ => &[],
            };
            operations.iter().map(move |&operation| Candidate {
                operation,
                operands,
                score: 0.0,
            })
        });
        Vec::from_iter(all.map(|it| it.scored(parts, &residuals)))
    };
    let mut found = Vec::from_iter(operands.iter().enumerate().par_map(with_earlier).flatten());

    linalg_core::sort_by(&mut found, |it| it.score);
    found.drain(..found.len().saturating_sub(MOST_RESCORED));
    let taken = residuals.take_best(
        found,
        |it| it.score,
        (LEAST_SCORE, MOST_TAKEN),
        |it, left| it.scored(parts, left),
        Candidate::explain,
    );
    let feature = |it: &Candidate<'_>| Feature::Constructed {
        operation: it.operation,
        operands: Box::new(it.operands.map(|it| it.feature.clone())),
    };
    taken.iter().map(feature).collect()
}
