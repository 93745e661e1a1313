//! Counts the values of each column, on the way to their distributions.

use ferrelm_table::Encoder;
use ferrelm_table::records::{Field, Records, UNSEEN};
use linalg_core::parallel::Parallel;
use linalg_core::{Extremes, LEAST_AVERAGED, mean_around};

use super::distribution::{Bins, Distribution, novelty};
use super::shift::Runs;

/// The columns that one task counts.
const BAND: usize = 64;

/// What is watched of a row: its values, and any exposure and offset.
pub(super) fn cells(records: &Records, row: usize) -> impl Iterator<Item = f64> {
    let known = records
        .exposures
        .get(row)
        .into_iter()
        .chain(records.offsets.get(row));
    records.values.row(row).iter().chain(known).copied()
}

#[derive(Clone)]
pub(super) struct ColumnTally {
    n_rows: usize,
    n_missing: usize,
    extremes: Extremes,
    /// The rows of each level of a category.
    levels: Option<Vec<usize>>,
    n_unseen: usize,
    /// Codes, which are no part of the range.
    special: Vec<f64>,
}

/// One for each of the [`cells`] that a row may have.
pub(super) struct Tallies(Vec<ColumnTally>);

impl Tallies {
    pub(super) fn new(encoder: &Encoder) -> Self {
        let inputs = encoder.inputs().zip(encoder.schema().fields());
        let dense = inputs
            .filter(|it| !it.1.is_sparse())
            .map(|((column, _), field)| {
                let levels = matches!(field, Field::Category { .. }).then(|| field.n_inputs());
                ColumnTally::new(levels, &column.constraint().special)
            });
        Self(dense.chain(vec![ColumnTally::new(None, &[]); 2]).collect())
    }

    pub(super) fn add(&mut self, records: &Records, rows: &[usize]) {
        self.0
            .chunks_mut(BAND)
            .enumerate()
            .par_each(|(at, columns)| {
                for &row in rows {
                    let values = cells(records, row).skip(at * BAND);
                    (columns.iter_mut().zip(values)).for_each(|(column, value)| column.add(value));
                }
            });
    }

    /// `sample` has some of the rows, in their order. The bins are those of `like`, as far as that goes.
    pub(super) fn distributions(
        &self,
        sample: &Records,
        like: &[Distribution],
    ) -> Vec<Distribution> {
        let mut columns = vec![Vec::new(); self.0.len()];
        for row in 0..sample.n_rows() {
            (columns.iter_mut().zip(cells(sample, row)))
                .for_each(|(column, value)| column.push(value));
        }
        let all = self
            .0
            .iter()
            .zip(columns)
            .enumerate()
            .filter(|it| it.1.0.n_rows > 0);
        all.par_map(|(j, (tally, values))| {
            tally.distribution(&values, like.get(j).map(|it| it.bins.clone()))
        })
        .collect()
    }
}

impl ColumnTally {
    pub(super) fn new(levels: Option<usize>, special: &[f64]) -> Self {
        Self {
            n_rows: 0,
            n_missing: 0,
            extremes: Extremes::new(LEAST_AVERAGED),
            levels: levels.map(|count| vec![0; count]),
            n_unseen: 0,
            special: special.to_vec(),
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, value: f64) {
        self.n_rows += 1;
        match &mut self.levels {
            _ if value.is_nan() => self.n_missing += 1,
            Some(_) if value == UNSEEN => self.n_unseen += 1,
            Some(levels) => levels[value as usize] += 1,
            None if self.special.contains(&value) => {}
            None => self.extremes.add(value),
        }
    }

    pub(super) fn distribution(&self, sample: &[f64], bins: Option<Bins>) -> Distribution {
        let values = sample.iter().copied().filter(|value| !value.is_nan());
        let mut sorted = Vec::from_iter(values.clone().filter(|it| !self.special.contains(it)));
        linalg_core::sort(&mut sorted);
        let bins = bins.unwrap_or_else(|| match &self.levels {
            Some(counts) => Bins::of_levels(counts),
            None => Bins::of_numbers(&sorted, &self.special),
        });
        let mut counts = vec![0; bins.count()];
        match &self.levels {
            Some(levels) => (levels.iter().enumerate())
                .for_each(|(level, count)| counts[bins.of(level as f64)] += count),
            None => values.for_each(|value| counts[bins.of(value)] += 1),
        }
        counts[bins.count() - 1] += self.n_unseen;
        let in_order = Vec::from_iter(sample.iter().map(|&value| bins.of(value)));
        let n_counted: usize = counts.iter().sum();
        let share = |&count: &usize| count as f64 / n_counted.max(1) as f64;
        let decile = |tenth: usize| mean_around(&sorted, tenth * sorted.len() / 10);
        Distribution {
            runs: Runs::find(&in_order, &bins.counts(), self.n_rows),
            bins,
            shares: counts.iter().map(share).collect(),
            n_counted,
            missing: self.n_missing as f64 / self.n_rows as f64,
            range: self.extremes.range(),
            deciles: [1, 5, 9].map(decile),
            novelty: (self.levels.as_ref()).map_or(0.0, |levels| novelty(levels, self.n_unseen)),
        }
    }
}
