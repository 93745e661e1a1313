//! What is noticed of the cells on their way in: empty columns, gaps, and likely fill values.

use linalg_core::parallel;
use linalg_core::{Matrix, MatrixView};

use crate::Gaps;
use crate::held::Held;
use crate::marginals::{Marginals, Pair};
use crate::plan::Plan;
use crate::{DataError, Error, Result};

fn is_code(value: f64) -> bool {
    // An infinity goes the slow way too, where it is noticed.
    value.is_infinite() || linalg_core::is_fill_value(value)
}

/// The least and the greatest of some values. Of none, the least is above the greatest.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Span(f64, f64);

impl Span {
    const NONE: Self = Self(f64::MAX, f64::MIN);

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn is_none(self) -> bool {
        self.0 > self.1
    }
}

/// One column's ordinary values, and those that could be codes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Values(Span, Span);

impl Values {
    const NONE: Self = Self(Span::NONE, Span::NONE);

    fn join(&mut self, other: Self) {
        *self = Self(self.0.join(other.0), self.1.join(other.1));
    }

    /// A code that lies further from the other values than they do from each other, or that alone is negative.
    /// One that fills the whole column does no harm once that is centred.
    fn fill(self, center: bool) -> Option<f64> {
        let Self(rest @ Span(low, high), codes @ Span(least, greatest)) = self;
        if codes.is_none() || rest.is_none() {
            return (least == greatest && !center).then_some(least);
        }
        let below = low - least > high - low || (least < 0.0 && low >= 0.0);
        (below.then_some(least)).or((greatest - high > high - low).then_some(greatest))
    }
}

/// Each column's values, and its number of NaNs.
fn scan(rows: MatrixView<'_>) -> (Vec<Values>, Vec<usize>) {
    const BAND: usize = 256;
    let (n_rows, n_cols) = (rows.n_rows(), rows.n_cols());
    if n_rows > BAND {
        let (early, late) = (rows.rows(0..n_rows / 2), rows.rows(n_rows / 2..n_rows));
        let (mut all, late) = parallel::join(|| scan(early), || scan(late));
        all.0.iter_mut().zip(late.0).for_each(|(a, b)| a.join(b));
        all.1.iter_mut().zip(late.1).for_each(|(a, b)| *a += b);
        return all;
    }
    let (mut low, mut high) = (vec![f64::MAX; n_cols], vec![f64::MIN; n_cols]);
    let (mut holes, mut copy) = (vec![0; n_cols], Vec::new());
    linalg_core::vectorized(
        #[inline(always)]
        || {
            for i in 0..n_rows {
                let row = rows.row_slice(i).unwrap_or_else(|| {
                    copy.clear();
                    copy.extend(rows.row(i));
                    &copy
                });
                let columns = low.iter_mut().zip(&mut high).zip(&mut holes);
                for (((low, high), holes), &v) in columns.zip(row) {
                    *low = if v < *low { v } else { *low };
                    *high = if v > *high { v } else { *high };
                    *holes += usize::from(v.is_nan());
                }
            }
        },
    );
    let values = (0..n_cols).map(|j| {
        if holes[j] == n_rows || !(is_code(low[j]) || is_code(high[j])) {
            return Values(Span(low[j], high[j]), Span::NONE);
        }
        let mut values = Values::NONE;
        for v in rows.col(j).filter(|v| !v.is_nan()) {
            values.join(match is_code(v) {
                true => Values(Span::NONE, Span(v, v)),
                false => Values(Span(v, v), Span::NONE),
            });
        }
        values
    });
    (values.collect(), holes)
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Screen {
    /// Each side's columns that have been NaN in every row, in rising order.
    pub(crate) empty: [Vec<usize>; 2],
    /// The pairs that were left out for a missing cell.
    pub(crate) dropped: u64,
    values: [Vec<Values>; 2],
}

impl Screen {
    /// The screen of some rows alone, and whether a column that is not empty has a NaN.
    pub(crate) fn of(rows: Pair<'_>) -> Result<(Self, bool)> {
        let (x, y) = parallel::join(|| scan(rows.x), || scan(rows.y));
        let is_empty = |holes: usize| holes == rows.n_rows();
        let screen = Self {
            empty: [&x.1, &y.1]
                .map(|holes| (0..holes.len()).filter(|&j| is_empty(holes[j])).collect()),
            dropped: 0,
            values: [x.0, y.0],
        };
        screen.refuse_infinity(rows)?;
        Ok((
            screen,
            x.1.iter().chain(&y.1).any(|&n| n > 0 && !is_empty(n)),
        ))
    }

    /// The screen of the rows of both, each of which has had some.
    pub(crate) fn joined(&self, other: &Self) -> Self {
        let mut both = other.clone();
        both.dropped = both.dropped.saturating_add(self.dropped);
        for side in 0..2 {
            both.empty[side].retain(|col| self.empty[side].binary_search(col).is_ok());
            if both.values[side].is_empty() {
                both.values[side].clone_from(&self.values[side]);
            }
            let pairs = both.values[side].iter_mut().zip(&self.values[side]);
            pairs.for_each(|(a, &b)| a.join(b));
        }
        both
    }

    /// A column's least and greatest values are cells of single rows. Three standard deviations
    /// about its mean take their place, so that a later fill value is still told.
    pub(crate) fn without_extremes(&self, marginals: &Marginals) -> Self {
        let mut screen = self.clone();
        for (side, values) in screen.values.iter_mut().enumerate() {
            let columns = marginals.of(side);
            for ((values, mean), squares) in
                values.iter_mut().zip(&columns.mean).zip(&columns.squares)
            {
                let reach = 3.0 * (squares / marginals.weight.max(1.0)).sqrt();
                *values = Values(Span(mean - reach, mean + reach), Span::NONE);
            }
        }
        screen
    }

    /// Whether its rows stay usable beside those of `whole`: not if one of its empty columns has a value there.
    pub(crate) fn fits_in(&self, whole: &Self, gaps: Option<Gaps>) -> Result<bool> {
        let woken = (0..2).find_map(|side| {
            let mut empty = self.empty[side].iter();
            let col = empty.find(|col| whole.empty[side].binary_search(col).is_err())?;
            Some((side, *col))
        });
        match woken {
            Some((side, col)) if gaps != Some(Gaps::Drop) => Err(Error::PartlyEmpty {
                side: ["x", "y"][side],
                col,
            }),
            _ => Ok(woken.is_none()),
        }
    }

    /// For each row of one side, whether it has a value in every column that is not empty.
    pub(crate) fn whole_rows(
        &self,
        side: usize,
        rows: MatrixView<'_>,
        gaps: Option<Gaps>,
    ) -> Result<Vec<bool>> {
        let mut counts = vec![true; rows.n_cols()];
        // A side with nothing but empty columns has no whole row.
        if self.empty[side].len() < rows.n_cols() {
            self.empty[side].iter().for_each(|&col| counts[col] = false);
        }
        let is_whole = |row: usize| {
            let mut cells = rows.row(row).zip(&counts);
            match cells.position(|(v, &counts)| counts && v.is_nan()) {
                Some(col) if gaps != Some(Gaps::Drop) => Err(Error::Data(DataError::NonFinite {
                    what: ["x", "y"][side],
                    row,
                    col,
                    value: f64::NAN,
                })),
                hole => Ok(hole.is_none()),
            }
        };
        (0..rows.n_rows()).map(is_whole).collect()
    }

    /// A copy of some rows of one side, with zeros in the empty columns.
    pub(crate) fn filled(&self, side: usize, rows: MatrixView<'_>, which: &[usize]) -> Matrix {
        let mut copy = rows.select_rows(which);
        for i in 0..which.len() {
            self.empty[side].iter().for_each(|&j| copy[(i, j)] = 0.0);
        }
        copy
    }

    /// A copy of the pairs that are whole on both sides.
    pub(crate) fn usable(&self, rows: Pair<'_>, gaps: Option<Gaps>) -> Result<Held> {
        let (x, y) = (
            self.whole_rows(0, rows.x, gaps)?,
            self.whole_rows(1, rows.y, gaps)?,
        );
        let kept: Vec<usize> = (0..rows.n_rows()).filter(|&i| x[i] && y[i]).collect();
        Ok(Held::of(
            self.filled(0, rows.x, &kept),
            self.filled(1, rows.y, &kept),
        ))
    }

    /// Names the first infinity in the rows that were screened, while its place is still known.
    fn refuse_infinity(&self, rows: Pair<'_>) -> Result<()> {
        for (side, (what, cells)) in [("x", rows.x), ("y", rows.y)].into_iter().enumerate() {
            let is_infinite = |Values(_, codes): &Values| {
                codes.0 == f64::NEG_INFINITY || codes.1 == f64::INFINITY
            };
            if self.values[side].iter().any(is_infinite)
                && let Some((row, col)) = cells.position(f64::is_infinite)
            {
                let value = cells[(row, col)];
                return Err(DataError::NonFinite {
                    what,
                    row,
                    col,
                    value,
                }
                .into());
            }
        }
        Ok(())
    }

    pub(crate) fn has_empty(&self) -> bool {
        self.empty.iter().any(|cols| !cols.is_empty())
    }

    /// Names the first column with a likely fill value, whose size alone would make a mode.
    pub(crate) fn refuse_fill_values(&self, plan: &Plan) -> Result<()> {
        for (columns, in_y) in self.values.iter().zip([false, true]) {
            for (col, values) in columns.iter().enumerate() {
                let fill = values.fill(plan.params.center);
                if let Some(value) = fill.filter(|_| !plan.options.keep_fill_values) {
                    return Err(Error::FillValue { in_y, col, value });
                }
            }
        }
        Ok(())
    }

    #[cfg(feature = "serde")]
    pub(crate) fn is_valid(&self, widths: [usize; 2]) -> bool {
        (0..2).all(|side| {
            self.empty[side].is_sorted_by(|a, b| a < b)
                && self.empty[side].iter().all(|&col| col < widths[side])
                && [0, widths[side]].contains(&self.values[side].len())
        })
    }
}
