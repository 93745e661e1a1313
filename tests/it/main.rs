//! Tests that span the workspace. Those that run the binary are in `crates/cli/tests`.

mod answers;
mod automatic;
mod cases;
mod findings;
mod intervals;
mod joined;
mod layers;
mod leaks;
mod model_file;
mod plain_slices;
mod public_api;
mod real_tables;
mod scoring;
mod splits;
mod support;
