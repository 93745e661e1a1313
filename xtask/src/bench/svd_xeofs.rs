//! A whole maximum covariance analysis against the same in xeofs. `xtask/bench/mca.py` does the work.

use experiments::Result;
use launcher::{command, finish, python};

use super::measure::Reading;
use super::page::Section;

const FIELDS: [(&str, &str); 2] = [
    ("real", "sea temperature and height, 50 x (540 + 1,421)"),
    ("large", "synthetic, 480 x (10,368 + 10,368)"),
];
const TOOLS: [(&str, &str); 3] = [
    ("ferrelm", "ferrelm"),
    ("xeofs", "xeofs"),
    ("numpy", "xeofs, shuffling in numpy"),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use the development build, and leave the table in the docs as it is
    #[arg(long)]
    dev: bool,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let interpreter = python::test_environment()?;
    let (profile, folder) = if options.dev {
        ("dev", "debug")
    } else {
        ("release", "release")
    };
    finish(python::cargo("build", &interpreter).args([
        "--profile",
        profile,
        "--package",
        "ferrelm-python",
        "--lib",
    ]))?;
    python::link_package(&interpreter, folder)?;
    let mut section = Section::default();
    section.header(&[
        "fields",
        "tool",
        "time",
        "over ferrelm's",
        "peak MB",
        "first singular value",
    ]);
    for (fields, described) in FIELDS {
        let mut commands = TOOLS.map(|(tool, _)| {
            let mut script = command(&interpreter);
            script.args(["xtask/bench/mca.py", fields, tool]);
            script
        });
        let readings = Reading::in_turn(&mut commands, 1)?;
        for (reading, (_, tool)) in readings.iter().zip(TOOLS) {
            section.row(&[
                described.into(),
                tool.into(),
                reading.time(),
                format!("{:.1}", reading.seconds / readings[0].seconds),
                reading.megabytes(),
                format!("{:.2}", reading.score),
            ]);
        }
    }
    if options.dev {
        Ok(())
    } else {
        section.publish("docs/svd.md", "svd-xeofs")
    }
}
