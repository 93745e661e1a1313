use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// A file that replaces the one at its path only on [`commit`](OutputFile::commit).
///
/// An error, a kill or a full disk leaves the old file whole. A device or a named pipe is written directly.
#[derive(Debug)]
pub struct OutputFile {
    name: String,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    Atomic(AtomicWriteFile),
    Direct(File),
}

impl OutputFile {
    /// Starts the new content of `path`. A symbolic link is followed, and stays a link.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let sink = if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            File::create(path).map(Sink::Direct)
        } else {
            AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path)).map(Sink::Atomic)
        };
        match sink {
            Ok(sink) => Ok(Self { name, sink }),
            Err(error) => Err(Error::Io { name, error }),
        }
    }

    /// Puts the new content in place of the old.
    pub fn commit(self) -> Result<()> {
        match self.sink {
            Sink::Atomic(file) => file.commit().map_err(|error| Error::Io {
                name: self.name,
                error,
            }),
            Sink::Direct(_) => Ok(()),
        }
    }

    /// Replaces the content of `path` with `bytes`.
    pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes.as_ref()).map_err(|error| Error::Io {
            name: file.name.clone(),
            error,
        })?;
        file.commit()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            Sink::Atomic(file) => file.write(bytes),
            Sink::Direct(file) => file.write(bytes),
        }
    }

    /// Nothing is buffered here.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
