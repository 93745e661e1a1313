//! Tests of the public API, against direct sums and finite differences.

mod analysis;
mod bad_input;
mod exact;
mod reference;
mod rules;
mod significance;
#[cfg(feature = "serde")]
mod stored;
mod support;
mod theory;
mod tracker;
