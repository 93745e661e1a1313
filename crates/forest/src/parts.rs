//! A forest as trees that test the inputs, and not their bins.

use crate::Forest;
use crate::tree::Test;
use crate::{Branch, Node, Trees};

impl Forest {
    /// Its trees, and the constant that is added to each score.
    pub fn parts(&self) -> (Trees, Vec<f64>) {
        let mut trees = Trees::new(self.n_scores());
        for tree in &self.trees {
            // Going backwards, each test takes the place of the leaf that it split.
            let leaves = tree.weights.chunks_exact(self.n_scores());
            let mut nodes: Vec<Node> = leaves
                .map(|weights| trees.add_leaf(weights.iter().map(|&w| tree.unit * f32::from(w))))
                .collect();
            for (k, &test) in tree.tests.iter().enumerate().rev() {
                let from = usize::from(test.from);
                nodes[from] = trees.add_branch(self.branch(test, [nodes[from], nodes[k + 1]]));
            }
            trees.roots.push(nodes[0]);
        }
        (
            trees,
            (self.intercepts.iter().zip(&self.origin))
                .map(|(&score, origin)| origin + f64::from(score))
                .collect(),
        )
    }

    fn branch(&self, test: Test, next: [Node; 2]) -> Branch {
        let edges = &self.bins.edges[test.input as usize];
        let top_of = |bin: u8| match usize::from(bin).checked_sub(1) {
            Some(at) => edges.get(at).copied().unwrap_or(f64::INFINITY),
            None => f64::NEG_INFINITY,
        };
        Branch {
            input: test.input,
            low: top_of(test.low.saturating_sub(1)),
            high: top_of(test.high),
            missing: test.low == 0,
            next,
        }
    }
}
