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

mod calendar;
mod cells;
mod columns;
mod dated_lag;
mod findings;
mod key_order;
mod keys;
mod model;
mod note;
mod pairing;
mod pairs;
mod recent;
mod row_names;
mod scorer;
mod tables;
mod weights;

use ferrelm_table::{
    advice,
    advice::{Advice, Setting},
};
pub use model::SvdModel;
pub use note::Note;
pub use pairing::{Missing, Pairing, Side};
pub use pairs::Pairs;
pub use row_names::refuse_row_names;
pub use scorer::Scorer;

use crate::Error;

fn unsuitable(cause: impl Into<String>, help: impl Into<Advice>) -> Error {
    Error::unsuitable(cause, help)
}

/// An error of [`csvd`], with its way out.
pub fn explain(error: csvd::Error) -> Error {
    use csvd::Error::*;
    let help = match error {
        Data(error) => return error.into(),
        Cancelled => return Error::Cancelled,
        Parameter { .. } | Conflict(_) => return Error::Options(error.to_string()),
        NeedsRows("predict") => {
            return unsuitable(
                "the model cannot predict y: it does not know how the scores of x vary",
                advice!["fit it again with {}", Setting::Patterns],
            );
        }
        NeedsRows(_) => advice!["fit again on all the rows together"],
        TooManyModes { .. } => advice!["give a smaller {}", Setting::Modes],
        TooLarge { .. } => advice!["pass {}", Setting::Method.to("track")],
        PartlyEmpty { .. } => advice!["fill it in"; "pass {}", Setting::Missing.to("drop")],
        RowsChanged => advice!["run it again once the files are whole"],
        NotConverged { .. } => {
            advice!["give a larger {}", Setting::WorkingRank; "pass {}", Setting::Method.to("exact")]
        }
        TooFewRows(_) => advice!["give more rows"; "ask for less"],
        NoRows => advice![
            "check that the tables have rows";
            "that {} and {} leave some pairs", Setting::Lag, Setting::Missing;
            "that {} finds some", Setting::Key
        ],
        _ => advice!["check the data and its units"],
    };
    unsuitable(error.to_string(), help)
}
