#![doc = include_str!("../README.md")]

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
pub use read::{Reader, Request, Requests};
pub use records::{self, Task, advice};
pub use table::Table;
pub use write::CsvWriter;
