use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Gives an enum of plain variants its names, for options and messages.
macro_rules! named {
    ($type:ty, $what:literal, $($variant:ident = $name:literal $(| $alias:literal)*),+) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.to_lowercase().as_str() {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(Error::Options(format!("{} must be one of: {}", $what, [$($name),+].join(", ")))),
                }
            }
        }
    };
}

/// A file format. Any of them may be compressed with gzip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Text with any delimiter.
    Csv,
    /// Weka's ARFF, dense or sparse.
    Arff,
    /// LIBSVM's `label index:value ...`.
    Libsvm,
    /// JSON Lines of flat objects.
    Jsonl,
    /// A NumPy array. Needs the feature `npy`.
    Npy,
    /// Apache Parquet. Needs the feature `parquet`.
    Parquet,
    /// A workbook: `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods`. Needs the feature `excel`.
    Excel,
}

named!(
    Format,
    "the format",
    Csv = "csv" | "tsv" | "text" | "delimited",
    Arff = "arff",
    Libsvm = "libsvm" | "svmlight",
    Jsonl = "jsonl" | "ndjson",
    Npy = "npy",
    Parquet = "parquet",
    Excel = "excel" | "xlsx" | "xls" | "xlsb" | "ods"
);

/// The mark between the whole and the fractional part of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

named!(
    Decimal,
    "the decimal mark",
    Point = "point" | "." | "dot",
    Comma = "comma" | ","
);

/// How to read a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day, for a year of two digits.
    Ymd,
}

named!(
    DateOrder,
    "the date order",
    Dmy = "dmy",
    Mdy = "mdy",
    Ymd = "ymd"
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Need {
    Nothing,
    Value,
    Spelling,
}

/// How to read a file. Whatever is not set is found from its content.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    pub(crate) format: Option<Format>,
    pub(crate) delimiter: Option<char>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) header: Option<bool>,
    pub(crate) encoding: Option<String>,
    pub(crate) missing_markers: Option<Vec<String>>,
    pub(crate) skip_lines: usize,
    pub(crate) sheet: Option<String>,
    pub(crate) date_order: Option<DateOrder>,
    /// The layout and names of the file that a model was trained on.
    pub(crate) usual: Option<Layout>,
    pub(crate) usual_names: Arc<[String]>,
    /// What the model needs of each of those columns. Empty if that is not known.
    pub(crate) needs: Arc<[Need]>,
    /// Its levels, such as a firm named Total, that would pass for the labels of totals.
    pub(crate) total_levels: Arc<[String]>,
}

impl ReadOptions {
    /// Options that leave everything to be found.
    pub fn new() -> Self {
        Self::default()
    }

    /// The format.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// The ASCII character between fields. A space stands for any run of spaces and tabs.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// The decimal mark.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// How to read dates such as `01/02/2024`. For prediction, the default is the order in training.
    pub fn date_order(mut self, order: DateOrder) -> Self {
        self.date_order = Some(order);
        self
    }

    /// Whether the first row holds the names of the columns.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// The text encoding, such as `windows-1252`. The default is detected, and a byte-order mark overrules both.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// The texts that mean a missing value, in place of `NA`, `?` and the like. An empty cell always does.
    ///
    /// A marker that is a number, such as `-999`, stands for that number however it is written or stored.
    #[doc(alias = "na")]
    pub fn missing_markers(mut self, markers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.missing_markers = Some(markers.into_iter().map(Into::into).collect());
        self
    }

    /// Lines to pass over at the top of a text file.
    pub fn skip_lines(mut self, lines: usize) -> Self {
        self.skip_lines = lines;
        self
    }

    /// The sheet of a workbook, by name or by position from 1. The default is the first that holds a table.
    pub fn sheet(mut self, sheet: impl Into<String>) -> Self {
        self.sheet = Some(sheet.into());
        self
    }

    pub(crate) fn typing(&self) -> Typing {
        self.usual
            .as_ref()
            .map_or(Typing::Full, |layout| layout.typing)
    }

    /// The same, for a table that is known by its layout and the names of all its columns.
    pub fn like_columns(
        mut self,
        layout: &Layout,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.missing_markers = self
            .missing_markers
            .or_else(|| layout.missing_markers.clone());
        self.usual = Some(layout.clone());
        self.usual_names = names.into_iter().map(Into::into).collect();
        self
    }
}

/// How far the types that a format declares are followed. A model reads new files as it read its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Typing {
    /// Parquet's durations and times of day are bare counts, and ARFF's date formats are passed over.
    Bare,
    /// pandas' periods are counts, its durations may be times of day, and ARFF's short years run to 2068.
    Basic,
    Full,
}

/// How a file was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) format: Format,
    pub(crate) delimiter: Option<char>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) header: bool,
    pub(crate) encoding: Option<String>,
    pub(crate) missing_markers: Option<Vec<String>>,
    pub(crate) typing: Typing,
    /// Whether a row of units was skipped, if that is known.
    pub(crate) has_units: Option<bool>,
}

impl Layout {
    pub(crate) fn new(format: Format, header: bool, options: &ReadOptions) -> Self {
        Self {
            format,
            delimiter: None,
            decimal: options.decimal,
            header,
            encoding: options.encoding.clone(),
            missing_markers: options.missing_markers.clone(),
            typing: options.typing(),
            has_units: Some(false),
        }
    }

    /// The format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The delimiter of delimited text. A space stands for any run of spaces and tabs.
    pub fn delimiter(&self) -> Option<char> {
        self.delimiter
    }

    /// The decimal mark, if it was given or any number showed it.
    pub fn decimal(&self) -> Option<Decimal> {
        self.decimal
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        self.header
    }

    /// The text encoding, if one was given, or if one other than Unicode's was detected.
    pub fn encoding(&self) -> Option<&str> {
        self.encoding.as_deref()
    }
}
