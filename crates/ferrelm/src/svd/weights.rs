//! A table of `column,weight`.

use std::collections::HashMap;

use ferrelm_table::advice::quoted;
use ferrelm_table::{Header, Input, ReadOptions, Reader};

use super::{Note, unsuitable};
use crate::Result;

/// The weight of each of `cols`. The table may also list other columns of the `headers`.
pub(super) fn read(
    input: &Input,
    headers: [&Header; 2],
    cols: &[usize],
    notes: &mut Vec<Note>,
) -> Result<Vec<f64>> {
    const SHAPE: &str = "give a table with the header column,weight, and a row for each column";
    let mut reader = Reader::open(input, &ReadOptions::new())?;
    let (header, source) = (reader.header(), reader.header().source().to_owned());
    let (name_col, weight_col) = match (header.find("column"), header.find("weight")) {
        (Ok(name), Ok(weight)) => (name, weight),
        _ if header.n_cols() == 2 => (0, 1),
        _ => {
            return Err(unsuitable(
                format!("{source}: this is not a table of weights"),
                SHAPE,
            ));
        }
    };
    reader.keep_spelling(name_col);
    let mut given = HashMap::new();
    while let Some(frame) = reader.next_frame()? {
        let weights = frame.numbers(&[weight_col])?;
        for (row, &weight) in weights.as_slice().iter().enumerate() {
            let refuse = |col, cause: &str| {
                Err(unsuitable(
                    format!("{}: {cause}", frame.place(row, col)),
                    SHAPE,
                ))
            };
            let name = frame.text(row, name_col);
            if name.is_empty() && weight.is_nan() {
                continue;
            }
            let col = match headers[0].find(name.trim()) {
                Ok(col) => col,
                Err(_) if headers[1].find(name.trim()).is_ok() => continue,
                Err(_) => {
                    return refuse(
                        name_col,
                        &format!(
                            "{} has no column {name}",
                            headers[0].source(),
                            name = quoted(&name)
                        ),
                    );
                }
            };
            if weight.is_nan() || weight < 0.0 {
                return refuse(weight_col, "a weight must be a number that is not negative");
            } else if given.insert(col, weight).is_some() {
                return refuse(
                    name_col,
                    &format!(
                        "the column {name} has a weight already",
                        name = quoted(&name)
                    ),
                );
            }
        }
    }
    let unweighted = cols.iter().filter(|col| !given.contains_key(col));
    let names: Vec<String> = unweighted
        .map(|&col| headers[0].names()[col].clone())
        .collect();
    if names.len() == cols.len() {
        return Err(unsuitable(
            format!("{source}: it names none of this side's columns"),
            SHAPE,
        ));
    } else if !names.is_empty() {
        notes.push(Note::Unweighted { source, names });
    }
    Ok(cols
        .iter()
        .map(|col| given.get(col).copied().unwrap_or(1.0))
        .collect())
}
