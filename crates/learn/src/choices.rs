use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Activation, Loss, Penalty, Precision, Solver};
use crate::Error;

/// An option whose values have the same names in code, on the command line and in files.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$variant_doc:meta])* $variant:ident = $text:literal),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant),+
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $text),+ })
            }
        }

        impl FromStr for $name {
            type Err = Error;
            fn from_str(name: &str) -> Result<Self, Error> {
                match name {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(Error::Options(format!("unknown {} {name:?}: choose from {}", $what, [$($text),+].join(", ")))),
                }
            }
        }
    };
}

named!(
    /// The kind of model.
    Family, "model" {
        /// An ensemble of ELMs with a correlation penalty, joined to grown rules unless its own settings are given.
        Ncelm = "ncelm",
        /// One hidden layer and one ridge solve.
        Elm = "elm",
        /// A radial neuron on each row, or on some of many rows, and one kernel ridge solve.
        Kernel = "kernel",
        /// A table of scores for each column, and for a few pairs. Their sum is the score of a row.
        Additive = "additive"
    }
);

named!(
    /// How much work the automatic choices may plan. It is counted in arithmetic and not by the
    /// clock, so results can be reproduced.
    Effort, "effort" {
        /// A small model.
        Fast = "fast",
        /// The default.
        Normal = "normal",
        /// A large model.
        Thorough = "thorough"
    }
);

named!(
    /// A set of options that replaces the automatic choices.
    Preset, "preset" {
        /// The NCELM paper's: standardised inputs, uniform random weights, 25 learners of 50 sigmoid
        /// neurons, no intercept, `C` = 1, `lambda` = 1e-4, `f64`, and classes by the largest raw output.
        Paper = "paper"
    }
);

named!(
    /// The kinds of neuron in the default model.
    Parts, "parts" {
        /// Rules and smooth neurons, with weights chosen on held-out rows.
        Both = "both",
        /// Rules alone.
        Rules = "rules",
        /// Smooth neurons alone.
        Smooth = "smooth"
    }
);

/// The settings of a fit, whether they were given or chosen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choices {
    /// The kind of model.
    pub model: Family,
    /// The preset, if there was one.
    pub preset: Option<Preset>,
    /// The effort.
    pub effort: Effort,
    /// The number of learners.
    pub learners: usize,
    /// The neurons of the widest learner.
    pub neurons: usize,
    /// The activation of the neurons that have one.
    pub activation: Activation,
    /// The kinds of neurons, in words for people to read.
    pub layer: String,
    /// The ridge is `1 / c`.
    pub c: f64,
    /// The correlation penalty. The [`Report`](super::Report) has it in both units.
    #[serde(flatten)]
    pub penalty: Penalty,
    /// How the fixed point is sought.
    pub solver: Solver,
    /// The most applications of the map.
    pub max_iter: usize,
    /// The residual at which to stop.
    pub tol: f64,
    /// The arithmetic of training.
    pub precision: Precision,
    /// The seed of all that is random.
    pub seed: u64,
    /// The modes that the inputs are projected on, if they are.
    pub reduce: Option<usize>,
    /// Whether the classes were given equal total weight.
    pub balanced: bool,
    /// The loss of the output weights.
    pub loss: Loss,
    /// The number of grown rules that are joined to the smooth neurons.
    pub rules: usize,
    /// The weight of the smooth neurons in that blend, from 0 to 1.
    pub smooth_share: f64,
    /// The factor by which each new row fades the earlier ones, if it does.
    #[serde(default)]
    pub forget: Option<f64>,
}

impl Choices {
    /// The parameters of the ensemble on `layers`. An ELM is one learner with no penalty.
    pub(crate) fn ensemble(
        &self,
        layers: &[elm::HiddenLayer],
        memory: usize,
    ) -> ncelm::NcelmParams {
        let params = ncelm::Ncelm::params()
            .layers(layers.to_vec())
            .c(self.c)
            .intercept(self.preset.is_none());
        let params = params
            .penalty(self.penalty)
            .solver(self.solver)
            .max_iter(self.max_iter)
            .tol(self.tol);
        let params = params.precision(self.precision).memory(memory);
        if layers.len() == 1 {
            params.way(ncelm::Way::CrossGram)
        } else {
            params
        }
    }
}
