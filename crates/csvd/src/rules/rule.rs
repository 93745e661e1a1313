use std::fmt;

/// A learning rule: the direction in which an estimate `(u, s, v)` moves.
///
/// Below, `c = u'Av`, `P = u'u` and `Q = v'v`. Each `dv` is `du` with `(u, P, A)` and `(v, Q, A')`
/// swapped. NQC, the gradient and the Hebbian rule are not coupled: their `s` only averages `c` over the two lengths,
/// and does not act on the vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Rule {
    /// The rule of Feng, Kong and Ma: `du = (Av - c u)/s + 3 (P - 1) u/4`, `ds = c - s (P + Q)/2`.
    ///
    /// It is a reconstruction, not a copy of their printed equations: the Newton step of their
    /// Appendix A, less `(1 - Q) u/4`. That gives its Jacobian the eigenvalues that they state.
    Coupled,
    /// The rule of Kaiser, Schenck and Möller: `du = (Av - c u)/s + (P - 1) u/2`, with the same `ds`.
    Kaiser,
    /// `du = (Av - c u)/s`, `ds = c - s`, and both vectors scaled back to length 1 after each step.
    /// The most robust rule on single samples.
    Renormalized,
    /// Feng's rule for the non-quadratic criterion, in its form for one triplet: `du = Av/c - u`.
    /// Further triplets come by deflation, as for every rule.
    Nqc,
    /// Gradient ascent on `c` over the lengths: `du = (Av - c u/P)/sqrt(PQ) + (1 - P) u`.
    Gradient,
    /// The cross-coupled Hebbian rule of Diamantaras and Kung: `du = Av - c u`.
    Hebbian,
    /// One of your own. A state that has it cannot be saved.
    #[cfg_attr(feature = "serde", serde(skip))]
    Custom(&'static dyn LearningRule),
}

/// A rule of your own, for [`Rule::Custom`], in the notation of [`Rule`].
pub trait LearningRule: Sync {
    /// Rules of one name count as the same.
    fn name(&self) -> &'static str;
    /// `(a, b)` in `du = a Av + b u`, where `own` is `P` and `other` is `Q`. For `dv` they are swapped.
    fn vector_step(&self, c: f64, s: f64, own: f64, other: f64) -> (f64, f64);
    /// `ds`.
    fn value_step(&self, c: f64, s: f64, p: f64, q: f64) -> f64;
}

impl PartialEq for dyn LearningRule {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for dyn LearningRule {}

impl fmt::Debug for dyn LearningRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl LearningRule for Rule {
    fn name(&self) -> &'static str {
        match self {
            Self::Coupled => "coupled",
            Self::Kaiser => "kaiser",
            Self::Renormalized => "renormalized",
            Self::Nqc => "nqc",
            Self::Gradient => "gradient",
            Self::Hebbian => "hebbian",
            Self::Custom(rule) => rule.name(),
        }
    }

    fn vector_step(&self, c: f64, s: f64, own: f64, other: f64) -> (f64, f64) {
        match self {
            Self::Coupled => (1.0 / s, 0.75 * (own - 1.0) - c / s),
            Self::Kaiser => (1.0 / s, 0.5 * (own - 1.0) - c / s),
            Self::Renormalized => (1.0 / s, -c / s),
            Self::Nqc => (1.0 / c, -1.0),
            Self::Gradient => {
                let lengths = (own * other).sqrt();
                (1.0 / lengths, 1.0 - own - c / (own * lengths))
            }
            Self::Hebbian => (1.0, -c),
            Self::Custom(rule) => rule.vector_step(c, s, own, other),
        }
    }

    fn value_step(&self, c: f64, s: f64, p: f64, q: f64) -> f64 {
        match self {
            Self::Coupled | Self::Kaiser => c - 0.5 * s * (p + q),
            Self::Renormalized => c - s,
            Self::Nqc | Self::Gradient | Self::Hebbian => c / (p * q).sqrt() - s,
            Self::Custom(rule) => rule.value_step(c, s, p, q),
        }
    }
}
