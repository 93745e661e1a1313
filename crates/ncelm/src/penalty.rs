use crate::{Error, Result};

/// The strength of the correlation penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Penalty {
    /// The paper's `lambda`. Its effect grows with the number of rows and the size of the targets.
    Lambda(f64),
    /// The scale-free `kappa`: 0 is a plain average, and large values approach one joint fit of all
    /// the neurons. It sets `lambda = C kappa (1 + kappa)^2 / mean_j |F0_j|^2`, where `F0` is the
    /// plain average on the training rows.
    Coupling(f64),
}

impl Penalty {
    pub(crate) fn validate(self) -> Result<()> {
        let (name, value, most) = match self {
            Self::Lambda(lambda) => ("lambda", lambda, ("between 0 and 1e100", 1e100)),
            Self::Coupling(kappa) => ("coupling", kappa, ("between 0 and 1e12", 1e12)),
        };
        Error::check_parameter(name, most.0, value, (0.0..=most.1).contains(&value))
    }

    /// `mu = lambda / C`, given `mean_j |F0_j|^2`.
    pub(crate) fn mu(self, c: f64, mean_square: f64) -> f64 {
        match self {
            Self::Lambda(lambda) => lambda / c,
            Self::Coupling(kappa) if mean_square > 1e-200 => {
                kappa * (1.0 + kappa).powi(2) / mean_square
            }
            Self::Coupling(_) => 0.0,
        }
    }

    /// The coupling, given `mu |F0|^2` for one output or for their mean.
    pub(crate) fn coupling(strength: f64) -> f64 {
        // Newton's method on the convex kappa (1 + kappa)^2 = strength descends from above the root.
        let mut kappa = strength.min(strength.cbrt());
        for _ in 0..12 {
            kappa -=
                (kappa * (1.0 + kappa).powi(2) - strength) / ((1.0 + kappa) * (1.0 + 3.0 * kappa));
        }
        kappa
    }
}
