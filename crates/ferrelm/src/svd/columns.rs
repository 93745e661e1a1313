//! The columns of one side: choosing them, and finding them again.

use ferrelm_table::advice::Setting;
use ferrelm_table::advice::quoted;
use ferrelm_table::{Header, Layout, ReadOptions, Reader, advice};
use serde::{Deserialize, Serialize};

use super::{Note, Pairing, unsuitable};
use crate::{Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Columns {
    pub(super) names: Vec<String>,
    /// The table that they came from, if it was a file.
    origin: Option<Origin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Origin {
    layout: Layout,
    names: Vec<String>,
}

impl Columns {
    pub(super) fn named(names: Vec<String>) -> Self {
        Self {
            names,
            origin: None,
        }
    }

    pub(super) fn of(reader: &Reader, cols: &[usize]) -> Self {
        let all = reader.header().names();
        Self {
            names: cols.iter().map(|&col| all[col].clone()).collect(),
            origin: Some(Origin {
                layout: reader.layout().clone(),
                names: all.to_vec(),
            }),
        }
    }

    pub(super) fn read_options(&self, given: &ReadOptions) -> ReadOptions {
        self.origin.iter().fold(given.clone(), |options, origin| {
            options.like_columns(&origin.layout, &origin.names)
        })
    }

    /// Finds them by name or, where names are lacking, by position in a table of a known width.
    pub(super) fn find(&self, header: &Header) -> Result<Vec<usize>> {
        let was_named = self
            .origin
            .as_ref()
            .is_none_or(|origin| origin.layout.has_header());
        if header.has_names() && was_named {
            // `find` would take a name such as "3" for a position.
            let same = |a: &str, b: &str| a.parse::<usize>().is_err() || a == b;
            let find = |name: &String| match header.find(name)? {
                col if same(name, &header.names()[col]) => Ok(col),
                _ => Err(unsuitable(
                    format!(
                        "{}: there is no column {name}",
                        header.source(),
                        name = quoted(name)
                    ),
                    "give a table with the model's columns",
                )),
            };
            return self.names.iter().map(find).collect();
        }
        match &self.origin {
            _ if header.n_cols() == self.names.len() => Ok((0..self.names.len()).collect()),
            Some(origin) if header.n_cols() == origin.names.len() => {
                let places: std::collections::HashMap<_, _> =
                    origin.names.iter().zip(0..).collect();
                Ok(self
                    .names
                    .iter()
                    .filter_map(|name| places.get(name).copied())
                    .collect())
            }
            _ => Err(unsuitable(
                format!(
                    "{}: it has {} columns, but the model's side has {}",
                    header.source(),
                    header.n_cols(),
                    self.names.len()
                ),
                "without names, give the same columns in the same order",
            )),
        }
    }
}

/// The columns of x and of y. With one table, both headers are the same.
pub(super) fn choose(
    headers: [&Header; 2],
    one_table: bool,
    pairing: &Pairing,
    notes: &mut Vec<Note>,
) -> Result<[Vec<usize>; 2]> {
    if one_table && pairing.columns.iter().all(Option::is_none) {
        return Err(Error::Options(format!(
            "with one table, give the columns of each side with {} and {}",
            Setting::X.flag(),
            Setting::Y.flag()
        )));
    }
    let mut usable = headers.map(|header| vec![true; header.n_cols()]);
    for entry in pairing
        .ignore
        .iter()
        .chain(&pairing.key)
        .chain(&pairing.label)
    {
        // One list may name columns of both tables.
        let whole = headers.iter().any(|header| header.find(entry).is_ok());
        for name in entry.split(|c| c == ',' && !whole) {
            let found = headers.map(|header| header.find_all(&[name]));
            if let [Err(error), Err(_)] = found {
                return Err(error.into());
            }
            usable.iter_mut().zip(found).for_each(|(usable, cols)| {
                cols.into_iter()
                    .flatten()
                    .for_each(|col| usable[col] = false)
            });
        }
    }
    let given = |side: usize| {
        pairing.columns[side]
            .as_ref()
            .map(|names| headers[side].find_all(names))
            .transpose()
    };
    let given = [given(0)?, given(1)?];
    let mut chosen = [Vec::new(), Vec::new()];
    for (side, header) in headers.into_iter().enumerate() {
        let usable = &mut usable[side];
        if given[side].is_none() {
            given[1 - side]
                .iter()
                .flatten()
                .filter(|_| one_table)
                .for_each(|&col| usable[col] = false);
            // pandas and R write their row index as a first column with no name.
            if usable[0]
                && header.has_names()
                && header.names()[0] == "column_1"
                && header.names()[1..]
                    .iter()
                    .all(|name| !name.starts_with("column_"))
                && header.n_cols() > 1
            {
                usable[0] = false;
                notes.push(Note::RowIndex {
                    source: header.source().into(),
                });
            }
        }
        chosen[side] = given[side]
            .clone()
            .unwrap_or_else(|| (0..header.n_cols()).collect());
        chosen[side].retain(|&col| std::mem::take(&mut usable[col]));
        if chosen[side].is_empty() {
            return Err(unsuitable(
                format!(
                    "{}: no column is left for {}",
                    header.source(),
                    ["x", "y"][side]
                ),
                advice![
                    "check {}, {}, {} and {}",
                    Setting::X,
                    Setting::Y,
                    Setting::Key,
                    Setting::Ignore
                ],
            ));
        }
    }
    Ok(chosen)
}

/// The column of x's table that names its rows: the one that was given, or else an unused one that looks the part.
pub(super) fn label(
    header: &Header,
    used: &[&[usize]],
    given: Option<&String>,
    ignored: &[String],
) -> Result<Option<usize>> {
    if let Some(name) = given {
        return Ok(Some(header.find(name)?));
    }
    let mut is_free = vec![true; header.n_cols()];
    used.iter()
        .copied()
        .flatten()
        .for_each(|&col| is_free[col] = false);
    let is_time = |col: &usize| {
        let name = header.names()[*col].to_lowercase();
        ["time", "date", "stamp"]
            .iter()
            .any(|word| name.contains(word))
    };
    let free = |col: &usize| is_free[*col];
    let ignored = ignored
        .iter()
        .flat_map(|entry| header.find_all(&[entry]))
        .flatten();
    let timed = (0..header.n_cols()).filter(free).filter(is_time);
    Ok(timed.chain([0]).chain(ignored).find(free))
}
