//! The files of a partitioned table, such as `sales/year=2024/part-0.parquet`.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;

use super::part::Part;
use crate::options::Typing;
use crate::{Place, Result, error::listed};

/// What Hive, Spark and Arrow call the folder of a key that is null.
const NULL_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

/// Tables of which only a log says which files hold their rows: their kind, a folder of theirs, and a part of a name in it.
const MANAGED: [(&str, &str, &str); 6] = [
    ("a Delta table", "_delta_log", ""),
    ("a Hudi table", ".hoodie", ""),
    ("an Iceberg table", "metadata", ".metadata.json"),
    ("the output of a Spark stream", "_spark_metadata", ""),
    ("a Spark job that has not finished", "_temporary", ""),
    ("a Paimon table", "snapshot", "LATEST"),
];

fn refuse_managed(folder: &Path, kinds: &[(&str, &str, &str)]) -> Result<()> {
    let is_marked = |(_, log, end): &&(&str, &str, &str)| {
        let mut entries = fs::read_dir(folder.join(log))
            .into_iter()
            .flatten()
            .flatten();
        end.is_empty() && folder.join(log).exists()
            || entries.any(|entry| entry.file_name().to_string_lossy().contains(end))
    };
    kinds
        .iter()
        .find(is_marked)
        .map_or(Ok(()), |kind| Err(not_plain(folder, kind.0)))
}

fn not_plain(folder: &Path, kind: &str) -> crate::Error {
    place_of(folder).invalid(
        format!("this is {kind}, whose files may hold rows that were deleted or replaced"),
        "export its current rows as plain Parquet",
    )
}

pub(crate) fn parquet_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    walk(folder, &mut paths).map(|()| paths)
}

pub(super) struct Listed {
    path: PathBuf,
    pub(super) keys: Vec<Option<String>>,
}

fn place_of(path: &Path) -> Place {
    Place::new(&path.display().to_string(), false)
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

fn walk(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    refuse_managed(folder, &MANAGED)?;
    let names = || {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()
    };
    let mut names = names().map_err(|error| place_of(folder).io(error))?;
    names.sort_by_cached_key(|name| (natural_order(&name.to_string_lossy()), name.clone()));
    if names
        .iter()
        .filter(|name| name.to_string_lossy().starts_with("_committed_"))
        .count()
        > 1
    {
        return Err(not_plain(
            folder,
            "a Databricks folder that was written more than once",
        ));
    }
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
