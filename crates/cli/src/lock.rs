//! Commands that replace one model take turns, so that none undoes another's work.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
};

use same_file::Handle;

use crate::{
    failure::{Failure, Result},
    files, terminal,
};

/// The turn of this command at a file, until it is dropped.
#[derive(Debug)]
#[must_use]
pub(crate) struct Lock {
    _file: Option<Handle>,
}

/// Waits until no other command is about to replace the file at `path`, if there is one.
pub(crate) fn lock(path: &Path) -> Result<Lock> {
    let file = wait(path).map_err(|error| Failure::io(&path.display().to_string(), &error))?;
    Ok(Lock { _file: file })
}

fn wait(path: &Path) -> io::Result<Option<Handle>> {
    // Elsewhere a lock would also keep out those who only read the model.
    while cfg!(unix) && !files::is_standard(path) && path.is_file() {
        let file = File::open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let name = path.display();
                terminal::notes([format!("waiting for another command that writes {name}")]);
                file.lock()?;
            }
            // Some network file systems have no locks.
            Err(TryLockError::Error(_)) => break,
        }
        // The command before may have put a new file in the place of the one that is now locked.
        let locked = Handle::from_file(file)?;
        if locked == Handle::from_path(path)? {
            return Ok(Some(locked));
        }
    }
    Ok(None)
}
