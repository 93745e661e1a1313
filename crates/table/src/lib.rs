//! Reads tables as people have them, and encodes them as numbers.
//!
//! A [`Reader`] streams delimited text, ARFF, LIBSVM, `.npy`, Parquet or a workbook as [`Frame`]s, and a [`Table`]
//! does so as often as needed. A [`Profile`] decides what each column is, and its [`Encoder`] turns
//! rows into inputs and outputs. Nothing here scales a number.
//!
//! ```
//! use ferrelm_table::{Cell, ColumnOptions, Input, Profile, ReadOptions, Table};
//!
//! let text = "size;colour;sold\n".to_owned() + &"1,5;red;yes\n?;blue;no\n2,5;red;no\n".repeat(3);
//! let mut table = Table::open(&Input::bytes("hats.csv", text), &ReadOptions::new())?;
//! let encoder = Profile::new(&mut table, &ColumnOptions::new())?.encoder()?;
//! assert_eq!(encoder.labels(), ["no", "yes"]);
//! assert_eq!(encoder.input_names(), ["size", "size (missing)", "colour=blue", "colour=red"]);
//!
//! let row = [("colour", Cell::Text("red")), ("size", Cell::Missing)];
//! assert_eq!(encoder.encode_row(row)?, [2.0, 1.0, 0.0, 1.0]);
//! # Ok::<(), ferrelm_table::Error>(())
//! ```
//!
//! The features `excel`, `npy` and `parquet` add those formats.

mod asides;
mod cell;
mod date;
mod encode;
mod error;
#[cfg(feature = "parquet")]
mod folder;
mod frame;
mod frame_builder;
mod header;
mod input;
mod kind;
pub mod limits;
mod names;
mod note;
mod number;
mod options;
mod profile;
mod read;
mod table;
mod text;
mod unit;
mod words;
mod write;

pub use cell::Cell;
pub use date::{Numbered, days_since_1970};
pub use encode::{Binding, Column, Encoder, Role, Survey};
pub use encode::{Rule, TableRecords, roles::group_hash};
pub use error::{Error, Place, Result};
pub use frame::Frame;
pub use frame_builder::FrameBuilder;
pub use header::Header;
pub use input::Input;
pub use kind::Kind;
pub use note::{Note, Respelling};
pub use options::{DateOrder, Decimal, Format, Layout, ReadOptions};
pub use profile::{ColumnOptions, Profile};
pub use read::Reader;
pub use records::{self, Task, advice};
pub use table::Table;
pub use write::CsvWriter;
