use std::fs;
use std::path::PathBuf;
use std::process::Command;

use experiments::Result;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Action {
    /// Fail if a curve differs from its snapshot
    Check,
    /// Show each difference, and ask whether to keep it
    Review,
    /// Keep every difference
    Accept,
}

fn pending() -> Result<Vec<PathBuf>> {
    let folder = fs::read_dir(crate::root().join("crates/experiments/tests/it/snapshots"))?;
    let mut paths = folder
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "new"));
    paths.sort();
    Ok(paths)
}

pub(crate) fn run(action: Action) -> Result<()> {
    pending()?.iter().try_for_each(fs::remove_file)?;
    let mut tests = Command::new(env!("CARGO"));
    tests.current_dir(crate::root()).args([
        "test",
        "--package",
        "ferrelm-experiments",
        "--test",
        "it",
    ]);
    if action == Action::Check {
        tests.env("INSTA_UPDATE", "no");
    } else {
        // The assertions beside the snapshots must still pass, so a wrong curve cannot be accepted.
        tests.envs([
            ("INSTA_UPDATE", "new"),
            ("INSTA_FORCE_PASS", "1"),
            ("INSTA_OUTPUT", "none"),
        ]);
    }
    if !tests.status()?.success() {
        return Err(match action {
            Action::Check => {
                "a test failed; if the change is meant, run `cargo xtask snapshots review`"
            }
            _ => "an assertion beside a snapshot failed, so nothing was accepted",
        }
        .into());
    }
    for path in pending()? {
        let kept = path.with_extension("");
        // insta records the line of the assertion only in a pending snapshot.
        let new: String = fs::read_to_string(&path)?
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("assertion_line:"))
            .collect();
        if action == Action::Accept || agreed(&kept, &new)? {
            fs::write(&kept, new)?;
            println!("accepted {}", kept.display());
        }
        fs::remove_file(path)?;
    }
    Ok(())
}

fn agreed(kept: &std::path::Path, new: &str) -> Result<bool> {
    let old = fs::read_to_string(kept).unwrap_or_default();
    println!(
        "{}\n{}Accept? [y/N]",
        kept.display(),
        similar::TextDiff::from_lines(old.as_str(), new).unified_diff()
    );
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().eq_ignore_ascii_case("y"))
}
