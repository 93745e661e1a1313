use std::borrow::Cow;

use linalg_core::fit::{check_magnitude, check_size};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView};

use super::{Derivatives, Loss};
use crate::{Error, Result};
use linalg_core::AsMatrix;

/// Targets with their weights and their loss.
#[derive(Clone, Debug)]
pub struct Targets {
    loss: Loss,
    /// Less their `origin`.
    y: Matrix<f32>,
    origin: Vec<f64>,
    /// Empty if all are 1.
    weights: Vec<f32>,
    /// Added to each row's one score. Empty if all are 0.
    offsets: Vec<f32>,
}

impl Targets {
    /// A row of `y` for each row. For [`Loss::Logistic`] it has a 0/1 column for each class, or for
    /// two classes only that of the second. With a log link none is negative.
    pub fn new(loss: Loss, y: impl AsMatrix) -> Result<Self> {
        let y = y.as_matrix()?;
        let y = y.view();
        let is_free = loss == Loss::Squared && y.n_rows() > 0;
        let mean = |j| y.col(j).sum::<f64>() / y.n_rows() as f64;
        let origin = (0..y.n_cols()).map(|j| if is_free { mean(j) } else { 0.0 });
        Self::from_origin(loss, y, origin.collect())
    }

    /// Targets that are near 0 already, and stay as they are. The scores of such sets of rows can be mixed.
    pub fn about_zero(loss: Loss, y: MatrixView<'_>) -> Result<Self> {
        Self::from_origin(loss, y, vec![0.0; y.n_cols()])
    }

    fn from_origin(loss: Loss, y: MatrixView<'_>, origin: Vec<f64>) -> Result<Self> {
        Error::check_parameter("the number of outputs", "at least 1", 0.0, y.n_cols() > 0)?;
        y.check_finite("y")?;
        check_magnitude::<f32>("y", y)?;
        let (must_be, range) = match loss {
            Loss::Squared => ("finite", f64::MIN..=f64::MAX),
            Loss::Logistic => ("between 0 and 1", 0.0..=1.0),
            Loss::Poisson | Loss::Tweedie => ("at least 0", 0.0..=f64::MAX),
        };
        if let Some(at) = y.position(|y| !range.contains(&y)) {
            Error::check_parameter("a target of this loss", must_be, y[at], false)?;
        }
        if loss == Loss::Logistic && y.n_cols() > 1 {
            let mut sums = (0..y.n_rows()).map(|row| (row, y.t().col(row).sum::<f64>()));
            if let Some((row, sum)) = sums.find(|(_, sum)| (sum - 1.0).abs() > 1e-4) {
                return Err(Error::Shares { row, sum });
            }
        }
        Ok(Self {
            loss,
            y: Matrix::from_fn(y.n_rows(), y.n_cols(), |i, j| {
                (y[(i, j)] - origin[j]) as f32
            }),
            origin,
            weights: Vec::new(),
            offsets: Vec::new(),
        })
    }

    /// Gives each row a weight. Penalties are set for weights that average about 1.
    pub fn weighted(self, weights: &[f64]) -> Result<Self> {
        check_size("number of weights", self.n_rows(), weights.len())?;
        if let Some(&weight) = weights.iter().find(|w| !(0.0..=1e12).contains(*w)) {
            Error::check_parameter("a weight", "between 0 and 1e12", weight, false)?;
        }
        let is_plain = weights.iter().all(|&weight| weight == 1.0);
        let weights = weights.iter().filter(|_| !is_plain);
        Ok(Self {
            weights: weights.map(|&weight| weight as f32).collect(),
            ..self
        })
    }

    /// Gives each row a known part of its one score. All scores here are what is left beside it.
    pub fn offset(self, offsets: &[f64]) -> Result<Self> {
        check_size("number of offsets", self.y.as_slice().len(), offsets.len())?;
        check_size("scores of a row with an offset", 1, self.n_scores())?;
        MatrixView::from_row(offsets).check_finite("the offsets")?;
        Ok(Self {
            offsets: offsets.iter().map(|&offset| offset as f32).collect(),
            ..self
        })
    }

    /// The `scores` of the rows from `start` on, with their offsets.
    fn whole<'s>(&self, start: usize, scores: &'s [f32]) -> Cow<'s, [f32]> {
        match self.offsets.get(start..) {
            None | Some([]) => scores.into(),
            Some(offsets) => scores.iter().zip(offsets).map(|(a, b)| a + b).collect(),
        }
    }

    /// These of its rows. Panics if one is out of range.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |all: &[f32]| rows.iter().filter_map(|&i| all.get(i).copied()).collect();
        Self {
            loss: self.loss,
            y: self.y.view().select_rows(rows),
            origin: self.origin.clone(),
            weights: pick(&self.weights),
            offsets: pick(&self.offsets),
        }
    }

    /// Adds the rows of `other`.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        let before = self.n_rows();
        self.y.append_rows(other.y.view())?;
        for row in before..self.n_rows() {
            for (y, (from, to)) in self
                .y
                .row_mut(row)
                .iter_mut()
                .zip(other.origin.iter().zip(&self.origin))
            {
                *y += (from - to) as f32;
            }
        }
        if !(self.weights.is_empty() && other.weights.is_empty()) {
            self.weights.resize(before, 1.0);
            self.weights.extend(&other.weights);
            self.weights.resize(self.n_rows(), 1.0);
        }
        if !(self.offsets.is_empty() && other.offsets.is_empty()) {
            self.offsets.resize(before, 0.0);
            self.offsets.extend(&other.offsets);
            self.offsets.resize(self.n_rows(), 0.0);
        }
        Ok(())
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.y.n_rows()
    }

    /// The number of scores that a row has.
    pub fn n_scores(&self) -> usize {
        self.y.n_cols()
    }

    /// What is taken from each column, and from all scores here, so that `f32` keeps their digits.
    pub fn origin(&self) -> &[f64] {
        &self.origin
    }

    /// Their loss.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// The weight of a row.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).map_or(1.0, |&weight| weight.into())
    }

    /// The weight of all rows.
    pub fn total_weight(&self) -> f64 {
        (0..self.n_rows()).map(|row| self.weight(row)).sum()
    }

    /// The scores of the best constant model.
    pub fn constant(&self) -> Vec<f64> {
        if !self.offsets.is_empty() {
            // Each search leaves a hundredth of the slope.
            let all = |score: f64| vec![score as f32; self.n_rows()];
            let better = |score, _| score + self.best_step(&all(score), &all(1.0), (0.0, 1e-6));
            return vec![(0..3).fold(0.0, better)];
        }
        let (mut means, total) = (vec![0.0; self.n_scores()], self.total_weight().max(1e-300));
        for (row, y) in self.y.iter_rows().enumerate() {
            for (mean, &y) in means.iter_mut().zip(y) {
                *mean += self.weight(row) * f64::from(y) / total;
            }
        }
        self.loss.link(&means)
    }

    /// The constant scores that give the weighted mean of what `scores` predict.
    pub fn means(&self, scores: &[f32]) -> Vec<f64> {
        let (mut means, total) = (vec![0.0; self.n_scores()], self.total_weight().max(1e-300));
        let mut row = means.clone();
        for (i, scores) in self
            .whole(0, scores)
            .chunks_exact(self.n_scores())
            .enumerate()
        {
            row.iter_mut()
                .zip(scores)
                .for_each(|(out, &score)| *out = score.into());
            self.loss.invert_link(&mut row);
            linalg_core::axpy(self.weight(i) / total, &row, &mut means);
        }
        self.loss.link(&means)
    }

    /// The weighted sum of the losses of `scores`, which lie row after row.
    pub fn total_loss(&self, scores: &[f32]) -> f64 {
        const BAND: usize = 2048;
        let of_band = |(at, scores): (usize, &[f32])| -> f64 {
            let rows = (at * BAND..self.n_rows()).zip(scores.chunks_exact(self.n_scores()));
            rows.map(|(row, scores)| self.weight(row) * self.loss.of_row(scores, self.y.row(row)))
                .sum()
        };
        let scores = self.whole(0, scores);
        let bands = scores.chunks(BAND * self.n_scores()).enumerate();
        bands.par_map(of_band).sum()
    }

    /// The weighted slope and curvature of each of `scores`.
    pub fn derivatives(&self, scores: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let (mut slopes, mut curvatures) = (vec![0.0; scores.len()], vec![0.0; scores.len()]);
        let out = Derivatives {
            slopes: &mut slopes,
            curvatures: &mut curvatures,
        };
        self.derive(0, scores, out);
        (slopes, curvatures)
    }

    /// The scores of a row that are free. Those of classes have one degree of freedom less than their number.
    pub fn freedom(&self) -> f64 {
        (self.n_scores() - usize::from(self.loss() == Loss::Logistic)).max(1) as f64
    }

    /// A Newton step as weighted least squares: the slope of each of `scores`, and one curvature for each row.
    pub fn as_squares(&self, scores: &[f32]) -> (Vec<f32>, Vec<f64>) {
        let (slopes, curvatures) = self.derivatives(scores);
        let weight = |row: &[f32]| f64::from(row.iter().sum::<f32>()) / self.freedom();
        (
            slopes,
            curvatures.chunks(self.n_scores()).map(weight).collect(),
        )
    }

    /// The multiple of `direction` that, added to `scores`, gives the least loss plus the penalty
    /// whose slope and curvature at a multiple of 0 are `penalty`.
    pub fn best_step(&self, scores: &[f32], direction: &[f32], penalty: (f64, f64)) -> f64 {
        let (mut step, mut low, mut high) = (0.0, f64::NEG_INFINITY, f64::INFINITY);
        let (mut moved, mut first_slope) = (scores.to_vec(), None);
        let reach = direction.iter().fold(0.0, |most: f32, d| most.max(d.abs()));
        for _ in 0..20 {
            let (slope, curvature) = self.along(&moved, direction);
            let (slope, curvature) = (slope + penalty.0 + step * penalty.1, curvature + penalty.1);
            if !curvature.is_normal()
                || slope.abs() <= 0.01 * *first_slope.get_or_insert(slope.abs())
            {
                break;
            }
            *(if slope < 0.0 { &mut low } else { &mut high }) = step;
            // Newton's step, kept where `exp` is tame and inside the bracket.
            let most = if self.loss == Loss::Squared {
                f64::MAX
            } else {
                8.0 / f64::from(reach)
            };
            step -= (slope / curvature).clamp(-most, most);
            if !(low..=high).contains(&step) {
                step = (low + high) / 2.0;
            }
            for ((moved, score), d) in moved.iter_mut().zip(scores).zip(direction) {
                *moved = score + step as f32 * d;
            }
        }
        step
    }

    /// The first and second derivatives of the total loss along `direction`.
    fn along(&self, scores: &[f32], direction: &[f32]) -> (f64, f64) {
        let (slopes, curvatures) = self.derivatives(scores);
        let slope = slopes
            .iter()
            .zip(direction)
            .map(|(g, d)| f64::from(g * d))
            .sum();
        let width = self.n_scores();
        if self.loss != Loss::Logistic || width == 1 {
            let terms = curvatures.iter().zip(direction);
            return (slope, terms.map(|(h, d)| f64::from(h * d * d)).sum());
        }
        // The softmax's curvature is the variance of the direction under p, and w p = slope + w y.
        let of_row = |(row, (slopes, direction)): (usize, (&[f32], &[f32]))| {
            let (weight, mut mean, mut square) = (self.weight(row) as f32, 0.0, 0.0);
            for ((slope, y), d) in slopes.iter().zip(self.y.row(row)).zip(direction) {
                let part = (slope + weight * y) * d;
                (mean, square) = (mean + part, square + part * d);
            }
            f64::from((square - mean * mean / weight.max(1e-30)).max(0.0))
        };
        let rows = slopes
            .chunks_exact(width)
            .zip(direction.chunks_exact(width));
        (slope, rows.enumerate().map(of_row).sum())
    }

    /// Writes the weighted derivatives of the rows from `start` on, whose `scores` are given.
    pub fn derive(&self, start: usize, scores: &[f32], out: Derivatives<'_>) {
        let (width, Derivatives { slopes, curvatures }) = (self.n_scores(), out);
        let y = &self.y.as_slice()[start * width..][..scores.len()];
        let out = Derivatives {
            slopes: &mut *slopes,
            curvatures: &mut *curvatures,
        };
        self.loss.derive(width, &self.whole(start, scores), y, out);
        let weights = self.weights.get(start..).unwrap_or_default();
        for values in [slopes, curvatures] {
            // With a constant width the loop is vectorised.
            if width == 1 {
                (values.iter_mut().zip(weights)).for_each(|(value, weight)| *value *= weight);
            } else {
                for (row, weight) in values.chunks_exact_mut(width).zip(weights) {
                    row.iter_mut().for_each(|value| *value *= weight);
                }
            }
        }
    }
}
