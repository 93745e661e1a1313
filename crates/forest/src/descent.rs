//! The leaves that one row reaches in all trees.
//!
//! The row goes down one level of every tree in turn. Its steps then do not wait for each other, and take no branch.

use crate::tree::{Test, Tree};

#[derive(Clone, Copy, Debug)]
struct Node {
    input: u32,
    /// For a leaf, `low` is its number.
    low: u8,
    high: u8,
    /// The distance to the node for a row that stays. That for one that moves comes next. A leaf has 0.
    skip: u16,
}

/// The nodes of all trees, and the position of each one's root.
#[derive(Clone, Debug)]
pub(crate) struct Descent {
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

/// Room for one row: where it is in each tree, and the trees in which that may not be a leaf.
#[derive(Default)]
pub(crate) struct Places(Vec<usize>, Vec<usize>);

impl Descent {
    pub(crate) fn new(trees: &[Tree]) -> Self {
        let leaf = |low| Node {
            input: 0,
            low,
            high: low,
            skip: 0,
        };
        let (mut nodes, mut roots) = (Vec::new(), Vec::new());
        for tree in trees {
            let mut places = [nodes.len(); 256];
            roots.push(nodes.len());
            nodes.push(leaf(0));
            for (
                &Test {
                    input,
                    from,
                    low,
                    high,
                },
                new,
            ) in tree.tests.iter().zip(1..=u8::MAX)
            {
                let (at, end) = (places[usize::from(from)], nodes.len());
                nodes[at] = Node {
                    input,
                    low,
                    high,
                    skip: (end - at) as u16,
                };
                (places[usize::from(from)], places[usize::from(new)]) = (end, end + 1);
                nodes.extend([leaf(from), leaf(new)]);
            }
        }
        Self { nodes, roots }
    }

    /// The leaf of each tree, for a row with these `bins`.
    pub(crate) fn leaves(
        &self,
        bins: &[u8],
        Places(places, open): &mut Places,
    ) -> impl Iterator<Item = u8> {
        places.clone_from(&self.roots);
        open.extend(0..places.len());
        while !open.is_empty() {
            let mut n_open = 0;
            for k in 0..open.len() {
                let tree = open[k];
                let Node {
                    input,
                    low,
                    high,
                    skip,
                } = self.nodes[places[tree]];
                let moves = Test {
                    input,
                    from: 0,
                    low,
                    high,
                }
                .passes(bins[input as usize]);
                places[tree] += usize::from(skip) + usize::from(moves & (skip > 0));
                open[n_open] = tree;
                n_open += usize::from(skip > 0);
            }
            open.truncate(n_open);
        }
        places.iter().map(|&at| self.nodes[at].low)
    }
}
