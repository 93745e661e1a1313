/// A learning rule: the direction in which an estimate `(u, s, v)` moves.
///
/// Below, `c = u'Av`, `P = u'u` and `Q = v'v`. Each `dv` is `du` with `(u, P, A)` and `(v, Q, A')`
/// swapped. The last three rules are not coupled: their `s` only averages `c` over the two lengths,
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
}

impl Rule {
    /// `(a, b)` in `du = a Av + b u`, where `own` is `P` and `other` is `Q`.
    pub(super) fn vector_step(self, c: f64, s: f64, own: f64, other: f64) -> (f64, f64) {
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
        }
    }

    /// `ds`.
    pub(super) fn value_step(self, c: f64, s: f64, p: f64, q: f64) -> f64 {
        match self {
            Self::Coupled | Self::Kaiser => c - 0.5 * s * (p + q),
            Self::Renormalized => c - s,
            Self::Nqc | Self::Gradient | Self::Hebbian => c / (p * q).sqrt() - s,
        }
    }
}
