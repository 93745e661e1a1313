//! A fitted model taken apart into trees and smooth neurons, to explain it or to translate it.
//!
//! It serves the crates of this workspace, and is not part of the promised interface.

mod shapley;
mod smooth;
mod trees;

pub use shapley::Credits;
pub use smooth::{Shape, Smooth, State};
pub use trees::{Branch, Node, Trees};
