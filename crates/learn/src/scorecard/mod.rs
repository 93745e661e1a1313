//! The additive model: a table of scores for each column, and for a few pairs.
//!
//! Its learners are those of the default model, each held to a sum of such functions. Their blend is
//! such a sum too, and is then written down as tables.

mod axis;
mod condense;
mod draft;
mod pairs;
mod tables;

pub use axis::Axis;
pub(crate) use condense::condense;
use linalg_core::Matrix;
pub(crate) use pairs::select as pairs;
use records::advice;
use records::advice::Setting;
pub use tables::Table;
pub(crate) use tables::Tables;

use crate::ensemble::Ensemble;
use crate::features::Subject;
use crate::{Predictor, Result, unsuitable};

/// An additive model. On the scale of its link, a prediction is the base plus the row's score in each table.
#[derive(Clone, Debug)]
pub struct Scorecard {
    /// For each score, the position of its target or class. Two classes have one: the log odds of the second.
    pub outputs: Vec<usize>,
    /// Whether the sum is the logarithm of a mean.
    pub has_log_link: bool,
    /// For each score.
    pub base: Vec<f64>,
    /// In the order of the columns, with the pairs last.
    pub tables: Vec<Table<Subject>>,
}

impl Predictor {
    /// The tables of an [additive](crate::Family::Additive) model: one scorecard, or one for each set of targets that were fitted apart.
    pub fn scorecards(&self) -> Result<Vec<Scorecard>> {
        let all = self.ensembles.iter().map(scorecard).collect::<Option<_>>();
        all.ok_or_else(|| {
            unsuitable(
                "only an additive model is a set of tables",
                advice!["fit one with {}", Setting::Model.to("additive")],
            )
        })
    }
}

fn scorecard(ensemble: &Ensemble) -> Option<Scorecard> {
    let (tables, features) = (
        ensemble.all::<Tables>().next()?,
        ensemble.inputs.features.as_ref()?,
    );
    let (ending, width) = (&ensemble.ending, ensemble.intercepts.len());
    let table = |table: &Table| Table {
        axes: (table.axes.iter())
            .map(|(input, axis)| (features.subject(&features.rules[*input]), axis.clone()))
            .collect(),
        scores: Matrix::from_fn(table.scores.n_rows(), width, |i, j| {
            ending.score_unit(j) * table.scores[(i, j)]
        }),
    };
    let base = |(&score, unit): (&f64, &elm::scaling::Column)| match ending.has_log_link() {
        true => score + unit.scale.ln(),
        false => unit.undo(score),
    };
    Some(Scorecard {
        outputs: ensemble.outputs[ensemble.outputs.len() - width..].to_vec(),
        has_log_link: ending.has_log_link(),
        base: ensemble
            .intercepts
            .iter()
            .zip(&ending.units)
            .map(base)
            .collect(),
        tables: tables.tables.iter().map(table).collect(),
    })
}
