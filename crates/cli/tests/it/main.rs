//! The `ferrelm` binary, run as users run it.

mod commands;
mod counts;
mod drift;
mod explain;
mod faults;
mod formats;
#[cfg(unix)]
mod outputs;
mod paper;
mod pinned;
mod report;
mod shards;
mod streams;
mod support;
mod svd;
mod svd_analysis;
mod svd_rows;
mod validation;
