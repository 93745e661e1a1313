//! Runs the Rust examples of the manual as doctests.
#![cfg(doctest)]

#[doc = include_str!("../docs/library.md")]
struct Library;

#[doc = include_str!("../docs/svd.md")]
struct Svd;

#[doc = include_str!("../docs/mca.md")]
struct Mca;
