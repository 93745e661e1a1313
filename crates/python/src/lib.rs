//! The native half of the Python package. It moves arrays, threads and errors across; the
//! estimators are in `python/ferrelm`, and the maths is in the other crates.
#![cfg(feature = "extension")]

mod arrays;
mod encoder;
mod error;
mod model;
mod options;
mod plan;
mod svd;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        encoder::Encoder,
        model::{Model, load},
        plan::{Plan, Sums},
        svd::{SvdModel, SvdState},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
