//! The bounds on `lambda` of Section 3.4, for one learner and one output.

use linalg_core::{Svd, dot};

use crate::map::Learner;
use crate::{Matrix, Result};

/// The paper's upper bounds on `lambda`, as printed there; each is the least over learners and
/// outputs. They are no guarantee of convergence, because their proof has faults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Bounds {
    /// Eq. 48.
    pub eq48: f64,
    /// Eq. 50, with its right side taken at the `lambda` in use.
    pub eq50: f64,
    /// The least root of Eq. 51: the `lambda` at which Eq. 50 is an equality.
    pub eq51: f64,
    /// Eq. 52.
    pub eq52: f64,
}

impl Bounds {
    pub(super) const NONE: Self = Self {
        eq48: f64::INFINITY,
        eq50: f64::INFINITY,
        eq51: f64::INFINITY,
        eq52: f64::INFINITY,
    };

    pub(super) fn least(self, other: Self) -> Self {
        Self {
            eq48: self.eq48.min(other.eq48),
            eq50: self.eq50.min(other.eq50),
            eq51: self.eq51.min(other.eq51),
            eq52: self.eq52.min(other.eq52),
        }
    }
}

/// The eigenvalues of a learner's `A = I/C + H'H`, least first, with an eigenvector in each row.
pub(super) struct Spectrum {
    values: Vec<f64>,
    vectors: Matrix,
}

impl Spectrum {
    pub(super) fn new(learner: &Learner) -> Result<Self> {
        // The singular values of L^-1 are accurate at both ends of the spectrum of A = L L'.
        let mut root = Matrix::identity(learner.neurons.len());
        learner.factor.whiten_rows(root.view_mut())?;
        let svd = Svd::new(root.view())?;
        Ok(Self {
            values: svd.values().iter().map(|value| value.powi(-2)).collect(),
            vectors: svd.u().t().to_matrix(),
        })
    }

    /// The squared coordinates of `g` among the eigenvectors.
    fn squares(&self, g: &[f64]) -> Vec<f64> {
        self.vectors
            .iter_rows()
            .map(|vector| dot(vector, g).powi(2))
            .collect()
    }

    /// The least eigenvalue of `A + mu g g'`, by bisection on its secular equation.
    fn least(&self, mu: f64, squares: &[f64]) -> f64 {
        let second = self.values.get(1).copied().unwrap_or(f64::INFINITY);
        let (mut low, mut high) = (self.values[0], second.min(self.values[0] + mu * squares[0]));
        while high - low > 1e-14 * high {
            let middle = low.midpoint(high);
            let sum: f64 = squares
                .iter()
                .zip(&self.values)
                .map(|(square, value)| square / (value - middle))
                .sum();
            *(if 1.0 + mu * sum < 0.0 {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        low
    }

    /// The bounds for the pair `U`, `V`, given `H'F` of the outputs that made each and the norms of
    /// their `delta`.
    pub(super) fn bounds(
        &self,
        c: f64,
        lambda: f64,
        made_by: [&[f64]; 2],
        [delta_u, delta_v]: [f64; 2],
    ) -> Bounds {
        let squares = made_by.map(|g| self.squares(g));
        // 1 / |A_U^-1| and 1 / |A_V^-1|.
        let least = |lambda: f64| {
            squares
                .each_ref()
                .map(|squares| self.least(lambda / c, squares))
        };
        // The square root in Eqs. 50 and 52, where eta = v / u (Eq. 49).
        let root = |[u, v]: [f64; 2]| ((v / u).sqrt() / delta_v).hypot(1.0 / delta_u);
        let eq50 = |least: [f64; 2]| 2.0 * c / 3.0 * least[0] * root(least);

        // The right side of Eq. 50 is bounded and rises with lambda, so this climbs to the least root.
        let mut eq51 = 0.0;
        for _ in 0..1000 {
            let (last, next) = (eq51, eq50(least(eq51)));
            eq51 = next;
            if next.is_infinite() || next - last <= 1e-12 * next {
                break;
            }
        }
        let ([u, v], greatest) = (least(lambda), self.values[self.values.len() - 1]);
        let hidden_square = (greatest - 1.0 / c).max(0.0);
        Bounds {
            eq48: 2.0 * c / 3.0 * (v / delta_v).hypot(u / delta_u) / hidden_square,
            eq50: eq50([u, v]),
            eq51,
            eq52: 2.0 * c * greatest / (3.0 * (1.0 + dot(made_by[0], made_by[0]))) * root([u, v]),
        }
    }
}
