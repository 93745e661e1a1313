//! Tests that span the workspace. Those that run the binary are in `crates/cli/tests`.

mod automatic;
mod cases;
mod findings;
mod joined;
mod layers;
mod model_file;
mod plain_slices;
mod public_api;
mod scoring;
mod splits;
mod support;
