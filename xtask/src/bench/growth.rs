//! How time and memory grow with rows, neurons and learners, and what a second thread gives.

use experiments::Result;
use ferrelm::Matrix;
use ferrelm::elm::Elm;
use ferrelm::learn::{Params, Task};
use ferrelm::ncelm::Ncelm;
use rand::{RngExt, SeedableRng};

use super::inputs::THREADS;
use super::measure::{Reading, this_program};
use super::page::Section;

/// The shape of the letter table.
const INPUTS: usize = 16;
const CLASSES: usize = 26;

/// Rows, learners and neurons. No learners stands for the automatic choices.
const CASES: [(&str, [usize; 3]); 8] = [
    ("ELM", [20_000, 1, 500]),
    ("10 x rows", [200_000, 1, 500]),
    ("10 x neurons", [20_000, 1, 5000]),
    ("NCELM", [20_000, 25, 50]),
    ("10 x rows", [200_000, 25, 50]),
    ("10 x neurons", [20_000, 25, 500]),
    ("10 x learners", [20_000, 250, 50]),
    ("automatic", [20_000, 0, 0]),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How often each case runs
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[arg(long, hide = true)]
    case: Option<usize>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    if let Some(case) = options.case {
        return fit(CASES.get(case).ok_or("there is no such case")?.1).map(Reading::print);
    }
    let mut section = Section::default();
    section.header(&[
        "fit",
        "rows",
        "learners x neurons",
        "time",
        "MB",
        "gain over 1 thread",
    ]);
    for (case, (title, [rows, learners, neurons])) in CASES.into_iter().enumerate() {
        let threads: &[usize] = if title.starts_with("10") {
            &[THREADS]
        } else {
            &[THREADS, 1]
        };
        let mut commands = threads
            .iter()
            .map(|&threads| this_program(threads))
            .collect::<Result<Vec<_>>>()?;
        commands
            .iter_mut()
            .for_each(|command| _ = command.args(["growth", "--case", &case.to_string()]));
        let readings = Reading::in_turn(&mut commands, options.rounds)?;
        section.row(&[
            title.into(),
            rows.to_string(),
            if learners > 0 {
                format!("{learners} x {neurons}")
            } else {
                String::new()
            },
            readings[0].time(),
            readings[0].megabytes(),
            readings.get(1).map_or_else(String::new, |one| {
                format!("{:.2}", one.seconds / readings[0].seconds)
            }),
        ]);
    }
    section.publish("docs/speed.md", "growth")
}

/// Fits classes that are the nearest of some random points.
fn fit([rows, learners, neurons]: [usize; 3]) -> Result<Reading> {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let mut uniform = |rows| Matrix::from_fn(rows, INPUTS, |_, _| random.random_range(-1.7..1.7));
    let (x, points) = (uniform(rows), uniform(CLASSES));
    let nearest = |row: &[f64]| {
        let nearness = |point: &[f64]| {
            -point
                .iter()
                .zip(row)
                .map(|(p, x)| (p - x).powi(2))
                .sum::<f64>()
        };
        ferrelm::elm::largest(&points.iter_rows().map(nearness).collect::<Vec<_>>())
    };
    let y = ferrelm::elm::one_hot(&x.iter_rows().map(nearest).collect::<Vec<_>>(), CLASSES)?;
    let work = || {
        match learners {
            0 => drop(Params::new().fit(Task::Classify, &x, &y)?),
            1 => drop(Elm::params().neurons(neurons).fit(&x, &y)?),
            _ => drop(
                Ncelm::params()
                    .learners(learners)
                    .neurons(neurons)
                    .lambda(1e-4)
                    .fit(&x, &y)?,
            ),
        }
        Ok(())
    };
    Reading::of(work, |()| Ok(0.0))
}
