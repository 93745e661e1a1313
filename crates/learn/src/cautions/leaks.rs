//! Single columns that say too much of the target.
//!
//! With the rows in order of a column, each row's target is predicted by that of the next. No row
//! predicts itself, so many levels gain nothing.

use linalg_core::parallel::Parallel;
use records::{Field, Records};

use super::likeness::{Likeness, in_order};
use super::{Caution, places};
use crate::Task;
use crate::rows::{shuffled, spread};
use crate::sample::Sample;

const MOST_CELLS: usize = 500_000;
const LEAST_ROWS: usize = 50;
const GIVES_AWAY: f64 = 0.98;
/// More columns than this that give the target away are a trait of the table.
const MOST_GIVEAWAYS: usize = 3;
const TELLING: f64 = 0.15;
const LEAST_SUBJECTS: usize = 15;

pub(super) fn find(sample: &Sample) -> Vec<Caution> {
    let n_values = sample.schema.n_values();
    let picked = spread(sample.len(), (MOST_CELLS / n_values.max(1)).min(20_000));
    let order: Vec<usize> = shuffled(picked.len(), 0)
        .into_iter()
        .map(|at| picked[at])
        .collect();
    let rows = sample.records.select(&order);
    let are_classes = sample.task == Task::Classify;
    // Plain matrices may hold classes as a column for each.
    if rows.n_rows() < LEAST_ROWS || are_classes && rows.targets.n_cols() > 1 {
        return Vec::new();
    }
    let target = Likeness::new(rows.n_rows(), |i| rows.targets[(i, 0)], are_classes);
    let is_shuffled = rows.groups.is_empty() && rows.times.is_empty();
    let is_whole = sample.is_whole() && rows.n_rows() == sample.len();
    let judge = |(input, (field, at)): (usize, (Field, usize))| {
        let order = in_order(rows.n_rows(), |i| rows.values[(i, at)]);
        let (explained, error) = target.explained(order.windows(2));
        if explained >= GIVES_AWAY && error <= 0.2 {
            return Some(Caution::GivesAway(input, explained));
        }
        let may_name = is_shuffled && !matches!(field, Field::Date { .. });
        may_name
            .then(|| subjects(&rows, at, &order, &target, is_whole))?
            .map(|has_traits| Caution::Subjects(input, has_traits))
    };
    let dense = places(&sample.schema)
        .into_iter()
        .filter(|(_, (field, _))| !field.is_sparse());
    let mut found: Vec<Caution> = dense.par_map(judge).flatten().collect();
    let is_giveaway = |caution: &Caution| matches!(caution, Caution::GivesAway(..));
    let n_giveaways = found.iter().filter(|caution| is_giveaway(caution)).count();
    if n_giveaways > MOST_GIVEAWAYS || n_giveaways == sample.schema.fields().len() {
        found.retain(|caution| !is_giveaway(caution));
    }
    if is_shuffled && !rows.ids.is_empty() {
        let mut order = in_order(rows.n_rows(), |i| rows.ids[i]);
        order.retain(|&i| !rows.ids[i].is_nan());
        let (explained, error) = target.explained(order.windows(2));
        found.extend(
            (explained >= TELLING.max(5.0 * error)).then_some(Caution::TellingId(explained)),
        );
    }
    found
}

/// Whether a column's values stand for subjects and, if so, whether another column is a trait of them.
///
/// Rows of one subject are alike, and those of the next value are not, as they would be for a quantity.
fn subjects(
    rows: &Records,
    at: usize,
    order: &[usize],
    target: &Likeness,
    is_whole: bool,
) -> Option<bool> {
    let agree = |pair: &[usize], col: usize| {
        rows.values[(pair[0], col)].to_bits() == rows.values[(pair[1], col)].to_bits()
    };
    let are_whole = order
        .iter()
        .all(|&i| rows.values[(i, at)].is_nan() || rows.values[(i, at)].fract() == 0.0);
    let known: Vec<usize> = order
        .iter()
        .copied()
        .filter(|&i| are_whole && !rows.values[(i, at)].is_nan())
        .collect();
    let (same, next): (Vec<_>, Vec<_>) = known.windows(2).partition(|pair| agree(pair, at));
    let largest = known
        .chunk_by(|&a, &b| agree(&[a, b], at))
        .map(<[usize]>::len)
        .max()?;
    // A sample of a long table has few rows of any one subject.
    let mostly_repeat = !is_whole || 3 * same.len() >= rows.n_rows();
    if next.len() < LEAST_SUBJECTS || 8 * largest > rows.n_rows() || !mostly_repeat {
        return None;
    }
    let ((within, error), (between, _)) = (
        target.explained(same.iter().copied()),
        target.explained(next.iter().copied()),
    );
    let is_trait = |col: usize| {
        let share = |pairs: &[&[usize]]| {
            pairs.iter().filter(|pair| agree(pair, col)).count() as f64 / pairs.len() as f64
        };
        col != at && share(&next) < 0.8 && share(&same) > 0.99
    };
    // The levels of a category can have traits too, but a few of them hold most of its rows.
    let are_even = largest * next.len() <= 5 * known.len();
    (within - between.max(0.0) >= TELLING.max(5.0 * error))
        .then(|| are_even && (0..rows.values.n_cols()).any(is_trait))
}
