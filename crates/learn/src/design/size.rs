use crate::rows::Rows;
use crate::{Family, Params, Precision};

/// Enough neurons for a stream of any length to be worth fitting.
const LEAST_NEURONS: usize = 320;
/// A resumable model stores the square of this.
const MOST_RESUMABLE: usize = 1200;
/// Hidden weights, which are stored: 256 MB.
const MOST_WEIGHTS: usize = 32_000_000;
/// Beside a forest, one is stored for so many hidden outputs that the effort allows: 2 MB by default.
const JOINED_WEIGHTS: usize = 320;
const LEAST_LEARNERS: usize = 4;
/// Pilots with this many degrees of freedom for each neuron earn the whole width.
const FULL_SATURATION: f64 = 0.5;

/// The quickest arithmetic whose range holds sums of such weights.
pub(super) fn quickest(mean_weight: f64) -> Precision {
    if (1e-6..=1e6).contains(&mean_weight) {
        Precision::Mixed
    } else {
        Precision::F64
    }
}

/// How large an NCELM may be, for a table of some shape.
pub(crate) struct Size {
    /// The rows that it will be fitted on, and their mean weight.
    pub n_rows: usize,
    pub mean_weight: f64,
    pub n_inputs: usize,
    /// The most rows that choices are made on.
    pub choosing_rows: usize,
    /// Whether it stands alone, and is not joined to a forest.
    pub is_lone: bool,
    /// The neurons of all learners, when the pilots used their whole width.
    total: usize,
    /// The neurons of one learner.
    width: usize,
    pilot: usize,
}

impl Size {
    /// For `n_rows` rows, of which `rows` are some.
    pub(crate) fn new(params: &Params, rows: &Rows, n_rows: usize, is_lone: bool) -> Self {
        let (budget, allowance) = (params.budget(), params.budget().allowance());
        let width = allowance.learner_neurons;
        let affordable = ((allowance.gram_work / n_rows as f64).sqrt() as usize).max(LEAST_NEURONS);
        let useful = ((n_rows as f64 * allowance.neurons_per_row) as usize + width)
            .min(n_rows.saturating_mul(8) + 64);
        let storable = if params.forget.is_some() {
            // A row costs the square of this.
            2 * width / 5
        } else if params.is_resumable() {
            MOST_RESUMABLE
        } else if is_lone {
            allowance.most_neurons
        } else {
            allowance.joined_neurons
        };
        let most_weights = if is_lone {
            MOST_WEIGHTS
        } else {
            (allowance.hidden_outputs / JOINED_WEIGHTS)
                .max(LEAST_NEURONS * rows.x.n_cols())
                .min(MOST_WEIGHTS)
        };
        Self {
            n_rows,
            mean_weight: rows.mean_weight(),
            n_inputs: rows.x.n_cols(),
            choosing_rows: if is_lone {
                allowance.choosing_rows
            } else {
                budget.for_side_work(allowance.choosing_rows)
            },
            is_lone,
            total: affordable
                .min(useful)
                .min(storable)
                .min(most_weights / rows.x.n_cols()),
            width: if is_lone { width } else { width / 2 },
            pilot: if is_lone {
                allowance.pilot_neurons
            } else {
                budget.for_side_work(allowance.pilot_neurons * 5 / 7)
            },
        }
    }

    /// The neurons of a pilot on `rows`.
    pub(super) fn pilot(&self, rows: &Rows) -> usize {
        self.pilot.min(rows.len().max(8))
    }

    /// The learners, and the neurons of each. Pilots that noise held back, with a `saturation`
    /// well below 1, would gain little from more neurons, and neither would those with little `worth` beside a forest.
    pub(super) fn shape(&self, params: &Params, saturation: f64, worth: f64) -> (usize, usize) {
        let total = ((self.total as f64 * (saturation / FULL_SATURATION).clamp(0.4, 1.0) * worth)
            as usize)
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
