use linalg_core::{MatrixView, axpy, dot};

use super::{Estimate, LearningRule, Rule};
use crate::error::check_size;
use crate::{Error, Result};
use linalg_core::AsMatrix;

/// A vector longer than this has diverged.
const MAX_LENGTH: f64 = 1e3;

/// A rule and its estimates of the leading triplets. A step allocates nothing.
///
/// Several triplets come by sequential deflation: estimate `i + 1` learns from
/// `A_(i+1) = A_i - (u_i' A_i v_i) u_i v_i'`, which is never formed.
#[derive(Clone, Debug)]
pub struct Learner {
    pub(crate) state: LearnerState,
    /// The next estimates are built here, so that a step that diverges changes nothing.
    next: Vec<Estimate>,
    /// `u_i' A_i v_i` for each estimate.
    removed: Vec<f64>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LearnerState {
    rule: Rule,
    rate: f64,
    steps: u64,
    estimates: Vec<Estimate>,
}

pub(crate) fn check_rate(rate: f64) -> Result<()> {
    Error::check_parameter(
        rate > 0.0 && rate <= 1.0,
        "the learning rate",
        "above 0 and at most 1",
        rate,
    )
}

impl Learner {
    /// Starts `rule` from one estimate for each triplet, with steps of size `learning_rate`.
    pub fn new(rule: Rule, learning_rate: f64, start: Vec<Estimate>) -> Result<Self> {
        Self::from_state(LearnerState {
            rule,
            rate: learning_rate,
            steps: 0,
            estimates: start,
        })
    }

    pub(crate) fn from_state(state: LearnerState) -> Result<Self> {
        check_rate(state.rate)?;
        let modes = state.estimates.len();
        Error::check_parameter(modes > 0, "the number of modes", "at least 1", 0.0)?;
        let (x_cols, y_cols) = (state.estimates[0].u.len(), state.estimates[0].v.len());
        if modes > x_cols.min(y_cols) {
            return Err(Error::TooManyModes {
                modes,
                x_cols,
                y_cols,
            });
        }
        for estimate in &state.estimates {
            estimate.check_shape(x_cols, y_cols)?;
            MatrixView::from_row(&estimate.u).check_finite("a left vector")?;
            MatrixView::from_row(&estimate.v).check_finite("a right vector")?;
            Error::check_parameter(
                estimate.s.is_finite(),
                "a singular value",
                "finite",
                estimate.s,
            )?;
        }
        Ok(Self {
            next: state.estimates.clone(),
            removed: vec![0.0; modes],
            state,
        })
    }

    /// The estimates, in the order of deflation.
    pub fn estimates(&self) -> &[Estimate] {
        &self.state.estimates
    }

    /// One step with `x y'` in place of `A`.
    pub fn update(&mut self, x: &[f64], y: &[f64]) -> Result<()> {
        check_size("columns of x", self.next[0].u.len(), x.len())?;
        check_size("columns of y", self.next[0].v.len(), y.len())?;
        let stepped = self.step(|estimate, av, atu| {
            let (xi, zeta) = (dot(&estimate.u, x), dot(&estimate.v, y));
            av.iter_mut().zip(x).for_each(|(to, x)| *to = zeta * x);
            atu.iter_mut().zip(y).for_each(|(to, y)| *to = xi * y);
        });
        if stepped.is_err() {
            MatrixView::from_row(x).check_finite("x")?;
            MatrixView::from_row(y).check_finite("y")?;
        }
        stepped
    }

    /// One step on the matrix `a`, such as a running mean of `x y'`.
    pub fn update_on(&mut self, a: impl AsMatrix) -> Result<()> {
        let a = a.as_matrix()?;
        let a = a.view();
        self.next[0].check_shape(a.n_rows(), a.n_cols())?;
        let stepped = self.step(|estimate, av, atu| estimate.write_images(a, av, atu));
        if stepped.is_err() {
            a.check_finite("the matrix")?;
        }
        stepped
    }

    /// Gives the value `size()` to estimates that have seen only zeros. False if that is zero too.
    pub(crate) fn wake(&mut self, size: impl Fn() -> f64) -> bool {
        let asleep = self
            .state
            .estimates
            .iter_mut()
            .filter(|estimate| estimate.s == 0.0);
        asleep.for_each(|estimate| estimate.s = size());
        self.state.estimates[0].s != 0.0
    }

    /// `images` writes `Av` and `A'u`. Every estimate moves from the old values of all of them.
    fn step(&mut self, images: impl Fn(&Estimate, &mut [f64], &mut [f64])) -> Result<()> {
        let LearnerState {
            rule,
            rate,
            steps,
            ref estimates,
        } = self.state;
        for (i, (old, new)) in estimates.iter().zip(&mut self.next).enumerate() {
            images(old, &mut new.u, &mut new.v);
            for (earlier, c) in estimates[..i].iter().zip(&self.removed) {
                axpy(-c * dot(&earlier.v, &old.v), &earlier.u, &mut new.u);
                axpy(-c * dot(&earlier.u, &old.u), &earlier.v, &mut new.v);
            }
            let (c, p, q) = (
                dot(&old.u, &new.u),
                dot(&old.u, &old.u),
                dot(&old.v, &old.v),
            );
            self.removed[i] = c;
            new.s = old.s + rate * rule.value_step(c, old.s, p, q);
            let mut bounded = new.s.is_finite();
            for (image, vector, own, other) in
                [(&mut new.u, &old.u, p, q), (&mut new.v, &old.v, q, p)]
            {
                let (a, b) = rule.vector_step(c, old.s, own, other);
                image
                    .iter_mut()
                    .zip(vector)
                    .for_each(|(to, v)| *to = v + rate * (a * *to + b * v));
                let length = dot(image, image).sqrt();
                if rule == Rule::Renormalized {
                    image.iter_mut().for_each(|v| *v /= length);
                    bounded &= length.is_normal();
                } else {
                    bounded &= length <= MAX_LENGTH;
                }
            }
            if !bounded {
                return Err(Error::Diverged {
                    step: steps.saturating_add(1),
                    mode: i + 1,
                });
            }
        }
        std::mem::swap(&mut self.state.estimates, &mut self.next);
        self.state.steps = steps.saturating_add(1);
        Ok(())
    }
}
