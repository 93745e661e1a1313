//! What a fit notices in its rows that may spoil the model, and that the user should know.

use rayon::prelude::*;

use super::Task;
use super::column::Column;
use super::sample::{FEW_DISTINCT, Sample};

/// Tables of measurements have fewer exact copies than this share of their rows.
const MANY_COPIES: f64 = 0.4;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Caution {
    /// This share of the rows repeat an earlier one, so held-out rows are not new to a fit.
    Copies(f64),
    /// An input, and its value that is farthest from the rest.
    WildInput(usize, f64),
    WildTarget(usize, f64),
    /// Only one class has any weight.
    OneClass,
}

pub(super) fn find(task: Task, sample: &Sample) -> Vec<Caution> {
    let rows = &sample.rows;
    let wild = |matrix| {
        let farthest = Column::each(matrix, &rows.weights, |values, shares| {
            Column::tamed(values, shares).map(|tamed| tamed.1)
        });
        farthest
            .into_iter()
            .enumerate()
            .filter_map(|(at, value)| Some((at, value?)))
    };
    let mut cautions: Vec<_> = wild(&rows.x)
        .map(|(at, value)| Caution::WildInput(at, value))
        .collect();
    if task == Task::Regress {
        cautions.extend(wild(&rows.y).map(|(at, value)| Caution::WildTarget(at, value)));
    } else if sample.totals.iter().filter(|&&total| total > 0.0).count() == 1 {
        cautions.push(Caution::OneClass);
    }

    let cells = |&i: &usize| {
        rows.x
            .row(i)
            .iter()
            .chain(rows.y.row(i))
            .map(|value| value.to_bits())
    };
    let mut distinct: Vec<usize> = (0..rows.len()).collect();
    distinct.par_sort_unstable_by(|a, b| cells(a).cmp(cells(b)));
    distinct.dedup_by(|a, b| cells(a).eq(cells(b)));
    let copies = 1.0 - distinct.len() as f64 / rows.len() as f64;
    if copies >= MANY_COPIES && distinct.len() > FEW_DISTINCT {
        cautions.push(Caution::Copies(copies));
    }
    cautions
}
