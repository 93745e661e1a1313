//! Gathers a [`Summary`] during a pass that the learner makes anyway.

use std::ops::ControlFlow;

use ferrelm_table::{
    Task,
    records::{Field, RecordSource, Records, Schema, UNSEEN},
};
use linalg_core::{LEAST_AVERAGED, SourceError, mean_around};
use rand::{SeedableRng, seq::index};
use rand_chacha::ChaCha8Rng;

use super::{Background, Bins, Distribution, Summary, distribution::novelty, mix};
use crate::Result;
use crate::learn::Fences;
use linalg_core::Extremes;

/// The bins of numbers are counted on this many rows, or on fewer if they are wide.
const MOST_ROWS: usize = 5000;
const MOST_CELLS: usize = 1_000_000;
const LEAST_ROWS: usize = 20;

/// Passes on the rows of a source, and sums up the first whole pass.
pub(crate) struct Summarising<'a> {
    source: &'a mut dyn RecordSource,
    task: Task,
    fences: Fences,
    tally: Option<Tally>,
}

impl<'a> Summarising<'a> {
    pub(crate) fn new(source: &'a mut dyn RecordSource, task: Task) -> Self {
        Self {
            source,
            task,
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

    /// With the bins of `like`, if there is one, so that the two can be merged.
    pub(crate) fn summary(mut self, like: Option<&Summary>) -> Result<Option<Summary>> {
        if self.tally.is_none() {
            self.read(&mut |_| ControlFlow::Continue(()))
                .map_err(linalg_core::Error::Source)?;
        }
        let tally = self.tally.filter(|tally| tally.n_rows > 0);
        tally
            .map(|tally| tally.summary(self.source.schema(), like))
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
        let mut tally = Tally::new(self.source, self.task);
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
    columns: Vec<ColumnTally>,
    /// The positions still to be sampled, last first, each with its turn in the draw.
    wanted: Vec<(usize, usize)>,
    sample: Option<Records>,
    turns: Vec<usize>,
}

struct ColumnTally {
    n_missing: usize,
    extremes: Extremes,
    /// The rows of each level of a category.
    levels: Option<Vec<usize>>,
    n_unseen: usize,
}

impl Tally {
    fn new(source: &dyn RecordSource, task: Task) -> Self {
        let (schema, total) = (source.schema(), source.n_rows());
        let count = (MOST_CELLS / schema.n_values().max(1)).clamp(LEAST_ROWS, MOST_ROWS);
        let drawn = index::sample(&mut ChaCha8Rng::seed_from_u64(0), total, count.min(total));
        let mut wanted: Vec<_> = drawn.into_iter().zip(0..).collect();
        wanted.sort_unstable_by(|a, b| b.cmp(a));
        let column = |field: &Field| ColumnTally {
            n_missing: 0,
            extremes: Extremes::new(LEAST_AVERAGED),
            levels: matches!(field, Field::Category { .. }).then(|| vec![0; field.n_inputs()]),
            n_unseen: 0,
        };
        let dense = schema.fields().iter().filter(|field| !field.is_sparse());
        Self {
            task,
            n_passed: 0,
            n_rows: 0,
            mass: 0.0,
            targets: vec![0.0; source.n_outputs()],
            masses: vec![0.0; source.n_outputs()],
            columns: dense.map(column).collect(),
            wanted,
            sample: None,
            turns: Vec::new(),
        }
    }

    fn add(&mut self, records: &Records, fences: &Fences) {
        let mut picked = Vec::new();
        for row in 0..records.n_rows() {
            let drawn = self.wanted.pop_if(|next| next.0 == self.n_passed + row);
            if records.weight(row) > 0.0 && fences.admit(records.targets.row(row)) {
                picked.extend(drawn.map(|_| row));
                self.turns.extend(drawn.map(|(_, turn)| turn));
                self.add_row(records, row);
            }
        }
        self.n_passed += records.n_rows();
        let picked = records.select(&picked);
        match &mut self.sample {
            // The batches of one source have the same parts.
            Some(sample) => drop(sample.append(&picked)),
            None => self.sample = Some(picked),
        }
    }

    fn add_row(&mut self, records: &Records, row: usize) {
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
        for (column, &value) in self.columns.iter_mut().zip(records.values.row(row)) {
            match &mut column.levels {
                _ if value.is_nan() => column.n_missing += 1,
                Some(_) if value == UNSEEN => column.n_unseen += 1,
                Some(levels) => levels[value as usize] += 1,
                None => column.extremes.add(value),
            }
        }
    }

    fn summary(mut self, schema: &Schema, like: Option<&Summary>) -> Result<Summary> {
        if self.task == Task::Classify {
            (self.targets.iter_mut()).for_each(|weight| *weight /= self.mass);
        }
        let mut order: Vec<usize> = (0..self.turns.len()).collect();
        order.sort_unstable_by_key(|&row| self.turns[row]);
        let sample = self.sample.ok_or(elm::Error::NoRows)?.select(&order);
        let distribution = |(j, column): (usize, &ColumnTally)| {
            let values = sample.values.view().col(j);
            let bins = like.map(|like| like.columns[j].bins.clone());
            column.distribution(values, bins, self.n_rows)
        };
        Ok(Summary {
            n_rows: self.n_rows,
            mass: self.mass,
            means: self.targets,
            columns: self.columns.iter().enumerate().map(distribution).collect(),
            background: Background::new(schema, &sample)?,
        })
    }
}

impl ColumnTally {
    fn distribution(
        &self,
        sample: impl Iterator<Item = f64>,
        bins: Option<Bins>,
        n_rows: usize,
    ) -> Distribution {
        let mut sorted: Vec<f64> = sample.filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let bins = bins.unwrap_or_else(|| match &self.levels {
            Some(counts) => Bins::of_levels(counts),
            None => Bins::of_numbers(&sorted),
        });
        let mut counts = vec![0; bins.count()];
        match &self.levels {
            Some(levels) => (levels.iter().enumerate())
                .for_each(|(level, count)| counts[bins.of(level as f64)] += count),
            None => sorted.iter().for_each(|&value| counts[bins.of(value)] += 1),
        }
        let n_counted: usize = counts.iter().sum();
        let share = |&count: &usize| count as f64 / n_counted.max(1) as f64;
        let decile = |tenth: usize| mean_around(&sorted, tenth * sorted.len() / 10);
        Distribution {
            bins,
            shares: counts.iter().map(share).collect(),
            n_counted,
            missing: self.n_missing as f64 / n_rows as f64,
            range: self.extremes.range(),
            deciles: [1, 5, 9].map(decile),
            novelty: (self.levels.as_ref()).map_or(0.0, |levels| novelty(levels, self.n_unseen)),
        }
    }
}
