//! Some rows of the sample with features that were learned on them, and other rows under those features.

use std::borrow::Cow;

use forest::Targets;
use linalg_core::{Matrix, Observer};
use records::Records;

use crate::boosting::{Fold, Labelled, Shape};
use crate::budget;
use crate::features::{Features, Groundwork, Sought};
use crate::inputs::{Inputs, View};
use crate::objective::Objective;
use crate::pieces::{Pieces, Role};
use crate::rows::{Rows, spread};
use crate::ruled::Ruled;
use crate::sample::Sample;
use crate::scaling::Scaling;
use crate::{Params, Result};
use elm::scaling::Column;

/// What every fold shares.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub params: &'a Params,
    pub sample: &'a Sample,
    pub plain: &'a Features,
    pub objective: &'a Objective,
}

impl Context<'_> {
    /// The most rows that the smooth neurons are fitted on.
    pub(crate) fn smooth_rows(&self) -> usize {
        self.params.budget().smooth_rows(self.objective.n_scores())
    }

    pub(crate) fn large_trees(&self) -> Shape {
        let (budget, n_scores) = (self.params.budget(), self.objective.n_scores());
        Shape::large(budget, self.sample.len(), n_scores, self.params.seed)
    }

    /// `shape`, or for an additive or a monotone model the like of it.
    pub(crate) fn fitting(&self, shape: Shape) -> Shape {
        match &self.plain.restraint {
            it if it.is_additive => shape.of_one_term(!it.pairs.is_empty()),
            it if !it.is_none() => shape.in_order(),
            _ => shape,
        }
    }

    /// How much of the first fold's model the final fit keeps. If any, it keeps that fold's features.
    pub(crate) fn kept_share(&self) -> f64 {
        let Sample {
            records,
            positions,
            n_rows,
            ..
        } = self.sample;
        if records.times.is_empty() {
            budget::kept_share(*n_rows as f64 * records.n_rows() as f64 / positions.len() as f64)
        } else {
            // The latest rows matter most, and no fold has them.
            0.0
        }
    }

    pub(crate) fn groundwork<'r>(
        &self,
        records: &'r Records,
        sought: Sought,
        observer: &dyn Observer,
    ) -> Result<Groundwork<'r>> {
        let (targets, splitter) = (
            self.objective.targets(records)?,
            self.sample.splitter(records, !self.params.seed),
        );
        Groundwork::new(
            self.plain,
            records,
            targets,
            sought,
            &splitter,
            self.params,
            observer,
        )
    }
}

pub(crate) struct Encoded {
    pub inputs: Inputs,
    /// The training rows, for the rules.
    pub rules: Labelled,
    /// Some of them for the smooth neurons, and their positions.
    pub smooth: Rows,
    picked: Vec<usize>,
    /// What their pieces are cut from.
    wholes: Matrix,
    pub roles: Vec<Role>,
}

/// One fold, under the features of its training rows.
pub(crate) struct EncodedFold {
    pub encoded: Encoded,
    pub held: Records,
    /// The held-out rows, for the rules.
    pub labelled: Labelled,
}

impl EncodedFold {
    pub(crate) fn for_rules(folds: &[Self]) -> Vec<Fold<'_>> {
        (folds
            .iter()
            .map(|it| (&it.encoded.rules, &it.labelled, None)))
        .collect()
    }

    pub(crate) fn all_held(folds: &[Self]) -> Result<Records> {
        let mut all = folds[0].held.select(&[]);
        folds.iter().try_for_each(|fold| all.append(&fold.held))?;
        Ok(all)
    }
}

impl Encoded {
    pub(crate) fn fit(context: &Context<'_>, ruled: Ruled<'_>) -> Result<Self> {
        let (
            objective,
            Ruled {
                records,
                fitted,
                rules,
            },
        ) = (context.objective, ruled);
        let own = |list, rows| fitted.own(list, records, rows);
        let picked = spread(records.n_rows(), context.smooth_rows());
        let (x, rows) = (
            own(&fitted.features.smooth, &picked),
            records.select(&picked),
        );
        let (weights, scaled) = (objective.weights(&rows), spread(picked.len(), 8192));
        let scaled_weights: Vec<f64> = scaled.iter().map(|&i| weights[i]).collect();
        let scaling = Scaling::fit(
            &x.view().select_rows(&scaled),
            &scaled_weights,
            Column::limited,
        );
        let scaling = scaling.stretched(&fitted.stretches);
        let smooth = Rows {
            x: scaling.features(x.view())?,
            y: objective.outputs(&rows),
            weights,
        };
        drop((x, rows));
        let list = Vec::from_iter(fitted.wholes.iter().map(|it| it.feature.clone()));
        let uncut = own(&list, &picked);
        let (pieces, roles) = Pieces::fit(
            fitted.wholes,
            &uncut.view().select_rows(&scaled),
            &scaled_weights,
        );
        Ok(Self {
            wholes: uncut,
            roles,
            inputs: Inputs {
                pieces,
                features: Some(fitted.features),
                later_levels: Vec::new(),
                scaling,
            },
            picked,
            rules,
            smooth,
        })
    }

    /// Makes rows that it has not seen training rows of the rules.
    pub(crate) fn add_to_rules(&mut self, objective: &Objective, records: &Records) -> Result<()> {
        self.rules
            .0
            .append(self.inputs.view(View::Unscaled, records, None)?.view())?;
        Ok(self.rules.1.append(&objective.targets(records)?)?)
    }

    /// The same, and of the smooth neurons as far as those have room.
    pub(crate) fn add(&mut self, context: &Context<'_>, records: &Records) -> Result<()> {
        let picked = spread(records.n_rows(), context.smooth_rows() - self.smooth.len());
        let more = self.rows(context.objective, &records.select(&picked))?;
        self.wholes
            .append_rows(self.inputs.wholes(&records.select(&picked), None).view())?;
        self.smooth.x.append_rows(more.x.view())?;
        self.smooth.y.append_rows(more.y.view())?;
        self.smooth.weights.extend(more.weights);
        self.picked
            .extend(picked.iter().map(|i| i + self.rules.0.n_rows()));
        self.add_to_rules(context.objective, records)
    }

    /// The pieces and the targets of these training rows of the smooth neurons.
    pub(crate) fn pieces(&self, rows: &[usize]) -> (Matrix, Targets) {
        let pieces = (self.inputs.pieces).of_rows(&self.wholes.view().select_rows(rows));
        (
            pieces,
            self.rules
                .1
                .select(&Vec::from_iter(rows.iter().map(|&i| self.picked[i]))),
        )
    }

    /// The training rows of the smooth neurons, as pieces or as the scaled features.
    pub(crate) fn view(&self, view: View) -> Cow<'_, Matrix> {
        match view {
            View::Pieces => Cow::Owned(self.inputs.pieces.of_rows(&self.wholes)),
            _ => Cow::Borrowed(&self.smooth.x),
        }
    }

    /// The training rows of the smooth neurons, for the rules.
    pub(crate) fn rules_of_smooth_rows(&self) -> Cow<'_, Labelled> {
        match &self.rules {
            all if all.0.n_rows() == self.picked.len() => Cow::Borrowed(all),
            (binned, targets) => {
                Cow::Owned((binned.select(&self.picked), targets.select(&self.picked)))
            }
        }
    }

    /// Rows that it has not seen, for the smooth neurons.
    pub(crate) fn rows(&self, objective: &Objective, records: &Records) -> Result<Rows> {
        Ok(Rows {
            x: self.inputs.view(View::Scaled, records, None)?,
            y: objective.outputs(records),
            weights: objective.weights(records),
        })
    }
}
