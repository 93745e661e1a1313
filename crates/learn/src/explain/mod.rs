//! A prediction as the mean prediction of some background rows, plus a part for each column.
//!
//! The scores of a row `x` are shared out as `s(x) = constant + sum of parts(x)`. The link's secant `m`
//! between `x` and a background row `z` then gives `p(x) - p(z) = m (parts(x) - parts(z))`, column by
//! column, and the mean of that over `z` is the answer.

mod players;
mod secants;
mod stand_in;

use std::borrow::Cow;

use elm::parts::{Credits, State, Trees};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, axpy};
use players::{Players, View};
use records::{Records, Schema};

use super::Predictor;
use super::anatomy::Anatomy;
use super::recipe::outputs;
use crate::Result;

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

/// A predictor that is ready to be explained against a background.
#[allow(missing_debug_implementations)]
pub struct Attribution<'a> {
    predictor: &'a Predictor,
    schema: &'a Schema,
    anatomy: Anatomy<'a>,
    /// Of the features of the rules, and of the scaled ones.
    players: [Players<'a>; 2],
    background: Prepared,
    is_thorough: bool,
    /// Each group's state on the background rows that it meets.
    states: Vec<State>,
    /// For each background row and score, the part of each column.
    background_parts: Matrix,
}

/// Rows as the neurons see them.
struct Prepared {
    views: [View; 2],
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

impl<'a> Attribution<'a> {
    /// The rows are records of `schema`. With no `background`, made-up rows serve.
    /// If `is_thorough`, every neuron meets every background row.
    pub fn new(
        predictor: &'a Predictor,
        schema: &'a Schema,
        background: Option<&Records>,
        is_thorough: bool,
    ) -> Result<Self> {
        let anatomy = predictor.anatomy()?;
        let players = Players::of(&anatomy, schema);
        let records = match background {
            Some(records) => own_records(predictor, schema, records)?,
            None => Cow::Owned(stand_in::rows(&anatomy, schema)),
        };
        let width = anatomy.intercepts.len();
        let count = (MOST_BACKGROUND_SCORES / width).max(LEAST_BACKGROUND);
        let records = records.select(&Vec::from_iter(0..count.min(records.n_rows())));
        let (background, count) = (
            prepare(predictor, schema, &players, &records)?,
            records.n_rows(),
        );

        let weights = anatomy.groups.iter();
        let work =
            weights.map(|group| group.biases.len() * (group.weights.n_cols() + SECANT_WEIGHTS));
        let partners = n_partners(work.sum(), SMOOTH_WORK, count, is_thorough);
        let partners = background.views[1].x.view().rows(0..partners);
        let states = anatomy.groups.iter().map(|group| group.state(partners));
        let mut attribution = Self {
            predictor,
            schema,
            states: states.collect::<Result<_, _>>()?,
            anatomy,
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

    /// The number of background rows that it uses.
    pub fn n_background(&self) -> usize {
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

    /// Adds the credits of the neurons that read one of the two views.
    fn credit(
        &self,
        side: usize,
        x: MatrixView<'_>,
        directions: MatrixView<'_>,
        credits: &mut Credits<'_>,
    ) -> Result<()> {
        let trees: &Trees = [&self.anatomy.forest, &self.anatomy.boxes][side];
        let partners = n_partners(
            trees.n_leaves(),
            TREE_WORK,
            self.n_background(),
            self.is_thorough,
        );
        trees.credit(
            x,
            directions,
            &self.background.views[side].x,
            partners,
            credits,
        );
        for (group, state) in self
            .anatomy
            .groups
            .iter()
            .zip(&self.states)
            .filter(|_| side == 1)
        {
            group.credit(x, directions, state, credits)?;
        }
        Ok(())
    }

    /// For each row, the base of the output that `chosen` names, and each column's contribution to it.
    /// They add up to the prediction, as closely as the rules' single precision allows.
    pub fn explain(&self, records: &Records, chosen: &[usize]) -> Result<(Vec<f64>, Matrix)> {
        let own = own_records(self.predictor, self.schema, records)?;
        let rows = prepare(self.predictor, self.schema, &self.players, &own)?;
        let (n_rows, width) = (records.n_rows(), self.anatomy.intercepts.len());
        let of_row = |i| {
            let (scores, background) = (rows.scores.row(i), &self.background.scores);
            let (base, secants) = self.anatomy.secants(scores, background, chosen[i]);
            let factor = records.exposure(i) / self.n_background() as f64;
            let (mut direction, mut offsets) =
                (vec![0.0; width], vec![0.0; self.schema.fields().len()]);
            let terms = secants
                .as_slice()
                .iter()
                .zip(self.background_parts.iter_rows());
            for (at, (secant, parts)) in terms.enumerate() {
                direction[at % width] += factor * secant;
                axpy(factor * secant, parts, &mut offsets);
            }
            (records.exposure(i) * base, direction, offsets)
        };
        let found: Vec<_> = (0..n_rows).par_map(of_row).collect();
        let directions = Matrix::from_fn(n_rows, width, |i, j| found[i].1[j]);
        let mut contributions = self.score_parts(&rows, &directions)?;
        (0..n_rows).for_each(|i| axpy(-1.0, &found[i].2, contributions.row_mut(i)));
        Ok((found.into_iter().map(|row| row.0).collect(), contributions))
    }
}

/// The records as its features read them: a predictor that was fitted on plain numbers has a schema of its own.
fn own_records<'r>(
    predictor: &Predictor,
    schema: &Schema,
    records: &'r Records,
) -> Result<Cow<'r, Records>> {
    Ok(match &predictor.recipe.features {
        Some(features) if !predictor.reads(schema) => {
            Cow::Owned(features.compact(schema.expand(records).view())?)
        }
        _ => Cow::Borrowed(records),
    })
}

fn prepare(
    predictor: &Predictor,
    schema: &Schema,
    [of_rules, of_scaled]: &[Players<'_>; 2],
    records: &Records,
) -> Result<Prepared> {
    let (scaling, features) = (
        &predictor.recipe.scaling,
        predictor.recipe.features.as_ref(),
    );
    let (rules, smooth, statistics) = match features {
        Some(features) => (
            features.matrix(&features.rules, records, None),
            features.matrix(&features.smooth, records, None),
            features.statistics(records),
        ),
        None => {
            let none = Matrix::zeros(records.n_rows(), 0);
            (none.clone(), schema.expand(records), none)
        }
    };
    let scaled = scaling.features(smooth.view())?;
    let scores = match predictor.whole() {
        Some((joined, network)) => joined.scores(network, records)?,
        None => outputs(
            &predictor.network,
            predictor.choices(),
            predictor.task(),
            scaled.view(),
        )?,
    };
    let views = [
        of_rules.view(rules, records, &statistics, &smooth),
        of_scaled.view(scaled, records, &statistics, &smooth),
    ];
    Ok(Prepared { views, scores })
}
