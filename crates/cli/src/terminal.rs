//! Text for people: results on standard output, notes on standard error.

use std::{
    borrow::Cow,
    io::{self, Write},
};

pub(crate) use ferrelm::front::{counted, short};

use crate::progress;

/// Writes `kind: message` to standard error. If that is closed there is no one left to tell.
pub(crate) fn tell(kind: &str, message: &str) {
    progress::clear();
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

pub(crate) fn notes(notes: impl IntoIterator<Item = impl ToString>) {
    notes
        .into_iter()
        .filter(|_| !progress::is_quiet())
        .for_each(|note| tell("note", &note.to_string()));
}

/// A user's text with its control characters escaped, so that it cannot drive the terminal.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if c.is_control() {
                c.escape_debug().collect()
            } else {
                String::from(c)
            }
        })
        .collect::<String>()
        .into()
}

/// Lines with every other control character escaped, in a way that leaves JSON valid.
pub(crate) fn printable_lines(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() && c != '\n' {
            true => shown += &format!("\\u{:04x}", u32::from(c)),
            false => shown.push(c),
        }
    }
    shown
}

/// Rows as aligned columns. `align` has `<` or `>` for each column.
pub(crate) fn columns(
    align: &str,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
) -> String {
    let rows: Vec<Vec<String>> = rows
        .into_iter()
        .map(|row| {
            row.into_iter()
                .map(|cell| printable(cell.as_ref()).into())
                .collect()
        })
        .collect();
    let width = |col: usize| {
        rows.iter()
            .filter_map(|row| row.get(col))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(48)
    };
    let layout: Vec<_> = align
        .chars()
        .enumerate()
        .map(|(col, side)| (side, width(col)))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&layout).map(|(cell, &(side, width))| {
            if side == '>' {
                format!("{cell:>width$}")
            } else {
                format!("{cell:<width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
