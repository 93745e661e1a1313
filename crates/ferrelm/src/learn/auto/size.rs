use crate::learn::sample::Rows;
use crate::learn::{Effort, Family, Params};

/// Enough neurons for a stream of any length to be worth fitting.
const LEAST_NEURONS: usize = 320;
/// A resumable model stores the square of this.
const MOST_RESUMABLE: usize = 1200;
/// Hidden weights, which are stored: 256 MB.
const MOST_WEIGHTS: usize = 32_000_000;
const LEAST_LEARNERS: usize = 4;
/// Pilots with this many degrees of freedom for each neuron earn the whole width.
const FULL_SATURATION: f64 = 0.5;

/// What an effort allows on a table of some shape.
pub(super) struct Size {
    /// The most rows that choices are made on.
    pub choosing_rows: usize,
    /// Folds are added until they hold out this many rows.
    pub held_rows: usize,
    /// The neurons of all learners, when the pilots used their whole width.
    total: usize,
    /// The neurons of one learner.
    width: usize,
    pilot: usize,
}

impl Size {
    pub(super) fn new(params: &Params, effort: Effort, rows: &Rows, n_rows: usize) -> Self {
        // `work` bounds rows times the square of all neurons: the arithmetic of a cross-Gram.
        let (choosing_rows, held_rows, per_row, most, width, pilot, work) = match effort {
            Effort::Fast => (5000, 300, 0.4, 1200, 300, 224, 1e11),
            Effort::Normal => (12_000, 800, 1.0, 4000, 500, 224, 1e12),
            Effort::Thorough => (30_000, 2000, 2.0, 12_000, 1500, 1000, 1e13),
        };
        let affordable = ((work / n_rows as f64).sqrt() as usize).max(LEAST_NEURONS);
        let useful =
            ((n_rows as f64 * per_row) as usize + width).min(n_rows.saturating_mul(8) + 64);
        let storable = if params.resumable {
            MOST_RESUMABLE
        } else {
            most
        }
        .min(MOST_WEIGHTS / rows.x.n_cols());
        Self {
            choosing_rows,
            held_rows,
            total: affordable.min(useful).min(storable),
            width,
            pilot,
        }
    }

    /// The neurons of a pilot on `rows`.
    pub(super) fn pilot(&self, rows: &Rows) -> usize {
        self.pilot.min(rows.len().max(8))
    }

    /// The learners, and the neurons of each. Pilots that noise held back, with a `saturation`
    /// well below 1, would gain little from more neurons.
    pub(super) fn shape(&self, params: &Params, saturation: f64) -> (usize, usize) {
        let total = ((self.total as f64 * (saturation / FULL_SATURATION).clamp(0.4, 1.0)) as usize)
            .max(self.total.min(2 * self.width));
        if params.model == Some(Family::Elm) {
            return (1, params.neurons.unwrap_or(total.clamp(1, 4 * self.width)));
        }
        let most = if params.neurons.is_some() {
            32
        } else {
            usize::MAX
        };
        let learners = params.learners.unwrap_or(
            total
                .div_ceil(params.neurons.unwrap_or(self.width))
                .next_multiple_of(2)
                .clamp(LEAST_LEARNERS, most),
        );
        (
            learners,
            params
                .neurons
                .unwrap_or(total.div_ceil(learners).clamp(8, 4 * self.width)),
        )
    }
}
