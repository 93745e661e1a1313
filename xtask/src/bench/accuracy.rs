//! Five-fold cross-validation of the defaults on the public tables, beside scikit-learn's baselines.

use std::path::Path;

use experiments::Result;
use ferrelm::learn::{Effort, Family, Params, Precision, Preset, Task};
use ferrelm::metrics::Metrics;
use ferrelm::table::{ColumnOptions, Input, ReadOptions, Table};
use ferrelm::{Evaluation, Folds, Model};

use super::inputs::{Inputs, THREADS, load, numbers, python, test_accuracy};
use super::page::Section;

const BASELINES: [&str; 4] = ["linear", "forest", "boosting", "SVM"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fit every baseline again, in place of the scores in baselines.tsv. Boosting always is
    #[arg(long)]
    baselines: bool,
    #[command(flatten)]
    inputs: Inputs,
}

/// A table, with the score of each baseline that was run on it.
struct Set {
    name: String,
    task: Task,
    baselines: [Option<f64>; 4],
}

impl Set {
    fn all(inputs: &Inputs) -> Result<Vec<Self>> {
        let frame = Table::open_once(
            &Input::path(inputs.table("baselines.tsv")?),
            &ReadOptions::new(),
        )?
        .to_frame()?;
        let set = |row| {
            let text = |name: &str| {
                frame
                    .header()
                    .names()
                    .iter()
                    .position(|found| found == name)
                    .map(|col| frame.text(row, col).into_owned())
                    .unwrap_or_default()
            };
            let (task, svm) = if text("task") == "regression" {
                (Task::Regress, "svr_rbf_scaled_target")
            } else {
                (Task::Classify, "svm_rbf")
            };
            Self {
                name: text("set"),
                task,
                baselines: ["linear", "random_forest", "hist_gb", svm]
                    .map(|name| text(name).parse().ok()),
            }
        };
        Ok((0..frame.n_rows()).map(set).collect())
    }

    fn validate(&self, path: &Path, params: Params) -> Result<Evaluation> {
        Ok(Model::params()
            .learner(params)
            .columns(ColumnOptions::new().task(self.task))
            .cross_validate(path, Folds::new(5).unshuffled())?)
    }

    /// Fits the boosting, or `all` the baselines that the table has. Returns the seconds of the boosting.
    fn refit_baselines(&mut self, path: &Path, all: bool) -> Result<f64> {
        let mut seconds = 0.0;
        for (name, score) in BASELINES.into_iter().zip(&mut self.baselines) {
            if name == "boosting" || all && score.is_some() {
                let found = numbers(
                    python("baselines.py")?
                        .arg(path)
                        .args([&self.task.to_string(), name]),
                )?;
                *score = Some((found[0] * 1e4).round() / 1e4);
                if name == "boosting" {
                    seconds = found[1];
                }
            }
        }
        Ok(seconds)
    }

    /// More is better.
    fn merit(&self, score: f64) -> f64 {
        if self.task == Task::Classify {
            score
        } else {
            -score
        }
    }

    /// Within a point of accuracy, or 5% of RMSE, of every baseline.
    fn is_near_best(&self, score: f64) -> bool {
        self.baselines.iter().flatten().all(|&other| {
            if self.task == Task::Classify {
                score >= other - 0.01
            } else {
                score <= other * 1.05
            }
        })
    }
}

/// Accuracy or RMSE, to the four places that the baselines have.
fn score(evaluation: &Evaluation) -> f64 {
    let score = match evaluation.metrics() {
        Metrics::Numbers(metrics) => metrics.rmse(),
        other => other.score(),
    };
    (score * 1e4).round() / 1e4
}

fn uncertainty(evaluation: &Evaluation) -> String {
    match evaluation.metrics() {
        Metrics::Classes(metrics) => format!("{:.3}", metrics.calibration_error()),
        Metrics::Numbers(metrics) => format!("{:.1}%", 100.0 * metrics.coverage()),
        _ => String::new(),
    }
}

fn pool() -> Result<()> {
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(THREADS)
        .build_global()?)
}

pub(crate) fn run(Options { inputs, baselines }: Options) -> Result<()> {
    pool()?;
    let (mut sets, paper, mut section) = (
        Set::all(&inputs)?,
        Params::new().preset(Preset::Paper),
        Section::default(),
    );
    section.header(
        &[
            &["table", "rows", "default"][..],
            &BASELINES,
            &[
                "paper",
                "one ELM",
                "calibration",
                "seconds, default / boosting",
            ],
        ]
        .concat(),
    );
    let (mut ranks, mut near_best, mut seconds) = ([const { Vec::new() }; 5], 0, [0.0; 2]);
    for set in &mut sets {
        let path = inputs.table(&format!("{}.csv", set.name))?;
        let default = set.validate(&path, Params::new())?;
        let boosting = set.refit_baselines(&path, baselines)?;
        seconds = [
            seconds[0] + default.time_training().as_secs_f64(),
            seconds[1] + boosting,
        ];
        near_best += usize::from(set.is_near_best(score(&default)));

        let mut cells = vec![
            format!(
                "{}{}",
                set.name,
                if set.task == Task::Classify {
                    ""
                } else {
                    " (RMSE)"
                }
            ),
            default.metrics().n_rows().to_string(),
        ];
        let scores: Vec<_> = [Some(score(&default))]
            .into_iter()
            .chain(set.baselines)
            .collect();
        for (ours, ranks) in scores.iter().zip(&mut ranks) {
            let count = |ours: f64, test: fn(&f64, &f64) -> bool| {
                scores
                    .iter()
                    .flatten()
                    .filter(|&&other| test(&set.merit(other), &set.merit(ours)))
                    .count()
            };
            // Ties share their ranks.
            ranks.extend(
                ours.map(|ours| (1 + count(ours, f64::gt) + count(ours, f64::ge)) as f64 / 2.0),
            );
            cells.push(ours.map_or_else(String::new, |ours| {
                if count(ours, f64::gt) == 0 {
                    format!("**{ours:.4}**")
                } else {
                    format!("{ours:.4}")
                }
            }));
        }
        for params in [
            paper.clone(),
            paper.clone().model(Family::Elm).neurons(1000),
        ] {
            cells.push(format!("{:.4}", score(&set.validate(&path, params)?)));
        }
        cells.extend([
            uncertainty(&default),
            format!(
                "{:.1} / {boosting:.1}",
                default.time_training().as_secs_f64()
            ),
        ]);
        section.row(&cells);
    }
    let mut cells = vec!["mean rank".into(), String::new()];
    cells.extend(
        ranks.map(|ranks| format!("{:.2}", ranks.iter().sum::<f64>() / ranks.len() as f64)),
    );
    cells.resize(10, String::new());
    cells.push(format!("{:.0} / {:.0} in all", seconds[0], seconds[1]));
    section.row(&cells);
    section.line(format!("\nThe default is within 1 point of accuracy, or 5% of RMSE, of the best baseline on {near_best} of {} tables.", sets.len()));
    section.publish("docs/accuracy.md", "accuracy")
}

/// Each effort on Fashion-MNIST.
pub(crate) fn efforts(Options { inputs, .. }: Options) -> Result<()> {
    pool()?;
    let (folder, mut section) = (inputs.fashion()?, Section::default());
    let (x, y) = (load(&folder, "x")?, load(&folder, "y")?);
    section.header(&[
        "effort",
        "rules",
        "smooth neurons",
        "test accuracy",
        "seconds",
    ]);
    for effort in [Effort::Fast, Effort::Normal, Effort::Thorough] {
        let start = std::time::Instant::now();
        let predictor = Params::new().effort(effort).fit(Task::Classify, &x, &y)?;
        let (seconds, choices) = (start.elapsed().as_secs_f64(), predictor.choices());
        let accuracy = test_accuracy(&folder, |x| Ok(predictor.predict(x)?))?;
        section.row(&[
            effort.to_string(),
            choices.rules.to_string(),
            (choices.learners * choices.neurons).to_string(),
            format!("{accuracy:.4}"),
            format!("{seconds:.0}"),
        ]);
    }
    section.publish("docs/accuracy.md", "efforts")
}

/// What mixed precision changes, for the default and for the paper's preset.
pub(crate) fn precision(Options { inputs, .. }: Options) -> Result<()> {
    let (sets, mut section) = (Set::all(&inputs)?, Section::default());
    section.header(&[
        "settings",
        "largest loss of accuracy, points",
        "largest rise of RMSE",
    ]);
    for (name, params) in [
        ("default", Params::new()),
        ("paper", Params::new().preset(Preset::Paper)),
    ] {
        let (mut loss, mut rise) = (0.0, 0.0);
        for set in &sets {
            let score = |precision| {
                set.validate(
                    &inputs.table(&format!("{}.csv", set.name))?,
                    params.clone().precision(precision),
                )
                .map(|evaluation| score(&evaluation))
            };
            let (exact, mixed) = (score(Precision::F64)?, score(Precision::Mixed)?);
            eprintln!("{}: {exact} in f64, {mixed} mixed", set.name);
            if set.task == Task::Classify {
                loss = f64::max(loss, exact - mixed)
            } else {
                rise = f64::max(rise, mixed / exact - 1.0)
            }
        }
        section.row(&[
            name.into(),
            format!("{:.2}", 100.0 * loss),
            format!("{:.2}%", 100.0 * rise),
        ]);
    }
    section.publish("docs/speed.md", "precision")
}
