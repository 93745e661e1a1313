use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use crate::{Place, Result};

/// Where the bytes of a table come from.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    origin: Origin,
    /// How it was when it was [pinned](Self::pinned).
    stamp: Option<Arc<Stamp>>,
}

/// The length of each of its files, and when that was last written.
type Stamp = Vec<(u64, Option<SystemTime>)>;

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    Stdin,
    Bytes(Arc<[u8]>),
    /// A file that is held open, or the nameless copy of a pipe.
    Opened(Arc<File>),
}

impl Input {
    /// A file, a named pipe, or a folder of Parquet files.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self {
            name: path.display().to_string(),
            origin: Origin::Path(path.into()),
            stamp: None,
        }
    }

    /// Standard input.
    pub fn stdin() -> Self {
        Self {
            name: "standard input".into(),
            origin: Origin::Stdin,
            stamp: None,
        }
    }

    /// The content of a file. `name` stands for it in messages.
    pub fn bytes(name: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        Self {
            name: name.into(),
            origin: Origin::Bytes(content.as_ref().into()),
            stamp: None,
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
            Origin::Opened(file) => file.metadata().ok().map(|m| m.len()),
        }
    }

    pub(crate) fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::Stdin => Box::new(io::stdin()),
            Origin::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Origin::Opened(file) => Box::new(Shared(file.clone(), 0)),
        })
    }

    /// The input itself as a file, if it is one.
    #[cfg(any(feature = "npy", feature = "parquet"))]
    pub(crate) fn file(&self) -> io::Result<Option<File>> {
        match &self.origin {
            Origin::Path(path) if self.size().is_some() => File::open(path).map(Some),
            Origin::Opened(file) => file
                .try_clone()
                .and_then(|mut file| file.rewind().map(|()| Some(file))),
            _ => Ok(None),
        }
    }

    /// An input that can be opened many times: a pipe is copied to a temporary file.
    pub(crate) fn rewindable(&self) -> Result<Self> {
        if !self.is_pipe() {
            return self.pinned();
        }
        let stream = self.open().map_err(|error| self.place().io(error))?;
        self.spooled(stream)
    }

    /// The input as it is now, for several passes. A file is held open, so that each reads the same one even if
    /// another takes its name. A change to its content, or to a folder, is an error.
    pub fn pinned(&self) -> Result<Self> {
        let mut pinned = self.clone();
        if self.stamp.is_some() {
            return Ok(pinned);
        }
        if let (Origin::Path(path), Some(_)) = (&self.origin, self.size()) {
            let file = File::open(path).map_err(|error| self.place().io(error))?;
            pinned.origin = Origin::Opened(Arc::new(file));
        }
        pinned.stamp = Some(Arc::new(pinned.stamp()?));
        Ok(pinned)
    }

    fn stamp(&self) -> Result<Stamp> {
        let files = match &self.origin {
            Origin::Opened(file) => vec![file.metadata()],
            #[cfg(feature = "parquet")]
            Origin::Path(path) if path.is_dir() => Vec::from_iter(
                crate::folder::parquet_files(path)?
                    .iter()
                    .map(std::fs::metadata),
            ),
            _ => Vec::new(),
        };
        let stamps = files
            .into_iter()
            .map(|file| file.map(|file| (file.len(), file.modified().ok())));
        stamps
            .collect::<io::Result<_>>()
            .map_err(|error| self.place().io(error))
    }

    /// An error if it is not as it was when it was pinned.
    pub fn check_unchanged(&self) -> Result<()> {
        match &self.stamp {
            Some(stamp) if **stamp != self.stamp()? => Err(crate::error::changed(&self.place())),
            _ => Ok(()),
        }
    }

    /// An input of the same name that holds the rest of `stream`.
    pub(crate) fn spooled(&self, stream: impl Read) -> Result<Self> {
        let file = spool(stream).map_err(|error| self.place().io(error))?;
        Ok(Self {
            name: self.name.clone(),
            origin: Origin::Opened(Arc::new(file)),
            stamp: None,
        })
    }
}

pub(crate) fn spool(stream: impl Read) -> io::Result<File> {
    let of_copy = |error: io::Error| {
        let cause = format!("cannot make a temporary copy (see TMPDIR): {error}");
        io::Error::new(error.kind(), cause)
    };
    let mut file = tempfile::tempfile().map_err(of_copy)?;
    let mut stream = BufReader::with_capacity(256 << 10, stream);
    while let bytes @ [_, ..] = stream.fill_buf()? {
        let len = bytes.len();
        file.write_all(bytes).map_err(of_copy)?;
        stream.consume(len);
    }
    file.rewind()?;
    Ok(file)
}

/// A file that others read too, and this reader's own position in it.
struct Shared(Arc<File>, u64);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.seek(io::SeekFrom::Start(self.1))?;
        let len = self.0.read(buffer)?;
        self.1 += len as u64;
        Ok(len)
    }
}
