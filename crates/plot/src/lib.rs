//! Figures for papers and reports: data in, SVG text out, and the same data as CSV.
//!
//! Nothing here fails. A point that is not finite, or not positive on a log axis, leaves a gap.
//! Series of the same name look the same in every panel, and share one legend below the figure.
//!
//! ```
//! use ferrelm_plot::{Figure, Panel, Series};
//!
//! let steps = Series::line("Picard", (1..20).map(|i| (f64::from(i), 0.5f64.powi(i))));
//! let figure = Figure::new("A fit")
//!     .panel(Panel::new("Convergence").axes("iteration", "step").log_y().series(steps).h_line(1e-4, "tolerance"))
//!     .panel(Panel::bars("Recall", [("cat", 0.9), ("dog", 0.7)]))
//!     .panel(Panel::heat_map("Confusion", ["cat", "dog"], ["cat", "dog"], [9.0, 1.0, 3.0, 7.0]).axes("predicted", "true"));
//! assert!(figure.to_svg().starts_with("<svg"));
//! assert!(figure.to_csv().contains("Recall,,dog,0.7,,"));
//! ```

mod axis;
mod canvas;
mod categories;
mod chart;
mod data;
mod figure;
mod legend;
mod panel;

pub use figure::Figure;
pub use panel::{Panel, Series};
