//! The columns that `--keep` copies before the predictions.

use std::collections::HashSet;
use std::io::{Result, Write};

use ferrelm::table::{self, CsvWriter, Frame, Header};

/// The `kept` names, and then the `outputs`. One that an output has too becomes `NAME_actual`.
pub(crate) fn beside(kept: &[String], outputs: &[String]) -> Vec<String> {
    let taken = HashSet::<&String>::from_iter(outputs);
    let apart = |name: &String| match taken.contains(name) {
        true => format!("{name}_actual"),
        false => name.clone(),
    };
    Vec::from_iter(kept.iter().map(apart).chain(outputs.iter().cloned()))
}

pub(crate) struct Kept(Vec<usize>);

impl Kept {
    pub(crate) fn find(header: &Header, names: &[String]) -> table::Result<Self> {
        header.find_all(names).map(Self)
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied()
    }

    pub(crate) fn names(&self, header: &Header) -> Vec<String> {
        Vec::from_iter(self.columns().map(|col| header.names()[col].clone()))
    }

    pub(crate) fn write_header(
        &self,
        csv: &mut CsvWriter<impl Write>,
        header: &Header,
        outputs: &[String],
    ) -> Result<()> {
        (beside(&self.names(header), outputs).iter()).try_for_each(|name| csv.text(name))?;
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
