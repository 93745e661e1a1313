//! Sizes past which a table is refused, before anything large is allocated.

/// Columns in a table.
pub const COLUMNS: usize = 1_000_000;

/// Inputs after categories and dates are expanded.
pub const INPUTS: usize = 2_000_000;

/// Classes in a target.
pub const CLASSES: usize = 10_000;

/// Bytes in one line, or in one quoted record.
pub const LINE_BYTES: usize = 64 << 20;

/// Different texts counted in one column; later ones are only counted as a whole.
pub(crate) const MAX_LEVELS: usize = 50_000;
