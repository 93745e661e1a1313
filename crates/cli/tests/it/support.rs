use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;

/// A temporary working directory.
pub(crate) struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// `ferrelm` with `line` split at its spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferrelm"));
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn pipe(&self, line: &str, input: &[u8]) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!err.contains("panicked"), "{line}: {err}");
        Run {
            status: output.status.code(),
            out,
            err,
        }
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        self.pipe(line, b"")
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.status, Some(0), "{line}: {}", run.err);
        run
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        self.ok(&format!("{line} --json")).json()
    }

    /// Asserts the exit status, and that the message has each of `parts`.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, status: i32, parts: &[&str]) -> Run {
        let run = self.run(line);
        assert!(
            run.status == Some(status) && parts.iter().all(|part| run.err.contains(part)),
            "{line}: {run:?}"
        );
        run
    }
}

impl Run {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// The rows of a table of numbers, below its header.
    pub(crate) fn numbers(&self) -> Vec<Vec<f64>> {
        self.out
            .lines()
            .skip(1)
            .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
            .collect()
    }
}

pub(crate) fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is not a number"))
}

pub(crate) fn largest_difference(a: &[Vec<f64>], b: &[Vec<f64>]) -> f64 {
    assert_eq!((a.len(), a[0].len()), (b.len(), b[0].len()));
    a.concat()
        .iter()
        .zip(b.concat())
        .map(|(a, b)| (a - b).abs())
        .max_by(f64::total_cmp)
        .unwrap()
}

/// A folder of the public data. A test that reads it is marked as ignored.
pub(crate) fn public_data(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FERRELM_DATA").expect("FERRELM_DATA is not set")).join(folder)
}

/// Rows of two numbers (the second at times missing), a category, and what `target` makes of the numbers.
pub(crate) fn table(
    rows: impl IntoIterator<Item = usize>,
    target: impl Fn(f64, f64) -> String,
) -> String {
    let row = |i: usize| {
        let [a, b] = [1.7, 0.61].map(|speed| ((i as f64 * speed).sin() * 1000.0).round() / 1000.0);
        let shown = if i % 17 == 3 {
            String::new()
        } else {
            b.to_string()
        };
        format!(
            "{a},{shown},{},{}\n",
            ["red", "green", "blue"][i % 3],
            target(a, b)
        )
    };
    std::iter::once("a,b,colour,y\n".into())
        .chain(rows.into_iter().map(row))
        .collect()
}

pub(crate) fn class(a: f64, b: f64) -> String {
    ["left", "ring", "right"][if a.hypot(b) < 0.8 {
        1
    } else {
        2 * usize::from(a > 0.0)
    }]
    .into()
}

pub(crate) fn quantity(a: f64, b: f64) -> String {
    format!("{:.4}", 100.0 + 10.0 * a * a + b + (a * 999.0).sin())
}

/// A number from 0 to 1 that looks random, and depends on `row` and `stream` alone.
pub(crate) fn uniform(row: usize, stream: u64) -> f64 {
    let mut bits = (row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (stream << 40);
    for factor in [0xbf58_476d_1ce4_e5b9_u64, 0x94d0_49bb_1331_11eb] {
        bits = (bits ^ bits >> 30).wrapping_mul(factor);
    }
    ((bits >> 11) as f64 + 0.5) / (1u64 << 53) as f64
}

/// The same from the standard normal distribution.
pub(crate) fn normal(row: usize, stream: u64) -> f64 {
    let angle = std::f64::consts::TAU * uniform(row, stream + 1000);
    (-2.0 * uniform(row, stream).ln()).sqrt() * angle.cos()
}

pub(crate) fn csv(
    header: &str,
    rows: impl Iterator<Item = usize>,
    row: impl Fn(usize) -> String,
) -> String {
    rows.fold(format!("{header}\n"), |text, i| text + &row(i) + "\n")
}

#[track_caller]
pub(crate) fn assert_close(found: &Value, expected: f64) {
    let gap = (number(found) - expected).abs();
    assert!(
        gap <= 1e-9 * expected.abs().max(1e-3),
        "{found} is not {expected}"
    );
}
