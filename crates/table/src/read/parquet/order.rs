//! The order of an ordered category, which Parquet has no place for.

use parquet::{
    basic::Type,
    column::page::Page,
    errors::Result,
    file::reader::{FileReader, SerializedFileReader},
};

/// The levels of a polars `Enum`, from the field's metadata: each is its length in bytes, `;` and its text.
pub(super) fn of_polars(mut listed: &str) -> Option<Vec<String>> {
    let mut levels = Vec::new();
    while !listed.is_empty() {
        let (length, rest) = listed.split_once(';')?;
        let (level, rest) = rest.split_at_checked(length.parse().ok()?)?;
        levels.push(level.to_owned());
        listed = rest;
    }
    Some(levels)
}

/// pyarrow and fastparquet write the levels of a column of text, in their order, as its dictionary page.
/// Others list them as they occur, so that the order is lost.
pub(super) fn of_dictionary(
    file: &SerializedFileReader<std::fs::File>,
    leaf: usize,
) -> Result<Vec<String>> {
    let about = file.metadata().file_metadata();
    let keeps_order = |name| about.created_by().is_some_and(|it| it.starts_with(name));
    let is_text = about.schema_descr().column(leaf).physical_type() == Type::BYTE_ARRAY;
    let mut levels = Vec::new();
    if (keeps_order("parquet-cpp") || keeps_order("fastparquet"))
        && is_text
        && file.num_row_groups() > 0
        && let mut pages = file.get_row_group(0)?.get_column_page_reader(leaf)?
        && let Some(Page::DictionaryPage {
            buf, num_values, ..
        }) = pages.get_next_page()?
    {
        let mut rest = &buf[..];
        while levels.len() < num_values as usize
            && let Some((length, text)) = rest.split_first_chunk()
            && let Some((level, after)) =
                text.split_at_checked(u32::from_le_bytes(*length) as usize)
        {
            levels.push(String::from_utf8_lossy(level).into_owned());
            rest = after;
        }
    }
    Ok(levels)
}
