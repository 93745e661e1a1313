//! Tests of reading, profiling and encoding, through the public API.

mod published;
