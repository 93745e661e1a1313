use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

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
            Self::destination(path).and_then(|path| {
                let file = AtomicWriteFile::open(&path)?;
                #[cfg(target_os = "linux")]
                copy_access_list(&path, file.as_file())?;
                Ok(Sink::Atomic(file))
            })
        };
        match sink {
            Ok(sink) => Ok(Self { name, sink }),
            Err(error) => Err(Error::Io { name, error }),
        }
    }

    /// The one name of the file that writing to `path` would make or replace.
    pub fn destination(path: &Path) -> io::Result<PathBuf> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) => return Ok(folder.canonicalize()?.join(name)),
            }
        }
        Err(io::Error::other("its symbolic links go in a circle"))
    }

    /// Whether it is shown to a person, as `/dev/tty` is.
    pub fn is_terminal(&self) -> bool {
        matches!(&self.sink, Sink::Direct(file) if file.is_terminal())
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

/// The mode alone would open the file to its whole group, and the folder's default list to others.
#[cfg(target_os = "linux")]
fn copy_access_list(old: &Path, new: &File) -> io::Result<()> {
    use xattr::FileExt;
    const LIST: &str = "system.posix_acl_access";
    // A file that is not there yet, or a file system with no lists, has nothing to keep.
    match (xattr::get(old, LIST), new.get_xattr(LIST)) {
        (Ok(Some(list)), _) => new.set_xattr(LIST, &list),
        (Ok(None), Ok(Some(_))) => new.remove_xattr(LIST),
        _ => Ok(()),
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
