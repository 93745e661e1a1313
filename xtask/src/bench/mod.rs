mod svd_memory;

use experiments::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// Peak memory of the cross-covariance SVD on long and on wide streams (Linux only)
    SvdMemory(svd_memory::Options),
}

impl Benchmark {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::SvdMemory(options) => svd_memory::run(options),
        }
    }
}
