//! Leaf weights that keep the directions of a forest's [`Constraints`].

use crate::Constraints;
use crate::tree::Test;

/// Sweeps of the isotonic fit. What they leave of a violation is then closed exactly.
const SWEEPS: usize = 16;

/// Some of the 256 bins of an input.
#[derive(Clone, Copy)]
struct BinSet([u128; 2]);

impl BinSet {
    fn passing(test: Test) -> Self {
        let below =
            |end: u32| [0, 128].map(|start| !u128::MAX.unbounded_shl(end.saturating_sub(start)));
        Self(below(u32::from(test.high) + 1)).without(Self(below(test.low.into())))
    }

    fn without(self, other: Self) -> Self {
        Self([0, 1].map(|k| self.0[k] & !other.0[k]))
    }

    fn meets(self, other: Self) -> bool {
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) != 0
    }

    /// Its lowest bin of values that are not missing.
    fn first(self) -> Option<u32> {
        match [self.0[0] & !1, self.0[1]] {
            [0, 0] => None,
            [0, high] => Some(128 + high.trailing_zeros()),
            [low, _] => Some(low.trailing_zeros()),
        }
    }
}

impl Constraints {
    /// The leaves `[a, b]` where the weight of `a` must not be above that of `b`, since a row can get from
    /// one to the other along one input that has a direction.
    pub(crate) fn order(&self, tests: &[Test]) -> Vec<[usize; 2]> {
        if tests
            .iter()
            .all(|it| self.direction(it.input as usize) == 0)
        {
            return Vec::new();
        }
        let mut inputs = Vec::from_iter(tests.iter().map(|test| test.input));
        inputs.sort_unstable();
        inputs.dedup();
        let mut boxes = vec![vec![BinSet([u128::MAX; 2]); inputs.len()]];
        for &test in tests {
            let (from, at) = (
                usize::from(test.from),
                inputs.partition_point(|&it| it < test.input),
            );
            let mut new = boxes[from].clone();
            boxes[from][at] = new[at].without(BinSet::passing(test));
            new[at] = new[at].without(boxes[from][at]);
            boxes.push(new);
        }
        let ordered = |[a, b]: [usize; 2]| {
            let mut apart = (0..inputs.len()).filter(|&at| !boxes[a][at].meets(boxes[b][at]));
            let at = apart.next().filter(|_| apart.next().is_none())?;
            let is_below = boxes[a][at].first()? < boxes[b][at].first()?;
            let direction = self.direction(inputs[at] as usize);
            (direction != 0).then_some(if is_below == (direction > 0) {
                [a, b]
            } else {
                [b, a]
            })
        };
        let pairs = (0..boxes.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        pairs.filter_map(ordered).collect()
    }
}

/// Moves `values` to the nearest that keep the `order`, in least squares under `weights` (Hildreth's method).
pub(crate) fn make_isotonic(values: &mut [f64], weights: &[f64], order: &[[usize; 2]]) {
    let mut forces = vec![0.0; order.len()];
    for _ in 0..SWEEPS {
        for (&[a, b], force) in order.iter().zip(&mut forces) {
            let more =
                ((values[a] - values[b]) / (weights[a].recip() + weights[b].recip())).max(-*force);
            *force += more;
            values[a] -= more / weights[a];
            values[b] += more / weights[b];
        }
    }
    // The least values above these that keep the order, and the greatest below. Their mean keeps it too.
    let (mut above, mut below) = (values.to_vec(), values.to_vec());
    while order
        .iter()
        .any(|&[a, b]| above[a] > above[b] || below[a] > below[b])
    {
        for &[a, b] in order {
            (above[b], below[a]) = (above[b].max(above[a]), below[a].min(below[b]));
        }
    }
    for (value, (above, below)) in values.iter_mut().zip(above.iter().zip(below)) {
        *value = (above + below) / 2.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_out_of_order_are_pooled_at_their_weighted_mean() {
        let mut values = [0.0, 4.0, 1.0, 5.0];
        make_isotonic(
            &mut values,
            &[1.0, 1.0, 2.0, 1.0],
            &[[0, 1], [1, 2], [2, 3]],
        );
        assert_eq!(values, [0.0, 2.0, 2.0, 5.0]);
    }
}
