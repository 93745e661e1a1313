//! The steps that are compared: the library's rules, and the one that the coupled rule comes from.

use csvd::rules::{Estimate, Learner, Rule};
use linalg_core::{axpy, dot};

/// How an estimate moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// By a rule of the library.
    Rule(Rule),
    /// By the Newton step of the paper's Appendix A, `du = (Av - c u)/s + (3P/4 - Q/4 - 1/2) u`.
    /// Nothing in it restores `P - Q`, so noise drives the lengths apart until it diverges.
    Newton,
}

/// Each step with its name in the figures; the library's coupled rules come first.
pub const STEPS: [(Step, &str); 7] = [
    (Step::Rule(Rule::Coupled), "coupled"),
    (Step::Rule(Rule::Kaiser), "Kaiser"),
    (Step::Rule(Rule::Renormalized), "renormalised"),
    (Step::Rule(Rule::Nqc), "NQC"),
    (Step::Rule(Rule::Gradient), "normalised gradient"),
    (Step::Rule(Rule::Hebbian), "Hebbian"),
    (Step::Newton, "Newton"),
];

impl Step {
    /// The estimates after one step of size `rate`, for which `update` supplies the data.
    pub(super) fn take(
        self,
        rate: f64,
        from: &[Estimate],
        update: impl FnOnce(&mut Learner) -> csvd::Result<()>,
    ) -> csvd::Result<Vec<Estimate>> {
        let rule = match self {
            Self::Rule(rule) => rule,
            Self::Newton => Rule::Coupled,
        };
        let mut learner = Learner::new(rule, rate, from.to_vec())?;
        update(&mut learner)?;
        // Newton's step is the coupled rule's, plus (1 - Q) u/4.
        let side = |new: &[f64], own: &[f64], other: &[f64]| {
            let mut new = new.to_vec();
            if self == Self::Newton {
                axpy(rate * (1.0 - dot(other, other)) / 4.0, own, &mut new);
            }
            new
        };
        let moved = |(new, old): (&Estimate, &Estimate)| {
            Estimate::new(
                side(new.left(), old.left(), old.right()),
                new.value(),
                side(new.right(), old.right(), old.left()),
            )
        };
        Ok(learner.estimates().iter().zip(from).map(moved).collect())
    }
}
