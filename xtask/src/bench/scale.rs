//! Time and peak resident memory of the real command on long CSV files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use experiments::Result;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::measure::resident_of;
use super::page::Section;

const INPUTS: usize = 19;
const ROWS: [usize; 3] = [1_000_000, 3_000_000, 10_000_000];
const HELD_OUT_ROWS: usize = 100_000;
const BUDGET_MB: f64 = 512.0;
/// The defaults trade neurons for rows, so only a fixed size shows how time grows.
const SIZES: [(&str, &[&str]); 2] = [
    ("fixed", &["--learners", "4", "--neurons", "100"]),
    ("default", &[]),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Try only these lengths, and leave the docs alone. Tables stay in target/bench-scale, at 150 MB a million rows
    #[arg(long, value_delimiter = ',')]
    rows: Option<Vec<usize>>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    launcher::finish(launcher::command(env!("CARGO")).args([
        "build",
        "--release",
        "--package",
        "ferrelm-cli",
    ]))?;
    let binary = launcher::python::built("release")?.join("ferrelm");
    let folder = launcher::python::built("bench-scale")?;
    fs::create_dir_all(&folder)?;
    let (model, output) = (folder.join("model"), folder.join("report"));
    let held_out = table(&folder, HELD_OUT_ROWS, 1)?;
    let ferrelm = |name: &str, paths: &[&Path]| {
        let mut command = Command::new(&binary);
        command
            .arg(name)
            .args(paths)
            .args(["--quiet", "--memory", &format!("{BUDGET_MB}MB")]);
        command
    };
    let (mut section, mut highest) = (Section::default(), 0.0_f64);
    section.header(&[
        "size",
        "rows",
        "neurons",
        "fit, s",
        "a million rows, s",
        "peak, MB",
        "held-out accuracy",
        "predict, s",
        "peak, MB",
    ]);
    for (size, flags) in SIZES {
        for &rows in options.rows.as_deref().unwrap_or(&ROWS) {
            let data = table(&folder, rows, 0)?;
            let mut fit = ferrelm("fit", &[&data]);
            fit.args(flags).args(["--json", "-o"]).arg(&model);
            let (seconds, peak) = measure(fit.stdout(File::create(&output)?))?;
            let (predicting, its_peak) =
                measure(ferrelm("predict", &[&model, &data]).stdout(Stdio::null()))?;
            let (report, scores) = (
                fs::read(&output)?,
                ferrelm("eval", &[&model, &held_out])
                    .arg("--json")
                    .output()?
                    .stdout,
            );
            section.row(&[
                size.into(),
                format!("{} million", rows as f64 / 1e6),
                format!(
                    "{} x {}",
                    figure(&report, "/params/learners")?,
                    figure(&report, "/params/neurons")?
                ),
                format!("{seconds:.1}"),
                format!("{:.2}", seconds * 1e6 / rows as f64),
                format!("{peak:.0}"),
                format!("{:.3}", figure(&scores, "/accuracy")?),
                format!("{predicting:.1}"),
                format!("{its_peak:.0}"),
            ]);
            highest = highest.max(peak).max(its_peak);
        }
    }
    if options.rows.is_none() {
        section.publish("docs/speed.md", "scale")?;
    }
    if highest > BUDGET_MB {
        return Err(format!("the peak of {highest:.0} MB is above the budget").into());
    }
    Ok(())
}

fn figure(report: &[u8], pointer: &str) -> Result<f64> {
    let report: serde_json::Value = serde_json::from_slice(report)?;
    Ok(report
        .pointer(pointer)
        .and_then(serde_json::Value::as_f64)
        .ok_or("the report lacks a figure")?)
}

/// The seconds that `command` takes, and the kernel's high-water mark of its memory in MB just before it ends.
fn measure(command: &mut Command) -> Result<(f64, f64)> {
    let (started, mut child) = (Instant::now(), command.spawn()?);
    let mut peak = None;
    loop {
        peak = resident_of(child.id(), "VmHWM").ok().or(peak);
        match child.try_wait()? {
            Some(status) if status.success() => break,
            Some(status) => return Err(format!("{command:?} ended with {status}").into()),
            None => std::thread::sleep(Duration::from_millis(5)),
        }
    }
    Ok((
        started.elapsed().as_secs_f64(),
        peak.ok_or("the kernel reports no peak memory")? / 1e6,
    ))
}

/// A table of 19 numbers and one of three classes, which five of the numbers decide up to noise.
fn table(folder: &Path, rows: usize, seed: u64) -> Result<PathBuf> {
    let path = folder.join(format!("{rows}-rows-seed-{seed}.csv"));
    if path.exists() {
        return Ok(path);
    }
    let partial = folder.join("partial");
    let mut out = BufWriter::with_capacity(1 << 20, File::create(&partial)?);
    (1..=INPUTS).try_for_each(|col| write!(out, "x{col},"))?;
    writeln!(out, "class")?;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    for _ in 0..rows {
        let digits: [i32; INPUTS] = std::array::from_fn(|_| random.random_range(-19_999..20_000));
        for value in digits {
            let digit = |place: i32| b'0' + (value.abs() / place % 10) as u8;
            let text = [
                b'-',
                digit(10_000),
                b'.',
                digit(1000),
                digit(100),
                digit(10),
                digit(1),
                b',',
            ];
            out.write_all(&text[usize::from(value >= 0)..])?;
        }
        let x = digits.map(|value| f64::from(value) / 1e4);
        let score = x[0] * x[1] + (2.0 * x[2]).sin() + x[3].abs() - 1.0
            + 0.5 * x[4]
            + random.random_range(-0.5..0.5);
        writeln!(
            out,
            "{}",
            ["low", "middle", "high"][usize::from(score > -0.7) + usize::from(score > 0.7)]
        )?;
    }
    out.flush()?;
    fs::rename(partial, &path)?;
    Ok(path)
}
