//! Corrects contributions by what the model really predicts on the way from background rows to the row.
//!
//! Along a random order of the columns, each one's true change in the prediction is compared with the change that
//! its part in the scores foretold. The mean difference is what the foretold Shapley value lacks.

use linalg_core::{Matrix, Moments, axpy};
use records::Records;

use super::Explainer;
use super::link::{Output, Sums};
use crate::Result;
use crate::rows::shuffled;

/// The columns that hold this share of all effects are measured each alone, up to so many. The rest move as one.
const COVERED: f64 = 0.97;
const MOST_PLAYERS: usize = 40;
/// If those hold less than this share, measuring them would mend little.
const LEAST_COVERED: f64 = 0.5;
/// Orders between two looks at the error. Each is walked both ways, which shares out what any two columns do together exactly.
const ROUND: usize = 16;

/// When to stop: at this expected error, as a share of the sizes of the contributions, or after so many predictions.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub error: f64,
    pub predictions: usize,
}

/// One row that is being explained.
pub(super) struct Case<'a> {
    pub record: Records,
    pub output: Output<'a>,
    pub sums: Sums<'a>,
    /// Of the background rows.
    pub weights: &'a [f64],
}

/// The player of each column, and the number of players.
fn players(sizes: &[f64]) -> Option<(Vec<usize>, usize)> {
    let mut ranked = Vec::from_iter(0..sizes.len());
    linalg_core::sort_by(&mut ranked, |&it| -sizes[it]);
    let (total, mut covered, mut count) = (sizes.iter().sum::<f64>(), 0.0, 0);
    while count + 1 < sizes.len().min(MOST_PLAYERS) && covered < COVERED * total {
        covered += sizes[ranked[count]];
        count += 1;
    }
    let mut players = vec![count; sizes.len()];
    (0..count).for_each(|rank| players[ranked[rank]] = rank);
    (count > 0 && covered >= LEAST_COVERED * total).then_some((players, count + 1))
}

impl Explainer<'_> {
    /// `sizes` tells how much each column moves the prediction.
    pub(super) fn measure(
        &self,
        case: &Case<'_>,
        aim: Aim,
        sizes: &[f64],
        credits: &mut [f64],
    ) -> Result<()> {
        let Some((players, count)) = players(sizes) else {
            return Ok(());
        };
        let (mut foretold, mut shared) = (vec![0.0; count], vec![0.0; count]);
        for (column, &player) in players.iter().enumerate() {
            foretold[player] += credits[column];
            shared[player] += sizes[column];
        }
        let mut moments = Moments::new(count);
        let noise = loop {
            let round = self.misses(case, &players, count, moments.n_rows() as usize)?;
            moments.update(round.view())?;
            let n = moments.n_rows() as f64;
            let errors = Vec::from_iter(
                moments
                    .squares()
                    .iter()
                    .map(|it| (it / n / (n - 1.0)).sqrt()),
            );
            let size: f64 = foretold
                .iter()
                .zip(moments.mean())
                .map(|(a, b)| (a + b).abs())
                .sum();
            // The mean size of a normal error is 0.8 deviations.
            if 0.8 * errors.iter().sum::<f64>() <= aim.error * size
                || 2 * n as usize * (count - 1) >= aim.predictions
            {
                break linalg_core::norm(&errors);
            }
        };
        // A correction that is mostly noise is shrunk (James and Stein).
        let trust = (1.0 - (noise / linalg_core::norm(moments.mean())).powi(2)).max(0.0);
        for (column, &player) in players.iter().enumerate().filter(|it| sizes[it.0] > 0.0) {
            credits[column] += trust * moments.mean()[player] * (sizes[column] / shared[player]);
        }
        Ok(())
    }

    /// For each order of a round that starts at `first`, each player's true credit less its foretold one.
    fn misses(
        &self,
        case: &Case<'_>,
        players: &[usize],
        count: usize,
        first: usize,
    ) -> Result<Matrix> {
        let ways = Vec::from_iter((first..first + ROUND).flat_map(|k| {
            // Multiples of the golden ratio meet each background row about as often as it weighs.
            let mut left = ((k as f64 + 0.5) * 0.618_033_988_749_895).fract();
            let z = case.weights.iter().position(|weight| {
                left -= weight;
                left < 0.0
            });
            let order = shuffled(count, k as u64);
            [order.iter().rev().copied().collect(), order]
                .map(|order: Vec<usize>| (z.unwrap_or(0), order))
        }));
        let hybrids = self.hybrids(&case.record, players, &ways)?;
        let scores = self
            .ensemble
            .scores(&*self.ensemble.inputs.own(self.schema, &hybrids)?)?;

        let (mut misses, room) = (
            Matrix::zeros(ROUND, count),
            &mut vec![0.0; self.ensemble.outputs.len()],
        );
        for (at, (z, order)) in ways.iter().enumerate() {
            let (start, misses) = (self.parts.background.scores.row(*z), misses.row_mut(at / 2));
            let between = (0..count - 1).map(|step| scores.row(at * (count - 1) + step));
            let mut before = case.output.of(start, room);
            for (&player, scores) in order.iter().zip(between.chain([case.sums.scores])) {
                let now = case.output.of(scores, room);
                misses[player] += (now - std::mem::replace(&mut before, now)) / 2.0;
            }
            let mut steps = Matrix::zeros(count, start.len());
            for (own, &player) in self.steps(case, *z).1.iter_rows().zip(players) {
                axpy(1.0, own, steps.row_mut(player));
            }
            case.output
                .walk(start, &steps, order.iter().copied(), -0.5, misses);
        }
        Ok(misses)
    }

    /// For each way, its background row after each player but the last has taken the values of `row`.
    fn hybrids(
        &self,
        row: &Records,
        players: &[usize],
        ways: &[(usize, Vec<usize>)],
    ) -> Result<Records> {
        let (mut of_values, mut of_entries) = (Vec::new(), Vec::new());
        for (field, &player) in self.schema.fields().iter().zip(players) {
            match field.is_sparse() {
                true => of_entries.resize(of_entries.len() + field.n_inputs(), player),
                false => of_values.push(player),
            }
        }
        let (mut values, mut sparse, mut n_rows) = (Vec::new(), records::SparseRows::default(), 0);
        for (z, order) in ways {
            let mut is_present = vec![false; order.len()];
            for &player in &order[..order.len() - 1] {
                is_present[player] = true;
                let both = row.values.row(0).iter().zip(self.background.values.row(*z));
                values.extend(
                    both.zip(&of_values)
                        .map(|((ours, theirs), &it)| *if is_present[it] { ours } else { theirs }),
                );
                let is_ours = |entry: &&(u32, f64)| is_present[of_entries[entry.0 as usize]];
                let theirs = self
                    .background
                    .sparse
                    .row(*z)
                    .iter()
                    .filter(|it| !is_ours(it));
                let mut entries = Vec::from_iter(
                    row.sparse
                        .row(0)
                        .iter()
                        .filter(is_ours)
                        .chain(theirs)
                        .copied(),
                );
                entries.sort_unstable_by_key(|entry| entry.0);
                sparse.push(entries);
                n_rows += 1;
            }
        }
        Ok(Records {
            sparse,
            ..Records::new(Matrix::from_vec(values, n_rows, of_values.len())?)
        })
    }
}
