//! The rows beyond the sample, dealt at random into windows that are binned one at a time.
//!
//! A forest that has fitted the sample's noise gains little from further rows, so the first window
//! joins the sample. On each other one, more rules grow on what the ensemble leaves.

use std::collections::HashSet;
use std::sync::Arc;

use forest::{Binned, Forest};
use linalg_core::parallel::Parallel;
use records::Records;

use crate::Result;
use crate::blend::shares;
use crate::boosting::{Shape, Start};
use crate::clock::Clock;
use crate::encoded::{Context, Encoded};
use crate::ensemble::Ensemble;
use crate::inputs::{Inputs, View};
use crate::source::Source;
use crate::split::parts_of;

pub(super) struct Windows<'a> {
    context: &'a Context<'a>,
    count: usize,
    /// The most in one.
    rows: usize,
    /// The positions of the rows that are in none.
    skipped: &'a [usize],
    /// That of new trees, and the windows that share the work.
    shape: Shape,
    among: usize,
}

/// One of `count` parts. Multiples of the golden ratio spread evenly, and follow no period of the keys.
fn part_of(key: u64, count: usize) -> usize {
    (((key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * count as u64) >> 32) as usize
}

impl<'a> Windows<'a> {
    /// Only rules can use them.
    pub(super) fn new(context: &'a Context<'a>, like: &Inputs, has_rules: bool) -> Self {
        let Context {
            params,
            sample,
            objective,
            ..
        } = context;
        let rows = (params.budget()).window_rows(like.width(View::Unscaled), objective.n_scores());
        let count =
            usize::from(has_rules) * (sample.n_rows - sample.positions.len()).div_ceil(rows);
        Self {
            context,
            count,
            rows,
            skipped: &sample.positions,
            shape: context.large_trees(),
            among: count,
        }
    }

    /// All the rows of the source, as one of so many windows of a larger table.
    pub(super) fn whole(context: &'a Context<'a>, among: usize) -> Self {
        let (params, rows) = (context.params, context.sample.n_rows);
        let shape = Shape::large(
            params.budget(),
            rows,
            context.objective.n_scores(),
            params.seed,
        );
        Self {
            context,
            count: 1,
            rows,
            skipped: &[],
            shape,
            among,
        }
    }

    /// Shows the rows of window `at`, in one pass over the source.
    fn read(
        &self,
        source: &mut Source<'_>,
        at: usize,
        clock: Clock<'_>,
        mut visit: impl FnMut(Records) -> Result<()>,
    ) -> Result<()> {
        let sample = self.context.sample;
        let mut sampled = self.skipped.iter().peekable();
        source.each(|start, records: &Records| {
            elm::Error::check_progress(&clock, "reading further rows", at, self.count)?;
            let is_wanted = |&i: &usize| {
                sampled.next_if_eq(&&(start + i)).is_none()
                    && part_of((start + i) as u64, self.count) == at
                    && records.weight(i) > 0.0
                    && sample.fences.admit(records.targets.row(i))
            };
            visit(records.select(&Vec::from_iter((0..records.n_rows()).filter(is_wanted))))
        })
    }

    /// Adds the first to `encoded`, but for the groups, the copies and the times of rows that are `held` out.
    pub(super) fn join_first(
        &self,
        source: &mut Source<'_>,
        encoded: &mut Encoded,
        held: Option<&Records>,
        clock: Clock<'_>,
    ) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let Context {
            sample, objective, ..
        } = self.context;
        let held_kin: HashSet<u64> = held.iter().flat_map(|held| sample.kin(held)).collect();
        let held_from =
            (held.iter().flat_map(|held| &held.times)).fold(f64::INFINITY, |a, &b| a.min(b));
        self.read(source, 0, clock, |records| {
            let kin = sample.kin(&records);
            let is_apart = |&i: &usize| {
                kin.get(i).is_none_or(|kin| !held_kin.contains(kin))
                    && records.times.get(i).is_none_or(|&time| time < held_from)
            };
            let apart = Vec::from_iter((0..records.n_rows()).filter(is_apart));
            encoded.add_to_rules(objective, &records.select(&apart))
        })
    }

    /// Grows rules on each window from the `first` on, in the `bins` of the ensemble's own. Tells whether there was time for all.
    pub(super) fn extend(
        &self,
        source: &mut Source<'_>,
        ensemble: &mut Ensemble,
        bins: Option<&Binned>,
        first: usize,
        clock: Clock<'_>,
    ) -> Result<bool> {
        for at in first..self.count {
            let grown =
                bins.map(|bins| clock.in_time(self.grow_on(source, at, ensemble, bins, clock)));
            let Some(forest) = grown.transpose()?.flatten() else {
                return Ok(false);
            };
            forest
                .into_iter()
                .for_each(|it| ensemble.add(1.0, Arc::new(it)));
        }
        Ok(true)
    }

    /// Some of the window's own rows tell when to stop.
    pub(super) fn grow_on(
        &self,
        source: &mut Source<'_>,
        at: usize,
        ensemble: &Ensemble,
        bins: &Binned,
        clock: Clock<'_>,
    ) -> Result<Option<Forest>> {
        let Context {
            params,
            sample,
            objective,
            ..
        } = self.context;
        let none = objective.targets(&sample.records.select(&[]))?;
        let mut sides = [(); 2].map(|()| ((bins.clone(), none.clone()), Vec::new()));
        let mut n_read = 0;
        self.read(source, at, clock, |records| {
            let kin = sample.kin(&records);
            let is_held = |i: usize| {
                part_of(
                    kin.get(i).copied().unwrap_or((n_read + i) as u64),
                    parts_of(self.rows),
                ) == 0
            };
            for (((binned, targets), scores), side) in sides.iter_mut().zip([false, true]) {
                let rows = records.select(&Vec::from_iter(
                    (0..records.n_rows()).filter(|&i| is_held(i) == side),
                ));
                binned.append(ensemble.inputs.view(View::Unscaled, &rows, None)?.view())?;
                targets.append(&objective.targets(&rows)?)?;
                scores.extend(
                    ensemble
                        .scores(&rows)?
                        .as_slice()
                        .iter()
                        .map(|&score| score as f32),
                );
            }
            n_read += records.n_rows();
            Ok(())
        })?;
        let [(train, train_scores), (held, held_scores)] = sides;
        if train_scores.is_empty() || held_scores.is_empty() {
            return Ok(None);
        }
        let own = ensemble.all::<Forest>().find(|it| it.bins() == bins.bins());
        let again = own.map(|it| Shape::again(it, params.budget(), params.seed ^ at as u64));
        let shapes = again
            .into_iter()
            .chain([self.context.fitting(self.shape.clone())]);
        let watched = shapes.par_try(|shape| {
            let start = Some(Start::Scores(train_scores.clone(), held_scores.clone()));
            (shape.of_window(self.among)).watch(vec![(&train, &held, start)], clock)
        })?;
        let parts = Vec::from_iter(watched.iter().map(|it| &it.scores[..]));
        let shares = shares(&held.1, &parts, held.1.n_rows());
        let forests = shares
            .into_iter()
            .zip(watched.into_iter().flat_map(|it| it.forests));
        Ok(Forest::sum(forests.filter(|it| it.0 > 0.0).collect()))
    }
}
