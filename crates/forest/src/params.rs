use std::sync::Arc;

use crate::tree::Test;
use crate::{Error, Forest, Result};

/// How to grow a [`Forest`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ForestParams {
    pub(crate) trees: usize,
    pub(crate) leaves: usize,
    pub(crate) rate: f64,
    pub(crate) ridge: f32,
    pub(crate) least_rows: f32,
    pub(crate) row_share: f32,
    pub(crate) focus: f32,
    pub(crate) input_share: f32,
    pub(crate) thresholds: f32,
    pub(crate) extras: bool,
    pub(crate) seed: u64,
    /// Unless it is empty, trees take their tests from here.
    pub(crate) given: Arc<[Vec<Test>]>,
}

impl Default for ForestParams {
    fn default() -> Self {
        Self {
            trees: 300,
            leaves: 32,
            rate: 0.05,
            ridge: 2.0,
            least_rows: 4.0,
            row_share: 0.65,
            focus: 0.25,
            input_share: 0.6,
            thresholds: 32.0,
            extras: true,
            seed: 0,
            given: Arc::default(),
        }
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)+) => {$(
        $(#[$doc])*
        pub fn $name(self, $name: $type) -> Self {
            Self { $name, ..self }
        }
    )+};
}

impl Forest {
    /// The default parameters, to adjust and fit.
    pub fn params() -> ForestParams {
        ForestParams::default()
    }
}

impl ForestParams {
    setters! {
        /// The number of trees. Default 300.
        trees: usize,
        /// The most rules of one tree, from 2 to 256. Default 32.
        leaves: usize,
        /// The share of each tree's Newton step that is taken. Default 0.05.
        rate: f64,
        /// The seed of the rows, inputs and thresholds that each tree tries. Default 0.
        seed: u64,
        /// Added to the curvature of each leaf.
        ridge: f32,
        /// A leaf has at least the curvature of this many average rows.
        least_rows: f32,
        /// About this share of the rows find a tree's tests.
        row_share: f32,
        /// How far those are drawn by the size of their slopes, from 0 to 1.
        focus: f32,
        /// The share of the inputs that a leaf tries.
        input_share: f32,
        /// About this many thresholds of each are tried.
        thresholds: f32,
        /// Whether rules may test the [extra inputs](crate::Binned::with_extras). Default `true`.
        extras: bool,
    }

    /// Seeks no tests: each tree has those of one of `forest`, whose bins the rows must have, with new weights.
    pub fn with_rules_of(self, forest: &Forest) -> Self {
        let given = forest.trees.iter().map(|tree| tree.tests.clone()).collect();
        Self { given, ..self }
    }

    /// With no more [leaves](Self::leaves) than this.
    pub fn most_leaves(self, most: usize) -> Self {
        Self {
            leaves: self.leaves.min(most),
            ..self
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let leaves = self.leaves;
        Error::check_parameter(
            "leaves",
            "from 2 to 256",
            leaves as f64,
            (2..=256).contains(&leaves),
        )?;
        let (share, size) = ("above 0 and at most 1", "finite and not negative");
        let (shares, sizes) = (f64::MIN_POSITIVE..=1.0, 0.0..=f64::MAX);
        let ranges = [
            ("the rate", self.rate, share, &shares),
            ("the share of rows", self.row_share.into(), share, &shares),
            (
                "the share of inputs",
                self.input_share.into(),
                share,
                &shares,
            ),
            ("the focus", self.focus.into(), "from 0 to 1", &(0.0..=1.0)),
            ("the ridge", self.ridge.into(), size, &sizes),
            ("the least rows", self.least_rows.into(), size, &sizes),
            (
                "the thresholds",
                self.thresholds.into(),
                "finite and at least 1",
                &(1.0..=f64::MAX),
            ),
        ];
        ranges
            .into_iter()
            .try_for_each(|(name, value, must_be, range)| {
                Error::check_parameter(name, must_be, value, range.contains(&value))
            })
    }
}
