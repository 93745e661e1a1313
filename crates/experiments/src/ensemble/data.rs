//! Tables as numbers, and their splits.

use std::path::{Path, PathBuf};

use elm::largest;
use ferrelm::datasets;
use ferrelm::table::{ColumnOptions, Input, Profile, ReadOptions, Table, Task};
use linalg_core::{Block, Matrix, Moments, RowSource};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Context, Findings, Result};

/// Where the paper's table may be, within the folder of data. The second is UCI's own name for it.
const QSAR_FILES: [&str; 2] = ["qsar-biodegradation.csv", "biodeg.csv"];
const QSAR: &str = "qsar-biodegradation";

/// A table as inputs and targets.
#[derive(Clone, Debug)]
pub struct Data {
    /// Its name in figures.
    pub name: String,
    /// The inputs.
    pub x: Matrix,
    /// The targets: 0 or 1 for each class, or numbers.
    pub y: Matrix,
    task: Task,
}

/// Rows to fit, rows to choose settings on, and rows to score.
pub(super) struct Split {
    pub train: Data,
    pub validation: Data,
    pub test: Data,
}

fn standardise(values: &mut Matrix, moments: &Moments) {
    for i in 0..values.n_rows() {
        for ((value, mean), squares) in values
            .row_mut(i)
            .iter_mut()
            .zip(moments.mean())
            .zip(moments.squares())
        {
            let deviation = (squares / moments.n_rows() as f64).sqrt();
            *value = if deviation > 1e-12 * mean.abs() {
                (*value - mean) / deviation
            } else {
                0.0
            };
        }
    }
}

impl Data {
    /// Reads a table whose last column is the target.
    fn read(name: &str, input: &Input, options: &ColumnOptions) -> Result<Self> {
        let mut table = Table::open(input, &ReadOptions::new())?;
        let profile = Profile::new(&mut table, options)?;
        let encoder = profile.encoder()?;
        let (mut x, mut y) = (
            Matrix::zeros(0, encoder.n_inputs()),
            Matrix::zeros(0, encoder.n_outputs()),
        );
        let mut records = encoder.records(&mut table, profile.n_rows())?;
        let rows: &mut dyn RowSource =
            &mut ferrelm::learn::Expanded::new(&mut records, encoder.task());
        rows.try_for_each(|block| {
            x.append_rows(block.x())
                .and_then(|()| y.append_rows(block.y()))
        })?;
        Ok(Self {
            name: name.into(),
            x,
            y,
            task: encoder.task(),
        })
    }

    /// The embedded digits.
    pub fn digits() -> Result<Self> {
        Self::read(
            "digits (embedded)",
            &datasets::digits(),
            &ColumnOptions::new(),
        )
    }

    /// The paper's table, or the embedded digits in its place, with standardised inputs.
    pub fn of_paper(context: &Context) -> Result<Self> {
        let places = |data: &PathBuf| {
            QSAR_FILES.map(|file| [data.join("tables").join(file), data.join(file)])
        };
        match context
            .data
            .iter()
            .flat_map(places)
            .flatten()
            .find(|path| path.is_file())
        {
            Some(path) => Self::read(QSAR, &Input::path(path), &ColumnOptions::new())?,
            None => Self::digits()?,
        }
        .standardised()
    }

    /// Every CSV file in the folder `tables`, or else the paper's table and the embedded ones.
    pub(super) fn all(context: &Context) -> Result<Vec<Self>> {
        let mut paths = match context
            .data
            .as_ref()
            .map(|data| data.join("tables"))
            .filter(|folder| folder.is_dir())
        {
            Some(folder) => folder
                .read_dir()?
                .map(|entry| Ok(entry?.path()))
                .collect::<Result<Vec<_>>>()?,
            None => Vec::new(),
        };
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
        paths.sort();
        if !paths.is_empty() {
            return paths.iter().map(|path| Self::of_file(path)).collect();
        }
        let mut all: Vec<Self> = Some(Self::of_paper(context)?)
            .into_iter()
            .filter(Self::is_qsar)
            .collect();
        all.extend([
            Self::digits()?,
            Self::read(
                "diabetes (embedded)",
                &datasets::diabetes(),
                &ColumnOptions::new(),
            )?,
        ]);
        Ok(all)
    }

    /// A last column called `target` holds numbers, even if they are few and whole.
    fn of_file(path: &Path) -> Result<Self> {
        let (input, options) = (Input::path(path), ColumnOptions::new());
        let numbers = Table::open_once(&input, &ReadOptions::new())?
            .header()
            .names()
            .last()
            .is_some_and(|name| name == "target");
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::read(
            &name,
            &input,
            &if numbers {
                options.task(Task::Regress)
            } else {
                options
            },
        )
    }

    pub(super) fn is_qsar(&self) -> bool {
        self.name == QSAR
    }

    pub(super) fn has_classes(&self) -> bool {
        self.task == Task::Classify
    }

    /// Says which table stands for the paper's.
    pub(super) fn introduce(&self, findings: &mut Findings) {
        if !self.is_qsar() {
            findings.note(format!(
                "The paper's table was not found ({} in the folder given by --data), so this runs on {}.",
                QSAR_FILES.join(" or "),
                self.name
            ));
        }
    }

    pub(super) fn block(&self) -> Result<Block<'_>> {
        Ok(Block::new(&self.x, &self.y)?)
    }

    /// These rows alone.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            x: self.x.view().select_rows(rows),
            y: self.y.view().select_rows(rows),
            task: self.task,
        }
    }

    /// With inputs, and targets that are numbers, of mean 0 and variance 1.
    pub fn standardised(&self) -> Result<Self> {
        self.scaled_like(self)
    }

    fn scaled_like(&self, like: &Self) -> Result<Self> {
        let mut scaled = self.clone();
        for (values, like) in [(&mut scaled.x, &like.x), (&mut scaled.y, &like.y)]
            .into_iter()
            .take(if self.has_classes() { 1 } else { 2 })
        {
            let mut moments = Moments::new(like.n_cols());
            moments.update(like.view())?;
            standardise(values, &moments);
        }
        Ok(scaled)
    }

    /// At most `most` random rows, split 60/20/20 and standardised by the first part.
    pub(super) fn split(&self, most: usize, seed: u64) -> Result<Split> {
        let mut rows: Vec<usize> = (0..self.x.n_rows()).collect();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        rows.truncate(most);
        let (fifth, train) = (rows.len() / 5, self.select(&rows[rows.len() / 5 * 2..]));
        Ok(Split {
            validation: self.select(&rows[..fifth]).scaled_like(&train)?,
            test: self.select(&rows[fifth..2 * fifth]).scaled_like(&train)?,
            train: train.standardised()?,
        })
    }

    /// For each row, 1 for a wrong class and 0 for the right one, or the size of the error.
    pub(super) fn losses(&self, outputs: &Matrix) -> Vec<f64> {
        let loss = |(output, target): (&[f64], &[f64])| {
            if self.has_classes() {
                f64::from(largest(output) != largest(target))
            } else {
                (output[0] - target[0]).abs()
            }
        };
        outputs
            .iter_rows()
            .zip(self.y.iter_rows())
            .map(loss)
            .collect()
    }

    /// The share of wrong classes, or the RMSE in standard deviations of the target.
    pub(super) fn error(&self, outputs: &Matrix) -> f64 {
        let mean_square = self
            .losses(outputs)
            .iter()
            .map(|loss| loss * loss)
            .sum::<f64>()
            / self.y.n_rows() as f64;
        if self.has_classes() {
            mean_square
        } else {
            mean_square.sqrt()
        }
    }
}
