//! The default model keeps its accuracy on real tables.

use std::path::PathBuf;

use ferrelm::metrics::Metrics;
use ferrelm::table::{ColumnOptions, Task};
use ferrelm::{Folds, Model};

/// Each table with its log loss or RMSE in three folds, as the mean of six seeds, and the factor
/// that a fit may be above it. Another CPU acts as another seed, so that is at least four deviations.
const TABLES: [(&str, Task, f64, f64); 8] = [
    ("abalone", Task::Regress, 2.061, 1.02),
    ("concrete", Task::Regress, 4.258, 1.06),
    ("credit-g", Task::Classify, 0.4875, 1.03),
    ("ionosphere", Task::Classify, 0.1845, 1.25),
    ("qsar-biodegradation", Task::Classify, 0.2978, 1.06),
    ("segment", Task::Classify, 0.04713, 1.25),
    ("vehicle", Task::Classify, 0.4066, 1.08),
    ("yeast", Task::Classify, 1.024, 1.02),
];
/// The same for the geometric mean of all.
const ALL: f64 = 1.04;

#[test]
#[ignore = "needs FERRELM_DATA"]
fn the_default_model_keeps_its_losses() {
    let folder = PathBuf::from(std::env::var_os("FERRELM_DATA").expect("FERRELM_DATA is not set"));
    let ratios = TABLES.map(|(name, task, expected, _)| {
        let params = Model::params().columns(ColumnOptions::new().task(task));
        let table = folder.join(format!("tables/{name}.csv"));
        match params
            .cross_validate(table, Folds::new(3).unshuffled())
            .unwrap()
            .metrics()
        {
            Metrics::Classes(scores) => scores.log_loss() / expected,
            other => crate::support::numbers(other).rmse() / expected,
        }
    });
    println!("{ratios:.3?}");
    assert!(
        ratios
            .iter()
            .zip(TABLES)
            .all(|(&ratio, table)| ratio < table.3)
    );
    assert!(ratios.iter().product::<f64>() < ALL.powi(TABLES.len() as i32));
}
