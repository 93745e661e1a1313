//! The rules that are compared: the library's, the one that the coupled rule comes from, and the caller's.

use csvd::rules::{LearningRule, Rule};

use crate::Context;

struct Newton;

impl LearningRule for Newton {
    fn name(&self) -> &'static str {
        "newton"
    }

    fn vector_step(&self, c: f64, s: f64, own: f64, other: f64) -> (f64, f64) {
        (1.0 / s, 0.75 * own - 0.25 * other - 0.5 - c / s)
    }

    fn value_step(&self, c: f64, s: f64, p: f64, q: f64) -> f64 {
        Rule::Coupled.value_step(c, s, p, q)
    }
}

/// The Newton step of the paper's Appendix A, `du = (Av - c u)/s + (3P/4 - Q/4 - 1/2) u`.
/// Nothing in it restores `P - Q`, so noise drives the lengths apart until it diverges.
pub const NEWTON: Rule = Rule::Custom(&Newton);

/// Each rule with its name in the figures; the library's coupled rules come first.
pub const RULES: [(Rule, &str); 7] = [
    (Rule::Coupled, "coupled"),
    (Rule::Kaiser, "Kaiser"),
    (Rule::Renormalized, "renormalised"),
    (Rule::Nqc, "NQC"),
    (Rule::Gradient, "normalised gradient"),
    (Rule::Hebbian, "Hebbian"),
    (NEWTON, "Newton"),
];

impl Context {
    /// The `usual` rules of an experiment, and then the caller's.
    pub(super) fn rules_after(&self, usual: &[(Rule, &'static str)]) -> Vec<(Rule, &'static str)> {
        let own = self.rules.iter().map(|rule| (*rule, rule.name()));
        usual.iter().copied().chain(own).collect()
    }
}
