use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Place, Result};

/// Where the bytes of a table come from.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    Stdin,
    Bytes(Arc<[u8]>),
    /// A file with no name, which the system removes however the process ends.
    Spooled(Arc<File>),
}

impl Input {
    /// A file, a named pipe, or a folder of Parquet files.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self {
            name: path.display().to_string(),
            origin: Origin::Path(path.into()),
        }
    }

    /// Standard input.
    pub fn stdin() -> Self {
        Self {
            name: "standard input".into(),
            origin: Origin::Stdin,
        }
    }

    /// The content of a file. `name` stands for it in messages.
    pub fn bytes(name: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        Self {
            name: name.into(),
            origin: Origin::Bytes(content.as_ref().into()),
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn place(&self) -> Place {
        Place::new(&self.name, true)
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Path(path) if path.is_dir() => Some(path),
            _ => None,
        }
    }

    /// Whether it can be read only once.
    #[doc(hidden)]
    pub fn is_pipe(&self) -> bool {
        self.size().is_none() && self.folder().is_none()
    }

    /// The size in bytes of a file.
    pub(crate) fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::Path(path) => path
                .metadata()
                .ok()
                .filter(|m| m.is_file())
                .map(|m| m.len()),
            Origin::Stdin => None,
            Origin::Bytes(bytes) => Some(bytes.len() as u64),
            Origin::Spooled(file) => file.metadata().ok().map(|m| m.len()),
        }
    }

    pub(crate) fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::Stdin => Box::new(io::stdin()),
            Origin::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Origin::Spooled(file) => Box::new(rewound(file)?),
        })
    }

    /// The input itself as a file, if it is one.
    #[cfg(any(feature = "npy", feature = "parquet"))]
    pub(crate) fn file(&self) -> io::Result<Option<File>> {
        match &self.origin {
            Origin::Path(path) if self.size().is_some() => File::open(path).map(Some),
            Origin::Spooled(file) => rewound(file).map(Some),
            _ => Ok(None),
        }
    }

    /// An input that can be opened many times: a pipe is copied to a temporary file.
    pub(crate) fn rewindable(&self) -> Result<Self> {
        if !self.is_pipe() {
            return Ok(self.clone());
        }
        let stream = self.open().map_err(|error| self.place().io(error))?;
        self.spooled(stream)
    }

    /// An input of the same name that holds the rest of `stream`.
    pub(crate) fn spooled(&self, stream: impl Read) -> Result<Self> {
        let file = spool(stream).map_err(|error| self.place().io(error))?;
        Ok(Self {
            name: self.name.clone(),
            origin: Origin::Spooled(Arc::new(file)),
        })
    }
}

pub(crate) fn spool(mut stream: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile().map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot make a temporary copy (see TMPDIR): {error}"),
        )
    })?;
    io::copy(&mut stream, &mut file)?;
    file.rewind()?;
    Ok(file)
}

fn rewound(file: &File) -> io::Result<File> {
    let mut file = file.try_clone()?;
    file.rewind()?;
    Ok(file)
}
