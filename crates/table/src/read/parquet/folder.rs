//! The files of a partitioned table, such as `sales/year=2024/part-0.parquet`.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;

use super::part::Part;
use crate::{Place, Result, error::listed};

/// What Hive, Spark and Arrow call the folder of a key that is null.
const NULL_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) struct Listed {
    path: PathBuf,
    pub(super) keys: Vec<Option<String>>,
}

fn place_of(path: &Path) -> Place {
    Place::new(&path.display().to_string(), false)
}

impl Listed {
    pub(super) fn open(&self, follows_types: bool) -> Result<Part> {
        let place = place_of(&self.path);
        Part::open(
            File::open(&self.path).map_err(|error| place.io(error))?,
            place,
            follows_types,
        )
    }
}

/// The names of the keys, and at least one file. The files are in the order in which they were numbered.
pub(super) fn list(folder: &Path, place: &Place) -> Result<(Vec<String>, Vec<Listed>)> {
    if ["_delta_log", ".hoodie", "metadata/version-hint.text"]
        .iter()
        .any(|log| folder.join(log).exists())
    {
        return Err(place.invalid(
            "this is a Delta, Hudi or Iceberg table, whose files may hold rows that were deleted",
            "export its current rows as plain Parquet",
        ));
    }
    let mut paths = Vec::new();
    walk(folder, &mut paths)?;
    let (mut key_names, mut files) = (None, Vec::new());
    for path in paths {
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

fn walk(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let names = || {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()
    };
    let mut names = names().map_err(|error| place_of(folder).io(error))?;
    names.sort_by_cached_key(|name| (natural_order(&name.to_string_lossy()), name.clone()));
    for name in names {
        let (path, name) = (folder.join(&name), name.to_string_lossy());
        // Markers, checksums and unfinished work, such as _SUCCESS.
        if name.starts_with(['.', '_']) && !name.contains('=') {
            continue;
        }
        let failed = |error| place_of(&path).io(error);
        let kind = path.metadata().map_err(failed)?;
        if kind.is_dir() {
            walk(&path, found)?;
        } else if kind.is_file()
            && (name.ends_with(".parquet") || is_parquet(&path).map_err(failed)?)
        {
            found.push(path);
        }
    }
    Ok(())
}

fn is_parquet(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut start)?;
    Ok(start == b"PAR1")
}

/// Puts `part.2` before `part.10`.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        (
            if run[0].is_ascii_digit() {
                run.len()
            } else {
                usize::MAX
            },
            run.to_vec(),
        )
    })
    .collect()
}
