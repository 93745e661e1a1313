//! Some rows of the sample with features that were learned on them, and other rows under those features.

use forest::{Binned, Bins};
use linalg_core::{Matrix, Observer};
use records::Records;

use crate::Result;
use crate::features::{Features, Fitted, Groundwork};
use crate::objective::Objective;
use crate::rows::{Rows, spread};
use crate::rules::{Labelled, Shape};
use crate::sample::Sample;
use crate::scaling::Scaling;

/// Rows whose features are held at once, on their way to bins.
const BAND: usize = 65_536;

/// What every fold shares.
pub(super) struct Context<'a> {
    pub sample: &'a Sample,
    pub plain: &'a Features,
    pub objective: &'a Objective,
    pub seed: u64,
    /// The most rows that the smooth neurons are fitted on.
    pub smooth_rows: usize,
    pub large: Shape,
}

impl Context<'_> {
    pub(super) fn groundwork<'r>(
        &self,
        records: &'r Records,
        observer: &dyn Observer,
    ) -> Result<Groundwork<'r>> {
        let (targets, splitter) = (
            self.objective.targets(records)?,
            self.sample.splitter(records, !self.seed),
        );
        Groundwork::new(self.plain, records, targets, &splitter, self.seed, observer)
    }
}

pub(super) struct Encoded {
    pub features: Features,
    pub scaling: Scaling,
    /// The training rows, for the rules and for the smooth neurons.
    pub rules: Labelled,
    pub smooth: Rows,
    pub has_keys: bool,
}

impl Encoded {
    pub(super) fn fit(
        context: &Context<'_>,
        groundwork: &Groundwork<'_>,
        seeks_keys: bool,
    ) -> Result<Self> {
        let (objective, records) = (context.objective, groundwork.records);
        let Fitted {
            features,
            statistics,
            stretches,
            has_keys,
        } = groundwork.fitted(seeks_keys)?;
        let own = |list, rows: &[usize]| {
            let statistics: Vec<Matrix> = statistics
                .iter()
                .map(|block| block.view().select_rows(rows))
                .collect();
            features.matrix(list, &records.select(rows), Some(&statistics))
        };

        let some = own(&features.rules, &spread(records.n_rows(), BAND));
        let most_bins = ((records.n_rows() as f64).sqrt() * 2.0).max(64.0) as usize;
        let bins = Bins::fit(some.view(), most_bins);
        let is_all = records.n_rows() <= BAND;
        let mut binned = Binned::new(
            &bins,
            &features.levels,
            some.view().rows(0..if is_all { some.n_rows() } else { 0 }),
        )?;
        drop(some);
        for start in (0..records.n_rows()).step_by(BAND).filter(|_| !is_all) {
            binned.append(
                own(
                    &features.rules,
                    &(start..records.n_rows().min(start + BAND)).collect::<Vec<_>>(),
                )
                .view(),
            )?;
        }

        let picked = spread(records.n_rows(), context.smooth_rows);
        let (x, rows) = (own(&features.smooth, &picked), records.select(&picked));
        let (weights, scaled) = (objective.weights(&rows), spread(picked.len(), 8192));
        let scaled_weights: Vec<f64> = scaled.iter().map(|&i| weights[i]).collect();
        let scaling = Scaling::of_features(
            &x.view().select_rows(&scaled),
            &scaled_weights,
            &objective.units,
        );
        let scaling = scaling.stretched(&stretches);
        let smooth = Rows {
            x: scaling.features(x.view())?,
            y: objective.outputs(&rows),
            weights,
        };
        Ok(Self {
            features,
            scaling,
            rules: (binned, groundwork.targets.clone()),
            smooth,
            has_keys,
        })
    }

    /// Rows that it has not seen, for the rules.
    pub(super) fn labelled(&self, objective: &Objective, records: &Records) -> Result<Labelled> {
        let x = self.features.matrix(&self.features.rules, records, None);
        Ok((self.rules.0.like(x.view())?, objective.targets(records)?))
    }

    /// Rows that it has not seen, for the smooth neurons.
    pub(super) fn rows(&self, objective: &Objective, records: &Records) -> Result<Rows> {
        let x = self.scaling.features(
            self.features
                .matrix(&self.features.smooth, records, None)
                .view(),
        )?;
        Ok(Rows {
            x,
            y: objective.outputs(records),
            weights: objective.weights(records),
        })
    }
}
