//! The Parquet files in a folder and below it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Place, Result};

/// Tables of which only a log says which files hold their rows: their kind, a folder of theirs, and a part of a name in it.
pub(crate) const MANAGED: [(&str, &str, &str); 6] = [
    ("a Delta table", "_delta_log", ""),
    ("a Hudi table", ".hoodie", ""),
    ("an Iceberg table", "metadata", ".metadata.json"),
    ("the output of a Spark stream", "_spark_metadata", ""),
    ("a Spark job that has not finished", "_temporary", ""),
    ("a Paimon table", "snapshot", "LATEST"),
];

pub(crate) fn refuse_managed(folder: &Path, kinds: &[(&str, &str, &str)]) -> Result<()> {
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

pub(crate) fn place_of(path: &Path) -> Place {
    Place::new(&path.display().to_string(), false)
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
