use linalg_core::MatrixView;

use crate::float::Float;
use crate::{Error, Result};

/// A step on one input, taken within a region that an earlier rule marks out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rule {
    pub within: Region,
    pub input: u32,
    pub threshold: f64,
    /// Whether the neuron fires above the threshold, or at and below it.
    pub above: bool,
}

/// Each rule splits its region in two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Region {
    Everywhere,
    /// Where this rule fires.
    Inside(u32),
    /// The rest of this rule's region.
    Beside(u32),
}

/// Neurons that are products of steps, so 1 inside a box and 0 outside. They form trees, and each
/// costs one comparison.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rules(pub Vec<Rule>);

impl Rules {
    pub(super) fn validate(&self, n_inputs: usize) -> Result<()> {
        self.0.iter().enumerate().try_for_each(|(index, rule)| {
            let earlier = match rule.within {
                Region::Everywhere => true,
                Region::Inside(parent) | Region::Beside(parent) => (parent as usize) < index,
            };
            let valid = earlier && (rule.input as usize) < n_inputs && rule.threshold.is_finite();
            Error::check_parameter(
                "a rule",
                "a step on an input, within an earlier rule",
                index as f64,
                valid,
            )
        })
    }

    pub(super) fn forward<T: Float>(&self, inputs: MatrixView<'_, T>, out: &mut [T]) -> Result<()> {
        let rows = inputs.n_cols();
        T::with_scratch(out.len() + rows, |scratch| {
            let (ones, beside) = scratch.split_at_mut(rows);
            ones.fill(T::ONE);
            linalg_core::vectorized(
                #[inline(always)]
                || {
                    for (index, rule) in self.0.iter().enumerate() {
                        let (earlier_inside, inside) = out.split_at_mut(index * rows);
                        let (earlier_beside, beside) = beside.split_at_mut(index * rows);
                        let region = match rule.within {
                            Region::Everywhere => &*ones,
                            Region::Inside(parent) => &earlier_inside[parent as usize * rows..],
                            Region::Beside(parent) => &earlier_beside[parent as usize * rows..],
                        };
                        let (high, low) = if rule.above {
                            (inside, beside)
                        } else {
                            (beside, inside)
                        };
                        let (line, threshold) = (
                            inputs.row_slice(rule.input as usize).unwrap_or_default(),
                            T::from_f64(rule.threshold),
                        );
                        for (((high, low), &region), &x) in
                            high.iter_mut().zip(low).zip(region).zip(line)
                        {
                            *high = if x > threshold { region } else { T::ZERO };
                            *low = region - *high;
                        }
                    }
                },
            );
            Ok(())
        })
    }
}
