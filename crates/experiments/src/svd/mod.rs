//! The experiments of Feng, Kong and Ma's paper on the coupled SVD, and the tracker beside them.

mod deflation;
mod false_alarms;
mod first_triplet;
mod hessian;
mod rules;
mod runs;
mod scale;
mod stability;
mod streams;
mod tracking;

pub use rules::{NEWTON, RULES};
pub use runs::{Feed, Measures, Run, SPECTRUM, Setup};
pub use streams::{Streams, subspace_sine};

use crate::Experiment;

pub(crate) const EXPERIMENTS: [Experiment; 7] = [
    Experiment {
        name: "svd-first",
        title: "Coupled SVD: the first triplet (Figures 1 to 6, Table I)",
        run: first_triplet::run,
    },
    Experiment {
        name: "svd-deflation",
        title: "Coupled SVD: three triplets by deflation (Figures 7 to 9)",
        run: deflation::run,
    },
    Experiment {
        name: "svd-scale",
        title: "Coupled SVD: speed and stability against the scale of the data",
        run: scale::run,
    },
    Experiment {
        name: "svd-stability",
        title: "Coupled SVD: the Jacobian and the two lengths",
        run: stability::run,
    },
    Experiment {
        name: "svd-hessian",
        title: "Coupled SVD: the error of the inverse Hessian (Appendix B)",
        run: hessian::run,
    },
    Experiment {
        name: "svd-significance",
        title: "The false alarms of the permutation test",
        run: false_alarms::run,
    },
    Experiment {
        name: "svd-tracker",
        title: "The block tracker beside the rules",
        run: tracking::run,
    },
];
