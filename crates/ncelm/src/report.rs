use std::fmt;

use crate::{Precision, Way};

/// Why the solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Stop {
    /// The residual is within the tolerance.
    Converged,
    /// The residual is above the tolerance, but below 1e-6, and has stopped falling at the rounding
    /// error of `f64` on these equations. This counts as converged.
    Rounding,
    /// Picard iteration swings between two points. Use the accelerated solver or a smaller penalty.
    Cycling,
    /// The limit on iterations came first.
    OutOfIterations,
    /// The observer asked to stop.
    Cancelled,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::Rounding => "converged to rounding error",
            Self::Cycling => "cycling",
            Self::OutOfIterations => "out of iterations",
            Self::Cancelled => "cancelled",
        })
    }
}

/// The size of `T(B) - B` at one application of the map. Under Picard iteration that is the step
/// taken. Outputs that have already converged add nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Step {
    /// The sum of absolute values, over all learners and outputs.
    pub l1: f64,
    /// The Euclidean length.
    pub l2: f64,
}

/// How a solve went.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Report {
    pub(crate) stop: Stop,
    pub(crate) steps: Vec<Step>,
    pub(crate) residual: f64,
    pub(crate) lambda: f64,
    pub(crate) coupling: f64,
    pub(crate) way: Way,
    pub(crate) precision: Precision,
}

impl Report {
    /// That of a fit which had nothing to iterate.
    pub const DIRECT: Self = Self {
        stop: Stop::Converged,
        steps: Vec::new(),
        residual: 0.0,
        lambda: 0.0,
        coupling: 0.0,
        way: Way::CrossGram,
        precision: Precision::F64,
    };

    /// Whether the residual is within the tolerance, or as near to it as [rounding](Stop::Rounding) allows.
    pub fn converged(&self) -> bool {
        matches!(self.stop, Stop::Converged | Stop::Rounding)
    }

    /// Why the solver stopped.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The number of applications of the map.
    pub fn iterations(&self) -> usize {
        self.steps.len()
    }

    /// One entry for each application of the map.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// `|T(B) - B| / |T(B)|` at the weights that were returned, for the worst output. In mixed
    /// precision `T` is the map of the rounded sums.
    pub fn residual(&self) -> f64 {
        self.residual
    }

    /// The penalty in the paper's units.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// The penalty as a coupling. Picard iteration tends to cycle above 1.
    pub fn coupling(&self) -> f64 {
        self.coupling
    }

    /// How the products with the ensemble output were made.
    pub fn way(&self) -> Way {
        self.way
    }

    /// The arithmetic used, which is `f64` if the ridge was too small for mixed precision.
    pub fn precision(&self) -> Precision {
        self.precision
    }
}
