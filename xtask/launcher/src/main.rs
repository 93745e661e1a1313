//! `cargo xtask test` and `outside` run here, so that they do not first build all that the other tasks need.

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [task] if task == "test" => launcher::test::run(false),
        [task, only] if task == "test" && only == "--rust" => launcher::test::run(true),
        [task] if task == "outside" => launcher::outside::run(),
        _ => {
            // Not from the root, since the arguments may be relative paths.
            let mut xtask = std::process::Command::new(env!("CARGO"));
            xtask.args(["run", "--package", "xtask"]);
            if arguments
                .first()
                .is_some_and(|task| task == "bench" || task == "repro")
            {
                xtask.arg("--release");
                // These would keep numpy off the best kernels for the CPU.
                xtask.env_remove("OPENBLAS_CORETYPE");
                xtask.env_remove("OPENBLAS_L2_SIZE");
            }
            match xtask.arg("--").args(arguments).status() {
                Ok(status) => return ExitCode::from(status.code().unwrap_or(1) as u8),
                Err(error) => Err(error),
            }
        }
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}
