//! Gathers a [`Summary`] during a pass that the learner makes anyway.

use std::ops::ControlFlow;

use ferrelm_table::{
    Encoder, Task,
    records::{RecordSource, Records, Schema},
};
use linalg_core::{SourceError, parallel};
use rand::{SeedableRng, seq::index};
use rand_chacha::ChaCha8Rng;

use super::{Background, Summary, columns::Tallies, mix, predictions};
use crate::Result;
use crate::learn::{Fences, Predictor};

/// The bins of numbers are counted on this many rows, or on fewer if they are wide.
const MOST_ROWS: usize = 5000;
const MOST_CELLS: usize = 1_000_000;
const LEAST_ROWS: usize = 20;

/// Passes on the rows of a source, and sums up the first whole pass.
pub(crate) struct Summarising<'a> {
    source: &'a mut dyn RecordSource,
    encoder: &'a Encoder,
    fences: Fences,
    tally: Option<Tally>,
}

impl<'a> Summarising<'a> {
    pub(crate) fn new(source: &'a mut dyn RecordSource, encoder: &'a Encoder) -> Self {
        Self {
            source,
            encoder,
            fences: Fences::default(),
            tally: None,
        }
    }

    /// Leaves out the rows that are beyond `fences`, as the fit did.
    pub(crate) fn within(self, fences: &Fences) -> Self {
        Self {
            tally: self.tally.filter(|_| *fences == self.fences),
            fences: fences.clone(),
            ..self
        }
    }

    /// The weight of each class, or the mean of each target. It makes a pass if there has been none.
    pub(crate) fn targets(&mut self) -> Result<&[f64]> {
        if self.tally.is_none() {
            self.read(&mut |_| ControlFlow::Continue(()))
                .map_err(linalg_core::Error::Source)?;
        }
        Ok(self.tally.as_ref().map_or(&[], |tally| &tally.targets))
    }

    /// With the bins of `like`, if there is one, so that the two can be merged.
    pub(crate) fn summary(
        mut self,
        like: Option<&Summary>,
        predictor: &Predictor,
    ) -> Result<Option<Summary>> {
        self.targets()?;
        let tally = self.tally.filter(|tally| tally.n_rows > 0);
        tally
            .map(|tally| tally.summary(self.encoder, like, predictor))
            .transpose()
    }
}

impl RecordSource for Summarising<'_> {
    fn schema(&self) -> &Schema {
        self.source.schema()
    }

    fn n_rows(&self) -> usize {
        self.source.n_rows()
    }

    fn n_outputs(&self) -> usize {
        self.source.n_outputs()
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(&Records) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        if self.tally.is_some() {
            return self.source.read(visit);
        }
        let mut tally = Tally::new(self.source, self.encoder);
        self.source.read(&mut |records| {
            tally.add(records, &self.fences);
            visit(records)
        })?;
        self.tally = (tally.n_passed == self.source.n_rows()).then_some(tally);
        Ok(())
    }
}

struct Tally {
    task: Task,
    n_passed: usize,
    n_rows: usize,
    mass: f64,
    /// The weight of each class, or the running mean of each target.
    targets: Vec<f64>,
    /// Of the rows where each target is known.
    masses: Vec<f64>,
    columns: Tallies,
    /// The positions still to be sampled, last first, each with its turn in the draw.
    wanted: Vec<(usize, usize)>,
    sample: Option<Records>,
    turns: Vec<usize>,
}

impl Tally {
    fn new(source: &dyn RecordSource, encoder: &Encoder) -> Self {
        let (schema, total) = (source.schema(), source.n_rows());
        let count = (MOST_CELLS / schema.n_values().max(1)).clamp(LEAST_ROWS, MOST_ROWS);
        let drawn = index::sample(&mut ChaCha8Rng::seed_from_u64(0), total, count.min(total));
        let mut wanted: Vec<_> = drawn.into_iter().zip(0..).collect();
        wanted.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            task: encoder.task(),
            n_passed: 0,
            n_rows: 0,
            mass: 0.0,
            targets: vec![0.0; source.n_outputs()],
            masses: vec![0.0; source.n_outputs()],
            columns: Tallies::new(encoder),
            wanted,
            sample: None,
            turns: Vec::new(),
        }
    }

    fn add(&mut self, records: &Records, fences: &Fences) {
        let (mut admitted, mut picked) = (Vec::new(), Vec::new());
        for row in 0..records.n_rows() {
            let drawn = self.wanted.pop_if(|next| next.0 == self.n_passed + row);
            if records.weight(row) > 0.0 && fences.admit(records.targets.row(row)) {
                picked.extend(drawn.map(|_| row));
                self.turns.extend(drawn.map(|(_, turn)| turn));
                self.add_targets(records, row);
                admitted.push(row);
            }
        }
        self.columns.add(records, &admitted);
        self.n_passed += records.n_rows();
        let picked = records.select(&picked);
        match &mut self.sample {
            // The batches of one source have the same parts.
            Some(sample) => drop(sample.append(&picked)),
            None => self.sample = Some(picked),
        }
    }

    fn add_targets(&mut self, records: &Records, row: usize) {
        let (targets, exposure) = (records.targets.row(row), records.exposure(row));
        let mass = records.weight(row) * exposure;
        self.n_rows += 1;
        self.mass += mass;
        if self.task == Task::Classify {
            self.targets[targets[0] as usize] += mass;
        } else {
            let all = self.targets.iter_mut().zip(&mut self.masses).zip(targets);
            for ((mean, total), value) in all.filter(|it| !it.1.is_nan()) {
                *total += mass;
                *mean = mix(*mean, value / exposure, mass / *total);
            }
        }
    }

    fn summary(
        mut self,
        encoder: &Encoder,
        like: Option<&Summary>,
        predictor: &Predictor,
    ) -> Result<Summary> {
        let schema = encoder.schema();
        let special = Vec::from_iter(encoder.inputs().map(|it| &it.0.constraint().special[..]));
        if self.task == Task::Classify {
            (self.targets.iter_mut()).for_each(|weight| *weight /= self.mass);
        }
        let mut order = Vec::from_iter(0..self.turns.len());
        linalg_core::sort_by(&mut order, |&row| self.turns[row] as f64);
        let sample = self.sample.ok_or(elm::Error::NoRows)?;
        let shuffled = sample.select(&order);
        let in_time = match &sample.times[..] {
            [] => sample.clone(),
            times => sample.select(&linalg_core::argsort(times)),
        };
        let (expected, (background, columns)) = parallel::join(
            || predictions::expected(predictor, schema, &shuffled),
            || {
                let like = like.map_or(&[][..], |it| &it.columns);
                (
                    Background::new(schema, &shuffled, &special),
                    self.columns.distributions(&in_time, like),
                )
            },
        );
        let (predictions, excess) = expected?;
        Ok(Summary {
            n_rows: self.n_rows,
            mass: self.mass,
            offset_shifts: predictions::offset_shifts(predictor, &sample, &self.targets),
            means: self.targets,
            columns,
            predictions,
            excess,
            background: background?,
        })
    }
}
