//! What a forest's scores must obey: an order along some inputs, and few inputs to a tree.

/// Rules for every tree that is grown on some [rows](crate::Binned::with_constraints).
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// For each input: 1 if no score may fall as it rises, -1 if none may rise, and 0 if it is free. It may be empty.
    pub directions: Vec<i8>,
    /// Unless it is empty, the term of each input. A tree then tests the inputs of one term, or of one of the `pairs`.
    pub terms: Vec<usize>,
    /// Terms that may share a tree.
    pub pairs: Vec<[usize; 2]>,
}

impl Constraints {
    pub(crate) fn direction(&self, input: usize) -> i8 {
        self.directions.get(input).copied().unwrap_or(0)
    }
}
