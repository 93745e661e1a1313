//! What commands print and draw.

mod classes;
pub(crate) mod diagnosis;
pub(crate) mod model;
pub(crate) mod plots;
pub(crate) mod scores;
pub(crate) mod table;
