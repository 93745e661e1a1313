//! Weighted means and spreads of both streams, and the centring that every route shares.
//!
//! A block is turned into rows `X~` and `Y~` such that the weighted sum of centred products becomes
//! `decay * (the old sum) + X~' Y~` (the pairwise update of Chan, Golub and LeVeque). Each row is
//! centred on the block's own mean and scaled by the root of its weight; one more row carries the
//! distance from the old mean to the block's.

use linalg_core::parallel;
use linalg_core::{Matrix, MatrixView, MatrixViewMut};

use crate::plan::Plan;
use crate::{Error, Result};

/// A pair of views with equally many rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair<'a> {
    pub(crate) x: MatrixView<'a>,
    pub(crate) y: MatrixView<'a>,
}

impl Pair<'_> {
    pub(crate) fn n_rows(self) -> usize {
        self.x.n_rows()
    }

    pub(crate) fn split_at(self, row: usize) -> (Self, Self) {
        let part = |rows: std::ops::Range<usize>| Self {
            x: self.x.rows(rows.clone()),
            y: self.y.rows(rows),
        };
        (part(0..row), part(row..self.n_rows()))
    }

    /// Refuses cells that are not finite, or whose squares could not be summed.
    pub(crate) fn check_cells(self) -> Result<()> {
        let tame = |a: MatrixView<'_>| {
            (0..a.n_rows()).all(|i| match a.row_slice(i) {
                Some(row) => row.iter().fold(true, |tame, v| tame & (v.abs() <= 1e150)),
                None => a.row(i).all(|v| v.abs() <= 1e150),
            })
        };
        if tame(self.x) && tame(self.y) {
            Ok(())
        } else {
            Err(self.explain(Error::Overflow))
        }
    }

    /// Names the first cell that is not finite, if there is one, in place of `error`.
    ///
    /// Such a cell shows in the sums, so the fast routes need no pass of their own to find it.
    pub(crate) fn explain(self, error: Error) -> Error {
        let cells = self
            .x
            .check_finite("x")
            .and_then(|()| self.y.check_finite("y"));
        cells.map_or_else(Error::from, |()| error)
    }
}

/// The mean and the weighted sum of squared deviations of each column of one stream.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Columns {
    pub(crate) mean: Vec<f64>,
    pub(crate) squares: Vec<f64>,
}

/// How new rows of total weight `added` join the old ones.
#[derive(Clone, Copy)]
pub(crate) struct Blend {
    /// The factor on the old sums.
    pub(crate) decay: f64,
    added: f64,
    /// The new rows' share of all the weight.
    share: f64,
    /// The root of the weight of the distance between the two means.
    bridge: f64,
}

impl Columns {
    fn new(n_cols: usize) -> Self {
        Self {
            mean: vec![0.0; n_cols],
            squares: vec![0.0; n_cols],
        }
    }

    /// The root of each sum of squares.
    pub(crate) fn lengths(&self) -> Vec<f64> {
        self.squares.iter().map(|v| v.sqrt()).collect()
    }

    /// One over each length; a constant column gets 0, which leaves it out.
    pub(crate) fn inverse_lengths(&self) -> impl Iterator<Item = f64> {
        self.spreads()
            .map(|v| if v > 0.0 { v.sqrt().recip() } else { 0.0 })
    }

    /// The sums of squares, with 0 for a column that varies only by rounding.
    fn spreads(&self) -> impl Iterator<Item = f64> {
        (self.squares.iter().zip(&self.mean)).map(|(&v, mean)| {
            if v.sqrt() > 1e-13 * mean.abs() {
                v
            } else {
                0.0
            }
        })
    }

    /// What each column is divided by: its standard deviation if it is standardised and has one.
    pub(crate) fn scales(&self, plan: &Plan, divisor: f64) -> Vec<f64> {
        let scale = |squares: f64| match (squares / divisor).sqrt() {
            spread if plan.params.standardize && spread > 0.0 => spread,
            _ => 1.0,
        };
        self.spreads().map(scale).collect()
    }

    /// What multiplies each centred column before the products are summed, if anything does.
    pub(crate) fn factors(&self, plan: &Plan, weights: Option<&[f64]>) -> Option<Vec<f64>> {
        let weight = |j: usize| weights.map_or(1.0, |weights| weights[j]);
        match plan.params.standardize {
            true => Some(
                (0..)
                    .zip(self.inverse_lengths())
                    .map(|(j, v)| v * weight(j))
                    .collect(),
            ),
            false => weights.map(Vec::from),
        }
    }

    /// Fades the sums and moves the mean towards `row`, which is replaced by the bridging row.
    fn bridge(&mut self, blend: Blend, row: &mut [f64]) {
        for ((v, mean), squares) in row.iter_mut().zip(&mut self.mean).zip(&mut self.squares) {
            let distance = *v - *mean;
            // Under forgetting, rounding would hold the mean just short of a stuck value for ever,
            // and standardising would make a signal of the gap. So the mean always moves.
            *mean = match *mean + blend.share * distance {
                moved if moved != *mean || distance == 0.0 => moved,
                moved if distance > 0.0 => moved.next_up(),
                moved => moved.next_down(),
            };
            *v = blend.bridge * distance;
            // A spread that has faded below the last digit of the mean is none.
            let faded = blend.decay * *squares;
            let is_gone = faded < (f64::EPSILON / 4.0 * *mean).powi(2).max(f64::MIN_POSITIVE);
            *squares = if is_gone { 0.0 } else { faded } + *v * *v;
        }
    }

    fn absorb(
        &mut self,
        parts: [MatrixView<'_>; 2],
        weights: &[f64],
        blend: Blend,
        center: bool,
        mut out: MatrixViewMut<'_>,
    ) {
        // Column-major input is transposed a block at a time.
        let copies =
            parts.map(|p| (p.n_rows() > 0 && p.row_slice(0).is_none()).then(|| p.to_matrix()));
        let parts = [0, 1].map(|i| copies[i].as_ref().map_or(parts[i], Matrix::view));
        let rows: Vec<&[f64]> = parts
            .iter()
            .flat_map(|&p| (0..p.n_rows()).filter_map(move |i| p.row_slice(i)))
            .collect();
        linalg_core::vectorized(
            #[inline(always)]
            || {
                let mut mean = vec![0.0; self.mean.len()];
                if center {
                    // Summing distances from the first row keeps a constant column exactly constant.
                    for (row, weight) in rows.iter().zip(weights) {
                        for ((sum, v), first) in mean.iter_mut().zip(*row).zip(rows[0]) {
                            *sum += weight * (v - first);
                        }
                    }
                    mean.iter_mut()
                        .zip(rows[0])
                        .for_each(|(sum, first)| *sum = first + *sum / blend.added);
                }
                let last = out.row_mut(rows.len());
                last.copy_from_slice(&mean);
                self.bridge(blend, last);
                for (i, (row, weight)) in rows.iter().zip(weights).enumerate() {
                    let root = weight.sqrt();
                    let cells = out.row_mut(i).iter_mut().zip(*row).zip(&mean);
                    for (((to, v), mean), squares) in cells.zip(&mut self.squares) {
                        *to = root * (v - mean);
                        *squares += *to * *to;
                    }
                }
            },
        );
    }

    /// One row without allocating: `row` becomes the single row of `X~`.
    fn absorb_row(&mut self, blend: Blend, center: bool, row: &mut [f64]) {
        if center {
            return self.bridge(blend, row);
        }
        self.squares
            .iter_mut()
            .zip(row)
            .for_each(|(squares, v)| *squares = blend.decay * *squares + *v * *v);
    }

    fn merge(&mut self, later: &Self, blend: Blend) -> Vec<f64> {
        let mut row = later.mean.clone();
        self.bridge(blend, &mut row);
        linalg_core::axpy(1.0, &later.squares, &mut self.squares);
        row
    }
}

/// What is known of each stream alone.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Marginals {
    pub(crate) rows: u64,
    pub(crate) weight: f64,
    pub(crate) x: Columns,
    pub(crate) y: Columns,
}

impl Marginals {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self {
            rows: 0,
            weight: 0.0,
            x: Columns::new(plan.x_cols),
            y: Columns::new(plan.y_cols),
        }
    }

    /// The columns of x, for side 0, or of y.
    pub(crate) fn of(&self, side: usize) -> &Columns {
        [&self.x, &self.y][side]
    }

    fn advance(&mut self, plan: &Plan, rows: u64, added: f64) -> Blend {
        let decay = plan.params.forget.powf(rows as f64);
        let kept = decay * self.weight;
        self.rows = self.rows.saturating_add(rows);
        self.weight = kept + added;
        let share = added / self.weight;
        Blend {
            decay,
            added,
            share,
            bridge: (kept * share).sqrt(),
        }
    }

    /// Takes in one block, given as two consecutive parts with at least one row between them. Writes
    /// `X~` and `Y~`, which have one row more, to the top of `out`, and returns the decay.
    pub(crate) fn absorb(
        &mut self,
        plan: &Plan,
        parts: [Pair<'_>; 2],
        out: (&mut Matrix, &mut Matrix),
    ) -> Result<f64> {
        let rows = parts[0].n_rows() + parts[1].n_rows();
        let fading = std::iter::successors(Some(1.0), |w| Some(w * plan.params.forget));
        let mut weights: Vec<f64> = fading.take(rows).collect();
        weights.reverse();
        let blend = self.advance(plan, rows as u64, weights.iter().sum());
        let center = plan.params.center;
        parallel::join(
            || {
                self.x.absorb(
                    parts.map(|p| p.x),
                    &weights,
                    blend,
                    center,
                    out.0.view_mut(),
                )
            },
            || {
                self.y.absorb(
                    parts.map(|p| p.y),
                    &weights,
                    blend,
                    center,
                    out.1.view_mut(),
                )
            },
        );
        self.check_finite()?;
        Ok(blend.decay)
    }

    /// Takes in any number of rows.
    pub(crate) fn extend(&mut self, plan: &Plan, mut rows: Pair<'_>) -> Result<()> {
        const BAND: usize = 32;
        let room = |n_cols| Matrix::zeros(rows.n_rows().min(BAND) + 1, n_cols);
        let (mut x, mut y) = (room(plan.x_cols), room(plan.y_cols));
        while rows.n_rows() > 0 {
            let (band, rest) = rows.split_at(rows.n_rows().min(BAND));
            self.absorb(plan, band.split_at(0).into(), (&mut x, &mut y))?;
            rows = rest;
        }
        Ok(())
    }

    /// Takes in one pair of rows, replaces them with `X~` and `Y~`, and returns the decay.
    pub(crate) fn absorb_row(&mut self, plan: &Plan, x: &mut [f64], y: &mut [f64]) -> f64 {
        let blend = self.advance(plan, 1, 1.0);
        self.x.absorb_row(blend, plan.params.center, x);
        self.y.absorb_row(blend, plan.params.center, y);
        blend.decay
    }

    /// Takes in the marginals of at least one later row. Returns the decay and the bridging rows.
    pub(crate) fn merge(&mut self, plan: &Plan, later: &Self) -> Result<(f64, Vec<f64>, Vec<f64>)> {
        let blend = self.advance(plan, later.rows, later.weight);
        let (x, y) = (self.x.merge(&later.x, blend), self.y.merge(&later.y, blend));
        self.check_finite()?;
        Ok((blend.decay, x, y))
    }

    /// Finite sums of squares bound every sum of products too (Cauchy-Schwarz).
    fn check_finite(&self) -> Result<()> {
        let finite = self
            .x
            .squares
            .iter()
            .chain(&self.y.squares)
            .all(|v| v.is_finite());
        if finite { Ok(()) } else { Err(Error::Overflow) }
    }

    /// What turns a sum of products into a covariance: N - 1 if centred and nothing is forgotten.
    pub(crate) fn divisor(&self, plan: &Plan) -> f64 {
        let unbiased = plan.params.center && plan.params.forget == 1.0;
        (self.weight - f64::from(u8::from(unbiased))).max(1.0)
    }
}

/// Multiplies each column of `rows` by its factor.
pub(crate) fn scale_columns(mut rows: MatrixViewMut<'_>, factors: &[f64]) {
    for i in 0..rows.n_rows() {
        rows.row_mut(i)
            .iter_mut()
            .zip(factors)
            .for_each(|(v, factor)| *v *= factor);
    }
}

/// Divides each column of `rows` by its length in `columns`.
pub(crate) fn standardize(rows: MatrixViewMut<'_>, columns: &Columns) {
    scale_columns(rows, &columns.inverse_lengths().collect::<Vec<_>>());
}
