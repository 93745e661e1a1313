//! Neural learning rules for the singular triplets of a matrix `A = E[x y']`.
//!
//! This is the bare form, for study: nothing is centred, and the caller chooses the start and the
//! step. [`Method::Running`](crate::Method::Running) and [`Method::PerSample`](crate::Method::PerSample)
//! put the same rules behind [`CrossSvd`](crate::CrossSvd).
//!
//! ```
//! use csvd::Matrix;
//! use csvd::rules::{Estimate, Learner, Rule};
//!
//! let a = Matrix::from_vec(vec![3.0, 0.0, 0.0, 1.0], 2, 2)?;
//! let start = Estimate::new(vec![0.6, 0.8], 2.0, vec![0.8, 0.6]);
//! let mut learner = Learner::new(Rule::Coupled, 0.05, vec![start])?;
//! for _ in 0..1000 {
//!     learner.update_on(&a)?;
//! }
//! assert!((learner.estimates()[0].value() - 3.0).abs() < 1e-3);
//! # Ok::<(), csvd::Error>(())
//! ```

mod criterion;
mod estimate;
mod learner;
mod rule;

pub use criterion::Criterion;
pub use estimate::Estimate;
pub use learner::Learner;
#[cfg(feature = "serde")]
pub(crate) use learner::LearnerState;
pub(crate) use learner::check_rate;
pub use rule::{LearningRule, Rule};
