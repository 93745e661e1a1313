//! Tests of reading, profiling and encoding, through the public API.

mod asides;
#[cfg(all(feature = "npy", feature = "parquet"))]
mod binary;
mod bytes;
mod cells;
mod columns;
mod delimited;
mod encoding;
mod fuzz;
mod meaning;
#[cfg(feature = "parquet")]
mod parquet;
mod published;
mod records;
mod rows;
mod sparse;
mod support;
mod wide;
#[cfg(feature = "excel")]
mod workbook;
