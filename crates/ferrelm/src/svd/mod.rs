//! What two tables share: pairs their rows for [`csvd`], and saves the result with its columns' names.
//!
//! ```
//! use ferrelm::csvd::CrossSvd;
//! use ferrelm::svd::{Missing, Pairing, Pairs};
//! use ferrelm::table::{Input, ReadOptions};
//!
//! let x = Input::bytes("x.csv", "rain\n1\n2\nNA\n4\n");
//! let y = Input::bytes("y.csv", "flow\n2\n4\n6\n8\n");
//! let pairing = Pairing::new().missing(Missing::Drop);
//! let mut pairs = Pairs::open(&x, Some(&y), &ReadOptions::new(), &pairing)?;
//! let model = pairs.fit(CrossSvd::params())?;
//! assert!((model.triplets().values()[0] - 14.0 / 3.0).abs() < 1e-12);
//! assert_eq!(pairs.n_dropped(), 1);
//! # Ok::<(), ferrelm::Error>(())
//! ```

mod columns;
mod keys;
mod model;
mod pairing;
mod pairs;

pub use model::{Scorer, SvdModel};
pub use pairing::{Missing, Pairing, Side};
pub use pairs::Pairs;

use crate::Error;

fn unsuitable(cause: impl Into<String>, help: impl Into<crate::error::Help>) -> Error {
    Error::unsuitable(cause, help)
}

/// An error of [`csvd`], with the way out in terms of the command line's options.
fn explain(error: csvd::Error) -> Error {
    let help = match error {
        csvd::Error::Data(error) => return error.into(),
        csvd::Error::Parameter { .. } => return Error::Options(error.to_string()),
        csvd::Error::TooManyModes { .. } => "give a smaller -k",
        csvd::Error::TooLarge { .. } => "pass --method track",
        csvd::Error::NoRows => {
            "check that the tables have rows, and that --key, --lag and --missing leave some pairs"
        }
        _ => "check the data and its units",
    };
    unsuitable(error.to_string(), help)
}
