//! Time and memory of one work, in a process of its own (Linux only).

use std::process::Command;
use std::time::Instant;

use experiments::Result;

use super::inputs::numbers;

#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub seconds: f64,
    /// The peak of resident memory, above that of the loaded data.
    pub bytes: f64,
    /// An accuracy, or another figure that shows that the work was done.
    pub score: f64,
}

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// A field of this process's status in bytes: `VmRSS` is the resident memory, and `VmHWM` its peak.
pub(super) fn resident(field: &str) -> Result<f64> {
    resident_of(std::process::id(), field)
}

pub(super) fn resident_of(process: u32, field: &str) -> Result<f64> {
    let path = format!("/proc/{process}/status");
    let status = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix(field))
        .ok_or("the kernel reports no resident memory")?;
    Ok(value
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse::<f64>()?
        * 1024.0)
}

impl Reading {
    /// The median of as many runs as start within a second and a half, as in works.py.
    pub(super) fn of<T>(
        mut work: impl FnMut() -> Result<T>,
        score: impl FnOnce(T) -> Result<f64>,
    ) -> Result<Self> {
        let (before, start, mut seconds) = (resident("VmRSS")?, Instant::now(), Vec::new());
        loop {
            let began = Instant::now();
            let result = work()?;
            seconds.push(began.elapsed().as_secs_f64());
            if start.elapsed().as_secs_f64() >= 1.5 {
                return Ok(Self {
                    seconds: median(seconds),
                    bytes: resident("VmHWM")? - before,
                    score: score(result)?,
                });
            }
        }
    }

    pub(super) fn print(self) {
        println!("{} {} {}", self.seconds, self.bytes, self.score);
    }

    /// Runs commands that each print a reading, in turn and `rounds` times, for the median of each.
    pub(super) fn in_turn(commands: &mut [Command], rounds: usize) -> Result<Vec<Self>> {
        let round = |_| commands.iter_mut().map(numbers).collect::<Result<Vec<_>>>();
        let printed = (0..rounds.max(1)).map(round).collect::<Result<Vec<_>>>()?;
        let field = |command: usize, at: usize| {
            median(printed.iter().map(|round| round[command][at]).collect())
        };
        Ok((0..commands.len())
            .map(|command| Self {
                seconds: field(command, 0),
                bytes: field(command, 1),
                score: field(command, 2),
            })
            .collect())
    }

    pub(super) fn time(self) -> String {
        match self.seconds {
            s if s >= 0.1 => format!("{s:.2} s"),
            s if s >= 1e-3 => format!("{:.1} ms", s * 1e3),
            s => format!("{:.1} µs", s * 1e6),
        }
    }

    pub(super) fn megabytes(self) -> String {
        format!("{:.0}", self.bytes.max(0.0) / 1e6)
    }
}

/// This program, running a benchmark on `threads` threads.
pub(super) fn this_program(threads: usize) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("bench")
        .env("RAYON_NUM_THREADS", threads.to_string());
    Ok(command)
}
