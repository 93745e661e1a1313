//! Training rows as the rules read them. That is all that a race of features needs, and far less to hold.

use forest::Bins;
use linalg_core::{Matrix, MatrixView};
use records::Records;

use crate::Result;
use crate::boosting::Labelled;
use crate::features::{Fitted, Groundwork, Sought};
use crate::objective::Objective;
use crate::rows::spread;

/// Rows whose features are held at once, on their way to bins.
const BAND: usize = 65_536;

/// Those of `some` of so many rows.
pub(crate) fn bins(some: MatrixView<'_>, n_rows: usize) -> Bins {
    Bins::fit(some, ((n_rows as f64).sqrt() * 2.0).max(64.0) as usize)
}

pub(crate) struct Ruled<'a> {
    pub records: &'a Records,
    pub fitted: Fitted,
    pub rules: Labelled,
}

impl<'a> Ruled<'a> {
    pub(crate) fn fit(groundwork: &Groundwork<'a>, wanted: Sought) -> Result<Self> {
        let (records, fitted) = (groundwork.records, groundwork.fitted(wanted)?);
        let (n_rows, rules) = (records.n_rows(), &fitted.features.rules);
        let some = fitted.own(rules, records, &spread(n_rows, BAND));
        let bins = bins(some.view(), n_rows);
        let is_all = n_rows <= BAND;
        let first = some.view().rows(0..if is_all { n_rows } else { 0 });
        let mut binned = fitted.features.binned(&bins)?;
        binned.append(first)?;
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
