//! Why a command ended early, and the exit status that says so.

use std::{io, process::ExitCode};

use crate::terminal;

pub(crate) type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Failure {
    status: Status,
    message: String,
    help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    /// Whoever read the output has stopped, as `head` does. That is not a fault.
    PipeClosed = 0,
    Data = 1,
    Usage = 2,
    NotConverged = 3,
    Drift = 4,
}

impl Failure {
    fn new(status: Status, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            help: None,
        }
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(Status::Data, message)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Status::Usage, message)
    }

    pub(crate) fn not_converged(message: impl Into<String>) -> Self {
        Self::new(Status::NotConverged, message)
    }

    pub(crate) fn drift(message: impl Into<String>) -> Self {
        Self::new(Status::Drift, message)
    }

    pub(crate) fn io(name: &str, error: &io::Error) -> Self {
        let status = if error.kind() == io::ErrorKind::BrokenPipe {
            Status::PipeClosed
        } else {
            Status::Data
        };
        Self::new(status, format!("{name}: {error}"))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(crate) fn is_pipe_closed(&self) -> bool {
        self.status == Status::PipeClosed
    }

    /// Says what was being tried.
    pub(crate) fn within(self, context: &str) -> Self {
        Self {
            message: format!("{context}: {}", self.message),
            ..self
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        if self.status != Status::PipeClosed {
            terminal::tell(
                if matches!(self.status, Status::NotConverged | Status::Drift) {
                    "warning"
                } else {
                    "error"
                },
                &self.message,
            );
            self.help.inspect(|help| terminal::tell("  help", help));
        }
        ExitCode::from(self.status as u8)
    }
}

impl From<ferrelm::Error> for Failure {
    fn from(error: ferrelm::Error) -> Self {
        match &error {
            ferrelm::Error::Io { name, error, .. } => Self::io(name, error),
            ferrelm::Error::Options(_) => Self::usage(error.to_string()),
            _ => Self {
                help: error.help().map(String::from),
                ..Self::data(error.to_string())
            },
        }
    }
}

impl From<ferrelm::table::Error> for Failure {
    fn from(error: ferrelm::table::Error) -> Self {
        ferrelm::Error::from(error).into()
    }
}

impl From<ferrelm::learn::Error> for Failure {
    fn from(error: ferrelm::learn::Error) -> Self {
        ferrelm::Error::from(error).into()
    }
}

/// Every other source of I/O errors names its file, so this one came from writing a result.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::io("cannot write the output", &error)
    }
}
