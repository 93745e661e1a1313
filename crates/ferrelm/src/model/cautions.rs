use super::Model;
use crate::learn::Caution;

/// More columns than this with wild values are a trait of the table, and not slips.
const MOST_WILD_INPUTS: usize = 3;

impl Model {
    /// What its fit noticed in the rows that may spoil it, such as wild values or many copies of
    /// rows. These are among the [notes](super::Fit::notes) of the fit, and are not saved.
    pub fn cautions(&self) -> Vec<String> {
        let cautions = self.predictor.cautions();
        let wild_inputs = cautions
            .iter()
            .filter(|caution| matches!(caution, Caution::WildInput(..)))
            .count();
        let wild = |name: &str, value: f64, effect: &str| {
            format!(
                "column {name:?} has values far from the rest, as far as {value:.3e}, which {effect}; if they are slips or stand for missing values, correct them or pass --na"
            )
        };
        let describe = |caution: &Caution| match *caution {
            Caution::Copies(share) => Some(format!(
                "{:.0}% of the rows are exact copies of others; if they were copied on purpose, cross-validation, probabilities and intervals are too confident, so remove them and use --weight or --balanced",
                100.0 * share
            )),
            Caution::WildInput(..) if wild_inputs > MOST_WILD_INPUTS => None,
            Caution::WildInput(at, value) => {
                let (column, _) = self
                    .encoder
                    .inputs()
                    .find(|(_, inputs)| inputs.contains(&at))?;
                Some(wild(
                    column.name(),
                    value,
                    "count only as very large or small",
                ))
            }
            Caution::WildTarget(at, value) => Some(wild(
                self.encoder.targets().nth(at)?.name(),
                value,
                "will dominate the fit",
            )),
            Caution::OneClass => {
                Some("only one class has any weight, so the model predicts it for every row".into())
            }
        };
        cautions.iter().filter_map(describe).collect()
    }
}
