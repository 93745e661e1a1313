//! Where the benchmarks find their data, and the peers their packages.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use experiments::Result;
use ferrelm::Matrix;
use ferrelm::elm::largest;

use crate::root;

/// Both sides of a comparison get this many threads.
pub(super) const THREADS: usize = 2;

#[derive(clap::Args)]
pub(super) struct Inputs {
    /// A folder with the public tables under tables/
    #[arg(long, env = "FERRELM_DATA")]
    data: PathBuf,
    /// The folder of Fashion-MNIST's four files, as Debian's dataset-fashion-mnist installs them
    #[arg(long, default_value = "/usr/share/datasets/fashion-mnist")]
    fashion: PathBuf,
}

impl Inputs {
    pub(super) fn table(&self, file: &str) -> Result<PathBuf> {
        existing(self.data.join("tables").join(file))
    }

    /// The folder of Fashion-MNIST's arrays.
    pub(super) fn fashion(&self) -> Result<PathBuf> {
        numbers(python("arrays.py")?.arg(existing(self.fashion.clone())?))?;
        Ok(root().join("target/bench/fashion"))
    }
}

fn existing(path: PathBuf) -> Result<PathBuf> {
    Ok(path
        .canonicalize()
        .map_err(|error| format!("{}: {error}", path.display()))?)
}

/// A script of xtask/bench, in the environment of the peers.
pub(super) fn python(script: &str) -> Result<Command> {
    let mut command = Command::new(launcher::python::environment(
        "target/bench/venv",
        "xtask/bench/requirements.txt",
    )?);
    command.arg(root().join("xtask/bench").join(script));
    command
        .envs(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, THREADS.to_string())));
    Ok(command)
}

/// Runs `command`, and parses the last line that it prints.
pub(super) fn numbers(command: &mut Command) -> Result<Vec<f64>> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    let text = String::from_utf8(output.stdout)?;
    text.lines()
        .last()
        .unwrap_or_default()
        .split_whitespace()
        .map(|number| Ok(number.parse()?))
        .collect()
}

/// An array that arrays.py wrote.
pub(super) fn load(folder: &Path, name: &str) -> Result<Matrix> {
    let (mut file, mut shape) = (File::open(folder.join(format!("{name}.bin")))?, [0u64; 2]);
    file.read_exact(bytemuck::cast_slice_mut(&mut shape))?;
    let mut matrix = Matrix::zeros(shape[0] as usize, shape[1] as usize);
    file.read_exact(bytemuck::cast_slice_mut(matrix.as_mut_slice()))?;
    Ok(matrix)
}

/// The accuracy of `predict` on the test rows in `folder`.
pub(super) fn test_accuracy(
    folder: &Path,
    predict: impl FnOnce(&Matrix) -> Result<Matrix>,
) -> Result<f64> {
    let (outputs, y) = (predict(&load(folder, "x_test")?)?, load(folder, "y_test")?);
    let right = outputs
        .iter_rows()
        .zip(y.iter_rows())
        .filter(|(outputs, y)| largest(outputs) == largest(y));
    Ok(right.count() as f64 / y.n_rows() as f64)
}
