//! One file, read a row group at a time.

use std::fs::File;

use parquet::{
    column::reader::ColumnReader,
    file::reader::{FileReader, SerializedFileReader},
};

use super::{
    guarded,
    meaning::{self, Column, Meaning},
    order,
    values::Filler,
};
use crate::options::Typing;
use crate::{Frame, Place, Result, error::quoted, header::Declared, number::Syntax};

pub(super) struct Part {
    file: SerializedFileReader<File>,
    place: Place,
    pub(super) columns: Vec<Column>,
    /// A column that cannot be read matters only if it is needed.
    readers: Vec<Result<ColumnReader>>,
    next_group: usize,
    left_in_group: usize,
}

impl Part {
    pub(super) fn open(file: File, place: Place, typing: Typing) -> Result<Self> {
        let (file, columns) = guarded(&place, || {
            let file = SerializedFileReader::new(file)?;
            let mut columns = meaning::columns(file.metadata().file_metadata(), typing);
            for column in &mut columns {
                if let Some(levels) = column.order.as_mut().filter(|it| it.is_empty()) {
                    // A column that cannot be read matters only if it is needed, and is refused then.
                    *levels = order::of_dictionary(&file, column.leaf).unwrap_or_default();
                }
            }
            Ok((file, columns))
        })?;
        Ok(Self {
            file,
            place,
            columns,
            readers: Vec::new(),
            next_group: 0,
            left_in_group: 0,
        })
    }

    pub(super) fn n_rows(&self) -> Option<u64> {
        self.file
            .metadata()
            .file_metadata()
            .num_rows()
            .try_into()
            .ok()
    }

    /// Puts the columns in the order of those of `first`, which must be the same ones.
    pub(super) fn arrange_like(&mut self, first: &Self) -> Result<()> {
        let differs = |how: &str, column: &Column| {
            let cause = format!("{how} {}, unlike {}", quoted(&column.name), first.place);
            Err(self.place.invalid(
                cause,
                "write every file of the folder with the same columns",
            ))
        };
        for (col, wanted) in first.columns.iter().enumerate() {
            let Some(offset) = self.columns[col..]
                .iter()
                .position(|column| column.name == wanted.name)
            else {
                return differs("it has no column", wanted);
            };
            self.columns.swap(col, col + offset);
            if self.columns[col].meaning == Meaning::Null {
                self.columns[col].declared = wanted.declared;
            }
            if (self.columns[col].declared == Declared::Durations)
                != (wanted.declared == Declared::Durations)
            {
                return differs("it has another type in the column", wanted);
            }
        }
        self.columns
            .get(first.columns.len())
            .map_or(Ok(()), |extra| differs("it has a column", extra))
    }

    /// The rows left in this row group, or else in the next that has any.
    pub(super) fn rows_at_hand(&mut self) -> Result<usize> {
        while self.left_in_group == 0 && self.next_group < self.file.num_row_groups() {
            let group = guarded(&self.place, || self.file.get_row_group(self.next_group))?;
            self.left_in_group = guarded(&self.place, || {
                Ok(group.metadata().num_rows().try_into()?)
            })?;
            let reader = |column: &Column| {
                let place = self.place.in_column(&column.name);
                match column.meaning {
                    Meaning::List => Err(place.invalid(
                        "it holds lists",
                        crate::advice!["spread each list over columns of its own"; "pass {}", crate::advice::Setting::Ignore.to(&column.name)],
                    )),
                    _ => guarded(&place, || group.get_column_reader(column.leaf)),
                }
            };
            self.readers = self.columns.iter().map(reader).collect();
            self.next_group += 1;
        }
        Ok(self.left_in_group)
    }

    /// Reads as many rows as `frame` has into its first columns.
    pub(super) fn fill(&mut self, frame: &mut Frame, syntax: &Syntax, verbatim: &[bool]) {
        let schema = self.file.metadata().file_metadata().schema_descr();
        for (col, (reader, column)) in self.readers.iter_mut().zip(&self.columns).enumerate() {
            if let Ok(open) = reader {
                let mut filler = Filler {
                    frame,
                    syntax,
                    col,
                    meaning: column.meaning,
                    present: schema.column(column.leaf).max_def_level(),
                    verbatim: verbatim[col] || column.declared == Declared::Category,
                };
                if let Err(fault) =
                    guarded(&self.place.in_column(&column.name), || filler.read(open))
                {
                    *reader = Err(fault);
                }
            }
            if let Err(fault) = reader {
                frame.faults.push((col, fault.clone()));
            }
        }
        self.left_in_group -= frame.n_rows();
    }
}
