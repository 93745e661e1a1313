#![doc = include_str!("../README.md")]

mod axis;
mod canvas;
mod categories;
mod chart;
mod data;
mod direction;
mod figure;
mod legend;
mod panel;

pub use direction::isolated;
pub use figure::Figure;
pub use panel::{Panel, Series};
