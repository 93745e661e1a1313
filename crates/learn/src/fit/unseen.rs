//! How much larger the errors are for a level that training did not have, such as a new patient.
//!
//! Shuffled folds cannot tell, since they have every common level on both sides. So quick trees are
//! scored both on levels that were left out whole, and on further rows of the levels that they saw.

use linalg_core::Observer;
use linalg_core::parallel::Parallel;
use records::{Field, Records};

use crate::Result;
use crate::cautions::{Likeness, in_order};
use crate::encoded::Context;
use crate::ending::Ending;
use crate::features::Sought;
use crate::rows::shuffled;
use crate::ruled::Ruled;

/// The rows that are tried, and those of one level if there are many levels.
const MOST_ROWS: usize = 3000;
const LEVEL_ROWS: usize = 20;
const LEAST_LEVELS: usize = 4;
/// A column is tried if its levels alone explain this share of the first target.
const LEAST_EXPLAINED: f64 = 0.1;
const MOST_COLUMNS: usize = 3;
const FOLDS: usize = 3;
/// One in so many rows of the levels that train is scored.
const SEEN_STEP: usize = 6;

/// Some rows of each of some levels of one category.
struct Levels {
    at: usize,
    rows: Vec<Vec<usize>>,
    explained: f64,
}

impl Levels {
    /// `order` has the rows of `records` in a random order.
    fn new(records: &Records, order: &[usize], at: usize) -> Option<Self> {
        let level = |i: usize| records.values[(i, at)];
        let sorted = in_order(order.len(), |k| level(order[k]))
            .into_iter()
            .map(|k| order[k]);
        let sorted = Vec::from_iter(sorted.filter(|&i| level(i) >= 0.0));
        let all = Vec::from_iter(sorted.chunk_by(|&a, &b| level(a) == level(b)));
        let each = (MOST_ROWS / all.len().max(1)).max(LEVEL_ROWS);
        let (mut rows, mut n_rows) = (Vec::new(), 0);
        for k in shuffled(all.len(), 0) {
            if n_rows < MOST_ROWS {
                rows.push(all[k][..each.min(all[k].len())].to_vec());
                n_rows += each.min(all[k].len());
            }
        }
        let (flat, mut start) = (rows.concat(), 0);
        let target = Likeness::new(n_rows, |k| records.targets[(flat[k], 0)], false);
        let pairs = rows.iter().flat_map(|rows| {
            start += rows.len();
            (start - rows.len() + 1..start).map(|k| [k - 1, k])
        });
        let (explained, error) = target.explained(pairs);
        (rows.len() >= LEAST_LEVELS && explained > LEAST_EXPLAINED.max(2.0 * error)).then_some(
            Self {
                at,
                rows,
                explained,
            },
        )
    }

    /// For each target, the sums of the sizes of the errors on new levels and on seen ones, with their rows.
    fn errors(
        &self,
        context: &Context<'_>,
        fold: usize,
        observer: &dyn Observer,
    ) -> Result<[(Vec<f64>, usize); 2]> {
        let [mut train, mut new, mut seen] = [const { Vec::new() }; 3];
        for (k, rows) in self.rows.iter().enumerate() {
            for &row in rows {
                match (k % FOLDS == fold, (train.len() + seen.len()) % SEEN_STEP) {
                    (true, _) => new.push(row),
                    (false, 1) => seen.push(row),
                    _ => train.push(row),
                }
            }
        }
        let (records, objective) = (&context.sample.records, context.objective);
        let (train, held) = (
            records.select(&train),
            records.select(&[&new[..], &seen].concat()),
        );
        let plain = Sought::default();
        let groundwork = context.groundwork(&train, plain, observer)?;
        let ruled = Ruled::fit(&groundwork, plain)?;
        let forest = context
            .large_trees()
            .hurried(context.params.budget())
            .grow(&ruled.rules, observer)?;
        let scores = forest.predict(ruled.view(&held))?;
        let predictions = Ending::of(objective, &held).finished(&scores, &held);
        let sums = |rows: std::ops::Range<usize>| {
            let size = |j| {
                rows.clone()
                    .map(|i| (predictions[(i, j)] - held.targets[(i, j)]).abs())
                    .sum()
            };
            ((0..predictions.n_cols()).map(size).collect(), rows.len())
        };
        Ok([sums(0..new.len()), sums(new.len()..held.n_rows())])
    }
}

/// For the categories that tell most: the position of the value, and each target's further error.
pub(super) fn further_errors(
    context: &Context<'_>,
    observer: &dyn Observer,
) -> Result<Vec<(usize, Vec<f64>)>> {
    let sample = context.sample;
    let order = shuffled(sample.len(), context.params.seed);
    let categories = sample.schema.places().filter(
        |(field, _)| matches!(*field, Field::Category { levels, .. } if levels >= LEAST_LEVELS),
    );
    let mut columns = Vec::from_iter(
        categories
            .par_map(|(_, at)| Levels::new(&sample.records, &order, at))
            .flatten(),
    );
    linalg_core::sort_by(&mut columns, |it| -it.explained);
    columns.truncate(MOST_COLUMNS);
    columns.iter().par_try(|column| {
        let folds = (0..FOLDS).par_try(|fold| column.errors(context, fold, observer))?;
        let further = |j: usize| {
            let [new, seen] = [0, 1].map(|side| {
                let rows: usize = folds.iter().map(|fold| fold[side].1).sum();
                folds.iter().map(|fold| fold[side].0[j]).sum::<f64>() / rows as f64
            });
            // The two errors are independent, so their squares add.
            (new - seen).max(0.0).sqrt() * (new + seen).sqrt()
        };
        Ok((column.at, (0..sample.n_outputs()).map(further).collect()))
    })
}
