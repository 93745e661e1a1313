//! What is saved of a fit, and all that predicting, explaining and exporting see.

use std::cell::Cell;
use std::sync::Arc;

use elm::Forest;
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, axpy};
use records::Records;
use serde::{Deserialize, Serialize};

use crate::ending::{Ask, Ending, Known};
use crate::features::Row;
use crate::inputs::{Inputs, View};
use crate::network::Network;
use crate::term::{Neurons, Term};
use crate::{Result, check_size};

/// Rows that are predicted at once, so that their features stay in cache.
const BAND: usize = 2048;

/// The scores are the intercepts plus each term times its weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ensemble {
    /// The positions of its classes or targets among those of the model.
    pub outputs: Vec<usize>,
    pub inputs: Inputs,
    /// One of weight 0 is there only to be looked at.
    #[serde(with = "crate::learners::saved")]
    pub terms: Vec<(f64, Arc<dyn Term>)>,
    pub intercepts: Vec<f64>,
    pub ending: Ending,
}

/// The rows of `width` numbers that `compute` gives for each band of `records`.
fn in_bands(
    records: &Records,
    width: usize,
    compute: impl Fn(&Records) -> Result<Matrix> + Sync,
) -> Result<Matrix> {
    let mut out = Matrix::zeros(records.n_rows(), width);
    let bands = out.as_mut_slice().chunks_mut(BAND * width).enumerate();
    bands.par_try(|(at, out)| {
        let band = records.select(&Vec::from_iter(at * BAND..at * BAND + out.len() / width));
        compute(&band).map(|rows| out.copy_from_slice(rows.as_slice()))
    })?;
    Ok(out)
}

impl Ensemble {
    /// With no terms yet.
    pub(crate) fn new(inputs: Inputs, intercepts: Vec<f64>, ending: Ending) -> Self {
        Self {
            outputs: (0..ending.units.len()).collect(),
            inputs,
            terms: Vec::new(),
            intercepts,
            ending,
        }
    }

    /// Forests that share their bins become one, so that a row is binned once.
    pub(crate) fn add(&mut self, weight: f64, term: Arc<dyn Term>) {
        let Some(new) = term.as_a::<Forest>() else {
            return self.terms.push((weight, term));
        };
        let is_alike = |it: &mut (f64, Arc<dyn Term>)| {
            it.1.as_a::<Forest>()
                .is_some_and(|it| it.bins() == new.bins())
        };
        let alike = self.terms.extract_if(.., is_alike);
        let forests = alike.filter_map(|(weight, it)| Some((weight, it.as_a::<Forest>()?.clone())));
        if let Some(sum) = Forest::sum(forests.chain([(weight, new.clone())]).collect()) {
            self.terms.insert(0, (1.0, Arc::new(sum)));
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.inputs.validate()?;
        self.ending.validate(self.intercepts.len(), &self.inputs)?;
        check_size("outputs", self.ending.units.len(), self.outputs.len())?;
        for (weight, term) in &self.terms {
            let (n_inputs, n_scores) = term.shape();
            let width = self.inputs.width(term.view());
            let read = term.as_a::<Forest>().map_or(width, |_| width.min(n_inputs));
            check_size("inputs of a term", read, n_inputs)?;
            if *weight != 0.0 {
                check_size("scores of a term", self.intercepts.len(), n_scores)?;
            }
        }
        let mut numbers = (self.terms.iter().map(|term| &term.0)).chain(&self.intercepts);
        let are_finite = numbers.all(|number| number.is_finite());
        Ok(elm::Error::check_parameter(
            "the weights of the blend",
            "finite",
            f64::NAN,
            are_finite,
        )?)
    }

    /// Its terms of one type.
    pub(crate) fn all<T: Term>(&self) -> impl Iterator<Item = &T> {
        self.terms.iter().filter_map(|(_, term)| term.as_a())
    }

    /// Its NCELM, if that is the whole model.
    pub(crate) fn lone(&self) -> Option<&Network> {
        self.all::<Network>()
            .find(|network| network.calibration.is_none())
    }

    fn weighted(&self) -> impl Iterator<Item = (f64, &dyn Term)> {
        let terms = self.terms.iter().filter(|term| term.0 != 0.0);
        terms.map(|(weight, term)| (*weight, &**term))
    }

    /// Each term with its weight and its view.
    pub(crate) fn neurons(&self) -> Result<Vec<(f64, View, Neurons)>> {
        self.weighted()
            .map(|(weight, term)| Ok((weight, term.view(), term.neurons()?)))
            .collect()
    }

    /// The scores of records that [its inputs](Inputs::own) read.
    pub(crate) fn scores(&self, records: &Records) -> Result<Matrix> {
        let mut scores = Matrix::from_fn(records.n_rows(), self.intercepts.len(), |_, j| {
            self.intercepts[j]
        });
        let (statistics, mut views) = ([self.inputs.statistics(records)], View::ALL.map(|_| None));
        for (weight, term) in self.weighted() {
            let x = match &mut views[term.view() as usize] {
                Some(x) => x,
                none => none.insert(self.inputs.view(term.view(), records, Some(&statistics))?),
            };
            axpy(
                weight,
                term.scores(x.view())?.as_slice(),
                scores.as_mut_slice(),
            );
        }
        Ok(scores)
    }

    /// The same of many rows, in parallel.
    pub(crate) fn all_scores(&self, records: &Records) -> Result<Matrix> {
        in_bands(records, self.intercepts.len(), |band| self.scores(band))
    }

    /// One row needs no thread pool.
    pub(crate) fn predict(&self, records: &Records) -> Result<Matrix> {
        let width = self.outputs.len();
        if records.n_rows() == 1 {
            let mut out = Matrix::zeros(1, width);
            let (values, entries) = (records.values.row(0), records.sparse.row(0));
            let statistics = self.inputs.statistics(records);
            let row = Row {
                values,
                entries,
                statistics: statistics.row(0),
            };
            return self
                .predict_row(row, Known::of(records, 0), out.as_mut_slice())
                .map(|()| out);
        }
        in_bands(records, width, |band| {
            Ok(self.ending.finished(&self.scores(band)?, band))
        })
    }

    pub(crate) fn predict_row(&self, row: Row<'_>, known: Known, out: &mut [f64]) -> Result<()> {
        thread_local!(static SCRATCH: Cell<[[Vec<f64>; 2]; 2]> = Cell::default());
        let mut scratch = SCRATCH.take();
        let [room, [scores, part]] = &mut scratch;
        scores.clone_from(&self.intercepts);
        part.resize(scores.len(), 0.0);
        for (weight, term) in self.weighted() {
            term.row_scores(self.inputs.row_view(term.view(), row, room)?, part)?;
            axpy(weight, part, scores);
        }
        self.ending.finish(scores, known, out);
        SCRATCH.set(scratch);
        Ok(())
    }

    /// For each of `asks`, a bound for each row and target.
    pub(crate) fn answer(&self, records: &Records, asks: &[Ask]) -> Result<Vec<Matrix>> {
        let (predictions, x) = (
            self.predict(records)?,
            self.inputs.view(View::Unscaled, records, None)?,
        );
        let scales = self.ending.scales(records, x.view(), &predictions)?;
        Ok(asks
            .iter()
            .map(|&ask| self.ending.answer(ask, &predictions, &scales))
            .collect())
    }
}
