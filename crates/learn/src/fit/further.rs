//! Further rows for a default model: those of an update, or those that other machines hold.

use std::sync::Arc;

use elm::Forest;
use linalg_core::{LEAST_AVERAGED, Observer, mean};
use records::advice::Setting;
use records::{RecordSource, Records, advice};
use serde::{Deserialize, Serialize};

use super::leftovers;
use super::windows::Windows;
use crate::encoded::Context;
use crate::ensemble::Ensemble;
use crate::features::Restraint;
use crate::inputs::View;
use crate::rows::spread;
use crate::sample::{self, Sample};
use crate::source::{Expanded, Source};
use crate::strategy::{Strategy, Table};
use crate::{
    Caution, Family, Params, Parts, Predictor, Result, check_size, explain, ruled, unsuitable,
};

/// The rows of a window that show its outliers and its copies.
const SCREENED_ROWS: usize = 50_000;
/// Rules would learn nothing from a smaller batch.
const LEAST_ROWS: usize = 10;
/// The widths of the intervals count as the errors of so many rows.
const INTERVAL_ROWS: f64 = 50.0;

/// What is known of the rows that a model has learned from.
#[derive(Clone, Debug)]
pub struct Earlier {
    /// Made-up rows that are spread as they were. There may be none.
    pub background: Records,
    /// Their number.
    pub n_rows: usize,
    /// The mean of their weights times their exposures.
    pub mean_weight: f64,
}

/// How the rows of a table are dealt to machines, for a default model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deal {
    /// The rows of the first fit.
    pub first_rows: usize,
    /// The windows that the rest are dealt into, to [grow more rules](Predictor::grow_rules) on.
    pub windows: usize,
}

/// What one window adds to a model: a forest for each set of outputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rules(Vec<(Vec<usize>, Forest)>);

impl Params {
    /// For rows of so many dense values, sparse positions and outputs. `None` for a model that is one solve, which has a [plan](Self::plan).
    pub fn deal(
        &self,
        n_rows: usize,
        [values, sparse, outputs]: [usize; 3],
    ) -> Result<Option<Deal>> {
        let Strategy::Blend(parts) = Strategy::choose(self, Table::default())? else {
            return Ok(None);
        };
        let most = self
            .budget()
            .sample_rows(sample::cells(values, sparse, outputs));
        if self.is_additive() && n_rows > most {
            return Err(unsuitable(
                format!(
                    "an additive model is fitted on one machine, which holds {most} of these rows"
                ),
                advice!["raise {} and {}", Setting::Memory, Setting::Effort; "write Parquet, and give the folder to the command"],
            ));
        }
        let first_rows = most.min(n_rows);
        let windows = (n_rows - first_rows).div_ceil(most) * usize::from(parts != Parts::Smooth);
        Ok(Some(Deal {
            first_rows,
            windows,
        }))
    }
}

impl Predictor {
    /// Whether it takes further rows by growing rules for them.
    pub fn can_grow(&self) -> bool {
        self.takes_compact() && !self.is_resumable() && self.choices.model != Family::Additive
    }

    /// Calls `work` on each ensemble, with at most `most` of the rows that have its targets as the sample.
    fn each_with(
        &mut self,
        given: &Params,
        (source, most): (&mut dyn RecordSource, usize),
        mut work: impl FnMut(&Context<'_>, &mut Ensemble, &mut Source<'_>) -> Result<()>,
    ) -> Result<()> {
        if !self.can_grow() {
            return Err(unsuitable(
                "only a default model can grow more rules",
                "fit a new model",
            ));
        }
        let (task, is_only) = (self.task(), self.ensembles.len() == 1);
        let params = &Params {
            effort: Some(self.choices.effort),
            seed: self.choices.seed ^ self.choices.rules as u64,
            ..given.clone()
        };
        self.cautions.clear();
        for ensemble in &mut self.ensembles {
            let Some(features) = &mut ensemble.inputs.features else {
                continue;
            };
            check_size(
                "inputs of the records",
                features.schema.n_inputs(),
                source.schema().n_inputs(),
            )?;
            features.restraint = Restraint::new(&features.schema, params);
            let (plain, targets) = (features.clone(), ensemble.outputs.clone());
            let rows = Expanded::new(source, task).fading(self.choices.forget.unwrap_or(1.0));
            let source = &mut Source::Records(if is_only {
                rows
            } else {
                rows.of_targets(&targets)
            });
            let count = Sample::size(source, params.budget(), true).min(most);
            let positions = spread(source.rows().n_rows(), count);
            let mut sample = match Sample::collect(source, task, positions, true) {
                // Another ensemble has the targets of these rows.
                Err(_) if !is_only && source.n_incomplete() == source.rows().n_rows() => continue,
                sample => sample?,
            };
            sample.make_splittable(params.seed);
            let context = Context {
                params,
                sample: &sample,
                plain: &plain,
                objective: &ensemble.ending.objective(&sample.records),
            };
            work(&context, ensemble, source)?;
            self.cautions
                .extend(sample.slips.iter().copied().map(Caution::Slips));
            self.fences = sample.fences;
        }
        self.count_rules();
        Ok(())
    }

    fn count_rules(&mut self) {
        let forests = self.ensembles.iter().flat_map(Ensemble::all);
        self.choices.rules = forests.map(Forest::n_rules).sum();
    }

    /// The default model with rules for what it leaves of the rows of `source`. The
    /// `params` have its constraints and the memory to stay within.
    pub fn extended(
        &self,
        params: &Params,
        source: &mut dyn RecordSource,
        earlier: &Earlier,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (mut extended, clock, n_new) = (self.clone(), params.clock(observer), source.n_rows());
        if n_new < LEAST_ROWS {
            return Err(unsuitable(
                format!(
                    "the default model learns from batches of at least {LEAST_ROWS} rows, and this has {n_new}"
                ),
                advice!["gather more rows"; "for a stream, fit with {}", Setting::Forget],
            ));
        }
        let forget = self.choices.forget.unwrap_or(1.0);
        let n_old = (earlier.n_rows as f64).min((1.0 - forget).recip()) * forget.powf(n_new as f64);
        let (mut importances, share) =
            (self.importances.clone(), 1.0 / self.ensembles.len() as f64);
        extended.each_with(params, (source, usize::MAX), |context, ensemble, source| {
            let records = &context.sample.records;
            if records.n_rows() < LEAST_AVERAGED {
                return Ok(());
            }
            let mass = (0..records.n_rows()).map(|i| records.weight(i) * records.exposure(i));
            let weight = (earlier.mean_weight / mean(&Vec::from_iter(mass))).clamp(1e-6, 1e6);
            let mut anchors = leftovers::anchors(
                &earlier.background,
                n_old,
                records.n_rows(),
                context.params.seed,
            );
            anchors.weights = vec![weight; anchors.n_rows()];
            follow_errors(ensemble, records)?;
            let bins = leftovers::grow(context, ensemble, &anchors, clock)?;
            Windows::new(context, &ensemble.inputs, true).extend(
                source,
                ensemble,
                Some(&bins),
                0,
                clock,
            )?;
            let part = share * n_new as f64 / (n_new as f64 + weight * n_old);
            let own = explain::importances(
                ensemble,
                &context.plain.schema,
                records,
                context.params.budget(),
            )?;
            (importances.iter_mut().zip(own)).for_each(|(old, new)| *old += part * (new - *old));
            Ok(())
        })?;
        Ok(Self {
            importances,
            held_out: None,
            ..extended
        })
    }

    /// Rules for what it leaves of the rows of `source`, which are one of so many `windows` that were [dealt](Params::deal) at random.
    pub fn grow_rules(
        &self,
        params: &Params,
        source: &mut dyn RecordSource,
        windows: usize,
        observer: &dyn Observer,
    ) -> Result<Rules> {
        let (mut forests, clock) = (Vec::new(), params.clock(observer));
        self.clone().each_with(
            params,
            (source, SCREENED_ROWS),
            |context, ensemble, source| {
                let (all, records) = (context.plain, &context.sample.records);
                let own = ensemble
                    .all::<Forest>()
                    .find(|it| it.n_inputs() == all.rules.len());
                let new = || {
                    ruled::bins(
                        all.matrix(&all.rules, records, None).view(),
                        source.rows().n_rows(),
                    )
                };
                let bins = all.binned(&own.map(|it| it.bins().clone()).unwrap_or_else(new))?;
                let forest =
                    Windows::whole(context, windows).grow_on(source, 0, ensemble, &bins, clock)?;
                forests.extend(forest.map(|it| (ensemble.outputs.clone(), it)));
                Ok(())
            },
        )?;
        Ok(Rules(forests))
    }

    /// The same predictor with the mean of the rules that some windows grew for it.
    pub fn with_rules(&self, windows: &[Rules]) -> Result<Self> {
        let mut joined = self.clone();
        for (outputs, forest) in windows.iter().flat_map(|it| &it.0) {
            for ensemble in joined
                .ensembles
                .iter_mut()
                .filter(|it| it.outputs == *outputs)
            {
                ensemble.add(1.0 / windows.len() as f64, Arc::new(forest.clone()));
            }
        }
        joined.ensembles.iter().try_for_each(Ensemble::validate)?;
        joined.count_rules();
        Ok(joined)
    }
}

/// Brings the intervals to the errors of `records`, which the ensemble has not learned. It will know
/// more of a level that it is about to learn, so such rows do not count.
fn follow_errors(ensemble: &mut Ensemble, records: &Records) -> Result<()> {
    let n_read = ensemble
        .all::<Forest>()
        .map(Forest::n_inputs)
        .max()
        .unwrap_or(0);
    let rows =
        (ensemble.inputs.features.as_ref()).map(|all| all.with_known_levels(records, n_read));
    let Some(rows) =
        rows.filter(|it| it.len() >= LEAST_AVERAGED && !ensemble.ending.spreads.is_empty())
    else {
        return Ok(());
    };
    let records = &records.select(&rows);
    let (predictions, x) = (
        ensemble.predict(records)?,
        ensemble.inputs.view(View::Unscaled, records, None)?,
    );
    let scales = ensemble.ending.scales(records, x.view(), &predictions)?;
    let share = rows.len() as f64 / (rows.len() as f64 + INTERVAL_ROWS);
    for (j, (spread, scales)) in ensemble.ending.spreads.iter_mut().zip(scales).enumerate() {
        let error = |i: usize| {
            (
                (records.targets[(i, j)] - predictions[(i, j)]) / scales[i],
                records.weight(i),
            )
        };
        spread.follow((0..rows.len()).map(error).collect(), share);
    }
    Ok(())
}
