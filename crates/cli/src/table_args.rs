//! The options that say how a table is read, and what its columns are for.

use std::str::FromStr;

use clap::{
    Args,
    builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser},
};
use ferrelm::table::{ColumnOptions, DateOrder, Decimal, Format, ReadOptions, Task};

/// Applies each option that was given to a builder, by the setter of the same name or the one after `as`.
macro_rules! given {
    ($builder:expr, $args:expr, $($option:ident $(as $setter:ident)?),+ $(,)?) => {{
        let mut builder = $builder;
        $(if let Some(value) = Clone::clone(&$args.$option) {
            builder = given!(@set builder, value, $option $(, $setter)?);
        })+
        builder
    }};
    (@set $builder:ident, $value:ident, $option:ident, $setter:ident) => { $builder.$setter($value) };
    (@set $builder:ident, $value:ident, $option:ident) => { $builder.$option($value) };
}
pub(crate) use given;

/// Parses a `T` from one of `names`, which `--help` and the completions then know.
pub(crate) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "File options (what is not given is found from the content)")]
pub(crate) struct ReadArgs {
    /// csv (any delimited text), jsonl, arff, libsvm, npy, parquet or excel; any may be gzipped
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// A character, or comma, semicolon, tab, pipe or space (any run of spaces and tabs)
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<char>,
    /// The decimal mark: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = one_of::<DateOrder>(&["dmy", "mdy", "ymd"]))]
    date_order: Option<DateOrder>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// The text encoding, such as windows-1252 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The texts or numbers that mean a missing value, in place of NA, ?, NULL and the like
    #[arg(
        long,
        value_name = "TEXT,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    na: Option<Vec<String>>,
    /// Lines to pass over at the top
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// The sheet of a workbook, by name or position from 1 [default: the first that holds a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl ReadArgs {
    pub(crate) fn options(&self) -> ReadOptions {
        given!(
            ReadOptions::new(),
            self,
            format,
            delimiter,
            decimal,
            date_order,
            header,
            encoding,
            na as missing_markers,
            skip as skip_lines,
            sheet
        )
    }
}

const DELIMITERS: [(&str, char); 5] = [
    ("comma", ','),
    ("semicolon", ';'),
    ("tab", '\t'),
    ("pipe", '|'),
    ("space", ' '),
];

fn delimiter(text: &str) -> Result<char, &'static str> {
    let named = DELIMITERS
        .iter()
        .find(|(name, _)| *name == text)
        .map(|(_, delimiter)| *delimiter);
    named
        .or((text == "\\t").then_some('\t'))
        .or(text.parse().ok())
        .ok_or("give one character, or comma, semicolon, tab, pipe or space")
}

pub(crate) fn delimiter_name(delimiter: char) -> String {
    DELIMITERS
        .iter()
        .find(|(_, known)| *known == delimiter)
        .map_or(delimiter.into(), |(name, _)| (*name).into())
}

#[derive(Debug, Default, Args)]
#[command(
    next_help_heading = "Column options (COL is a name, a position from 1, or a range such as 3-7)"
)]
pub(crate) struct ColumnArgs {
    /// What to predict; several columns for regression [default: the last column]
    #[arg(long, short, value_name = "COL,...")]
    pub(crate) target: Option<Vec<String>>,
    /// Whether the target is classes or numbers
    #[arg(long, value_parser = tasks())]
    task: Option<Task>,
    /// Columns to leave out
    #[arg(long, value_name = "COL,...")]
    ignore: Option<Vec<String>>,
    /// Columns to take as categories, whatever they hold
    #[arg(long, value_name = "COL,...")]
    categorical: Option<Vec<String>>,
    /// Columns to keep as numbers, even if they look like an index or are constant
    #[arg(long, value_name = "COL,...")]
    numeric: Option<Vec<String>>,
    /// Columns to read as free text, whose words are the inputs
    #[arg(long, value_name = "COL,...")]
    text: Option<Vec<String>>,
    /// The column with each row's group, such as a person; no split parts a group
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// The column with each row's date or time; every split scores rows later than it trains on
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// The column, such as years insured, that the predicted rate is multiplied by
    #[arg(long, value_name = "COL")]
    exposure: Option<String>,
    /// The column that is added to the mean, the log rate or the log odds
    #[arg(long, value_name = "COL")]
    offset: Option<String>,
    /// Columns along which the prediction, or the positive class's probability, never falls
    #[arg(long, value_name = "COL,...")]
    increasing: Option<Vec<String>>,
    /// Columns along which it never rises
    #[arg(long, value_name = "COL,...")]
    decreasing: Option<Vec<String>>,
    /// Codes among numbers, such as -7 for "no record"; each is a level of its own
    #[arg(
        long,
        value_name = "VALUE,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    special: Option<Vec<f64>>,
    /// The column with each row's weight
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// The most levels of a category to keep apart; rarer ones are pooled [default: 50000, or 100 where each level needs an input]
    #[arg(long, value_name = "N")]
    max_levels: Option<usize>,
}

fn tasks() -> impl TypedValueParser<Value = Task> {
    let names = [
        PossibleValue::new("classify").alias("classification"),
        PossibleValue::new("regress").alias("regression"),
    ];
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

impl ColumnArgs {
    pub(crate) fn options(&self) -> ColumnOptions {
        given!(
            ColumnOptions::new(),
            self,
            target as targets,
            task,
            ignore,
            categorical,
            numeric,
            text,
            group,
            time,
            exposure,
            offset,
            increasing,
            decreasing,
            special,
            weight,
            max_levels
        )
    }
}
