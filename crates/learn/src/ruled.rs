//! Training rows as the rules read them. That is all that a race of features needs, and far less to hold.

use forest::{Binned, Bins};
use linalg_core::Matrix;
use records::Records;

use crate::Result;
use crate::boosting::Labelled;
use crate::features::{Feature, Features, Fitted, Groundwork, Sought};
use crate::objective::Objective;
use crate::rows::spread;

/// Rows whose features are held at once, on their way to bins.
const BAND: usize = 65_536;

pub(crate) struct Ruled<'a> {
    pub records: &'a Records,
    pub fitted: Fitted,
    pub rules: Labelled,
}

impl<'a> Ruled<'a> {
    pub(crate) fn fit(groundwork: &Groundwork<'a>, wanted: Sought) -> Result<Self> {
        let (records, fitted) = (groundwork.records, groundwork.fitted(wanted)?);
        let (n_rows, Features { rules, levels, .. }) = (records.n_rows(), &fitted.features);
        let some = fitted.own(rules, records, &spread(n_rows, BAND));
        let bins = Bins::fit(
            some.view(),
            ((n_rows as f64).sqrt() * 2.0).max(64.0) as usize,
        );
        let is_all = n_rows <= BAND;
        let first = some.view().rows(0..if is_all { n_rows } else { 0 });
        let n_plain = rules.partition_point(|it| !matches!(it, Feature::Constructed { .. }));
        let binned = Binned::new(&bins, levels, first)?.with_extras(n_plain);
        let mut binned = binned.with_constraints(fitted.features.constraints())?;
        drop(some);
        for start in (0..n_rows).step_by(BAND).filter(|_| !is_all) {
            let rows = Vec::from_iter(start..n_rows.min(start + BAND));
            binned.append(fitted.own(rules, records, &rows).view())?;
        }
        let rules = (binned, groundwork.targets.clone());
        Ok(Self {
            records,
            fitted,
            rules,
        })
    }

    /// The features of rows that it has not seen.
    pub(crate) fn view(&self, records: &Records) -> Matrix {
        let features = &self.fitted.features;
        features.matrix(&features.rules, records, None)
    }

    pub(crate) fn labelled(&self, objective: &Objective, records: &Records) -> Result<Labelled> {
        let binned = self.rules.0.like(self.view(records).view())?;
        Ok((binned, objective.targets(records)?))
    }
}
