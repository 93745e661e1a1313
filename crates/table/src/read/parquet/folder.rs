//! The files of a partitioned table, such as `sales/year=2024/part-0.parquet`.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;

use super::part::Part;
use crate::folder::{MANAGED, parquet_files, place_of, refuse_managed};
use crate::options::Typing;
use crate::{Place, Result, error::listed};

/// What Hive, Spark and Arrow call the folder of a key that is null.
const NULL_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) struct Listed {
    path: PathBuf,
    pub(super) keys: Vec<Option<String>>,
}

impl Listed {
    pub(super) fn open(&self, typing: Typing) -> Result<Part> {
        let place = place_of(&self.path);
        Part::open(
            File::open(&self.path).map_err(|error| place.io(error))?,
            place,
            typing,
        )
    }
}

/// The names of the keys, and at least one file. The files are in the order in which they were numbered.
pub(super) fn list(folder: &Path, place: &Place) -> Result<(Vec<String>, Vec<Listed>)> {
    let whole = folder.canonicalize().map_err(|error| place.io(error))?;
    whole
        .ancestors()
        .skip(1)
        .try_for_each(|above| refuse_managed(above, &MANAGED[..3]))?;
    let (mut key_names, mut files) = (None, Vec::new());
    for path in parquet_files(folder)? {
        let folders = path
            .parent()
            .and_then(|parent| parent.strip_prefix(folder).ok())
            .into_iter()
            .flatten();
        let (names, keys): (Vec<_>, Vec<_>) =
            folders.filter_map(|name| key(name.to_str()?)).unzip();
        let usual = key_names.get_or_insert_with(|| names.clone());
        if *usual != names {
            return Err(place_of(&path).invalid(
                format!(
                    "it is partitioned by [{}], and the first file by [{}]",
                    listed(&names),
                    listed(usual)
                ),
                "keep one table in the folder",
            ));
        }
        files.push(Listed { path, keys });
    }
    let empty = || {
        place.invalid(
            "this is a directory with no Parquet file in it",
            "name a file",
        )
    };
    Ok((key_names.ok_or_else(empty)?, files))
}

fn key(folder: &str) -> Option<(String, Option<String>)> {
    let (name, value) = folder.split_once('=')?;
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(name), (value != NULL_KEY).then(|| decoded(value))))
}
