/// What a model file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelKind {
    /// A model of a table, from `fit`.
    Table = 1,
    /// The modes that two streams share, from `svd`.
    Svd = 2,
}
