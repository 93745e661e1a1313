//! Rules of either kind, as binary trees on the inputs themselves.

/// A position among the branches or among the leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Node {
    Branch(u32),
    Leaf(u32),
}

/// A test that the values in `low < value <= high` pass.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Branch {
    pub input: u32,
    pub low: f64,
    pub high: f64,
    /// Whether NaN passes.
    pub missing: bool,
    /// Where a row goes that fails, and one that passes.
    pub next: [Node; 2],
}

impl Branch {
    #[inline(always)]
    pub(crate) fn passes(&self, row: &[f64]) -> bool {
        let value = row[self.input as usize];
        (self.low < value) & (value <= self.high) | self.missing & value.is_nan()
    }
}

/// The scores of a row are the sum of the weights of its leaf in each tree.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Trees {
    pub roots: Vec<Node>,
    pub branches: Vec<Branch>,
    /// The number of scores.
    pub width: usize,
    weights: Vec<f32>,
}

impl Trees {
    /// No trees, of `width` scores.
    pub fn new(width: usize) -> Self {
        Self {
            width,
            ..Self::default()
        }
    }

    /// Adds a leaf, with what it adds to each score.
    pub fn add_leaf(&mut self, weights: impl Iterator<Item = f32>) -> Node {
        self.weights.extend(weights);
        Node::Leaf(self.n_leaves() as u32 - 1)
    }

    /// Adds a test, whose two sides are there already.
    pub fn add_branch(&mut self, branch: Branch) -> Node {
        self.branches.push(branch);
        Node::Branch(self.branches.len() as u32 - 1)
    }

    /// The number of leaves in all trees.
    pub fn n_leaves(&self) -> usize {
        self.weights.len() / self.width.max(1)
    }

    /// What the tree from `node` down adds to each score of a row.
    pub fn of_row(&self, mut node: Node, row: &[f64]) -> &[f32] {
        loop {
            match node {
                Node::Leaf(leaf) => return self.weights(leaf),
                Node::Branch(at) => {
                    let branch = &self.branches[at as usize];
                    node = branch.next[usize::from(branch.passes(row))];
                }
            }
        }
    }

    /// The input of each test from `node` down.
    pub fn inputs(&self, node: Node) -> Vec<usize> {
        let Node::Branch(at) = node else {
            return Vec::new();
        };
        let Branch { input, next, .. } = self.branches[at as usize];
        [
            vec![input as usize],
            self.inputs(next[0]),
            self.inputs(next[1]),
        ]
        .concat()
    }

    /// What a leaf adds to each score.
    #[inline(always)]
    pub fn weights(&self, leaf: u32) -> &[f32] {
        &self.weights[leaf as usize * self.width..][..self.width]
    }
}
