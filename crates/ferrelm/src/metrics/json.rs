//! Scores as the JSON of the command line and of Python.

use serde_json::{Value, json};

use super::Metrics;

/// The confusion matrix of more classes is given only for the main scores.
const MAX_BRIEF_CLASSES: usize = 100;

impl Metrics {
    /// The rows, and each score that is one number.
    #[doc(hidden)]
    pub fn named_json(&self) -> Value {
        let scores = self.named().into_iter().map(|(key, it)| (key, json!(it)));
        std::iter::once(("rows", json!(self.n_rows())))
            .chain(scores)
            .collect()
    }

    /// All that it has, but for a large confusion matrix.
    #[doc(hidden)]
    pub fn brief_json(&self) -> Value {
        self.json(MAX_BRIEF_CLASSES)
    }

    pub(crate) fn json(&self, max_classes: usize) -> Value {
        let mut value = self.named_json();
        value["deciles"] = json!(self.deciles());
        match self {
            Metrics::Classes(scores) => {
                let classes = 0..scores.labels().len();
                let row = |actual| {
                    let counts = classes
                        .clone()
                        .map(|predicted| scores.count(actual, predicted));
                    counts.collect::<Value>()
                };
                let cuts = scores.usual_cuts().into_iter().map(|cut| {
                    json!({
                        "threshold": cut.threshold,
                        "rows": cut.n_rows,
                        "precision": cut.precision,
                        "recall": cut.recall,
                        "false_alarms": cut.false_alarms,
                    })
                });
                value["task"] = json!("classify");
                value["classes"] = json!(scores.labels());
                value["positive"] = json!(scores.positive().map(|class| &scores.labels()[class]));
                value["confusion"] = (classes.len() <= max_classes)
                    .then(|| classes.clone().map(row).collect::<Value>())
                    .into();
                value["thresholds"] = cuts.collect();
            }
            Metrics::Numbers(scores) => {
                let targets = scores.targets().iter().map(|target| {
                    json!({
                        "name": target.name(),
                        "rmse": target.rmse(),
                        "mae": target.mae(),
                        "r2": target.r2(),
                        "deviance": target.deviance(),
                        "coverage": target.coverage(),
                        "interval_width": target.interval_width(),
                        "actual_mean": target.actual_mean(),
                        "predicted_mean": target.predicted_mean(),
                    })
                });
                value["task"] = json!("regress");
                value["deviance_power"] = json!(scores.deviance_power());
                value["interval_level"] = json!(scores.level());
                value["targets"] = targets.collect();
            }
        }
        value
    }
}
