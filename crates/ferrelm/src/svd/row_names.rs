//! Columns that name the rows, such as a year or an id. As data they would make the leading mode.

use std::collections::HashMap;

use linalg_core::{Matrix, MatrixView};

use super::tables::{Tables, differs};
use super::unsuitable;
use crate::Result;

/// The first rows, by which a column is judged, and the fewest that can tell.
const HEAD: usize = 10;
const FEWEST: usize = 4;
/// The most columns that make one name, such as a station, a year, a month and a day.
const PARTS: usize = 4;

/// The first rows of one side.
struct Head<'a> {
    names: &'a [String],
    rows: MatrixView<'a>,
}

impl Head<'_> {
    /// The step by which a column counts, if it does.
    fn step(&self, col: usize) -> Option<f64> {
        let mut steps = self.steps(col);
        let first = steps.next().filter(|step| step.is_normal())?;
        steps
            .all(|step| (step / first - 1.0).abs() < 1e-6)
            .then_some(first)
    }

    fn steps(&self, col: usize) -> impl Iterator<Item = f64> {
        let values = self.rows.col(col);
        values.clone().skip(1).zip(values).map(|(a, b)| a - b)
    }

    fn is_whole(&self, col: usize) -> bool {
        self.rows.col(col).all(|value| value.fract() == 0.0)
    }

    fn is_unique(&self, col: usize) -> bool {
        (0..self.rows.n_rows())
            .all(|row| (0..row).all(|earlier| self.rows[(row, col)] != self.rows[(earlier, col)]))
    }

    /// Whether the first `n_cols` columns tell the rows apart.
    fn tells_apart(&self, n_cols: usize) -> bool {
        let name = |row| self.rows.row(row).take(n_cols);
        (0..self.rows.n_rows()).all(|row| (0..row).all(|earlier| name(row).ne(name(earlier))))
    }
}

fn agree([x, y]: &[Head<'_>; 2], [i, j]: [usize; 2]) -> bool {
    x.rows.col(i).eq(y.rows.col(j))
}

/// The places in x and in y of the columns by which both name their rows.
fn shared(heads: &[Head<'_>; 2]) -> Vec<[usize; 2]> {
    let [x, y] = heads;
    let narrower = x.names.len().min(y.names.len());
    // Leading columns that are the same in two tables whose other columns differ.
    let is_same = |&col: &usize| x.names[col] == y.names[col] && agree(heads, [col, col]);
    let same = (0..narrower).take_while(is_same).count();
    let is_label = |&col: &usize| x.is_whole(col) || x.steps(col).all(|step| step > 0.0);
    let mut leading = (0..same.min(PARTS)).take_while(is_label).map(|col| col + 1);
    let leading = leading.find(|&n_cols| same < narrower && x.tells_apart(n_cols));
    // Ids in any order, as the first column of tables that are otherwise unlike.
    let is_id = |head: &Head<'_>| head.is_whole(0) && head.tells_apart(1);
    let has_ids = x.names[0] == y.names[0] && x.names != y.names && heads.iter().all(is_id);
    let leading = leading.unwrap_or(has_ids.into());

    let in_y: HashMap<&String, usize> = y.names.iter().zip(0..).collect();
    // An id or a time that both have, in any place.
    let is_twin = |[i, j]: [usize; 2]| {
        x.names != y.names
            && agree(heads, [i, j])
            && (x.is_whole(i) && x.is_unique(i) || x.steps(i).all(|step| step > 0.0))
    };
    let counters = (leading..x.names.len())
        .filter_map(|i| Some([i, *in_y.get(&x.names[i])?]))
        .filter(|&[i, j]| x.step(i).and(y.step(j)).is_some() || is_twin([i, j]));
    let found: Vec<_> = (0..leading).map(|col| [col; 2]).chain(counters).collect();
    if found.len() < narrower {
        found
    } else {
        Vec::new()
    }
}

/// The places of each side's columns that name the rows, on the sides that are `open` to doubt.
/// It reads a further row only while there may be some, so that a live stream is not held up.
pub(super) fn find(
    tables: &mut Tables,
    names: [&[String]; 2],
    open: [bool; 2],
) -> Result<[Vec<usize>; 2]> {
    let mut found = [Vec::new(), Vec::new()];
    for wanted in (3..=HEAD).take_while(|_| open.contains(&true)) {
        (0..2).for_each(|side| tables.fill(side, wanted));
        let n_rows = (tables.queues.iter()).fold(wanted, |n, queue| n.min(queue.n_rows()));
        let is_last = n_rows < wanted || wanted == HEAD;
        if is_last && n_rows < FEWEST {
            return Ok(Default::default());
        }
        let rows = tables.queues.each_ref().map(|queue| {
            let width = queue.cols.len();
            Matrix::from_fn(n_rows, width, |i, j| queue.cells[i * width + j])
        });
        let heads = [0, 1].map(|side| Head {
            names: names[side],
            rows: rows[side].view(),
        });
        let both = if open == [true; 2] {
            shared(&heads)
        } else {
            Vec::new()
        };
        if let Some(&[col, _]) = both.iter().find(|&&cols| is_last && !agree(&heads, cols)) {
            return Err(differs(&names[0][col]));
        }
        found = [0, 1].map(|side| {
            let mut places = Vec::from_iter(both.iter().map(|cols| cols[side]));
            // With no twin in the other table, only a first column that counts by one will do.
            let is_first = open[side] && tables.queues[side].cols[0] == 0 && n_rows == wanted;
            // A dose of 1 to 10 that then starts again is data.
            let queue = &tables.queues[side];
            let counts = heads[side].is_whole(0)
                && heads[side].step(0) == Some(1.0)
                && queue
                    .cells
                    .iter()
                    .step_by(queue.cols.len())
                    .is_sorted_by(|a, b| a < b || a.is_nan() || b.is_nan());
            if places.is_empty() && is_first && counts && names[side].len() > 1 {
                places.push(0);
            }
            places
        });
        if is_last || found.iter().all(Vec::is_empty) {
            break;
        }
    }
    Ok(found)
}

/// Refuses two matrices that both have a column which names their rows.
pub fn refuse_row_names(names: [&[String]; 2], rows: [MatrixView<'_>; 2]) -> Result<()> {
    let n_rows = rows.iter().fold(HEAD, |n, side| n.min(side.n_rows()));
    let fits = |side: usize| rows[side].n_cols() == names[side].len() && !names[side].is_empty();
    if n_rows < FEWEST || !(0..2).all(fits) {
        return Ok(());
    }
    let heads = [0, 1].map(|side| Head {
        names: names[side],
        rows: rows[side].rows(0..n_rows),
    });
    shared(&heads).first().map_or(Ok(()), |&[col, _]| {
        Err(unsuitable(
            format!(
                "the column {} of both sides seems to name the rows",
                ferrelm_table::advice::quoted(&names[0][col])
            ),
            "make it the index or drop it; if it is data, rename it on one side",
        ))
    })
}
