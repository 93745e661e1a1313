//! An ELM as its groups of smooth neurons, and its rules as trees.

use linalg_core::Matrix;

use super::{HiddenLayer, Neurons, Region, Rule};
use crate::parts::{Branch, Shape, Smooth, Trees};

impl HiddenLayer {
    /// The neurons under these output `weights`.
    pub(crate) fn parts(&self, weights: &Matrix) -> (Vec<Smooth>, Trees) {
        let (mut groups, mut trees, mut start) = (Vec::new(), Trees::new(weights.n_rows()), 0);
        for group in &self.groups {
            let width = group.neurons.len(self.n_inputs());
            let readout = Matrix::from_fn(weights.n_rows(), width, |j, k| {
                group.gain * weights[(j, start + k)]
            });
            start += width;
            let plain = |shape, weights: &Matrix, biases: &[f64], readout| Smooth {
                shape,
                metric: None,
                scale: 1.0,
                weights: weights.clone(),
                biases: biases.to_vec(),
                readout,
            };
            groups.push(match &*group.neurons {
                Neurons::Direct => {
                    let n = weights.n_rows();
                    plain(Shape::Linear, &readout, &vec![0.0; n], Matrix::identity(n))
                }
                Neurons::Projection(it) => {
                    let shape = Shape::Projection(it.activation);
                    plain(shape, &it.weights.exact, &it.biases, readout)
                }
                Neurons::Radial(it) => Smooth {
                    metric: it.metric.as_ref().map(|metric| metric.exact.clone()),
                    scale: it.scale,
                    ..plain(Shape::Radial, &it.weights.exact, &it.biases, readout)
                },
                Neurons::Rules(rules) => {
                    (0..width).for_each(|k| add_box(&mut trees, &rules.0, k, &readout));
                    continue;
                }
            });
        }
        (groups, trees)
    }
}

/// Adds the tree that has the weights of rule `k` in its box, and zeros outside.
fn add_box(trees: &mut Trees, rules: &[Rule], k: usize, readout: &Matrix) {
    let mut node = trees.add_leaf(readout.view().col(k).map(|weight| weight as f32));
    let mut region = Region::Inside(k as u32);
    while let Region::Inside(at) | Region::Beside(at) = region {
        let rule = rules[at as usize];
        let outside = trees.add_leaf(std::iter::repeat_n(0.0, readout.n_rows()));
        let is_above = rule.above == (region == Region::Inside(at));
        node = trees.add_branch(Branch {
            input: rule.input,
            low: rule.threshold,
            high: f64::INFINITY,
            missing: false,
            next: if is_above {
                [outside, node]
            } else {
                [node, outside]
            },
        });
        region = rule.within;
    }
    trees.roots.push(node);
}
