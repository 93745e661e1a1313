//! The experiments of Perales-González's paper on the convergence of NCELM, and NCELM beside other ensembles.

mod coupling;
mod data;
mod limit;
mod notebook;
mod paper;
mod proof;
mod rivals;
mod rivals_methods;
mod solvers;

pub use data::Data;
use ncelm::{Ncelm, NcelmParams, Report, Solver};
pub use notebook::{Update, iterate};

use crate::{Context, Experiment};

pub(crate) const EXPERIMENTS: [Experiment; 7] = [
    Experiment {
        name: "ncelm-paper",
        title: "NCELM: Table 1 and Figure 1",
        run: paper::run,
    },
    Experiment {
        name: "ncelm-notebook",
        title: "NCELM: why the paper's Figure 1 differs from ours",
        run: notebook::run,
    },
    Experiment {
        name: "ncelm-limit",
        title: "NCELM: where the paper's iteration stops converging",
        run: limit::run,
    },
    Experiment {
        name: "ncelm-proof",
        title: "NCELM: Eq. 43, and what the fixed point minimises",
        run: proof::run,
    },
    Experiment {
        name: "ncelm-solvers",
        title: "NCELM: Picard iteration beside the accelerated solver",
        run: solvers::run,
    },
    Experiment {
        name: "ncelm-coupling",
        title: "NCELM: accuracy and diversity against coupling",
        run: coupling::run,
    },
    Experiment {
        name: "ncelm-rivals",
        title: "NCELM beside other ensembles of the same width",
        run: rivals::run,
    },
];

const LEARNERS: usize = 25;
const NEURONS: usize = 50;

impl Context {
    /// The paper's model and iteration. It gives `C = 1`; the sizes and the neurons are assumed.
    pub fn paper_params(&self, seed: u64) -> NcelmParams {
        Ncelm::params()
            .learners(LEARNERS)
            .neurons(NEURONS)
            .activation(self.activation)
            .c(1.0)
            .intercept(false)
            .solver(Solver::Picard)
            .seed(seed)
    }
}

/// Each iteration, from 1, with the L1 norm of `T(B) - B`.
fn l1_steps(report: &Report) -> Vec<(f64, f64)> {
    (1..)
        .map(f64::from)
        .zip(report.steps().iter().map(|step| step.l1))
        .collect()
}
