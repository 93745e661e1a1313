//! A prediction as the mean prediction of some background rows, plus a part for each column.
//!
//! The scores of a row `x` are shared out as `s(x) = constant + sum of parts(x)`. The differences
//! `parts(x) - parts(z)` from each background row `z` are then carried through the [link], and the mean over `z` is the answer.

mod link;
mod players;
mod stand_in;

use std::borrow::Cow;

use elm::parts::{Credits, State};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView};
use players::{Players, Seen};
use records::{Records, Schema};

use crate::ensemble::Ensemble;
use crate::inputs::View;
use crate::rows::shuffled;
use crate::term::Neurons;
use crate::{Predictor, Result, Task};

/// Each background row is explained once for each score. Past this many times, they are fewer.
const MOST_BACKGROUND_SCORES: usize = 1000;
const LEAST_BACKGROUND: usize = 10;
/// Leaves times the background rows that each meets, and the fewest such rows.
const TREE_WORK: (usize, usize) = (60_000, 2);
/// The same for the weights of the smooth neurons.
const SMOOTH_WORK: (usize, usize) = (2_000_000, 8);
/// A secant takes as long as this many weights.
const SECANT_WEIGHTS: usize = 24;
/// Rows go through each tree together, while it is in cache, unless their credits would pass this count.
const BAND: usize = 32;
const MOST_CREDITS: usize = 1 << 20;
/// The most scores of a row that are shared out apart.
const MOST_PASSES: usize = 4;
/// Orders of the columns, times their steps, for one row; and how many times more are thorough.
const ORDER_WORK: (usize, usize) = (1500, 32);

/// A predictor that is ready to be explained against a background.
#[allow(missing_debug_implementations)]
pub struct Attribution<'a>(Vec<Explainer<'a>>);

impl<'a> Attribution<'a> {
    /// The rows are records of `schema`. With no `background`, made-up rows serve.
    /// If `is_thorough`, every neuron meets every background row.
    pub fn new(
        predictor: &'a Predictor,
        schema: &'a Schema,
        background: Option<&Records>,
        is_thorough: bool,
    ) -> Result<Self> {
        let explainer = |ensemble| Explainer::new(ensemble, schema, background, is_thorough);
        predictor
            .ensembles
            .iter()
            .map(explainer)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The number of background rows that it uses.
    pub fn n_background(&self) -> usize {
        self.0[0].n_background()
    }

    /// For each row, the base of the output that `chosen` names, and each column's contribution to it.
    /// They add up to the prediction, as closely as the rules' single precision allows.
    pub fn explain(&self, records: &Records, chosen: &[usize]) -> Result<(Vec<f64>, Matrix)> {
        let mut bases = vec![0.0; records.n_rows()];
        let mut all = Matrix::zeros(records.n_rows(), self.0[0].schema.fields().len());
        for explainer in &self.0 {
            let own =
                |(i, output)| Some((i, explainer.ensemble.outputs.binary_search(output).ok()?));
            let (rows, chosen): (Vec<_>, Vec<_>) =
                chosen.iter().enumerate().filter_map(own).unzip();
            let (base, parts) = explainer.explain(&records.select(&rows), &chosen)?;
            for (k, i) in rows.into_iter().enumerate() {
                bases[i] = base[k];
                all.row_mut(i).copy_from_slice(parts.row(k));
            }
        }
        Ok((bases, all))
    }
}

/// The same for one ensemble.
struct Explainer<'a> {
    ensemble: &'a Ensemble,
    schema: &'a Schema,
    terms: Vec<(f64, View, Neurons)>,
    /// For each view.
    players: [Players<'a>; 3],
    background: Prepared,
    is_thorough: bool,
    /// For each term, each group's state on the background rows that it meets.
    states: Vec<Vec<State>>,
    /// For each background row and score, the part of each column.
    background_parts: Matrix,
    /// Of the columns: as many for each background row.
    orders: Vec<Vec<usize>>,
}

/// Rows as the neurons see them.
struct Prepared {
    views: Vec<Seen>,
    scores: Matrix,
}

fn n_partners(
    work: usize,
    (allowed, least): (usize, usize),
    all: usize,
    is_thorough: bool,
) -> usize {
    let affordable = (allowed / work.max(1)).max(least);
    if is_thorough {
        all
    } else {
        affordable.min(all)
    }
}

impl<'a> Explainer<'a> {
    fn new(
        ensemble: &'a Ensemble,
        schema: &'a Schema,
        background: Option<&Records>,
        is_thorough: bool,
    ) -> Result<Self> {
        let (terms, players) = (ensemble.neurons()?, Players::of(&ensemble.inputs, schema));
        let records = match background {
            Some(records) => ensemble.inputs.own(schema, records)?,
            None => Cow::Owned(stand_in::rows(&ensemble.inputs, schema)),
        };
        let width = ensemble.intercepts.len();
        let count = (MOST_BACKGROUND_SCORES / width).max(LEAST_BACKGROUND);
        let records = records.select(&Vec::from_iter(0..count.min(records.n_rows())));
        let (background, count) = (prepare(ensemble, &players, &records)?, records.n_rows());

        let states = |(_, view, neurons): &(f64, View, Neurons)| {
            let groups = neurons.groups.iter();
            let work = (groups.clone())
                .map(|group| group.biases.len() * (group.weights.n_cols() + SECANT_WEIGHTS));
            let partners = n_partners(work.sum(), SMOOTH_WORK, count, is_thorough);
            let partners = background.views[*view as usize].x.view().rows(0..partners);
            groups.map(|group| group.state(partners)).collect()
        };
        let (n_columns, work) = (
            schema.fields().len(),
            ORDER_WORK.0 * if is_thorough { ORDER_WORK.1 } else { 1 },
        );
        let n_orders = count * (work / (count * n_columns).max(1)).max(1);
        let mut attribution = Self {
            orders: (0..n_orders)
                .map(|k| shuffled(n_columns, k as u64))
                .collect(),
            ensemble,
            schema,
            states: terms.iter().map(states).collect::<Result<_, _>>()?,
            terms,
            players,
            background,
            is_thorough,
            background_parts: Matrix::default(),
        };
        let mut parts = Matrix::zeros(count * width, schema.fields().len());
        for score in 0..width {
            let along = Matrix::from_fn(count, width, |_, j| f64::from(j == score));
            let found = attribution.score_parts(&attribution.background, &along)?;
            (0..count).for_each(|z| {
                parts
                    .row_mut(z * width + score)
                    .copy_from_slice(found.row(z))
            });
        }
        attribution.background_parts = parts;
        Ok(attribution)
    }

    fn n_background(&self) -> usize {
        self.background.scores.n_rows()
    }

    /// Each column's part in each row's scores times its row of `directions`.
    fn score_parts(&self, rows: &Prepared, directions: &Matrix) -> Result<Matrix> {
        let (n_columns, count) = (self.schema.fields().len(), self.n_background());
        let n_players = self.players.iter().map(Players::len).max().unwrap_or(0);
        let band = (MOST_CREDITS / (count * n_players).max(1)).clamp(1, BAND);
        let mut parts = Matrix::zeros(directions.n_rows(), n_columns);
        let bands = parts
            .as_mut_slice()
            .chunks_mut(band * n_columns)
            .enumerate();
        bands.par_try(|(at, parts)| {
            let range = at * band..at * band + parts.len() / n_columns;
            let directions = directions.view().rows(range.clone());
            for (side, players) in self.players.iter().enumerate() {
                let (view, background) = (&rows.views[side], &self.background.views[side]);
                let mut credits = Credits::new(&players.of_inputs, range.len(), count);
                self.credit(
                    side,
                    view.x.view().rows(range.clone()),
                    directions,
                    &mut credits,
                )?;
                for (i, parts) in parts.chunks_mut(n_columns).enumerate() {
                    for z in 0..count {
                        let pair = [(view, range.start + i), (background, z)];
                        players.pass_on(credits.of(i, z), pair, parts);
                    }
                }
            }
            Ok::<_, crate::Error>(())
        })?;
        Ok(parts)
    }

    /// Adds the credits of the neurons that read one of the views.
    fn credit(
        &self,
        side: usize,
        x: MatrixView<'_>,
        directions: MatrixView<'_>,
        credits: &mut Credits<'_>,
    ) -> Result<()> {
        let terms = self.terms.iter().zip(&self.states);
        for ((weight, _, neurons), states) in terms.filter(|(term, _)| term.1 as usize == side) {
            let weighted = Matrix::from_fn(x.n_rows(), directions.n_cols(), |i, j| {
                weight * directions[(i, j)]
            });
            let (trees, background) = (&neurons.trees, &self.background.views[side].x);
            let partners = n_partners(
                trees.n_leaves(),
                TREE_WORK,
                self.n_background(),
                self.is_thorough,
            );
            trees.credit(x, weighted.view(), background, partners, credits);
            for (group, state) in neurons.groups.iter().zip(states) {
                group.credit(x, weighted.view(), state, credits)?;
            }
        }
        Ok(())
    }

    /// The scores that output `chosen` of a row depends on, with those that count most first.
    fn ranked(&self, scores: &[f64], chosen: usize) -> Vec<usize> {
        if self.ensemble.ending.task == Task::Regress {
            return vec![chosen];
        }
        let mut ranked = Vec::from_iter(0..scores.len());
        ranked.sort_by(|&a, &b| {
            (b == chosen)
                .cmp(&(a == chosen))
                .then(scores[b].total_cmp(&scores[a]))
        });
        ranked
    }

    fn explain(&self, records: &Records, chosen: &[usize]) -> Result<(Vec<f64>, Matrix)> {
        let own = self.ensemble.inputs.own(self.schema, records)?;
        let rows = prepare(self.ensemble, &self.players, &own)?;
        let (n_rows, width) = (records.n_rows(), self.ensemble.intercepts.len());
        let ranked =
            Vec::from_iter((0..n_rows).map(|i| self.ranked(rows.scores.row(i), chosen[i])));
        // The last pass has the mean of all further scores.
        let n_passes = ranked.first().map_or(0, Vec::len).min(MOST_PASSES);
        let pass = |at: usize| {
            let mut directions = Matrix::zeros(n_rows, width);
            for (i, ranked) in ranked.iter().enumerate() {
                let scores = if at + 1 < n_passes {
                    &ranked[at..=at]
                } else {
                    &ranked[at..]
                };
                (scores.iter()).for_each(|&k| directions[(i, k)] = 1.0 / scores.len() as f64);
            }
            self.score_parts(&rows, &directions)
        };
        let passes = (0..n_passes).map(pass).collect::<Result<Vec<_>>>()?;
        let (n_columns, count) = (self.schema.fields().len(), self.n_background());
        let of_row = |i: usize| {
            let mut scores = Vec::from_iter(ranked[i].iter().copied().zip(0..));
            scores.sort_unstable();
            let (mut steps, mut base) = (Matrix::zeros(n_columns, scores.len()), 0.0);
            let (factor, mut credits) = (records.exposure(i) / count as f64, vec![0.0; n_columns]);
            for (z, orders) in self.orders.chunks(self.orders.len() / count).enumerate() {
                for (at, &(k, rank)) in scores.iter().enumerate() {
                    let ends = (passes[(n_passes - 1).min(rank)].row(i).iter())
                        .zip(self.background_parts.row(z * width + k));
                    let changes = ends.map(|(ours, theirs)| ours - theirs);
                    // What they leave of the score's own change is shared by their sizes.
                    let left = rows.scores[(i, k)]
                        - self.background.scores[(z, k)]
                        - changes.clone().sum::<f64>();
                    let size = changes
                        .clone()
                        .map(f64::abs)
                        .sum::<f64>()
                        .max(f64::MIN_POSITIVE);
                    (changes.enumerate()).for_each(|(j, change)| {
                        steps[(j, at)] = change + left * (change.abs() / size)
                    });
                }
                let start =
                    Vec::from_iter(scores.iter().map(|it| self.background.scores[(z, it.0)]));
                base += factor
                    * (self.ensemble.ending).credit(
                        chosen[i],
                        &start,
                        &steps,
                        orders,
                        factor,
                        &mut credits,
                    );
            }
            (base, credits)
        };
        let (bases, credits): (Vec<_>, Vec<_>) = (0..n_rows).par_map(of_row).unzip();
        Ok((
            bases,
            Matrix::from_vec(credits.concat(), n_rows, n_columns)?,
        ))
    }
}

fn prepare(ensemble: &Ensemble, players: &[Players<'_>; 3], records: &Records) -> Result<Prepared> {
    let inputs = &ensemble.inputs;
    let (statistics, smooth) = (inputs.statistics(records), inputs.smooth(records, None));
    let seen = |view: View| -> Result<Seen> {
        let x = inputs.view(view, records, None)?;
        Ok(players[view as usize].view(x, records, &statistics, &smooth))
    };
    Ok(Prepared {
        views: View::ALL.into_iter().map(seen).collect::<Result<_>>()?,
        scores: ensemble.scores(records)?,
    })
}
