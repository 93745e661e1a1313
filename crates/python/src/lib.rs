//! The native half of the Python package. It moves arrays, threads and errors across; the
//! estimators are in `python/ferrelm`, and the maths is in the other crates.
#![cfg(feature = "extension")]

mod arrays;
mod encoder;
mod error;
mod frame;
mod further;
mod insight;
mod model;
mod options;
mod plan;
mod predict;
mod rows;
mod svd;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrays::is_finite,
        encoder::Encoder,
        frame::Frame,
        further::{deal, grow_rules, learn_row, resume, with_rules},
        insight::{drift, evaluate, explain, report, to_onnx},
        model::{Model, load},
        plan::{Plan, Sums, sample_positions},
        svd::{SvdModel, SvdState},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
