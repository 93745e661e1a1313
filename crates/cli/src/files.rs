//! Paths on the command line, where `-` is standard input or output.

use std::{
    ffi::OsStr,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use bytesize::ByteSize;
use ferrelm::{
    Data, Model, ModelFile, OutputFile,
    table::{CsvWriter, Input},
};
use same_file::Handle;

pub(crate) use crate::lock::lock;
use crate::{
    failure::{Failure, Result},
    progress::Bar,
    table_args::{ReadArgs, given},
    terminal,
};

pub(crate) fn is_standard(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

pub(crate) fn input(path: &Path) -> Input {
    if is_standard(path) {
        Input::stdin()
    } else {
        Input::path(path)
    }
}

pub(crate) fn data(path: &Path, read: &ReadArgs, memory: &MemoryArg) -> Data {
    given!(
        Data::from(input(path))
            .options(read.options())
            .observer(Bar),
        memory,
        memory
    )
}

#[derive(Debug, clap::Args)]
pub(crate) struct MemoryArg {
    /// The memory to stay within, such as 512MB; larger tables are streamed
    #[arg(long, value_name = "SIZE", value_parser = bytes, help_heading = None)]
    memory: Option<usize>,
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    let size = text
        .parse::<ByteSize>()
        .ok()
        .filter(|size| size.0 >= 1_000)
        .ok_or("give a size with its unit, such as 512MB or 4GB")?;
    Ok(size.0.try_into().unwrap_or(usize::MAX))
}

pub(crate) fn model(path: &Path) -> Result<Model> {
    Ok(Model::try_from(&model_file(path)?)?)
}

pub(crate) fn model_file(path: &Path) -> Result<ModelFile> {
    Ok(if is_standard(path) {
        ModelFile::read("standard input", io::stdin())?
    } else {
        ModelFile::open(path)?
    })
}

/// Refuses an output that would replace one of the command's inputs or another of its outputs, and
/// standard input given twice.
pub(crate) fn check_paths(inputs: &[&Path], outputs: &[&Option<PathBuf>]) -> Result {
    if inputs.iter().filter(|path| is_standard(path)).count() > 1 {
        return Err(Failure::usage("standard input can be read only once")
            .help("give one of them as a file"));
    }
    let read: Vec<_> = inputs
        .iter()
        .filter_map(|path| regular_file(path, Handle::stdin))
        .collect();
    let mut written = Vec::new();
    for output in outputs.iter().filter_map(|output| output.as_deref()) {
        if regular_file(output, Handle::stdout).is_some_and(|file| read.contains(&file)) {
            return Err(Failure::usage(format!(
                "{} is also an input, and would be overwritten",
                output.display()
            ))
            .help("write to another file"));
        }
        // A device such as /dev/null can take any number of outputs.
        if is_standard(output) || output.exists() && !output.is_file() {
            continue;
        }
        let destination = OutputFile::destination(output).unwrap_or(output.into());
        if written.contains(&destination) {
            return Err(same_place());
        }
        written.push(destination);
    }
    Ok(())
}

pub(crate) fn same_place() -> Failure {
    Failure::usage("two outputs would go to the same place").help("give each a file of its own")
}

/// The file at `path`, or the one that the shell has put behind `-`. Opening a pipe could block.
pub(crate) fn regular_file(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    let handle = match is_standard(path) {
        true => standard().ok(),
        false => Handle::from_path(Some(path).filter(|path| path.is_file())?).ok(),
    };
    handle.filter(|handle| handle.as_file().metadata().is_ok_and(|it| it.is_file()))
}

/// Endings that name a format. An output may have the one of its own content, or any that is not listed.
const EXTENSIONS: &str =
    "arff csv gz html jpeg jpg json jsonl model npy onnx parquet pdf png svg tsv xls xlsx zip";

/// Refuses a name that promises another format than `extension`: it would mislead, or overwrite data.
fn check_extension(path: &Option<PathBuf>, extension: &str) -> Result {
    let is_other = |given: &OsStr| {
        EXTENSIONS
            .split(' ')
            .any(|known| known != extension && given.eq_ignore_ascii_case(known))
    };
    match path {
        Some(path) if path.extension().is_some_and(is_other) => {
            let message = format!(
                "{} would hold another format than its name says",
                path.display()
            );
            Err(Failure::usage(message).help(format!(
                "end the name with .{extension}, or give - for standard output"
            )))
        }
        _ => Ok(()),
    }
}

/// A file that is replaced on `commit`, or standard output. It is opened before the work, so that a bad path costs no time.
#[derive(Debug)]
pub(crate) enum Output {
    Standard,
    File(String, OutputFile),
}

impl Output {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        Ok(if is_standard(path) {
            Self::Standard
        } else {
            Self::File(path.display().to_string(), OutputFile::create(path)?)
        })
    }

    /// `extension` is the usual one for what will be written.
    pub(crate) fn optional(path: &Option<PathBuf>, extension: &str) -> Result<Option<Self>> {
        check_extension(path, extension)?;
        let output = path.as_deref().map(Self::create).transpose()?;
        if ["model", "onnx"].contains(&extension) && output.as_ref().is_some_and(Self::is_terminal)
        {
            return Err(
                Failure::usage("a model is binary, and would garble the terminal")
                    .help("write it to a file or a pipe"),
            );
        }
        Ok(output)
    }

    fn is_terminal(&self) -> bool {
        match self {
            Self::Standard => io::stdout().is_terminal(),
            Self::File(_, file) => file.is_terminal(),
        }
    }

    pub(crate) fn commit(mut self) -> Result {
        self.flush()?;
        match self {
            Self::Standard => Ok(()),
            Self::File(_, file) => Ok(file.commit()?),
        }
    }

    /// Makes `bytes` the whole content.
    pub(crate) fn finish(mut self, bytes: impl AsRef<[u8]>) -> Result {
        self.write_all(bytes.as_ref())?;
        self.commit()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let shown = self
            .is_terminal()
            .then(|| terminal::printable_lines(&String::from_utf8_lossy(bytes)));
        let content = shown.as_ref().map_or(bytes, String::as_bytes);
        match self {
            Self::Standard => io::stdout().write_all(content),
            Self::File(name, file) => file
                .write_all(content)
                .map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}"))),
        }?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Standard => io::stdout().flush(),
            Self::File(..) => Ok(()),
        }
    }
}

/// Where a table goes.
#[derive(Debug, clap::Args)]
pub(crate) struct CsvArgs {
    /// The CSV file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Write text that starts with = + - or @ as it is, with no apostrophe before it
    #[arg(long)]
    pub(crate) verbatim: bool,
}

impl CsvArgs {
    /// Runs `fill`. A file is replaced only if that succeeds.
    pub(crate) fn write<T>(
        &self,
        fill: impl FnOnce(&mut CsvWriter<&mut Output>) -> Result<T>,
    ) -> Result<T> {
        let mut output = Output::optional(&self.output, "csv")?.unwrap_or(Output::Standard);
        let mut csv = CsvWriter::new(&mut output).verbatim(self.verbatim);
        let filled = fill(&mut csv)?;
        csv.flush()?;
        let guarded = csv.n_guarded();
        drop(csv);
        output.commit()?;
        terminal::notes((guarded > 0).then(|| {
            format!("an apostrophe is put before {} that a spreadsheet would run as a formula; --verbatim turns that off", terminal::counted(guarded, "cell"))
        }));
        Ok(filled)
    }
}

/// Prints a result, and a line end. Unlike `println!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl std::fmt::Display) -> Result {
    crate::progress::clear();
    Ok(writeln!(
        io::stdout(),
        "{}",
        terminal::printable_lines(&text.to_string())
    )?)
}
