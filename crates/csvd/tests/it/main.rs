//! Tests of the public API, against direct sums and finite differences.

mod bad_input;
mod exact;
mod reference;
mod rules;
#[cfg(feature = "serde")]
mod stored;
mod support;
mod theory;
mod tracker;
