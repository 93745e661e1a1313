//! Tests that span the workspace. Those that run the binary are in `crates/cli/tests`.

mod alone;
mod answers;
mod automatic;
mod cases;
mod constraints;
mod cycles;
mod drift;
mod ecosystem;
mod ensemble;
mod findings;
mod intervals;
mod joined;
mod layers;
mod leaks;
mod model_file;
mod one_plan;
mod plain_slices;
mod real_tables;
mod scoring;
mod shapley;
mod simple;
mod splits;
mod support;
