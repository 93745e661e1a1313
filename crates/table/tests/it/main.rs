//! Tests of reading, profiling and encoding, through the public API.

#[cfg(all(feature = "npy", feature = "parquet"))]
mod binary;
mod columns;
mod delimited;
mod encoding;
mod fuzz;
mod published;
mod records;
mod sparse;
mod support;
