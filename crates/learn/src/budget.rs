//! What the effort, the memory and the time allow.

use ncelm::KernelNcelm;
use records::advice;
use records::advice::Setting;

use super::{Effort, unsuitable};
use crate::Result;

pub(crate) const DEFAULT_MEMORY: usize = 2_000_000_000;
/// A Gram matrix is held as a triangle and as a whole at once.
const GRAM_BYTES: f64 = 12.0;
/// The Gram matrices that any budget allows, so that the smallest model always runs.
const LEAST_GRAM_BYTES: usize = 256_000_000;
const LEAST_RESUMABLE_BYTES: usize = 50_000_000;
/// A cell of the sample is held as read, as features of a fold, and as bins; a score also with its derivatives.
const CELL_BYTES: usize = 48;
/// The sample that any budget allows. Up to this size, the model does not depend on the budget.
const LEAST_CELLS: usize = 2_000_000;
const LEAST_ROWS: usize = 1000;
/// Fewer rows limit the centres of a kernel's learners so much that it gets more learners.
const FEW_ROWS: usize = 400;
/// The sample of an NCELM that stands alone, whose weights are then fitted on all rows.
const LONE_ROWS: usize = 50_000;
/// Under a time limit, the cells for each second whose features can be made in a part of it.
const CELLS_PER_SECOND: f64 = 5e5;
/// Between these numbers of rows, the final fit goes from starting afresh to keeping a fold's model.
const KEEPING_ROWS: [f64; 2] = [40_000.0, 300_000.0];

/// What an effort allows. Work is counted in arithmetic and not by the clock, so results can be reproduced.
pub(crate) struct Allowance {
    /// The most cells in the sample.
    sample_cells: usize,
    /// The most rows that the NCELM's choices are made on.
    pub choosing_rows: usize,
    /// Folds are added until they hold out this many rows: for a lone NCELM, and for a blend.
    pub lone_held_rows: usize,
    pub held_rows: usize,
    /// The neurons of all learners for each row, and at most.
    pub neurons_per_row: f64,
    pub most_neurons: usize,
    /// The most in a blend, whose kernel does better what more of them would.
    pub joined_neurons: usize,
    /// The neurons of one learner, and of a pilot.
    pub learner_neurons: usize,
    pub pilot_neurons: usize,
    /// Rows times the square of all neurons: the arithmetic of a cross-Gram.
    pub gram_work: f64,
    /// Rows times neurons, of smooth neurons that are joined to rules.
    pub hidden_outputs: usize,
    /// Multiplies the number of trees, and divides their rate.
    pub slowness: f64,
    /// The most rows, on average, that a large tree seeks its tests on.
    pub search_rows: f64,
    /// Multiplies the steps or the rows of the small fits beside the main ones, such as pilots and races.
    side_work: f64,
    /// The centres of a kernel ELM.
    pub centres: usize,
    /// Whether constructed numbers and sets of columns are sought.
    pub searches: bool,
    /// The kernel NCELM of a blend, before the rows limit it.
    kernel: Option<KernelNcelm>,
}

const FAST: Allowance = Allowance {
    sample_cells: 8_000_000,
    choosing_rows: 5000,
    lone_held_rows: 300,
    held_rows: 500,
    neurons_per_row: 0.4,
    most_neurons: 1200,
    joined_neurons: 1200,
    learner_neurons: 300,
    pilot_neurons: 224,
    gram_work: 1e11,
    hidden_outputs: 4_000_000,
    slowness: 0.18,
    search_rows: 100_000.0,
    side_work: 0.4,
    centres: 1500,
    searches: false,
    kernel: None,
};
const NORMAL: Allowance = Allowance {
    choosing_rows: 12_000,
    lone_held_rows: 800,
    held_rows: 2500,
    neurons_per_row: 1.0,
    most_neurons: 4000,
    learner_neurons: 500,
    gram_work: 1e12,
    hidden_outputs: 80_000_000,
    slowness: 1.0,
    search_rows: f64::INFINITY,
    side_work: 1.0,
    centres: 4000,
    searches: true,
    kernel: Some(KernelNcelm::DEFAULT),
    ..FAST
};
const THOROUGH: Allowance = Allowance {
    sample_cells: 50_000_000,
    choosing_rows: 30_000,
    lone_held_rows: 2000,
    held_rows: 20_000,
    neurons_per_row: 2.0,
    most_neurons: 12_000,
    joined_neurons: 4000,
    learner_neurons: 1500,
    pilot_neurons: 1000,
    gram_work: 1e13,
    hidden_outputs: 720_000_000,
    slowness: 2.5,
    search_rows: f64::INFINITY,
    side_work: 1.0,
    centres: 8000,
    searches: true,
    kernel: Some(KernelNcelm {
        learners: 4,
        centres: 1500,
        metric_steps: 48,
        batch: 600,
        steps: 24,
        ..KernelNcelm::DEFAULT
    }),
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub effort: Effort,
    pub memory: usize,
    pub seconds: Option<f64>,
}

impl Budget {
    pub(crate) fn allowance(self) -> &'static Allowance {
        match self.effort {
            Effort::Fast => &FAST,
            Effort::Normal => &NORMAL,
            Effort::Thorough => &THOROUGH,
        }
    }

    /// The steps or the rows of a small fit beside the main ones, which at the normal effort has `usual`.
    pub(crate) fn for_side_work(self, usual: usize) -> usize {
        (usual as f64 * self.allowance().side_work).ceil() as usize
    }

    /// The rows of `cells` cells that a lone NCELM samples.
    pub(crate) fn lone_sample_rows(self, cells: usize) -> usize {
        let rows = (self.allowance().sample_cells / cells.max(1)).clamp(LEAST_ROWS, LONE_ROWS);
        rows.min(self.sample_rows(cells))
    }

    /// The rows of `cells` cells that a blend holds at once.
    pub(crate) fn sample_rows(self, cells: usize) -> usize {
        let most = (self.memory / CELL_BYTES).clamp(LEAST_CELLS, 2 * self.allowance().sample_cells);
        self.in_time(most / cells.max(1), cells)
    }

    /// At most so many `rows` of `cells` cells.
    fn in_time(self, rows: usize, cells: usize) -> usize {
        let most = self.seconds.map_or(f64::MAX, |seconds| {
            seconds * CELLS_PER_SECOND / cells as f64
        });
        rows.min(most as usize).max(LEAST_ROWS)
    }

    /// The rows, beyond the sample, that are binned at once.
    pub(crate) fn window_rows(self, features: usize, scores: usize) -> usize {
        let bytes = (self.memory / 2).clamp(
            LEAST_CELLS * CELL_BYTES / 2,
            16 * self.allowance().sample_cells,
        );
        self.in_time(bytes / (2 * features + 16 * scores + 24), features + scores)
    }

    /// The bytes that a sample of so many cells needs, if that is more than there are.
    pub(crate) fn overrun(self, cells: usize) -> Option<usize> {
        Some(cells.saturating_mul(CELL_BYTES)).filter(|&bytes| bytes > self.bytes())
    }

    /// Whether `copies` Gram matrices of `neurons` fit.
    pub(crate) fn holds_grams(self, copies: usize, neurons: usize) -> bool {
        gram_bytes(copies, neurons) <= self.memory as f64
    }

    /// The same, beside the least sample that any budget allows.
    pub(crate) fn holds_squares(self, copies: usize, width: usize) -> bool {
        gram_bytes(copies, width) <= self.bytes() as f64
    }

    /// Small tables get this much, whatever is asked.
    fn bytes(self) -> usize {
        self.memory.max(LEAST_CELLS * CELL_BYTES)
    }

    /// The rows of `width` pieces that one learner holds, while others and other folds run beside it.
    pub(crate) fn piece_rows(self, width: usize) -> usize {
        (self.bytes() / 96 / width.max(1)).max(LEAST_ROWS)
    }

    /// The kernel NCELM for so many rows. Its hidden outputs take a sixth of the memory at most, and its squares about an eighth.
    /// That of a fold only tells its share, and half the centres tell nearly the same.
    pub(crate) fn kernel(self, n_rows: usize, is_fold: bool) -> Option<KernelNcelm> {
        let most = self.allowance().kernel?;
        let outputs = self.allowance().hidden_outputs.min(self.bytes() / 24);
        let learners = (most.learners * FEW_ROWS / n_rows).clamp(most.learners, 2 * most.learners);
        let by_squares = (self.bytes() / 256 / learners).isqrt();
        let centres = (outputs / learners / n_rows).clamp(1, by_squares);
        Some(KernelNcelm {
            learners,
            centres: centres.min(most.centres).div_ceil(1 + usize::from(is_fold)),
            ..most
        })
    }

    /// The rows that smooth neurons beside a forest are fitted on, at half the effort's most neurons.
    pub(crate) fn smooth_rows(self, scores: usize) -> usize {
        let hidden_outputs = self.allowance().hidden_outputs.min(self.bytes() / 8);
        // A product with a few scores takes no longer than fetching its numbers does.
        (2 * hidden_outputs / scores.div_ceil(24) / self.allowance().most_neurons).max(LEAST_ROWS)
    }

    /// Refuses a model whose Gram matrices do not fit. One that is resumable has one of all its neurons.
    pub(crate) fn check_model(
        self,
        learners: usize,
        neurons: usize,
        resumable: bool,
    ) -> Result<()> {
        let (bytes, least) = if resumable {
            (
                gram_bytes(1, learners.saturating_mul(neurons)),
                LEAST_RESUMABLE_BYTES,
            )
        } else {
            (gram_bytes(learners, neurons), LEAST_GRAM_BYTES)
        };
        if bytes <= self.memory.max(least) as f64 {
            return Ok(());
        }
        Err(unsuitable(
            format!("the Gram matrices of this model need {:.1} GB", bytes / 1e9),
            advice![
                "use fewer {} and more {}", Setting::Neurons, Setting::Learners;
                "leave out {}", Setting::Resumable;
                "raise {}", Setting::Memory
            ],
        ))
    }
}

/// The share of a fold's trees that the final fit on `n_rows` rows keeps. The rows that a fold lacks add
/// less as the table grows. It rises slowly enough that more rows never take less time.
pub(crate) fn kept_share(n_rows: f64) -> f64 {
    let [fresh, kept] = KEEPING_ROWS;
    (n_rows / fresh).log(kept / fresh).clamp(0.0, 1.0)
}

fn gram_bytes(copies: usize, neurons: usize) -> f64 {
    GRAM_BYTES * copies as f64 * (neurons as f64).powi(2)
}
