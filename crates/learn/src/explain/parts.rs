//! The scores of a row as a constant plus a part for each column, worked out from the neurons.

use elm::parts::{Credits, State};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView};
use records::{Records, Schema};

use super::players::{Players, Seen};
use crate::Result;
use crate::ensemble::Ensemble;
use crate::inputs::View;
use crate::term::Neurons;

/// Leaves times the background rows that each meets, and the fewest such rows.
const TREE_WORK: (usize, usize) = (60_000, 2);
/// The same for the weights of the smooth neurons.
const SMOOTH_WORK: (usize, usize) = (2_000_000, 8);
/// A secant takes as long as this many weights.
const SECANT_WEIGHTS: usize = 24;
/// Rows go through each tree together, while it is in cache, unless their credits would pass this count.
const BAND: usize = 32;
const MOST_CREDITS: usize = 1 << 20;

pub(super) struct Parts<'a> {
    ensemble: &'a Ensemble,
    schema: &'a Schema,
    terms: Vec<(f64, View, Neurons)>,
    /// For each view.
    players: [Players<'a>; 3],
    pub background: Prepared,
    /// For each term, each group's state on the background rows that it meets.
    states: Vec<Vec<State>>,
}

/// Rows as the neurons see them.
pub(super) struct Prepared {
    views: Vec<Seen>,
    pub scores: Matrix,
}

fn n_partners(work: usize, (allowed, least): (usize, usize), all: usize) -> usize {
    (allowed / work.max(1)).max(least).min(all)
}

impl<'a> Parts<'a> {
    pub(super) fn new(
        ensemble: &'a Ensemble,
        schema: &'a Schema,
        background: &Records,
    ) -> Result<Self> {
        let mut parts = Self {
            ensemble,
            schema,
            terms: ensemble.neurons()?,
            players: Players::of(&ensemble.inputs, schema),
            background: Prepared {
                views: Vec::new(),
                scores: Matrix::default(),
            },
            states: Vec::new(),
        };
        parts.background = parts.prepare(background)?;
        let count = background.n_rows();
        let states = |(_, view, neurons): &(f64, View, Neurons)| {
            let groups = neurons.groups.iter();
            let work = (groups.clone())
                .map(|group| group.biases.len() * (group.weights.n_cols() + SECANT_WEIGHTS));
            let partners = n_partners(work.sum(), SMOOTH_WORK, count);
            let partners = parts.background.views[*view as usize]
                .x
                .view()
                .rows(0..partners);
            groups.map(|group| group.state(partners)).collect()
        };
        parts.states = parts.terms.iter().map(states).collect::<Result<_, _>>()?;
        Ok(parts)
    }

    /// For each background row and score, the part of each column.
    pub(super) fn of_background(&self) -> Result<Matrix> {
        let (count, width) = (self.n_background(), self.ensemble.intercepts.len());
        let mut all = Matrix::zeros(count * width, self.schema.fields().len());
        for score in 0..width {
            let along = Matrix::from_fn(count, width, |_, j| f64::from(j == score));
            let found = self.along(&self.background, &along)?;
            (0..count).for_each(|z| all.row_mut(z * width + score).copy_from_slice(found.row(z)));
        }
        Ok(all)
    }

    fn n_background(&self) -> usize {
        self.background.scores.n_rows()
    }

    pub(super) fn prepare(&self, records: &Records) -> Result<Prepared> {
        let (inputs, records) = (
            &self.ensemble.inputs,
            self.ensemble.inputs.own(self.schema, records)?,
        );
        let (statistics, smooth) = (inputs.statistics(&records), inputs.smooth(&records, None));
        let seen = |view: View| -> Result<Seen> {
            let x = inputs.view(view, &records, None)?;
            Ok(self.players[view as usize].view(x, &records, &statistics, &smooth))
        };
        Ok(Prepared {
            views: View::ALL.into_iter().map(seen).collect::<Result<_>>()?,
            scores: self.ensemble.scores(&records)?,
        })
    }

    /// Each column's part in each row's scores times its row of `directions`.
    pub(super) fn along(&self, rows: &Prepared, directions: &Matrix) -> Result<Matrix> {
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
            let partners = n_partners(trees.n_leaves(), TREE_WORK, self.n_background());
            trees.credit(x, weighted.view(), background, partners, credits);
            for (group, state) in neurons.groups.iter().zip(states) {
                group.credit(x, weighted.view(), state, credits)?;
            }
        }
        Ok(())
    }
}
