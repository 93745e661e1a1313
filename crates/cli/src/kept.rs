//! The columns that `--keep` copies before the predictions.

use std::collections::HashSet;
use std::io::{Result, Write};

use ferrelm::table::{self, CsvWriter, Frame, Header};

pub(crate) struct Kept(Vec<usize>);

impl Kept {
    pub(crate) fn find(header: &Header, names: &[String]) -> table::Result<Self> {
        header.find_all(names).map(Self)
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied()
    }

    /// Their names, and then the `outputs`. One that an output has too becomes `NAME_actual`.
    pub(crate) fn write_header(
        &self,
        csv: &mut CsvWriter<impl Write>,
        header: &Header,
        outputs: &[String],
    ) -> Result<()> {
        let taken = HashSet::<&String>::from_iter(outputs);
        for name in self.columns().map(|col| &header.names()[col]) {
            let suffix = if taken.contains(name) { "_actual" } else { "" };
            csv.text(&format!("{name}{suffix}"))?;
        }
        outputs.iter().try_for_each(|name| csv.text(name))?;
        csv.end_row()
    }

    pub(crate) fn write(
        &self,
        csv: &mut CsvWriter<impl Write>,
        frame: &Frame,
        row: usize,
    ) -> Result<()> {
        self.columns()
            .try_for_each(|col| csv.text(&frame.text(row, col)))
    }
}
