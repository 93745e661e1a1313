//! A fitted model taken apart into trees and smooth neurons, to explain it or to translate it.

mod smooth;

pub use forest::{Branch, Credits, Node, Trees};
pub use smooth::{Shape, Smooth, State};
